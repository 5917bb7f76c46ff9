//! The table of causes, and the diagnosis that the first check to fit gives.

use collider_api::{Cause, Outcome, Reason};
use collider_history::{Event, Finding, History};

use super::case::{Case, Seen};
use super::checks::{acks, marks, repeats, sends, stories, stuck};
use super::harm::harm;
use crate::assessment::Assessment;
use crate::effects::{Judged, Oracle};
use crate::evidence::Evidence;
use crate::ledger::Ledger;
use crate::shared_guard::SharedGuard;

type Check = (Cause, &'static [Outcome], fn(&Case) -> Seen);

const STUCK: &[Outcome] = &[Outcome::Stuck];
const TOO_OFTEN: &[Outcome] = &[Outcome::Duplicated];
const MISSING: &[Outcome] = &[Outcome::Lost, Outcome::Partial];
const CHANGED: &[Outcome] = &[Outcome::Duplicated, Outcome::Diverged];
const WRONG: &[Outcome] = &[Outcome::Lost, Outcome::Partial, Outcome::Diverged];
const ANY: &[Outcome] = &[
    Outcome::Duplicated,
    Outcome::Lost,
    Outcome::Partial,
    Outcome::Diverged,
];

/// Each cause, the harm that it can explain, and its check. One that sees more comes before one that sees less.
#[rustfmt::skip]
const CHECKS: [Check; 47] = [
    (Cause::NoTimeout, STUCK, stuck::no_timeout),
    (Cause::PoisonKept, STUCK, stuck::poison_kept),
    (Cause::DuplicateKeyRetried, STUCK, stuck::duplicate_key_retried),
    (Cause::ErrorLoop, STUCK, stuck::error_loop),
    (Cause::NoRollback, STUCK, stuck::no_rollback),
    (Cause::NeverReconnects, STUCK, stuck::never_reconnects),
    (Cause::NeverResubscribes, STUCK, stuck::never_resubscribes),
    (Cause::NeverAnswers, STUCK, stuck::never_answers),
    (Cause::NeverClaims, STUCK, stuck::never_claims),

    (Cause::SharedGuard, WRONG, stories::shared_guard),
    (Cause::StatementRetried, ANY, marks::statement_retried),
    (Cause::OrderBroken, WRONG, stories::order_broken),
    (Cause::LostUpdate, WRONG, stories::lost_update),
    (Cause::EarlyMessageDropped, WRONG, stories::early_message_dropped),
    (Cause::StaleWrite, WRONG, stories::stale_write),
    (Cause::SentBeforeCommit, WRONG, sends::sent_before_commit),

    (Cause::UnclaimedRow, TOO_OFTEN, sends::unclaimed_row),
    (Cause::BlindRetry, CHANGED, repeats::blind_retry),
    (Cause::UnfencedLease, TOO_OFTEN, repeats::unfenced_lease),
    (Cause::CheckRace, TOO_OFTEN, repeats::check_race),
    (Cause::MarkAfterEffect, TOO_OFTEN, repeats::mark_after_effect),
    (Cause::GuardIgnored, CHANGED, repeats::guard_ignored),
    (Cause::GuardMissed, TOO_OFTEN, repeats::guard_missed),
    (Cause::RepeatedWrite, TOO_OFTEN, repeats::repeated_write),
    (Cause::RepeatedInRedis, TOO_OFTEN, repeats::repeated_in_redis),
    (Cause::RepeatedMail, TOO_OFTEN, sends::repeated_mail),
    (Cause::OffsetOutsideTransaction, TOO_OFTEN, sends::offset_outside_transaction),
    (Cause::NewKey, TOO_OFTEN, sends::new_key),
    (Cause::NoKey, TOO_OFTEN, sends::no_key),
    (Cause::RepeatDiffers, &[Outcome::Diverged], repeats::repeat_differs),

    (Cause::ParkedHalfDone, MISSING, marks::parked_half_done),
    (Cause::Discarded, MISSING, acks::discarded),
    (Cause::StartedAtEnd, MISSING, acks::started_at_end),
    (Cause::MarkedBeforeSent, MISSING, marks::marked_before_sent),
    (Cause::ClaimInRedis, MISSING, marks::claim_in_redis),
    (Cause::MarkBeforeEffect, MISSING, marks::mark_before_effect),
    (Cause::SkippedAfterCommit, MISSING, marks::skipped_after_commit),
    (Cause::BatchSkipped, MISSING, stories::batch_skipped),
    (Cause::ChildIgnored, MISSING, acks::child_ignored),
    (Cause::AckedOnRevoke, MISSING, acks::acked_on_revoke),
    (Cause::AckedInShutdown, MISSING, acks::acked_in_shutdown),
    (Cause::RefusalIgnored, MISSING, acks::refusal_ignored),
    (Cause::FailedMemberAcked, MISSING, acks::failed_member_acked),
    (Cause::AckedPast, MISSING, acks::acked_past),
    (Cause::AckedEarly, MISSING, acks::acked_early),
    (Cause::ErrorIgnored, MISSING, acks::error_ignored),
    (Cause::SplitCommit, MISSING, marks::split_commit),
];

/// How many differences of one scenario are put to the checks.
const TRIED: usize = 4;

/// A cause, and its message.
pub(crate) type Diagnosis = (Cause, String);

/// The harm, how it came about, the fix, and the `faults` entry that plays the scenario alone.
pub(crate) fn diagnose(
    evidence: &Evidence,
    oracle: &Oracle,
    assessment: &Assessment,
    has_passed_since: bool,
) -> Diagnosis {
    let is_stuck = evidence.is_stuck();
    let worst = (assessment.worst.as_ref()).filter(|one| one.allowance.is_none() && !is_stuck);
    let case = Case::new(evidence, oracle, assessment, worst);
    if worst.is_none() && !is_stuck {
        return (Cause::WrongMode, misdeclared(&case));
    }
    if case.label() == Some(Outcome::Lost) && has_passed_since && evidence.is_deferred() {
        return lost_later(&case);
    }
    // An effect can go wrong only because another has, as a payment does that is made from an inbox's row.
    let is_alike = |one: &&Judged| {
        worst.is_some_and(|worst| one.label == worst.label && one.effect != worst.effect)
    };
    let mut others = assessment
        .standing
        .violations()
        .filter(is_alike)
        .take(TRIED);
    let (cause, how, fix) = first_fit(&case)
        .or_else(|| {
            others.find_map(|one| first_fit(&Case::new(evidence, oracle, assessment, Some(one))))
        })
        .unwrap_or_else(|| unexplained(&case));
    (
        cause,
        format!("{}: {how}. {fix}. {}", harm(&case), replay(&case)),
    )
}

fn first_fit(case: &Case) -> Option<(Cause, String, &'static str)> {
    let harm = case.label().unwrap_or(Outcome::Stuck);
    let mut checks = CHECKS.iter().filter(|(_, harms, _)| harms.contains(&harm));
    checks.find_map(|(cause, _, check)| check(case).map(|(how, fix)| (*cause, how, fix)))
}

fn unexplained(case: &Case) -> (Cause, String, &'static str) {
    let times = |count: usize| match count {
        1 => "once".to_owned(),
        many => format!("{many} times"),
    };
    let attempts = case.own_attempts();
    let what = match case.message() {
        _ if case.difference.is_none() => stuck::account(case.evidence).to_owned(),
        None => format!(
            "there were {} deliveries of {} messages",
            case.attempts.len(),
            case.evidence.messages.len()
        ),
        Some(_) => {
            let acks = attempts.iter().filter(|one| one.acked.is_some()).count();
            format!(
                "the message was delivered {} and acknowledged {}",
                times(attempts.len()),
                times(acks)
            )
        }
    };
    let fix = "The history shows none of the usual causes; the report has its steps";
    (
        Cause::Unexplained,
        format!("{}, and {what}", case.fault),
        fix,
    )
}

/// A loop may need the earlier scenarios that have cut the other replicas off.
fn replay(case: &Case) -> String {
    let own = case.evidence.scenario;
    let cut_off = stuck::cut_off(case).into_iter().flatten();
    let earlier = cut_off.filter(|(_, one)| one.name != own.name);
    let mut entries = Vec::from_iter(earlier.map(|(_, one)| &one.replay[..]));
    entries.dedup();
    match entries.is_empty() {
        true => format!("Replay it with the faults entry {}", own.replay),
        false => format!(
            "Replay it with the faults entries {} and {}",
            entries.join(", "),
            own.replay
        ),
    }
}

/// The run went on while the effect was missing, and the scenario passed when it was played alone.
fn lost_later(case: &Case) -> Diagnosis {
    let (cause, fix) = match case.polled_table() {
        Some(_) => (Cause::Unexplained, "The report has its steps"),
        None => (
            Cause::AckedEarly,
            "Keep the message unacknowledged, or store it, until its work is done",
        ),
    };
    let text = format!(
        "{}: {}, the message was settled without it, and a later scenario struck before the \
         consumer had caught up. With nothing after it the same scenario passes, so the loss takes \
         two faults. {fix}.",
        harm(case),
        case.fault
    );
    (cause, text)
}

fn misdeclared(case: &Case) -> String {
    let effect = case
        .assessment
        .effects()
        .into_iter()
        .next()
        .map(|one| one.name);
    let allowed = Vec::from_iter(case.assessment.predicted.iter().map(u32::to_string));
    format!(
        "{} shows {} executions where {} predicts {}: {}. Set consumer.mode to what the consumer really does. {}",
        effect.unwrap_or_default(),
        case.assessment.observed,
        case.evidence.history.setup.mode,
        allowed.join(" or "),
        case.fault,
        replay(case)
    )
}

/// The name of the earlier scenario that has left a replica deaf in this one, and the diagnosis of that.
pub(crate) fn blame_earlier<'a>(evidence: &Evidence<'a>) -> Option<(&'a str, Diagnosis)> {
    let played = stuck::deaf_since(evidence).filter(|_| evidence.is_stuck())?;
    let earlier = Evidence::new(evidence.history, evidence.history.learned()?, played);
    let text = format!(
        "the consumer got stuck: {}, and that replica got no message in the next scenario, where {}. \
         {}. Replay it with the faults entry {}",
        earlier.clause(),
        stuck::account(evidence),
        stuck::SUBSCRIBE_AGAIN,
        earlier.scenario.replay
    );
    Some((&earlier.scenario.name, (Cause::NeverResubscribes, text)))
}

