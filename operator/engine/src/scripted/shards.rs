//! `parallelism` and `failFast`: how soon a run has its verdict, and that it is the same one.

use std::collections::BTreeSet;
use std::time::Duration;

use collider_api::Verdict::{self, Inconclusive, Verified, Violated};
use collider_history::{Event, History};
use collider_judge::judge;
use serde_json::json;

use super::consumer::{Reaction, Script};
use super::program::Program;
use super::program::Verb::*;
use super::{Outcome, play};

fn slow(statements: fn(u32) -> &'static [&'static str]) -> Script {
    Script {
        work_time: |_| Duration::from_secs(1),
        ..Script::saying(statements)
    }
}

fn checking() -> Script {
    slow(|_| &["SHOW", "LOCK", "SELECT", "INSERT"])
}

fn verdicts(run: &Outcome) -> Vec<(&str, Verdict)> {
    let all = run.status.scenarios.iter();
    all.map(|one| (&one.name[..], one.verdict)).collect()
}

#[tokio::test(start_paused = true)]
async fn four_shards_play_each_scenario_once_and_say_what_one_says() {
    let swallowing = || Script {
        on_database_error: Reaction::Ack,
        ..slow(|_| &["SELECT", "UPSERT"])
    };
    let scripts: [fn() -> Script; 3] = [checking, swallowing, || slow(|_| &["UPSERT"])];
    for script in scripts {
        let one = play(script(), json!({})).await;
        let four = play(script(), json!({"parallelism": 4})).await;
        assert_eq!(verdicts(&four), verdicts(&one));
        let gist = |run: &Outcome| {
            (
                run.status.verdict,
                run.status.reason.clone(),
                run.status.planned,
            )
        };
        assert_eq!(gist(&four), gist(&one));
        let shares = Vec::from_iter(four.history.sandboxes().map(|own| own.tries().count()));
        assert!(shares.len() == 4 && !shares.contains(&0), "{shares:?}");
        assert_eq!(shares.iter().sum::<usize>(), one.status.scenarios.len());
        assert!(four.took < one.took);
        let stored = History::decode(&four.history.encode().unwrap()).unwrap();
        assert_eq!(judge(&stored).scenarios, four.status.scenarios);
    }
}

#[tokio::test(start_paused = true)]
async fn shards_share_a_search_of_every_message() {
    let recovering_by = |recovery| Script {
        program: Some(Program::new(&[Once], recovery)),
        ..Script::keyed()
    };
    let message = json!({"destination": "payments", "body": "$(UUID)"});
    let fields = |shards: u32| {
        json!({
            "message": null, "messages": [message, message], "parallelism": shards,
            "faults": [{"kind": "Crash"}], "search": {},
        })
    };
    let careless = recovering_by(&[Check("done"), Insert, Set("done")]);
    play(careless, fields(3))
        .await
        .assert(Violated, "Duplicated");
    let careful = || recovering_by(&[Check("done"), Once]);
    let (one, three) = (
        play(careful(), fields(1)).await,
        play(careful(), fields(3)).await,
    );
    three.assert(Verified, "AsPredicted");
    assert_eq!(
        BTreeSet::from_iter(verdicts(&three)),
        BTreeSet::from_iter(verdicts(&one))
    );
    assert_eq!(three.status.coverage, one.status.coverage);
    let has_searched = |own: &History| own.scenarios().any(|(one, _)| one.is_searched());
    assert!(three.history.chapters().all(has_searched));
}

#[tokio::test(start_paused = true)]
async fn a_lost_shard_is_no_pass_and_hides_no_violation() {
    let dying = |script| Script {
        shard_lifetime: Some(Duration::from_secs(25)),
        ..script
    };
    let fields = || json!({"parallelism": 2});
    let run = play(dying(slow(|_| &["SELECT", "UPSERT"])), fields()).await;
    run.assert(Inconclusive, "RunnerFailed");
    assert!(run.message().contains("shard 1 was lost"));
    let run = play(dying(slow(|_| &["INSERT", "SHOW"])), fields()).await;
    run.assert(Violated, "Duplicated");
    assert!(run.message().contains("shard 1 was lost"));
}

#[tokio::test(start_paused = true)]
async fn a_history_that_lacks_a_shard_is_no_pass() {
    let run = play(Script::keyed(), json!({"parallelism": 3})).await;
    run.assert(Verified, "AsPredicted");
    let (mut lacking, mut unfinished) = (run.history.clone(), run.history);
    lacking.shards.pop();
    (unfinished.shards[0].entries).retain(|entry| entry.event != Event::Finished);
    for history in [lacking, unfinished] {
        assert_eq!(judge(&history).reason, "Interrupted");
    }
}

