//! How statements are named.

use collider_wire::Direction::ToServer;
use collider_wire::{Event, Request, Role};
use proptest::prelude::*;

use crate::link::seeded;
use crate::postgres::{query, started};

fn request(sql: &str) -> Option<Request> {
    match started().pass(ToServer, &query(sql)).pop()? {
        Event::Request(request) => Some(request),
        other => panic!("{other:?}"),
    }
}

#[test]
fn text_keeps_nothing_that_varies() {
    for (sql, text) in [
        (
            "INSERT INTO t\n  VALUES ('it''s', -5, NULL), (E'\\';', 1.5e-3, $1) -- 7",
            "INSERT INTO t VALUES (?, ?, ?)",
        ),
        (
            "/* a /* b */ ; */ SELECT a - 1 FROM t1 WHERE b IS NOT NULL;",
            "SELECT a - ? FROM t1 WHERE b IS NOT NULL",
        ),
        (
            "SELECT f(a, a) WHERE a IN ($1::uuid, $2::uuid) OR a = ANY(ARRAY[1,2,3])",
            "SELECT f(a, a) WHERE a IN (?::uuid) OR a = ANY(ARRAY[?])",
        ),
        (
            "DELETE FROM t WHERE (a, b) IN ((1, 2), (3, 4), (5, 6))",
            "DELETE FROM t WHERE (a, b) IN ((?, ?))",
        ),
        ("DO $x$ BEGIN $$; COMMIT; END $x$", "DO ?"),
        ("SAVEPOINT \"s1404_x7\"", "SAVEPOINT ?"),
        ("ROLLBACK TO sa_savepoint_9", "ROLLBACK TO ?"),
        ("DEALLOCATE _pg3_12", "DEALLOCATE ?"),
        ("FETCH FORWARD 10 FROM c_81", "FETCH FORWARD ? FROM ?"),
        ("TABLE a; TABLE b; TABLE a", "TABLE a; TABLE b"),
    ] {
        assert_eq!(request(sql).unwrap().text, text);
    }
    let rows = vec!["(1, now())"; 5000].join(",");
    let long = request(&format!("INSERT INTO t VALUES {rows} RETURNING a"));
    assert_eq!(
        long.unwrap().text,
        "INSERT INTO t VALUES (?, now()) RETURNING a"
    );
    let wide = request(&format!("SELECT {}", "é, ".repeat(200))).unwrap();
    assert_eq!(wide.text.chars().count(), 300);
}

#[test]
fn labels_name_the_verb_and_its_object() {
    for (sql, label) in [
        ("select 1", "select"),
        ("SELECT * FROM public.\"Paid_Up\" p", "select-paid-up"),
        ("select extract(day from at) from t", "select-t"),
        ("select exists(select 1 from inbox)", "select-inbox"),
        ("select pg_catalog.pay($1)", "select-pay"),
        ("UPDATE ONLY totals SET a = 1", "update-totals"),
        ("with a as (select 1 from t for update) table a", "select-t"),
        ("with a as (delete from jobs) select 1", "delete-jobs"),
        ("with a as (select 1) insert into b table a", "insert-b"),
        ("CALL pay(1)", "call-pay"),
        ("START TRANSACTION", "begin"),
        ("begin; set a = 1", "set"),
        ("begin; table a; insert into b values (1); end", "insert-b"),
        ("prepare p as delete from t; execute p", "delete-t"),
    ] {
        assert_eq!(request(sql).unwrap().label, label, "{sql}");
    }
}

#[test]
fn roles_outside_a_transaction() {
    for (sql, role) in [
        ("select 1", Role::Atomic),
        ("BEGIN ISOLATION LEVEL SERIALIZABLE", Role::Begin),
        ("begin; select 'commit'", Role::Inside),
        ("begin; select 1; commit; begin", Role::Atomic),
        ("begin; select 1; abort", Role::Rollback),
        ("begin; savepoint a; rollback to a", Role::Inside),
        ("begin; prepare transaction 'a'", Role::Inside),
        ("commit prepared 'a'", Role::Atomic),
        (
            "begin; create function f() returns int begin atomic \
             select case when true then 1 end; end",
            Role::Inside,
        ),
    ] {
        assert_eq!(request(sql).unwrap().role, role, "{sql}");
    }
}

#[test]
fn an_empty_query_is_no_request() {
    for sql in ["", " ; ", "-- ping", "/* ping */"] {
        assert_eq!(request(sql), None);
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn any_sql_gets_a_usable_name(
        sql in r#"([-(),;.'"$\[\]\\é1 ]|/\*|\*/|e'|( (in|from|with|as|prepare|execute|select) )){0,30}"#
    ) {
        if let Some(Request { label, text, .. }) = request(&sql) {
            prop_assert!(!label.is_empty() && text.chars().count() <= 300);
            prop_assert!(label.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')));
        }
    }
}
