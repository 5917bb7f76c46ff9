//! The hashes that release 0.1 stored. If one changes, an upgrade runs experiments again, lets
//! standing violations go, misses regressions, or loses track of runs.

use collider_resources::{ExperimentSpec, ExperimentStatus, RunStatus, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{target::Target, trigger::run_prefix, verdict::fold};
use crate::{digest::DeploymentDigest, fixtures};

const SPECS: &str = include_str!("../../../resources/tests/fixtures/0.1.0/specs.yaml");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    fingerprint: String,
    claim: String,
    spec: ExperimentSpec,
    followed_pod: Option<Value>,
}

#[test]
fn fingerprints_and_claims_stay() {
    for case in serde_saphyr::from_str::<Vec<Case>>(SPECS).unwrap() {
        let deployment = case.followed_pod.map(|pod| {
            let deployment = json!({"spec": {"selector": {}, "template": {"spec": pod}}});
            DeploymentDigest::of(serde_json::from_value(deployment).unwrap())
        });
        let target = Target::resolve(case.spec, deployment).unwrap();
        assert_eq!(target.fingerprint, case.fingerprint, "{}", case.name);

        let mut run = fixtures::run(target.template);
        run.spec.fingerprint = target.fingerprint;
        run.status = Some(RunStatus {
            verdict: Some(Verdict::Verified),
            ..RunStatus::default()
        });
        let mut status = ExperimentStatus::default();
        fold(&mut status, &run, Some(&case.fingerprint), fixtures::at(0));
        assert_eq!(
            status.last_verified.unwrap().claim,
            case.claim,
            "{}",
            case.name
        );
    }
}

#[test]
fn the_names_of_runs_stay() {
    let uid = "e09ff482-721f-421b-a7c1-45a813635fd6";
    for (name, prefix) in [
        ("nats-unguarded", "nats-unguarded-ee5eb-"),
        ("shop.payments", "shop-payments-ee5eb-"),
        (
            "a-name-that-is-longer-than-forty-letters-in-all",
            "a-name-that-is-longer-than-forty-letters-ee5eb-",
        ),
        (
            "a-name-whose-fortieth-character-is-this.dot",
            "a-name-whose-fortieth-character-is-this-ee5eb-",
        ),
    ] {
        assert_eq!(run_prefix(name, uid), prefix);
    }
}
