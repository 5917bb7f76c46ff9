//! Deliveries, commits and publishes.

mod build;
mod errors;
mod groups;
mod rebalance;
mod transactions;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::kafka::Kafka;
use collider_wire::{Dialect, Event, Handling, MAX_FRAME};
use kafka_protocol::messages::api_versions_response::ApiVersion;
use kafka_protocol::messages::fetch_response::AbortedTransaction;
use kafka_protocol::messages::*;
use kafka_protocol::records::{Compression, Record};
use proptest::prelude::*;

use crate::link::{Link, Script, damaged, seeded, sizes};
use build::*;

const NEWEST: i16 = 18;
const CODECS: [Compression; 5] = [
    Compression::None,
    Compression::Gzip,
    Compression::Snappy,
    Compression::Lz4,
    Compression::Zstd,
];

fn joined() -> Link<Kafka> {
    let mut link = Link::new(Kafka::default());
    let script = [metadata(NEWEST), join(NEWEST, "a", None)].concat();
    assert_eq!(play(&mut link, script), "");
    link
}

fn play(link: &mut Link<Kafka>, script: Script) -> String {
    describe(&link.play(&script, &[usize::MAX]).unwrap())
}

fn describe(events: &[Event]) -> String {
    let told = events.iter().filter(|event| **event != Event::Joining);
    let said = told.map(|event| match event {
        Event::Delivery(delivery) => {
            let receipt = delivery.receipt.as_ref().unwrap();
            let body = format!("body {}", receipt.position);
            assert_eq!(delivery.content.body, body.as_bytes());
            assert_eq!(delivery.content.metadata, b"key\nid=42");
            format!("{}@{}", receipt.scope, receipt.position)
        }
        Event::Settle(settle) => {
            assert!(settle.awaits_reply && settle.covers.cumulative);
            format!("settle {}@{}", settle.covers.scope, settle.covers.position)
        }
        Event::SettleReply { covers, accepted } => format!("{accepted} {}", covers.scope),
        Event::Publish {
            route,
            fate,
            headers,
            ..
        } => {
            assert!(headers.contains(&("id".into(), "42".into())));
            format!("{fate:?} {route}")
        }
        other => panic!("{other:?}"),
    });
    said.collect::<Vec<_>>().join(", ")
}

/// Fetches from offset 6 and gets a batch of 5 to 7, followed by the start of another.
fn fetch(version: i16, codec: Compression) -> Script {
    let mut records = batches(codec, &[record(5), record(6), record(7)]);
    records.extend(&batches(codec, &[record(8)])[..40]);
    call(version, wanting(&[(0, 0), (1, 6)]), giving(records))
}

fn conversation(version: i16, codec: Compression) -> Script {
    [
        metadata(version),
        produce(version, 0),
        join(version, "a", None),
        sync(version, "a", &[0, 1]),
        heartbeat(version, "b", &[]),
        fetch(version, codec),
        produce(version, -1),
        commit(version),
        commit_in_transaction(version),
        end_transaction(version, true, 0),
    ]
    .concat()
}

const CONVERSATION: &str = "Parked payments, payments/1@6, payments/1@7, Read payments, \
    settle payments/1@7, settle payments/2@2, true payments/1, false payments/2, \
    settle payments/1@7, true payments/1";

#[test]
fn every_version_and_codec_says_the_same() {
    for version in 0..=NEWEST {
        for codec in CODECS {
            let mut link = Link::new(Kafka::default());
            let events = play(&mut link, conversation(version, codec));
            assert_eq!(events, CONVERSATION, "version {version}, {codec:?}");
        }
    }
}

