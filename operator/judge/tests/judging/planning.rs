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
    Planner::of(faults, false)
        .next(&history.setup, &learned)
        .scenarios
}

fn names(scenarios: &[Scenario]) -> Vec<&str> {
    scenarios
        .iter()
        .map(|scenario| scenario.name.as_str())
        .collect()
}

#[test]
fn the_default_run_strikes_each_step_on_both_sides_and_then_plays_the_further_kinds() {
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
    let further = [
        "database-disconnect-before-insert-payments-first-of-batch",
        "database-disconnect-before-insert-payments-middle-of-batch",
        "database-disconnect-before-insert-payments-last-of-batch",
        "crash-before-insert-payments-middle-of-batch",
        "delay-before-insert-payments",
        "replay",
        "race-before-select-payments",
        "race-before-insert-payments",
        "race-after-insert-payments",
        "burst-after-ack",
        "burst",
        "database-outage-before-select-payments",
        "broker-restart-before-ack",
    ];
    let mut expected = [expected.concat(), further.map(String::from).into()].concat();
    let plan = planned(json!([]), |_| {});
    // The kinds take turns at first.
    let opening = std::collections::BTreeSet::from_iter(plan[..7].iter().map(|one| one.kind()));
    assert_eq!(opening.len(), 7);
    let mut names = names(&plan);
    assert_eq!(names[names.len() - 8..], further[5..]);
    names.sort();
    expected.sort();
    assert_eq!(names, expected);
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
        let entry = json!([{"kind": original.kind(), "scenario": original.name}]);
        let words = |one: Scenario| (one.schedule, one.name, one.at, one.replay);
        let replayed = Vec::from_iter(planned(entry, |_| {}).into_iter().map(words));
        assert_eq!(replayed, [words(original)]);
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
    assert!(scenarios[0].why_missing().is_some());
    assert!(
        scenarios[1]
            .why_missing()
            .unwrap()
            .contains("crash-after-ack")
    );
}
