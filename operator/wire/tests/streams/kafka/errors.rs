//! A `Produce` that is refused.

use collider_wire::Direction::ToServer;
use collider_wire::kafka::Kafka;
use kafka_protocol::messages::produce_response::{PartitionProduceResponse, TopicProduceResponse};
use kafka_protocol::messages::*;
use proptest::prelude::*;

use super::build::*;
use super::{NEWEST, joined};
use crate::link::{damaged, fail_all, replaced, seeded};
use crate::offers::words;

fn refusal(version: i16, code: i16) -> Vec<u8> {
    let partition = new!(PartitionProduceResponse {
        error_code: code,
        base_offset: -1
    });
    let topic = new!(TopicProduceResponse {
        name: name(TOPIC),
        topic_id: TOPIC_ID.parse().unwrap(),
        partition_responses: vec![partition],
    });
    let response = new!(ProduceResponse {
        responses: vec![topic]
    });
    call(version, ProduceRequest::default(), response)
        .remove(1)
        .1
}

#[test]
fn the_refusal_comes_in_its_turn_in_every_version() {
    let harmless = call(
        0,
        ApiVersionsRequest::default(),
        ApiVersionsResponse::default(),
    );
    for version in 3..=13 {
        for (acks, word, code) in [(-1, "noreplicas", 19), (1, "notleader", 6)] {
            let (mut link, script) = (joined(), produce(version, acks));
            link.pass(ToServer, &script[0].1);
            let failed = link.fail(&script[0].1, word);
            assert_eq!(
                replaced(&failed),
                [0, 0, 0, 10, 0, 18, 0, 0, 0, 0, 0, 0, 0, 0]
            );
            assert_eq!(link.hear(&script[1].1).0, script[1].1);
            assert_eq!(
                link.hear(&harmless[1].1).0,
                refusal(version, code),
                "{version}"
            );
        }
    }
}

#[test]
fn what_gets_no_response_gets_no_error() {
    assert_eq!(
        words(&joined().pass(ToServer, &produce(NEWEST, 0)[0].1)),
        ""
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_failure_panics(script in damaged([produce(8, -1), produce(12, 1)].concat())) {
        fail_all(Kafka::default(), &script);
    }
}