#[test]
fn a_session_remembers_offsets_that_the_request_leaves_out() {
    let mut link = joined();
    let opening = wanting(&[(1, 6)]).with_session_epoch(0);
    let opened = giving(Vec::new()).with_session_id(9);
    assert_eq!(play(&mut link, call(NEWEST, opening, opened)), "");
    let incremental = wanting(&[]).with_session_id(9).with_session_epoch(1);
    let records = giving(batches(Compression::None, &[record(5), record(6)]));
    let events = play(&mut link, call(NEWEST, incremental, records));
    assert_eq!(events, "payments/1@6");
}

#[test]
fn markers_are_never_delivered_and_aborted_records_only_if_uncommitted_ones_are_read() {
    let part = |offset, control| {
        let record = Record {
            transactional: true,
            control,
            ..record(offset)
        };
        batches(Compression::None, &[record])
    };
    let log = [part(0, false), part(1, true), part(2, false), part(3, true)];
    let mut response = giving(log.concat());
    response.responses[0].partitions[1].aborted_transactions = Some(vec![
        AbortedTransaction::default().with_producer_id(7.into()),
    ]);
    for (isolation, expected) in [(0, "payments/1@0, payments/1@2"), (1, "payments/1@2")] {
        let request = wanting(&[(1, 0)]).with_isolation_level(isolation);
        let script = call(NEWEST, request, response.clone());
        assert_eq!(play(&mut joined(), script), expected);
    }
}

#[test]
fn offsets_in_a_transaction_outlive_a_refusal_but_not_an_abort() {
    let restart = InitProducerIdRequest::default().with_transactional_id(Some(name("t")));
    let settled = "settle payments/1@7, true payments/1";
    for (between, expected) in [
        (end_transaction(NEWEST, true, 51), settled),
        (end_transaction(NEWEST, true, 0), ""),
        (end_transaction(NEWEST, false, 0), ""),
        (call(NEWEST, restart, Default::default()), ""),
    ] {
        let mut link = joined();
        assert_eq!(play(&mut link, commit_in_transaction(NEWEST)), "");
        play(&mut link, between);
        assert_eq!(play(&mut link, end_transaction(NEWEST, true, 0)), expected);
    }
}

#[test]
fn a_fetch_shows_which_records_its_client_has_left_behind() {
    let mut link = joined();
    play(
        &mut link,
        call(NEWEST, wanting(&[(0, 0), (1, 6)]), giving(Vec::new())),
    );
    for (scope, position, expected) in [
        ("payments/1", 5, true),
        ("payments/1", 6, false),
        ("payments/0", 5, false),
    ] {
        let receipt = collider_wire::Receipt {
            scope: scope.into(),
            position,
            connection_bound: false,
            handle: None,
        };
        assert_eq!(link.dialect.reader_beyond(&receipt).is_some(), expected);
    }
}

#[test]
fn offered_versions_are_lowered_to_those_that_are_followed() {
    let offer = |version, newest_commit| {
        let keys = [(1, 12), (8, newest_commit), (2, 99)].map(|(key, newest)| {
            new!(ApiVersion {
                api_key: key,
                max_version: newest
            })
        });
        let response = ApiVersionsResponse::default().with_api_keys(keys.into());
        call(version, ApiVersionsRequest::default(), response)
    };
    for version in 0..=4 {
        let (mut link, script) = (joined(), offer(version, 10));
        link.pass(ToServer, &script[0].1);
        let frames = link.feed(ToClient, &script[1].1).unwrap();
        let lowered = offer(version, 9).remove(1).1;
        assert_eq!(frames[0].handling, Handling::Replace(lowered));
    }
}

#[test]
fn a_fetch_waits_less_unless_it_waits_for_a_batch() {
    for version in [4, 12, 15] {
        let request = |wait, least| {
            let fetch = wanting(&[(0, 0)])
                .with_max_wait_ms(wait)
                .with_min_bytes(least);
            call(version, fetch, giving(Vec::new())).remove(0).1
        };
        let handling = |bytes: Vec<u8>| joined().feed(ToServer, &bytes).unwrap().remove(0).handling;
        assert_eq!(handling(request(500, 1)), Handling::Replace(request(50, 1)));
        assert_eq!(handling(request(20, 1)), Handling::Forward);
        assert_eq!(handling(request(500, 10_000)), Handling::Forward);
    }
}

