//! The frame with which a member loses its partition.

use collider_wire::Direction::ToServer;
use collider_wire::kafka::Kafka;
use collider_wire::{Event, ProcessId};
use kafka_protocol::messages::join_group_request::JoinGroupRequestProtocol;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::Encodable;

use super::build::*;
use super::{NEWEST, joined, play};
use crate::link::{Link, Script};

fn expecting(assignor: &str) -> Link<Kafka> {
    let mut link = joined();
    play(&mut link, sync(NEWEST, "a", &[0, 1]));
    assert!(
        !link
            .dialect
            .expect_rebalance(ProcessId(1), "payments/1", GROUP, assignor)
    );
    assert!(
        link.dialect
            .expect_rebalance(ProcessId(0), "payments/1", GROUP, assignor)
    );
    link
}

fn beat(version: i16, member: &str, code: i16) -> Script {
    let request = new!(HeartbeatRequest {
        group_id: name(GROUP),
        member_id: name(member)
    });
    call(
        version,
        request,
        new!(HeartbeatResponse { error_code: code }),
    )
}

fn rejoin(version: i16, owned: &[i32]) -> Script {
    let kept = new!(consumer_protocol_subscription::TopicPartition {
        topic: name(TOPIC),
        partitions: owned.into(),
    });
    let subscription = new!(ConsumerProtocolSubscription {
        topics: vec![name(TOPIC)],
        owned_partitions: vec![kept],
    });
    let mut metadata = vec![0, 1];
    subscription.encode(&mut metadata, 1).unwrap();
    let request = new!(JoinGroupRequest {
        group_id: name(GROUP),
        member_id: name("a"),
        protocols: vec![new!(JoinGroupRequestProtocol {
            metadata: metadata.into()
        })],
    });
    call(
        version,
        request,
        new!(JoinGroupResponse {
            member_id: name("a")
        }),
    )
}

fn tells(link: &mut Link<Kafka>, script: Script) -> bool {
    link.play(&script, &[5]).unwrap() == [Event::Revoked]
}

#[test]
fn an_eager_member_is_told_by_its_own_heartbeat() {
    for version in 0..=4 {
        let mut link = expecting("range");
        assert!(!tells(&mut link, beat(version, "a", 0)));
        assert!(!tells(&mut link, beat(version, "b", 27)));
        assert!(tells(&mut link, beat(version, "a", 27)));
        assert!(!tells(&mut link, rejoin(NEWEST, &[])));
    }
}

#[test]
fn a_process_that_has_come_back_is_told_under_its_new_id() {
    let mut link = joined();
    play(&mut link, sync(NEWEST, "a", &[0, 1]));
    play(
        &mut link,
        [join(NEWEST, "b", None), sync(NEWEST, "b", &[1])].concat(),
    );
    assert!((link.dialect).expect_rebalance(ProcessId(0), "payments/1", GROUP, "range"));
    assert!(tells(&mut link, beat(NEWEST, "b", 27)));
}

#[test]
fn a_cooperative_member_is_told_by_an_assignment_without_the_partition() {
    for version in 0..=9 {
        let mut link = expecting("cooperative-sticky");
        assert!(!tells(&mut link, beat(version, "a", 27)));
        assert!(!tells(&mut link, rejoin(version, &[0, 1])));
        let script = sync(version, "a", &[0, 1]);
        link.pass(ToServer, &script[0].1);
        let expected = sync(version, "a", &[0]).remove(1).1;
        assert_eq!(link.hear(&script[1].1), (expected, vec![Event::Revoked]));
        assert!(!tells(&mut link, script));
    }
}

#[test]
fn a_member_that_has_given_all_up_keeps_its_next_assignment() {
    let mut link = expecting("cooperative-sticky");
    assert!(tells(&mut link, rejoin(NEWEST, &[])));
    assert!(!tells(&mut link, sync(NEWEST, "a", &[0, 1])));
}
