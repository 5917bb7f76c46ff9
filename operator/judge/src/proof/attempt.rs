//! Whether an attempt that fell silent was over.
//!
//! A consumer may rightly drop its work when it loses the broker, so silence alone proves nothing
//! either way. What the attempt does afterwards does.

use super::signs::{MORE_TIME, has_ended, silence};
use crate::evidence::{Evidence, Hit};
use crate::trail::{Trail, is_request};
use collider_history::{
    ACK, Answer, Awaited, Entry, Event, ProcessId, Signature, Step, events, until,
};

/// An attempt that goes on this soon after a long silence was waiting for the broker's return.
const RECONNECTING_US: u64 = 5_000_000;

pub(super) fn shortfall(evidence: &Evidence, hit: &Hit) -> Option<String> {
    let end = silence(hit.lasting(), Awaited::Attempt)?;
    let undone = undone(evidence, hit, &attempt(evidence, hit, end.index));
    let later = until(&hit.after[end.index..], |e| is_delivery_to(e, hit.victim));
    let resumed = later.iter().find(|entry| match &entry.event {
        Event::Requested(request) if request.process == hit.victim => {
            let signature = Signature::of(request);
            undone.iter().any(|step| step.signature == signature)
        }
        _ => false,
    })?;
    let needed_broker = end.patient && resumed.at_us.saturating_sub(end.at_us) < RECONNECTING_US;
    (!needed_broker).then(|| {
        format!("the fault ended before the attempt that it struck had run to its end; {MORE_TIME}")
    })
}

pub(super) fn has_loose_end(evidence: &Evidence) -> bool {
    Hit::all(evidence.entries).any(|hit| fell_silent(evidence, &hit)) || acked_blindly(evidence)
}

/// The victim lives, has steps left, and has shown no reason to skip them.
fn fell_silent(evidence: &Evidence, hit: &Hit) -> bool {
    let Some(end) = silence(hit.lasting(), Awaited::Attempt) else {
        return false;
    };
    let trail = attempt(evidence, hit, end.index);
    let answered = events(hit.lasting()).any(|event| {
        matches!(event, Event::Dropped { process, step, .. } if *process == hit.victim && step == ACK)
    });
    let works_after_ack = evidence.learned.steps.iter().any(|step| step.after_ack);
    !(has_ended(hit.after, hit.victim)
        || (answered && !works_after_ack)
        || undone(evidence, hit, &trail).is_empty()
        || trail.was_turned_away(evidence.history, evidence.learned))
}

/// A live process acknowledged the subject with no reply to go by: it had asked nothing, or the
/// fault had taken its last request.
fn acked_blindly(evidence: &Evidence) -> bool {
    let entries = evidence.entries;
    let asks = evidence.learned.steps.iter().any(is_request);
    let mut acks = events(entries).filter_map(|event| match *event {
        Event::Settled {
            message,
            delivery,
            process,
            answer: Answer::Ack,
        } if evidence.is_subject(message) && evidence.is_own(delivery) => Some((delivery, process)),
        _ => None,
    });
    asks && !evidence.messages.iter().any(|m| evidence.dead_lettered(*m))
        && acks.any(|(acked, process)| {
            let is_it =
                |e: &Event| matches!(e, Event::Delivered { delivery, .. } if *delivery == acked);
            let since = &entries[until(entries, is_it).len()..];
            let trail = Trail::of(since, |_| true);
            !has_ended(since, process) && trail.0.last().is_none_or(|trip| trip.dropped)
        })
}

/// The victim's requests, from its delivery until this many entries after the hit.
fn attempt<'a>(evidence: &Evidence<'a>, hit: &Hit, length: usize) -> Trail<'a> {
    let is_start = |entry: &Entry| is_delivery_to(&entry.event, hit.victim);
    let start = hit.before.iter().rposition(is_start).unwrap_or(0);
    let entries = &evidence.entries[start..hit.before.len() + 1 + length];
    Trail::of(entries, |process| process == hit.victim)
}

/// The steps that are left and need no broker. Those behind a publish or an ack may wait for it.
fn undone<'a>(evidence: &Evidence<'a>, hit: &Hit, trail: &Trail) -> Vec<&'a Step> {
    let steps = evidence.learned.steps.iter();
    let held = hit.step();
    let ahead = steps.skip_while(|step| held.is_some_and(|held| step.name != held));
    let free = ahead.take_while(|step| is_request(step));
    free.filter(|step| !trail.has_done(step)).collect()
}

fn is_delivery_to(event: &Event, who: ProcessId) -> bool {
    matches!(event, Event::Delivered { process, .. } if *process == who)
}
