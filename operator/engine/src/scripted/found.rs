//! Runs in which the database's changes are followed.

use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_history::{Event, Side};
use serde_json::json;

use super::consumer::{Reaction, Script};
use super::play;

#[tokio::test(start_paused = true)]
async fn only_a_held_commit_gets_past_a_check_inside_the_statement() {
    let run = play(Script::saying(|_| &["GUARDED"]), json!({"effects": []})).await;
    run.assert(Violated, "Duplicated");
    assert_eq!(run.violations(), ["overlap-during-guarded"]);
    assert!(run.message().contains("unique key"), "{}", run.message());
}

#[tokio::test(start_paused = true)]
async fn a_consumer_with_no_guard_is_not_told_that_its_guard_is_weak() {
    let run = play(Script::saying(|_| &["INSERT"]), json!({"effects": []})).await;
    assert!(run.violations().contains(&"duplicate-publish-after-ack"));
    assert!(run.violations().contains(&"overlap-during-insert"));
    for message in run.status.scenarios.iter().flat_map(|one| &one.message) {
        assert!(message.contains("Record the message's id"), "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_makes_the_second_attempt_wait_for_the_held_commit() {
    let run = play(Script::saying(|_| &["UPSERT"]), json!({"effects": []})).await;
    run.assert(Verified, "AsPredicted");
    let held = |event: &Event| matches!(event, Event::Held { side, .. } if *side == Side::During);
    assert_eq!(run.count(held), 1);
    assert_eq!(run.status.warnings, []);
}

#[tokio::test(start_paused = true)]
async fn the_second_attempt_commits_other_things_on_its_way_to_the_race() {
    let fields = json!({"effects": [], "ignore": ["notes"]});
    let run = play(Script::saying(|_| &["NOTE", "GUARDED"]), fields).await;
    assert_eq!(run.violations(), ["overlap-during-guarded"]);
}

#[tokio::test(start_paused = true)]
async fn what_no_query_counts_is_found_all_the_same() {
    for fields in [json!({"effects": []}), json!({})] {
        let run = play(Script::saying(|_| &["UPSERT", "NOTE"]), fields).await;
        run.assert(Violated, "Duplicated");
        assert!(run.message().starts_with("notes"), "{}", run.message());
    }
}

#[tokio::test(start_paused = true)]
async fn a_found_effect_is_lost_only_after_the_whole_timeout() {
    let script = Script {
        on_database_error: Reaction::Ack,
        ..Script::saying(|_| &["UPSERT"])
    };
    let fault = json!({"kind": "DatabaseDisconnect", "at": "BeforeStore"});
    let run = play(script, json!({"effects": [], "faults": [fault]})).await;
    run.assert(Violated, "Lost");
    assert!(run.only().duration_ms >= 60_000);
}

#[tokio::test(start_paused = true)]
async fn a_message_that_is_skipped_with_no_fault_is_lost_if_later_ones_are_not() {
    for effects in [json!({"effects": []}), json!({})] {
        let fitful = Script::saying(|number| {
            if number == 1 {
                &["SELECT"]
            } else {
                &["UPSERT"]
            }
        });
        play(fitful, effects.clone()).await.assert(Violated, "Lost");
        let once = Script::saying(|number| {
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
    let run = play(Script::saying(|_| &["SELECT"]), json!({"effects": []})).await;
    run.assert(Inconclusive, "NoEffect");
    let fields = json!({"effects": [], "ignore": ["payments"]});
    (play(Script::saying(|_| &["INSERT"]), fields).await).assert(Inconclusive, "NoEffect");
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_followed_is_no_pass_whatever_is_declared() {
    let silent = Script {
        database_logs: false,
        ..Script::keyed()
    };
    let flooding = Script::saying(|_| &["UPSERT", "FLOOD"]);
    for (script, why) in [(silent, "it keeps no log"), (flooding, "50000 rows")] {
        for fields in [json!({"effects": []}), json!({})] {
            let run = play(script.clone(), fields).await;
            run.assert(Inconclusive, "ChangesUnavailable");
            assert!(run.message().contains(why), "{}", run.message());
        }
    }
}
