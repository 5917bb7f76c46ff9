//! The entries of one sandbox for one message, and the way to those of the others.

use std::collections::BTreeMap;

use collider_api::schema::is_default;
use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::event::Event;
use crate::finding::Finding;
use crate::ids::ProcessId;
use crate::observation::Observation;
use crate::setup::Setup;
use crate::step::Learned;

/// The version of the stored format that this code writes.
pub const FORMAT: u32 = 3;

/// Everything that happened in one run, in the order in which the relay saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    format: u32,
    /// What was under test.
    pub setup: Setup,
    /// The events.
    pub entries: Vec<Entry>,
    /// How many entries were left out to make the stored history fit. The verdict was reached
    /// before that, from all of them.
    #[serde(default)]
    pub truncated: u64,
    /// With `messages`: the same for each that was tested before this one. A message may come twice.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier: Vec<History>,
    /// With `parallelism`: the same for each further sandbox.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shards: Vec<History>,
    /// What the judge found in each scenario of the whole run, by its name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comparisons: BTreeMap<String, Comparison>,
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

const _: () = assert!(
    size_of::<Entry>() <= 56,
    "box the new event, or a part of it"
);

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
            comparisons: BTreeMap::new(),
        }
    }

    /// All events, in order.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.entries.iter().map(|entry| &entry.event)
    }

    /// The index of the first of these entries, which are a part of this history.
    pub fn index_of(&self, part: &[Entry]) -> usize {
        let offset = |first| self.entries.element_offset(first);
        part.first().and_then(offset).unwrap_or(self.entries.len())
    }

    /// What the fault-free messages taught, if the run got that far.
    pub fn learned(&self) -> Option<&Learned> {
        self.events().find_map(|event| match event {
            Event::Learned(learned) => Some(&**learned),
            _ => None,
        })
    }

    /// Why the run could not go on in this sandbox, if it could not.
    pub fn why_aborted(&self) -> Option<&Finding> {
        self.events().find_map(|event| match event {
            Event::Aborted(finding) => Some(&**finding),
            _ => None,
        })
    }

    /// Each process, with the replica that it was a life of.
    pub fn replicas(&self) -> impl Iterator<Item = (ProcessId, u32)> {
        self.events().filter_map(|event| match *event {
            Event::ProcessStarted { process, replica } => Some((process, replica)),
            _ => None,
        })
    }

    /// The last chapter of each sandbox, and this one first.
    pub fn sandboxes(&self) -> impl Iterator<Item = &Self> + Clone {
        [self].into_iter().chain(&self.shards)
    }

    /// The chapters of each sandbox, in their order.
    pub fn chapters(&self) -> impl Iterator<Item = &Self> + Clone {
        (self.sandboxes()).flat_map(|last| last.earlier.iter().chain([last]))
    }

    /// Whether a scenario of this name was begun in this very chapter.
    pub fn has_played(&self, scenario: &str) -> bool {
        (self.events()).any(|e| matches!(e, Event::ScenarioStarted(one) if one.name == scenario))
    }

    /// Begins the next chapter, or after the last the first again. It keeps the entries that still hold.
    pub fn next_chapter(&mut self) {
        let has_ended = |who: ProcessId| {
            (self.events())
                .any(|e| matches!(e, Event::ProcessEnded { process, .. } if *process == who))
        };
        let lasting = self.entries.iter().filter(|entry| match entry.event {
            Event::ProcessStarted { process, .. }
            | Event::Observed(Observation::Joined { process }) => !has_ended(process),
            _ => false,
        });
        let mut next = Self::new(self.setup.clone());
        next.entries = lasting.cloned().collect();
        next.setup.chapter.index = (self.setup.chapter.index + 1) % (self.setup.chapter.last + 1);
        next.earlier = std::mem::take(&mut self.earlier);
        let finished = std::mem::replace(self, next);
        self.earlier.push(finished);
    }

    /// The entries before learning was over, less those that only prepare for a message.
    pub fn learning(&self) -> Vec<Entry> {
        let mut is_preparing = false;
        let all = (self.entries.iter()).take_while(|one| !matches!(one.event, Event::Learned(_)));
        let own = all.filter(|entry| {
            is_preparing =
                (is_preparing || entry.event == Event::Preparing) && entry.event != Event::Prepared;
            !is_preparing
        });
        own.cloned().collect()
    }
}
