//! The record of a run. It is stored with the run, so every change here must leave older
//! histories readable.

mod chapter;
mod effect;
mod event;
mod finding;
mod observation;
mod scenario;
mod step;
mod tries;

use collider_api::{BrokerKind, DatabaseKind, Guarantee, Mode};
use serde::{Deserialize, Serialize};

pub use chapter::*;
pub use effect::*;
pub use event::*;
pub use finding::*;
pub use observation::*;
pub use scenario::*;
pub use step::*;
pub use tries::Try;

/// The version of the stored format that this code writes.
pub const FORMAT: u32 = 2;

/// Everything that happened in one run, in the order in which the relay saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// The version of the format.
    pub format: u32,
    /// What was under test.
    pub setup: Setup,
    /// The events.
    pub entries: Vec<Entry>,
    /// How many entries were left out to make the stored history fit. The verdict was reached
    /// before that, from all of them.
    #[serde(default)]
    pub truncated: u64,
    /// With `messages`: the same for each that was tested before this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<History>,
    /// With `parallelism`: the same for each further sandbox.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<History>,
}

/// What a run tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    /// The kind of broker.
    pub broker: BrokerKind,
    /// Whether the messages go to a FIFO queue of SQS.
    #[serde(default, skip_serializing_if = "collider_api::schema::is_default")]
    pub fifo: bool,
    /// The kind of database.
    #[serde(default, skip_serializing_if = "collider_api::schema::is_default")]
    pub database: DatabaseKind,
    /// What the consumer claims.
    pub mode: Mode,
    /// How many replicas run at a time.
    pub replicas: u32,
    /// The declared effects, in the order that all lists of numbers follow. With none, the found
    /// ones decide.
    pub effects: Vec<EffectInfo>,
    /// The experiment's `ignore`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// The names of its stubs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stubs: Vec<String>,
    /// The companions that keep a declared effect. Their requests are commits, as a database's are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stores: Vec<String>,
    /// Which message it is about.
    #[serde(default, skip_serializing_if = "collider_api::schema::is_default")]
    pub chapter: Chapter,
}

impl Setup {
    /// Whether `ignore` lists a table, or one column of it. The schema may be left out.
    pub fn ignores(&self, table: &str, column: Option<&str>) -> bool {
        let bare = table.rsplit('.').next().unwrap_or(table);
        let names = [table, bare, &format!("public.{table}")].map(|table| match column {
            Some(column) => format!("{table}.{column}"),
            None => table.to_owned(),
        });
        let is_listed = |name: &String| self.ignore.iter().any(|e| e.eq_ignore_ascii_case(name));
        names.iter().any(is_listed)
    }

    /// Whether a channel leads to a companion that may as well be a cache or a search index, to
    /// which a repeat does no harm.
    pub fn is_opaque(&self, channel: &Channel) -> bool {
        match channel {
            Channel::Call { to, .. } => !self.stubs.contains(to),
            Channel::Exchange { .. } => true,
            Channel::Mail { .. } | Channel::Publish { .. } => false,
        }
    }

    /// Whether `ignore` lists a stub, a companion or a destination.
    pub fn ignores_channel(&self, channel: &Channel) -> bool {
        self.ignore.iter().any(|entry| channel.is_called(entry))
    }
}

/// One of the experiment's effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EffectInfo {
    /// Its name.
    pub name: String,
    /// True if it cannot tell one message from another.
    pub shared: bool,
    /// How often it may happen, if that is not left to the prediction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guarantee: Option<Guarantee>,
    /// What it counts, unless it is a query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outlet: Option<Outlet>,
}

/// An event and its time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Microseconds since the runner started.
    pub at_us: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl History {
    /// A history with no entries.
    pub fn new(setup: Setup) -> Self {
        Self {
            format: FORMAT,
            setup,
            entries: Vec::new(),
            truncated: 0,
            earlier: Vec::new(),
            shards: Vec::new(),
        }
    }

    /// All events, in order.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.entries.iter().map(|entry| &entry.event)
    }

    /// The index of the first of these entries, which are a part of this history.
    pub fn index_of(&self, part: &[Entry]) -> usize {
        let first = part
            .first()
            .and_then(|first| self.entries.element_offset(first));
        first.unwrap_or(self.entries.len())
    }

    /// What the fault-free messages taught, if the run got that far.
    pub fn learned(&self) -> Option<&Learned> {
        self.events().find_map(|event| match event {
            Event::Learned(learned) => Some(learned),
            _ => None,
        })
    }

    /// Why the run could not go on in this sandbox, if it could not.
    pub fn why_aborted(&self) -> Option<&Finding> {
        self.events().find_map(|event| match event {
            Event::Aborted(finding) => Some(finding),
            _ => None,
        })
    }

    /// The replica that a process was a life of.
    pub fn replica_of(&self, process: ProcessId) -> Option<u32> {
        self.events().find_map(|event| match event {
            Event::ProcessStarted {
                process: started,
                replica,
            } if *started == process => Some(*replica),
            _ => None,
        })
    }
}
