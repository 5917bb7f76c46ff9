//! Deadlocks.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::Event;
use collider_wire::mysql::MySql;
use proptest::prelude::*;

use super::{
    AUTOCOMMIT, IN_TRANSACTION, MORE, PROTOCOL_41, QUERY_ATTRIBUTES, error, greeting, ok, packet,
    response, session,
};
use crate::link::{Link, fail_all, replaced, seeded};
use crate::offers::words;
use crate::talk::{describe, garbled};

const ROLLBACK: &str = "ROLLBACK AND NO CHAIN NO RELEASE";

fn logged_in(capabilities: u32) -> Link<MySql> {
    let mut link = Link::new(MySql::default());
    link.pass(ToClient, &greeting(PROTOCOL_41 | capabilities));
    link.pass(
        ToServer,
        &response(1, PROTOCOL_41 | capabilities, b"shop\0"),
    );
    link.pass(ToClient, &ok(0, AUTOCOMMIT));
    link
}

fn query(sql: &str) -> Vec<u8> {
    packet(0, format!("\x03{sql}").as_bytes())
}

fn deadlock() -> Vec<u8> {
    error(
        1213,
        "#40001Deadlock found when trying to get lock; try restarting transaction",
    )
}

#[test]
fn only_a_statement_that_locks_rows_can_deadlock() {
    for (sql, expected) in [
        ("insert ignore into t values (1)", "deadlock"),
        ("replace into t values (1)", "deadlock"),
        ("select * from t for update", "deadlock"),
        ("select * from t lock in share mode", "deadlock"),
        ("select * from t", ""),
        ("select * from t for update skip locked", ""),
        ("truncate t", ""),
        ("call charge(1)", ""),
        ("commit", ""),
        ("commit; delete from t", ""),
    ] {
        assert_eq!(
            words(&logged_in(0).pass(ToServer, &query(sql))),
            expected,
            "{sql}"
        );
    }
}

#[test]
fn the_whole_transaction_is_rolled_back() {
    let mut link = logged_in(0);
    let failed = link.fail(&query("begin; delete from t; commit"), "deadlock");
    assert_eq!(replaced(&failed), query(&format!("begin;{ROLLBACK}")));
    let begun = ok(0, AUTOCOMMIT | IN_TRANSACTION | MORE);
    let (mut last, mut expected) = (ok(0, AUTOCOMMIT), deadlock());
    (last[3], expected[3]) = (2, 2);
    let (heard, events) = link.hear(&[begun.clone(), last].concat());
    assert_eq!(heard, [begun, expected].concat());
    assert_eq!(describe(&events), "40001/1213");
    assert!(matches!(&events[0], Event::Reply(reply) if !reply.in_transaction));
}

#[test]
fn a_prepared_statement_still_gets_its_parameters() {
    let mut link = logged_in(QUERY_ATTRIBUTES);
    link.pass(ToServer, &packet(0, b"\x16delete from t"));
    link.pass(ToClient, &packet(1, &[0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
    let execute = packet(0, &[0x17, 7, 0, 0, 0, 0, 1, 0, 0, 0]);
    let [rollback, begin] =
        [ROLLBACK, "START TRANSACTION READ ONLY"].map(|sql| query(&format!("\0\x01{sql}")));
    let expected = [&rollback[..], &begin, &execute, &rollback].concat();
    assert_eq!(replaced(&link.fail(&execute, "deadlock")), expected);
    let answers = [
        ok(0, AUTOCOMMIT),
        ok(0, AUTOCOMMIT | IN_TRANSACTION),
        error(
            1792,
            "#25006Cannot execute statement in a READ ONLY transaction.",
        ),
        ok(0, AUTOCOMMIT),
    ];
    let (heard, events) = link.hear(&answers.concat());
    assert_eq!(
        (heard, describe(&events)),
        (deadlock(), "40001/1213".into())
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_failure_panics(script in garbled(session(PROTOCOL_41 | QUERY_ATTRIBUTES))) {
        fail_all(MySql::default(), &script);
    }
}
