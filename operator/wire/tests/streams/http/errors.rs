//! Statuses in the place of a server's response.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::http::Http;
use collider_wire::opaque::Opaque;
use collider_wire::{Dialect, Handling};
use proptest::prelude::*;

use crate::link::{Link, answered, fail_all, replaced, seeded};
use crate::offers::{offered, words};
use crate::talk::{describe, garbled, script};

const CALL: &str = "POST /a HTTP/1.1\r\ncontent-length: 2\r\n\r\nhi";
const CHUNKED: &str = "POST /a HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhi\r\n";
const ASKING: &str = "POST /a HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\nhi";
const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";

fn goes_on(link: &mut Link<impl Dialect>) {
    let frames = link.feed(ToServer, CALL.as_bytes()).unwrap();
    assert_eq!(frames[0].handling, Handling::Forward);
    assert_eq!(words(&frames[0].events), "503 429 504");
    let (heard, events) = link.hear(OK.as_bytes());
    assert_eq!((heard, describe(&events)), (OK.into(), "ok".into()));
}

fn refuses(mut link: Link<impl Dialect>) {
    for status in ["503", "429"] {
        let failed = link.fail(CALL.as_bytes(), status);
        let answer = answered(&failed);
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        assert!(
            head.starts_with(&format!("HTTP/1.1 {status} ")) && head.contains("Retry-After: 1\r\n")
        );
        assert!(head.ends_with(&format!("Content-Length: {}", body.len())));
        assert_eq!(describe(&failed.events), format!("HTTP {status}"));
        goes_on(&mut link);
    }
    assert!(answered(&link.fail(b"HEAD /a HTTP/1.1\r\n\r\n", "503")).ends_with("\r\n\r\n"));
    goes_on(&mut link);
}

#[test]
fn a_call_is_refused_before_it_counts() {
    refuses(Link::new(Http::new("pay")));
    refuses(Link::new(Opaque::new("pay")));
}

#[test]
fn the_rest_of_a_refused_call_goes_nowhere() {
    let mut link = Link::new(Opaque::new("pay"));
    link.fail(CHUNKED.as_bytes(), "503");
    let rest = link.feed(ToServer, b"0\r\n\r\n").unwrap().remove(0);
    assert_eq!((replaced(&rest), rest.events), (vec![], vec![]));
    goes_on(&mut link);
}

#[test]
fn a_timeout_hides_the_whole_response() {
    let mut link = Link::new(Http::new("pay"));
    for (header, body, closes) in [
        ("transfer-encoding: chunked", "2\r\nok\r\n0\r\n\r\n", false),
        ("connection: close\r\ncontent-length: 2", "ok", true),
    ] {
        let timeout = offered(&link.pass(ToServer, CALL.as_bytes()))[2];
        let head = format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\n");
        link.pass(ToClient, head.as_bytes());
        let failed = link.turn(head.as_bytes(), timeout);
        let response = String::from_utf8(replaced(&failed)).unwrap();
        assert!(
            timeout.is_after && failed.events.is_empty() && response.starts_with("HTTP/1.1 504 ")
        );
        assert_eq!(response.contains("Connection: close"), closes);
        assert_eq!(link.hear(body.as_bytes()), (vec![], vec![]));
        goes_on(&mut link);
    }
}

#[test]
fn a_call_that_is_pipelined_or_asks_first_can_only_time_out() {
    let mut link = Link::new(Http::new("pay"));
    assert_eq!(words(&link.pass(ToServer, ASKING.as_bytes())), "504");
    assert_eq!(words(&link.pass(ToServer, CALL.as_bytes())), "504");
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_failure_panics(script in garbled(script(&[
        (ToServer, CHUNKED), (ToClient, OK), (ToServer, "0\r\n\r\n"), (ToServer, ASKING),
        (ToClient, OK), (ToServer, CALL), (ToClient, OK),
    ]))) {
        fail_all(Http::new("pay"), &script);
        fail_all(Opaque::new("pay"), &script);
    }
}
