//! What AMQP frames mean.

mod confirms;
mod handshake;
#[path = "../offers/mod.rs"]
mod offers;
mod peers;
mod revocation;
#[path = "../session/mod.rs"]
mod session;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Disposition::{Ack, Reject, Retry};
use collider_wire::{Delivery, Disposition, Event, Fate};
use peers::{EXPIRING, NO_PROPERTIES, Session, content, frame, method, short, table};

const TO_Q: [(&str, &str); 2] = [
    ("x-dead-letter-exchange", ""),
    ("x-dead-letter-routing-key", "q"),
];

fn delivery(events: Vec<Event>) -> Option<Delivery> {
    match <[Event; 1]>::try_from(events) {
        Ok([Event::Delivery(delivery)]) => Some(delivery),
        _ => None,
    }
}

fn released(delivered: Vec<Event>) -> Vec<Event> {
    let receipt = delivery(delivered).and_then(|delivery| delivery.receipt);
    assert!(receipt.is_some());
    Vec::from_iter(receipt.map(|r| Event::Released { scope: r.scope }))
}

fn settles(events: Vec<Event>) -> Vec<(u64, bool, Disposition)> {
    let settle = |event| match event {
        Event::Settle(s) => Some((s.covers.position, s.covers.cumulative, s.disposition)),
        _ => None,
    };
    events.into_iter().filter_map(settle).collect()
}

fn fate(events: Vec<Event>) -> Option<Fate> {
    match events[..] {
        [Event::Publish { fate, .. }] => Some(fate),
        _ => None,
    }
}

fn sample() -> Session {
    let mut s = Session::consuming(&[("x-dead-letter-exchange", "dead")]);
    s.exchange("dead", "topic", &[]);
    s.queue("wait", &TO_Q);
    s.bind_queue("wait", "dead", "#");
    s.deliver("q", 1);
    s.say(ToClient, &frame(8, &[]));
    s.deliver_with("q", 2, EXPIRING, b"");
    s.publish("dead", "a.b", EXPIRING);
    s.reject(1);
    s.say(ToServer, &method(90, 10, &[]));
    s.ack(0, true);
    s.say(ToServer, &method(90, 20, &[]));
    s.say(ToClient, &method(20, 40, &[&[0; 7]]));
    s
}

session::properties!(collider_wire::amqp::Amqp, crate::sample);

#[test]
fn a_delivery_comes_with_its_last_frame_and_its_ack_covers_it() {
    let mut s = Session::consuming(&[]);
    let deliver = method(60, 60, &[b"\x01q", &7u64.to_be_bytes(), b"\x01\x00\x03key"]);
    let bytes = [deliver, content(b"\x00\x80\x04id-1", b"hello")].concat();
    let mut frames = s.feed(ToClient, &bytes, &[1]).unwrap();
    let got = delivery(frames.pop().unwrap().events).unwrap();
    assert_eq!(frames.len(), 3);
    assert!(frames.iter().all(|frame| frame.events.is_empty()));
    assert_eq!((got.source.as_str(), got.redelivered), ("q", true));
    assert_eq!(got.content.body, b"hello");
    assert!(got.content.metadata.ends_with(b"id-1"));
    let receipt = got.receipt.unwrap();
    assert!(matches!(&s.ack(7, false)[..], [Event::Settle(ack)] if ack.covers.includes(&receipt)));
}

#[test]
fn a_no_ack_consumer_gets_no_receipt() {
    let mut s = Session::opened();
    s.consume("q", true);
    assert_eq!(delivery(s.deliver("q", 1)).unwrap().receipt, None);
}

#[test]
fn a_poller_is_a_reader_until_its_connection_breaks() {
    let mut s = Session::opened();
    s.poll("q");
    assert!(s.reads().is_empty());
    let ok = method(60, 71, &[&1u64.to_be_bytes(), &[0; 7]]);
    let got = delivery(s.say(ToClient, &[ok, content(NO_PROPERTIES, b"")].concat())).unwrap();
    assert_eq!((&*got.source, got.receipt.unwrap().position), ("q", 1));
    s.say(ToServer, &method(10, 50, &[&[0; 7]]));
    s.reconnect();
    assert_eq!(s.reads(), ["q"]);
    s.greet();
    s.reconnect();
    assert!(s.reads().is_empty());
}

