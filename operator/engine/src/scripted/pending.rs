//! Runs that go on without an effect, and wait for all that are missing at once.

use std::time::Duration;

use collider_api::Verdict::{Inconclusive, Verified, Violated};
use collider_history::Event;
use collider_judge::judge;
use serde_json::json;

use super::consumer::{Reaction, Script};
use super::{Outcome, play};

const TIMEOUT: Duration = Duration::from_secs(60);

fn on_error(on_database_error: Reaction) -> Script {
    Script {
        on_database_error,
        ..Script::saying(|_| &["SHOW", "LOCK", "SELECT", "UPSERT"])
    }
}

fn deferrals(run: &Outcome) -> usize {
    run.count(|event| matches!(event, Event::Deferred { .. }))
}

#[tokio::test(start_paused = true)]
async fn many_losses_cost_one_wait_and_each_has_all_of_it() {
    let right = play(on_error(Reaction::Requeue), json!({})).await;
    let run = play(on_error(Reaction::Ack), json!({})).await;
    run.assert(Violated, "Lost");
    assert_eq!((run.violations().len(), deferrals(&run)), (7, 7));
    assert!(run.took <= right.took + TIMEOUT, "{:?}", run.took);
    let time_of = |event: Event| {
        let mut entries = run.history.entries.iter();
        Duration::from_micros(entries.find(|one| one.event == event).unwrap().at_us)
    };
    for event in run.history.events() {
        if let Event::Overdue { message } = *event {
            assert!(time_of(event.clone()) >= time_of(Event::Published { message }) + TIMEOUT);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn work_that_a_later_scenario_has_killed_is_a_loss_under_two_faults() {
    let run = play(on_error(Reaction::RetryLater(TIMEOUT / 3)), json!({})).await;
    run.assert(Violated, "Lost");
    assert!(deferrals(&run) > 0);
    assert!(
        run.message().contains("takes two faults"),
        "{}",
        run.message()
    );
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_comes_late_has_its_scenario_played_again_with_nothing_beside_it() {
    let script = on_error(Reaction::RetryLater(Duration::from_millis(400)));
    let faults = json!({"faults": [{"kind": "DatabaseDisconnect"}, {"kind": "Overlap"}]});
    let run = play(script, faults).await;
    run.assert(Verified, "AsPredicted");
    assert!(run.history.tries().next().unwrap().len() > 1);
    assert!(run.took < TIMEOUT);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_ends_before_the_wait_does_has_shown_no_loss() {
    let run = play(on_error(Reaction::Ack), json!({"timeouts": {"run": "40s"}})).await;
    run.assert(Inconclusive, "DeadlineExceeded");
    assert!(deferrals(&run) > 0 && run.violations().is_empty());

    let mut history = play(on_error(Reaction::Ack), json!({})).await.history;
    (history.entries).retain(|entry| !matches!(entry.event, Event::Overdue { .. }));
    let verdicts = judge(&history).scenarios.into_iter().map(|one| one.verdict);
    assert_eq!(verdicts.filter(|one| *one == Inconclusive).count(), 7);
}
