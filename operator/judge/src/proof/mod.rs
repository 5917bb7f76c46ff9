//! Whether the history shows what a scenario's name promises.
//!
//! The engine asks these same questions while it plays, so that it waits for just what the judge
//! will demand.

mod attempt;
mod order;
mod rival;
mod signal;
mod stall;
pub(crate) mod trail;

use collider_api::{FaultKind, Reason};
use collider_model::AckStage;

pub use rival::Rival;
pub use signal::{Reaction, reaction};
pub(crate) use stall::Stall;

use crate::evidence::Evidence;
use crate::history::{Awaited, Entry, Event, Finding, History, Observation, Prelude, ProcessId};
use crate::ledger::Ledger;

/// The first format whose histories hold observations.
const OBSERVING: u32 = 2;

/// The scenario that is being played, as far as it has come.
pub struct Playing<'a>(pub(crate) Evidence<'a>);

impl<'a> Playing<'a> {
    /// The latest scenario of a history.
    pub fn of(history: &'a History) -> Option<Self> {
        let played = history.latest()?;
        Some(Self(Evidence::new(history, history.learned()?, played)))
    }

    /// How far another replica has come with the message that is held.
    pub fn rival(&self) -> Rival {
        let hit = contested(&self.0).pop();
        hit.map_or(Rival::Absent, |hit| rival::progress(&self.0, &hit))
    }

    /// Why the consumer cannot be blamed for a stall, if a companion has stopped answering.
    pub fn hung_companion(&self) -> Option<Finding> {
        stall::hung_companion(&self.0)
    }

    /// Whether attempt after attempt has failed in a way that no retry mends.
    pub fn fails_for_good(&self) -> bool {
        stall::repeated_error(&self.0).is_some_and(|repeated| repeated.is_lasting())
    }

    /// Whether all that is wrong is a message with no answer, which can be told from a later one.
    pub fn may_have_read_on(&self) -> bool {
        let effects = &self.0.history.setup.effects;
        matches!(self.0.stall(), Some(Stall::Unanswered))
            && (self.0.learned.traceable || effects.iter().any(|e| !e.shared))
    }

    /// Whether an attempt broke off for no reason that the history shows, so that the rest of its
    /// work may still come.
    pub fn has_loose_end(&self) -> bool {
        attempt::has_loose_end(&self.0)
    }
}

/// One strike of a fault.
pub(crate) struct Hit<'a> {
    pub fault: FaultKind,
    pub victim: ProcessId,
    pub at_us: u64,
    /// The scenario's entries up to it.
    pub before: &'a [Entry],
    /// Those that follow.
    pub after: &'a [Entry],
}

impl<'a> Hit<'a> {
    pub fn all(entries: &'a [Entry]) -> impl Iterator<Item = Self> {
        let numbered = entries.iter().enumerate();
        numbered.filter_map(move |(index, entry)| match entry.event {
            Event::Injected { fault, process } => Some(Self {
                fault,
                victim: process,
                at_us: entry.at_us,
                before: &entries[..index],
                after: &entries[index + 1..],
            }),
            _ => None,
        })
    }

    /// The step at which the victim was held, unless it was stopped by the clock.
    pub fn step(&self) -> Option<&'a str> {
        events(self.before).rev().find_map(|event| match event {
            Event::Held { step, .. } => Some(step.as_str()),
            _ => None,
        })
    }

    /// What happened while the victim was held.
    pub fn held(&self) -> &'a [Entry] {
        until(self.after, |event| {
            matches!(event, Event::Released { .. } | Event::Healed)
        })
    }

    /// What happened while the fault lasted.
    fn lasting(&self) -> &'a [Entry] {
        until(self.after, |event| *event == Event::Healed)
    }

    /// Whether the broker was done with all of the scenario's messages by then.
    fn found_settled(&self, evidence: &Evidence) -> bool {
        let ledger = Ledger::of(events(self.before));
        (evidence.messages.iter()).all(|message| ledger.progress(*message).settled())
    }
}

