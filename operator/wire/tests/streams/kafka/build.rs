//! Traffic from the `kafka-protocol` crate's encoders, which share no code with the dialect.

use bytes::Bytes;
use collider_wire::Direction::{ToClient, ToServer};
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Encodable, HeaderVersion, Request, StrBytes};
use kafka_protocol::records::{
    Compression, Record, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use crate::link::Script;

/// A message with these fields and defaults for the rest.
macro_rules! new {
    ($type:ty { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut message = <$type>::default();
        $(message.$field = $value;)*
        message
    }};
}
pub(crate) use new;

pub const TOPIC: &str = "payments";
pub const GROUP: &str = "shop";
pub const TOPIC_ID: &str = "0123456789abcdef0123456789abcdef";

pub fn name<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.into()).into()
}

/// A request and its response, in this version or the nearest that there is.
pub fn call<R: Request>(version: i16, request: R, response: R::Response) -> Script {
    let version = version.clamp(R::VERSIONS.min, R::VERSIONS.max);
    let (mut asked, mut answered) = (Vec::new(), Vec::new());
    let header = new!(RequestHeader {
        request_api_key: R::KEY,
        request_api_version: version,
        client_id: Some(name("client")),
    });
    (header.encode(&mut asked, R::header_version(version))).unwrap();
    request.encode(&mut asked, version).unwrap();
    let header_version = R::Response::header_version(version);
    (ResponseHeader::default().encode(&mut answered, header_version)).unwrap();
    response.encode(&mut answered, version).unwrap();
    let framed = |bytes: Vec<u8>| [(bytes.len() as u32).to_be_bytes().into(), bytes].concat();
    vec![(ToServer, framed(asked)), (ToClient, framed(answered))]
}

pub fn metadata(version: i16) -> Script {
    use metadata_response::*;
    let partition = new!(MetadataResponsePartition {
        replica_nodes: vec![1.into()]
    });
    let topic = new!(MetadataResponseTopic {
        name: Some(name(TOPIC)),
        topic_id: TOPIC_ID.parse().unwrap(),
        partitions: vec![partition; 2],
    });
    let response = new!(MetadataResponse {
        brokers: vec![new!(MetadataResponseBroker { host: name("host") })],
        topics: vec![topic],
    });
    call(version, MetadataRequest::default(), response)
}

pub fn join(version: i16, member: &str, instance: Option<&str>) -> Script {
    let request = new!(JoinGroupRequest {
        group_id: name(GROUP),
        group_instance_id: instance.map(name),
    });
    let response = new!(JoinGroupResponse {
        leader: name("leader"),
        member_id: name(member),
    });
    call(version, request, response)
}

pub fn sync(version: i16, member: &str, partitions: &[i32]) -> Script {
    let assigned = new!(consumer_protocol_assignment::TopicPartition {
        topic: name(TOPIC),
        partitions: partitions.into(),
    });
    let mut assignment = vec![0, 3];
    let layout = new!(ConsumerProtocolAssignment {
        assigned_partitions: vec![assigned]
    });
    layout.encode(&mut assignment, 3).unwrap();
    let request = new!(SyncGroupRequest {
        group_id: name(GROUP),
        member_id: name(member),
    });
    let response = new!(SyncGroupResponse {
        assignment: assignment.into()
    });
    call(version, request, response)
}

/// Joins under KIP-848, where version 0 leaves the id to the broker.
pub fn heartbeat(version: i16, member: &str, partitions: &[i32]) -> Script {
    use consumer_group_heartbeat_response::{Assignment, TopicPartitions};
    let request = new!(ConsumerGroupHeartbeatRequest {
        group_id: name(GROUP),
        member_id: name(if version == 0 { "" } else { member }),
    });
    let assigned = new!(TopicPartitions {
        topic_id: TOPIC_ID.parse().unwrap(),
        partitions: partitions.into(),
    });
    let response = new!(ConsumerGroupHeartbeatResponse {
        member_id: Some(name(member)),
        assignment: Some(new!(Assignment {
            topic_partitions: vec![assigned]
        })),
    });
    call(version, request, response)
}

pub fn record(offset: i64) -> Record {
    Record {
        transactional: false,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: 0,
        producer_id: 7,
        producer_epoch: 0,
        timestamp_type: TimestampType::Creation,
        offset,
        sequence: offset as i32,
        timestamp: 0,
        key: Some("key".into()),
        value: Some(format!("body {offset}").into()),
        headers: [(name("id"), Some(Bytes::from("42")))].into(),
    }
}

