# Verified. With `args: [wrong]`, a Crash before the store loses the payment.
# With `args: [late]`, a KillChild does.
apiVersion: collider.dev/v1alpha1
kind: CollisionExperiment
metadata:
  name: celery-redis
spec:
  broker:
    kind: Redis
    library: Celery
  database:
    initSql: |
      create table payments (order_id text primary key, cents int);
  consumer:
    image: dev.test/consumer-celery:dev
    args: [fixed]
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  message:
    destination: payments
    # Celery discards a message that lacks this envelope. The body is [args, kwargs, options].
    headers:
      lang: py
      task: payments.store
      id: $(UUID)
    properties:
      contentType: application/json
      contentEncoding: utf-8
      correlationId: $(UUID)
    body: '[["$(UUID)", 500], {}, {}]'
