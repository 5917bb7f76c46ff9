//! A publish that no stream takes.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Handling;
use serde_json::json;

use crate::offers::{offered, words};
use crate::{Session, WITH_ID, message};

const CONNECT: &[u8] = b"CONNECT {\"headers\":true,\"no_responders\":true}\r\n";

#[test]
fn only_a_publish_that_waits_for_a_stream_can_be_refused() {
    let mut s = Session::with_consumer(json!({}));
    assert_eq!(words(&s.send("orders.paid inbox.1", "a")), "");
    s.say(ToServer, CONNECT);
    assert_eq!(words(&s.send("orders.paid inbox.1", "a")), "503");
    assert_eq!(words(&s.send("orders.paid", "a")), "");
    assert_eq!(words(&s.send("service inbox.1", "a")), "");
    s.say(ToServer, b"SUB orders.paid 2\r\n");
    assert_eq!(words(&s.send("orders.paid inbox.1", "a")), "");
}

#[test]
fn the_server_itself_finds_no_responder() {
    let mut s = Session::with_consumer(json!({}));
    s.say(ToServer, CONNECT);
    let publish = message("PUB orders.paid inbox.1", WITH_ID, "a");
    let error = offered(&s.say(ToServer, &publish))[0];
    let swapped = message("PUB $COLLIDER.NOBODY inbox.1", "", "");
    assert_eq!(s.fail(&publish, error), Some(Handling::Replace(swapped)));
    let status = message("MSG inbox.1 1", "NATS/1.0 503\r\n\r\n", "");
    assert_eq!(s.passed(ToClient, &status), status);
}
