//! The scenario logic, from provisioning to the verdict.

use std::time::Duration;

use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_api::{FaultKind, Outcome};
use collider_history::Event;
use serde_json::{Value, json};

use super::consumer::{Reaction, Script};
use super::play;

fn unguarded() -> Script {
    Script::saying(|_| &["INSERT"])
}

fn checking() -> Script {
    Script::saying(|_| &["SELECT", "INSERT"])
}

fn one(kind: &str, at: &str) -> Value {
    json!({"faults": [{"kind": kind, "at": at}]})
}

#[tokio::test(start_paused = true)]
async fn the_sweep_passes_a_right_consumer_under_every_kind() {
    let run = play(Script::keyed(), json!({})).await;
    run.assert(Verified, "AsPredicted");
    let mut kinds: Vec<_> = run.status.scenarios.iter().map(|s| s.fault).collect();
    kinds.dedup();
    assert_eq!(kinds, FaultKind::SWEEP);
    assert!(run.status.scenarios.iter().all(|s| s.hits == 1));
}

#[tokio::test(start_paused = true)]
async fn a_disconnect_closes_the_link_for_its_duration_and_the_message_comes_again() {
    let fault = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "40s"});
    let run = play(unguarded(), json!({"faults": [fault]})).await;
    run.assert(Violated, "Duplicated");
    assert_eq!((run.only().observed, run.only().deliveries), (2.0, 2));
    assert!(run.only().duration_ms >= 40_000);
    let calls = run.calls_of(&["close", "open", "remove"]);
    assert_eq!(calls, ["close the broker", "open the broker"]);
}

