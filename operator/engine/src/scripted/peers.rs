//! Peers that refuse, stall or send rubbish, and what a run with no `faults` plays.

use std::collections::BTreeSet;
use std::time::Duration;

use collider_api::FaultKind::{self, *};
use collider_api::Verdict::{Inconclusive, Verified, Violated};
use serde_json::{Value, json};

use super::consumer::Script;
use super::{Outcome, play};

fn swallowing() -> Script {
    Script {
        swallows_errors: true,
        ..Script::keyed()
    }
}

fn only(entry: Value) -> Value {
    json!({"faults": [entry]})
}

fn kinds(run: &Outcome) -> BTreeSet<FaultKind> {
    run.status.scenarios.iter().map(|one| one.fault).collect()
}

fn not_covered(run: &Outcome) -> &str {
    run.message().split_once("Not covered: ").unwrap().1
}

#[tokio::test(start_paused = true)]
async fn a_default_run_searches_and_names_each_kind_that_it_has_not_played() {
    let run = play(Script::keyed(), json!({"faults": []})).await;
    run.assert(Verified, "AsPredicted");
    let played = kinds(&run);
    assert!(played.is_superset(&[ErrorReply, Delay, Race, BrokerRestart].into()));
    assert!(played.is_disjoint(&[Hang, Poison, Reorder].into()));
    for kind in FaultKind::ALL {
        let mut gaps = not_covered(&run).split(", ");
        assert_ne!(
            played.contains(&kind),
            gaps.any(|gap| gap == kind.as_str()),
            "{kind}"
        );
    }
    let all = run.status.scenarios.iter();
    assert_eq!(
        all.clone().filter(|one| one.fault == BrokerRestart).count(),
        1
    );
    assert!(all.clone().any(|one| one.faults == [ErrorReply, Crash]));
}

#[tokio::test(start_paused = true)]
async fn an_error_that_is_swallowed_passes_the_sweep_and_ends_the_default_run_before_its_pairs() {
    play(swallowing(), json!({}))
        .await
        .assert(Verified, "AsPredicted");
    let run = play(swallowing(), json!({"faults": []})).await;
    run.assert(Violated, "Lost");
    let name = "error-reply-deadlock-before-upsert";
    let in_batch = |member| format!("{name}-{member}-of-batch");
    let expected = [
        name.into(),
        in_batch("first"),
        in_batch("middle"),
        in_batch("last"),
    ];
    assert_eq!(run.violations(), expected);
    assert!(run.status.scenarios.iter().all(|one| one.faults.len() == 1));
    for name in expected {
        let again = play(
            swallowing(),
            only(json!({"kind": "ErrorReply", "scenario": name})),
        )
        .await;
        assert_eq!(again.violations(), [name]);
    }
}

#[tokio::test(start_paused = true)]
async fn what_skip_lists_is_not_played_alone_or_in_a_pair_and_the_verdict_says_so() {
    for entry in ["ErrorReply", "error-reply-deadlock-before-upsert"] {
        let skip = [entry, "crash-before-nothing"];
        let run = play(Script::keyed(), json!({"faults": [], "skip": skip})).await;
        run.assert(Verified, "AsPredicted");
        let names = Vec::from_iter(run.status.scenarios.iter().map(|one| &one.name));
        let is_left = |name: &&String| name.contains("error-reply") && !name.ends_with("-of-batch");
        assert_eq!(names.into_iter().find(is_left), None);
        assert!(not_covered(&run).contains(&format!("what skip lists ({entry}, ")));
        let unused = |text: &str| text.contains("crash-before-nothing");
        assert!(run.status.warnings.iter().any(|one| unused(&one.message)));
    }
    let all = json!({"faults": [{"kind": "Crash"}], "skip": ["Crash"]});
    play(Script::keyed(), all)
        .await
        .assert(Inconclusive, "PointNotFound");
}

#[tokio::test(start_paused = true)]
async fn a_step_that_is_never_answered_needs_a_timeout() {
    let hang = || only(json!({"kind": "Hang", "at": "AfterStore"}));
    play(Script::keyed(), hang())
        .await
        .assert(Violated, "Stuck");
    let impatient = Script {
        timeout: Some(Duration::from_secs(40)),
        ..Script::keyed()
    };
    let run = play(impatient, hang()).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(run.only().deliveries, 2);
}

#[tokio::test(start_paused = true)]
async fn an_unreadable_message_must_be_got_rid_of() {
    let poison = || only(json!({"kind": "Poison"}));
    play(Script::keyed(), poison())
        .await
        .assert(Violated, "Stuck");
    let dropping = Script {
        drops_unreadable: true,
        ..Script::keyed()
    };
    play(dropping, poison())
        .await
        .assert(Verified, "AsPredicted");
}

#[tokio::test(start_paused = true)]
async fn a_delay_lasts_for_its_duration_and_forces_no_redelivery() {
    let run = play(
        Script::keyed(),
        only(json!({"kind": "Delay", "duration": "20s"})),
    )
    .await;
    run.assert(Verified, "AsPredicted");
    assert!(run.only().duration_ms >= 20_000 && run.only().deliveries == 1);
}

#[tokio::test(start_paused = true)]
async fn a_kind_that_the_sandbox_cannot_play_is_never_a_pass() {
    for kind in [Revoke, KillChild, FirstMessage, Hang] {
        let run = play(Script::keyed(), only(json!({"kind": kind}))).await;
        run.assert(Inconclusive, "PointNotFound");
    }
}
