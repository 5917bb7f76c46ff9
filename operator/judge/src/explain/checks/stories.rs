//! How several messages came to spoil each other's work.

use collider_api::{FaultKind, Outcome};
use collider_history::{Change, Event, Workload};

use super::acks::FAILURES;
use crate::explain::case::{Attempt, Case, Seen};
use crate::explain::quote::quote;
use crate::explain::statement::{bare, locks, reads};
use crate::shared_guard::SharedGuard;
use crate::trail::Trip;

pub const KEY_FOR_EACH: &str = "Put the subscription's name into that table's unique key";

/// Two messages read the effect's table with no lock before either's write, and both writes were committed.
pub fn lost_update(case: &Case) -> Seen {
    let writes = case.writes();
    // Of several messages in one process's hands, only the rows tell which has written.
    let may_be_own = |change: &Change| {
        case.tables.contains(&bare(change.collection.place()))
            && (change.messages.is_empty()
                || (case.message()).is_none_or(|own| change.messages.contains(&own)))
    };
    let mut changes = case.evidence.events().flat_map(Event::changes);
    changes.any(may_be_own).then_some(())?;
    let read_for = |write: &Trip| {
        let attempt = case.attempt_of(write)?;
        let is_read = |one: &&Trip| {
            one.at < write.at && case.tables.iter().any(|table| reads(one.request, table))
        };
        let read = case.trips_of(attempt).rfind(is_read)?;
        let at = read.reply?.at;
        (!locks(&read.request.text)).then_some((attempt.message, read, at))
    };
    let (read, write) = writes
        .iter()
        .enumerate()
        .find_map(|(place, (first, commit))| {
            let (message, _, _) = read_for(first)?;
            writes[place + 1..].iter().find_map(|(second, _)| {
                let (other, read, at) = read_for(second)?;
                let is_harmed = (case.message()).is_none_or(|own| [message, other].contains(&own));
                (is_harmed && other != message && at < *commit).then_some((read, second))
            })
        })?;
    let [read, write] = [read, write].map(|one| quote(&one.request.text));
    case.after_fault(
        format!("one message ran {read} before another's write was committed, and then committed {write} over it"),
        "Let the database do the sum, lock the row before reading it, or write only where its version is unchanged",
    )
}

/// The last write is that of an older message than the one before it.
pub fn stale_write(case: &Case) -> Seen {
    let writes = case.writes();
    let ((last, _), earlier) = writes.split_last().filter(|_| case.evidence.is_pair())?;
    let message = |trip: &Trip| case.attempt_of(trip).map(|one| one.message);
    let own = message(last)?;
    let is_batch = matches!(case.evidence.scenario.workload, Workload::Batch { .. });
    earlier.iter().find(|(one, _)| message(one) > Some(own))?;
    if is_batch || case.label() != Some(Outcome::Diverged) {
        return None;
    }
    case.after_fault(
        format!(
            "the older message committed {} after the newer one had",
            quote(&last.request.text)
        ),
        "Write only where the row's version is older than the message's",
    )
}

/// The newer message was acknowledged with no write, before the older one came.
pub fn early_message_dropped(case: &Case) -> Seen {
    let early = case
        .attempts
        .first()
        .filter(|_| case.evidence.scenario.kind() == FaultKind::Reorder)?;
    let acked = early.acked?;
    let is_older_and_later = |one: &Attempt| one.message < early.message && one.start > acked;
    let has_written = case.writes().iter().any(|(_, commit)| *commit < acked);
    if !case.is_row() || has_written || !case.attempts[1..].iter().all(is_older_and_later) {
        return None;
    }
    case.after_fault(
        "the newer message was acknowledged before the older one came, and changed nothing",
        "Hand back a message that comes before its turn, or keep it and apply it then",
    )
}

/// A step failed. The victim then finished a later message of the group, and one that it had had in hand
/// came again and was finished after that.
pub fn order_broken(case: &Case) -> Seen {
    let is_ordered = matches!(
        case.evidence.scenario.workload,
        Workload::Batch { ordered: true, .. }
    );
    let (at, hit) = case
        .hits()
        .pop()
        .filter(|(_, hit)| is_ordered && FAILURES.contains(&hit.fault))?;
    let last = |message| case.attempts.iter().rfind(|one| one.message == message);
    let own = || case.attempts.iter().filter(|one| one.process == hit.victim);
    let mut in_hand =
        own().filter(|one| one.start < at && one.acked.is_none_or(|acked| acked > at));
    in_hand.find(|failed| {
        let again = last(failed.message)
            .filter(|one| one.start > at)
            .and_then(|one| one.acked);
        own()
            .filter(|later| later.message > failed.message)
            .any(|later| {
                last(later.message).is_some_and(|one| one.start == later.start)
                    && later
                        .acked
                        .is_some_and(|acked| acked > at && Some(acked) < again)
            })
    })?;
    case.after_fault(
        "it went on to later messages of the group, so the one that it had left was handled after them",
        "After a failure, retry that message in its place, or leave the rest of its group unhandled too",
    )
}

/// The process that acknowledged the message with no effect had a copy of another in hand beside it.
pub fn batch_skipped(case: &Case) -> Seen {
    case.message()
        .filter(|_| case.evidence.scenario.kind() == FaultKind::Burst)?;
    let last = *case.own_attempts().last()?;
    let acked = last.acked?;
    let copy = case.attempts.iter().rfind(|one| {
        one.process == last.process
            && one.start < acked
            && one.acked > Some(last.start)
            && case.has_copies(one.message)
    })?;
    let is_between = |commit: usize| (copy.start.max(last.start)..acked).contains(&commit);
    let has_written = |(trip, commit): &(&Trip, usize)| {
        trip.request.process == last.process && is_between(*commit)
    };
    if !case.is_row() || case.writes().iter().any(has_written) {
        return None;
    }
    case.after_fault(
        format!(
            "a new message was acknowledged along with the copy, without {}",
            case.work()
        ),
        "Skip only the duplicate, and not the batch that it came in",
    )
}

pub fn shared_guard(case: &Case) -> Seen {
    let shared = SharedGuard::in_any_scenario(case.evidence.history, case.oracle)
        .filter(|_| case.is_row())?;
    Some((tell(&shared), KEY_FOR_EACH))
}

/// What the messages have shown of a guard that subscriptions share.
pub fn tell(shared: &SharedGuard) -> String {
    let [one, other] = &shared.tables;
    format!(
        "messages that differ only in their ids write different tables, one {one} and another \
         {other}. Each is delivered to several subscriptions, and {} inserts a row for only one of the subscriptions",
        quote(shared.statement)
    )
}
