# The chart's values on the development cluster. Only the images' names differ from the defaults.
image:
  repository: dev.test/collider
  tag: dev
  pullPolicy: IfNotPresent
images:
  rabbitmq: dev.test/rabbitmq:dev
  nats: dev.test/nats:dev
  kafka: dev.test/kafka:dev
  postgresql: dev.test/postgres:dev
  toxiproxy: dev.test/toxiproxy:dev
