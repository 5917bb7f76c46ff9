# What all entries of cases.yaml share. The top of that file says how one is laid over this.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: shop
spec:
  broker:
    kind: NATS
    topology:
      streams:
        - {name: ORDERS, subjects: [orders]}
        - {name: EVENTS, subjects: [paid, tasks]}
        - {name: DEAD, subjects: [orders.dead]}
  database:
    kind: PostgreSQL
  consumer:
    replicas: 2
  message:
    destination: orders
    body: '{"orderId": "$(UUID)", "account": "$(ENTITY)", "cents": 250}'
