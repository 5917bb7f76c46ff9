# Verified. With `args: [wrong]`, two deliveries at once store the payment twice.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: flask
spec:
  broker:
    kind: HTTP
    signature:
      scheme: Stripe
      secret: whsec_c2FuZGJveA==
  database:
    initSql: |
      create table payments (event text, cents int);
      create table events (id text primary key);
  consumer:
    image: dev.test/consumer-flask:dev
    args: [fixed]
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
