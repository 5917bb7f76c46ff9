# Verified. With `args: [wrong, --webhooks]`, a response that is lost counts the payment twice.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: node-stripe
spec:
  broker:
    kind: HTTP
    signature:
      scheme: Stripe
      secret: whsec_c2FuZGJveA==
  database:
    initSql: |
      create table payments (order_id text primary key, cents int);
      create table totals (cents bigint);
      insert into totals values (0);
  consumer:
    image: dev.test/consumer-node:dev
    args: [fixed, --webhooks]
    port: 3000
    env:
      - name: WEBHOOK_SECRET
        value: whsec_c2FuZGJveA==
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  message:
    destination: /stripe
    body: |
      {"id": "evt_$(ID)", "object": "event", "type": "payment_intent.succeeded",
       "data": {"object": {"id": "pi_$(ID)", "object": "payment_intent", "amount": 500}}}
