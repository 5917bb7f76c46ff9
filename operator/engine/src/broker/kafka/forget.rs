//! Makes a partition as good as new: it has no records, and no group has an offset there.

use anyhow::{Context, Result};
use kafka_protocol::messages::delete_records_request::{
    DeleteRecordsPartition, DeleteRecordsTopic,
};
use kafka_protocol::messages::offset_delete_request::{
    OffsetDeleteRequestPartition, OffsetDeleteRequestTopic,
};
use kafka_protocol::messages::{DeleteRecordsRequest, OffsetDeleteRequest};

use super::control::check;
use super::produce::TIMEOUT_MS;
use super::socket::{Sockets, name};

/// In place of an offset, stands for the end of the log.
const ALL: i64 = -1;

/// Without this, a reader that starts at the earliest offset would get every earlier message again.
pub(super) async fn records(sockets: &Sockets, topic: &str, index: i32) -> Result<()> {
    let partition = DeleteRecordsPartition::default()
        .with_partition_index(index)
        .with_offset(ALL);
    let wanted = DeleteRecordsTopic::default()
        .with_name(name(topic))
        .with_partitions(vec![partition]);
    let request = DeleteRecordsRequest::default()
        .with_topics(vec![wanted])
        .with_timeout_ms(TIMEOUT_MS);
    let deleted = sockets.call(2, request).await?.topics;
    (deleted.iter().flat_map(|topic| &topic.partitions))
        .try_for_each(|partition| check(partition.error_code))
        .with_context(|| {
            format!(
                "emptying a partition of {topic}; if it is compacted, list FirstMessage in skip"
            )
        })
}

/// The group must have no members.
pub(super) async fn offset(sockets: &Sockets, group: &str, topic: &str, index: i32) -> Result<()> {
    let partition = OffsetDeleteRequestPartition::default().with_partition_index(index);
    let wanted = OffsetDeleteRequestTopic::default()
        .with_name(name(topic))
        .with_partitions(vec![partition]);
    let request = OffsetDeleteRequest::default()
        .with_group_id(name(group))
        .with_topics(vec![wanted]);
    let deleted = sockets.call(0, request).await?;
    let partitions = deleted.topics.iter().flat_map(|topic| &topic.partitions);
    (partitions.map(|partition| partition.error_code))
        .chain([deleted.error_code])
        .try_for_each(check)
        .with_context(|| format!("deleting an offset of the group {group}"))
}
