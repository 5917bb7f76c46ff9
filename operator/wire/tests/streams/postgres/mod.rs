//! Round trips and their answers.

mod errors;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::postgres::Postgres;
use collider_wire::{Dialect, Event, Handling, MAX_FRAME};
use proptest::prelude::*;

use crate::link::{Link, Script, damaged, seeded, sizes};

fn message(tag: u8, body: &str) -> Vec<u8> {
    let len = body.len() as u32 + 4;
    [&[tag], &len.to_be_bytes()[..], body.as_bytes()].concat()
}

pub fn query(sql: &str) -> Vec<u8> {
    message(b'Q', &format!("{sql}\0"))
}

/// Messages from a shorthand: each is its tag and its text, and `|` parts them.
fn messages(direction: collider_wire::Direction, shorthand: &str) -> Vec<u8> {
    let encode = |part: &str| {
        let (tag, text) = (part.as_bytes()[0], part[1..].trim());
        let body = match (direction, tag) {
            (ToServer, b'P') => format!("{}\0\0\0", text.replacen('=', "\0", 1)),
            (ToServer, b'B') => format!("\0{text}\0\0\0\0\0\0\0"),
            (ToServer, b'E') => "\0\0\0\0\0".into(),
            (ToClient, b'E') if text.starts_with("57") => format!("SFATAL\0C{text}\0\0"),
            (ToClient, b'E') => format!("SERROR\0C{text}\0\0"),
            (ToServer, b'Q' | b'D') | (ToClient, b'C') => format!("{text}\0"),
            _ => text.into(),
        };
        message(tag, &body)
    };
    shorthand.split('|').flat_map(encode).collect()
}

fn startup(code: u32) -> Vec<u8> {
    [8_u32.to_be_bytes(), code.to_be_bytes()].concat()
}

pub fn started() -> Link<Postgres> {
    let mut link = Link::new(Postgres::default());
    link.pass(ToServer, &startup(3 << 16));
    link.pass(ToClient, &messages(ToClient, "R challenge"));
    link.pass(ToServer, &messages(ToServer, "p response"));
    link.pass(ToClient, &messages(ToClient, "R|S|K|Z I"));
    link
}

fn describe(events: &[Event]) -> String {
    let said = events.iter().map(|event| match event {
        Event::Request(request) => format!("{:?} {}", request.role, request.label),
        Event::Reply(reply) => format!(
            "{}{}{}",
            reply.error.as_deref().unwrap_or("ok"),
            reply.rows.map_or(String::new(), |rows| format!(" {rows}")),
            if reply.in_transaction { " open" } else { "" }
        ),
        other => panic!("{other:?}"),
    });
    said.collect::<Vec<_>>().join(", ")
}

/// Lines of `>` (to the server) or `<`, messages, and the events that they give. Every line must
/// pass whole, since the other side may be waiting for it.
type Exchange = &'static [(&'static str, &'static str)];

const PREPARED_COMMIT: Exchange = &[
    (">P c=COMMIT|D Sc|S", ""),
    ("<1|t|n|Z I", ""),
    (
        ">Q BEGIN|P =insert into t values ($1)|B|E|S|B c|E|S|Q select 1",
        "Begin begin, Inside insert-t, Commit commit, Atomic select",
    ),
    ("<C BEGIN|Z T", "ok open"),
    ("<1|2|C INSERT 0 1|Z T|2|C COMMIT|Z I", "ok 1 open, ok"),
    ("<T|D|C SELECT 1|Z I", "ok 1"),
    (">P =-- ping|B|E|S", ""),
    ("<1|2|I|Z I", ""),
];

const FAILED_COMMIT: Exchange = &[
    (">Q begin; table t; commit", "Atomic table-t"),
    ("<C BEGIN|E 42P01|Z E", "42P01 open"),
    (">Q rollback to s", "Inside rollback-to-savepoint"),
    ("<C ROLLBACK|Z T", "ok open"),
    (">Q table t|Q commit", "Inside table-t, Commit commit"),
    ("<E 42P01|Z E|C ROLLBACK|Z I", "42P01 open, 25P02"),
];