#[test]
fn a_consumer_counts_from_its_confirmation_to_its_cancellation() {
    let mut s = Session::opened();
    s.ask_to_consume("q", false);
    assert!(s.reads().is_empty());
    s.say(ToClient, &method(60, 21, &[&short("q")]));
    assert_eq!(s.reads(), ["q"]);
    s.say(ToClient, &method(60, 30, &[&short("q"), &[1]]));
    assert!(s.reads().is_empty());
    assert_eq!(delivery(s.deliver("q", 1)).unwrap().source, "q");
}

#[test]
fn multiple_covers_earlier_tags_and_zero_covers_all() {
    let mut s = Session::consuming(&[]);
    for tag in 1..=4 {
        s.deliver("q", tag);
    }
    assert_eq!(settles(s.ack(2, true)), [(2, true, Ack)]);
    assert_eq!(s.ack(1, true), [], "the broker refuses a settled tag");
    let retry = Retry { delayed: false };
    assert_eq!(settles(s.nack(3, false, true)), [(3, false, retry)]);
    assert_eq!(settles(s.ack(0, true)), [(u64::MAX, true, Ack)]);
}

#[test]
fn confirms_and_returns_mean_nothing() {
    let mut s = Session::consuming(&[]);
    s.deliver("q", 1);
    let confirm = method(60, 80, &[&1u64.to_be_bytes(), &[0]]);
    let returned = method(60, 50, &[&[1, 56, 0, 0, 0]]);
    let bytes = [returned, content(NO_PROPERTIES, b"back"), confirm].concat();
    assert_eq!(s.say(ToClient, &bytes), []);
    assert_eq!(settles(s.ack(1, false)), [(1, false, Ack)]);
}

#[test]
fn closing_a_channel_releases_it_and_its_number_starts_anew() {
    let mut s = Session::consuming(&[]);
    assert_eq!(s.say(ToServer, &method(20, 40, &[&[0; 7]])), []);
    let first = released(s.deliver("q", 1));
    assert_eq!(s.say(ToClient, &method(20, 41, &[])), first);

    s.open_channel();
    s.consume("q", false);
    let second = released(s.deliver("q", 1));
    assert_ne!(first, second);
    assert_eq!(s.say(ToClient, &method(20, 40, &[&[0; 7]])), second);
    assert_eq!(s.ack(1, false), []);
    assert!(s.reads().is_empty());
}

#[test]
fn recover_releases_what_crossed_it() {
    let mut s = Session::consuming(&[]);
    s.say(ToServer, &method(60, 110, &[&[1]]));
    let expected = released(s.deliver("q", 1));
    assert_eq!(s.say(ToClient, &method(60, 111, &[])), expected);
    assert_eq!(s.ack(1, false), []);
}

#[test]
fn a_transaction_counts_at_its_commit() {
    let mut s = Session::consuming(&[]);
    s.say(ToServer, &method(90, 10, &[]));
    s.deliver("q", 1);
    assert_eq!(s.publish("", "q", NO_PROPERTIES), []);
    assert_eq!(s.reject(1), []);
    assert_eq!(s.say(ToServer, &method(90, 30, &[])), []);
    assert_eq!(s.ack(0, true), []);
    s.deliver("q", 2);
    let committed = s.say(ToServer, &method(90, 20, &[]));
    assert_eq!(committed.len(), 1);
    assert_eq!(settles(committed), [(1, true, Ack)]);
}

