//! A consumer that is slow at one wait is never passed by a scenario that did less than it says.

use std::time::Duration;

use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_history::Event;
use serde_json::{Value, json};

use super::consumer::Script;
use super::{Outcome, play};

/// The number of the first attempt that follows learning.
const FIRST: u32 = 6;

fn secs_if(is_slow: bool, secs: u64) -> Duration {
    Duration::from_secs(if is_slow { secs } else { 0 })
}

/// Each try of a scenario has two attempts.
fn is_rival(attempt: u32) -> bool {
    attempt > FIRST && (attempt - FIRST) % 2 == 1
}

fn checking(pause: fn(u32, usize) -> Duration) -> Script {
    Script {
        pause,
        ..Script::saying(|_| &["SELECT", "INSERT"])
    }
}

fn named(kind: &str, scenario: &str) -> Value {
    json!({"faults": [{"kind": kind, "scenario": scenario}]})
}

fn tries(run: &Outcome) -> usize {
    run.count(|event| matches!(event, Event::ScenarioStarted(_)))
}

fn races() -> [Value; 2] {
    [
        named("Overlap", "overlap-before-insert"),
        named("DuplicatePublish", "duplicate-publish-before-insert"),
    ]
}

#[tokio::test(start_paused = true)]
async fn a_rival_that_is_slow_to_begin_gets_a_second_try_with_more_patience() {
    for race in races() {
        let script = checking(|attempt, step| secs_if(is_rival(attempt) && step == 0, 10));
        let run = play(script, race).await;
        run.assert(Violated, "Duplicated");
        assert_eq!((tries(&run), run.only().hits), (2, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_rival_that_outlasts_all_patience_is_no_pass() {
    for race in races() {
        let script = checking(|attempt, step| secs_if(is_rival(attempt) && step == 0, 40));
        let run = play(script, race).await;
        run.assert(Inconclusive, "Unproven");
        assert_eq!(tries(&run), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_violation_in_a_weak_try_needs_no_other() {
    let script = checking(|attempt, step| secs_if(is_rival(attempt) && step == 1, 10));
    let run = play(script, named("Overlap", "overlap-before-insert")).await;
    run.assert(Violated, "Duplicated");
    assert_eq!(tries(&run), 1);
}

#[tokio::test(start_paused = true)]
async fn an_overlap_lasts_its_duration_and_outlives_a_lease() {
    let leasing = || Script::saying(|_| &["SELECT", "LEASE", "INSERT"]);
    let mut fault = named("Overlap", "overlap-before-insert");
    let run = play(leasing(), fault.clone()).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(tries(&run), 1);
    fault["faults"][0]["duration"] = "10s".into();
    let run = play(leasing(), fault).await;
    run.assert(Violated, "Duplicated");
    assert!(run.message().contains("Fence"), "{}", run.message());
}

#[tokio::test(start_paused = true)]
async fn a_victim_that_is_slow_to_finish_is_waited_for_or_is_no_pass() {
    let upserting = |pause| Script {
        pause,
        ..Script::saying(|_| &["SELECT", "UPSERT"])
    };
    fn is_victim(attempt: u32, step: usize) -> bool {
        attempt >= FIRST && !is_rival(attempt) && step == 1
    }
    let fault = named("Disconnect", "disconnect-after-select");
    let slow = upserting(|attempt, step| secs_if(is_victim(attempt, step), 10));
    let run = play(slow, fault.clone()).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(tries(&run), 2);
    let slower =
        upserting(|attempt, step| secs_if(is_victim(attempt, step) && attempt < FIRST + 4, 40));
    play(slower, fault).await.assert(Inconclusive, "Unproven");
}

#[tokio::test(start_paused = true)]
async fn a_process_that_is_slow_to_act_on_sigterm_does_so_while_its_step_is_held() {
    for millis in [150, 600, 3000, 12_000] {
        let careless = Script {
            acks_on_sigterm: true,
            sigterm_delay: Duration::from_millis(millis),
            ..Script::saying(|_| &["SELECT", "UPSERT"])
        };
        let graceful = Script {
            acks_on_sigterm: false,
            handled: Default::default(),
            ..careless.clone()
        };
        let fault = named("Terminate", "terminate-before-select");
        play(careless, fault.clone()).await.assert(Violated, "Lost");
        play(graceful, fault).await.assert(Verified, "AsPredicted");
    }
}

#[tokio::test(start_paused = true)]
async fn a_process_that_ignores_sigterm_is_waited_for_once() {
    let script = Script {
        sigterm_delay: Duration::from_secs(3600),
        ..Script::keyed()
    };
    let run = play(script, json!({"faults": [{"kind": "Terminate"}]})).await;
    run.assert(Verified, "AsPredicted");
    let scenarios = &run.status.scenarios;
    assert_eq!(tries(&run), scenarios.len());
    let long = scenarios.iter().filter(|s| s.duration_ms > 1000);
    assert_eq!(long.count(), 1, "{scenarios:#?}");
}

#[tokio::test(start_paused = true)]
async fn an_ack_that_is_slow_to_overtake_the_store_gets_its_chance() {
    let script = Script {
        acks_aside: Some((Duration::from_millis(100), Duration::from_secs(10))),
        ..Script::keyed()
    };
    let run = play(script, named("Crash", "crash-before-store-held")).await;
    run.assert(Violated, "Lost");
    assert_eq!(tries(&run), 2);
}

#[tokio::test(start_paused = true)]
async fn a_late_effect_is_counted_at_the_end_and_before_its_process_is_killed() {
    let lost_ack = json!({"kind": "Disconnect", "at": "BeforeAck"});
    let crash = json!({"kind": "Crash", "at": "AfterAck"});
    for faults in [json!([lost_ack]), json!([lost_ack, crash, crash])] {
        let script = Script {
            defers_redeliveries: Some(Duration::from_secs(10)),
            ..Script::keyed()
        };
        let run = play(script, json!({"faults": faults})).await;
        run.assert(Violated, "Duplicated");
    }
}

#[tokio::test(start_paused = true)]
async fn a_broker_that_does_not_restart_is_no_pass() {
    let fields = json!({
        "faults": [{"kind": "BrokerRestart", "at": "AfterAck"}],
    });
    let run = play(Script::keyed(), fields.clone()).await;
    run.assert(Verified, "AsPredicted");
    let script = Script {
        broker_restarts: false,
        ..Script::keyed()
    };
    play(script, fields).await.assert(Inconclusive, "Unproven");
}

#[tokio::test(start_paused = true)]
async fn the_sweep_of_a_right_consumer_repeats_only_its_first_sigterm() {
    let run = play(Script::saying(|_| &["SELECT", "UPSERT"]), json!({})).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(tries(&run), run.status.scenarios.len() + 1);
    let took_us = run.history.entries.last().unwrap().at_us;
    assert!(took_us < 7_000_000, "{took_us}");
}

#[tokio::test(start_paused = true)]
async fn a_crowd_that_is_slow_to_go_through_needs_no_second_try() {
    let script = Script {
        ack_time: Duration::from_secs(2),
        ..Script::keyed()
    };
    let run = play(script, named("Crash", "crash-before-store-crowded")).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(tries(&run), 1);
}
