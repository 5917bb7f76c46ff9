//! Runs whose scenarios play several messages.

use collider_api::FaultKind;
use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_history::Event;
use serde_json::{Value, json};

use super::consumer::{Reaction, Script};
use super::play;

fn two_messages(faults: Value) -> Value {
    let message = |prefix| json!({"destination": "payments", "body": format!("{prefix}-$(UUID)")});
    json!({"message": null, "messages": [message("opened"), message("paid")], "effects": [], "faults": faults})
}

#[tokio::test(start_paused = true)]
async fn a_right_consumer_passes_every_kind_of_story() {
    let kinds = {
        use FaultKind::*;
        [Reorder, Replay, Race, Burst, DatabaseOutage].into_iter()
    };
    let faults: Vec<_> = kinds.clone().map(|kind| json!({"kind": kind})).collect();
    for effects in [json!([]), json!([{"name": "payments", "query": "$(UUID)"}])] {
        let run = play(
            Script::saying(|_| &["UPSERT"]),
            json!({"faults": faults, "effects": effects}),
        )
        .await;
        run.assert(Verified, "AsPredicted");
        assert_eq!(run.status.warnings, []);
        let mut played: Vec<_> = run.status.scenarios.iter().map(|one| one.fault).collect();
        played.dedup();
        assert_eq!(played, Vec::from_iter(kinds.clone()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_copy_is_a_duplicate_unless_the_mode_admits_to_it() {
    let faults = json!([{"kind": "Replay"}, {"kind": "Burst"}]);
    let run = play(
        Script::saying(|_| &["INSERT"]),
        json!({"faults": faults, "effects": []}),
    )
    .await;
    run.assert(Violated, "Duplicated");
    assert_eq!(run.violations(), ["replay", "burst-after-ack", "burst"]);
    let consumer = json!({"image": "scripted", "mode": "AtLeastOnce"});
    let run = play(
        Script::saying(|_| &["INSERT"]),
        json!({"faults": faults, "consumer": consumer}),
    )
    .await;
    run.assert(Verified, "AsPredicted");
    assert!(run.status.scenarios.iter().all(|one| one.observed == 2.0));
}

#[tokio::test(start_paused = true)]
async fn an_outage_takes_the_database_from_all_and_holds_back_those_that_exit() {
    let script = Script {
        on_database_error: Reaction::Exit,
        ..Script::keyed()
    };
    let run = play(script, json!({"faults": [{"kind": "DatabaseOutage"}]})).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.only().deliveries == 3 && run.only().duration_ms >= 3000);
}

#[tokio::test(start_paused = true)]
async fn each_of_several_messages_is_struck_after_the_ones_before_it() {
    let run = play(
        Script::saying(|_| &["INSERT"]),
        two_messages(json!([{"kind": "Crash", "at": "BeforeAck"}])),
    )
    .await;
    assert_eq!(
        run.violations(),
        [
            "crash-before-ack-of-message-1",
            "crash-before-ack-of-message-2"
        ]
    );
    let staged = |history: &collider_history::History| {
        history.events().filter(|e| **e == Event::Prepared).count()
    };
    assert!(staged(&run.history.earlier[0]) == 0 && staged(&run.history) > 0);
    let named = json!([{"kind": "Crash", "scenario": "crash-before-ack-of-message-2"}]);
    let run = play(Script::saying(|_| &["UPSERT"]), two_messages(named)).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.only().name, "crash-before-ack-of-message-2");
}

#[tokio::test(start_paused = true)]
async fn the_last_message_has_no_sequel_and_a_name_of_no_message_is_no_pass() {
    let run = play(
        Script::saying(|_| &["UPSERT"]),
        two_messages(json!([{"kind": "Replay"}])),
    )
    .await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.only().name, "replay-of-message-1");
    let named = json!([{"kind": "Crash", "scenario": "crash-before-ack-of-message-3"}]);
    (play(Script::saying(|_| &["UPSERT"]), two_messages(named)).await)
        .assert(Inconclusive, "PointNotFound");
}

#[tokio::test(start_paused = true)]
async fn messages_that_are_all_alike_make_no_story() {
    let fields = |faults| {
        json!({
            "message": {"destination": "payments", "body": "$(ENTITY)"},
            "effects": [{"name": "payments", "query": "$(ENTITY)"}],
            "faults": faults, "search": {"faults": 1},
        })
    };
    let run = play(Script::saying(|_| &["UPSERT"]), fields(json!([]))).await;
    run.assert(Verified, "AsPredicted");
    assert!(
        run.status.warnings[0]
            .message
            .contains("no story was played")
    );
    let run = play(
        Script::saying(|_| &["UPSERT"]),
        fields(json!([{"kind": "Replay"}])),
    )
    .await;
    run.assert(Inconclusive, "PointNotFound");
}

#[tokio::test(start_paused = true)]
async fn the_likeliest_scenarios_of_every_message_go_first_and_the_rest_follow() {
    let script = || Script::saying(|_| &["SHOW", "LOCK", "UPSERT"]);
    let faults = json!([{"kind": "Crash"}, {"kind": "Disconnect"}]);
    let mut fields = two_messages(faults);
    fields["search"] = json!({});
    let in_turn = play(script(), fields.clone()).await;
    fields["failFast"] = true.into();
    let run = play(script(), fields).await;
    run.assert(Verified, "AsPredicted");
    let singles = run.history.chapters().map(|chapter| {
        let played = chapter.scenarios().filter(|(one, _)| !one.is_searched());
        (chapter.setup.chapter.index, played.count())
    });
    assert_eq!(Vec::from_iter(singles), [(0, 4), (1, 4), (0, 14), (1, 14)]);
    let gist =
        |run: &super::Outcome| (run.status.coverage, run.status.planned, run.status.played());
    assert_eq!(gist(&run), gist(&in_turn));
}
