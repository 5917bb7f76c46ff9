//! Whether a process had time to act on SIGTERM while its step was held.
//!
//! A graceful process shows nothing until its step goes on, and neither does one that is slow to
//! act. They differ in when they leave. So a hold is long enough if it lasts as long as a process
//! of this consumer has been seen to take from the signal to its departure.

use std::time::Duration;

use collider_api::FaultKind;

use super::signs::{observations, silence};
use crate::evidence::{Evidence, Hit};
use collider_history::{Awaited, Event, History, Observation};

/// What a run has shown of how its consumer takes SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reaction {
    /// Nothing yet.
    Unknown,
    /// A process has left this soon after it.
    Within(Duration),
    /// A process has outlasted all patience, with nothing held.
    Ignores,
}

/// How the consumer of this history takes SIGTERM.
pub fn reaction(history: &History) -> Reaction {
    let (mut signalled, mut quickest, mut ignores) = (0, None::<u64>, false);
    for entry in &history.entries {
        match entry.event {
            Event::Injected {
                fault: FaultKind::Terminate,
                ..
            } => signalled = entry.at_us,
            Event::Observed(Observation::Left { .. }) => {
                let took = entry.at_us.saturating_sub(signalled);
                quickest = Some(quickest.map_or(took, |earlier| earlier.min(took)));
            }
            Event::Observed(Observation::Silence {
                awaited: Awaited::Shutdown,
                ..
            }) => ignores = true,
            _ => {}
        }
    }
    match quickest {
        Some(took) => Reaction::Within(Duration::from_micros(took)),
        None if ignores => Reaction::Ignores,
        None => Reaction::Unknown,
    }
}

pub(super) fn shortfall(evidence: &Evidence, hit: &Hit) -> Option<String> {
    let is_through = || hit.found_settled(evidence) && !evidence.learned.works_after_ack();
    if hit.fault != FaultKind::Terminate || is_through() {
        return None;
    }
    let had_time = match silence(hit.lasting(), Awaited::Reaction) {
        None => {
            let process = hit.victim;
            observations(hit.lasting()).any(|seen| *seen == Observation::Left { process })
        }
        Some(end) => match reaction(evidence.history) {
            Reaction::Unknown => false,
            Reaction::Within(time) => {
                Duration::from_micros(end.at_us.saturating_sub(hit.at_us)) >= time
            }
            Reaction::Ignores => true,
        },
    };
    (!had_time).then(|| {
        "the held step went on before the process had acted on SIGTERM; raise timeouts.scenario"
            .to_owned()
    })
}
