//! What fault-free messages teach about a consumer.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The name of the step that acknowledges the message or commits its offset.
pub const ACK: &str = "ack";

/// Stands for a step where a fault strikes as the message is handed over.
pub const DELIVERY: &str = "delivery";

/// How the consumer handles one message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Learned {
    /// What it did for every fault-free message, in order.
    pub steps: Vec<Step>,
    /// What it does with no message in flight.
    pub background: Vec<Signature>,
    /// Where it publishes when all is well.
    pub routes: Vec<String>,
    /// The longest time from a delivery to its last request's reply, in milliseconds.
    pub work_ms: u64,
    /// The longest time from a delivery to its ack, in milliseconds.
    pub ack_ms: u64,
    /// The steps whose commit can be held, with the tables that each changes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub commits: BTreeMap<String, BTreeSet<String>>,
    /// The tables whose commits cannot be held, since the consumer does not wait for them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unheld: BTreeSet<String>,
    /// Whether any effect can tell one message from another.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub traceable: bool,
    /// Its subscriptions to the message, if it has several. `steps` is then what they do together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subscriptions: Vec<Subscription>,
}

/// One of several ways in which each message reaches a consumer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    /// That of its queue, its durable or its group.
    pub name: String,
    /// The consumer, with only the steps that this subscription takes.
    pub learned: Learned,
}

/// Something that the consumer does for every message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// Its name within scenario names: `insert-payments`, `commit-2`, `ack`.
    pub name: String,
    /// What it looks like on the wire.
    pub signature: Signature,
    /// Which of a message's steps with that signature it is, from 1.
    pub occurrence: u32,
    /// Whether it is a commit that changes an effect.
    pub stores: bool,
    /// Whether it was ever seen after the broker had the ack.
    pub after_ack: bool,
    /// Whether a child process takes it: one that does not hold the connection to the broker.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_child: bool,
    /// The transient errors that its server could answer it with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<PeerError>,
}

/// An error that a server's docs call transient, as its dialect names it, and the end of a step whose
/// place it takes.
pub type PeerError = (String, Side);

/// What a step looks like on the wire, whichever message it is for. Steps are known by this and
/// not by their position, since a fresh process says things that a warm one does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "the fields are those of `Request`")]
pub enum Signature {
    /// A round trip to the database or a companion.
    Request {
        companion: Option<String>,
        text: String,
        role: Role,
        concludes: Option<String>,
    },
    /// A publish that names the message.
    Publish { route: String },
    /// The ack or offset commit.
    Ack,
}

/// What a request does to its connection's transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// It only opens one.
    Begin,
    /// It works inside one.
    Inside,
    /// It only commits one.
    Commit,
    /// It only rolls one back.
    Rollback,
    /// It works and commits.
    Atomic,
}

impl Role {
    /// Whether a request in this role can make a change visible.
    pub fn commits(self) -> bool {
        matches!(self, Self::Commit | Self::Atomic)
    }
}

/// Which end of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    /// Before it arrives.
    Before,
    /// Once it has had its effect, in place of any reply.
    After,
    /// Once its commit is certain, and before any other session can see it.
    During,
}

impl Side {
    /// As it is written in names.
    pub fn word(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
            Self::During => "during",
        }
    }
}

impl Learned {
    /// The steps that change an effect.
    pub fn stores(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps.iter().filter(|step| step.stores)
    }

    /// The consumer as a scenario in this subscription sees it.
    pub fn within(&self, subscription: Option<&str>) -> &Self {
        let mut all = self.subscriptions.iter();
        let own = all.find(|one| Some(one.name.as_str()) == subscription);
        own.map_or(self, |one| &one.learned)
    }

    /// The step with this name.
    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    /// Whether an ack leaves work still to do.
    pub fn works_after_ack(&self) -> bool {
        self.steps.iter().any(|step| step.after_ack) || self.stores().next().is_none()
    }
}

/// Counts how often each signature has been seen for one message.
#[derive(Clone, Debug, Default)]
pub struct Occurrences(BTreeMap<Signature, u32>);

impl Occurrences {
    /// Counts one more, and returns which one it is, from 1.
    pub fn next(&mut self, signature: &Signature) -> u32 {
        let count = self.0.entry(signature.clone()).or_default();
        *count = count.saturating_add(1);
        *count
    }

    /// How often a signature has been seen.
    pub fn count(&self, signature: &Signature) -> u32 {
        self.0.get(signature).copied().unwrap_or(0)
    }

    /// How many different signatures there have been.
    pub fn distinct(&self) -> usize {
        self.0.len()
    }
}
