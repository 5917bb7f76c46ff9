//! Runs in which the database's changes are followed.

use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_judge::{Event, Side};
use serde_json::json;

use super::consumer::{Reaction, Script};
use super::play;

fn logged(statements: fn(u32) -> &'static [&'static str]) -> Script {
    Script {
        database_logs: true,
        ..Script::saying(statements)
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_held_commit_gets_past_a_check_inside_the_statement() {
    let run = play(logged(|_| &["GUARDED"]), json!({"effects": []})).await;
    run.assert(Violated, "Duplicated");
    assert_eq!(run.violations(), ["overlap-during-guarded"]);
    assert!(run.message().contains("unique key"), "{}", run.message());
}

#[tokio::test(start_paused = true)]
async fn a_consumer_with_no_guard_is_not_told_that_its_guard_is_weak() {
    let run = play(logged(|_| &["INSERT"]), json!({"effects": []})).await;
    assert!(run.violations().contains(&"duplicate-publish-after-ack"));
    assert!(run.violations().contains(&"overlap-during-insert"));
    for message in run.status.scenarios.iter().flat_map(|one| &one.message) {
        assert!(message.contains("Record the message's id"), "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_makes_the_second_attempt_wait_for_the_held_commit() {
    let run = play(logged(|_| &["UPSERT"]), json!({"effects": []})).await;
    run.assert(Verified, "AsPredicted");
    let held = |event: &Event| matches!(event, Event::Held { side, .. } if *side == Side::During);
    assert_eq!(run.count(held), 1);
    assert_eq!(run.status.warnings, []);
}

#[tokio::test(start_paused = true)]
async fn the_second_attempt_commits_other_things_on_its_way_to_the_race() {
    let fields = json!({"effects": [], "ignore": ["notes"]});
    let run = play(logged(|_| &["NOTE", "GUARDED"]), fields).await;
    assert_eq!(run.violations(), ["overlap-during-guarded"]);
}

#[tokio::test(start_paused = true)]
async fn what_no_query_counts_is_a_violation_if_found_and_else_a_warning() {
    let script = || logged(|_| &["UPSERT", "NOTE"]);
    let found = play(script(), json!({"effects": []})).await;
    found.assert(Violated, "Duplicated");
    assert!(found.message().contains("`ignore: [notes]`"));
    let declared = play(script(), json!({})).await;
    declared.assert(Verified, "AsPredicted");
    assert_eq!(declared.status.warnings[0].effect, "notes");
}

#[tokio::test(start_paused = true)]
async fn a_found_effect_is_lost_only_after_the_whole_timeout() {
    let script = Script {
        on_database_error: Reaction::Ack,
        ..logged(|_| &["UPSERT"])
    };
    let fault = json!({"kind": "DatabaseDisconnect", "at": "BeforeStore"});
    let run = play(script, json!({"effects": [], "faults": [fault]})).await;
    run.assert(Violated, "Lost");
    assert!(run.only().duration_ms >= 60_000);
}

#[tokio::test(start_paused = true)]
async fn a_message_that_is_skipped_with_no_fault_is_lost_if_later_ones_are_not() {
    for effects in [json!({"effects": []}), json!({})] {
        let fitful = logged(|number| {
            if number == 1 {
                &["SELECT"]
            } else {
                &["UPSERT"]
            }
        });
        play(fitful, effects.clone()).await.assert(Violated, "Lost");
        let once = logged(|number| {
            if number == 0 {
                &["UPSERT"]
            } else {
                &["SELECT"]
            }
        });
        (play(once, effects).await).assert(Inconclusive, "UnstableBaseline");
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_to_count_is_no_pass() {
    let run = play(logged(|_| &["SELECT"]), json!({"effects": []})).await;
    run.assert(Inconclusive, "NoEffect");
    let fields = json!({"effects": [], "ignore": ["payments"]});
    (play(logged(|_| &["INSERT"]), fields).await).assert(Inconclusive, "NoEffect");
}

#[tokio::test(start_paused = true)]
async fn a_database_with_no_log_can_be_judged_only_by_queries_and_the_pass_says_so() {
    let run = play(Script::keyed(), json!({"effects": []})).await;
    run.assert(Inconclusive, "ChangesUnavailable");
    let run = play(Script::keyed(), json!({})).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.message().contains("a race inside one statement"));
    assert!(run.status.warnings[0].message.contains("it keeps no log"));
}

#[tokio::test(start_paused = true)]
async fn a_commit_past_the_limit_ends_a_run_only_if_its_effects_are_found() {
    let script = || logged(|_| &["UPSERT", "FLOOD"]);
    let run = play(script(), json!({"effects": []})).await;
    run.assert(Inconclusive, "ChangesUnavailable");
    let run = play(script(), json!({})).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.status.warnings[0].message.contains("10000 rows"));
}
