use proptest::prelude::*;

use super::*;

#[test]
fn a_protocol_is_told_by_its_first_bytes() {
    let http = |host: &str, port, is_proxied| {
        let host = Some(host.into());
        Some(Opening::Http {
            host,
            port,
            is_proxied,
        })
    };
    let tunnel = Opening::Connect {
        host: "psp.test".into(),
        port: 443,
        length: 33,
    };
    for (bytes, expected) in [
        (
            &b"POST /a HTTP/1.1\r\nHost: PSP.test.\r\n\r\n{"[..],
            http("psp.test", None, false),
        ),
        (
            b"GET / HTTP/1.1\r\nhost: [::1]:81\r\n\r\n",
            http("localhost", Some(81), false),
        ),
        (
            b"GET http://psp:81/ HTTP/1.0\r\n\r\n",
            http("psp", Some(81), true),
        ),
        (b"CONNECT psp.test:443 HTTP/1.1\r\n\r\n\x16", Some(tunnel)),
        (b"\x16\x03\x01\x02\x00\x01", Some(Opening::Tls)),
        (b"POST /a HTTP/1.1\r\nHo", None),
        (b"PRI * HTTP/2.0\r\n\r\n", Some(Opening::Other)),
        (b"*1\r\n$4\r\nPING\r\n", Some(Opening::Other)),
        (b"\0\0\0\x08\x04\xd2\x16\x2f", Some(Opening::Other)),
    ] {
        assert_eq!(Opening::of(bytes), expected, "{}", bytes.escape_ascii());
    }
}

const QUERY: &[u8] = b"\0\x07\x01\0\0\x01\0\0\0\0\0\0\x03PSP\x04test\0\0\x01\0\x01";

#[test]
fn a_name_gets_its_address_and_no_other_record() {
    let resolve = |lookup: Lookup| (lookup.name == "psp.test").then(|| [127, 64, 0, 9].into());
    assert!(
        answer_lookup(QUERY, resolve)
            .unwrap()
            .ends_with(&[0, 4, 127, 64, 0, 9])
    );
    let for_ipv6 = [&QUERY[..QUERY.len() - 3], &[28, 0, 1]].concat();
    // No error, one question and no answer.
    assert_eq!(
        answer_lookup(&for_ipv6, resolve).unwrap()[3..8],
        [0x80, 0, 1, 0, 0]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(23),
        failure_persistence: None,
        ..ProptestConfig::with_cases(5000)
    })]

    #[test]
    fn a_damaged_query_gets_its_own_id_or_no_answer(at in 2..QUERY.len(), junk: Vec<u8>) {
        let query = [&QUERY[..at], &junk].concat();
        let reply = answer_lookup(&query, |_| Some([127, 64, 0, 9].into()));
        prop_assert!(reply.is_none_or(|reply| reply.starts_with(&[0, 7])));
    }
}