#[tokio::test(start_paused = true)]
async fn a_crash_drops_what_is_held_and_replaces_the_process() {
    for (at, rows) in [("BeforeStore", 1.0), ("AfterStore", 2.0)] {
        let run = play(unguarded(), one("Crash", at)).await;
        assert_eq!((run.only().observed, run.only().deliveries), (rows, 2));
        let calls = run.calls_of(&["start", "remove", "terminate"]);
        assert_eq!(calls, ["remove", "start"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_held_store_waits_for_a_worker_that_is_still_logging_in() {
    let script = Script {
        acks_aside: Some((Duration::from_millis(100), Duration::from_millis(700))),
        ..Script::keyed()
    };
    let fault = json!({"kind": "Crash", "scenario": "crash-before-store-held"});
    let run = play(script, json!({"faults": [fault]})).await;
    run.assert(Violated, "Lost");
}

#[tokio::test(start_paused = true)]
async fn only_an_overlap_or_a_duplicate_gets_past_a_check() {
    let run = play(checking(), json!({})).await;
    run.assert(Violated, "Duplicated");
    let expected = [
        "overlap-after-select",
        "overlap-before-insert",
        "overlap-during-insert",
        "duplicate-publish-before-insert",
    ];
    assert_eq!(run.violations(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_swallowed_database_error_is_a_loss_only_after_the_whole_timeout() {
    let script = Script {
        on_database_error: Reaction::Ack,
        ..Script::keyed()
    };
    let run = play(script, one("DatabaseDisconnect", "BeforeStore")).await;
    run.assert(Violated, "Lost");
    assert!(run.only().duration_ms >= 60_000);
    assert_eq!(run.calls_of(&["ping", "close"]), ["ping", "ping"]);
}

#[tokio::test(start_paused = true)]
async fn a_database_disconnect_with_a_duration_closes_the_link() {
    let fault = json!({"kind": "DatabaseDisconnect", "at": "BeforeStore", "duration": "2s"});
    let consumer = json!({"image": "scripted", "replicas": 1});
    let run = play(
        Script::keyed(),
        json!({"faults": [fault], "consumer": consumer}),
    )
    .await;
    run.assert(Verified, "AsPredicted");
    assert!(run.only().deliveries > 2 && run.only().duration_ms >= 2000);
    let calls = run.calls_of(&["close", "open"]);
    assert_eq!(calls, ["close the database", "open the database"]);
}

#[tokio::test(start_paused = true)]
async fn sigterm_reaches_the_process_while_its_step_is_held() {
    let careless = Script {
        statements: |_| &["SELECT", "UPSERT"],
        acks_on_sigterm: true,
        ..Script::keyed()
    };
    let graceful = Script {
        acks_on_sigterm: false,
        ..careless.clone()
    };
    let fault = json!({"faults": [{"kind": "Terminate", "scenario": "terminate-before-select"}]});
    play(careless, fault.clone()).await.assert(Violated, "Lost");
    let run = play(graceful, fault).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.only().deliveries, 1);
    // The first try shows how soon the process leaves.
    let calls = run.calls_of(&["terminate", "remove"]);
    assert_eq!(calls, ["terminate", "remove"].repeat(2));
}

#[tokio::test(start_paused = true)]
async fn a_held_store_arrives_although_its_process_has_exited() {
    let script = Script {
        acks_on_sigterm: true,
        ..Script::keyed()
    };
    let run = play(script, one("Terminate", "BeforeStore")).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.count(|event| matches!(event, Event::Dropped { .. })), 0);
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_publish_sends_all_its_copies_at_one_point() {
    let fault = json!({"kind": "DuplicatePublish", "at": "AfterAck", "repeat": 3});
    let run = play(unguarded(), json!({"faults": [fault]})).await;
    assert_eq!((run.only().observed, run.only().hits), (4.0, 3));
    assert_eq!(run.count(|event| matches!(event, Event::Held { .. })), 1);
}

#[tokio::test(start_paused = true)]
async fn a_broker_restart_is_asked_of_the_host_and_brings_the_message_back() {
    let run = play(unguarded(), one("BrokerRestart", "BeforeAck")).await;
    run.assert(Violated, "Duplicated");
    assert_eq!(run.calls_of(&["restart"]).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_repeat_hits_each_attempt_until_one_takes_another_path() {
    let fault = |at| json!({"faults": [{"kind": "Crash", "at": at, "repeat": 3}]});
    let run = play(unguarded(), fault("AfterStore")).await;
    assert_eq!((run.only().observed, run.only().hits), (4.0, 3));
    let run = play(checking(), fault("AfterStore")).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.only().hits, 1);
}

#[tokio::test(start_paused = true)]
async fn a_clock_hits_a_slow_consumer_and_misses_a_fast_one() {
    let fault = json!({"faults": [{"kind": "Disconnect", "after": "1s"}]});
    let slow = Script {
        work_time: |_| Duration::from_secs(3),
        ..unguarded()
    };
    play(slow, fault.clone())
        .await
        .assert(Violated, "Duplicated");
    play(unguarded(), fault)
        .await
        .assert(Inconclusive, "WindowMissed");
}

#[tokio::test(start_paused = true)]
async fn toxics_are_on_every_replica_for_the_length_of_their_scenario() {
    let fault = json!({"kind": "Disconnect", "at": "BeforeAck", "toxics": [{"type": "latency"}]});
    let run = play(Script::keyed(), json!({"faults": [fault]})).await;
    let calls = run.calls_of(&["add", "close", "clear"]);
    let (add, clear) = ("add latency", "clear toxics");
    assert_eq!(calls, [add, add, "close the broker", clear, clear]);
}

#[tokio::test(start_paused = true)]
async fn an_overlap_waits_for_a_second_replica_that_works_slowly() {
    let script = Script {
        work_time: |process| Duration::from_secs(if process == 1 { 10 } else { 0 }),
        ..checking()
    };
    let fault = json!({"kind": "Overlap", "at": "BeforeStore"});
    let run = play(script, json!({"faults": [fault, fault]})).await;
    assert_eq!(run.violations().len(), 2, "{:#?}", run.status);
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_starts_slowly_is_waited_for_and_not_called_stuck() {
    let script = Script {
        start_time: |process| Duration::from_secs(if process == 0 { 0 } else { 200 }),
        ..Script::keyed()
    };
    let run = play(script, one("Crash", "BeforeAck")).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.only().duration_ms >= 200_000);
    let mut entries = run.history.entries.iter();
    let first = entries.find(|entry| matches!(entry.event, Event::Published { .. }));
    assert!(first.unwrap().at_us >= 200_000_000);
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_never_becomes_ready_is_named() {
    let script = Script {
        start_time: |process| Duration::from_secs(u64::from(process) * 3600),
        ..Script::keyed()
    };
    let run = play(script, json!({})).await;
    run.assert(Inconclusive, "ConsumerNotReady");
    assert!(run.message().ends_with("replica 1 has not subscribed"));
}

#[tokio::test(start_paused = true)]
async fn a_consumer_that_exits_on_an_error_is_replaced_and_passes() {
    let script = Script {
        on_database_error: Reaction::Exit,
        ..Script::keyed()
    };
    let run = play(script, one("DatabaseDisconnect", "BeforeStore")).await;
    run.assert(Verified, "AsPredicted");
    let exited = |event: &Event| matches!(event, Event::ProcessEnded { exited: true, .. });
    assert_eq!((run.count(exited), run.calls_of(&["start"]).len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn two_failed_starts_are_forgiven_and_three_are_quoted_without_passwords() {
    let failing = |fails_to_start| Script {
        fails_to_start,
        ..Script::keyed()
    };
    let run = play(
        failing(|process| (process < 2).then_some(7)),
        one("Crash", "BeforeAck"),
    )
    .await;
    run.assert(Verified, "AsPredicted");
    let run = play(failing(|_| Some(7)), json!({})).await;
    run.assert(Inconclusive, "ConsumerExited");
    assert!(run.message().contains("exited with code 7"));
    assert!(run.message().ends_with("knows ***"), "{}", run.message());
    assert!(!format!("{:?}{:?}", run.status, run.history).contains("secret"));
}

#[tokio::test(start_paused = true)]
async fn a_step_that_never_comes_is_tried_on_four_messages_and_is_no_pass() {
    let script = Script::saying(|message| {
        if message < 5 {
            &["LOCK", "UPSERT"]
        } else {
            &["UPSERT"]
        }
    });
    let fault = json!({"faults": [{"kind": "Crash", "scenario": "crash-before-lock"}]});
    let run = play(script, fault).await;
    run.assert(Inconclusive, "FaultNotFired");
    assert_eq!(
        run.count(|event| matches!(event, Event::ScenarioStarted(_))),
        4
    );
    assert_eq!((run.only().hits, run.calls_of(&["remove"]).len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_warm_up_during_the_first_messages_is_no_step() {
    let script = Script::saying(|message| {
        if message < 4 {
            &["SHOW", "UPSERT"]
        } else {
            &["UPSERT"]
        }
    });
    let run = play(script, json!({})).await;
    run.assert(Verified, "AsPredicted");
}

#[tokio::test(start_paused = true)]
async fn a_stuck_consumer_is_replaced_and_only_that_kind_is_skipped() {
    let script = Script {
        resubscribes: false,
        ..Script::keyed()
    };
    let faults = json!({"faults": [{"kind": "Disconnect"}, {"kind": "Crash", "at": "BeforeAck"}]});
    let run = play(script, faults).await;
    run.assert(Violated, "Stuck");
    let outcomes: Vec<_> = run.status.scenarios.iter().map(|s| s.outcome).collect();
    assert_eq!(outcomes, [Some(Outcome::Stuck), Some(Outcome::ExactlyOnce)]);
    assert_eq!(run.count(|event| *event == Event::Reset), 1);
}

#[tokio::test(start_paused = true)]
async fn a_part_that_fails_or_a_run_that_is_too_long_blames_no_consumer() {
    let fault = json!([{"kind": "Disconnect", "at": "BeforeAck", "duration": "1h"}]);
    let script = Script {
        broker_lifetime: Some(Duration::from_secs(30)),
        ..Script::keyed()
    };
    let run = play(script, json!({"faults": fault})).await;
    run.assert(Inconclusive, "SandboxFailed");
    assert_eq!(run.message(), "the broker died");
    let run = play(Script::keyed(), json!({"faults": fault})).await;
    run.assert(Inconclusive, "DeadlineExceeded");
}
