//! What NATS operations mean.

mod errors;
#[path = "../offers/mod.rs"]
mod offers;
#[path = "../session/mod.rs"]
mod session;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Disposition::{Ack, Extend, Reject, Retry};
use collider_wire::nats::Nats;
use collider_wire::{Delivery, Disposition, Event, Fate};
use serde_json::{Value, json};
use session::PROCESS;

type Session = session::Session<Nats>;

const FIRST: &str = "$JS.ACK.S.c.1.7.9.1700000000.0";
const THIRD: &str = "$JS.ACK.S.c.3.7.11.1700000000.0";
const PULL: &str = "$JS.API.CONSUMER.MSG.NEXT.S.c inbox.pull";
const WITH_ID: &str = "NATS/1.0\r\nNats-Msg-Id: id-1\r\n\r\n";

fn message(line: &str, headers: &str, body: &str) -> Vec<u8> {
    let total = headers.len() + body.len();
    match headers.len() {
        0 => format!("{line} {total}\r\n{body}\r\n").into(),
        len => format!("H{line} {len} {total}\r\n{headers}{body}\r\n").into(),
    }
}

impl Session {
    /// With the stream `S` on `orders.>`, its consumer `c`, and an inbox with an unusual prefix.
    fn with_consumer(config: Value) -> Self {
        let mut s = Self::new();
        let info = b"INFO {\"server_id\":\"N1\",\"client_id\":5} \r\n";
        s.say(ToClient, info);
        s.say(ToServer, b"CONNECT {}\r\nping\r\nSUB inbox.*  1\r\n");
        let window = 120_000_000_000u64;
        let stream = json!({"name": "S", "subjects": ["orders.>"], "duplicate_window": window});
        s.call("STREAM.INFO.S", json!({"config": stream, "state": {}}));
        let consumer = json!({"stream_name": "S", "name": "c", "config": config});
        s.call("CONSUMER.INFO.S.c", consumer);
        s
    }

    fn call(&mut self, name: &str, reply: Value) {
        assert_eq!(self.send(&format!("$JS.API.{name} inbox.api"), ""), []);
        assert_eq!(self.receive("inbox.api 1", "", &reply.to_string()), []);
    }

    fn send(&mut self, subjects: &str, body: &str) -> Vec<Event> {
        self.say(ToServer, &message(&format!("PUB {subjects}"), "", body))
    }

    fn receive(&mut self, line: &str, headers: &str, body: &str) -> Vec<Event> {
        self.say(ToClient, &message(&format!("MSG {line}"), headers, body))
    }

    fn deliver(&mut self, reply: &str) -> Option<Delivery> {
        let events = self.receive(&format!("orders.new 1 {reply}"), WITH_ID, "a\r\nb");
        match <[Event; 1]>::try_from(events) {
            Ok([Event::Delivery(delivery)]) => Some(delivery),
            _ => None,
        }
    }

    fn answer(&mut self, handle: &str, body: &str) -> Vec<(u64, bool, Disposition)> {
        let settle = |event| match event {
            Event::Settle(s) => Some((s.covers.position, s.covers.cumulative, s.disposition)),
            _ => None,
        };
        let events = self.send(handle, body);
        events.into_iter().filter_map(settle).collect()
    }

    fn fate(&mut self, subject: &str, headers: &str) -> Option<Fate> {
        match self.say(ToServer, &message(&format!("PUB {subject}"), headers, "x"))[..] {
            [Event::Publish { fate, .. }] => Some(fate),
            _ => None,
        }
    }

    fn is_ready(&self) -> bool {
        self.dialect.reaches("orders.new", PROCESS)
    }
}

fn sample() -> Session {
    let mut s = Session::with_consumer(json!({"ack_policy": "all", "max_deliver": 3}));
    s.send(PULL, "1");
    s.deliver(FIRST);
    s.receive("inbox.pull 1", "NATS/1.0 408 Request Timeout\r\n\r\n", "");
    s.send(FIRST, "-NAK");
    s.deliver(THIRD);
    s.fate("orders.retry", WITH_ID);
    s.send(&format!("{THIRD} inbox.ack"), "+ACK");
    s.say(ToServer, b"UNSUB 1 9\r\n");
    s
}

