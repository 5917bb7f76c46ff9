//! MySQL's protocol.

mod errors;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::mysql::MySql;
use collider_wire::{Dialect, Event, Handling};
use proptest::prelude::*;

use crate::link::{Link, Script, seeded, sent, sizes};
use crate::talk::garbled;

const PROTOCOL_41: u32 = 1 << 9;
const SSL: u32 = 1 << 11;
const DEPRECATE_EOF: u32 = 1 << 24;
const QUERY_ATTRIBUTES: u32 = 1 << 27;

/// Statuses.
const IN_TRANSACTION: u8 = 1;
const AUTOCOMMIT: u8 = 2;
const MORE: u8 = 8;

fn packet(sequence: u8, payload: &[u8]) -> Vec<u8> {
    [
        &(payload.len() as u32).to_le_bytes()[..3],
        &[sequence],
        payload,
    ]
    .concat()
}

fn greeting(capabilities: u32) -> Vec<u8> {
    let [a, b, c, d] = capabilities.to_le_bytes();
    packet(
        0,
        &[
            &b"\x0a8.4.0\0"[..],
            &[1; 12],
            &[0, a, b, 255, 2, 0, c, d, 21],
            &[0; 10],
            &[1; 13],
        ]
        .concat(),
    )
}

fn response(sequence: u8, capabilities: u32, user: &[u8]) -> Vec<u8> {
    packet(
        sequence,
        &[&capabilities.to_le_bytes()[..], &[0; 28], user].concat(),
    )
}

fn ok(rows: u8, status: u8) -> Vec<u8> {
    packet(1, &[0, rows, 0, status, 0, 0, 0])
}

fn error(number: u16, text: &str) -> Vec<u8> {
    packet(
        1,
        &[&[0xff][..], &number.to_le_bytes(), text.as_bytes()].concat(),
    )
}

/// A session that uses most of what drivers do.
fn session(capabilities: u32) -> Script {
    let (has_eof, has_attributes) = (
        capabilities & DEPRECATE_EOF == 0,
        capabilities & QUERY_ATTRIBUTES != 0,
    );
    let attributes: &[u8] = if has_attributes {
        b"\x01\x01\0\x01\xfe\0\x01k\x01v"
    } else {
        b""
    };
    let query = |sql: &str| {
        (
            ToServer,
            packet(0, &[&[3], attributes, sql.as_bytes()].concat()),
        )
    };
    let eof = |status| packet(4, &[0xfe, 0, 0, status, 0]);
    let column = |status| {
        [
            packet(2, b"\x03def"),
            if has_eof { eof(status) } else { Vec::new() },
        ]
        .concat()
    };
    let end = |status| {
        if has_eof {
            eof(status)
        } else {
            packet(4, &[0xfe, 0, 0, status, 0, 0, 0])
        }
    };
    let rows = |status| {
        [
            packet(1, &[1]),
            column(status),
            packet(3, b"\0"),
            packet(3, b"\xfb"),
            end(status),
        ]
        .concat()
    };
    vec![
        (ToClient, greeting(capabilities)),
        (ToServer, response(1, capabilities, b"shop\0")),
        (ToClient, [packet(2, &[1, 3]), ok(0, AUTOCOMMIT)].concat()),
        query("SET autocommit=0"),
        (ToClient, ok(0, 0)),
        query("/* app */ SELECT `id` FROM `shop`.`orders` WHERE a = \"x\\\"\" # b"),
        (ToClient, rows(IN_TRANSACTION)),
        (
            ToServer,
            packet(0, b"\x16INSERT IGNORE INTO payments VALUES (?)"),
        ),
        (
            ToClient,
            [
                packet(1, &[0, 7, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]),
                column(IN_TRANSACTION),
            ]
            .concat(),
        ),
        (
            ToServer,
            [packet(0, b"\x17\x07\0\0\0\0"), packet(0, b"\x19\x07\0\0\0")].concat(),
        ),
        (
            ToClient,
            error(
                1062,
                "#23000Duplicate entry 'it's secret' for key 'PRIMARY'",
            ),
        ),
        query("SET autocommit = ON"),
        (ToClient, ok(0, AUTOCOMMIT)),
        (ToServer, packet(0, &[0x0e])),
        (ToClient, ok(0, AUTOCOMMIT)),
        query("CALL settle(-1)"),
        (
            ToClient,
            [rows(AUTOCOMMIT | MORE), ok(1, AUTOCOMMIT)].concat(),
        ),
        query("BEGIN"),
        (ToClient, ok(0, AUTOCOMMIT | IN_TRANSACTION)),
        query("UPDATE t SET a = 1"),
        (ToClient, error(1213, "#40001Deadlock found")),
        query("DELETE FROM t"),
        (ToClient, ok(3, AUTOCOMMIT)),
    ]
}

const EXPECTED: &str = "\
Begin set-autocommit: SET autocommit=0 -> 0
Inside select-orders: SELECT `id` FROM `shop`.`orders` WHERE a = ? -> 2
Inside insert-payments: INSERT IGNORE INTO payments VALUES (?) -> 23000/1062 Duplicate entry ? for key 'PRIMARY'
Commit set-autocommit: SET autocommit = 1 -> 0
Atomic call-settle: CALL settle(?) -> 1
Begin begin: BEGIN -> 0
Inside update-t: UPDATE t SET a = ? -> 40001/1213 Deadlock found
Atomic delete-t: DELETE FROM t -> 3
";

