//! Whether the history shows a consumer that is stuck, and how.

use std::collections::BTreeMap;

use collider_api::Reason;

use super::signs::{has_ended, observations};
use crate::evidence::Evidence;
use crate::ledger::Ledger;
use crate::trail::{Trail, Trip};
use collider_history::{
    Ending, Entry, Event, Finding, Observation, ProcessId, Request, RequestId, events, until,
};

/// Failures, after the fault is over, that make a loop.
const LOOP: u32 = 3;

/// The ways of being stuck.
pub(crate) enum Stall<'a> {
    /// The message keeps coming back, perhaps with one error each time.
    Loop(Option<Repeated<'a>>),
    /// A live process has not subscribed again.
    Unsubscribed,
    /// A live process keeps the message and does not answer.
    Unanswered,
    /// The message is pending in a stream, and no process has looked for such entries.
    Unclaimed,
    /// A live process has waited all of `timeouts.scenario` for an answer that never came.
    Hung,
}

/// An error that one statement gets again and again.
pub(crate) struct Repeated<'a> {
    pub request: &'a Request,
    /// Its SQLSTATE, and on MySQL the error's number after a slash.
    pub code: &'a str,
    pub times: u32,
}

impl Repeated<'_> {
    /// Bad data, a broken constraint and a wrong statement stay as they are, however long one waits.
    pub fn is_lasting(&self) -> bool {
        ["22", "23", "42"].iter().any(|c| self.code.starts_with(c))
    }
}

impl<'a> Evidence<'a> {
    /// Whether the engine gave the consumer up as stuck, and the history bears that out.
    pub fn is_stuck(&self) -> bool {
        matches!(self.ending(), Some(Ending::Stuck(_)))
            && self.stall().is_some()
            && (is_hung(self) || hung_companion(self).is_none())
    }

    /// Why a claim that the consumer is stuck does not stand.
    pub fn unproven_stall(&self) -> Finding {
        let text = "the consumer did not recover in time, but the history shows no loop and no \
                    started replica at fault; raise timeouts.scenario";
        hung_companion(self).unwrap_or_else(|| Finding::new(Reason::Unproven, text))
    }

    /// How things stood at the deadline.
    pub fn stall(&self) -> Option<Stall<'a>> {
        if is_hung(self) {
            return Some(Stall::Hung);
        }
        let unready = observations(self.entries).find_map(|seen| match *seen {
            Observation::Deadline { unready } => Some(unready),
            _ => None,
        })?;
        let entries = before_deadline(self);
        let ledger = Ledger::of(events(entries));
        let healed = Ledger::of(events(&entries[..entries.len() - aftermath(self).len()]));
        let mut unsettled = (self.messages.iter().chain(&self.unreadable))
            .map(|message| (ledger.progress(*message), healed.progress(*message)))
            .filter(|(progress, _)| !progress.settled());
        if (unsettled.clone()).any(|(now, then)| now.returns >= then.returns + LOOP) {
            return Some(Stall::Loop(repeated_error(self)));
        }
        let lives = |process: ProcessId| !has_ended(entries, process);
        if is_starting(entries) {
            None
        } else if unready.is_some_and(lives) {
            Some(Stall::Unsubscribed)
        } else if observations(entries).any(|seen| *seen == Observation::Unclaimed) {
            unsettled.next().map(|_| Stall::Unclaimed)
        } else {
            let is_held = unsettled.any(|(progress, _)| progress.holder().is_some_and(lives));
            is_held.then_some(Stall::Unanswered)
        }
    }
}

fn is_hung(evidence: &Evidence) -> bool {
    observations(evidence.entries).any(|seen| matches!(seen, Observation::Hung { .. }))
}

pub(super) fn repeated_error<'a>(evidence: &Evidence<'a>) -> Option<Repeated<'a>> {
    let mut errors = BTreeMap::new();
    // A statement fails with this only because an earlier one of its transaction has.
    let is_cause = |code: &&str| *code != "25P02";
    for trip in Trail::of(aftermath(evidence), |_| true).0 {
        if let Some(code) = trip.error().filter(is_cause) {
            let repeated = errors.entry((trip.signature, code)).or_insert(Repeated {
                request: trip.request,
                code,
                times: 0,
            });
            repeated.times += 1;
        }
    }
    let most = errors.into_values().max_by_key(|repeated| repeated.times);
    most.filter(|repeated| repeated.times >= LOOP)
}

/// A companion owes the answer to a step, which it gave for every fault-free message.
pub(super) fn hung_companion(evidence: &Evidence) -> Option<Finding> {
    let entries = before_deadline(evidence);
    let is_step = |trip: &Trip| {
        let mut steps = evidence.learned.steps.iter();
        steps.any(|step| step.signature == trip.signature)
    };
    let was_killed = |process: ProcessId| {
        let killed = Event::ProcessEnded {
            process,
            exited: false,
        };
        events(entries).any(|event| *event == killed)
    };
    let trips = Trail::of(entries, |_| true).0;
    let calls = trips.iter().filter(|trip| is_step(trip) && !trip.dropped);
    let mut by_companion = BTreeMap::<_, Vec<_>>::new();
    for trip in calls {
        if let Some(name) = &trip.request.companion {
            by_companion.entry(name).or_default().push(trip);
        }
    }
    let (name, last) = by_companion.into_iter().find_map(|(name, trips)| {
        let mut unanswered = trips.into_iter().rev().take_while(|t| t.reply.is_none());
        let owed = |t: &&Trip| !was_killed(t.request.process) && is_old(entries, t.request.request);
        Some((name, unanswered.find(owed)?))
    })?;
    let text = format!(
        "the companion {name} stopped answering, and left `{}` without a reply; the consumer is \
         not to blame, so check that companion's image and resources",
        last.request.text
    );
    Some(Finding::new(Reason::SandboxFailed, text))
}

/// Whether a request was made too long before the last entry to be merely on its way.
fn is_old(entries: &[Entry], id: RequestId) -> bool {
    const ON_ITS_WAY_US: u64 = 1_000_000;
    let is_it = |e: &&Entry| matches!(&e.event, Event::Requested(asked) if asked.request == id);
    let span = entries.iter().find(is_it).zip(entries.last());
    span.is_some_and(|(asked, last)| last.at_us.saturating_sub(asked.at_us) > ON_ITS_WAY_US)
}

/// Whether a live process has yet to subscribe for the first time.
fn is_starting(entries: &[Entry]) -> bool {
    events(entries).any(|event| match *event {
        Event::ProcessStarted { process, .. } => {
            !has_ended(entries, process)
                && !observations(entries).any(|seen| *seen == Observation::Joined { process })
        }
        _ => false,
    })
}

/// The entries up to the deadline and with it. What the engine does then excuses nothing.
fn before_deadline<'a>(evidence: &Evidence<'a>) -> &'a [Entry] {
    let is_deadline = |e: &Event| matches!(e, Event::Observed(Observation::Deadline { .. }));
    let length = until(evidence.entries, is_deadline).len() + 1;
    evidence.entries.get(..length).unwrap_or(evidence.entries)
}

/// Those of them that follow the fault's end.
fn aftermath<'a>(evidence: &Evidence<'a>) -> &'a [Entry] {
    let entries = before_deadline(evidence);
    let healed = entries.iter().rposition(|e| e.event == Event::Healed);
    &entries[healed.unwrap_or(0)..]
}
