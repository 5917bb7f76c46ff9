//! The messages that have been delivered and not yet acknowledged.

use std::collections::BTreeMap;

use super::library::{Job, Source};
use crate::{Coverage, Delivery, ProcessId, Receipt};

/// One such message.
#[derive(Clone, Debug)]
pub struct Held {
    /// Where it is from.
    pub source: Source,
    /// What its queue knows it by.
    pub id: Vec<u8>,
    /// What it takes to put it back, if the server does not keep that.
    pub stored: Vec<u8>,
    /// Who has it, unless it waits to be delivered again.
    pub(super) holder: Option<ProcessId>,
    /// The number of its latest delivery.
    delivery: u64,
}

/// By position, which a message keeps through all its deliveries.
#[derive(Debug, Default)]
pub(super) struct Jobs {
    all: BTreeMap<u64, Held>,
    deliveries: u64,
}

impl Jobs {
    pub fn deliver(&mut self, source: &Source, job: Job, to: ProcessId) -> Delivery {
        self.deliveries += 1;
        let position =
            (self.find(Some(source), &job.id)).map_or(self.deliveries, |(known, _)| known);
        let delivery = Delivery {
            source: source.to_string(),
            content: job.content(),
            receipt: Some(Receipt {
                scope: source.to_string(),
                position,
                connection_bound: false,
                handle: Some(self.deliveries.to_string()),
            }),
            redelivered: job.is_repeat,
        };
        let held = Held {
            source: source.clone(),
            id: job.id,
            stored: job.stored,
            holder: Some(to),
            delivery: self.deliveries,
        };
        self.all.insert(position, held);
        delivery
    }

    pub fn find(&self, source: Option<&Source>, id: &[u8]) -> Option<(u64, &Held)> {
        let is_it = |held: &Held| held.id == id && source.is_none_or(|one| *one == held.source);
        (self.all.iter()).find_map(|(position, held)| is_it(held).then_some((*position, held)))
    }

    /// Notes that a message waits to be delivered again, and returns it. Nothing happens if it waits
    /// already, or has had a later delivery than that of this handle.
    pub fn hand_back(&mut self, position: u64, handle: &Option<String>) -> Option<Held> {
        let held = self
            .all
            .get_mut(&position)
            .filter(|held| held.handle() == *handle)?;
        held.holder.take().map(|_| held.clone())
    }

    /// That of a message's latest delivery.
    pub fn handle(&self, position: u64) -> Option<String> {
        self.all.get(&position)?.handle()
    }

    pub fn remove(&mut self, position: u64) {
        self.all.remove(&position);
    }

    /// Forgets those of a source, and returns them.
    pub fn drain(&mut self, source: &Source) -> Vec<Held> {
        let own = self.all.extract_if(.., |_, held| held.source == *source);
        own.map(|(_, held)| held).collect()
    }

    /// The bytes that they take, more or less.
    pub fn size(&self) -> usize {
        let each = (self.all.values())
            .map(|one| one.stored.len() + one.id.len() + 2 * one.source.key.len());
        each.sum::<usize>() + self.all.len() * 4096
    }
}

impl Held {
    pub(super) fn handle(&self) -> Option<String> {
        Some(self.delivery.to_string())
    }

    pub(super) fn coverage(&self, position: u64) -> Coverage {
        Coverage {
            scope: self.source.to_string(),
            position,
            cumulative: false,
        }
    }
}
