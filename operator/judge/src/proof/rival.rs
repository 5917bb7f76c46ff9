//! Whether a second attempt really ran into the held one, or past it.

use collider_api::FaultKind;

use super::signs::{MORE_TIME, observations, silence};
use crate::evidence::{Evidence, Hit};
use crate::trail::{Trail, Trip, writes};
use collider_history::{
    Answer, Awaited, Entry, Event, Fate, Observation, ProcessId, events, until,
};

/// How far another replica has come with a message that is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rival {
    /// None has it.
    Absent,
    /// One has it, and has yet to meet the held attempt.
    Working,
    /// It has finished, answered the broker, blocked on a lock, got an error, or polls; or it saw
    /// the held attempt's mark and fell silent.
    Arrived,
}

pub(super) fn progress(evidence: &Evidence, hit: &Hit) -> Rival {
    let held = hit.held();
    let taken = (0..held.len()).find(|at| is_taken(evidence, hit, &held[*at..]));
    let Some(start) = taken.or(had_it_before(evidence, hit).then_some(0)) else {
        return Rival::Absent;
    };
    let (since, learned) = (&held[start..], evidence.learned);
    let answers = events(since).any(|event| match *event {
        Event::Answered {
            message,
            process,
            answer,
            ..
        } => evidence.is_subject(message) && process != hit.victim && answer != Answer::Extend,
        Event::Republished { process, fate, .. } => process != hit.victim && fate == Fate::Delayed,
        _ => false,
    });
    let trail = Trail::of(since, |process| process != hit.victim);
    let gave_way = |patient: bool| {
        // Not every reply can be read, so a long silence after the victim's claim must do.
        let claimed = || {
            let own = Trail::of(hit.before, |process| process == hit.victim);
            (own.0.iter()).any(|trip| trip.succeeded() && writes(&trip.signature))
        };
        trail.was_turned_away(evidence.history, learned)
            || (patient && !trail.0.is_empty() && claimed())
    };
    let has_arrived = answers
        || observations(since).any(|seen| *seen == Observation::Blocked)
        || trail.is_finished(learned)
        || trail.has_failed()
        || trail.polls(learned)
        || silence(since, Awaited::Rival).is_some_and(|end| gave_way(end.patient));
    match has_arrived {
        true => Rival::Arrived,
        false => Rival::Working,
    }
}

pub(super) fn shortfall(evidence: &Evidence, hit: &Hit) -> Option<String> {
    if hit.found_settled(evidence) {
        return None;
    }
    let is_short = match progress(evidence, hit) {
        Rival::Arrived => false,
        Rival::Working => true,
        Rival::Absent if hit.fault == FaultKind::Overlap => events(hit.held()).any(
            |event| matches!(event, Event::Returned { delivery, .. } if evidence.is_own(*delivery)),
        ),
        // A broker may keep a copy back for as long as the first is unanswered.
        Rival::Absent => {
            came_late(evidence, hit, hit.after)
                && !silence(hit.held(), Awaited::Rival).is_some_and(|end| end.patient)
        }
    };
    is_short.then(|| {
        format!(
            "the held attempt went on before the other replica's attempt had finished or been \
             blocked by it; {MORE_TIME}"
        )
    })
}

/// Whether the victim's ack deadline had passed before the fault, so that another replica was at work.
pub(super) fn had_it_before(evidence: &Evidence, hit: &Hit) -> bool {
    let is_turn = |event: &&Event| match event {
        Event::Delivered { message, .. }
        | Event::Settled { message, .. }
        | Event::Returned { message, .. } => evidence.is_subject(*message),
        _ => false,
    };
    let last = events(hit.before).rfind(is_turn);
    hit.fault == FaultKind::Overlap
        && last.is_some_and(|event| taker(evidence, hit, event).is_some())
}

/// Whether the copy went to another replica after all.
fn came_late(evidence: &Evidence, hit: &Hit, after: &[Entry]) -> bool {
    let first_round = until(after, |event| match event {
        Event::Settled { answer, .. } => matches!(answer, Answer::Refuse(_)),
        _ => matches!(event, Event::Returned { .. }),
    });
    (0..first_round.len()).any(|at| is_taken(evidence, hit, &after[at..]))
}

/// Whether `entries` begin with a delivery to another replica. One that is taken back before any
/// work on it does not count, since a client that has left its group may still fetch.
fn is_taken(evidence: &Evidence, hit: &Hit, entries: &[Entry]) -> bool {
    let mut all = events(entries);
    let Some(first @ Event::Delivered { delivery, .. }) = all.next() else {
        return false;
    };
    taker(evidence, hit, first).is_some_and(|rival| {
        let has_begun = all.find_map(|event| match event {
            Event::Requested(request) if request.process == rival => Some(true),
            Event::Answered { process, .. } | Event::Republished { process, .. }
                if *process == rival =>
            {
                Some(true)
            }
            Event::Returned { delivery: void, .. } if void == delivery => Some(false),
            _ => None,
        });
        has_begun != Some(false)
    })
}

/// The process that this hands the subject to, unless that is the victim.
fn taker(evidence: &Evidence, hit: &Hit, event: &Event) -> Option<ProcessId> {
    match *event {
        Event::Delivered {
            message,
            delivery,
            process,
            ..
        } if evidence.is_subject(message) && evidence.is_own(delivery) => {
            Some(process).filter(|process| *process != hit.victim)
        }
        _ => None,
    }
}

/// The held step, if the other attempt never came to it because an earlier commit of its own had to
/// wait behind the held one.
pub(super) fn stopped_short<'a>(evidence: &Evidence, hit: &Hit<'a>) -> Option<&'a str> {
    let (held, step) = (hit.held(), hit.step()?);
    let signature = &evidence.learned.step(step)?.signature;
    let trips = Trail::of(held, |process| process != hit.victim).0;
    let is_waiting = |trip: &Trip| trip.reply.is_none() && trip.request.role.commits();
    let is_short = observations(held).any(|seen| *seen == Observation::Queued)
        && trips.iter().all(|trip| trip.signature != *signature)
        && trips.iter().any(is_waiting);
    is_short.then_some(step)
}

/// The hits at which a second attempt should meet the held one. All copies of a duplicate go out
/// at the first.
pub(super) fn contested<'a>(evidence: &Evidence<'a>) -> Vec<Hit<'a>> {
    let of_kind = |kind| Hit::all(evidence.entries).filter(move |hit| hit.fault == kind);
    let duplicate = of_kind(FaultKind::DuplicatePublish).take(1);
    of_kind(FaultKind::Overlap).chain(duplicate).collect()
}
