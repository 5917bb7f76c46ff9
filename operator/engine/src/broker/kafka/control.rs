//! What the engine asks of groups and logs.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail};
use collider_wire::kafka::{Group, Identity, Roster};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::leave_group_request::MemberIdentity;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, DescribeGroupsRequest, FindCoordinatorRequest,
    InitProducerIdRequest, LeaveGroupRequest, ListOffsetsRequest, MetadataRequest,
    OffsetCommitRequest, OffsetFetchRequest,
};
use kafka_protocol::protocol::StrBytes;

use super::socket::{Sockets, name};

/// Only asked about, never created.
const PROBE_GROUP: &str = "collider";
/// In place of a timestamp, asks for the end of the log.
const LATEST: i64 = -1;
/// In place of a generation, commits from outside the group.
const NO_GENERATION: i32 = -1;

/// The engine opens no transaction, so any that the broker allows will do.
const TRANSACTION_TIMEOUT_MS: i32 = 1;

pub(super) struct Control(Sockets);

impl Control {
    pub fn new(address: SocketAddr) -> Self {
        Self(Sockets::new(address))
    }

    pub fn sockets(&self) -> &Sockets {
        &self.0
    }

    /// The first lookup makes the broker create its offsets topic, which takes a while.
    pub async fn check_coordinator(&self) -> Result<()> {
        let find = FindCoordinatorRequest::default().with_key(name(PROBE_GROUP));
        let found = self.0.call(3, find).await?;
        check(found.error_code).context("Kafka has no group coordinator yet")?;
        let fetch = OffsetFetchRequest::default()
            .with_group_id(name(PROBE_GROUP))
            .with_topics(None);
        let fetched = self.0.call(7, fetch).await?;
        check(fetched.error_code).context("Kafka's group coordinator is not ready yet")
    }

    /// How many partitions a topic has, which is at least one, or `None` if there is no such topic.
    pub async fn partitions(&self, topic: &str) -> Result<Option<i32>> {
        let wanted = MetadataRequestTopic::default().with_name(Some(name(topic)));
        let request = MetadataRequest::default()
            .with_topics(Some(vec![wanted]))
            .with_allow_auto_topic_creation(false);
        let found = self.0.call(9, request).await?.topics.pop();
        let count = found.map_or(0, |topic| topic.partitions.len());
        Ok(Some(i32::try_from(count)?).filter(|count| *count > 0))
    }

    /// `None` while the coordinator is loading.
    pub async fn describe(&self, group: &Group) -> Result<Option<Roster>> {
        let ids = vec![name(&group.id)];
        let context = || format!("describing the Kafka group {}", group.id);
        if group.consumer_protocol {
            let request = ConsumerGroupDescribeRequest::default().with_group_ids(ids.clone());
            let found = self.0.call(0, request).await?.groups.pop();
            let found = found.with_context(context)?;
            // To this request, a group that has gone back to the classic protocol does not exist.
            if found.error_code != ResponseError::GroupIdNotFound.code() {
                let members = found.members.iter().map(|member| &member.member_id);
                return roster(found.error_code, &found.group_state, members).with_context(context);
            }
        }
        let request = DescribeGroupsRequest::default().with_groups(ids);
        let found = self.0.call(5, request).await?.groups.pop();
        let found = found.with_context(context)?;
        let members = found.members.iter().map(|member| &member.member_id);
        roster(found.error_code, &found.group_state, members).with_context(context)
    }

    /// Removes whichever of these are in the group. False while the coordinator is loading.
    pub async fn evict(&self, group: &str, identities: &[Identity]) -> Result<bool> {
        let members = identities.iter().map(|identity| match identity {
            Identity::Member(id) => MemberIdentity::default().with_member_id(name(id)),
            Identity::Instance(id) => {
                MemberIdentity::default().with_group_instance_id(Some(name(id)))
            }
        });
        let request = LeaveGroupRequest::default()
            .with_group_id(name(group))
            .with_members(members.collect());
        let left = self.0.call(4, request).await?;
        let gone = [
            ResponseError::UnknownMemberId,
            ResponseError::FencedInstanceId,
            ResponseError::GroupIdNotFound,
        ];
        let codes = (left.members.iter().map(|member| member.error_code))
            .chain([left.error_code])
            .filter(|code| gone.iter().all(|error| error.code() != *code));
        done(codes).with_context(|| format!("evicting members of the Kafka group {group}"))
    }

