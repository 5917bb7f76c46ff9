//! What is a pass, what is a violation, and what is neither.

use collider_api::FaultKind::{Crash, DatabaseDisconnect, Overlap};
use collider_api::Mode::{self, AtLeastOnce, Idempotent};
use collider_api::Outcome;
use collider_api::Reason;
use collider_api::Verdict::{self, *};
use collider_history::*;
use collider_judge::*;

use crate::script::{CHECK, INSERT, Script};

#[track_caller]
pub fn assert_ends(judgement: &Judgement, verdict: Verdict, reason: &str) {
    assert_eq!(
        (judgement.verdict, judgement.reason.as_str()),
        (verdict, reason),
        "{judgement:#?}"
    );
}

pub fn lost_ack(mode: Mode) -> Script {
    let mut script = Script::playing(mode, "disconnect-before-ack");
    script.lose_the_ack();
    script
}

fn redelivered(mode: Mode) -> Script {
    let mut script = lost_ack(mode);
    script.deliver(1).run(1, CHECK).ack(1);
    script
}

pub fn failed_store() -> Script {
    let mut script = Script::playing(Idempotent, "database-disconnect-before-insert-payments");
    script.deliver(0).run(0, CHECK).ask(0, INSERT);
    script
        .hold("insert-payments", Side::Before)
        .inject(DatabaseDisconnect);
    script
}

#[test]
fn the_verdict_judges_the_claim() {
    for (mode, rows, predicted, verdict, reason) in [
        (AtLeastOnce, 2.0, 2, Verified, "AsPredicted"),
        (Idempotent, 1.0, 1, Verified, "AsPredicted"),
        (Idempotent, 2.0, 1, Violated, "Duplicated"),
        (Idempotent, 0.0, 1, Violated, "Lost"),
        (Idempotent, 0.5, 1, Violated, "Partial"),
        (Idempotent, 1.5, 1, Violated, "Duplicated"),
        (AtLeastOnce, 1.0, 2, Violated, "NotAsPredicted"),
        (AtLeastOnce, 3.0, 2, Violated, "Duplicated"),
    ] {
        let judgement = redelivered(mode).finish(rows);
        assert_ends(&judgement, verdict, reason);
        assert_eq!(judgement.scenarios[0].predicted, [predicted]);
        assert_eq!(judgement.scenarios[0].observed, rows);
    }
}

#[test]
fn a_fault_that_never_fired_is_no_pass_whatever_the_runner_says() {
    let mut script = Script::playing(Idempotent, "disconnect-before-ack");
    script.deliver(0).run(0, CHECK).run(0, INSERT).ack(0);
    assert_ends(&script.finish(1.0), Inconclusive, "FaultNotFired");
}

#[test]
fn a_redelivery_that_never_came_is_no_pass() {
    assert_ends(
        &lost_ack(Idempotent).finish(1.0),
        Inconclusive,
        "NoRedelivery",
    );
}

#[test]
fn nor_is_one_that_a_late_ack_cancelled() {
    for mode in [Idempotent, AtLeastOnce] {
        assert_ends(
            &lost_ack(mode).ack(0).finish(1.0),
            Inconclusive,
            "NoRedelivery",
        );
    }
}

#[test]
fn a_run_with_no_final_count_is_no_pass() {
    let mut script = redelivered(Idempotent);
    script.count(1.0).end(Ending::Recovered);
    assert_ends(&judge(&script.history), Inconclusive, "Interrupted");
}

#[test]
fn a_run_that_left_scenarios_out_is_no_pass() {
    let mut script = redelivered(Idempotent);
    for entry in &mut script.history.entries {
        if let Event::Planned { scenarios } = &mut entry.event {
            *scenarios = 2;
        }
    }
    assert_ends(&script.finish(1.0), Inconclusive, "Interrupted");
}

#[test]
fn a_late_duplicate_overturns_an_early_pass() {
    let mut script = redelivered(Idempotent);
    script
        .count(1.0)
        .end(Ending::Recovered)
        .count(2.0)
        .push(Event::Finished);
    assert_ends(&judge(&script.history), Violated, "Duplicated");
}

#[test]
fn a_failed_sandbox_neither_makes_a_violation_nor_loses_one() {
    let aborted = || {
        Event::Aborted(Box::new(Finding::new(
            Reason::SandboxFailed,
            "the broker was deleted",
        )))
    };
    let mut found = redelivered(Idempotent);
    found.count(2.0).end(Ending::Recovered).push(aborted());
    assert_ends(&judge(&found.history), Violated, "Duplicated");
    assert_ends(
        &judge(&failed_store().push(aborted()).history),
        Inconclusive,
        "SandboxFailed",
    );
}

