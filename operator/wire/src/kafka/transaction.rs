//! Who has a transaction open, and whether the records in it come to count.
//!
//! Only a response ends a transaction, since the broker refuses the requests of a fenced producer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Kafka;
use super::commit::Transactional;
use super::reader::{Reader, Result, within_limit};
use crate::{Event, ProcessId};

/// All by transactional id.
#[derive(Debug, Default)]
pub(super) struct Producers {
    /// The process to which the broker has last given each.
    owners: BTreeMap<Arc<str>, ProcessId>,
    /// Those whose owner has a transaction open.
    open: BTreeSet<Arc<str>>,
    /// Those under which records wait for a transaction's end.
    staged: BTreeSet<Arc<str>>,
}

impl Producers {
    /// `process` has added something to a transaction.
    pub fn note_use(&mut self, process: ProcessId, id: &Arc<str>) {
        if self.owners.get(id) == Some(&process) {
            self.open.insert(id.clone());
        }
    }

    /// Reads the start of a `Produce`.
    pub fn read_produce(&mut self, process: ProcessId, mut body: Reader) -> Result<Option<Event>> {
        let id = body.name()?;
        if id.is_empty() {
            return Ok(None);
        }
        self.note_use(process, &id);
        let transaction = id.to_string();
        self.staged.insert(id);
        within_limit(self.staged.len(), "open transactions")?;
        Ok(Some(Event::Staged { transaction }))
    }

    fn conclude(&mut self, id: &str, committed: bool) -> Option<Event> {
        self.open.remove(id);
        self.staged.remove(id).then(|| Event::Concluded {
            transaction: id.into(),
            committed,
        })
    }
}

impl Kafka {
    /// The transactional ids under which `process` has a transaction open.
    pub fn open_transactions(&self, process: ProcessId) -> Vec<String> {
        let Producers { owners, open, .. } = &self.producers;
        let own = open.iter().filter(|id| owners.get(*id) == Some(&process));
        own.map(|id| id.to_string()).collect()
    }

    /// Notes that someone outside the relay has taken this transactional id.
    pub fn note_fenced(&mut self, id: &str) {
        self.producers.owners.remove(id);
        self.producers.open.remove(id);
        self.transactions.abort(id);
    }

    pub(super) fn read_ended(
        &mut self,
        ending: Transactional,
        commits: bool,
        body: &mut Reader,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let accepted = is_accepted(body)?;
        if accepted {
            events.extend(self.producers.conclude(&ending.id, commits));
        }
        self.transactions.end(ending, accepted, events);
        Ok(())
    }

    /// `InitProducerId` aborts whatever was open under the same id. An idempotent producer has none.
    pub(super) fn read_restarted(
        &mut self,
        process: ProcessId,
        id: Arc<str>,
        body: &mut Reader,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        if is_accepted(body)? && !id.is_empty() {
            events.extend(self.producers.conclude(&id, false));
            self.transactions.abort(&id);
            self.producers.owners.insert(id, process);
        }
        within_limit(self.producers.owners.len(), "transactional ids")
    }
}

fn is_accepted(body: &mut Reader) -> Result<bool> {
    body.skip(4)?; // throttle time
    Ok(body.i16()? == 0)
}
