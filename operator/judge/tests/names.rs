//! Scenario names are replay keys, so each that 0.1 gave must strike the same place for good.
//!
//! `fixtures/0.1.0/scenarios.txt` is what 0.1 planned for these consumers and faults. A later
//! version may plan more.

#![allow(clippy::unwrap_used, reason = "test helpers")]

use std::collections::BTreeSet;

use collider_judge::{Learned, Scenario, Setup, Trigger, plan};
use collider_resources::Fault;
use serde_json::{Value, from_value, json};

const PINNED: &str = include_str!("fixtures/0.1.0/scenarios.txt");

/// Each step is `NAME:KIND`, with `!` after one that stores. The kind is a request's role, a
/// companion's name, `Publish` or `Ack`.
const CONSUMERS: [(&str, &str); 6] = [
    (
        "autocommit",
        "select-payments:Atomic insert-payments:Atomic! ack:Ack",
    ),
    (
        "transaction",
        "begin:Begin insert-inbox:Inside commit:Commit! rollback:Rollback ack:Ack",
    ),
    (
        "two-stores",
        "set:cache commit:Commit! publish:Publish commit-2:Commit! ack:Ack",
    ),
    (
        "ack-first",
        "ack:Ack insert-payments:Atomic! publish:Publish",
    ),
    ("no-ack", "insert-payments:Atomic!"),
    ("no-store", "ack:Ack"),
];

const KINDS: &str =
    "Disconnect Crash Overlap DatabaseDisconnect Terminate DuplicatePublish BrokerRestart";
const POINTS: &str = "BeforeStore AfterStore BeforeAck AfterAck";

fn step(text: &str) -> Value {
    let (name, kind) = text.trim_end_matches('!').split_once(':').unwrap();
    let signature = match kind {
        "Ack" => json!("Ack"),
        "Publish" => json!({"Publish": {"route": "paid"}}),
        "cache" => json!({"Request": {"companion": kind, "text": name, "role": "Atomic"}}),
        role => json!({"Request": {"text": name, "role": role}}),
    };
    let stores = text.ends_with('!');
    json!({"name": name, "signature": signature, "occurrence": 1, "stores": stores, "afterAck": false})
}

fn planned(steps: &str, faults: Value) -> Vec<Scenario> {
    let effects = json!([{"name": "payments", "shared": false}]);
    let setup = json!({"broker": "NATS", "mode": "Idempotent", "replicas": 2, "effects": effects});
    let steps: Vec<_> = steps.split(' ').map(step).collect();
    let learned = json!({
        "steps": steps, "background": [], "routes": [], "baselines": [1], "workMs": 1, "ackMs": 1,
    });
    let (setup, learned): (Setup, Learned) =
        (from_value(setup).unwrap(), from_value(learned).unwrap());
    plan(&from_value::<Vec<Fault>>(faults).unwrap(), &setup, &learned)
}

fn schedules() -> [(&'static str, Value); 3] {
    let at = |kind| {
        POINTS
            .split(' ')
            .map(move |at| json!({"kind": kind, "at": at}))
    };
    let toxics = json!([{"type": "latency", "attributes": {"latency": 50}}]);
    let others = json!([
        {"kind": "BrokerRestart"},
        {"kind": "DatabaseDisconnect", "at": "EveryStep", "repeat": 2},
        {"kind": "Crash", "after": "1.5s"},
        {"kind": "Disconnect", "at": "AfterStore", "duration": "1m30s", "repeat": 3},
        {"kind": "Disconnect", "scenario": "disconnect-after-store", "toxics": toxics},
    ]);
    let points = KINDS.split(' ').flat_map(at).collect();
    [("sweep", json!([])), ("points", points), ("others", others)]
}

fn place(scenario: &Scenario) -> String {
    let prelude = scenario.prelude;
    match &scenario.trigger {
        Trigger::Step { step, side } => format!("{side:?}/{step}/{prelude:?}"),
        Trigger::Clock { after_ms } => format!("{after_ms}ms"),
        _ => "nowhere".into(),
    }
}

fn lines() -> Vec<String> {
    let mut lines = Vec::new();
    for (consumer, steps) in CONSUMERS {
        for (schedule, faults) in schedules() {
            lines.extend(planned(steps, faults).iter().map(|scenario| {
                let (name, place, replay) = (&scenario.name, place(scenario), &scenario.replay);
                format!("{consumer} {schedule} {name} {place} {replay}")
            }));
        }
    }
    lines
}

#[test]
fn each_scenario_keeps_its_name_its_place_and_its_replay_entry() {
    let lines = lines();
    let gone = PINNED
        .lines()
        .filter(|pinned| !lines.iter().any(|line| line == pinned));
    assert_eq!(gone.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_replay_entry_still_strikes_its_place() {
    for line in PINNED.lines() {
        let words: Vec<_> = line.splitn(5, ' ').collect();
        let (_, steps) = CONSUMERS
            .iter()
            .find(|(name, _)| *name == words[0])
            .unwrap();
        let entry: Value = serde_saphyr::from_str(words[4]).unwrap();
        let places: Vec<_> = planned(steps, json!([entry])).iter().map(place).collect();
        assert_eq!(places, [words[3]], "{line}");
    }
}

#[test]
fn the_sweep_gains_no_kind() {
    let sweep = CONSUMERS
        .iter()
        .flat_map(|(_, steps)| planned(steps, json!([])));
    let kinds: BTreeSet<_> = sweep.map(|scenario| scenario.fault.as_str()).collect();
    assert_eq!(
        kinds,
        KINDS
            .split(' ')
            .filter(|kind| *kind != "BrokerRestart")
            .collect()
    );
}