session::properties!(collider_wire::nats::Nats, crate::sample);

#[test]
fn both_forms_of_ack_subject_name_the_same_message() {
    let mut s = Session::with_consumer(json!({"ack_policy": "explicit"}));
    for (handle, redelivered) in [
        (FIRST, false),
        ("$JS.ACK._.HASH.S.c.2.7.10.1700000000.0", true),
        ("$JS.ACK.hub.HASH.S.c.2.7.10.1700000000.0.token", true),
    ] {
        let got = s.deliver(handle).unwrap();
        assert_eq!((got.source.as_str(), got.redelivered), ("S/c", redelivered));
        assert_eq!(got.content.body, b"a\r\nb");
        assert!(got.content.metadata.ends_with(WITH_ID.as_bytes()));
        let receipt = got.receipt.unwrap();
        assert_eq!((receipt.position, receipt.connection_bound), (7, false));
        assert!(matches!(&s.send(handle, "")[..], [Event::Settle(ack)]
            if ack.covers.includes(&receipt) && ack.handle == receipt.handle));
    }
}

#[test]
fn every_kind_of_ack() {
    let mut s = Session::with_consumer(json!({"ack_policy": "explicit", "max_deliver": 3}));
    for (body, expected) in [
        ("", Ack),
        ("+ACK", Ack),
        ("+OK", Ack),
        ("+NXT {\"batch\":1}", Ack),
        ("+WPI", Extend),
        ("-NAK", Retry { delayed: false }),
        ("-NAK {\"delay\": 0}", Retry { delayed: false }),
        ("-NAK {\"delay\": 1000}", Retry { delayed: true }),
        ("-NAK 2s", Retry { delayed: true }),
        ("+TERM bad input", Reject(Fate::Parked)),
    ] {
        assert_eq!(s.answer(FIRST, body), [(7, false, expected)], "{body}");
    }
    assert_eq!(s.answer(FIRST, "+ACKED"), []);
    let spent = [(7, false, Reject(Fate::Discarded))];
    assert_eq!(s.answer(THIRD, "-NAK"), spent);
    assert!(s.dialect.is_last_try(THIRD) && !s.dialect.is_last_try(FIRST));
}

#[test]
fn ack_all_is_remembered_across_connections() {
    let mut s = Session::with_consumer(json!({"ack_policy": "all"}));
    s.reconnect();
    assert_eq!(s.answer(FIRST, "+ACK"), [(7, true, Ack)]);
    let retry = Retry { delayed: false };
    assert_eq!(s.answer(FIRST, "-NAK"), [(7, false, retry)]);
    let terminated = [(7, false, Reject(Fate::Parked)), (6, true, Ack)];
    assert_eq!(s.answer(FIRST, "+TERM"), terminated);
}

#[test]
fn ack_none_has_no_receipt() {
    let mut s = Session::with_consumer(json!({"ack_policy": "none"}));
    assert_eq!(s.deliver(FIRST).unwrap().receipt, None);
    assert_eq!(s.send(FIRST, "+ACK"), []);
}

#[test]
fn control_traffic_means_nothing() {
    let mut s = Session::with_consumer(json!({}));
    let double = s.send(&format!("{FIRST} inbox.ack"), "+ACK");
    assert!(matches!(&double[..], [Event::Settle(ack)] if !ack.awaits_reply));
    assert_eq!(s.receive("inbox.ack 1", "", ""), []);
    for status in ["100 Idle Heartbeat", "404 No Messages", "409 Exceeded"] {
        let headers = format!("NATS/1.0 {status}\r\n\r\n");
        assert_eq!(s.receive("inbox.pull 1", &headers, ""), []);
    }
    for subject in [PULL, "_INBOX.a.b", "$JS.FC.S.c.x", "$KV.seen.id-1"] {
        assert_eq!(s.send(subject, "x"), []);
    }
    assert_eq!(s.receive(&format!("$KV.seen.id-1 1 {FIRST}"), "", "x"), []);
}

