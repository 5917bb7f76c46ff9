//! How a part of a message's work came to be committed, and the rest left undone.

use collider_api::Outcome;
use collider_history::{Event, Role, Signature};

use super::repeats::turned_away;
use crate::explain::case::{Case, Seen, is_rollback};
use crate::explain::quote::quote;
use crate::explain::statement::{changes_keys, has, reads, written};
use crate::trail::{Trip, writes};

/// An attempt committed a write. The last one met that row, tried none of the work after it, and acknowledged.
fn stopped_at_mark(case: &Case) -> Option<String> {
    case.message()?;
    let attempts = case.own_attempts();
    let last = *attempts.last()?;
    let own = case
        .trips_of(last)
        .filter(|trip| last.acked.is_some_and(|acked| trip.at < acked));
    let marks = attempts.iter().flat_map(|attempt| case.trips_of(*attempt));
    let marks = Vec::from_iter(marks.filter_map(|mark| Some((mark, case.committed(mark)?))));
    let (stop, how) = own.clone().rev().find_map(|stop| {
        let mut earlier = marks.iter().filter(|(_, commit)| *commit < stop.at);
        let how = earlier.find_map(|(mark, _)| {
            let quoted = quote(&mark.request.text);
            let is_read = |table: &String| reads(stop.request, table);
            match turned_away(stop).filter(|_| stop.signature == mark.signature) {
                Some(how) => Some(format!(
                    "{quoted} had been committed; the next time it {how}"
                )),
                None => (mark.at < last.start && written(&mark.request.text).iter().any(is_read))
                    .then(|| {
                        format!(
                            "{quoted} had been committed; the next delivery ran {}",
                            quote(&stop.request.text)
                        )
                    }),
            }
        })?;
        Some((stop, how))
    })?;
    let went_on = own
        .clone()
        .any(|trip| trip.at > stop.at && case.is_work(trip))
        || case
            .hits()
            .iter()
            .any(|(at, _)| *at > stop.at && Some(*at) < last.acked);
    (!went_on && case.polled_table().is_none()).then(|| {
        format!(
            "{how}, and the message was acknowledged without {}",
            case.work()
        )
    })
}

pub fn mark_before_effect(case: &Case) -> Seen {
    case.after_fault(
        stopped_at_mark(case).filter(|_| case.is_row())?,
        "Commit the mark and all of the effect in one transaction, or let the mark expire and take it over with a fenced write",
    )
}

pub fn skipped_after_commit(case: &Case) -> Seen {
    case.after_fault(
        stopped_at_mark(case).filter(|_| !case.is_row())?,
        "Record the skipped work in an outbox in the same transaction, and let a poller do that \
         work",
    )
}

/// An attempt set a key and did not delete it. The last one asked that Redis, did no more, and acknowledged.
pub fn claim_in_redis(case: &Case) -> Seen {
    let attempts = case.own_attempts();
    let (last, earlier) = attempts.split_last().filter(|_| case.message().is_some())?;
    let stop = case
        .trips_of(*last)
        .rfind(|trip| last.acked.is_some_and(|acked| trip.at < acked))?;
    let redis = stop.request.companion.as_ref()?;
    let is_there =
        |trip: &&Trip| trip.request.companion.as_ref() == Some(redis) && trip.at < stop.at;
    let mut changes = earlier
        .iter()
        .flat_map(|one| case.trips_of(*one))
        .filter(is_there);
    let claim = changes.rfind(|one| one.succeeded() && changes_keys(&one.request.text))?;
    let is_released = ["del", "unlink", "srem"]
        .iter()
        .any(|word| has(&claim.request.text, word));
    if !case.evidence.history.setup.redis.contains(redis)
        || is_released
        || case.is_redis()
        || case.trips_of(*last).any(|trip| case.is_work(trip))
    {
        return None;
    }
    let [claim, stop] = [claim, stop].map(|one| quote(&one.request.text));
    case.after_fault(
        format!("{claim} had gone through; the next delivery ran {stop}, and was acknowledged without {}", case.work()),
        "A key in Redis outlives the attempt that set it: guard with a unique key in the effect's own transaction",
    )
}

/// The message's row in a polled table was changed or removed.
pub fn marked_before_sent(case: &Case) -> Seen {
    let table = case.polled_table().filter(|_| case.is_outgoing())?;
    let own = case.message()?;
    let mut changes = case.evidence.events().flat_map(Event::changes);
    changes.find(|one| {
        one.collection.place() == table && one.old.is_some() && one.messages.contains(&own)
    })?;
    case.after_fault(
        format!("its row in {table} was changed or removed, although {} had not been accepted", case.work()),
        "Mark or delete the row only once the far side has confirmed it, and let a claim on it expire",
    )
}

/// The server rolled back a transaction with a write in it. The next request was the failed one again,
/// and that write was not repeated before the commit.
pub fn statement_retried(case: &Case) -> Seen {
    let failures = case
        .trips
        .iter()
        .filter(|one| is_rollback(one) && one.request.role == Role::Inside);
    let how = failures.into_iter().find_map(|failed| {
        let own = case.trips.iter().filter(|one| {
            one.request.process == failed.request.process
                && one.request.companion.is_none()
                && !case.is_background(one)
        });
        let (before, after): (Vec<_>, Vec<_>) = own.partition(|one| one.at < failed.at);
        let open = before
            .iter()
            .rev()
            .take_while(|one| one.request.role == Role::Inside);
        let undone = open
            .filter(|one| one.succeeded() && !written(&one.request.text).is_empty())
            .last()?;
        let retry = after[1..]
            .iter()
            .find(|one| !matches!(one.request.role, Role::Begin | Role::Rollback))?;
        let is_alone =
            retry.request.text == failed.request.text && undone.request.text != failed.request.text;
        (is_alone && case.committed(retry).is_some()).then(|| {
            let [failed, undone] = [failed, undone].map(|one| quote(&one.request.text));
            format!(
                "it ran only {failed} again, although the database had rolled back {undone} too"
            )
        })
    })?;
    case.after_fault(
        how,
        "After a deadlock or a serialization failure, run the whole transaction again",
    )
}

/// A fault-free message commits several times, and an attempt committed some of those and not all.
pub fn split_commit(case: &Case) -> Seen {
    let is_commit = |signature: &Signature| {
        matches!(
            signature,
            Signature::Request {
                companion: None,
                ..
            }
        ) && writes(signature)
    };
    let usual = case
        .learned
        .steps
        .iter()
        .filter(|step| is_commit(&step.signature))
        .count();
    let made = case.own_attempts().into_iter().map(|attempt| {
        let commits = case
            .trips_of(attempt)
            .filter(|one| is_commit(&one.signature) && one.succeeded());
        commits.count()
    });
    made.into_iter().find(|made| (1..usual).contains(made))?;
    if !case.is_row()
        || case.label() != Some(Outcome::Partial)
        || case.evidence.scenario.workload.is_joint()
    {
        return None;
    }
    case.after_fault(
        format!("an attempt made only some of its {usual} commits"),
        "Commit all of the work in one transaction",
    )
}

pub fn parked_half_done(case: &Case) -> Seen {
    let is_half = case.assessment.outcome == Some(Outcome::Partial);
    case.message()
        .filter(|own| is_half && case.evidence.dead_lettered(*own))?;
    case.after_fault(
        "the message was dead-lettered half done",
        "Undo the message's work before dead-lettering it, or do all of its work in one \
         transaction",
    )
}
