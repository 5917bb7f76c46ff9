//! A program written against release 0.1, where it passes too. Never change it to make it compile.

#![allow(clippy::unwrap_used, reason = "test helpers")]

use std::{collections::BTreeMap, time::Duration};

use collider_api::placeholders::{self, MessageValues};
use collider_api::*;
use kube::core::object::{HasSpec, HasStatus};
use kube::{CustomResourceExt, Resource, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};

const SPECS: &str = include_str!("../../resources/tests/fixtures/0.1.0/specs.yaml");
const OBJECTS: &str = include_str!("../../resources/tests/fixtures/0.1.0/objects.yaml");

fn spec() -> ExperimentSpec {
    ExperimentSpec {
        broker: Broker {
            kind: BrokerKind::Nats,
            ..Broker::default()
        },
        database: Database::default(),
        consumer: Consumer {
            image: Some("shop/payments:1".into()),
            ..Consumer::default()
        },
        companions: Vec::new(),
        message: Message {
            destination: "payments".into(),
            exchange: None,
            key: None,
            headers: BTreeMap::new(),
            properties: Properties::default(),
            body: Some("$(ID) at $(NOW_MS)".into()),
            body_base64: None,
        },
        effects: vec![Effect {
            name: "payments".into(),
            query: "select 1".into(),
        }],
        faults: vec![Fault {
            kind: FaultKind::Disconnect,
            at: Some(Point::BeforeAck),
            after: None,
            scenario: None,
            duration: Some("1m30s".parse().unwrap()),
            repeat: None,
            toxics: vec![Toxic {
                link: Link::Broker,
                r#type: ToxicType::SlowClose,
                stream: ToxicStream::Upstream,
                toxicity: 0.5,
                attributes: BTreeMap::new(),
            }],
        }],
        schedule: Some("0 12 * * *".into()),
        time_zone: Some("Asia/Tokyo".into()),
        suspend: false,
        history_limit: None,
        timeouts: Timeouts {
            startup: None,
            scenario: Some("5s".parse().unwrap()),
            run: None,
        },
        fast_forward: true,
        pods: PodSettings::default(),
    }
}

fn is_harmless(outcome: Outcome) -> bool {
    match outcome {
        Outcome::ExactlyOnce | Outcome::DeadLettered => true,
        Outcome::Duplicated | Outcome::Lost | Outcome::Partial | Outcome::Stuck => false,
    }
}

#[test]
fn it_builds_an_experiment() {
    let experiment = CollisionExperiment::new("payments", spec());
    assert_eq!((experiment.spec(), experiment.status()), (&spec(), None));
    assert_eq!(experiment.name_any(), "payments");
    let toxic =
        json!({"link": "Broker", "type": "slow_close", "stream": "upstream", "toxicity": 0.5});
    let expected = json!({
        "apiVersion": "collider.dev/v1alpha1",
        "kind": "CollisionExperiment",
        "metadata": {"name": "payments"},
        "spec": {
            "broker": {"kind": "NATS"},
            "consumer": {"image": "shop/payments:1", "mode": "Idempotent", "replicas": 2},
            "message": {"destination": "payments", "body": "$(ID) at $(NOW_MS)"},
            "effects": [{"name": "payments", "query": "select 1"}],
            "faults": [{"kind": "Disconnect", "at": "BeforeAck", "duration": "1m30s", "toxics": [toxic]}],
            "schedule": "0 12 * * *",
            "timeZone": "Asia/Tokyo",
            "timeouts": {"scenario": "5s"},
            "fastForward": true,
        },
    });
    assert_eq!(json!(experiment), expected);
    assert!(ExperimentSpec::default().fast_forward);
}

#[test]
fn it_validates() {
    assert_eq!(validate(&spec()), []);
    let mut bad = spec();
    bad.faults[0].toxics[0].toxicity = f64::NAN;
    bad.time_zone = Some("Mars".into());
    let fields: Vec<_> = validate(&bad)
        .into_iter()
        .map(|Problem { field, message: _ }| field)
        .collect();
    assert_eq!(
        fields,
        ["spec.faults[0].toxics[0].toxicity", "spec.timeZone"]
    );
    assert!(
        Schedule::of(&bad)
            .unwrap_err()
            .to_string()
            .starts_with("spec.timeZone: ")
    );
    assert_eq!(validate_name(&"a".repeat(limits::NAME)), None);
    assert_eq!(validate_name("A").unwrap().field, "metadata.name");
}

