//! Redis as a broker.

use collider_wire::Direction::{self, ToClient, ToServer};
use collider_wire::redis::{Library, Redis, celery};
use collider_wire::{ConnectionId, Dialect, Event, ProcessId};
use proptest::prelude::*;

use crate::link::{Link, Script, fail_all, seeded, sent, sizes};
use crate::talk::{garbled, survives};

fn bulk(word: &[u8]) -> Vec<u8> {
    [format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat()
}

fn list(parts: &[Vec<u8>]) -> Vec<u8> {
    [format!("*{}\r\n", parts.len()).into_bytes(), parts.concat()].concat()
}

fn words(text: &str) -> Vec<u8> {
    list(&Vec::from_iter(
        text.split(' ').map(|word| bulk(word.as_bytes())),
    ))
}

fn asks(text: &str) -> (Direction, Vec<u8>) {
    (ToServer, words(text))
}

fn hears(bytes: impl Into<Vec<u8>>) -> (Direction, Vec<u8>) {
    (ToClient, bytes.into())
}

fn describe(events: &[Event]) -> String {
    let said = events.iter().filter_map(|event| {
        Some(match event {
            Event::Delivery(one) => format!(
                "{} delivers {}{}",
                one.source,
                one.content.body.escape_ascii(),
                one.receipt
                    .as_ref()
                    .map_or(" for good".into(), |own| format!(" as {}", own.position))
            ),
            Event::Settle(one) => format!("{:?} {}", one.disposition, one.covers.position),
            Event::SettleReply { accepted, .. } => format!("accepted {accepted}"),
            Event::Publish {
                route,
                content,
                fate,
                ..
            } => format!("{route} gets {} {fate:?}", content.body.escape_ascii()),
            Event::Concluded { committed, .. } => format!("committed {committed}"),
            Event::Request(request) => request.text.clone(),
            _ => return None,
        })
    });
    said.collect::<Vec<_>>().join(", ")
}

fn played(library: Library, script: &Script) -> String {
    describe(
        &Link::new(Redis::new(library))
            .play(script, &[1000])
            .unwrap(),
    )
}

fn entries(id: &str, body: &str) -> Vec<u8> {
    list(&[list(&[
        bulk(id.as_bytes()),
        words(&format!("kind paid body {body}")),
    ])])
}

fn streams() -> Script {
    vec![
        asks("CLIENT SETNAME a"),
        hears("+OK\r\n"),
        asks("xreadgroup GROUP g me BLOCK 50 STREAMS orders >"),
        hears(list(&[list(&[bulk(b"orders"), entries("1-0", "one")])])),
        asks("SETNX seen 1"),
        hears(":1\r\n"),
        asks("XAUTOCLAIM orders g me 30000 0"),
        hears(list(&[bulk(b"0-0"), entries("1-0", "one"), list(&[])])),
        asks("XREADGROUP GROUP g me STREAMS orders >"),
        hears([b"%1\r\n".to_vec(), bulk(b"orders"), entries("2-0", "two")].concat()),
        asks("XCLAIM orders g me 0 2-0 IDLE 100 JUSTID"),
        hears(words("2-0")),
        asks("XADD paid MAXLEN ~ 10 * body event"),
        hears(bulk(b"3-0")),
        asks("XACK orders g 1-0"),
        hears(":1\r\n"),
    ]
}

fn task(body: &str) -> Vec<u8> {
    let none = Default::default();
    bulk(celery::envelope(("celery", "tag"), &none, &none, body.as_bytes()).as_bytes())
}

fn pop() -> Script {
    vec![
        asks("BRPOP celery celery\x06\x163 1"),
        hears(list(&[bulk(b"celery"), task("one")])),
    ]
}

fn transaction(commands: &[Vec<u8>]) -> Script {
    let all = [words("MULTI"), commands.concat(), words("EXEC")].concat();
    let replies = ["+OK\r\n", &"+QUEUED\r\n".repeat(commands.len())].concat();
    vec![(ToServer, all), hears(replies)]
}

fn requeue() -> Script {
    transaction(&[
        words("HDEL unacked tag"),
        list(&[bulk(b"RPUSH"), bulk(b"celery"), task("one")]),
    ])
}

fn celery() -> Script {
    [
        vec![
            asks("PSUBSCRIBE /0.celery.pidbox"),
            hears(words("psubscribe /0.celery.pidbox 1")),
        ],
        pop(),
        requeue(),
        vec![hears("*2\r\n:1\r\n:1\r\n")],
        pop(),
        vec![
            asks("SADD _kombu.binding.celery a"),
            hears(words("pmessage a b c")),
            hears(":1\r\n"),
        ],
        transaction(&[words("ZREM unacked_index tag"), words("HDEL unacked tag")]),
        vec![hears("*2\r\n:1\r\n:1\r\n")],
    ]
    .concat()
}

fn script(keys: &str, arguments: &str) -> (Direction, Vec<u8>) {
    let keys = Vec::from_iter(keys.split(' ').map(|key| format!("bull:q:{key}")));
    asks(&format!(
        "EVALSHA abc {} {} {arguments}",
        keys.len(),
        keys.join(" ")
    ))
}

fn bullmq() -> Script {
    let take = || script("wait active events stalled meta marker", "bull:q: 5 opts");
    let job = || {
        hears(list(&[
            words("name pay data one ats 1"),
            bulk(b"7"),
            b":0\r\n".into(),
        ]))
    };
    let finish = |set| {
        script(
            &format!("wait active events stalled meta {set} 7"),
            "7 5 returnvalue null",
        )
    };
    vec![
        take(),
        job(),
        script(
            "marker active delayed 7 events meta stalled",
            "bull:q: 5 7 token",
        ),
        hears(":0\r\n"),
        take(),
        job(),
        finish("completed"),
        hears(":-2\r\n"),
        finish("failed"),
        hears(":0\r\n"),
        asks("EVAL mine 1 lock"),
        hears(":1\r\n"),
    ]
}

fn scripts() -> [(Library, Script, &'static str); 3] {
    [
        (
            Library::Streams,
            streams(),
            "orders/g delivers one as 1, redis SETNX, orders/g delivers one as 1, orders/g delivers two as 3, \
             Retry { delayed: true } 3, paid gets event Parked, committed true, Ack 1, accepted true",
        ),
        (
            Library::Celery,
            celery(),
            "celery delivers one as 1, Retry { delayed: false } 1, celery delivers one as 1, Ack 1, accepted true",
        ),
        (
            Library::BullMq,
            bullmq(),
            "q delivers one as 1, Retry { delayed: true } 1, q delivers one as 1, Ack 1, accepted false, \
             Reject(Parked) 1, redis EVAL",
        ),
    ]
}

#[test]
fn a_transaction_that_is_not_carried_out_publishes_and_settles_nothing() {
    let mut script = streams()[2..4].to_vec();
    script.extend(transaction(&[
        words("INCR total"),
        words("XADD paid * body event"),
        words("XACK orders g 1-0"),
    ]));
    script.push(hears("*-1\r\n"));
    assert_eq!(
        played(Library::Streams, &script),
        "orders/g delivers one as 1, redis INCR, redis EXEC, paid gets event Parked, Ack 1, committed false, accepted false"
    );
}

#[test]
fn an_entry_that_is_read_with_noack_needs_no_answer() {
    let script = vec![
        asks("XREADGROUP GROUP g me NOACK STREAMS orders >"),
        streams().swap_remove(3),
    ];
    assert_eq!(
        played(Library::Streams, &script),
        "orders/g delivers one for good"
    );
}

#[test]
fn a_task_may_come_again_before_its_requeue_is_answered() {
    let mut link = Link::new(Redis::new(Library::Celery));
    link.dialect.handle_open(ConnectionId(1), ProcessId(1));
    let ack = [
        transaction(&[words("HDEL unacked tag")]),
        vec![hears("*1\r\n:1\r\n")],
    ]
    .concat();
    let turns = [
        (0, pop()),
        (0, requeue()),
        (1, pop()),
        (0, vec![hears("*2\r\n:1\r\n:1\r\n")]),
        (0, ack.clone()),
        (1, ack),
    ];
    let said = turns.map(|(connection, script)| {
        link.connection = ConnectionId(connection);
        describe(&link.play(&script, &[1000]).unwrap())
    });
    assert_eq!(said[4..], ["", "Ack 1, accepted true"]);
}

#[test]
fn what_cannot_be_followed_is_named() {
    for (bytes, why) in [
        (b"\x16\x03\x01".to_vec(), "broker.tls"),
        (b"GET / HTTP/1.1\r\n".to_vec(), "not that of Redis"),
        (b"*1\r\n$99999999\r\n".to_vec(), "16 MiB"),
        (words("CLIENT REPLY OFF"), "CLIENT REPLY"),
        (words("GET a").repeat(300_000), "64 MiB"),
    ] {
        let refusal = Link::new(Redis::new(Library::Streams))
            .feed(ToServer, &bytes)
            .unwrap_err();
        assert!(refusal.0.contains(why), "{refusal}");
    }
}

fn any_garbled() -> impl Strategy<Value = (Library, Script)> {
    let each = scripts().map(|(library, script, _)| (Just(library), garbled(script)).boxed());
    prop::strategy::Union::new(each)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_library_means_the_same_however_it_is_split(sizes in sizes()) {
        for (library, script, due) in scripts() {
            prop_assert_eq!(describe(&Link::new(Redis::new(library)).play(&script, &sizes).unwrap()), due);
            prop_assert_eq!(Link::new(Redis::new(library)).passed(&script, sizes[0]), sent(&script));
        }
    }

    #[test]
    fn any_bytes_pass_or_are_refused((library, script) in any_garbled(), size in 1..50_usize) {
        let _ = survives(Redis::new(library), &script, size);
        fail_all(Redis::new(library), &script);
    }
}