#[test]
fn a_client_hears_its_own_port_wherever_the_broker_names_itself() {
    let host = || name("127.0.0.1");
    let replies = |version, port| {
        let broker = new!(metadata_response::MetadataResponseBroker {
            host: host(),
            port: port
        });
        let metadata = new!(MetadataResponse {
            brokers: vec![broker]
        });
        let coordinator = match version {
            ..4 => new!(FindCoordinatorResponse {
                host: host(),
                port: port
            }),
            _ => new!(FindCoordinatorResponse {
                coordinators: vec![
                    new!(find_coordinator_response::Coordinator {
                        host: host(),
                        port: port
                    });
                    2
                ]
            }),
        };
        let mut calls = vec![
            call(version, MetadataRequest::default(), metadata),
            call(version, FindCoordinatorRequest::default(), coordinator),
        ];
        if version >= 16 {
            let leader = new!(fetch_response::NodeEndpoint {
                host: host(),
                port: port
            });
            let fetched = new!(FetchResponse {
                node_endpoints: vec![leader]
            });
            calls.push(call(version, FetchRequest::default(), fetched));
        }
        calls
    };
    for version in 0..=NEWEST {
        let mut link = joined();
        link.dialect
            .readvertise(link.connection, ([127, 0, 0, 1], 40001).into(), 50002);
        for (said, mut heard) in replies(version, 40001)
            .into_iter()
            .zip(replies(version, 50002))
        {
            link.pass(ToServer, &said[0].1);
            let frames = link.feed(ToClient, &said[1].1).unwrap();
            assert_eq!(frames[0].handling, Handling::Replace(heard.remove(1).1));
        }
    }
}

#[test]
fn what_cannot_be_followed_is_named() {
    let request = |key, version| vec![0, 0, 0, 8, 0, key, 0, version, 0, 0, 0, 0];
    for (bytes, named) in [
        (b"\x16\x03\x01\x02".into(), "TLS"),
        (request(76, 1), "share group"),
        (request(8, 10), "version 10 of Kafka's OffsetCommit"),
        (vec![0x7f, 0xff, 0xff, 0xff], "16 MiB"),
        (fetch(12, CODECS[0]).remove(0).1, "without joining a group"),
    ] {
        let mut link = Link::new(Kafka::default());
        let refusal = link.feed(ToServer, &bytes).unwrap_err();
        assert!(refusal.0.contains(named), "{refusal}");
    }
}

#[test]
fn a_batch_that_unpacks_beyond_the_limit_is_refused() {
    let huge = Record {
        value: Some(vec![0; 2 * MAX_FRAME].into()),
        ..record(0)
    };
    let response = giving(batches(Compression::Lz4, &[huge]));
    let script = call(NEWEST, wanting(&[(1, 0)]), response);
    let refusal = joined().play(&script, &[usize::MAX]).unwrap_err();
    assert!(refusal.0.contains("too large to unpack"));
}

fn conversations() -> impl Strategy<Value = Script> {
    (0..=NEWEST, 0..CODECS.len()).prop_map(|(version, codec)| conversation(version, CODECS[codec]))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn splitting_changes_nothing(script in conversations(), sizes in sizes()) {
        let events = Link::new(Kafka::default()).play(&script, &sizes).unwrap();
        prop_assert_eq!(describe(&events), CONVERSATION);
    }

    #[test]
    fn damage_has_one_outcome_however_split(
        script in conversations().prop_flat_map(damaged),
        sizes in sizes(),
    ) {
        let outcome = |sizes| Link::new(Kafka::default()).play(&script, sizes);
        prop_assert_eq!(outcome(&sizes), outcome(&[usize::MAX]));
    }
}
