//! Deadlocks and serialization failures.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::postgres::Postgres;
use proptest::prelude::*;

use super::{describe, message, messages, query, started, startup};
use crate::link::{Link, fail_all, replaced, seeded};
use crate::offers::words;
use crate::talk::garbled;

const SERIALIZABLE: &str = "begin isolation level serializable; insert into t values (1)";

/// What the last of these queries offers.
fn offer(queries: &[&str]) -> String {
    let mut link = started();
    let each = queries
        .iter()
        .map(|sql| words(&link.pass(ToServer, &query(sql))));
    each.collect::<Vec<_>>().pop().unwrap()
}

/// The server's answer, with its error for the swapped statement between these messages.
fn missing(before: &str, after: &str) -> Vec<u8> {
    let error = message(
        b'E',
        "SERROR\0C26000\0M\"collider_conflict\" does not exist\0\0",
    );
    [messages(ToClient, before), error, messages(ToClient, after)].concat()
}

/// Checks that the client hears one error between these messages, and returns the events.
fn reworded(
    link: &mut Link<Postgres>,
    answer: &[u8],
    before: &str,
    code: &str,
    after: &str,
) -> String {
    let (heard, events) = link.hear(answer);
    let rest = heard.strip_prefix(&messages(ToClient, before)[..]).unwrap();
    let error = rest.strip_suffix(&messages(ToClient, after)[..]).unwrap();
    let fields = str::from_utf8(&error[5..]).unwrap();
    assert_eq!(error, message(b'E', fields));
    assert!(fields.contains(&format!("\0C{code}\0")) && !fields.contains("collider"));
    describe(&events)
}

#[test]
fn only_a_statement_that_can_wait_can_deadlock() {
    for sql in [
        "insert into t values (1)",
        "with gone as (delete from t returning *) select * from gone",
        "select * from t for no key update",
        "select pg_advisory_xact_lock(1)",
        "lock table t",
        "copy t from stdin",
        "begin; update t set a = 1; commit",
        "prepare p as delete from t; execute p",
    ] {
        assert_eq!(offer(&[sql]), "deadlock", "{sql}");
    }
    for sql in [
        "begin",
        "rollback",
        "commit",
        "set a = 1",
        "savepoint s",
        "select 1",
        "select 'for update' from t",
        "select * from t for update skip locked",
        "lock table t nowait",
        "select pg_try_advisory_lock(1)",
        "prepare p as delete from t",
        "commit; delete from t",
    ] {
        assert_eq!(offer(&[sql]), "", "{sql}");
    }
}

#[test]
fn a_failed_transaction_cannot_deadlock() {
    let mut link = started();
    link.pass(ToServer, &query("begin; savepoint s; table t"));
    link.pass(ToClient, &messages(ToClient, "C BEGIN|E 42P01|Z E"));
    assert_eq!(words(&link.pass(ToServer, &query("delete from t"))), "");
    let again = query("rollback to s; delete from t");
    assert_eq!(words(&link.pass(ToServer, &again)), "deadlock");
}

#[test]
fn only_a_serializable_write_can_fail_at_its_commit() {
    let session = "set session characteristics as transaction isolation level serializable";
    let write = "begin; delete from t";
    for (queries, can_fail) in [
        (&[SERIALIZABLE][..], true),
        (
            &[
                "begin",
                "set transaction isolation level serializable",
                "delete from t",
            ],
            true,
        ),
        (&[session, write], true),
        (
            &["set default_transaction_isolation = 'serializable'", write],
            true,
        ),
        (&[write], false),
        (
            &["begin isolation level repeatable read; delete from t"],
            false,
        ),
        (&["begin isolation level serializable; table t"], false),
        (&[SERIALIZABLE, "commit", write], false),
        (&[session, "discard all", write], false),
        (
            &[
                session,
                "begin isolation level read committed; delete from t",
            ],
            false,
        ),
    ] {
        let expected = if can_fail { "serialization" } else { "" };
        assert_eq!(
            offer(&[queries, &["commit"]].concat()),
            expected,
            "{queries:?}"
        );
    }
    assert_eq!(offer(&[SERIALIZABLE, "rollback"]), "");
}

#[test]
fn a_query_fails_at_its_first_write() {
    let mut link = started();
    let failed = link.fail(&query("begin; delete from t; commit"), "deadlock");
    assert_eq!(replaced(&failed), query("begin;EXECUTE collider_conflict"));
    let events = reworded(
        &mut link,
        &missing("C BEGIN", "Z E"),
        "C BEGIN",
        "40P01",
        "Z E",
    );
    assert_eq!(events, "40P01 open");
}

#[test]
fn a_pipeline_keeps_all_but_the_execution() {
    let mut link = started();
    let start = "P =begin|B|E|P p=delete from t|B p";
    let failed = link.fail(&messages(ToServer, &format!("{start}|E|S")), "deadlock");
    let swapped = message(b'E', "collider_conflict\0\0\0\0\0");
    let expected = [messages(ToServer, start), swapped, messages(ToServer, "S")];
    assert_eq!(replaced(&failed), expected.concat());
    let before = "1|2|C BEGIN|1|2";
    let events = reworded(&mut link, &missing(before, "Z E"), before, "40P01", "Z E");
    assert_eq!(events, "40P01 open");
}

#[test]
fn another_error_stays_as_it_is() {
    let mut link = started();
    link.fail(&messages(ToServer, "P =delete from t|B|E|S"), "deadlock");
    let answer = messages(ToClient, "E 42P01|Z I");
    assert_eq!(link.hear(&answer).0, answer);
}

#[test]
fn the_rollback_behind_a_failed_commit_is_hidden() {
    for (commit, before, own) in [
        ("Q commit", "N", "C ROLLBACK"),
        ("P =commit|B|E|S", "1|2", "1|2|C ROLLBACK|3"),
    ] {
        let mut link = started();
        link.pass(ToServer, &query(SERIALIZABLE));
        link.pass(ToClient, &messages(ToClient, "C BEGIN|C INSERT 0 1|Z T"));
        let swapped = replaced(&link.fail(&messages(ToServer, commit), "serialization"));
        assert!(String::from_utf8_lossy(&swapped).contains("ROLLBACK"));
        let answer = missing(&format!("{before}|{own}"), "Z I");
        assert_eq!(
            reworded(&mut link, &answer, before, "40001", "Z I"),
            "40001"
        );
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_failure_panics(script in garbled(vec![
        (ToServer, startup(3 << 16)),
        (ToClient, messages(ToClient, "R|Z I")),
        (ToServer, query(SERIALIZABLE)),
        (ToClient, missing("C BEGIN", "Z T")),
        (ToServer, messages(ToServer, "P =commit|B|E|H|P =delete from t|B|E|S")),
        (ToClient, [missing("1|2|1|2|C ROLLBACK|3", "N"), missing("1", "Z I")].concat()),
    ])) {
        fail_all(Postgres::default(), &script);
    }
}
