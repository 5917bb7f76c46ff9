//! Follows one member through a rebalance, to the frame with which it loses a partition.
//!
//! An eager member gives up all of them when a heartbeat tells it of the rebalance. A cooperative one
//! gives up only those that are missing from its next assignment. Which those are is the choice of
//! the group's leader and nothing that the broker checks, so here the partition is taken out of it.

use std::sync::Arc;

use super::Kafka;
use super::failure::{array, count, framed};
use super::group::Caller;
use super::reader::{Reader, Result};
use super::readers::without_group;
use super::topic::Partition;
use crate::{Event, Frame, Handling, ProcessId};

const REBALANCE_IN_PROGRESS: i16 = 27;

/// The member that is to lose a partition.
#[derive(Debug)]
pub(super) struct Loser {
    group: Arc<str>,
    member: Arc<str>,
    partition: Partition,
    is_cooperative: bool,
    has_rejoined: bool,
}

impl Loser {
    fn is(&self, caller: &Caller) -> bool {
        self.group == caller.group && self.member == caller.member
    }
}

impl Kafka {
    /// Under the protocol of KIP-848 the broker assigns, and cannot be made to move one partition.
    pub(super) fn ways_to_revoke(&self) -> &'static [&'static str] {
        match self.groups.consumer_protocol.is_empty() {
            true => &["rebalance"],
            false => &[],
        }
    }

    /// Has the next rebalance of `group`, which uses this `assignor`, take the partition of a
    /// [scope](crate::Receipt::scope) from `process`. False if it does not have that.
    pub fn expect_rebalance(
        &mut self,
        process: ProcessId,
        scope: &str,
        group: &str,
        assignor: &str,
    ) -> bool {
        self.loser = self.holder(process, scope, group, assignor);
        self.loser.is_some()
    }

    fn holder(
        &self,
        process: ProcessId,
        scope: &str,
        group: &str,
        assignor: &str,
    ) -> Option<Loser> {
        let (topic, index) = without_group(scope).rsplit_once('/')?;
        let index = index.parse().ok()?;
        let members = self.groups.members.iter();
        let holders = members.filter(|((own, _), member)| {
            let mut assigned = member.assignment.iter().flat_map(|all| &all.partitions);
            **own == *group
                && member.process == process
                && assigned.any(|(name, at)| *at == index && self.names(name, topic))
        });
        // A process that was thrown out of the group has come back under a new id.
        let ((group, member), _) =
            holders.max_by_key(|(_, member)| Some(member.assignment.as_ref()?.since))?;
        Some(Loser {
            group: group.clone(),
            member: member.clone(),
            partition: Partition {
                topic: topic.into(),
                index,
            },
            is_cooperative: assignor.contains("cooperative"),
            has_rejoined: false,
        })
    }

    /// Reads the response to a `Heartbeat`.
    pub(super) fn read_beat(
        &mut self,
        caller: &Caller,
        body: &mut Reader,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        body.skip_since(1, 4)?; // throttle time
        let is_news = body.i16()? == REBALANCE_IN_PROGRESS;
        let told = (self.loser).take_if(|one| is_news && one.is(caller) && !one.is_cooperative);
        events.extend(told.map(|_| Event::Revoked));
        Ok(())
    }

    /// Reads the rest of a `JoinGroup`. A member that does not claim the partition has given it up
    /// already, whatever its assignor is called.
    pub(super) fn read_rejoin(&mut self, caller: &Caller, body: &mut Reader) -> Option<Event> {
        let loser = self.loser.as_mut().filter(|one| one.is(caller))?;
        loser.has_rejoined = true;
        let keeps_it = loser.is_cooperative && claims(body, &loser.partition) == Ok(true);
        self.loser.take_if(|_| !keeps_it).map(|_| Event::Revoked)
    }

    /// Reads the response to a `SyncGroup`. `body` reads `message`.
    pub(super) fn read_assigned(
        &mut self,
        caller: Caller,
        message: &[u8],
        body: &mut Reader,
        frame: &mut Frame,
    ) -> Result<()> {
        let loser = (self.loser.as_ref()).filter(|one| one.is(&caller) && one.has_rejoined);
        let edited = loser.and_then(|one| without(message, body.clone(), &one.partition).ok()?);
        let Some(edited) = edited else {
            return self.groups.read_synced(caller, body, self.clock);
        };
        let mut reader = body.clone();
        reader.rest = &edited[message.len() - body.rest.len()..];
        self.groups.read_synced(caller, &mut reader, self.clock)?;
        self.loser = None;
        frame.events.push(Event::Revoked);
        frame.handling = Handling::Replace(edited);
        Ok(())
    }
}

/// Whether a join lists the partition among those that its member still has.
fn claims(body: &mut Reader, partition: &Partition) -> Result<bool> {
    let mut is_claimed = false;
    body.skip_string()?; // type of protocol
    body.structures(|protocol| {
        protocol.skip_string()?; // name
        let mut subscription = Reader::new(protocol.bytes()?);
        if subscription.i16()? < 1 {
            return Ok(());
        }
        subscription.values(Reader::skip_string)?; // topics
        subscription.bytes()?; // the assignor's own data
        subscription.values(|entry| {
            let topic = entry.name()?;
            entry.values(|index| {
                is_claimed |= Partition::read(&topic, index)? == *partition;
                Ok(())
            })
        })
    })?;
    Ok(is_claimed)
}

/// The response with a partition taken out of its assignment, or `None` if it is a refusal.
fn without(message: &[u8], mut body: Reader, partition: &Partition) -> Result<Option<Vec<u8>>> {
    body.skip_since(1, 4)?; // throttle time
    if body.i16()? != 0 {
        return Ok(None);
    }
    if body.version >= 5 {
        body.skip_string()?; // type of protocol
        body.skip_string()?; // protocol
    }
    let head = &message[4..message.len() - body.rest.len()];
    let mut old = Reader::new(body.bytes()?);
    let mut new = old.take(2)?.to_vec(); // version
    let mut topics = Vec::new();
    old.values(|entry| {
        let (topic, mut kept) = (entry.name()?, Vec::new());
        entry.values(|index| {
            let one = Partition::read(&topic, index)?;
            kept.extend((one != *partition).then(|| one.index.to_be_bytes().to_vec()));
            Ok(())
        })?;
        let length = (topic.len() as u16).to_be_bytes();
        let entry = || [&length[..], topic.as_bytes(), &array(&kept, false)].concat();
        topics.extend((!kept.is_empty()).then(entry));
        Ok(())
    })?;
    new.extend(array(&topics, false));
    new.extend(old.rest);
    let length = count(new.len(), body.flexible);
    Ok(Some(framed(&[head, &length, &new, body.rest].concat())))
}
