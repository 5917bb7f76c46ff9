# The chart's values on the development cluster: its own images, and room for tests side by side.
image:
  repository: dev.test/collider
  tag: dev
  pullPolicy: IfNotPresent
images:
  rabbitmq: dev.test/rabbitmq:dev
  nats: dev.test/nats:dev
  kafka: dev.test/kafka:dev
  sqs: dev.test/elasticmq:dev
  redis: dev.test/redis:dev
  mysql: dev.test/mysql:dev
  postgresql: dev.test/postgres:dev
  toxiproxy: dev.test/toxiproxy:dev
maxConcurrentRuns: 12
# Nothing enforces a NetworkPolicy there.
networkPolicy:
  required: false