#[test]
fn it_tells_times() {
    let spec = spec();
    let times = [
        spec.timeouts.startup(),
        spec.timeouts.scenario(),
        spec.timeouts.run(),
    ];
    assert_eq!(times, [300, 5, 1800].map(Duration::from_secs));
    let tick = Schedule::of(&spec)
        .unwrap()
        .unwrap()
        .next_after(jiff::Timestamp::UNIX_EPOCH);
    assert_eq!(tick.unwrap().as_second(), 3 * 3600);

    let duration = GoDuration::try_from("1.5s".to_owned()).unwrap();
    assert_eq!(
        (duration.get().as_millis(), format!("{duration:>5}")),
        (1500, " 1.5s".into())
    );
    let error: DurationError = "soon".parse::<GoDuration>().unwrap_err();
    assert!(error.to_string().starts_with("\"soon\" is not a duration"));
    assert!(GoDuration::deserialize(json!("soon")).is_err());
}

#[test]
fn it_expands_placeholders() {
    let values = MessageValues {
        uuid: "u".into(),
        id: 7,
        now: jiff::Timestamp::UNIX_EPOCH,
    };
    let mut message = spec().message;
    assert_eq!(
        placeholders::expand_body(&message, &values).unwrap(),
        b"7 at 0"
    );
    assert_eq!(placeholders::expand("$(UUID)", &values).unwrap(), "u");
    assert!(placeholders::identifies("$(ID)") && !placeholders::identifies("$(NOW)"));

    message.body_base64 = Some("!".into());
    let errors = [
        placeholders::expand_with("$(B)", &[("A", "a".into())]).unwrap_err(),
        placeholders::expand_body(&message, &values).unwrap_err(),
    ];
    let told = errors.map(|error| match error {
        placeholders::Error::Unknown { name, known } => format!("{name}, not {known}"),
        placeholders::Error::Base64(_) => "base64".into(),
    });
    assert_eq!(told, ["B, not A", "base64"]);

    message.properties.delivery_mode = Some(2);
    assert_eq!(
        message.properties.to_map(),
        [("deliveryMode".into(), "2".into())].into()
    );
}

#[test]
fn it_uses_the_constants() {
    const PORTS: [u16; 2] = [BrokerKind::Kafka.port(), DatabaseKind::PostgreSql.port()];
    const NAME: &str = BrokerKind::RabbitMq.as_str();
    assert_eq!((PORTS, NAME), ([9092, 5432], "RabbitMQ"));
    let [.., last]: [FaultKind; 7] = FaultKind::ALL;
    assert!(last == FaultKind::BrokerRestart && !FaultKind::SWEEP.contains(&last));
    assert_eq!(
        Outcome::ALL.map(is_harmless),
        [true, false, false, false, false, true]
    );
    assert_eq!(Verdict::ALL.into_iter().max(), Some(Verdict::Violated));
    assert_eq!(ToxicType::Latency.attributes(), ["latency", "jitter"]);
    assert_eq!("nats".parse(), Ok(BrokerKind::Nats));
    let refusal = "\"x\" is not one of RabbitMQ, NATS, Kafka".to_owned();
    assert_eq!("x".parse::<BrokerKind>(), Err(refusal));
    let _: ([&str; 4], [&str; 11]) = (placeholders::MESSAGE_NAMES, placeholders::ADDRESS_NAMES);
    assert_eq!(EXPERIMENT_LABEL, "collider.dev/experiment");
    assert_eq!(RUN_REQUEST_ANNOTATION, "collider.dev/run-requested-at");
}

#[test]
fn it_installs_the_crds() {
    let crd = CollisionRun::crd();
    assert_eq!(crd.name_any(), CollisionRun::crd_name());
    assert_eq!(CollisionExperiment::shortnames(), ["cexp"]);
    let path = "/apis/collider.dev/v1alpha1/namespaces/shop/collisionruns";
    assert_eq!(CollisionRun::url_path(&(), Some("shop")), path);
    assert_eq!(
        CollisionRun::api_resource().api_version,
        "collider.dev/v1alpha1"
    );
    let schema = json!(schemars::schema_for!(Consumer));
    assert_eq!(schema["properties"]["replicas"]["default"], 2);
}

#[test]
fn it_reads_and_writes_every_field() {
    for object in serde_saphyr::from_str::<Vec<Value>>(OBJECTS).unwrap() {
        if object["kind"] == "CollisionRun" {
            let run = CollisionRun::deserialize(&object).unwrap();
            let phase = object["status"]["phase"].as_str().unwrap_or("Pending");
            assert_eq!((run.phase().as_str(), &json!(run)), (phase, &object));
        } else {
            assert_eq!(
                json!(CollisionExperiment::deserialize(&object).unwrap()),
                object
            );
        }
    }
    for case in serde_saphyr::from_str::<Vec<Value>>(SPECS).unwrap() {
        let spec = ExperimentSpec::deserialize(&case["spec"]).unwrap();
        assert_eq!(validate(&spec), []);
    }
}