#[test]
fn a_publish_is_followed_to_where_it_rests() {
    let mut s = Session::consuming(&[]);
    s.queue("parked", &[]);
    s.queue("wait", &TO_Q);
    s.queue("ttl", &[TO_Q[0], TO_Q[1], ("x-message-ttl", "500")]);
    s.queue("cycle", &[TO_Q[0], ("x-message-ttl", "500")]);
    s.exchange("fan", "fanout", &[]);
    s.exchange("outer", "fanout", &[]);
    s.exchange("picky", "direct", &[("alternate-exchange", "fan")]);
    s.exchange("late", "x-delayed-message", &[("x-delayed-type", "direct")]);
    s.bind_queue("q", "fan", "");
    s.bind_queue("parked", "fan", "");
    s.bind_queue("parked", "picky", "known");
    s.bind_queue("q", "amq.topic", "orders.*");
    s.bind_queue("q", "late", "k");
    s.bind_exchange("fan", "outer");
    s.bind_exchange("outer", "fan");
    for (exchange, key, properties, expected) in [
        ("", "q", NO_PROPERTIES, Fate::Read),
        ("", "parked", EXPIRING, Fate::Parked),
        ("", "missing", NO_PROPERTIES, Fate::Discarded),
        ("", "wait", NO_PROPERTIES, Fate::Parked),
        ("", "wait", EXPIRING, Fate::Delayed),
        ("", "ttl", NO_PROPERTIES, Fate::Delayed),
        ("", "cycle", NO_PROPERTIES, Fate::Discarded),
        ("outer", "any", NO_PROPERTIES, Fate::Read),
        ("picky", "known", NO_PROPERTIES, Fate::Parked),
        ("picky", "other", NO_PROPERTIES, Fate::Read),
        ("amq.topic", "orders.new", NO_PROPERTIES, Fate::Read),
        ("amq.topic", "refunds.new", NO_PROPERTIES, Fate::Discarded),
        ("late", "k", NO_PROPERTIES, Fate::Delayed),
    ] {
        let got = fate(s.publish(exchange, key, properties));
        assert_eq!(got, Some(expected), "{exchange}/{key}");
    }
    s.reconnect();
    s.greet();
    assert_eq!(fate(s.publish("", "q", NO_PROPERTIES)), Some(Fate::Read));
}

#[test]
fn each_rejected_message_meets_the_fate_of_its_own_queue() {
    let mut s = Session::consuming(&[("x-dead-letter-exchange", "amq.direct")]);
    s.queue("dead", &[]);
    s.bind_queue("dead", "amq.direct", "key");
    s.consume("plain", false);
    s.deliver("q", 1);
    s.deliver("plain", 2);
    let expected = [
        (1, false, Reject(Fate::Parked)),
        (2, false, Reject(Fate::Discarded)),
    ];
    assert_eq!(settles(s.nack(2, true, false)), expected);
}

#[test]
fn a_requeue_at_the_delivery_limit_is_a_rejection() {
    let mut s = Session::consuming(&[("x-queue-type", "quorum"), ("x-delivery-limit", "2")]);
    for (tag, count, expected) in [
        (1, "1", Retry { delayed: false }),
        (2, "2", Reject(Fate::Discarded)),
    ] {
        let headers = [vec![0x20, 0], table(&[("x-delivery-count", count)])].concat();
        s.deliver_with("q", tag, &headers, b"");
        assert_eq!(settles(s.nack(tag, false, true)), [(tag, false, expected)]);
    }
}

#[test]
fn the_default_delivery_limit_is_that_of_the_brokers_version() {
    let (again, gone) = (Retry { delayed: false }, Reject(Fate::Discarded));
    for (version, nacked, rejected) in [
        ("3.13.7", again, again),
        ("4.2.5", gone, gone),
        ("4.3.0-rc.1", again, gone),
    ] {
        let mut s = Session::consuming(&[("x-queue-type", "quorum")]);
        let properties = table(&[("version", version)]);
        let start: [&[u8]; 4] = [
            &[0, 9],
            &properties,
            &peers::long(b"PLAIN"),
            &peers::long(b"en_US"),
        ];
        s.say(ToClient, &method(10, 10, &start));
        let headers = [vec![0x20, 0], table(&[("x-delivery-count", "20")])].concat();
        s.deliver_with("q", 1, &headers, b"");
        assert_eq!(settles(s.nack(1, false, true)), [(1, false, nacked)]);
        s.deliver_with("q", 2, &headers, b"");
        let reject = method(60, 90, &[&2u64.to_be_bytes(), &[1]]);
        assert_eq!(settles(s.say(ToServer, &reject)), [(2, false, rejected)]);
    }
}