/// What the references themselves show to be wrong.
pub(crate) fn wrong_with_no_fault(history: &History, oracle: &Oracle) -> Option<(Cause, Finding)> {
    let shared = shared_with_no_fault(history, oracle).map(|found| (Reason::Lost, found));
    let repeated = || Some((Reason::Duplicated, repeated_with_no_fault(history, oracle)?));
    let (reason, (cause, how)) = shared.or_else(repeated)?;
    Some((cause, Finding::new(reason, how)))
}

/// A guard that subscriptions share.
fn shared_with_no_fault(history: &History, oracle: &Oracle) -> Option<Diagnosis> {
    let how = stories::tell(&SharedGuard::with_no_fault(history, oracle)?);
    let text = format!("with no fault at all, {how}. {}.", stories::KEY_FOR_EACH);
    Some((Cause::SharedGuard, text))
}

/// Two replicas that each send what one fault-free message asks for.
fn repeated_with_no_fault(history: &History, oracle: &Oracle) -> Option<Diagnosis> {
    history.learned()?;
    let text = format!(
        "with no fault at all, two replicas each sent the same thing to {} for a message that was \
         delivered once. Let only one of them have the work: if they poll a table, read the row \
         FOR UPDATE SKIP LOCKED, and keep that transaction open until the row is sent and marked.",
        oracle.sent_by_two(history)?
    );
    Some((Cause::UnclaimedRow, text))
}

/// A fault-free message that was settled, and had no effect.
pub(crate) fn lost_with_no_fault(history: &History) -> Option<Diagnosis> {
    history.events().find_map(|event| {
        let Event::Vanished { message, effect } = event else {
            return None;
        };
        let ledger = Ledger::of(history.events());
        let progress = ledger.progress(*message);
        let text = format!(
            "{effect} was lost with no fault at all: the consumer settled several messages that \
             differ only in their ids, and some took effect and some did not. Check that its \
             guard tells every two messages apart; an offset is unique only within its partition."
        );
        (progress.settled() && !progress.rejected).then_some((Cause::LostWithNoFault, text))
    })
}