const FLUSH: Exchange = &[
    (">P =delete from t|D S|H", ""),
    ("<1|t|n", ""),
    (">B|E|H", "Inside delete-t"),
    ("<2|C DELETE 2", "ok 2 open"),
    (">S", "Commit commit"),
    ("<Z I", "ok"),
    (">B|E|H|B|E|H", "Inside delete-t, Inside delete-t"),
    ("<2|E 23503", "23503 open"),
    (">Q select 1|S", "Atomic select"),
    ("<Z I", "25P02, 25P02"),
    (">Q select 1", "Atomic select"),
    ("<T|D|C SELECT 1|Z I", "ok 1"),
];

const COPY: Exchange = &[
    (">Q copy t from stdin", "Atomic copy-t"),
    ("<G", ""),
    (">d 1|c", ""),
    ("<C COPY 1|Z I", "ok 1"),
    (">P =copy t from stdin|B|E", "Atomic copy-t"),
    (">S", ""),
    ("<1|2|G", ""),
    (">d 1|d 2|c|S", ""),
    ("<C COPY 2|Z I", "ok 2"),
    (">B|E|S", "Atomic copy-t"),
    ("<2|G", ""),
    (">d x", ""),
    ("<E 22P02", ""),
    (">c|S", ""),
    ("<Z I", "22P02"),
    (">B|E|S", "Atomic copy-t"),
    ("<2|E 42P01|Z I", "42P01"),
    (">F 1234", "Atomic call-function"),
    ("<V|Z I", "ok"),
];

const INTERRUPTED: Exchange = &[
    (">Q select 1", "Atomic select"),
    ("<A channel", ""),
    ("<T|E 57P01", ""),
];

const ALL: [Exchange; 5] = [PREPARED_COMMIT, FAILED_COMMIT, FLUSH, COPY, INTERRUPTED];

fn script(exchanges: &[Exchange]) -> Script {
    let line = |(line, _): &(&str, &str)| {
        let direction = [ToClient, ToServer][usize::from(line.starts_with('>'))];
        (direction, messages(direction, &line[1..]))
    };
    exchanges.iter().copied().flatten().map(line).collect()
}

fn check(exchange: Exchange) {
    let mut link = started();
    for ((direction, bytes), (line, events)) in script(&[exchange]).iter().zip(exchange) {
        assert_eq!(describe(&link.pass(*direction, bytes)), *events, "{line}");
    }
}

#[test]
fn roles_hold_in_a_pipeline_with_a_prepared_commit() {
    check(PREPARED_COMMIT);
}

#[test]
fn a_commit_that_rolls_back_fails() {
    check(FAILED_COMMIT);
}

#[test]
fn flushed_work_is_answered_at_once_and_commits_at_the_sync() {
    check(FLUSH);
}

#[test]
fn a_copy_has_one_reply_whichever_syncs_the_server_ignores() {
    check(COPY);
}

#[test]
fn notifications_and_fatal_errors_are_not_kept_back() {
    check(INTERRUPTED);
}

#[test]
fn encryption_is_declined_and_a_cancel_request_passes() {
    let mut link = Link::new(Postgres::default());
    for (code, handling) in [
        (80_877_104, Handling::Answer(b"N".into())),
        (80_877_103, Handling::Answer(b"N".into())),
        (80_877_102, Handling::Forward),
    ] {
        let frames = link.feed(ToServer, &startup(code)).unwrap();
        assert_eq!(frames[0].handling, handling);
    }
    let refusal = link.feed(ToServer, b"\x16\x03\x01").unwrap_err();
    assert!(refusal.0.contains("TLS"));
}

