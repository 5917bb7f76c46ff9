//! Runs that strike a consumer again while it recovers.

use std::collections::BTreeSet;

use collider_api::FaultKind::{Crash, DatabaseDisconnect, ErrorReply};
use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_api::{Bookmark, FaultKind, ScenarioStatus};
use collider_judge::Strategy;
use serde_json::{Value, json};

use super::consumer::Script;
use super::program::Verb::*;
use super::program::{Program, Response};
use super::{Outcome, play, play_with};

fn running(program: Program) -> Script {
    Script {
        program: Some(program),
        ..Script::keyed()
    }
}

fn careful() -> Script {
    running(Program::new(&[Once], &[Once]))
}

fn careless() -> Script {
    running(Program::new(&[Once], &[Check("done"), Insert, Set("done")]))
}

fn crashes(search: Value) -> Value {
    json!({"faults": [{"kind": "Crash"}], "search": search})
}

fn names(run: &Outcome) -> BTreeSet<String> {
    run.status
        .scenarios
        .iter()
        .map(|one| one.name.clone())
        .collect()
}

fn first_violation(run: &Outcome) -> &ScenarioStatus {
    let mut all = run.status.scenarios.iter();
    all.find(|one| one.verdict == Violated).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_careless_recovery_passes_the_sweep_and_falls_to_two_crashes_that_can_be_replayed() {
    play(careless(), json!({}))
        .await
        .assert(Verified, "AsPredicted");
    let run = play(careless(), crashes(json!({"faults": 3}))).await;
    run.assert(Violated, "Duplicated");
    let found = first_violation(&run);
    assert_eq!(
        (found.fault, &found.faults[..]),
        (Crash, &[Crash, Crash][..])
    );
    let longer = format!("{}-then-", found.name);
    assert!(!names(&run).iter().any(|name| name.starts_with(&longer)));
    let replay = json!({"faults": [{"kind": "Crash", "scenario": found.name}], "search": {}});
    let again = play(careless(), replay.clone()).await;
    again.assert(Violated, "Duplicated");
    assert_eq!((&again.only().name, again.only().hits), (&found.name, 2));
    // The mended consumer no longer has that step.
    play(careful(), replay)
        .await
        .assert(Inconclusive, "FaultNotFired");
}

#[tokio::test(start_paused = true)]
async fn a_redelivery_that_fails_is_dropped() {
    let mut program = Program::new(&[Once], &[Once]);
    program.recovery[0].on_error[1] = Response::Ack;
    let run = play(running(program), json!({"search": {}})).await;
    run.assert(Violated, "Lost");
    let violations = run
        .status
        .scenarios
        .iter()
        .filter(|one| one.verdict == Violated);
    assert!(violations.into_iter().all(|one| matches!(
        one.faults[1..],
        [DatabaseDisconnect | ErrorReply]
    ) || one.faults.len() == 1));
    assert!(run.violations().iter().any(|name| name.contains("-then-")));
}

#[tokio::test(start_paused = true)]
async fn no_pair_of_kinds_has_a_second_turn_before_all_have_had_one() {
    let run = play(careful(), json!({"search": {}})).await;
    let all = run.status.scenarios.iter().map(|one| &one.faults);
    let pairs: Vec<_> = all.filter(|faults| faults.len() == 2).collect();
    let kinds = BTreeSet::from_iter(&pairs);
    assert!(kinds.len() < pairs.len());
    assert_eq!(BTreeSet::from_iter(&pairs[..kinds.len()]), kinds);
}

#[tokio::test(start_paused = true)]
async fn the_depth_is_what_the_spec_asks_for() {
    let script = || running(Program::new(&[Once], &[Claim("retried"), Once]));
    let crashes = |search| {
        let mut fields = crashes(search);
        fields["ignore"] = json!(["retried"]);
        fields
    };
    play(script(), crashes(json!({"faults": 1})))
        .await
        .assert(Verified, "AsPredicted");
    play(script(), crashes(json!({"faults": 2})))
        .await
        .assert(Violated, "Lost");
    let run = play(careful(), crashes(json!({"faults": 3}))).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.status.scenarios.iter().any(|one| one.hits == 3));
    assert!(
        run.message().contains("more than 3 faults at once"),
        "{}",
        run.message()
    );
}

#[tokio::test(start_paused = true)]
async fn a_search_begins_with_the_sweep_and_accounts_for_every_pair() {
    let sweep = play(careful(), json!({})).await;
    assert_eq!(sweep.status.coverage, None);
    let pruned = play(careful(), json!({"search": {}})).await;
    pruned.assert(Verified, "AsPredicted");
    let all = pruned.status.scenarios.iter().zip(&sweep.status.scenarios);
    assert!(all.into_iter().all(|(one, other)| one.name == other.name));
    let fields = json!({"search": {"budget": "20m"}});
    let full = play_with(careful(), fields, |run| run.searching(Strategy::Full)).await;
    let [some, all] = [&pruned, &full].map(|run| run.status.coverage.unwrap());
    assert_eq!((some.left, all.left, all.pruned), (0, 0, 0));
    assert_eq!(some.played as usize, pruned.status.scenarios.len());
    assert_eq!(some.played + some.pruned, all.played);
    assert!(names(&pruned).is_subset(&names(&full)) && some.played * 2 < all.played);
    assert_eq!(pruned.status.bookmark, None);
}

