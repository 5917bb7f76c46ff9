# Violated. The consumer looks for the payment before it inserts one, and two replicas can both
# look before either has stored. payments-fixed.yaml has the fix.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: payments
spec:
  broker:
    kind: RabbitMQ
  database:
    initSql: create table payments (order_id text, cents int)
  consumer:
    # In a local run, a command can take the place of the image.
    image: dev.test/consumer-pika:dev
    args: [should-skip]
  message:
    destination: payments
    body: '{"orderId": "$(UUID)", "cents": 500}'
  # These keep the demo short. With no `faults`, a run plays more kinds, and pairs of them.
  faults: [{kind: Disconnect}, {kind: Crash}, {kind: Overlap}, {kind: DatabaseDisconnect}, {kind: Terminate}, {kind: DuplicatePublish}]
