//! Records in transactions.

use collider_wire::kafka::Kafka;
use collider_wire::{Event, ProcessId};
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::*;
use kafka_protocol::records::Compression;

use super::build::*;
use super::{NEWEST, joined, play};
use crate::link::{Link, Script};

const FENCED: i16 = 90;

fn restart(code: i16) -> Script {
    let request = InitProducerIdRequest::default().with_transactional_id(Some(name("t")));
    call(
        NEWEST,
        request,
        new!(InitProducerIdResponse { error_code: code }),
    )
}

/// With one record in an open transaction.
fn staged() -> Link<Kafka> {
    let partition = new!(PartitionProduceData {
        records: Some(batches(Compression::None, &[record(0)]).into())
    });
    let topic = new!(TopicProduceData {
        name: name(TOPIC),
        partition_data: vec![partition],
    });
    let request = new!(ProduceRequest {
        transactional_id: Some(name("t")),
        acks: -1,
        topic_data: vec![topic]
    });
    let script = [restart(0), call(9, request, ProduceResponse::default())].concat();
    let mut link = joined();
    let events = link.play(&script, &[usize::MAX]).unwrap();
    assert!(matches!(
        events[..],
        [Event::Staged { .. }, Event::Publish { .. }]
    ));
    link
}

#[test]
fn only_a_request_that_the_broker_accepts_ends_a_transaction() {
    for (script, committed) in [
        (end_transaction(NEWEST, true, 0), Some(true)),
        (end_transaction(NEWEST, false, 0), Some(false)),
        (restart(0), Some(false)),
        (end_transaction(NEWEST, true, FENCED), None),
        (end_transaction(NEWEST, false, FENCED), None),
        (restart(FENCED), None),
    ] {
        let mut link = staged();
        let expected = committed.map(|committed| Event::Concluded {
            transaction: "t".into(),
            committed,
        });
        assert_eq!(link.play(&script, &[7]).unwrap(), Vec::from_iter(expected));
        let open = link.dialect.open_transactions(ProcessId(0));
        assert_eq!(open.is_empty(), committed.is_some());
    }
}

#[test]
fn a_fenced_transaction_is_no_longer_open_and_settles_nothing() {
    let mut link = staged();
    play(&mut link, commit_in_transaction(NEWEST));
    assert_eq!(link.dialect.open_transactions(ProcessId(0)), ["t"]);
    assert!(link.dialect.open_transactions(ProcessId(1)).is_empty());
    link.dialect.note_fenced("t");
    assert!(link.dialect.open_transactions(ProcessId(0)).is_empty());
    assert_eq!(play(&mut link, end_transaction(NEWEST, true, FENCED)), "");
}
