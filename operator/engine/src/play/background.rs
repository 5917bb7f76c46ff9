//! Shows what the consumer does with no message, when it starts, reconnects and stops.

use anyhow::Result;
use collider_history::{Event, MessageId};
use tokio::time::Instant;

use super::recovery::await_ready;
use super::supervisor::Supervisor;
use crate::link::Link;
use crate::relay::Relay;
use crate::waits::{LONGEST_IDLE_WATCH, POLL};

/// Replaces every process.
pub async fn restart(supervisor: &mut Supervisor<'_>) -> Result<()> {
    supervisor.catch_up().await?;
    supervisor.relay.record(Event::Idle);
    replace(supervisor).await
}

/// The latest scenario's message, if that has left something that the consumer may do with no message too.
pub fn suspect(relay: &Relay) -> Option<MessageId> {
    let first = relay.ask(|oracle, _| oracle.in_hand().first().copied());
    first.filter(|message| has_stray(relay, *message))
}

fn has_stray(relay: &Relay, message: MessageId) -> bool {
    relay.ask(|oracle, history| oracle.has_stray(history, message))
}

/// Gives the consumer each chance to do that again. A slow timer needs a process that is left alone.
pub async fn examine(supervisor: &mut Supervisor<'_>, suspect: MessageId) -> Result<()> {
    reconnect_and_stop(supervisor).await?;
    let relay = supervisor.relay.clone();
    let limit = supervisor.waits().long_silence().min(LONGEST_IDLE_WATCH);
    let is_explained = || !has_stray(&relay, suspect);
    supervisor.wait(limit, is_explained).await?;
    supervisor.catch_up().await
}

/// Cuts the connections, then sends every process SIGTERM, and then replaces them.
async fn reconnect_and_stop(supervisor: &mut Supervisor<'_>) -> Result<()> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    supervisor.catch_up().await?;
    relay.record(Event::Idle);
    relay.end_standby();
    // What it does on reconnecting to the broker may need its other connections.
    for link in [Some(&Link::Broker), None] {
        for process in supervisor.replicas.ids() {
            relay.cut_all(process, link);
            supervisor.replicas.closed(process, link).await?;
            supervisor.replicas.give_up(process).await?;
        }
        // A consumer that never comes back, or ignores the signal, shows that in its scenarios.
        let deadline = Instant::now() + waits.long_silence();
        while supervisor.replicas.unready().await?.is_some() && Instant::now() < deadline {
            supervisor.pause(Instant::now() + POLL).await?;
        }
        supervisor.spend(waits.patience()).await?;
    }
    let processes = supervisor.replicas.ids();
    for &process in &processes {
        supervisor.replicas.terminate(process, &|| {}).await?;
    }
    let deadline = Instant::now() + waits.long_silence();
    while processes
        .iter()
        .any(|id| supervisor.replicas.host.exit(*id).is_none())
        && Instant::now() < deadline
    {
        supervisor.pause(deadline).await?;
    }
    replace(supervisor).await
}

async fn replace(supervisor: &mut Supervisor<'_>) -> Result<()> {
    supervisor.replicas.on_hold = true;
    supervisor.replicas.retire_all().await?;
    supervisor.replicas.on_hold = false;
    await_ready(supervisor, Instant::now() + supervisor.waits().startup).await?;
    supervisor.catch_up().await
}
