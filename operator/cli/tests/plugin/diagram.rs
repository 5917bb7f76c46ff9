//! What the diagram and the grid make of a scenario's events.

use serde_json::{Value, json};

use crate::report::{edit, prose, report};
use crate::{LOST_ACK, SWEEP, plugin};

/// The message of the lost ack's scenario.
const MESSAGE: u32 = 4;
const INSERT: &str = "INSERT INTO payments (order_id, cents) VALUES (?, ?)";

/// A scenario that has passed, with these events after its first delivery. The consumer also has
/// a call and a publish as steps, and each of its four fault-free messages has sent `usual`.
pub fn played(format: u32, usual: &[Value], events: Vec<Vec<Value>>) -> String {
    edit(LOST_ACK, |saved| {
        let status = &mut saved["run"]["status"];
        status["verdict"] = json!("Verified");
        status["scenarios"][0]["verdict"] = json!("Verified");
        status["scenarios"][0]["outcome"] = json!("ExactlyOnce");
        status["scenarios"][0]["observed"] = json!(1);
        saved["history"]["format"] = json!(format);
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let find =
            |entries: &[Value], name| entries.iter().position(|e| e["event"] == name).unwrap();
        let (start, end) = (
            find(entries, "ScenarioStarted"),
            find(entries, "ScenarioEnded"),
        );
        entries.splice(start + 3..end, events.concat());
        let learned = find(entries, "Learned");
        let call = json!({"Request": {"companion": "psp", "text": "psp-post", "role": "Atomic"}});
        for (name, signature) in [
            ("psp-post", call),
            ("publish", json!({"Publish": {"route": "paid"}})),
        ] {
            let step = json!({
                "name": name, "signature": signature, "occurrence": 1, "stores": false, "afterAck": false,
            });
            entries[learned]["steps"].as_array_mut().unwrap().push(step);
        }
        let idle = find(entries, "Idle");
        entries.splice(idle..idle, [usual; 4].concat());
        entries
            .iter_mut()
            .for_each(|entry| entry["atUs"] = json!(0));
    })
}

fn request(number: u32, process: u32, companion: Option<&str>, label: &str) -> Value {
    let is_step = ["insert-payments", "psp-post"].contains(&label);
    json!({
        "event": "Requested", "request": number, "process": process, "companion": companion,
        "text": if label == "insert-payments" { INSERT } else { label }, "label": label,
        "role": "Atomic", "step": is_step.then_some(label),
    })
}

fn reply(number: u32, process: u32) -> Value {
    json!({"event": "Replied", "request": number, "process": process})
}

fn round_trips(times: u32, process: u32, companion: Option<&str>, label: &str) -> Vec<Value> {
    let trip = |n| [request(n, process, companion, label), reply(n, process)];
    (100..100 + times).flat_map(trip).collect()
}

fn at(event: &str, step: &str, side: &str) -> Value {
    json!({"event": event, "process": 0, "step": step, "side": side})
}

fn released() -> Value {
    json!({"event": "Released", "process": 0})
}

pub fn sent(channel: Value, key: Option<&str>, detail: &str) -> Value {
    json!({
        "event": "Sent", "process": 0, "message": MESSAGE, "channel": channel,
        "identity": key.map(|key| json!({"Key": key})), "detail": detail,
    })
}

fn charge(key: &str) -> Value {
    let channel = json!({"Call": {"to": "psp", "method": "POST", "path": "/charges"}});
    sent(channel, Some(key), "")
}

fn mail() -> Value {
    sent(json!({"Mail": {"to": "smtp"}}), None, "")
}

fn republished() -> Value {
    json!({
        "event": "Republished", "message": MESSAGE, "process": 0, "route": "paid",
        "fate": "Parked", "whole": false,
    })
}

