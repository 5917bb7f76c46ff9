//! A schedule of faults, and how playing it can end.

use collider_api::schema::is_default;
use collider_api::{Fault, FaultKind, Point};
use serde::{Deserialize, Serialize};

use crate::chapter::Order;
use crate::finding::Finding;
use crate::step::Side;

/// A schedule in a run's plan, with the words that follow from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scenario {
    /// All that is played.
    #[serde(flatten)]
    pub schedule: Schedule,
    /// The `faults` entry that has asked for it. Its settings are those of the first injection.
    #[serde(default, skip_serializing_if = "is_default")]
    pub asked: Option<Fault>,
    /// Where its chapter's plan has it, whenever and by whichever shard it is played.
    #[serde(default, skip_serializing_if = "is_default")]
    pub place: usize,
    /// Unique within a run, and the same from run to run.
    pub name: String,
    /// The point, for people.
    pub at: String,
    /// A `faults` entry that plays this scenario alone, in YAML's flow style.
    pub replay: String,
}

/// Some messages, and the faults that strike them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Schedule {
    /// The messages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workload: Workload,
    /// In order. Each but the first strikes while the consumer recovers.
    pub injections: Vec<Injection>,
    /// The subscription whose steps they strike, if the consumer has several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subscription: Option<String>,
}

/// The messages of a scenario, and how they are sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Workload {
    /// One message.
    #[default]
    Single,
    /// One message, whose ack gets time to overtake the held step.
    Held,
    /// The same, and more messages are published while the step is held.
    Crowd,
    /// A message, and the next one of its story.
    Pair,
    /// A message, its copy and several others, all waiting at once. If the message is `settled`
    /// first, only its copy is among the others.
    Burst { settled: bool },
    /// Several messages that are all waiting at once, of which the fault strikes one `member`. If they
    /// are `ordered`, they are of one story, and the broker keeps their order.
    Batch { member: Member, ordered: bool },
    /// An unreadable message, and then a good one.
    Poisoned,
}

/// One message of a batch, by when the consumer comes to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Member {
    First,
    Middle,
    Last,
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Injection {
    /// What goes wrong.
    pub fault: FaultKind,
    /// In which of its ways, as the server's dialect names them: `deadlock`, `503`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variant: Option<String>,
    /// What sets it off.
    pub trigger: Trigger,
}

/// What sets a fault off.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub enum Trigger {
    /// One end of a step.
    Step {
        /// The name of a learned step, or of one that only recovery takes.
        step: String,
        /// Which end.
        side: Side,
        /// The point that the scenario is named after, if not after the step.
        #[serde(default, skip_serializing_if = "is_default")]
        point: Option<Point>,
    },
    /// The clock.
    Clock {
        /// Milliseconds from the publish.
        after_ms: u64,
    },
    /// The start, where the fault lies in the messages.
    Start,
    /// Nothing: the consumer has no such point. The text says why.
    Missing(String),
}

impl Schedule {
    /// One fault, on this workload.
    pub fn new(workload: Workload, injection: Injection) -> Self {
        Self {
            workload,
            injections: vec![injection],
            subscription: None,
        }
    }

    /// The kind of its first fault.
    pub fn kind(&self) -> FaultKind {
        self.kinds().next().unwrap_or_default()
    }

    /// The kind of its last.
    pub fn last_kind(&self) -> FaultKind {
        self.kinds().last().unwrap_or_default()
    }

    /// The kinds of all of them.
    pub fn kinds(&self) -> impl Iterator<Item = FaultKind> {
        self.injections.iter().map(|injection| injection.fault)
    }

    /// The end of a step at which its first fault strikes, if it does at one.
    pub fn point(&self) -> Option<(&str, Side)> {
        self.injections.first()?.point()
    }

    /// Why the consumer has no point for it, if it has none.
    pub fn why_missing(&self) -> Option<&str> {
        match &self.injections.first()?.trigger {
            Trigger::Missing(why) => Some(why),
            _ => None,
        }
    }
}

impl std::ops::Deref for Scenario {
    type Target = Schedule;

    fn deref(&self) -> &Schedule {
        &self.schedule
    }
}

impl Scenario {
    /// Whether an entry has asked for it by its name.
    pub fn is_named(&self) -> bool {
        (self.asked.as_ref()).is_some_and(|entry| entry.scenario.is_some())
    }

    /// Whether the search has put it together.
    pub fn is_searched(&self) -> bool {
        self.injections.len() > 1 && !self.is_named()
    }
}

impl Workload {
    /// Whether its messages are sent together, and no one of them is its subject.
    pub fn is_joint(self) -> bool {
        matches!(self, Self::Pair | Self::Burst { .. } | Self::Batch { .. })
    }

    /// The references that show what is due of it.
    pub fn order(self) -> Order {
        match self {
            Self::Pair => Order::InOrder,
            Self::Batch { ordered: true, .. } => Order::Series,
            _ => Order::Singly,
        }
    }
}

impl Injection {
    /// A fault that has no variants.
    pub fn new(fault: FaultKind, trigger: Trigger) -> Self {
        Self {
            fault,
            variant: None,
            trigger,
        }
    }

    /// The end of a step at which it strikes, if it does at one.
    pub fn point(&self) -> Option<(&str, Side)> {
        match &self.trigger {
            Trigger::Step { step, side, .. } => Some((step, *side)),
            _ => None,
        }
    }

    /// The name of that step.
    pub fn step(&self) -> Option<&str> {
        self.point().map(|(step, _)| step)
    }
}

impl Trigger {
    /// One end of the step with this name.
    pub fn at(step: &str, side: Side) -> Self {
        Self::Step {
            step: step.into(),
            side,
            point: None,
        }
    }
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
