//! A consumer that gets each message twice, through the queues `audit` and `payments`.

use collider_api::Verdict::{Verified, Violated};
use collider_history::Event;
use serde_json::json;

use super::consumer::Script;
use super::play;

/// `audit` is right, and says what a right `payments` says.
fn with_audit(script: Script) -> Script {
    Script {
        audits: true,
        ..script
    }
}

#[tokio::test(start_paused = true)]
async fn each_subscription_has_its_own_steps_and_a_right_pair_passes() {
    let run = play(with_audit(Script::keyed()), json!({})).await;
    run.assert(Verified, "AsPredicted");
    let subscriptions = &run.history.learned().unwrap().subscriptions;
    assert_eq!(subscriptions.len(), 2);
    for one in subscriptions {
        let steps = one.learned.steps.iter();
        let steps: Vec<_> = steps.map(|s| (s.name.as_str(), s.stores)).collect();
        assert_eq!(steps, [("upsert", true), ("ack", false)], "{}", one.name);
    }
    assert!(run.status.scenarios.iter().all(|s| s.deliveries >= 2));
    let slowest = run.status.scenarios.iter().max_by_key(|s| s.duration_ms);
    assert!(slowest.unwrap().duration_ms < 30_000, "{slowest:?}");
}

#[tokio::test(start_paused = true)]
async fn only_faults_in_the_wrong_subscription_expose_it() {
    let unguarded = with_audit(Script::saying(|_| &["UPSERT", "INSERT"]));
    let faults = json!([{"kind": "Disconnect"}, {"kind": "Crash"}, {"kind": "Overlap"}]);
    let run = play(unguarded, json!({"faults": faults})).await;
    assert_eq!(run.status.verdict, Some(Violated));
    let mut blamed = run.violations();
    blamed.retain(|name| !name.contains("crowded"));
    assert!(blamed.contains(&"disconnect-before-ack-in-payments"));
    let is_right = blamed.iter().all(|name| name.ends_with("-in-payments"));
    assert!(is_right, "{blamed:?}");
    assert!(run.message().contains("in the subscription payments"));
}

#[tokio::test(start_paused = true)]
async fn a_replay_repeats_wherever_the_two_deliveries_go() {
    for (name, violations) in [("payments", 6), ("audit", 0)] {
        for replicas in 1..=3 {
            let scenario = format!("disconnect-before-ack-in-{name}");
            let faults = vec![json!({"kind": "Disconnect", "scenario": scenario}); 6];
            let consumer = json!({"image": "scripted", "replicas": replicas});
            let script = with_audit(Script::saying(|_| &["INSERT"]));
            let run = play(script, json!({"faults": faults, "consumer": consumer})).await;
            assert_eq!(run.violations().len(), violations, "{:#?}", run.status);
            assert_eq!(run.count(|e| matches!(e, Event::Injected { .. })), 6);
        }
    }
}
