//! Creates topics and appends records.
//!
//! A request is sent again only after the broker has said that it did nothing. A repeat that the
//! producer caused would be blamed on the consumer.

use anyhow::{Context, Result, bail};
use bytes::{Bytes, BytesMut};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::create_topics_request::CreatableTopic;
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::{CreateTopicsRequest, ProduceRequest};
use kafka_protocol::records::{
    Compression, NO_PARTITION_LEADER_EPOCH, NO_PRODUCER_EPOCH, NO_PRODUCER_ID, NO_SEQUENCE, Record,
    RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use super::socket::{Sockets, name};
use crate::broker::seam::Outgoing;
use crate::waits::POLL;

/// How long the broker may work on a request. The caller's own deadline comes first.
pub(super) const TIMEOUT_MS: i32 = 600_000;
const ALL_REPLICAS: i16 = -1;

/// It is no error if the topic exists.
pub(super) async fn create_topic(sockets: &Sockets, topic: &str, partitions: i32) -> Result<()> {
    let wanted = CreatableTopic::default()
        .with_name(name(topic))
        .with_num_partitions(partitions)
        .with_replication_factor(1);
    let request = CreateTopicsRequest::default()
        .with_topics(vec![wanted])
        .with_timeout_ms(TIMEOUT_MS);
    let created = sockets.call(5, request).await?.topics.pop();
    let created = created.context("Kafka's answer names no topic")?;
    match ResponseError::try_from_code(created.error_code) {
        None | Some(ResponseError::TopicAlreadyExists) => Ok(()),
        Some(error) => bail!(
            "Kafka refused to create the topic {topic}: {}; check message.destination and \
             broker.topology.topics",
            (created.error_message).map_or(error.to_string(), |text| text.to_string())
        ),
    }
}

pub(super) async fn append(sockets: &Sockets, message: &Outgoing, partition: i32) -> Result<()> {
    let records = PartitionProduceData::default()
        .with_index(partition)
        .with_records(Some(batch(message)?));
    let topic = TopicProduceData::default()
        .with_name(name(&message.destination))
        .with_partition_data(vec![records]);
    let request = ProduceRequest::default()
        .with_acks(ALL_REPLICAS)
        .with_timeout_ms(TIMEOUT_MS)
        .with_topic_data(vec![topic]);
    loop {
        let topic = sockets.call(9, request.clone()).await?.responses.pop();
        let answer = topic.and_then(|mut topic| topic.partition_responses.pop());
        let code = answer
            .context("Kafka's answer names no partition")?
            .error_code;
        match ResponseError::try_from_code(code) {
            None => return Ok(()),
            // A partition that is new, or whose broker has restarted, has no leader for a moment.
            Some(ResponseError::NotLeaderOrFollower | ResponseError::UnknownTopicOrPartition) => {
                tokio::time::sleep(POLL).await;
            }
            Some(error) => bail!("the broker answered {error}"),
        }
    }
}

fn batch(message: &Outgoing) -> Result<Bytes> {
    let headers = message.headers.iter();
    let record = Record {
        transactional: false,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: NO_PARTITION_LEADER_EPOCH,
        producer_id: NO_PRODUCER_ID,
        producer_epoch: NO_PRODUCER_EPOCH,
        timestamp_type: TimestampType::Creation,
        offset: 0,
        sequence: NO_SEQUENCE,
        timestamp: jiff::Timestamp::now().as_millisecond(),
        key: message.key.clone().map(Bytes::from),
        value: Some(message.body.clone().into()),
        headers: (headers.map(|(key, value)| (name(key), Some(value.clone().into())))).collect(),
    };
    let options = RecordEncodeOptions {
        version: 2,
        compression: Compression::None,
    };
    let mut batch = BytesMut::new();
    RecordBatchEncoder::encode(&mut batch, [&record], &options)?;
    Ok(batch.freeze())
}
