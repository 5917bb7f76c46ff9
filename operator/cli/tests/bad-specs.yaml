# Experiments that must be refused. `lint` is tested on them here, and the API
# server in operator/e2e/tests/cluster/admission.rs.
#
#   spec, metadata  JSON merge patches to `base`
#   field           what the refusal must name
#   server          whether the API server refuses it too
#   serverField     what the API server names, where that differs
base:
  apiVersion: collider.dev/v1alpha1
  kind: CollisionExperiment
  metadata:
    name: payments
  spec:
    broker: {kind: RabbitMQ}
    consumer: {image: "shop/payments:1.4"}
    message: {destination: payments, body: "$(UUID)"}
    effects:
      - {name: payments, query: select count(*) from payments}
cases:
  # Names
  - {server: true, field: metadata.name, metadata: {name: Payments}}
  - {server: true, field: metadata.name, metadata: {name: a234567890123456789012345678901234567890123456789012345678901234}}
  # Fields that are missing, unknown or of the wrong type
  - {server: true, field: spec.broker, spec: {broker: null}}
  - {server: true, field: spec.consumer, spec: {consumer: null}}
  - {server: true, field: spec.fault, spec: {fault: [{kind: Crash}]}}
  - {server: true, field: spec.consumer.replica, spec: {consumer: {replica: 3}}}
  - {server: true, field: spec.consumer.securityContext.runAsRoot, spec: {consumer: {securityContext: {runAsRoot: false}}}}
  - {server: true, field: "spec.consumer.env[0].value", spec: {consumer: {env: [{name: PORT, value: 8080}]}}}
  - {server: true, field: spec.consumer.args, spec: {consumer: {args: --verbose}}}
  - {server: true, field: spec.message.body, spec: {message: {body: 500}}}
  - {server: true, field: spec.message.body, serverField: spec.message.body.orderId, spec: {message: {body: {orderId: 1}}}}
  - {server: true, field: spec.suspend, spec: {suspend: "true"}}
  # The broker and the database
  - {server: true, field: spec.broker.kind, spec: {broker: {kind: Pulsar}}}
  - {server: true, field: spec.broker.image, spec: {broker: {image: ""}}}
  - {server: true, field: "spec.broker.aliases[0]", spec: {broker: {aliases: ["mq:5672"]}}}
  - {server: false, field: spec.broker.user, spec: {broker: {kind: Kafka, user: my app}}}
  - {server: false, field: spec.broker.topology.streams, spec: {broker: {topology: {streams: [{name: S}]}}}}
  - {server: false, field: "spec.broker.topology.queues[1].name", spec: {broker: {topology: {queues: [{name: q}, {name: q}]}}}}
  - {server: true, field: "spec.broker.topology.topics[0].partitions", spec: {broker: {kind: Kafka, topology: {topics: [{name: t, partitions: 0}]}}}}
  - {server: true, field: spec.database.kind, spec: {database: {kind: Oracle}}}
  - {server: true, field: "spec.database.initSqlFrom[0].key", spec: {database: {initSqlFrom: [{name: schema, key: ""}]}}}
  # The consumer and its companions
  - {server: true, field: spec.consumer, spec: {consumer: {deployment: {name: payments}}}}
  - {server: true, field: spec.consumer, spec: {consumer: {image: null}}}
  - {server: true, field: spec.consumer.mode, spec: {consumer: {mode: ExactlyOnce}}}
  - {server: true, field: spec.consumer.replicas, spec: {consumer: {replicas: 0}}}
  - {server: true, field: spec.consumer.replicas, spec: {consumer: {replicas: -1}}}
  - {server: true, field: spec.consumer.replicas, spec: {consumer: {replicas: 100}}}
  - {server: true, field: "spec.consumer.files[0].path", spec: {consumer: {files: [{path: app.conf, content: a}]}}}
  - {server: false, field: "spec.consumer.files[0].content", spec: {consumer: {files: [{path: /a, content: "$(BROKER_URI)"}]}}}
  - {server: false, field: spec.consumer.livenessProbe.httpGet.port, spec: {consumer: {livenessProbe: {httpGet: {port: http}}}}}
  - {server: true, field: "spec.companions[0].ports", spec: {companions: [{name: cache, image: redis, ports: []}]}}
  - {server: true, field: "spec.companions[0].ports[0]", spec: {companions: [{name: cache, image: redis, ports: [70000]}]}}
  - {server: true, field: "spec.companions[0].name", spec: {companions: [{name: My_Cache, image: redis, ports: [6379]}]}}
  - {server: false, field: spec.pods.labels.collider.dev/run, spec: {pods: {labels: {collider.dev/run: a}}}}
  # The message and its effects
  - {server: true, field: spec.message, spec: {message: {bodyBase64: AAAA}}}
  - {server: true, field: spec.message, spec: {message: {body: null}}}
  - {server: false, field: spec.message.bodyBase64, spec: {message: {body: null, bodyBase64: "not base64!"}}}
  - {server: false, field: spec.message.body, spec: {message: {body: "$(UIUD)"}}}
  - {server: true, field: spec.message.key, spec: {message: {key: a}}}
  - {server: true, field: spec.message.exchange, spec: {broker: {kind: NATS}, message: {exchange: shop}}}
  - {server: false, field: spec.message.destination, spec: {broker: {kind: NATS}, message: {destination: "payments.*"}}}
  - {server: true, field: spec.message.properties.deliveryMode, spec: {message: {properties: {deliveryMode: 3}}}}
  - {server: true, field: "spec.effects[0]", spec: {effects: [{name: a}]}}
  - {server: true, field: "spec.effects[0]", spec: {effects: [{name: a, query: select 1, publish: {destination: paid}}]}}
  - {server: true, field: "spec.effects[0].guarantee", spec: {effects: [{name: a, query: select 1, guarantee: Once}]}}
  - {server: true, field: "spec.effects[0].publish.destination", spec: {effects: [{name: a, publish: {destination: ""}}]}}
  - {server: true, field: "spec.ignore[0]", spec: {ignore: [""]}}
  - {server: true, field: spec.ignore, spec: {ignore: delivery_log}}
  - {server: true, field: "spec.effects[0].query", spec: {effects: [{name: a, query: ""}]}}
  - {server: false, field: "spec.effects[0].query", spec: {effects: [{name: a, query: "select $(ORDER_ID)"}]}}
  - {server: true, field: "spec.effects[1]", spec: {effects: [{name: a, query: select 1}, {name: a, query: select 2}]}}
  # Faults
  - {server: true, field: "spec.faults[0].kind", spec: {faults: [{kind: Partition}]}}
  - {server: true, field: "spec.faults[0].at", spec: {faults: [{kind: Crash, at: BeforeCommit}]}}
  - {server: true, field: "spec.faults[0]", spec: {faults: [{kind: Crash, at: BeforeAck, after: 1s}]}}
  - {server: true, field: "spec.faults[0].after", spec: {faults: [{kind: Crash, after: 1 second}]}}
  - {server: true, field: "spec.faults[0].after", spec: {faults: [{kind: Crash, after: 5}]}}
  - {server: false, field: "spec.faults[0].duration", spec: {faults: [{kind: Disconnect, duration: 2h}]}}
  - {server: true, field: "spec.faults[0].repeat", spec: {faults: [{kind: Crash, repeat: 0}]}}
  - {server: true, field: spec.consumer.replicas, spec: {consumer: {replicas: 1}, faults: [{kind: Overlap}]}}
  - {server: true, field: "spec.faults[0].toxics[0].type", spec: {faults: [{kind: Crash, toxics: [{type: lag}]}]}}
  - {server: true, field: "spec.faults[0].toxics[0].toxicity", spec: {faults: [{kind: Crash, toxics: [{type: latency, toxicity: 50}]}]}}
  - {server: false, field: "spec.faults[0].toxics[0].attributes.delay", spec: {faults: [{kind: Crash, toxics: [{type: latency, attributes: {delay: 5}}]}]}}
  # Timing
  - {server: false, field: spec.schedule, spec: {schedule: "61 * * * *"}}
  - {server: false, field: spec.schedule, spec: {schedule: every day}}
  - {server: true, field: spec.timeZone, spec: {timeZone: UTC}}
  - {server: false, field: spec.timeZone, spec: {schedule: "@daily", timeZone: Europe/Atlantis}}
  - {server: true, field: spec.historyLimit, spec: {historyLimit: 0}}
  - {server: true, field: spec.timeouts.run, spec: {timeouts: {run: 1d}}}
  - {server: false, field: spec.timeouts.scenario, spec: {timeouts: {scenario: 0s}}}