pub fn batches(compression: Compression, records: &[Record]) -> Vec<u8> {
    let mut bytes = bytes::BytesMut::new();
    let options = RecordEncodeOptions {
        version: 2,
        compression,
    };
    RecordBatchEncoder::encode(&mut bytes, records, &options).unwrap();
    bytes.into()
}

/// Asks for these partitions, each from its offset.
pub fn wanting(offsets: &[(i32, i64)]) -> FetchRequest {
    use fetch_request::*;
    let partition = |&(index, offset): &(i32, i64)| {
        new!(FetchPartition {
            partition: index,
            fetch_offset: offset
        })
    };
    let topic = new!(FetchTopic {
        topic: name(TOPIC),
        topic_id: TOPIC_ID.parse().unwrap(),
        partitions: offsets.iter().map(partition).collect(),
    });
    new!(FetchRequest {
        topics: vec![topic]
    })
}

/// Has nothing for partition 0, and these records for partition 1.
pub fn giving(records: Vec<u8>) -> FetchResponse {
    use fetch_response::*;
    let full = new!(PartitionData {
        partition_index: 1,
        records: Some(records.into()),
    });
    let topic = new!(FetchableTopicResponse {
        topic: name(TOPIC),
        topic_id: TOPIC_ID.parse().unwrap(),
        partitions: vec![PartitionData::default(), full],
    });
    new!(FetchResponse {
        responses: vec![topic]
    })
}

pub fn produce(version: i16, acks: i16) -> Script {
    use produce_request::*;
    let partition = new!(PartitionProduceData {
        records: Some(batches(Compression::None, &[record(0)]).into())
    });
    let topic = new!(TopicProduceData {
        name: name(TOPIC),
        topic_id: TOPIC_ID.parse().unwrap(),
        partition_data: vec![partition],
    });
    let request = new!(ProduceRequest {
        acks: acks,
        topic_data: vec![topic]
    });
    let mut script = call(version, request, ProduceResponse::default());
    script.truncate(if acks == 0 { 1 } else { 2 });
    script
}

/// Partitions 0, 1 and 2 commit the offsets 0, 8 and 3. The last is refused.
macro_rules! offsets {
    ($request:ty, $topic:ty, $partition:ty; $response:ty, $answer:ty, $outcome:ty) => {{
        let partitions = [(0, 0), (1, 8), (2, 3)].map(|(index, offset)| {
            new!($partition {
                partition_index: index,
                committed_offset: offset
            })
        });
        let outcomes = [(0, 0), (1, 0), (2, 25)].map(|(index, code)| {
            new!($outcome {
                partition_index: index,
                error_code: code
            })
        });
        let topic = new!($topic {
            name: name(TOPIC),
            partitions: partitions.into()
        });
        let answer = new!($answer {
            name: name(TOPIC),
            partitions: outcomes.into()
        });
        (
            new!($request {
                topics: vec![topic]
            }),
            new!($response {
                topics: vec![answer]
            }),
        )
    }};
}

pub fn commit(version: i16) -> Script {
    use offset_commit_request::*;
    use offset_commit_response::*;
    let (request, response) = offsets!(
        OffsetCommitRequest, OffsetCommitRequestTopic, OffsetCommitRequestPartition;
        OffsetCommitResponse, OffsetCommitResponseTopic, OffsetCommitResponsePartition
    );
    call(version, request.with_group_id(name(GROUP)), response)
}

pub fn commit_in_transaction(version: i16) -> Script {
    use txn_offset_commit_request::*;
    use txn_offset_commit_response::*;
    let (request, response) = offsets!(
        TxnOffsetCommitRequest, TxnOffsetCommitRequestTopic, TxnOffsetCommitRequestPartition;
        TxnOffsetCommitResponse, TxnOffsetCommitResponseTopic, TxnOffsetCommitResponsePartition
    );
    call(version, request.with_transactional_id(name("t")), response)
}

pub fn end_transaction(version: i16, committed: bool, code: i16) -> Script {
    let request = new!(EndTxnRequest {
        transactional_id: name("t"),
        committed: committed
    });
    call(version, request, new!(EndTxnResponse { error_code: code }))
}
