//! Which scenarios a fault schedule makes. Their names are part of the contract.

use collider_api::{Fault, Mode};
use collider_history::*;
use collider_judge::*;
use serde_json::{Value, json};

use crate::script::Script;

fn planned(faults: Value, change: impl FnOnce(&mut Setup)) -> Vec<Scenario> {
    let mut history = Script::learned(Mode::Idempotent).history;
    change(&mut history.setup);
    let faults: Vec<Fault> = serde_json::from_value(faults).unwrap();
    let mut learned = history.learned().unwrap().clone();
    learned.traceable = Oracle::of(&history).is_traceable(&history);
    plan(&faults, &history.setup, &learned)
}

fn names(scenarios: &[Scenario]) -> Vec<&str> {
    scenarios
        .iter()
        .map(|scenario| scenario.name.as_str())
        .collect()
}

#[test]
fn the_sweep_strikes_each_step_on_both_sides() {
    let each = |kind: &str, steps: &[&str]| -> Vec<String> {
        let sides = |step| ["before", "after"].map(|side| format!("{kind}-{side}-{step}"));
        steps.iter().flat_map(sides).collect()
    };
    let steps = ["select-payments", "insert-payments", "ack"];
    let expected = [
        each("disconnect", &steps),
        each("crash", &steps),
        vec![
            "crash-before-store-held".into(),
            "crash-before-store-crowded".into(),
        ],
        each("overlap", &steps[..2]),
        each("database-disconnect", &steps[..2]),
        steps[..2]
            .iter()
            .map(|step| format!("terminate-before-{step}"))
            .collect(),
        each("terminate", &steps[2..]),
        vec!["terminate-before-store-crowded".into()],
        vec![
            "duplicate-publish-before-insert-payments".into(),
            "duplicate-publish-after-ack".into(),
        ],
    ];
    assert_eq!(names(&planned(json!([]), |_| {})), expected.concat());
}

#[test]
fn it_leaves_out_what_one_replica_or_a_shared_effect_cannot_show() {
    let sweep = planned(json!([]), |setup| {
        (setup.replicas, setup.effects[0].shared) = (1, true)
    });
    assert!(!sweep.is_empty());
    assert!(
        names(&sweep)
            .iter()
            .all(|name| !name.contains("overlap") && !name.contains("crowded"))
    );
}

#[test]
fn every_scenario_can_be_replayed_by_its_name() {
    for original in planned(json!([]), |_| {}) {
        let entry = json!([{"kind": original.fault, "scenario": original.name}]);
        assert_eq!(
            planned(entry, |_| {}),
            [Scenario {
                entry: Some(0),
                ..original
            }]
        );
    }
}

#[test]
fn equal_entries_get_distinct_names_and_one_replay() {
    let entry = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "2s"});
    let twice = planned(json!([entry, entry]), |_| {});
    assert_eq!(
        names(&twice),
        ["disconnect-before-ack", "disconnect-before-ack-2"]
    );
    assert_eq!(
        twice[1].replay,
        "{kind: Disconnect, scenario: disconnect-before-ack, duration: 2s}"
    );
}

#[test]
fn a_point_that_does_not_exist_stays_in_the_plan_as_missing() {
    let faults = json!([
        {"kind": "DatabaseDisconnect", "at": "BeforeAck"},
        {"kind": "Crash", "scenario": "crash-before-commit"},
    ]);
    let scenarios = planned(faults, |_| {});
    assert!(matches!(scenarios[0].trigger, Trigger::Missing(_)));
    assert!(
        matches!(&scenarios[1].trigger, Trigger::Missing(why) if why.contains("crash-after-ack"))
    );
}
