# A consumer that looks for the payment before it inserts one. Its offset commit
# is lost, and it skips the redelivery: one row, Verified. That covers this fault only.
# Remove `replicas` and `faults`, and the sweep catches two replicas checking at once.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: kafka-guarded
  annotations:
    # Read by the demo and the tests, not by the operator.
    collider.dev/expected-verdict: Verified
spec:
  broker:
    kind: Kafka
  database:
    initSql: create table payments (order_id text, cents int)
  consumer:
    # The image reads BROKER_URL and DATABASE_URL, which Collider sets.
    image: dev.test/consumer-rust:dev
    args: [check-then-store]
    mode: Idempotent
    replicas: 1
    # Needed only where the namespace enforces Pod Security `restricted`.
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
      seccompProfile:
        type: RuntimeDefault
  message:
    # The topic, which Collider creates with two partitions.
    destination: payments
    # Each message gets a fresh $(UUID), and the query below sees the same one.
    body: '{"orderId": "$(UUID)", "cents": 500}'
  effects:
    - name: payments
      query: select count(*) from payments where order_id = '$(UUID)'
  faults:
    # Hold the offset commit, then cut the link to the broker.
    - kind: Disconnect
      at: BeforeAck
