//! A run tests each of `messages` in turn, and each turn has a history of its own.

use serde::{Deserialize, Serialize};

use super::{Entry, Event, History, Observation, ProcessId};

/// Where the message under test stands in its story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chapter {
    /// Its index in `messages`.
    pub index: usize,
    /// That of the last one. It is 0 for a lone message.
    pub last: usize,
    /// Whether the story's messages share an `$(ENTITY)` or an `$(ENTITY_ID)`.
    pub has_entity: bool,
    /// What follows it.
    pub sequel: Sequel,
}

/// The next message of a story. That of a lone message is a second one of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sequel {
    /// The broker may deliver it before, beside or after the first.
    #[default]
    Free,
    /// The broker keeps it behind the first.
    Ordered,
    /// Nothing tells it from the first.
    Alike,
    /// The story is over.
    None,
}

/// A way to play a story with no fault, which shows how it should end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rehearsal {
    /// The message, and then its sequel.
    InOrder,
    /// The sequel, and then the message.
    Reversed,
    /// The messages of a burst, one after the other.
    Singly,
}

impl Chapter {
    /// What the names of its scenarios end in.
    pub fn suffix(self) -> String {
        match self.last {
            0 => String::new(),
            _ => format!("-of-message-{}", self.index + 1),
        }
    }
}

impl History {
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

    /// The chapter that has the scenario of this name, or else the last.
    pub fn chapter_of(&self, scenario: &str) -> &Self {
        let found = self.chapters().find(|one| one.has_played(scenario));
        found.unwrap_or(self)
    }

    /// Begins the next chapter. It keeps the entries that still hold.
    pub fn next_chapter(&mut self) {
        let has_ended = |who: ProcessId| {
            (self.events())
                .any(|e| matches!(e, Event::ProcessEnded { process, .. } if *process == who))
        };
        let lasting = self.entries.iter().filter(|entry| match entry.event {
            Event::ProcessStarted { process, .. }
            | Event::Observed(Observation::Joined { process }) => !has_ended(process),
            Event::Unseen { .. } => true,
            _ => false,
        });
        let mut next = Self::new(self.setup.clone());
        next.entries = lasting.cloned().collect();
        next.setup.chapter.index += 1;
        next.earlier = std::mem::take(&mut self.earlier);
        let finished = std::mem::replace(self, next);
        self.earlier.push(finished);
    }

    /// The entries before learning was over, less those that only set the stage for a message.
    pub fn learning(&self) -> Vec<Entry> {
        let mut is_staging = false;
        let all = (self.entries.iter()).take_while(|one| !matches!(one.event, Event::Learned(_)));
        let own = all.filter(|entry| {
            is_staging =
                (is_staging || entry.event == Event::Staging) && entry.event != Event::Staged;
            !is_staging
        });
        own.cloned().collect()
    }
}
