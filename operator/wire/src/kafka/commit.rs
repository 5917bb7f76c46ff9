//! Offset commits, plain and in transactions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::reader::{Reader, Result, within_limit};
use super::readers::{Readers, without_group};
use super::topic::Partition;
use crate::{Coverage, Disposition, Event, Settle};

pub(super) fn read_request(
    body: &mut Reader,
    readers: &Readers,
    events: &mut Vec<Event>,
) -> Result<Vec<Coverage>> {
    let group = body.name()?;
    body.skip(4)?; // generation
    body.skip_string()?; // member
    if body.version >= 7 {
        body.skip_string()?; // instance
    }
    if body.version <= 4 {
        body.skip(8)?; // retention
    }
    let offsets = read_offsets(body, 6, |topic| readers.suffix(topic, &group))?;
    events.extend(offsets.iter().map(settle));
    Ok(offsets)
}

pub(super) fn read_response(
    offsets: Vec<Coverage>,
    body: &mut Reader,
    events: &mut Vec<Event>,
) -> Result<()> {
    body.skip_since(3, 4)?; // throttle time
    let scopes = read_accepted(body)?;
    events.extend(offsets.into_iter().map(|covers| Event::SettleReply {
        accepted: scopes.contains(without_group(&covers.scope)),
        covers,
    }));
    Ok(())
}

/// The offsets that a `TxnOffsetCommit` stages, or that an `EndTxn` commits.
#[derive(Debug)]
pub(super) struct Transactional {
    pub id: Arc<str>,
    pub offsets: Vec<Coverage>,
}

/// A `TxnOffsetCommit`, which settles nothing until its transaction commits.
pub(super) fn read_staging(body: &mut Reader, readers: &Readers) -> Result<Transactional> {
    let (id, group) = (body.name()?, body.name()?);
    body.skip(10)?; // producer, its epoch
    if body.version >= 3 {
        body.skip(4)?; // generation
        body.skip_string()?; // member
        body.skip_string()?; // instance
    }
    let offsets = read_offsets(body, 2, |topic| readers.suffix(topic, &group))?;
    Ok(Transactional { id, offsets })
}

/// The offsets that the broker holds for each open transaction, by scope.
#[derive(Debug, Default)]
pub(super) struct Transactions(HashMap<Arc<str>, BTreeMap<String, Coverage>>);

impl Transactions {
    pub fn read_staged(&mut self, staging: Transactional, body: &mut Reader) -> Result<()> {
        body.skip(4)?; // throttle time
        let scopes = read_accepted(body)?;
        for covers in staging.offsets {
            if scopes.contains(without_group(&covers.scope)) {
                let staged = self.0.entry(staging.id.clone()).or_default();
                staged.insert(covers.scope.clone(), covers);
            }
        }
        let staged = self.0.values().map(BTreeMap::len).sum();
        within_limit(staged, "offsets in open transactions")
    }

    /// Reads an `EndTxn`, and whether it commits.
    pub fn read_end(
        &self,
        body: &mut Reader,
        events: &mut Vec<Event>,
    ) -> Result<(Transactional, bool)> {
        let id = body.name()?;
        body.skip(10)?; // producer, its epoch
        let commits = body.i8()? != 0;
        let staged = self.0.get(&id).filter(|_| commits).into_iter().flatten();
        let offsets: Vec<_> = staged.map(|(_, covers)| covers.clone()).collect();
        events.extend(offsets.iter().map(settle));
        Ok((Transactional { id, offsets }, commits))
    }

    pub fn end(&mut self, ending: Transactional, accepted: bool, events: &mut Vec<Event>) {
        // After a refusal the client may try again.
        if accepted {
            self.0.remove(&ending.id);
        }
        let reply = |covers| Event::SettleReply { covers, accepted };
        events.extend(ending.offsets.into_iter().map(reply));
    }

    pub fn abort(&mut self, id: &str) {
        self.0.remove(id);
    }
}

fn settle(covers: &Coverage) -> Event {
    Event::Settle(Settle {
        covers: covers.clone(),
        disposition: Disposition::Ack,
        handle: None,
        awaits_reply: true,
    })
}

/// A committed offset names the next record, so 0 covers nothing and is left out.
fn read_offsets(
    body: &mut Reader,
    epoch_since: i16,
    suffix: impl Fn(&Arc<str>) -> String,
) -> Result<Vec<Coverage>> {
    let mut offsets = Vec::new();
    body.structures(|entry| {
        let topic = entry.name()?;
        entry.structures(|entry| {
            let partition = Partition::read(&topic, entry)?;
            if let Ok(position) = u64::try_from(entry.i64()?.saturating_sub(1)) {
                offsets.push(Coverage {
                    scope: partition.scope() + &suffix(&topic),
                    position,
                    cumulative: true,
                });
            }
            entry.skip_since(epoch_since, 4)?;
            entry.skip_string() // metadata
        })
    })?;
    Ok(offsets)
}

/// The scopes for which a response has no error.
fn read_accepted(body: &mut Reader) -> Result<HashSet<String>> {
    let mut scopes = HashSet::new();
    body.structures(|entry| {
        let topic = entry.name()?;
        entry.structures(|entry| {
            let partition = Partition::read(&topic, entry)?;
            if entry.i16()? == 0 {
                scopes.insert(partition.scope());
            }
            Ok(())
        })
    })?;
    Ok(scopes)
}
