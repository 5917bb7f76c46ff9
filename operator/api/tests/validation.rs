//! Bad specs are refused by the name of the field, and good ones pass both `validate` and the CEL rules.

use std::error::Error;

use collider_api::{
    CollisionExperiment, EffectStatus, ExperimentSpec, limits, validate, validate_name,
};
use serde_json::{Map, Value, json};

/// A valid spec, with some top-level fields added or replaced.
fn spec(changes: &str) -> Result<ExperimentSpec, Box<dyn Error>> {
    let mut spec: Map<String, Value> = serde_saphyr::from_str(
        "broker: {kind: RabbitMQ}
consumer: {image: app}
message: {destination: payments, body: $(UUID)}
effects: [{name: payments, query: select 1}]",
    )?;
    spec.extend(serde_saphyr::from_str::<Map<String, Value>>(&format!(
        "{{{changes}}}"
    ))?);
    Ok(serde_json::from_value(spec.into())?)
}

/// Each line is a field under `spec`, and a change that makes it the only one at fault.
const BAD: &str = "
broker.image | broker: {kind: NATS, image: ''}
broker.user | broker: {kind: Kafka, user: m e}
broker.password | broker: {kind: Kafka, password: a$b}
broker.topology.queues[0].name | broker: {kind: SQS, topology: {queues: [{name: 'http://sqs/q'}]}}
broker.topology.queues[0].arguments.RedrivePolicy | broker: {kind: SQS, topology: {queues: [{name: q, arguments: {RedrivePolicy: dead}}]}}
faults[0].kind | broker: {kind: SQS}, faults: [{kind: BrokerRestart}]
message.key | broker: {kind: SQS}, message: {destination: q, body: a, key: k}
effects[0].redis.to | effects: [{name: a, redis: {to: cache, command: [GET, total]}}]
broker.config.a b | broker: {kind: NATS, config: {a b: c}}
broker.aliases[0] | broker: {kind: NATS, aliases: [Not_A_Host]}
broker.topology.queues | broker: {kind: Kafka, topology: {queues: [{name: q}]}}
broker.topology.queues[1].name | broker: {kind: RabbitMQ, topology: {queues: [{name: q}, {name: q}]}}
broker.topology.queues[0].arguments.x | broker: {kind: RabbitMQ, topology: {queues: [{name: q, arguments: {x: [1]}}]}}
broker.topology.bindings | broker: {kind: NATS, topology: {bindings: [{exchange: e, queue: q}]}}
broker.topology.streams[0].name | broker: {kind: NATS, topology: {streams: [{name: a.b}]}}
broker.topology.topics[0].partitions | broker: {kind: Kafka, topology: {topics: [{name: t, partitions: 0}]}}
database.initSqlFrom[0].name | database: {initSqlFrom: [{name: a/b, key: k}]}
database.initSqlFrom[0].key | database: {initSqlFrom: [{name: a, key: ''}]}
consumer | consumer: {}
consumer | consumer: {image: app, deployment: {name: app}}
consumer.deployment.name | consumer: {deployment: {name: deployment/app}}
consumer.replicas | consumer: {image: app, replicas: 0}
consumer.replicas | consumer: {image: app, replicas: 9}
consumer.replicas | consumer: {image: app, replicas: 1}, faults: [{kind: Overlap}]
consumer.env[0] | consumer: {image: app, env: [{name: A, value: a, valueFrom: {}}]}
consumer.files[0].path | consumer: {image: app, files: [{path: app.conf, content: a}]}
consumer.files[0].content | consumer: {image: app, files: [{path: /app.conf, content: $(UUID)}]}
consumer.volumes[0] | consumer: {image: app, volumes: [{name: a}]}
consumer.volumes[0] | consumer: {image: app, volumes: [{name: a, emptyDir: {}, configMap: {name: a}}]}
consumer.volumes[0].secret.secretName | consumer: {image: app, volumes: [{name: a, secret: {}}]}
consumer.volumes[0].configMap.items[0].path | consumer: {image: app, volumes: [{name: a, configMap: {name: a, items: [{key: a, path: ../a}]}}]}
consumer.volumeMounts[0].name | consumer: {image: app, volumeMounts: [{name: a, mountPath: /a}]}
consumer.volumeMounts[0].mountPath | consumer: {image: app, volumes: [{name: a, emptyDir: {}}], volumeMounts: [{name: a, mountPath: /a/../..}]}
consumer.volumeMounts[0].subPath | consumer: {image: app, volumes: [{name: a, emptyDir: {}}], volumeMounts: [{name: a, mountPath: /a, subPath: /b}]}
consumer.volumeMounts[1].mountPath | consumer: {image: app, volumes: [{name: a, emptyDir: {}}], volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /a/}]}
companions[0].files[0].path | companions: [{name: a, image: a, ports: [1], files: [{path: a.conf, content: a}]}]
consumer.livenessProbe.httpGet.port | consumer: {image: app, livenessProbe: {httpGet: {port: http}}}
companions[0].name | companions: [{name: db, image: a, ports: [1]}], database: {aliases: [db]}
companions[0].ports | companions: [{name: a, image: a, ports: []}]
companions[0].ports[0] | companions: [{name: a, image: a, ports: [18474]}]
stubs[0].name | stubs: [{name: api.psp.test}]
stubs[0].name | stubs: [{name: 3ds}]
stubs[0].name | stubs: [{name: database}]
stubs[0].name | stubs: [{name: a}], companions: [{name: a, image: a, ports: [1]}]
stubs[1].name | stubs: [{name: a}, {name: a, protocol: SMTP}]
stubs[1].aliases[0] | stubs: [{name: a}, {name: b, aliases: [a]}]
stubs[0].aliases[0] | stubs: [{name: a, aliases: [db]}], database: {aliases: [db]}
stubs[0].aliases[0] | stubs: [{name: a, aliases: ['http://b']}]
stubs[0].port | stubs: [{name: a, port: 0}]
stubs[0].port | stubs: [{name: a, port: 18475}]
stubs[0].responses | stubs: [{name: a, protocol: SMTP, responses: [{}]}]
stubs[0].responses[0].method | stubs: [{name: a, responses: [{method: 'GET, PUT'}]}]
stubs[0].responses[0].path | stubs: [{name: a, responses: [{path: charges}]}]
stubs[0].responses[0].path | stubs: [{name: a, responses: [{path: '/a?b'}]}]
stubs[0].responses[0].path | stubs: [{name: a, responses: [{path: '/a*'}]}]
stubs[0].responses[0].path | stubs: [{name: a, responses: [{path: '/a/{id}'}]}]
stubs[0].responses[0].status | stubs: [{name: a, responses: [{status: 101}]}]
stubs[0].responses[0].body | stubs: [{name: a, responses: [{body: $(A_HOST)}]}]
stubs[0].responses[0].headers.a b | stubs: [{name: a, responses: [{headers: {a b: c}}]}]
stubs[0].responses[0].headers.a | stubs: [{name: a, responses: [{headers: {a: \"b\\nc: d\"}}]}]
stubs[0].responses[0].headers.Content-Length | stubs: [{name: a, responses: [{headers: {Content-Length: '1'}}]}]
consumer.files[0].content | stubs: [{name: a}], consumer: {image: app, files: [{path: /a, content: $(B_HOST)}]}
effects[0].http.to | effects: [{name: a, http: {to: a}}]
effects[0].http.to | stubs: [{name: a, protocol: SMTP}], effects: [{name: a, http: {to: a}}]
effects[0].http.path | stubs: [{name: a}], effects: [{name: a, http: {to: a, path: /$(UUDI)}}]
effects[0].http.key | stubs: [{name: a}], effects: [{name: a, http: {to: a, key: 'Key: 1'}}]
stubs[0].key | stubs: [{name: a, key: $(UUID)}]
stubs[0].key | stubs: [{name: a, protocol: SMTP, key: id}]
effects[0].mail.to | stubs: [{name: a}], effects: [{name: a, mail: {to: a}}]
message | message: {destination: d}
message | message: {destination: d, body: a, bodyBase64: YQ==}
message.body | message: {destination: d, body: $(UUDI)}
message.bodyBase64 | message: {destination: d, bodyBase64: '!'}
message.destination | message: {destination: a.*, body: a}, broker: {kind: NATS}
message.destination | message: {destination: a b, body: a}, broker: {kind: Kafka}
message.exchange | message: {destination: d, body: a, exchange: e}, broker: {kind: NATS}
message.key | message: {destination: d, body: a, key: k}
message.headers.id | message: {destination: d, body: a, headers: {id: $(GUID)}}
message.properties | message: {destination: d, body: a, properties: {type: t}}, broker: {kind: Kafka}
message.properties.deliveryMode | message: {destination: d, body: a, properties: {deliveryMode: 3}}
effects[1].name | effects: [{name: a, query: q}, {name: a, query: q}]
effects[0].query | effects: [{name: a, query: $(DATABASE_NAME)}]
faults[0] | faults: [{kind: Crash, at: BeforeAck, after: 1s}]
faults[0].repeat | faults: [{kind: Crash, repeat: 0}]
faults[0].duration | faults: [{kind: Disconnect, duration: 1h}]
faults[0].toxics[0].toxicity | faults: [{kind: Crash, toxics: [{type: latency, toxicity: 2}]}]
faults[0].toxics[0].attributes.delay | faults: [{kind: Crash, toxics: [{type: latency, attributes: {delay: 1}}]}]
schedule | schedule: every hour
schedule | schedule: '* * * * * *'
schedule | schedule: '61 * * * *'
schedule | schedule: '0 0 30 2 *'
schedule | schedule: '@sometimes'
timeZone | schedule: '@daily', timeZone: Mars/Olympus
timeZone | timeZone: UTC
historyLimit | historyLimit: 0
parallelism | parallelism: 0
parallelism | parallelism: 33
timeouts.run | timeouts: {run: 0s}
timeouts.startup | timeouts: {startup: 99999999999999999999h}
pods.labels.collider.dev/run | pods: {labels: {collider.dev/run: other}}
";

#[test]
fn each_bad_spec_is_refused_by_its_field() {
    for (field, changes) in BAD
        .trim()
        .lines()
        .map(|line| line.split_once(" | ").unwrap())
    {
        let fields: Vec<_> = validate(&spec(changes).unwrap())
            .into_iter()
            .map(|problem| problem.field)
            .collect();
        assert_eq!(fields, [format!("spec.{field}")], "{changes}");
    }
}

#[test]
fn good_specs_pass() {
    for changes in [
        "",
        "schedule: '@hourly'",
        "database: {initSqlFrom: [{name: migrations}], seedSql: insert into a values (1)}",
        "stubs: [{name: a, aliases: [a.test], responses: [{path: '/*/$(ID)', headers: {Location: /$(UUID)}}]}, {name: b}]",
        "stubs: [{name: a-b}], consumer: {image: app, files: [{path: /a, content: $(A_B_PORT)}]}",
        "stubs: [{name: a, protocol: SMTP}], effects: [{name: a, mail: {to: a}}]",
        "companions: [{name: a, image: a, ports: [80]}], effects: [{name: a, http: {to: a, path: /a}}]",
        "schedule: '*/5 9-17 * * MON-FRI', timeZone: Europe/Paris",
        "schedule: '5/15 * * * *'",
        "consumer: {image: app, resources: {limits: {cpu: 1, memory: 1Gi}}}",
        "broker: {kind: RabbitMQ, topology: {queues: [{name: q, arguments: {a: 1, b: true, c: quorum}}]}}",
        "effects: [{name: a, query: 'select f($$ $1 $$, $(ID));'}]",
        "faults: [{kind: Overlap, toxics: [{type: slow_close, attributes: {delay: 5}}]}, {kind: Crash, after: 1m30s}]",
    ] {
        let spec = spec(changes).unwrap();
        assert_eq!(validate(&spec), [], "{changes}");
        kube::core::cel::validate_cel(&CollisionExperiment::new("payments", spec)).unwrap();
    }
}

#[test]
fn sizes_are_limited() {
    let mut spec = spec("").unwrap();
    spec.message.body = Some("a".repeat(limits::BODY));
    assert_eq!(validate(&spec), []);
    let problem = collider_api::validate_size(&spec).unwrap();
    assert_eq!(problem.field, "spec.message.body");
    assert!(
        problem
            .message
            .ends_with("shorten it, or use collider run --local")
    );
    spec.message.body = Some("a".repeat(limits::BODY + 1));
    assert_eq!(validate(&spec)[0].field, "spec.message.body");
    spec.broker.kind = collider_api::BrokerKind::Sqs;
    spec.message.body = Some("a".repeat(limits::SQS_BODY + 1));
    assert!(validate(&spec)[0].message.contains("SQS takes at most"));
    spec.message.body = Some("a".into());
    assert_eq!(collider_api::validate_size(&spec), None);
    spec.database.seed_sql = Some("a".repeat(limits::TEXT + 1));
    assert_eq!(validate(&spec)[0].field, "spec.database.seedSql");
    assert_eq!(validate_name(&"a".repeat(limits::NAME)), None);
    assert!(validate_name(&"a".repeat(limits::NAME + 1)).is_some());
}

#[test]
fn whole_numbers_are_written_without_a_fraction() {
    let effect = EffectStatus {
        name: "a".into(),
        baseline: 2.0,
        delta: 0.5,
    };
    assert_eq!(
        serde_json::to_value(effect).unwrap(),
        json!({"name": "a", "baseline": 2, "delta": 0.5})
    );
}
