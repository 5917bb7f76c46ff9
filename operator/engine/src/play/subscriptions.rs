//! Finds out whether the consumer gets each message through several subscriptions.

use std::collections::BTreeMap;

use anyhow::Result;
use collider_history::{Event, History, MessageId};
use tokio::time::Instant;

use super::messages::Messages;
use super::recovery::await_ready;
use super::settling::await_settled;
use super::supervisor::Supervisor;

/// Counts those that the broker feeds and that have delivered the `first` message.
pub async fn discover(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    first: MessageId,
) -> Result<()> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let mut fed = supervisor.broker.subscriptions(&supervisor.replicas.ids());
    if fed.len() < 2 {
        return Ok(());
    }
    let has_all = || fed.keys().all(|source| relay.sources().contains(source));
    supervisor.wait(waits.fault_free(), has_all).await?;
    await_settled(supervisor, first).await?;
    let sources = relay.sources();
    fed.retain(|source, _| sources.contains(source));
    if fed.len() < 2 {
        return Ok(());
    }
    let turn = waits.turn(relay.ask(|_, history| handling_us(history)));
    messages.fan_out(fed.len());
    relay.fan_out(distinct(fed), turn);
    await_ready(supervisor, Instant::now() + waits.startup).await
}

/// From the first delivery until the last answer.
fn handling_us(history: &History) -> u64 {
    let entries = history.entries.iter();
    let mut times = entries
        .filter(|entry| matches!(entry.event, Event::Delivered { .. } | Event::Settled { .. }))
        .map(|entry| entry.at_us);
    let first = times.next().unwrap_or(0);
    times.next_back().map_or(0, |last| last - first)
}

/// Two that have the same name go by their sources.
fn distinct(names: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let is_shared = |name: &String| names.values().filter(|other| *other == name).count() > 1;
    let each = names.iter().map(|(source, name)| {
        let name = if is_shared(name) { source } else { name };
        (source.clone(), name.clone())
    });
    each.collect()
}
