# A consumer with no guard, declared as what it is. Its offset commit is lost,
# Kafka delivers again, and the payment is stored twice, as the model predicts.
# A verdict judges the claim, so this is Verified: it shows that the fault works.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: kafka-at-least-once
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
    args: [at-least-once]
    mode: AtLeastOnce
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
