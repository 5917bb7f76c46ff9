//! One channel's open deliveries, and the transaction that may hold back their settlement.

use std::collections::BTreeMap;

use super::Topology;
use crate::{Coverage, Disposition, Event, Settle};

/// A delivery that awaits its acknowledgement.
pub(super) struct Open {
    pub queue: String,
    pub routing_key: String,
    /// How often a quorum queue has had it back.
    pub returns: i64,
}

/// What an ack, a nack or a reject asks for.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    Ack,
    Requeue,
    /// The same, where it does not count toward the delivery limit.
    Return,
    Reject,
}

#[derive(Default)]
struct Transaction {
    events: Vec<Event>,
    settled: BTreeMap<u64, Open>,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Unsettled {
    open: BTreeMap<u64, Open>,
    transaction: Option<Transaction>,
}

impl Unsettled {
    pub fn insert(&mut self, tag: u64, open: Open) {
        self.open.insert(tag, open);
    }

    pub fn release(&mut self) {
        self.open.clear();
    }

    pub fn len(&self) -> usize {
        let held = self.transaction.as_ref();
        self.open.len() + held.map_or(0, |held| held.events.len() + held.settled.len())
    }

    /// The size of the messages that the transaction has published.
    pub fn held_bytes(&self) -> usize {
        self.transaction.as_ref().map_or(0, |held| held.bytes)
    }

    pub fn settle(
        &mut self,
        scope: &str,
        (tag, multiple): (u64, bool),
        answer: Answer,
        topology: &Topology,
    ) -> Vec<Event> {
        let everything = multiple && tag == 0;
        // For an unknown tag the broker settles nothing, and closes the channel.
        if !everything && !self.open.contains_key(&tag) {
            return Vec::new();
        }
        let last = if everything { u64::MAX } else { tag };
        let first = if multiple { 0 } else { tag };
        let settled: Vec<_> = self.open.extract_if(first..=last, |_, _| true).collect();
        let each: Vec<_> = settled
            .iter()
            .map(|(tag, open)| (*tag, open.disposition(answer, topology)))
            .collect();
        let event = |position, cumulative, disposition| {
            Event::Settle(Settle {
                covers: Coverage {
                    scope: scope.into(),
                    position,
                    cumulative,
                },
                disposition,
                handle: None,
                awaits_reply: false,
            })
        };
        let events = match each.last() {
            Some(&(highest, disposition)) if each.iter().all(|one| one.1 == disposition) => {
                // Tag 0 also covers what is delivered while its frame is held, but not what is
                // delivered between it and a commit.
                let deferred = self.transaction.is_some();
                let position = if deferred { highest } else { last };
                vec![event(position, multiple, disposition)]
            }
            _ => each.iter().map(|one| event(one.0, false, one.1)).collect(),
        };
        if let Some(transaction) = &mut self.transaction {
            transaction.settled.extend(settled);
        }
        self.defer(events)
    }

    /// Returns the events that take effect now, and keeps those that wait for a commit.
    pub fn defer(&mut self, events: Vec<Event>) -> Vec<Event> {
        let Some(transaction) = &mut self.transaction else {
            return events;
        };
        for event in events {
            if let Event::Publish { content, .. } = &event {
                transaction.bytes += content.body.len() + content.metadata.len();
            }
            transaction.events.push(event);
        }
        Vec::new()
    }

    pub fn is_transactional(&self) -> bool {
        self.transaction.is_some()
    }

    pub fn select(&mut self) {
        self.transaction.get_or_insert_default();
    }

    pub fn commit(&mut self) -> Vec<Event> {
        self.end_transaction().events
    }

    pub fn roll_back(&mut self) {
        let undone = self.end_transaction().settled;
        self.open.extend(undone);
    }

    /// A channel stays transactional, so the next transaction starts at once.
    fn end_transaction(&mut self) -> Transaction {
        let ended = self.transaction.as_mut().map(std::mem::take);
        ended.unwrap_or_default()
    }
}

impl Open {
    fn disposition(&self, answer: Answer, topology: &Topology) -> Disposition {
        match answer {
            Answer::Ack => Disposition::Ack,
            Answer::Return => Disposition::Retry { delayed: false },
            Answer::Requeue if !topology.is_last_try(&self.queue, self.returns) => {
                Disposition::Retry { delayed: false }
            }
            Answer::Requeue | Answer::Reject => {
                Disposition::Reject(topology.dead_letter_fate(&self.queue, &self.routing_key))
            }
        }
    }
}
