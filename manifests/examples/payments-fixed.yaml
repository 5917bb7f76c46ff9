# Verified. The fix for payments.yaml: a unique index, and an insert with ON CONFLICT DO NOTHING.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: payments-fixed
spec:
  broker:
    kind: RabbitMQ
  database:
    initSql: |
      create table payments (order_id text, cents int);
      create unique index on payments (order_id);
  consumer:
    # In a local run, a command can take the place of the image.
    image: dev.test/consumer-pika:dev
    args: [fixed]
  message:
    destination: payments
    body: '{"orderId": "$(UUID)", "cents": 500}'
  # These keep the demo short. With no `faults`, a run plays more kinds, and pairs of them.
  faults: [{kind: Disconnect}, {kind: Crash}, {kind: Overlap}, {kind: DatabaseDisconnect}, {kind: Terminate}, {kind: DuplicatePublish}]
