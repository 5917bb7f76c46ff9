//! Whether a record published now is sure to reach a replica.

use std::collections::BTreeSet;

use super::group::{Member, Topic};
use super::topic::Partition;
use super::{Asked, Connection, Kafka};
use crate::ProcessId;

/// A consumer group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Its `group.id`.
    pub id: String,
    /// Whether a member has used the protocol of KIP-848, for which the broker has its own
    /// request to describe a group.
    pub consumer_protocol: bool,
}

/// What the broker says of a group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    /// Whether no rebalance is under way.
    pub stable: bool,
    /// The member ids.
    pub members: Vec<String>,
}

/// What keeps a group from being ready.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    /// The process to blame, if it is one.
    pub process: Option<ProcessId>,
    /// A clause for people, whose subject is that process or else the consumer.
    pub why: String,
}

fn waiting<T>(process: Option<ProcessId>, why: String) -> Result<T, Waiting> {
    Err(Waiting { process, why })
}

impl Kafka {
    /// What is known of the group with this id.
    pub fn group(&self, id: &str) -> Group {
        Group {
            id: id.to_owned(),
            consumer_protocol: self.groups.consumer_protocol.contains(id),
        }
    }

    /// The ids of all groups that have ever been assigned a partition of `topic`.
    pub fn groups_reading(&self, topic: &str) -> Vec<String> {
        self.groups_where(topic, |_| true)
    }

    /// The groups in which these processes read `topic`. They must all be in each.
    pub fn groups_of(&self, processes: &[ProcessId], topic: &str) -> Result<Vec<Group>, Waiting> {
        let ids = self.groups_where(topic, |process| processes.contains(&process));
        let is_in_all = |process: &ProcessId| {
            let own = self.identities(*process);
            ids.iter().all(|id| own.contains_key(id))
        };
        match &ids[..] {
            [] => match processes.iter().find(|p| !self.groups.has_joined(**p)) {
                Some(absent) => waiting(Some(*absent), "has not joined a consumer group".into()),
                None => waiting(
                    None,
                    format!("has not been assigned a partition of the topic {topic}"),
                ),
            },
            [first, second, ..] if !processes.iter().any(is_in_all) => waiting(
                None,
                format!(
                    "reads the topic {topic} in more than one group ({first}, {second}), where \
                     all replicas must share one group.id"
                ),
            ),
            _ => Ok(ids.iter().map(|id| self.group(id)).collect()),
        }
    }

    /// Checks that `group` consists of these processes, is at rest, and fetches all `partitions`
    /// of `topic` from a position that was taken after the last assignment.
    pub fn check_ready(
        &self,
        processes: &[ProcessId],
        topic: &str,
        partitions: i32,
        group: &str,
        roster: &Roster,
    ) -> Result<(), Waiting> {
        let members: Vec<&Member> = (roster.members.iter())
            .filter_map(|id| self.groups.members.get(&(group.into(), id.as_str().into())))
            .filter(|member| processes.contains(&member.process))
            .collect();
        let absent = |process: &&ProcessId| members.iter().all(|m| m.process != **process);
        if let Some(process) = processes.iter().find(absent) {
            let why = format!("has no member in the group {group}");
            return waiting(Some(*process), why);
        }
        if members.len() < roster.members.len() {
            let why = format!("shares the group {group} with a member whose process is gone");
            return waiting(None, why);
        }
        if !roster.stable || members.iter().any(|member| member.assignment.is_none()) {
            return waiting(None, format!("is still rebalancing the group {group}"));
        }
        (0..partitions).try_for_each(|index| {
            let topic = topic.into();
            self.check_fetched(group, &members, &Partition { topic, index })
        })
    }

    fn check_fetched(
        &self,
        group: &str,
        members: &[&Member],
        partition: &Partition,
    ) -> Result<(), Waiting> {
        let Partition { topic, index } = partition;
        let owner = members.iter().find_map(|member| {
            let assignment = member.assignment.as_ref()?;
            (assignment.partitions.iter())
                .any(|(assigned, at)| at == index && self.names(assigned, topic))
                .then_some((member.process, assignment.since))
        });
        let Some((process, since)) = owner else {
            let why = format!("has not been assigned partition {index} of the topic {topic}");
            return waiting(None, why);
        };
        let is_alone = self.groups_where(topic, |own| own == process).len() < 2;
        let fetching = (self.connections.values())
            .filter(|connection| connection.process == process)
            .filter(|c| is_alone || self.readers.is_client(process, group, &c.client))
            .any(|connection| connection.fetched.get(partition) > Some(&since));
        if !fetching {
            let why = format!("is not fetching its partition {index} of the topic {topic}");
            return waiting(Some(process), why);
        }
        // Its answer would look like a delivery, although the client drops it.
        let has_old_fetch = |connection: &Connection| {
            members.iter().any(|one| one.process == connection.process)
                && connection.fetched.get(partition) < Some(&since)
                && connection.unanswered.iter().any(|request| {
                    matches!(&request.asked, Asked::Fetch(fetch) if fetch.offsets.contains_key(partition))
                })
        };
        if self.connections.values().any(has_old_fetch) {
            let why = format!("has a fetch open from before the rebalance of the group {group}");
            return waiting(None, why);
        }
        Ok(())
    }

    pub(super) fn groups_where(
        &self,
        topic: &str,
        counts: impl Fn(ProcessId) -> bool,
    ) -> Vec<String> {
        let groups: BTreeSet<_> = (self.groups.members.iter())
            .filter(|(_, member)| counts(member.process))
            .filter(|(_, member)| member.topics.iter().any(|had| self.names(had, topic)))
            .map(|((group, _), _)| group)
            .collect();
        groups.into_iter().map(|id| id.to_string()).collect()
    }

    pub(super) fn names(&self, topic: &Topic, name: &str) -> bool {
        match topic {
            Topic::Name(known) => **known == *name,
            Topic::Id(id) => self.topics.name(id).is_some_and(|known| **known == *name),
        }
    }
}
