//! What all proofs look for in a scenario's entries.

use collider_history::{Awaited, Entry, Event, Observation, ProcessId, events};

pub const MORE_TIME: &str =
    "raise timeouts.scenario, since Collider waits for only a quarter of that time";

/// The end of a wait in vain.
pub struct Silence {
    pub index: usize,
    pub at_us: u64,
    pub patient: bool,
}

/// The first wait for this that ended on silence.
pub fn silence(entries: &[Entry], wanted: Awaited) -> Option<Silence> {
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

pub fn observations(entries: &[Entry]) -> impl Iterator<Item = &Observation> {
    events(entries).filter_map(|event| match event {
        Event::Observed(seen) => Some(seen),
        _ => None,
    })
}

pub fn has_ended(entries: &[Entry], who: ProcessId) -> bool {
    events(entries).any(|e| matches!(e, Event::ProcessEnded { process, .. } if *process == who))
}