#[test]
fn a_puller_is_ready_once_it_pulls_on_this_connection() {
    let mut s = Session::with_consumer(json!({"filter_subjects": ["orders.new"]}));
    assert!(!s.is_ready());
    s.send(PULL, "1");
    assert!(s.is_ready() && !s.dialect.reaches("orders.old", PROCESS));
    s.reconnect();
    s.say(ToServer, b"SUB inbox.* 1\r\n");
    assert!(!s.is_ready());
    assert_eq!(s.dialect.closed_by(PROCESS)[0].client_id, 5);
    s.send("$JS.hub.API.CONSUMER.MSG.NEXT.S.c inbox.pull", "1");
    assert!(s.is_ready());
}

#[test]
fn a_push_consumer_is_ready_while_it_is_subscribed() {
    let mut s = Session::with_consumer(json!({"deliver_subject": "push"}));
    s.reconnect();
    assert!(!s.is_ready());
    s.say(ToServer, b"SUB push workers 1\r\n");
    assert!(s.is_ready());
    assert_eq!(s.fate("orders.new", ""), Some(Fate::Read));
    s.deliver(FIRST);
    s.say(ToServer, b"UNSUB 1\r\n");
    assert!(!s.is_ready());
}

#[test]
fn a_plain_subscription_gets_no_receipt() {
    let mut s = Session::new();
    s.say(ToServer, b"SUB orders.* 1\r\nUNSUB 1 1\r\n");
    assert!(s.is_ready());
    let got = s.deliver("_INBOX.x").unwrap();
    assert_eq!((got.source.as_str(), got.receipt), ("orders.*", None));
    assert!(!s.is_ready());
}

#[test]
fn a_publish_is_followed_to_where_it_rests() {
    let mut s = Session::with_consumer(json!({"filter_subject": "orders.new"}));
    s.send(PULL, "1");
    assert_eq!(s.fate("orders.new", WITH_ID), Some(Fate::Read));
    assert_eq!(s.fate("orders.dead", ""), Some(Fate::Parked));
    assert_eq!(s.fate("elsewhere", ""), Some(Fate::Discarded));
    s.deliver(FIRST);
    assert_eq!(s.fate("orders.new", WITH_ID), Some(Fate::Deduplicated));
    assert_eq!(s.fate("orders.dead", WITH_ID), Some(Fate::Discarded));
}

#[test]
fn other_protocols_and_oversized_input_are_refused() {
    let cases: [(&[u8], _); 6] = [
        (b"\x16\x03\x01", "TLS"),
        (b"GET / HTTP/1.1\r\n", "not the NATS client protocol"),
        (b"HPUB a 5 2\r\nab\r\n", "not the NATS client protocol"),
        (&[b'A'; 1 << 16], "not the NATS client protocol"),
        (b"PUB a 16777216\r\n", "does not fit"),
        (b"PUB a 18446744073709551615\r\n", "does not fit"),
    ];
    for (bytes, named) in cases {
        assert!(Session::new().refusal(ToServer, bytes).contains(named));
    }
    let flood: String = (0..70_000).map(|n| format!("SUB $a {n}\r\n")).collect();
    let refused = Session::new().feed(ToServer, flood.as_bytes(), &[64]);
    assert!(refused.unwrap_err().0.contains("more than"));
}

#[test]
fn a_publish_has_its_headers() {
    let sent = message(
        "PUB paid",
        "NATS/1.0\r\nid: 1\r\nNats-Msg-Id: 2\r\n\r\n",
        "x",
    );
    let events = sample().say(ToServer, &sent);
    let expected = [
        ("id".into(), "1".into()),
        ("Nats-Msg-Id".into(), "2".into()),
    ];
    assert!(
        matches!(&events[..], [Event::Publish { headers, .. }] if *headers == expected),
        "{events:?}"
    );
}

#[test]
fn a_stream_that_collider_has_declared_grows_with_the_consumers_filters() {
    let mut s = sample();
    let second = json!({"config": {"filter_subject": "refunds.made"}});
    s.send("$JS.API.CONSUMER.CREATE.S.d inbox.api", &second.to_string());
    assert_eq!(s.dialect.missing().len(), 0);
    s.dialect.note_supplied("S");
    let (name, subjects) = ("S".into(), vec!["refunds.made".into()]);
    let wider = collider_wire::Missing::Stream { name, subjects };
    assert_eq!(s.dialect.missing(), [wider].into());
}
