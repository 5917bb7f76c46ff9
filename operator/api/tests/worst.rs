//! Which scenario stands for a run.

use collider_api::ScenarioStatus;
use serde_json::{from_value, json};

#[test]
fn the_worst_scenario_is_the_first_that_does_most_harm() {
    let cases: [(&[(&str, f64)], usize); 6] = [
        (
            &[("Verified", 3.0), ("Inconclusive", 0.0), ("Violated", 1.0)],
            2,
        ),
        (
            &[
                ("Verified", 3.0),
                ("Inconclusive", 1.0),
                ("Inconclusive", 0.0),
            ],
            1,
        ),
        (
            &[("Violated", 1.0), ("Violated", 0.0), ("Violated", 3.0)],
            1,
        ),
        (
            &[("Verified", 1.0), ("Verified", 2.0), ("Verified", 3.0)],
            2,
        ),
        (
            &[("Verified", 1.0), ("Verified", 0.0), ("Verified", 2.0)],
            1,
        ),
        (&[("Verified", 1.0), ("Verified", 1.0)], 0),
    ];
    for (results, expected) in cases {
        let scenarios = results.iter().enumerate().map(|(i, (verdict, observed))| {
            json!({"name": i.to_string(), "fault": "Crash", "at": "", "verdict": verdict, "observed": observed})
        });
        let scenarios: Vec<ScenarioStatus> = from_value(scenarios.collect()).unwrap();
        assert_eq!(
            ScenarioStatus::worst(&scenarios),
            Some(&scenarios[expected])
        );
    }
    assert_eq!(ScenarioStatus::worst([]), None);
}

#[test]
fn violations_go_by_their_harm_and_then_by_having_a_cause_and_few_faults() {
    let least_first = [
        ("ExactlyOnce", "WrongMode", 1),
        ("Stuck", "NoTimeout", 1),
        ("Duplicated", "NoKey", 1),
        ("Partial", "SplitCommit", 1),
        ("Lost", "Unexplained", 1),
        ("Lost", "Discarded", 2),
        ("Lost", "Discarded", 1),
    ];
    let scenarios = least_first.iter().map(|(outcome, cause, faults)| {
        json!({
            "name": "", "fault": "Crash", "faults": vec!["Crash"; *faults], "at": "",
            "verdict": "Violated", "observed": 0, "outcome": outcome, "cause": cause,
        })
    });
    let scenarios: Vec<ScenarioStatus> = from_value(scenarios.collect()).unwrap();
    for pair in scenarios.windows(2) {
        assert_eq!(ScenarioStatus::worst(pair), pair.last());
    }
}
