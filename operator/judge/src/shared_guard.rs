//! Whether the subscriptions of one message keep each other from their work, by guarding on the same key.

use std::collections::BTreeSet;

use collider_history::{
    Collection, Entry, Event, History, MessageId, Observation, Order, Workload, events, until,
};

use crate::effects::Oracle;
use crate::trail::Trail;

/// One insert that adds a row for only one delivery of each message, and what follows from which one that is.
pub(crate) struct SharedGuard<'a> {
    pub statement: &'a str,
    /// Each is written by a message that leaves out the other.
    pub tables: [&'a str; 2],
}

impl<'a> SharedGuard<'a> {
    /// As the fault-free messages show it.
    pub fn with_no_fault(history: &'a History, oracle: &Oracle) -> Option<Self> {
        Self::find(history, &alike(history, oracle)?)
    }

    /// A fault may be what lets another subscription come first. So this takes in every message of the run, if the
    /// fault-free ones have been turned away by that insert too.
    pub fn in_any_scenario(history: &'a History, oracle: &Oracle) -> Option<Self> {
        let usual = alike(history, oracle)?;
        parts(&history.entries).find(|(one, part)| usual.contains(one) && guard(part).is_some())?;
        let lone = history
            .scenarios()
            .filter(|(one, _)| one.workload == Workload::Single);
        let struck = lone.flat_map(|(_, entries)| parts(entries).map(|(message, _)| message));
        Self::find(history, &struck.chain(usual).collect())
    }

    fn find(history: &'a History, messages: &BTreeSet<MessageId>) -> Option<Self> {
        let own = parts(&history.entries).filter(|(message, _)| messages.contains(message));
        let mut guarded =
            own.filter_map(|(message, part)| Some((guard(part)?, tables(history, message))));
        let (statement, one) = guarded.next()?;
        let tables = guarded
            .filter(|other| other.0 == statement)
            .find_map(|(_, other)| {
                Some([
                    *one.difference(&other).next()?,
                    *other.difference(&one).next()?,
                ])
            })?;
        Some(Self { statement, tables })
    }
}

/// The fault-free messages that differ only in their ids, if each goes to several subscriptions. Those of a story's references come later.
fn alike(history: &History, oracle: &Oracle) -> Option<BTreeSet<MessageId>> {
    (history.events())
        .find(|event| matches!(event, Event::Observed(Observation::FannedOut { .. })))?;
    let is_story = |event: &Event| matches!(event, Event::ReferenceStarted { order } if *order != Order::Singly);
    let early = parts(until(&history.entries, is_story)).map(|(message, _)| message);
    Some(&BTreeSet::from_iter(early) & &oracle.fault_free())
}

/// Each publish, with the entries up to the next.
fn parts(entries: &[Entry]) -> impl Iterator<Item = (MessageId, &[Entry])> {
    let all = entries.chunk_by(|_, next| !matches!(next.event, Event::Published { .. }));
    all.filter_map(|part| match part.first()?.event {
        Event::Published { message } => Some((message, part)),
        _ => None,
    })
}

/// The insert that has added a row once, and has been turned away once.
fn guard(entries: &[Entry]) -> Option<&str> {
    let deliveries = events(entries).filter(|event| matches!(event, Event::Delivered { .. }));
    let trips = Trail::of(entries, |_| true).0;
    let inserts = trips
        .iter()
        .filter(|trip| trip.request.text.to_lowercase().contains("insert "));
    let (added, refused): (Vec<_>, Vec<_>) =
        inserts
            .filter(|trip| trip.reply.is_some())
            .partition(|trip| {
                trip.succeeded() && trip.reply.is_some_and(|reply| reply.rows != Some(0))
            });
    let both = added
        .iter()
        .find(|one| refused.iter().any(|other| other.signature == one.signature))?;
    (deliveries.count() > 1).then_some(&both.request.text[..])
}

/// Those that `ignore` does not list, and in which a row names the message.
fn tables(history: &History, message: MessageId) -> BTreeSet<&str> {
    let changes = history.events().flat_map(Event::changes);
    let own = changes
        .filter(|one| one.messages.contains(&message))
        .map(|one| &one.collection);
    let is_ignored = |one: &Collection| {
        history
            .setup
            .ignore
            .iter()
            .any(|entry| one.is_called(entry))
    };
    let tables = own.filter(|one| matches!(one, Collection::Table { .. }) && !is_ignored(one));
    tables.map(Collection::place).collect()
}
