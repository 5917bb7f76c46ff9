//! Which process is which member of a group, and what it is assigned, under both protocols.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Kafka;
use super::reader::{Reader, Result, within_limit};
use super::topic::TopicId;
use crate::ProcessId;

/// A name under which a process is or was in a group, as `LeaveGroup` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// A member id.
    Member(String),
    /// The `group.instance.id` of a static member.
    Instance(String),
}

/// The new protocol may assign a topic by its id before any `Metadata` has named it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Name(Arc<str>),
    Id(TopicId),
}

#[derive(Debug)]
pub(super) struct Assignment {
    pub partitions: Vec<(Topic, i32)>,
    /// On the dialect's clock.
    pub since: u64,
}

#[derive(Debug)]
pub(super) struct Member {
    pub process: ProcessId,
    /// `None` while it joins.
    pub assignment: Option<Assignment>,
    /// All of which it has ever had a partition.
    pub topics: BTreeSet<Topic>,
}

/// Who sent a request to a group's coordinator.
#[derive(Debug)]
pub(super) struct Caller {
    process: ProcessId,
    pub group: Arc<str>,
    /// Empty until the broker hands one out.
    pub member: Arc<str>,
}

impl Caller {
    pub fn is_new(&self) -> bool {
        self.member.is_empty()
    }

    /// A `Heartbeat` starts as a `SyncGroup` does.
    pub fn read_sync(process: ProcessId, body: &mut Reader) -> Result<Self> {
        let (group, _generation, member) = (body.name()?, body.i32()?, body.name()?);
        Ok(Self {
            process,
            group,
            member,
        })
    }
}

/// A group, and a member's or an instance's id in it.
type Key = (Arc<str>, Arc<str>);

/// Members are never forgotten: only the broker knows which of them it still counts on.
#[derive(Debug, Default)]
pub(super) struct Groups {
    pub members: BTreeMap<Key, Member>,
    /// The groups that have seen the protocol of KIP-848.
    pub consumer_protocol: BTreeSet<Arc<str>>,
    /// Who last joined as each static member.
    instances: BTreeMap<Key, ProcessId>,
}

impl Kafka {
    /// Every group that `process` has tried to join, with each name that it has had there.
    pub fn identities(&self, process: ProcessId) -> BTreeMap<String, Vec<Identity>> {
        let members = (self.groups.members.iter())
            .filter(|(_, member)| member.process == process)
            .map(|((group, id), _)| (group, Identity::Member(id.to_string())));
        let instances = (self.groups.instances.iter())
            .filter(|(_, holder)| **holder == process)
            .map(|((group, id), _)| (group, Identity::Instance(id.to_string())));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (group, identity) in members.chain(instances) {
            groups.entry(group.to_string()).or_default().push(identity);
        }
        groups
    }
}

impl Groups {
    pub fn has_joined(&self, process: ProcessId) -> bool {
        (self.members.values()).any(|member| member.process == process)
    }

    pub fn read_join(&mut self, process: ProcessId, body: &mut Reader) -> Result<Caller> {
        let group = body.name()?;
        body.skip(4)?; // session timeout
        body.skip_since(1, 4)?; // rebalance timeout
        let caller = Caller {
            process,
            group,
            member: body.name()?,
        };
        if body.version >= 5 {
            self.claim(&caller, body.name()?)?;
        }
        self.assign(&caller, None)?;
        Ok(caller)
    }

    /// Even a refusal can hand out an id, for which the group then waits (`MEMBER_ID_REQUIRED`).
    pub fn read_joined(&mut self, mut caller: Caller, body: &mut Reader) -> Result<()> {
        body.skip_since(2, 4)?; // throttle time
        body.skip(6)?; // error, generation
        if body.version >= 7 {
            body.skip_string()?; // type of protocol
        }
        body.skip_string()?; // protocol
        body.skip_string()?; // leader
        body.skip_since(9, 1)?; // whether the leader skips assigning
        caller.member = body.name()?;
        self.assign(&caller, None)
    }

    pub fn read_synced(&mut self, caller: Caller, body: &mut Reader, since: u64) -> Result<()> {
        body.skip_since(1, 4)?; // throttle time
        if body.i16()? != 0 {
            return Ok(());
        }
        if body.version >= 5 {
            body.skip_string()?; // type of protocol
            body.skip_string()?; // protocol
        }
        // A member with nothing gets no bytes, and a group of another kind has its own layout.
        let partitions = read_classic_assignment(body.bytes()?).unwrap_or_default();
        self.assign(&caller, Some(Assignment { partitions, since }))
    }

    pub fn read_heartbeat(&mut self, process: ProcessId, body: &mut Reader) -> Result<Caller> {
        let caller = Caller {
            process,
            group: body.name()?,
            member: body.name()?,
        };
        // Zero joins, and less leaves.
        if body.i32()? <= 0 {
            self.claim(&caller, body.name()?)?;
            self.assign(&caller, None)?;
        }
        self.consumer_protocol.insert(caller.group.clone());
        within_limit(self.consumer_protocol.len(), "groups")?;
        Ok(caller)
    }

    pub fn read_heartbeat_reply(
        &mut self,
        mut caller: Caller,
        body: &mut Reader,
        since: u64,
    ) -> Result<()> {
        body.skip(4)?; // throttle time
        if body.i16()? != 0 {
            return Ok(());
        }
        body.skip_string()?; // error
        let member = body.name()?;
        if caller.member.is_empty() {
            caller.member = member;
            self.assign(&caller, None)?;
        }
        body.skip(8)?; // member's epoch, interval
        if body.i8()? != 1 {
            return Ok(()); // the assignment stands
        }
        let mut partitions = Vec::new();
        body.structures(|entry| read_indexes(Topic::Id(entry.fixed()?), entry, &mut partitions))?;
        self.assign(&caller, Some(Assignment { partitions, since }))
    }

    fn claim(&mut self, caller: &Caller, instance: Arc<str>) -> Result<()> {
        if !instance.is_empty() {
            (self.instances).insert((caller.group.clone(), instance), caller.process);
        }
        within_limit(self.instances.len(), "static group members")
    }

    fn assign(&mut self, caller: &Caller, assignment: Option<Assignment>) -> Result<()> {
        if caller.member.is_empty() {
            return Ok(());
        }
        let key = (caller.group.clone(), caller.member.clone());
        let member = self.members.entry(key).or_insert(Member {
            process: caller.process,
            assignment: None,
            topics: BTreeSet::new(),
        });
        let partitions = assignment.iter().flat_map(|new| &new.partitions);
        (member.topics).extend(partitions.map(|(topic, _)| topic.clone()));
        member.process = caller.process;
        member.assignment = assignment;
        let size = |member: &Member| {
            let assigned = member.assignment.as_ref();
            1 + member.topics.len() + assigned.map_or(0, |held| held.partitions.len())
        };
        let total = self.members.values().map(size).sum();
        within_limit(total, "group members and assigned partitions")
    }
}

fn read_classic_assignment(bytes: &[u8]) -> Result<Vec<(Topic, i32)>> {
    let mut assignment = Reader::new(bytes);
    assignment.skip(2)?; // version
    let mut partitions = Vec::new();
    assignment.values(|entry| read_indexes(Topic::Name(entry.name()?), entry, &mut partitions))?;
    Ok(partitions)
}

fn read_indexes(topic: Topic, entry: &mut Reader, into: &mut Vec<(Topic, i32)>) -> Result<()> {
    entry.values(|index| {
        into.push((topic.clone(), index.i32()?));
        Ok(())
    })
}