#[test]
fn a_redelivery_that_nobody_planned_is_held_only_against_the_idempotent() {
    for (mode, verdict, reason) in [
        (AtLeastOnce, Inconclusive, "UnplannedRedelivery"),
        (Idempotent, Violated, "Duplicated"),
    ] {
        let mut script = lost_ack(mode);
        script.deliver(1).give_back().deliver(0).ack(0);
        assert_ends(&script.finish(3.0), verdict, reason);
    }
}

#[test]
fn a_dead_letter_is_not_lost_but_a_discarded_message_is() {
    let parked = failed_store()
        .answer(0, Answer::Refuse(Fate::Parked))
        .finish(0.0);
    assert_ends(&parked, Verified, "AsPredicted");
    assert_eq!(parked.scenarios[0].outcome, Some(Outcome::DeadLettered));
    let copied = failed_store()
        .republish("dead", Fate::Parked, true)
        .ack(0)
        .finish(0.0);
    assert_eq!(copied.scenarios[0].outcome, Some(Outcome::DeadLettered));

    let discarded = failed_store()
        .answer(0, Answer::Refuse(Fate::Discarded))
        .finish(0.0);
    assert_ends(&discarded, Violated, "Lost");
    let notice = failed_store()
        .republish("failures", Fate::Parked, false)
        .ack(0)
        .finish(0.0);
    assert_ends(&notice, Violated, "Lost");
    let twice = failed_store()
        .answer(0, Answer::Refuse(Fate::Parked))
        .finish(2.0);
    assert_ends(&twice, Violated, "Duplicated");
}

#[test]
fn a_retry_that_is_still_pending_is_neither_lost_nor_a_pass() {
    let judgement = failed_store()
        .republish("retry", Fate::Delayed, true)
        .ack(0)
        .finish(0.0);
    assert_ends(&judgement, Inconclusive, "NoRedelivery");
}

#[test]
fn a_stuck_consumer_is_violated_with_the_right_count() {
    let mut script = lost_ack(Idempotent);
    script
        .observe(Observation::Deadline { unready: Some(0) })
        .count(1.0)
        .end(Ending::Stuck("replica 0 has not subscribed".into()));
    assert_ends(&judge(&script.history), Violated, "Stuck");
}

#[test]
fn a_loss_is_as_predicted_only_for_a_mode_that_admits_it() {
    for (mode, verdict) in [(Mode::AtMostOnce, Verified), (AtLeastOnce, Violated)] {
        let mut script = Script::playing(mode, "crash-before-insert-payments");
        script
            .deliver(0)
            .ack(0)
            .ask(0, INSERT)
            .hold("insert-payments", Side::Before)
            .inject(Crash);
        assert_eq!(script.finish(0.0).verdict, verdict);
    }
}

pub fn stalled() -> Script {
    let mut script = Script::playing(Idempotent, "overlap-before-insert-payments");
    script.deliver(0).run(0, CHECK).ask(0, INSERT);
    script
        .hold("insert-payments", Side::Before)
        .inject(Overlap)
        .give_back();
    script
}

#[test]
fn an_overlap_that_did_not_overlap_is_no_pass() {
    let mut script = stalled();
    script
        .push(Event::Released { process: 0 })
        .reply(0)
        .deliver(1)
        .run(1, CHECK)
        .ack(1);
    assert_ends(&script.finish(1.0), Inconclusive, "FaultNotFired");
}

#[test]
fn the_diagnosis_tells_the_race_the_fix_and_the_replay() {
    let mut script = stalled();
    script.deliver(1).run(1, CHECK).run(1, INSERT).ack(1);
    script.push(Event::Released { process: 0 }).reply(0);
    assert_eq!(
        script.finish(2.0).message,
        format!(
            "payments was written twice: replicas 0 and 1 both ran `{CHECK}` before either had \
             committed `{INSERT}`. A check does not lock: let a unique key decide, with ON CONFLICT \
             DO NOTHING. Replay it with the faults entry \
             {{kind: Overlap, scenario: overlap-before-insert-payments}}"
        )
    );
}

#[test]
fn a_second_try_replaces_only_a_first_in_which_nothing_struck() {
    let try_again = |script: &mut Script| {
        let (scenario, _) = script.history.scenarios().next().unwrap();
        script
            .push(Event::ScenarioStarted(scenario.clone().into()))
            .publish()
            .lose_the_ack();
        script.deliver(1).ack(1).finish(1.0)
    };
    let mut missed = Script::playing(Idempotent, "disconnect-before-ack");
    missed.deliver(0).ack(0).count(1.0).end(Ending::Recovered);
    assert_ends(&try_again(&mut missed), Verified, "AsPredicted");
    let mut violated = redelivered(Idempotent);
    violated.count(2.0).end(Ending::Recovered);
    assert_ends(&try_again(&mut violated), Violated, "Duplicated");
}
