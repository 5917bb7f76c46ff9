//! Objects for the unit tests.

use clap::Parser;
use collider_api::{
    CollisionRun, ExperimentSpec, FaultKind, Outcome, RunSpec, ScenarioStatus, Verdict,
};
use jiff::Timestamp;

use crate::settings::Settings;

/// With an image for each part, and these further flags.
pub fn settings(flags: &str) -> Settings {
    let parts = ["rabbitmq", "nats", "kafka", "postgresql", "toxiproxy"];
    let images = parts
        .map(|name| format!("--server-image={name}={name}:1"))
        .join(" ");
    Settings::parse_from(
        format!("operator --identity=a --runner-image=runner:1 {images} {flags}")
            .split_whitespace(),
    )
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

pub fn spec() -> ExperimentSpec {
    spec_with("")
}

/// A small valid spec, with further top-level fields or with some replaced.
pub fn spec_with(yaml: &str) -> ExperimentSpec {
    let mut spec = serde_json::json!({
        "broker": {"kind": "RabbitMQ"},
        "consumer": {"image": "shop/payments:1"},
        "message": {"destination": "payments", "body": "$(UUID)"},
        "effects": [{"name": "payments", "query": "select count(*) from payments"}],
    });
    let changes: Option<serde_json::Map<_, _>> = serde_saphyr::from_str(yaml).unwrap();
    spec.as_object_mut()
        .unwrap()
        .extend(changes.unwrap_or_default());
    serde_json::from_value(spec).unwrap()
}

pub fn run(template: ExperimentSpec) -> CollisionRun {
    let spec = RunSpec {
        experiment: "payments".into(),
        number: 1,
        template,
        ..RunSpec::default()
    };
    let mut run = CollisionRun::new("payments-1", spec);
    run.metadata.namespace = Some("shop".into());
    run.metadata.uid = Some("uid".into());
    run
}

/// A scenario of a consumer that is declared `Idempotent`.
pub fn scenario(verdict: Verdict) -> ScenarioStatus {
    let (observed, outcome) = match verdict {
        Verdict::Verified => (1.0, Some(Outcome::ExactlyOnce)),
        Verdict::Violated => (2.0, Some(Outcome::Duplicated)),
        Verdict::Inconclusive => (1.0, None),
    };
    ScenarioStatus {
        name: "disconnect-before-ack".into(),
        fault: FaultKind::Disconnect,
        faults: vec![FaultKind::Disconnect],
        at: "BeforeAck".into(),
        predicted: vec![1],
        observed,
        allowances: vec![],
        effects: Vec::new(),
        outcome,
        verdict,
        reason: None,
        cause: None,
        message: None,
        deliveries: 2,
        hits: 1,
        duration_ms: 100,
    }
}