/// The words of each row after the first delivery.
fn rows(saved: &str) -> Vec<String> {
    let text = report(saved, "");
    let lines = text
        .lines()
        .skip_while(|line| !line.contains("─ deliver"))
        .skip(1);
    let words =
        |line: &str| prose(&line.replace(['│', '─', '╌', '━', '►', '◄', '├', '┤', '●'], " "));
    let rows = lines.take_while(|line| !line.is_empty()).map(words);
    rows.filter(|row| !row.is_empty()).collect()
}

#[test]
fn a_dropped_ack_is_not_drawn_as_a_lost_insert() {
    let events = vec![
        request(9, 0, None, "insert-payments"),
        at("Held", "insert-payments", "Before"),
        at("Dropped", "ack", "Before"),
        released(),
    ];
    assert_eq!(
        rows(&played(1, &[], vec![events])),
        [
            "insert-payments held",
            "lost ✗ ack",
            "released: insert-payments"
        ]
    );
}

#[test]
fn a_held_commit_is_drawn_at_the_database() {
    let events = vec![
        request(9, 0, None, "insert-payments"),
        at("Held", "insert-payments", "During"),
        json!({"event": "Observed", "what": "Blocked"}),
        at("Dropped", "ack", "Before"),
        released(),
        reply(9, 0),
    ];
    let saved = played(2, &[], vec![events]);
    let held = "insert-payments is committed, but held unseen";
    assert_eq!(
        rows(&saved),
        [
            "insert-payments",
            held,
            "a session waits for a lock",
            "lost ✗ ack",
            "released: insert-payments can be seen",
            "ok"
        ]
    );
    assert!(
        plugin("report -f - --html", saved)
            .out
            .contains(&format!("{held}</text>"))
    );
}

#[test]
fn a_held_commit_has_its_row_in_the_grid_between_the_two_ends() {
    let saved = edit(SWEEP, |saved| {
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let is_last = |entry: &&mut Value| entry["name"] == "overlap-after-insert-payments";
        entries.iter_mut().find(is_last).unwrap()["trigger"]["Step"]["side"] = json!("During");
    });
    let text = report(&saved, "");
    let points = text
        .lines()
        .filter_map(|line| line.split_once(" insert-payments  "));
    let sides: Vec<_> = points.map(|(side, _)| side).collect();
    assert_eq!(sides, ["before", "during", "after"], "{text}");
}

#[test]
fn each_call_mail_and_publish_is_one_arrow() {
    let publish = sent(json!({"Publish": {"route": "paid"}}), Some("id"), "");
    let cut = json!({"event": "Injected", "fault": "DatabaseDisconnect", "process": 0});
    let events = vec![
        vec![
            request(8, 0, Some("psp"), "psp-post"),
            charge("a"),
            reply(8, 0),
        ],
        vec![
            at("Held", "psp-post", "After"),
            cut,
            at("Dropped", "psp-post", "After"),
        ],
        vec![
            request(9, 0, Some("psp"), "psp-post"),
            charge("a"),
            reply(9, 0),
        ],
        vec![mail(), republished(), publish.clone()],
        vec![
            at("Held", "publish", "Before"),
            released(),
            publish,
            republished(),
        ],
    ];
    assert_eq!(
        rows(&played(2, &[], events)),
        [
            "POST /charges",
            "held ok",
            "DatabaseDisconnect: replica 0 loses its link to psp",
            "lost ✗ ok",
            "POST /charges (2nd)",
            "ok",
            "mail",
            "publish paid",
            "publish paid",
            "held",
            "publish paid (2nd)",
        ]
    );
}

#[test]
fn migrations_are_folded_away_and_work_that_is_taken_over_is_not() {
    let delivery = json!({
        "event": "Delivered", "message": MESSAGE, "delivery": 9, "process": 7,
        "redelivered": true, "needsAck": true,
    });
    let events = vec![
        vec![json!({"event": "ProcessStarted", "process": 7, "replica": 0})],
        round_trips(20, 7, None, "create"),
        round_trips(1, 7, None, "insert-payments"),
        round_trips(10, 7, None, "select-migrations"),
        vec![delivery],
        round_trips(1, 7, None, "select-inbox"),
    ];
    assert_eq!(
        rows(&played(1, &[], events)),
        [
            "new process",
            "start-up: 30 requests",
            "insert-payments",
            "ok",
            "redeliver",
            "select-inbox",
            "ok"
        ]
    );
}