#[tokio::test(start_paused = true)]
async fn short_runs_that_go_on_from_each_other_cover_what_a_long_one_does() {
    for faults in [2, 3] {
        let long = play(careful(), crashes(json!({"faults": faults}))).await;
        let several = long
            .status
            .scenarios
            .iter()
            .filter(|one| one.faults.len() > 1);
        let budget = format!(
            "{}ms",
            several.map(|one| one.duration_ms).sum::<u64>() * 2 / 5
        );
        let (mut covered, mut bookmark, mut runs) = (BTreeSet::new(), None, 0);
        while runs == 0 || bookmark.is_some() {
            let fields = crashes(json!({"faults": faults, "budget": budget}));
            let run = play_with(careful(), fields, |run| run.resuming(bookmark)).await;
            run.assert(Verified, "AsPredicted");
            let coverage = run.status.coverage.unwrap();
            assert_eq!(coverage.left > 0, run.message().contains("ended early"));
            assert_eq!(coverage.earlier > 0, runs > 0);
            covered.extend(names(&run));
            (bookmark, runs) = (run.status.bookmark, runs + 1);
        }
        assert_eq!((covered, runs), (names(&long), 3), "{faults} faults");
    }
}

#[tokio::test(start_paused = true)]
async fn a_bookmark_of_another_image_is_not_used() {
    let fields = || crashes(json!({"budget": "1ms"}));
    let first = play(careful(), fields()).await;
    let other = Bookmark {
        digest: "sha256:0".into(),
        ..first.status.bookmark.clone().unwrap()
    };
    let second = play_with(careful(), fields(), |run| run.resuming(Some(other))).await;
    assert_eq!(names(&second), names(&first));
}

#[tokio::test(start_paused = true)]
async fn a_search_leaves_the_run_time_to_end() {
    let fields = json!({"search": {"faults": 3}, "timeouts": {"run": "1m", "scenario": "5s"}});
    let run = play(careful(), fields).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.status.coverage.unwrap().left > 0);
}

/// Checks that both searches give one verdict for each seed, and that the seeds had both kinds.
async fn pruning_loses_nothing(seeds: std::ops::Range<u64>) {
    let (mut right, mut by_one, mut by_two) = (0, 0, 0);
    for seed in seeds.clone() {
        let program = Program::random(seed);
        let search = async |strategy| {
            let kinds = [
                &FaultKind::SWEEP[..],
                &[FaultKind::ErrorReply, FaultKind::Delay],
            ]
            .concat();
            let kinds = Vec::from_iter(kinds.iter().map(|kind| json!({"kind": kind})));
            let timeouts = json!({"run": "24h", "scenario": "6s"});
            let fields = json!({"faults": kinds, "search": {"budget": "20h"}, "timeouts": timeouts, "failFast": true});
            play_with(running(program.clone()), fields, |run| {
                run.searching(strategy)
            })
            .await
        };
        let (pruned, full) = (search(Strategy::Pruned).await, search(Strategy::Full).await);
        let is_violated = |run: &Outcome| run.status.verdict == Some(Violated);
        assert_eq!(
            is_violated(&pruned),
            is_violated(&full),
            "seed {seed}: {program:?}: {}",
            full.message()
        );
        match full
            .status
            .scenarios
            .iter()
            .find(|one| one.verdict == Violated)
        {
            Some(one) if one.faults.len() > 1 => by_two += 1,
            _ if full.status.verdict == Some(Verified) => right += 1,
            _ => by_one += 1,
        }
    }
    println!(
        "seeds {seeds:?}: {right} right, {by_two} broken only by two faults, {by_one} by fewer"
    );
    assert!(right > 0 && by_two > 0);
}

#[tokio::test(start_paused = true)]
async fn pruning_loses_nothing_on_a_few_random_consumers() {
    pruning_loses_nothing(0..8).await;
}

#[tokio::test(start_paused = true)]
#[ignore = "takes minutes; `make model` runs it"]
async fn pruning_loses_nothing_on_500_random_consumers() {
    pruning_loses_nothing(0..500).await;
}

#[tokio::test(start_paused = true)]
#[ignore = "takes minutes; `make model` runs it"]
async fn pruning_loses_nothing_on_500_more() {
    pruning_loses_nothing(500..1000).await;
}

#[tokio::test(start_paused = true)]
async fn a_searched_fault_that_never_strikes_is_not_covered() {
    // Only the first redelivery takes a lock.
    let script = Script::saying(|attempt| match attempt {
        7 => &["LOCK", "UPSERT"],
        _ => &["UPSERT"],
    });
    let run = play(script, crashes(json!({}))).await;
    run.assert(Verified, "AsPredicted");
    let gaps = run.message().split_once("Not covered").unwrap().1;
    assert!(
        gaps.contains("-lock-") && gaps.contains("step did not come"),
        "{gaps}"
    );
}
