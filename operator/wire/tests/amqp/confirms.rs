//! Publishes that are confirmed or refused.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Handling;

use crate::offers::{offered, words};
use crate::peers::{NO_PROPERTIES, Session, content, frame, method, short};

const ACK: u8 = 80;
const NACK: u8 = 120;

fn confirming() -> Session {
    let mut s = Session::consuming(&[]);
    s.say(ToServer, &method(85, 10, &[&[0]]));
    s
}

fn publish(queue: &str, body: &[u8]) -> Vec<u8> {
    let start = method(60, 40, &[&[0, 0, 0], &short(queue), &[0]]);
    [start, content(NO_PROPERTIES, body)].concat()
}

fn confirm(kind: u8, tag: u64, multiple: bool) -> Vec<u8> {
    method(60, kind, &[&tag.to_be_bytes(), &[multiple.into()]])
}

#[test]
fn only_a_queue_can_refuse_and_only_in_confirm_mode() {
    let mut s = confirming();
    assert_eq!(words(&s.publish("", "q", NO_PROPERTIES)), "nack");
    assert_eq!(
        words(&s.publish("amq.direct", "unbound", NO_PROPERTIES)),
        ""
    );
    s.open_channel();
    assert_eq!(words(&s.publish("", "q", NO_PROPERTIES)), "");
}

#[test]
fn a_publish_reaches_the_broker_whole() {
    let (mut s, whole) = (confirming(), publish("q", b"ab"));
    let start = whole.strip_suffix(&frame(3, b"ab")[..]).unwrap_or_default();
    assert_eq!(s.passed(ToServer, start), b"");
    // The broker still wants the method before the content.
    s.say(ToClient, &method(20, 40, &[]));
    assert_eq!(s.passed(ToServer, &frame(3, b"ab")), whole);
    assert_eq!(s.passed(ToServer, &publish("q", b"")), publish("q", b""));
}

#[test]
fn an_ack_is_split_around_a_refusal() {
    let mut s = confirming();
    for tag in 1..=6 {
        let error = offered(&s.say(ToServer, &publish("q", b"ab")))[0];
        if tag == 3 || tag == 6 {
            let swapped = Handling::Replace(publish("amq.collider.nowhere", b""));
            assert_eq!(s.fail(&frame(3, b"ab"), error), Some(swapped));
        }
    }
    assert_eq!(
        s.passed(ToClient, &confirm(ACK, 6, false)),
        confirm(NACK, 6, false)
    );
    let split = [
        confirm(ACK, 2, true),
        confirm(NACK, 3, false),
        confirm(ACK, 4, false),
    ];
    assert_eq!(s.passed(ToClient, &confirm(ACK, 4, true)), split.concat());
    assert_eq!(
        s.passed(ToClient, &confirm(ACK, 5, true)),
        confirm(ACK, 5, true)
    );
}