#[test]
fn a_chatty_companion_is_folded_away_but_for_what_a_fault_has_caught() {
    let events = vec![
        round_trips(25, 0, Some("cache"), "cache-get"),
        round_trips(1, 0, None, "insert-payments"),
        round_trips(6, 0, Some("psp"), "psp-post"),
        vec![at("Held", "psp-post", "After")],
        vec![mail(); 8],
    ];
    assert_eq!(
        rows(&played(2, &[], events)),
        [
            "25 requests",
            "insert-payments",
            "ok",
            "6 requests",
            "held ok",
            "8 × mail"
        ]
    );
}

#[test]
fn the_try_that_was_violated_is_drawn_and_not_a_later_one() {
    let saved = edit(LOST_ACK, |saved| {
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let find = |name| entries.iter().position(|e| e["event"] == name).unwrap();
        let (start, end) = (find("ScenarioStarted"), find("ScenarioEnded"));
        let published = json!({"atUs": 0, "event": "Published", "message": 9});
        let mut again = [entries[start].clone(), published, entries[end].clone()];
        again[0]["atUs"] = entries[end]["atUs"].clone();
        let deciding = json!({"startedUs": entries[start]["atUs"], "passed": false});
        entries.splice(end + 1..end + 1, again);
        saved["history"]["comparisons"] = json!({"disconnect-before-ack": deciding});
    });
    assert_eq!(report(&saved, ""), report(LOST_ACK, ""));
}

#[test]
fn each_subscription_has_its_own_deliveries_and_its_own_rows_in_the_grid() {
    let deliver = |subscription, redelivered| {
        vec![
            json!({"event": "Observed", "what": "Routed", "delivery": 9, "subscription": subscription}),
            json!({
                "event": "Delivered", "message": MESSAGE, "delivery": 9, "process": 0,
                "redelivered": redelivered, "needsAck": true,
            }),
        ]
    };
    let events = vec![
        deliver("billing", false),
        deliver("audit", false),
        deliver("audit", true),
    ];
    assert_eq!(
        rows(&played(2, &[], events)),
        [
            "deliver to billing",
            "deliver to audit",
            "redeliver to audit"
        ]
    );

    let saved = edit(SWEEP, |saved| {
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let crash = entries
            .iter_mut()
            .find(|entry| entry["name"] == "crash-before-ack");
        crash.unwrap()["subscription"] = json!("audit");
    });
    let text = prose(&report(&saved, ""));
    assert!(
        text.contains("before ack ✓ 1 · ·") && text.contains("before ack in audit · ✓ 1 ·"),
        "{text}"
    );
}

#[test]
fn heartbeats_among_the_replicas_are_left_out() {
    let publish = |route: &str, looped: bool| {
        let change = json!({"collection": {"Publish": {"route": route}}, "new": {"digest": "", "value": {}}});
        json!({"event": "Sent", "process": 0, "looped": looped, "change": change, "atUs": 0})
    };
    let saved = edit(&played(1, &[], Vec::new()), |saved| {
        let upgraded = plugin("report -f - -o json", saved.to_string()).out;
        *saved = serde_json::from_str(&upgraded).unwrap();
        let entries = saved["history"]["entries"].as_array_mut().unwrap();
        let end = entries
            .iter()
            .position(|one| one["event"] == "ScenarioEnded")
            .unwrap();
        entries.splice(
            end..end,
            [
                publish("celeryev/worker.heartbeat", true),
                publish("paid", false),
            ],
        );
    });
    assert_eq!(rows(&saved), ["publish paid"]);
}
