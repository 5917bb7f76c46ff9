//! The questions that the engine asks while it plays.

use std::time::Duration;

use collider_history::{Answer, Event, Finding, History, Signature, events};

use super::rival::{self, Rival, contested};
use super::stall::{self, Stall};
use super::{attempt, revocation};
use crate::evidence::{Evidence, Hit};

/// The scenario that is being played, as far as it has come.
pub struct Playing<'a>(Evidence<'a>);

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

    /// Whether the last victim has gone on without the step at which it is held: it has asked the same
    /// again, or has answered the broker.
    pub fn has_moved_on(&self) -> bool {
        Hit::all(self.0.entries).last().is_some_and(|hit| {
            let held = hit.step().and_then(|name| self.0.learned.step(name));
            events(hit.after).any(|event| match event {
                Event::Requested(request) if request.process == hit.victim => {
                    held.is_some_and(|step| step.signature == Signature::of(request))
                }
                Event::Answered {
                    process, answer, ..
                } => {
                    *process == hit.victim
                        && *answer != Answer::Extend
                        && held.is_none_or(|step| !step.after_ack)
                }
                _ => false,
            })
        })
    }

    /// How long the consumer usually keeps a fault-free message before its first step.
    pub fn usual_lull(&self) -> Duration {
        revocation::usual_lull(&self.0)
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
        matches!(self.0.stall(), Some(Stall::Unanswered)) && self.0.learned.traceable
    }

    /// Whether an attempt broke off for no reason that the history shows, so that the rest of its
    /// work may still come.
    pub fn has_loose_end(&self) -> bool {
        attempt::has_loose_end(&self.0)
    }
}
