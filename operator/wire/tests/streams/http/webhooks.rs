//! HTTP as a broker.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::http::Webhooks;
use collider_wire::{Dialect, Disposition, Event};
use proptest::prelude::*;

use crate::link::{Link, Script, seeded, sent, sizes};
use crate::talk::{garbled, script, survives};

fn post(status: u16) -> Script {
    let response = format!(
        "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 {status} X\r\ncontent-length: 19\r\n\r\nHTTP/1.1 200 OK\r\n\r\n"
    );
    script(&[
        (
            ToClient,
            "POST /hooks?a=1 HTTP/1.1\r\ncontent-length: 3\r\n\r\none",
        ),
        (ToServer, &response),
    ])
}

#[test]
fn a_refusal_names_its_status_and_another_protocol_is_refused() {
    let mut link = Link::new(Webhooks::default());
    link.play(&post(404), &[1000]).unwrap();
    let due = "the consumer answered POST /hooks with 404: check message.destination";
    assert_eq!(link.dialect.refusal().as_deref(), Some(due));
    let refusal = Link::new(Webhooks::default())
        .feed(ToServer, b"\x15\x03\x01\r\n")
        .unwrap_err();
    assert!(refusal.0.contains("plain HTTP/1"));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn only_a_success_acknowledges_however_it_is_split(sizes in sizes(), status in 200..600_u16) {
        let events = Link::new(Webhooks::default()).play(&post(status), &sizes).unwrap();
        let [Event::Delivery(delivery), Event::Settle(settle)] = &events[..] else {
            panic!("{events:?}");
        };
        prop_assert_eq!((&delivery.source[..], &delivery.content.body[..]), ("/hooks", &b"one"[..]));
        prop_assert!(settle.covers.includes(delivery.receipt.as_ref().unwrap()));
        prop_assert_eq!(settle.disposition == Disposition::Ack, status < 300);
        prop_assert_eq!(Link::new(Webhooks::default()).passed(&post(status), sizes[0]), sent(&post(status)));
    }

    #[test]
    fn any_bytes_pass_or_are_refused(script in garbled(post(200)), size in 1..50_usize) {
        let _ = survives(Webhooks::default(), &script, size);
    }
}
