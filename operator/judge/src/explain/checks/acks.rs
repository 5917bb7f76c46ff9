//! How a message came to be settled without its work.

use collider_api::{BrokerKind, FaultKind, Outcome};
use collider_history::{Answer, Collection, Event, Fate, Signature, Workload};

use crate::evidence::Hit;
use crate::explain::case::{Attempt, Case, Seen};
use crate::trail::Trip;

const OLDEST_FIRST: &str = "Acknowledge only up to the oldest message that is still unfinished";

/// The last attempt at the message, if it was acknowledged, with the place of that ack. A write that went
/// through and left nothing is no matter of acks.
fn last_acked(case: &Case) -> Option<(Attempt, usize)> {
    case.message()?;
    let last = *case.own_attempts().last()?;
    let acked = last.acked?;
    let has_written = case.is_row()
        && case.label() == Some(Outcome::Lost)
        && case.evidence.messages.len() == 1
        && !last.is_covered
        && case.writes().iter().any(|(_, commit)| *commit < acked);
    (!has_written).then_some((last, acked))
}

/// That attempt, if the last fault to reach it before its ack is of one of these kinds.
fn acked_after<'a>(case: &Case<'a>, kinds: &[FaultKind]) -> Option<(Attempt, Hit<'a>)> {
    let (last, acked) = last_acked(case)?;
    let mut hits = case.hits_on(last.process).into_iter();
    // An outage lasts, and the broker may take a delivery back while it is on its way.
    let (_, hit) = hits.rfind(|(at, hit)| {
        let lasts = matches!(hit.fault, FaultKind::DatabaseOutage | FaultKind::Revoke);
        *at < acked && (*at > last.start || (lasts && at + hit.lasting().len() >= last.start))
    })?;
    kinds.contains(&hit.fault).then_some((last, hit))
}

fn acked_without(case: &Case, fix: &'static str) -> Seen {
    case.after_fault(
        format!("the message was acknowledged without {}", case.work()),
        fix,
    )
}

/// The faults that a live consumer sees as a step that has failed.
pub const FAILURES: [FaultKind; 4] = [
    FaultKind::DatabaseDisconnect,
    FaultKind::DatabaseOutage,
    FaultKind::ErrorReply,
    FaultKind::Hang,
];

pub fn error_ignored(case: &Case) -> Seen {
    acked_after(case, &FAILURES)
        .filter(|(last, _)| !last.is_covered && case.polled_table().is_none())?;
    acked_without(
        case,
        match case.own_attempts().len() {
            1 => "On an error let the message come back",
            _ => "Let a message come back, or dead-letter it, however often it has failed",
        },
    )
}

pub fn refusal_ignored(case: &Case) -> Seen {
    let (_, hit) = acked_after(case, &[FaultKind::ErrorReply])?;
    let step = case.evidence.learned.step(hit.step()?)?;
    let fix = match (&step.signature, case.collection()?) {
        (Signature::Publish { route }, Collection::Publish { route: own }) if route == own => {
            "Wait for the broker's answer to each publish and each entry of a batch, and hand the \
             message back if one is refused"
        }
        (
            Signature::Request {
                companion: Some(name),
                ..
            },
            own,
        ) if own.is_outgoing() && own.place() == name => {
            "Check the answer to each call or mail, and unless it is a success, try again or hand \
             the message back"
        }
        _ => return None,
    };
    case.after_fault(
        format!(
            "the message was acknowledged although {} had not been accepted",
            case.work()
        ),
        fix,
    )
}

/// The victim had several messages in hand when a step failed, and acknowledged each of them.
pub fn failed_member_acked(case: &Case) -> Seen {
    let is_batch = matches!(case.evidence.scenario.workload, Workload::Batch { .. });
    let (at, hit) = case
        .hits()
        .pop()
        .filter(|(_, hit)| is_batch && FAILURES.contains(&hit.fault))?;
    let in_hand = case.attempts.iter().filter(|one| {
        one.process == hit.victim
            && (one.start..one.end).contains(&at)
            && one.acked.is_none_or(|acked| acked > at)
    });
    let in_hand = Vec::from_iter(in_hand);
    let has_own = (case.message()).is_none_or(|own| in_hand.iter().any(|one| one.message == own));
    let comes_back = |one: &&Attempt| {
        one.acked.is_none()
            || (case.attempts.iter()).any(|later| later.message == one.message && later.start > at)
    };
    if in_hand.len() < 2
        || !has_own
        || in_hand.iter().any(comes_back)
        || case.polled_table().is_some()
    {
        return None;
    }
    case.after_fault(
        format!(
            "it acknowledged each of the {} messages that it had in hand",
            in_hand.len()
        ),
        "Keep the result of each message, and acknowledge none that failed; an offset must stop \
         before the first failed message",
    )
}

