# Verified. With `args: [wrong, --ship]`, a Crash before the offset commit ships the order twice.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: spring-transactions
spec:
  broker:
    kind: Kafka
    topology:
      topics:
        - {name: shipments}
  # A transaction covers a redelivery. It does not cover a payment that its producer sends twice.
  skip: [DuplicatePublish, Replay, Burst]
  consumer:
    image: dev.test/consumer-spring:dev
    args: [fixed, --ship]
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  message:
    destination: payments
    key: $(UUID)
    body: '{"orderId": "$(UUID)", "cents": 500}'
