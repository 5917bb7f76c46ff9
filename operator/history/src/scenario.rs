//! A schedule of faults, and how playing it can end.

use collider_api::FaultKind;
use serde::{Deserialize, Serialize};

use crate::{finding::Finding, step::Side};

/// A fault at one point, and any that follow it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scenario {
    /// Unique within a run, and the same from run to run.
    pub name: String,
    /// Where its chapter's plan has it, whenever and by whichever shard it is played.
    #[serde(default, skip_serializing_if = "collider_api::schema::is_default")]
    pub place: usize,
    /// What goes wrong first.
    pub fault: FaultKind,
    /// What goes wrong while the consumer recovers, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<Injection>,
    /// The point, for people.
    pub at: String,
    /// What sets it off.
    pub trigger: Trigger,
    /// What happens between the trigger and the fault.
    pub prelude: Prelude,
    /// The subscription whose step it strikes, if the consumer has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subscription: Option<String>,
    /// Whether the search has put it together, and no entry names it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_searched: bool,
    /// Whether it has toxics.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub toxic: bool,
    /// The index of the `faults` entry that it comes from; `None` in the default sweep.
    pub entry: Option<usize>,
    /// A `faults` entry that plays this scenario alone, in YAML's flow style.
    pub replay: String,
}

impl Scenario {
    /// The kinds of all its faults.
    pub fn kinds(&self) -> Vec<FaultKind> {
        let later = self.then.iter().map(|injection| injection.fault);
        [self.fault].into_iter().chain(later).collect()
    }

    /// Whether the consumer has its point.
    pub fn can_be_played(&self) -> bool {
        !matches!(self.trigger, Trigger::Missing(_))
    }

    /// The kind of its last fault.
    pub fn last_kind(&self) -> FaultKind {
        self.then.last().map_or(self.fault, |last| last.fault)
    }

    /// Appends to its name, also in its replay entry, and to its point.
    pub fn extend(&mut self, suffix: &str, words: &str) {
        let entry = format!("scenario: {}", self.name);
        self.replay = self.replay.replacen(&entry, &format!("{entry}{suffix}"), 1);
        self.name += suffix;
        self.at += words;
    }
}

/// A fault at one end of a step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Injection {
    /// What goes wrong.
    pub fault: FaultKind,
    /// The name of a learned step, or of one that only recovery takes.
    pub step: String,
    /// Which end.
    pub side: Side,
}

/// What sets a fault off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub enum Trigger {
    /// One end of a learned step.
    Step {
        /// The step's name.
        step: String,
        /// Which end.
        side: Side,
    },
    /// The clock.
    Clock {
        /// Milliseconds from the publish.
        after_ms: u64,
    },
    /// The start, where the fault is the order of the messages.
    Start,
    /// Nothing: the consumer has no such point. The text says why.
    Missing(String),
}

/// What happens while a step is held, before the fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Prelude {
    /// Nothing.
    None,
    /// An ack that does not wait for the store gets time to pass.
    Linger,
    /// More messages are published, and get time to overtake the held one.
    Crowd,
    /// The first message of a burst is handled, so that only its copy is among the others.
    Settle,
}

/// How a scenario ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// The runner saw the message settled and the consumer recovered.
    Recovered,
    /// A live consumer made no progress, as the text tells.
    Stuck(String),
    /// The runner could not play it to the end.
    Undecided(Finding),
}
