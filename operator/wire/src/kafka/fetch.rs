//! `Fetch`: what the consumer asks for, and the deliveries that come back.

use std::collections::HashMap;

use super::reader::{Reader, Result, malformed, within_limit};
use super::records::{Aborted, Batches};
use super::topic::Partition;
use super::{Connection, Kafka};
use crate::{Delivery, Event, Handling, ProcessId, Receipt, Unfollowable};

/// As many as a broker keeps by default.
const MOST_SESSIONS: usize = 1000;
const READ_COMMITTED: i8 = 1;
/// The longest that the broker keeps a fetch waiting for records.
const LONGEST_WAIT_MS: i32 = 50;

type Offsets = HashMap<Partition, i64>;

/// A request, together with what its session leaves unsaid.
#[derive(Debug)]
pub(super) struct Fetch {
    pub offsets: Offsets,
    committed_only: bool,
}

/// Fetch sessions by id, each with when it was last used. They outlive connections.
#[derive(Debug, Default)]
pub(super) struct Sessions(HashMap<i32, (u64, Offsets)>);

impl Sessions {
    fn keep(&mut self, id: i32, offsets: Offsets, now: u64) -> Result<()> {
        self.0.insert(id, (now, offsets));
        if self.0.len() > MOST_SESSIONS
            && let Some((&oldest, _)) = self.0.iter().min_by_key(|(_, (used, _))| used)
        {
            self.0.remove(&oldest);
        }
        let partitions = self.0.values().map(|(_, offsets)| offsets.len()).sum();
        within_limit(partitions, "partitions in fetch sessions")
    }
}

/// Has the broker answer an empty fetch sooner. Until it does, it misses a closed connection, and the
/// client cannot seek. A fetch that waits for more than the first record is left alone, as that would
/// get smaller batches.
pub(super) fn hurry(message: &[u8], mut body: Reader) -> Result<Handling> {
    body.skip(if body.version < 15 { 4 } else { 0 })?; // replica
    let at = message.len() - body.rest.len();
    let (wait, least_bytes) = (body.i32()?, body.i32()?);
    if wait <= LONGEST_WAIT_MS || least_bytes > 1 {
        return Ok(Handling::Forward);
    }
    let wait = LONGEST_WAIT_MS.to_be_bytes();
    Ok(Handling::Replace(
        [&message[..at], &wait, &message[at + 4..]].concat(),
    ))
}

impl Kafka {
    /// A process that asks for the records after this one.
    pub fn reader_beyond(&self, receipt: &Receipt) -> Option<ProcessId> {
        let is_beyond = |next: &i64| u64::try_from(*next).is_ok_and(|next| next > receipt.position);
        let mut all = self.connections.values();
        let found = all.find(|one| one.positions.get(&receipt.scope).is_some_and(is_beyond));
        found.map(|connection| connection.process)
    }

    pub(super) fn read_fetch(
        &mut self,
        connection: &mut Connection,
        body: &mut Reader,
    ) -> Result<Fetch> {
        if !self.groups.has_joined(connection.process) {
            return Err(Unfollowable(
                "the consumer fetches from Kafka without joining a group; subscribe with a \
                 group.id in place of assigning partitions"
                    .into(),
            ));
        }
        body.skip(if body.version < 15 { 16 } else { 12 })?; // replica, wait, least and most bytes
        let committed_only = body.i8()? == READ_COMMITTED;
        let has_sessions = body.version >= 7;
        let mut offsets = Offsets::new();
        if has_sessions {
            let (id, epoch) = (body.i32()?, body.i32()?);
            if epoch <= 0 {
                self.sessions.0.remove(&id); // a full request ends the session that it names
            } else if let Some((_, earlier)) = self.sessions.0.get(&id) {
                offsets.clone_from(earlier);
            }
        }
        body.structures(|entry| {
            let topic = self.topics.read_name(entry)?;
            self.topics.note_fetched(&topic)?;
            let group = self.attribute(connection.process, &connection.client, &topic)?;
            entry.structures(|entry| {
                let partition = Partition::read(&topic, entry)?;
                entry.skip_since(9, 4)?; // leader's epoch
                let offset = entry.i64()?;
                (connection.positions).insert(partition.scope() + &group, offset);
                offsets.insert(partition, offset);
                entry.skip_since(12, 4)?; // last fetched epoch
                entry.skip_since(5, 8)?; // start of the log
                entry.skip(4) // most bytes
            })
        })?;
        if has_sessions {
            body.structures(|forgotten| {
                let topic = self.topics.read_name(forgotten)?;
                forgotten.values(|index| {
                    offsets.remove(&Partition::read(&topic, index)?);
                    Ok(())
                })
            })?;
        }
        let asked = offsets
            .keys()
            .map(|partition| (partition.clone(), self.clock));
        connection.fetched.extend(asked);
        within_limit(connection.fetched.len(), "partitions")?;
        within_limit(connection.positions.len(), "partitions")?;
        Ok(Fetch {
            offsets,
            committed_only,
        })
    }

    pub(super) fn read_fetched(
        &mut self,
        connection: &mut Connection,
        fetch: Fetch,
        body: &mut Reader,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        body.skip(4)?; // throttle time
        body.skip_since(7, 2)?; // error
        let session = if body.version >= 7 { body.i32()? } else { 0 };
        let mut batches = Batches::default();
        body.structures(|entry| {
            let topic = self.topics.read_name(entry)?;
            entry.structures(|entry| {
                let partition = Partition::read(&topic, entry)?;
                if entry.i16()? != 0 {
                    // The position may be out of range, and about to be reset.
                    connection.fetched.remove(&partition);
                }
                entry.skip(16)?; // high watermark, last stable offset
                entry.skip_since(5, 8)?; // start of the log
                let mut aborted = read_aborted(entry)?;
                if !fetch.committed_only {
                    aborted.clear();
                }
                entry.skip_since(11, 4)?; // preferred replica
                let records = entry.bytes()?;
                if records.is_empty() {
                    return Ok(());
                }
                // Batches come whole, and the client drops what lies before its position.
                let from = *fetch.offsets.get(&partition).ok_or_else(malformed)?;
                let group = self.attribute(connection.process, &connection.client, &topic)?;
                batches.read(records, aborted, |offset, content, _| {
                    if let Some(position) = u64::try_from(offset).ok().filter(|_| offset >= from) {
                        events.push(Event::Delivery(Delivery {
                            source: format!("{topic}{group}"),
                            content,
                            receipt: Some(Receipt {
                                scope: partition.scope() + &group,
                                position,
                                connection_bound: false,
                                handle: None,
                            }),
                            redelivered: false,
                        }));
                    }
                })
            })
        })?;
        if session != 0 {
            self.sessions.keep(session, fetch.offsets, self.clock)?;
        }
        Ok(())
    }
}

fn read_aborted(entry: &mut Reader) -> Result<Vec<Aborted>> {
    let mut aborted = Vec::new();
    entry.structures(|transaction| {
        aborted.push(Aborted {
            producer: transaction.i64()?,
            first_offset: transaction.i64()?,
        });
        Ok(())
    })?;
    Ok(aborted)
}