impl Evidence<'_> {
    /// Whether this history must prove what older ones were trusted on.
    pub fn observes(&self) -> bool {
        self.history.format >= OBSERVING
    }

    /// The step whose commit was held in vain, as the database kept the other attempt from it too.
    pub fn unraced_step(&self) -> Option<&str> {
        contested(self)
            .iter()
            .find_map(|hit| rival::stopped_short(self, hit))
    }

    /// Why the scenario did less than its name says, if it did.
    pub fn unproven(&self) -> Option<Finding> {
        if !self.observes() {
            return None;
        }
        let what = toxics(self).or_else(|| linger(self)).or_else(|| {
            let mut hits = Hit::all(self.entries);
            hits.find_map(|hit| {
                restart(&hit)
                    .or_else(|| order::shortfall(self, &hit))
                    .or_else(|| signal::shortfall(self, &hit))
                    .or_else(|| attempt::shortfall(self, &hit))
            })
        });
        let what = what.or_else(|| {
            let hits = contested(self);
            hits.iter().find_map(|hit| rival::shortfall(self, hit))
        });
        what.map(|what| Finding::new(Reason::Unproven, what))
    }
}

const MORE_TIME: &str = "raise timeouts.scenario, a quarter of which Collider waits for that";

/// The hits at which a second attempt should meet the held one. All copies of a duplicate go out
/// at the first.
fn contested<'a>(evidence: &Evidence<'a>) -> Vec<Hit<'a>> {
    let of_kind = |kind| Hit::all(evidence.entries).filter(move |hit| hit.fault == kind);
    let duplicate = of_kind(FaultKind::DuplicatePublish).take(1);
    of_kind(FaultKind::Overlap).chain(duplicate).collect()
}

fn toxics(evidence: &Evidence) -> Option<String> {
    let on = observations(evidence.entries);
    let on = on.filter(|seen| matches!(seen, Observation::Toxics { .. }));
    (evidence.scenario.toxic && on.count() < evidence.history.setup.replicas as usize)
        .then(|| "the toxics were not on every replica's link".to_owned())
}

fn restart(hit: &Hit) -> Option<String> {
    let restarted = observations(hit.lasting()).any(|seen| *seen == Observation::BrokerRestarted);
    (hit.fault == FaultKind::BrokerRestart && !restarted).then(|| {
        "the broker kept its connections open, so it did not restart; check broker.image".to_owned()
    })
}

/// An ack that has overtaken the store with no fault must do so now, or be given up on patiently.
fn linger(evidence: &Evidence) -> Option<String> {
    let hit = Hit::all(evidence.entries).next()?;
    let subject = *evidence.messages.first()?;
    let first_store = evidence.learned.stores().next();
    let is_expected = first_store.is_some_and(|store| store.after_ack);
    let had_chance = !matches!(evidence.scenario.prelude, Prelude::Linger | Prelude::Crowd)
        || evidence.hits().first()?.ack == AckStage::Done
        || Ledger::of(events(hit.before)).progress(subject).settled()
        || silence(hit.before, Awaited::Ack).is_some_and(|end| end.patient || !is_expected);
    (!had_chance).then(|| {
        format!("the fault struck before an ack could overtake the held store; {MORE_TIME}")
    })
}

/// The end of a wait in vain.
struct Silence {
    index: usize,
    at_us: u64,
    patient: bool,
}

/// The first wait for this that ended on silence.
fn silence(entries: &[Entry], wanted: Awaited) -> Option<Silence> {
    let mut numbered = entries.iter().enumerate();
    numbered.find_map(|(index, entry)| match entry.event {
        Event::Observed(Observation::Silence { awaited, patient }) if awaited == wanted => {
            Some(Silence {
                index,
                at_us: entry.at_us,
                patient,
            })
        }
        _ => None,
    })
}

pub(crate) fn events(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Event> {
    entries.iter().map(|entry| &entry.event)
}

fn observations(entries: &[Entry]) -> impl Iterator<Item = &Observation> {
    events(entries).filter_map(|event| match event {
        Event::Observed(seen) => Some(seen),
        _ => None,
    })
}

/// The entries before the first that is the `end`.
pub(crate) fn until(entries: &[Entry], end: impl Fn(&Event) -> bool) -> &[Entry] {
    &entries[..events(entries).position(end).unwrap_or(entries.len())]
}

fn has_ended(entries: &[Entry], who: ProcessId) -> bool {
    events(entries).any(|e| matches!(e, Event::ProcessEnded { process, .. } if *process == who))
}
