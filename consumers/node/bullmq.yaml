# Verified. With `args: [wrong, --bullmq]`, a Crash after the update counts the payment twice.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: node-bullmq
spec:
  broker:
    kind: Redis
    library: BullMQ
  database:
    initSql: |
      create table payments (order_id text primary key, cents int);
      create table totals (cents bigint);
      insert into totals values (0);
  consumer:
    image: dev.test/consumer-node:dev
    args: [fixed, --bullmq]
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  message:
    destination: payments
    body: '{"orderId": "$(UUID)", "cents": 500}'
