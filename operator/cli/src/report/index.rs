//! Finds each scenario's part of a history, in one pass over it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use collider_history::{Collection, Event, History, ProcessId};

/// Where things are in a history.
#[derive(Default)]
pub struct Index {
    pub chapters: Vec<Chapter>,
    /// For each scenario: its chapter, and the first entry of the try that its verdict is about.
    pub tries: HashMap<String, (usize, usize)>,
}

/// What all scenarios of one chapter share.
#[derive(Default)]
pub struct Chapter {
    pub replicas: HashMap<ProcessId, u32>,
    /// Where the idle consumer writes or sends.
    pub background: BTreeSet<Collection>,
    /// The entries of the last message that the steps were learned from.
    pub example: Range<usize>,
}

impl Index {
    pub fn of(whole: &History) -> Self {
        let mut index = Self::default();
        for (number, history) in whole.chapters().enumerate() {
            let mut chapter = Chapter {
                replicas: history.replicas().collect(),
                ..Chapter::default()
            };
            let (mut is_idle, mut published) = (false, 0);
            for (at, entry) in history.entries.iter().enumerate() {
                match &entry.event {
                    Event::Idle => is_idle = true,
                    Event::Published { .. } => (is_idle, published) = (false, at),
                    Event::Preparing => is_idle = false,
                    Event::Learned(_) => chapter.example = published..at,
                    Event::ScenarioStarted(scenario) => {
                        let deciding = whole.comparisons.get(&scenario.name);
                        if deciding.is_none_or(|one| one.started_us == entry.at_us) {
                            index.tries.insert(scenario.name.clone(), (number, at));
                        }
                    }
                    event if is_idle => {
                        let idle = event.changes().iter().filter(|one| one.messages.is_empty());
                        (chapter.background).extend(idle.map(|one| one.collection.clone()));
                    }
                    _ => {}
                }
            }
            index.chapters.push(chapter);
        }
        index
    }
}
