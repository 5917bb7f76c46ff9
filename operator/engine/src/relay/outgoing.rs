//! Records what the consumer hands to a stub, a companion or the broker.

use collider_history::{Collection, Event, MessageId, Request, Role, Sent};
use collider_wire::{self as wire, ConnectionId, Fate, Outbound, ProcessId};

use super::state::State;
use crate::link::Link;
use crate::record::{self, Item};
use crate::redis;

impl State {
    /// Records what a stub or a companion is handed.
    pub(super) fn handle_outbound(
        &mut self,
        (id, process): (ConnectionId, ProcessId),
        outbound: &Outbound,
    ) {
        let link = self.connections.get(&id).map(|one| &one.link);
        let Some((link, to)) = link.zip(link.and_then(Link::companion).map(String::from)) else {
            return;
        };
        let item = match outbound {
            Outbound::Call {
                method,
                target,
                headers,
                body,
            } => record::call(to, (method, target), headers, body),
            Outbound::Mail {
                recipients,
                subject,
                headers,
                parts,
            } => record::mail(to, recipients, subject, headers, parts),
            Outbound::Command { bytes } => {
                let words = redis::words(bytes);
                let login = self.redis_logins.entry(link.clone()).or_default();
                *login = redis::login(&words).or(login.take());
                return self.record_commit(redis::deletions(&to, &words));
            }
            // What Redis makes of it is in its stream.
            Outbound::Exchange { .. } if self.redis_logins.contains_key(link) => return,
            Outbound::Exchange { bytes } => Item {
                new: Some(record::text(bytes).into()),
                ..Item::new(Collection::Exchange { to })
            },
        };
        // A read is a step, and no change.
        let setup = &self.journal.history().setup;
        if !item.collection.is_read() || setup.declared(&item.collection).is_some() {
            self.record_sent(process, self.requests.latest(id), None, item);
        }
    }

    /// Records what the broker is handed.
    pub(super) fn handle_published(&mut self, process: ProcessId, event: &wire::Event) {
        if let wire::Event::Publish {
            route,
            content,
            fate,
            headers,
            ..
        } = event
        {
            let item = record::publish(route.clone(), headers, &content.body);
            self.record_sent(process, None, Some(*fate), item);
        }
    }

    /// Notes a statement that may write for a message to a database whose log is not followed.
    pub(super) fn check_database(&mut self, connection: ConnectionId, request: &Request) {
        if request.companion.is_some()
            || self.journal.oracle().in_hand().is_empty()
            || !matches!(request.role, Role::Inside | Role::Atomic)
            || !may_write(&request.text)
        {
            return;
        }
        let used = self
            .dialect_of(connection)
            .and_then(|one| one.lock().database(connection).map(String::from));
        if let Some(other) = used.filter(|name| *name != self.database_name) {
            let why = "it is a second PostgreSQL database, and Collider follows only the one of \
                       database.name; for the test, put its tables in a schema of that one";
            self.record_unseen(other, why.into());
        }
    }

    fn record_sent(
        &mut self,
        process: ProcessId,
        request: Option<u64>,
        fate: Option<Fate>,
        item: Item,
    ) {
        if let Some(change) = self.describe(item) {
            self.journal.record(Event::Sent(Box::new(Sent {
                process: process.0,
                request,
                looped: fate.is_some_and(|fate| is_looped(fate, &change.messages)),
                change,
            })));
        }
    }
}

/// Whether a publish that names these messages is meant for the replicas themselves, and so is no effect.
fn is_looped(fate: Fate, named: &[MessageId]) -> bool {
    match fate {
        Fate::Read | Fate::Delayed | Fate::Deduplicated => true,
        // An event for another service may take the same way as a reply among the replicas.
        Fate::Missed => named.is_empty(),
        Fate::Parked | Fate::Discarded => false,
    }
}

#[test]
fn a_publish_that_no_replica_gets_is_an_effect_if_it_names_a_message() {
    assert!(is_looped(Fate::Missed, &[]));
    assert!(!is_looped(Fate::Missed, &[3]));
    assert!(is_looped(Fate::Deduplicated, &[3]));
}

/// Whether a statement is anything but a plain query or a setting.
fn may_write(statement: &str) -> bool {
    const READS: [&str; 6] = ["SELECT", "WITH", "SET", "SHOW", "DISCARD", "RESET"];
    const WRITES: [&str; 4] = ["INSERT ", "UPDATE ", "DELETE ", "MERGE "];
    const PURE: [&str; 8] = [
        " ", "COUNT", "SUM", "MIN", "MAX", "AVG", "COALESCE", "EXISTS",
    ];
    let statement = statement.to_uppercase();
    let columns = statement.split(" FROM ").next().unwrap_or_default();
    let is_call = |(at, _)| !PURE.iter().any(|name| columns[..at].ends_with(name));
    !READS.iter().any(|verb| statement.starts_with(verb))
        || WRITES.iter().any(|verb| statement.contains(verb))
        || columns.match_indices('(').any(is_call)
        || ([" FROM ", " JOIN ", " LATERAL "].iter())
            .flat_map(|word| statement.split(word).skip(1))
            .any(|rest| rest.split(' ').next().and_then(|one| one.find('(')) > Some(0))
}

#[test]
fn a_function_or_a_second_statement_may_write() {
    for (statement, expected) in [
        ("SELECT count(*) FROM jobs WHERE id IN (?)", false),
        ("WITH a AS (SELECT id FROM jobs) SELECT * FROM a", false),
        ("SET search_path = a", false),
        ("SELECT charge(id) FROM jobs", true),
        ("SET search_path = a; INSERT INTO jobs VALUES (?)", true),
        ("SELECT * FROM billing.charge(?)", true),
        ("SELECT * FROM (SELECT 1) a WHERE lower(b) = ?", false),
        ("CALL charge(?)", true),
    ] {
        assert_eq!(may_write(statement), expected, "{statement}");
    }
}