fn describe(events: Vec<Event>) -> String {
    let lines = events.into_iter().map(|event| match event {
        Event::Request(asked) => format!("{:?} {}: {} -> ", asked.role, asked.label, asked.text),
        Event::Reply(reply) => match reply.error.zip(reply.explanation) {
            Some((code, why)) => format!("{code} {why}\n"),
            None => format!("{}\n", reply.rows.unwrap()),
        },
        other => panic!("{other:?}"),
    });
    lines.collect()
}

#[test]
fn the_server_hears_nothing_of_tls() {
    let mut link = Link::new(MySql::default());
    link.dialect.offer_tls();
    let script = vec![
        (ToClient, greeting(PROTOCOL_41)),
        (
            ToServer,
            [
                response(1, PROTOCOL_41 | SSL, b""),
                response(2, PROTOCOL_41 | SSL, b"shop\0"),
            ]
            .concat(),
        ),
        (ToClient, packet(2, &[0, 0, 0, 2, 0])),
    ];
    let heard = [greeting(PROTOCOL_41 | SSL), packet(3, &[0, 0, 0, 2, 0])].concat();
    assert_eq!(
        link.passed(&script, 7),
        [response(1, PROTOCOL_41, b"shop\0"), heard]
    );
}

#[test]
fn tls_is_not_offered_unasked() {
    let mut link = Link::new(MySql::default());
    let frames = link.feed(ToClient, &greeting(PROTOCOL_41 | SSL)).unwrap();
    assert_eq!(frames[0].handling, Handling::Replace(greeting(PROTOCOL_41)));
    let refusal = link
        .feed(ToServer, &response(1, PROTOCOL_41 | SSL, b""))
        .unwrap_err();
    assert!(refusal.0.contains("database.tls"), "{refusal}");
}

#[test]
fn a_row_of_several_packets_passes_as_it_comes() {
    let mut link = Link::new(MySql::default());
    link.play(&session(PROTOCOL_41)[..3].to_vec(), &[100])
        .unwrap();
    link.pass(ToServer, &packet(0, b"\x03select a from t"));
    let eof = packet(0, &[0xfe, 0, 0, 2, 0]);
    let answer = [
        packet(1, &[1]),
        packet(2, b"def"),
        eof.clone(),
        packet(3, &vec![0xfe; 0xff_ffff]),
        eof.clone(),
        eof,
    ]
    .concat();
    let mut events = Vec::new();
    for piece in answer.chunks(50_000) {
        events.extend(
            link.feed(ToClient, piece)
                .unwrap()
                .into_iter()
                .flat_map(|frame| frame.events),
        );
        assert!(link.waiting(ToClient) < 1 << 17);
    }
    assert_eq!(describe(events), "1\n");
}

#[test]
fn only_a_client_with_no_login_plugins_logs_in_as_the_twin() {
    const PLUGIN_AUTH: u32 = 1 << 19;
    for (plugins, user, passed) in [
        (0, "jo", "native"),
        (0, "joe", "joe"),
        (PLUGIN_AUTH, "jo", "jo"),
    ] {
        let login = |user| {
            response(
                1,
                PROTOCOL_41 | plugins,
                format!("{user}\0proof").as_bytes(),
            )
        };
        let mut link = Link::new(MySql::default());
        link.dialect.offer_twin("jo", "native");
        let script = vec![(ToClient, greeting(PROTOCOL_41)), (ToServer, login(user))];
        assert_eq!(link.passed(&script, 7)[0], login(passed));
    }
}

#[test]
fn a_client_that_leaves_during_its_login_was_not_refused() {
    for (number, is_refused) in [(1158, false), (1040, true)] {
        let mut link = Link::new(MySql::default());
        link.pass(ToClient, &greeting(PROTOCOL_41));
        link.pass(ToClient, &error(number, "#08S01no"));
        assert_eq!(link.dialect.refusal().is_some(), is_refused);
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_session_reads_and_passes_the_same_however_it_is_split(sizes in sizes(), modern in any::<bool>()) {
        let script = session(PROTOCOL_41 | if modern { DEPRECATE_EOF | QUERY_ATTRIBUTES } else { 0 });
        prop_assert_eq!(describe(Link::new(MySql::default()).play(&script, &sizes).unwrap()), EXPECTED);
        prop_assert_eq!(Link::new(MySql::default()).passed(&script, sizes[0]), sent(&script));
    }

    #[test]
    fn bad_input_gets_no_reply_that_was_not_asked_for(script in garbled(session(PROTOCOL_41 | QUERY_ATTRIBUTES)), sizes in sizes()) {
        let mut owed = 0_usize;
        for event in Link::new(MySql::default()).play(&script, &sizes).unwrap_or_default() {
            owed = match event { Event::Request(_) => owed + 1, _ => owed.checked_sub(1).unwrap() };
        }
    }
}
