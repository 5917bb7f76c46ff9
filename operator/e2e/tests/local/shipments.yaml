apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: shipments
spec:
  broker:
    kind: NATS
    topology:
      streams:
        - name: ORDERS
          subjects: [orders]
  database:
    initSql: create table shipments (order_id text, once boolean, unique (order_id, once))
  consumer:
    image: shop.test/shipments:1
  message:
    destination: orders
    body: $(UUID)
  effects:
    - name: shipments
      query: select count(*) from shipments where order_id = '$(UUID)'