#[tokio::test(start_paused = true)]
async fn fail_fast_ends_at_a_violation_that_comes_early() {
    let unguarded = || slow(|_| &["SHOW", "LOCK", "INSERT"]);
    let scripts: [fn() -> Script; 2] = [unguarded, checking];
    for (script, most) in scripts.into_iter().zip([1, 15]) {
        let run = play(script(), json!({"failFast": true})).await;
        run.assert(Violated, "Duplicated");
        assert_eq!(run.violations().len(), 1);
        assert!(run.status.scenarios.len() <= most, "{:?}", verdicts(&run));
    }
    let run = play(unguarded(), json!({"failFast": true, "parallelism": 4})).await;
    run.assert(Violated, "Duplicated");
    assert!(verdicts(&run).len() <= 8 && verdicts(&run).iter().all(|one| one.1 != Inconclusive));
}

#[tokio::test(start_paused = true)]
async fn fail_fast_leaves_nothing_out_for_a_right_consumer() {
    let usual = play(Script::keyed(), json!({})).await;
    let run = play(Script::keyed(), json!({"failFast": true})).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(verdicts(&run), verdicts(&usual));
}

#[tokio::test(start_paused = true)]
async fn a_spare_helps_whenever_it_comes_and_changes_no_result() {
    let message = json!({"destination": "payments", "body": "$(UUID)"});
    let fields = || json!({"message": null, "messages": [message, message], "faults": [{"kind": "Crash"}], "search": {}});
    let script = || slow(|_| &["SELECT", "UPSERT"]);
    let alone = play(script(), fields()).await;
    for tenths in [0, 2, 4, 6] {
        let spares = vec![(alone.took * tenths / 10, script())];
        let run = play(Script { spares, ..script() }, fields()).await;
        run.assert(Verified, "AsPredicted");
        assert_eq!(
            BTreeSet::from_iter(verdicts(&run)),
            BTreeSet::from_iter(verdicts(&alone))
        );
        assert_eq!(run.status.planned, alone.status.planned);
        assert!(
            tenths > 4 || (run.history.shards.len() == 1 && run.took < alone.took),
            "{tenths}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_spare_that_fails_or_finds_other_steps_is_left_out() {
    let script = || slow(|_| &["SELECT", "UPSERT"]);
    let alone = play(script(), json!({})).await;
    let broken = Script {
        fails_to_start: |_| Some(1),
        ..script()
    };
    let vanishing = Script {
        shard_lifetime: Some(Duration::from_secs(1)),
        ..script()
    };
    let others = [broken, vanishing, slow(|_| &["UPSERT"])];
    let spares = Vec::from(others.map(|other| (Duration::from_secs(5), other)));
    let run = play(Script { spares, ..script() }, json!({})).await;
    run.assert(Verified, "AsPredicted");
    assert_eq!(verdicts(&run), verdicts(&alone));
    assert!(run.history.shards.is_empty());
}

#[tokio::test(start_paused = true)]
async fn one_shard_meets_all_lost_connections() {
    let fields = json!({"parallelism": 3, "faults": [{"kind": "DatabaseDisconnect"}]});
    let run = play(checking(), fields).await;
    let shares = Vec::from_iter(run.history.sandboxes().map(|own| own.tries().count()));
    assert_eq!(
        shares.iter().filter(|count| **count > 0).count(),
        1,
        "{shares:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_first_sigterm_that_only_measures_costs_no_long_silence() {
    let crowded = json!({"kind": "Terminate", "scenario": "terminate-before-store-crowded"});
    let run = play(Script::keyed(), json!({"faults": [crowded]})).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.took < Duration::from_secs(15), "{:?}", run.took);
}

#[tokio::test(start_paused = true)]
async fn a_loop_is_struck_at_three_turns_unless_every_step_is_asked_for() {
    let script = || {
        Script::saying(|_| {
            &[
                "SHOW", "SHOW", "SHOW", "SHOW", "SHOW", "SHOW", "SHOW", "UPSERT",
            ]
        })
    };
    let before = async |fault| {
        let run = play(script(), json!({"faults": [fault]})).await;
        let names = run.status.scenarios.into_iter().map(|one| one.name);
        Vec::from_iter(names.filter_map(|name| Some(name.split_once("before-show")?.1.to_owned())))
    };
    assert_eq!(before(json!({"kind": "Crash"})).await, ["", "-2", "-7"]);
    assert_eq!(
        before(json!({"kind": "Crash", "at": "EveryStep"}))
            .await
            .len(),
        7
    );
    let named = json!({"kind": "Crash", "scenario": "crash-before-show-4"});
    assert_eq!(before(named).await, ["-4"]);
}