#[test]
fn a_round_trip_and_its_answer_are_one_frame_each() {
    let mut link = started();
    for (direction, most, last) in [
        (ToServer, "P =delete from t|B|E", "S"),
        (ToClient, "1|2|N|C DELETE 1", "Z I"),
    ] {
        let early = link.feed(direction, &messages(direction, most));
        assert_eq!(early, Ok(vec![]));
        let frames = link.feed(direction, &messages(direction, last)).unwrap();
        assert_eq!((frames.len(), link.waiting(direction)), (1, 0));
    }
}

#[test]
fn long_answers_and_copies_stream() {
    let mut link = started();
    link.pass(ToServer, &query("table t"));
    let row = message(b'D', &"x".repeat(1000));
    for _ in 0..200 {
        link.feed(ToClient, &row).unwrap();
        assert!(link.waiting(ToClient) <= 64 << 10);
    }
    let huge = "x".repeat(MAX_FRAME + 1);
    assert_eq!(link.pass(ToClient, &message(b'D', &huge)), []);
    let end = link.feed(ToClient, &messages(ToClient, "C SELECT 201|Z I"));
    assert_eq!(describe(&end.unwrap()[0].events), "ok 201");
    assert_eq!(link.pass(ToServer, &message(b'd', &huge)), []);
}

#[test]
fn an_oversized_request_is_named_before_it_is_buffered() {
    let refusal = started().feed(ToServer, b"Q\x7f\xff\xff\xff").unwrap_err();
    assert!(refusal.0.contains("16 MiB"));
}

#[test]
fn an_error_has_the_servers_message_without_its_values() {
    for (fields, expected) in [
        ("C22003\0Msmallint out of range", "smallint out of range"),
        (
            "C22003\0Mvalue \"70000\" is out of range for type smallint",
            "value ? is out of range for type smallint",
        ),
        (
            "C23505\0Mviolates unique constraint \"once\"\0DKey (id)=(7) already exists.",
            "violates unique constraint \"once\"",
        ),
    ] {
        let mut link = started();
        link.pass(ToServer, &query("insert into t values (70000)"));
        let answer = [
            message(b'E', &format!("SERROR\0{fields}\0\0")),
            message(b'Z', "I"),
        ];
        let events = link.pass(ToClient, &answer.concat());
        let [Event::Reply(reply)] = &events[..] else {
            panic!("{events:?}")
        };
        assert_eq!(reply.explanation.as_deref(), Some(expected));
    }
}

#[test]
fn a_refused_login_names_the_field_to_set() {
    for (code, field) in [
        ("28P01", Some("database.user")),
        ("3D000", Some("database.name")),
        ("57P01", None),
    ] {
        let mut link = Link::new(Postgres::default());
        link.pass(ToServer, &startup(3 << 16));
        link.pass(
            ToClient,
            &message(b'E', &format!("SFATAL\0C{code}\0Mnot you\0\0")),
        );
        let refusal = link.dialect.refusal();
        assert_eq!(refusal.is_some(), field.is_some(), "{code}");
        if let Some((refusal, field)) = refusal.zip(field) {
            assert!(
                refusal.contains(field) && refusal.contains("not you"),
                "{refusal}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn splitting_changes_nothing(sizes in sizes()) {
        let expected = ALL.iter().copied().flatten().map(|(_, events)| *events);
        let expected: Vec<_> = expected.filter(|events| !events.is_empty()).collect();
        let events = started().play(&script(&ALL), &sizes).unwrap();
        prop_assert_eq!(describe(&events), expected.join(", "));
    }

    #[test]
    fn damage_never_gives_a_reply_without_a_request(script in damaged(script(&ALL))) {
        let mut unanswered = 0;
        for event in started().play(&script, &[64]).unwrap_or_default() {
            unanswered += if matches!(event, Event::Request(_)) { 1 } else { -1 };
            prop_assert!(unanswered >= 0);
        }
    }
}