pub fn child_ignored(case: &Case) -> Seen {
    acked_after(case, &[FaultKind::KillChild])?;
    acked_without(
        case,
        "Acknowledge only when the child reports success, and hand the message back if a signal ends it; \
         in Celery, set task_reject_on_worker_lost",
    )
}

pub fn acked_in_shutdown(case: &Case) -> Seen {
    acked_after(case, &[FaultKind::Terminate])?;
    acked_without(
        case,
        "Stop consuming, and finish the work or hand it back, before closing the connections that \
         the work needs",
    )
}

pub fn acked_on_revoke(case: &Case) -> Seen {
    acked_after(case, &[FaultKind::Revoke])?;
    acked_without(
        case,
        "When work is taken back, acknowledge or commit only what is finished, and leave the rest to its next owner",
    )
}

pub fn acked_past(case: &Case) -> Seen {
    let (last, acked) = last_acked(case).filter(|(last, _)| last.is_covered)?;
    let (at, _) = case
        .hits_on(last.process)
        .pop()
        .filter(|(_, hit)| takes_work(hit))?;
    if case.polled_table().is_some() || at < last.start {
        return None;
    }
    if acked < at {
        let (work, fault) = (case.work(), &case.fault);
        return Some((
            format!("a later message's ack covered it before {work}, and then {fault}"),
            OLDEST_FIRST,
        ));
    }
    let fix = match case.evidence.history.setup.broker {
        BrokerKind::Kafka => {
            "After a failure, seek back to the record or retry it before reading on"
        }
        _ => OLDEST_FIRST,
    };
    case.after_fault("a later message's ack or commit passed over it", fix)
}

pub fn acked_early(case: &Case) -> Seen {
    let (last, acked) = last_acked(case)?;
    // A delivery that needs no ack may still reach a process that has been told to stop.
    let is_late = |hit: &Hit| hit.fault == FaultKind::Terminate && acked == last.start;
    let is_struck = |(at, hit): &(usize, Hit)| (*at > acked && takes_work(hit)) || is_late(hit);
    // A later attempt may have had nothing left that it meant to do.
    let is_unfinished = |trip: &Trip| trip.reply.is_none_or(|reply| reply.at > acked);
    let had_work = case.own_attempts().len() == 1
        || case.learned.works_after_ack()
        || case.trips_of(last).any(is_unfinished);
    if !had_work
        || !case.hits_on(last.process).iter().any(is_struck)
        || acked_after(case, &FAILURES).is_some()
        || case.polled_table().is_some()
    {
        return None;
    }
    Some((
        format!(
            "the broker was done with the message before {}, and {}",
            case.work(),
            case.fault
        ),
        "Acknowledge, or store the offset, only after the commit and all other work",
    ))
}

/// Whether a fault can end an attempt, and does not only slow it or add a message.
fn takes_work(hit: &Hit) -> bool {
    !hit.fault.is_story()
        && !matches!(
            hit.fault,
            FaultKind::Delay | FaultKind::DuplicatePublish | FaultKind::Poison
        )
}

/// The victim had not acknowledged the message when it died, and no process got it again.
pub fn started_at_end(case: &Case) -> Seen {
    let (at, hit) = case
        .hits()
        .into_iter()
        .find(|(_, hit)| hit.fault == FaultKind::FirstMessage)?;
    let is_answered = |one: &Attempt| {
        one.start > at || (one.process == hit.victim && one.acked.is_some_and(|acked| acked < at))
    };
    if case.own_attempts().iter().any(is_answered) {
        return None;
    }
    case.after_fault(
        "nobody was given the message again, although it had not been acknowledged",
        match case.evidence.history.setup.broker {
            BrokerKind::Kafka => "Set auto.offset.reset to earliest, so that a partition with no committed offset is read from its start",
            _ => "Use a durable subscription that starts at the first message",
        },
    )
}

pub fn discarded(case: &Case) -> Seen {
    let own = case.message();
    case.evidence.events().find(|event| {
        matches!(**event, Event::Settled { message, answer: Answer::Refuse(Fate::Discarded), .. }
            if own.is_none_or(|own| own == message))
    })?;
    match case.evidence.history.setup.broker {
        BrokerKind::Nats => case.after_fault(
            format!(
                "at delivery {} it was terminated or its deliveries ran out",
                case.own_attempts().len()
            ),
            "NAK with a delay, leave room for those retries in max_deliver, and publish a dead \
             letter before giving a message up",
        ),
        _ => case.after_fault(
            "the message was rejected with nowhere to go",
            "Requeue the message after a transient error, or give the queue a dead-letter \
             exchange",
        ),
    }
}
