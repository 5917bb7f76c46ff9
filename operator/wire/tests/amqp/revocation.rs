//! The broker takes deliveries back.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::{ConnectionId, Delivery, Dialect, Event};

use crate::peers::{NO_PROPERTIES, Session, content, long, method, short};
use crate::{delivery, settles};

const ID: ConnectionId = ConnectionId(1);

fn with_delivery(hears_cancel: bool, no_ack: bool) -> (Session, Delivery) {
    let mut session = Session::opened();
    let entry = [
        short("consumer_cancel_notify"),
        vec![b't', hears_cancel.into()],
    ]
    .concat();
    let properties = long(&[short("capabilities"), vec![b'F'], long(&entry)].concat());
    session.say(ToServer, &method(10, 11, &[&properties]));
    session.queue("q", &[]);
    session.consume("q", no_ack);
    #[allow(clippy::unwrap_used, reason = "a test helper")]
    let delivered = delivery(session.deliver("q", 1)).unwrap();
    (session, delivered)
}

fn ack(tag: u64) -> Vec<u8> {
    method(60, 80, &[&tag.to_be_bytes(), &[0]])
}

#[test]
fn the_ways_depend_on_what_the_client_announces_and_whether_it_acks() {
    for (hears_cancel, no_ack, expected) in [
        (true, false, &["cancel", "close"][..]),
        (false, false, &["close"]),
        (true, true, &["cancel"]),
        (false, true, &[]),
    ] {
        let (session, delivered) = with_delivery(hears_cancel, no_ack);
        assert_eq!(session.dialect.revocations(ID, &delivered), expected);
    }
}

#[test]
fn a_cancelled_consumer_hears_only_the_cancel_and_its_late_ack_does_no_harm() {
    let (mut session, delivered) = with_delivery(true, false);
    let cancel = |no_wait| method(60, 30, &[&short("q"), &[no_wait]]);
    let asked = session.dialect.revoke(ID, &delivered, "cancel");
    assert_eq!(asked, Some([cancel(0), method(60, 110, &[&[1]])].concat()));
    assert_eq!(session.passed(ToServer, &ack(1)), b"");
    let replies = [method(60, 31, &[&short("q")]), method(60, 111, &[])].concat();
    assert_eq!(session.passed(ToClient, &replies), cancel(1));
    assert!(session.reads().is_empty());
    assert_eq!(session.passed(ToServer, &ack(1)), b"");
    session.consume("q", false);
    session.deliver("q", 2);
    assert_eq!(settles(session.ack(2, false)).len(), 1);
}

#[test]
fn every_consumer_of_the_channel_is_cancelled() {
    let (mut session, delivered) = with_delivery(true, false);
    session.queue("r", &[]);
    session.consume("r", false);
    let cancel = |tag| method(60, 30, &[&short(tag), &[0]]);
    let due = [cancel("q"), cancel("r"), method(60, 110, &[&[1]])].concat();
    assert_eq!(session.dialect.revoke(ID, &delivered, "cancel"), Some(due));
}

#[test]
fn nothing_counts_on_a_channel_that_the_broker_is_closing() {
    let (mut session, delivered) = with_delivery(false, false);
    assert!(session.dialect.revoke(ID, &delivered, "close").is_some());
    assert_eq!(session.ack(1, false), []);
    assert_eq!(session.publish("", "q", NO_PROPERTIES), []);
    let events = session.say(ToClient, &method(20, 40, &[]));
    assert!(matches!(
        events[..],
        [Event::Released { .. }, Event::Revoked]
    ));
    session.open_channel();
    session.consume("q", false);
    session.deliver("q", 1);
    assert_eq!(settles(session.ack(1, false)).len(), 1);
}

#[test]
fn nothing_is_put_into_the_middle_of_a_publish() {
    let (mut session, delivered) = with_delivery(false, false);
    session.say(ToServer, &method(60, 40, &[&[0, 0, 0], &short("q"), &[0]]));
    assert_eq!(session.dialect.revoke(ID, &delivered, "close"), None);
    session.say(ToServer, &content(NO_PROPERTIES, b"again"));
    assert!(session.dialect.revoke(ID, &delivered, "close").is_some());
}