    /// Takes a transactional id, which aborts its open transaction. False until that is done.
    pub async fn fence(&self, id: &str) -> Result<bool> {
        let request = InitProducerIdRequest::default()
            .with_transactional_id(Some(name(id)))
            .with_transaction_timeout_ms(TRANSACTION_TIMEOUT_MS);
        let code = self.0.call(4, request).await?.error_code;
        let is_aborting = code == ResponseError::ConcurrentTransactions.code();
        Ok(!is_aborting
            && done([code]).with_context(|| format!("aborting the transaction {id}"))?)
    }

    /// Each partition with the offset that its next record will get.
    pub async fn end_offsets(&self, topic: &str) -> Result<Vec<(i32, i64)>> {
        let partitions = (0..self.partitions(topic).await?.unwrap_or(0)).map(|index| {
            ListOffsetsPartition::default()
                .with_partition_index(index)
                .with_timestamp(LATEST)
        });
        let wanted = ListOffsetsTopic::default()
            .with_name(name(topic))
            .with_partitions(partitions.collect());
        let request = ListOffsetsRequest::default()
            .with_replica_id((-1).into())
            .with_topics(vec![wanted]);
        let listed = self.0.call(6, request).await?.topics;
        (listed.iter().flat_map(|topic| &topic.partitions))
            .map(|end| check(end.error_code).map(|()| (end.partition_index, end.offset)))
            .collect::<Result<_>>()
            .with_context(|| format!("finding the end of the topic {topic}"))
    }

    /// Commits for a group with no members. False while the coordinator is loading.
    pub async fn commit(&self, group: &str, topic: &str, offsets: &[(i32, i64)]) -> Result<bool> {
        let partitions = offsets.iter().map(|(index, offset)| {
            OffsetCommitRequestPartition::default()
                .with_partition_index(*index)
                .with_committed_offset(*offset)
        });
        let offsets = OffsetCommitRequestTopic::default()
            .with_name(name(topic))
            .with_partitions(partitions.collect());
        let request = OffsetCommitRequest::default()
            .with_group_id(name(group))
            .with_generation_id_or_member_epoch(NO_GENERATION)
            .with_topics(vec![offsets]);
        let committed = self.0.call(8, request).await?.topics;
        let partitions = committed.iter().flat_map(|topic| &topic.partitions);
        let codes: Vec<_> = partitions.map(|partition| partition.error_code).collect();
        // A member that the engine never learned of has to expire first.
        if codes.contains(&ResponseError::UnknownMemberId.code()) {
            return Ok(false);
        }
        done(codes).with_context(|| format!("skipping the group {group} to the end of {topic}"))
    }
}

fn roster<'a>(
    code: i16,
    state: &str,
    members: impl Iterator<Item = &'a StrBytes>,
) -> Result<Option<Roster>> {
    Ok(done([code])?.then(|| Roster {
        stable: state == "Stable",
        members: members.map(|id| id.to_string()).collect(),
    }))
}

pub(super) fn check(code: i16) -> Result<()> {
    match ResponseError::try_from_code(code) {
        None => Ok(()),
        Some(error) => bail!("the broker answered {error}"),
    }
}

/// Whether all went well. False if asking again will help.
fn done(codes: impl IntoIterator<Item = i16>) -> Result<bool> {
    for code in codes {
        if ResponseError::try_from_code(code).is_some_and(|error| error.is_retriable()) {
            return Ok(false);
        }
        check(code)?;
    }
    Ok(true)
}
