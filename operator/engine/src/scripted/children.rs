//! Consumers whose child processes take their steps.

use collider_api::FaultKind;
use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_history::Event;
use serde_json::{Value, json};

use super::consumer::{Reaction, Script, Worker};
use super::play;

fn with(worker: Worker, on_database_error: Reaction) -> Script {
    Script {
        worker: Some(worker),
        on_database_error,
        ..Script::keyed()
    }
}

fn kill_child() -> Value {
    json!({"faults": [{"kind": "KillChild"}]})
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_requeues_passes_and_is_not_replaced() {
    let run = play(with(Worker::Child, Reaction::Requeue), kill_child()).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.calls_of(&["kill", "remove"]), ["kill the child"; 2]);
    assert_eq!(run.count(|event| matches!(event, Event::Dropped { .. })), 2);
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_acks_for_a_dead_child_loses_the_message() {
    let run = play(with(Worker::Child, Reaction::Ack), kill_child()).await;
    run.assert(Violated, "Lost");
    assert_eq!(run.violations(), ["kill-child-before-upsert"]);
}

#[tokio::test(start_paused = true)]
async fn a_parent_may_answer_by_exiting() {
    let run = play(with(Worker::Child, Reaction::Exit), kill_child()).await;
    run.assert(Verified, "AsPredicted");
}

#[tokio::test(start_paused = true)]
async fn a_child_that_survives_proves_nothing() {
    let run = play(with(Worker::Unkillable, Reaction::Ack), kill_child()).await;
    run.assert(Inconclusive, "Unproven");
    assert!(run.message().contains("was not seen to die"));
}

#[tokio::test(start_paused = true)]
async fn a_step_that_the_parent_takes_after_all_is_not_struck() {
    let run = play(with(Worker::ChildAtFirst, Reaction::Ack), kill_child()).await;
    run.assert(Inconclusive, "FaultNotFired");
    assert!(run.calls_of(&["kill"]).is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_default_run_kills_a_child_only_where_it_finds_one() {
    for worker in [None, Some(Worker::Parent), Some(Worker::Child)] {
        let script = Script {
            worker,
            ..Script::keyed()
        };
        let run = play(script, json!({"faults": []})).await;
        run.assert(Verified, "AsPredicted");
        let is_played = (run.status.scenarios.iter()).any(|one| one.fault == FaultKind::KillChild);
        assert_eq!(is_played, worker == Some(Worker::Child));
        assert_eq!(run.message().contains("KillChild"), !is_played);
    }
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_cannot_be_played_says_why() {
    let run = play(Script::keyed(), kill_child()).await;
    run.assert(Inconclusive, "PointNotFound");
    assert!(run.message().contains("cannot see a replica's child"));
    let run = play(with(Worker::Parent, Reaction::Ack), kill_child()).await;
    run.assert(Inconclusive, "PointNotFound");
    assert!(run.message().contains("none of the consumer's steps"));
}

#[tokio::test(start_paused = true)]
async fn a_run_of_other_kinds_looks_for_no_child() {
    let crash = json!({"faults": [{"kind": "Crash", "at": "BeforeAck"}]});
    let run = play(with(Worker::Child, Reaction::Requeue), crash).await;
    assert!(!run.calls.iter().any(|call| call.starts_with("examine")));
}
