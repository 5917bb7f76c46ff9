use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::http::{Http, MAX_BODY};
use collider_wire::{Event, Outbound};
use proptest::prelude::*;

mod errors;
mod webhooks;

use crate::link::{Link, Script, seeded, sizes};
use crate::talk::{describe, garbled, script, survives};

pub fn conversation() -> Script {
    script(&[
        (
            ToServer,
            "POST /charges?a=1 HTTP/1.1\r\nContent-Length: 5\r\n\r\nGET /",
        ),
        (
            ToClient,
            "HTTP/1.1 201 Created\r\ncontent-length: 5\r\n\r\nHTTP/",
        ),
        (
            ToServer,
            "HEAD http://psp/charges/ch_3Nx HTTP/1.1\r\n\r\nDELETE /7 HTTP/1.1\r\n\r\n",
        ),
        (
            ToClient,
            "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nHTTP/1.1 204 \r\n\r\n",
        ),
        (
            ToServer,
            "PUT /a HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n",
        ),
        (ToClient, "HTTP/1.1 100 Continue\r\n\r\n"),
        (ToServer, "2;x=y\r\nab\r\n3\r\n0\r\n\r\n0\r\nSum: 1\r\n\r\n"),
        (
            ToClient,
            "HTTP/1.1 503 No\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
        ),
        (ToServer, "GET / HTTP/1.0\r\n\r\n"),
        (ToClient, "HTTP/1.0 200 OK\r\n\r\nHTTP/1.0 200 OK\r\n\r\n"),
    ])
}

pub const MEANING: &str = "psp-post-charges: psp POST /charges, /charges?a=1 [GET /], ok, \
    psp-head-charges: psp HEAD /charges/*, /charges/ch_3Nx [], psp-delete: psp DELETE /*, /7 [], ok, ok, \
    psp-put-a: psp PUT /a, /a [ab0\\r\\n], HTTP 503, psp-get: psp GET /, / [], ok";

fn stub() -> Link<Http> {
    Link::new(Http::new("psp"))
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn calls_mean_the_same_however_split(sizes in sizes()) {
        let mut link = stub();
        prop_assert_eq!(describe(&link.play(&conversation(), &sizes).unwrap()), MEANING);
        prop_assert_eq!(link.waiting(ToServer) + link.waiting(ToClient), 0);
    }

    #[test]
    fn any_input_is_passed_on_or_refused(script in garbled(conversation()), size in 1..80_usize) {
        if let Err(refusal) = survives(Http::new("psp"), &script, size) {
            prop_assert!(refusal.0.contains("the stub psp"));
        }
    }
}

#[test]
fn no_byte_of_a_call_passes_until_all_of_it_can() {
    for call in [
        "POST / HTTP/1.1\r\nIdempotency-Key: k\r\nContent-Length: 2\r\n\r\n{}",
        "POST / HTTP/1.1\r\nIdempotency-Key: k\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
    ] {
        let (mut link, (most, last)) = (stub(), call.as_bytes().split_at(call.len() - 1));
        for byte in most {
            assert_eq!(link.feed(ToServer, &[*byte]).unwrap(), []);
        }
        let [frame] = &link.feed(ToServer, last).unwrap()[..] else {
            panic!("not one frame");
        };
        assert_eq!(frame.len, call.len());
        let [
            Event::Request(_),
            Event::Outbound(Outbound::Call { headers, .. }),
        ] = &frame.events[..]
        else {
            panic!("{frame:?}");
        };
        assert_eq!(headers[0], ("idempotency-key".into(), "k".into()));
    }
}

#[test]
fn what_a_stub_cannot_take_is_refused_at_once_with_the_fix() {
    let post = |rest: &str| format!("POST / HTTP/1.1\r\n{rest}");
    let chunked = |rest: &str| post(&format!("Transfer-Encoding: chunked\r\n\r\n{rest}"));
    let chunk = format!("100000\r\n{}\r\n", "a".repeat(1 << 20));
    for (bytes, named) in [
        ("\x16\x03\x01".into(), "http:// address"),
        ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".into(), "use HTTP/1.1"),
        ("CONNECT psp:443 HTTP/1.1\r\n\r\n".into(), "not as a proxy"),
        ("EHLO me\r\n".into(), "check its protocol"),
        (
            post("Content-Length: 1\r\nContent-Length: 2\r\n\r\n"),
            "not HTTP",
        ),
        (post(&"A: b\r\n".repeat(101)), "100 headers"),
        (post(&"A".repeat(64 << 10)), "64 KiB"),
        (
            post(&format!("Content-Length: {}\r\n\r\n", MAX_BODY + 1)),
            "8 MiB",
        ),
        (
            post(&format!("Content-Length: {}\r\n\r\n", u64::MAX)),
            "8 MiB",
        ),
        (chunked("ffffffffffffffff\r\n"), "8 MiB"),
        (chunked(&chunk.repeat(8)), "8 MiB"),
        (chunked(&format!("1;{}", "a".repeat(8 << 10))), "not HTTP"),
        (post("\r\n").repeat(1025), "read its responses"),
    ] {
        let refusal = stub().play(&script(&[(ToServer, &bytes)]), &[16 << 10]);
        let refusal = refusal.expect_err(named).0;
        assert!(refusal.contains(named), "{named}: {refusal}");
    }
    let largest = post(&format!("Content-Length: {MAX_BODY}\r\n\r\n")) + &"a".repeat(MAX_BODY);
    assert_eq!(stub().pass(ToServer, largest.as_bytes()).len(), 2);
}