#[test]
fn an_exclusive_queue_goes_with_its_connection() {
    let mut s = Session::opened();
    s.say(ToServer, &method(50, 10, &[&[0, 0, 0, 4], &table(&[])]));
    s.say(ToClient, &method(50, 11, &[&short("amq.gen-1"), &[0; 8]]));
    s.bind_queue("", "amq.fanout", "");
    s.consume("", false);
    assert_eq!(s.reads(), ["amq.gen-1"]);
    assert!(!s.dialect.is_shared("amq.gen-1"));
    assert_eq!(s.dialect.queues_reached("amq.fanout", "").len(), 1);
    s.reconnect();
    assert!(s.dialect.queues_reached("amq.fanout", "").is_empty());
    s.greet();
    for (queue, exchange) in [("reply", "amq.fanout"), ("mail", "amq.topic")] {
        let auto_deleted = method(50, 10, &[&[0, 0], &short(queue), &[8], &table(&[])]);
        s.say(ToServer, &auto_deleted);
        s.say(ToClient, &method(50, 11, &[&short(queue), &[0; 8]]));
        s.bind_queue(queue, exchange, queue);
    }
    for (exchange, key, due) in [
        ("amq.topic", "mail", Fate::Parked),
        ("amq.fanout", "", Fate::Missed),
        ("", "amq.gen-1", Fate::Missed),
        ("amq.direct", "", Fate::Discarded),
    ] {
        assert_eq!(fate(s.publish(exchange, key, NO_PROPERTIES)), Some(due));
    }
}

#[test]
fn other_protocols_are_named() {
    let cases: [(&[u8], _); 4] = [
        (b"\x16\x03\x01", "TLS"),
        (b"AMQP\x00\x01\x00\x00", "AMQP 1.0"),
        (b"AMQP\x03\x01\x00\x00", "AMQP 1.0"),
        (b"GET / HTTP/1.1", "does not speak AMQP"),
    ];
    for (bytes, named) in cases {
        assert!(Session::new().refusal(ToServer, bytes).contains(named));
    }
}

#[test]
fn memory_is_bounded() {
    let mut s = Session::consuming(&[]);
    let got = delivery(s.deliver_with("q", 1, NO_PROPERTIES, &vec![7; 9 << 20])).unwrap();
    assert_eq!(got.content.body.len(), 8 << 20);
    let oversized = [3, 0, 1, 0xFF, 0xFF, 0xFF, 0xFF];
    assert!(s.refusal(ToClient, &oversized).contains("frame_max"));
    let get = method(60, 70, &[&[0, 0], &short("q"), &[0]]);
    let flood = s.feed(ToServer, &get.repeat(70_000), &[get.len()]);
    assert!(flood.unwrap_err().0.contains("more than"));
}

#[test]
fn a_publish_has_its_properties_among_its_headers() {
    let properties = [&[0x20, 0x80][..], &table(&[("eventId", "e")]), &short("m")].concat();
    let events = Session::opened().publish("", "paid", &properties);
    let [Event::Publish { headers, .. }] = &events[..] else {
        panic!("{events:?}");
    };
    for (name, value) in [("eventId", "e"), ("message-id", "m")] {
        assert!(
            headers.contains(&(name.into(), value.into())),
            "{headers:?}"
        );
    }
}

#[test]
fn the_goodbye_is_a_close_that_the_client_has_not_asked_for_yet() {
    use collider_wire::{ConnectionId, Dialect};

    let mut session = Session::consuming(&[]);
    session.deliver("q", 1);
    let goodbye = session.dialect.goodbye(ConnectionId(1)).unwrap();
    session.say(ToServer, goodbye.request);
    assert_eq!(session.dialect.goodbye(ConnectionId(1)), None);
    let events = session.say(ToClient, goodbye.reply);
    assert!(matches!(events[..], [Event::Released { .. }]), "{events:?}");
}

#[test]
fn the_error_with_which_the_broker_closes_a_channel_is_kept() {
    let close = |code: u16, text: &str| {
        let method = [
            &[0, 20, 0, 40][..],
            &code.to_be_bytes(),
            &[text.len() as u8],
            text.as_bytes(),
            &[0; 4],
        ]
        .concat();
        [
            &[1, 0, 1][..],
            &(method.len() as u32).to_be_bytes(),
            &method,
            &[0xCE],
        ]
        .concat()
    };
    let errors = |session: &Session| {
        let all = (0..9).filter_map(|id| session.dialect.last_error(collider_wire::ProcessId(id)));
        Vec::from_iter(all.map(String::from))
    };
    let mut session = Session::consuming(&[]);
    session.say(ToServer, &close(500, "its own"));
    session.say(ToClient, &close(200, "OK"));
    assert!(errors(&session).is_empty());
    session.say(ToClient, &close(406, "unknown delivery tag 1"));
    assert_eq!(errors(&session), ["406 unknown delivery tag 1"]);
}
