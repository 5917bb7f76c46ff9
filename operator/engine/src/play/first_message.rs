//! A crash where no message has been settled, so that the next reader chooses where to start.

use anyhow::Result;
use tokio::time::Instant;

use super::counting::Effects;
use super::recovery::{empty, refill};
use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::broker::Outgoing;
use crate::waits::POLL;

/// Has new processes start with no position where this message would go. Some clients commit one as
/// soon as they find none, so it would be unfair to take it from a process that is running.
pub async fn forget_position(
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    message: &Outgoing,
) -> Result<()> {
    empty(supervisor, effects).await?;
    supervisor.broker.forget_position(message).await?;
    refill(supervisor, effects).await
}

/// Waits until another process has been handed the dead victim's message, or reads on from beyond it.
pub async fn await_reader(victim: Victim, supervisor: &mut Supervisor<'_>) -> Result<()> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let mut deadline = Instant::now() + waits.scenario;
    if supervisor.replicas.live().next().is_none() {
        supervisor.replicas.on_hold = false;
        deadline += waits.startup;
    }
    // A trap for the next attempt may hold the redelivery itself.
    while Instant::now() < deadline && relay.caught().is_none() {
        let owed = relay.owed(victim.subject);
        if owed.is_empty() {
            break;
        }
        for receipt in owed {
            if let Some(reader) = supervisor.broker.reader_beyond(&receipt) {
                relay.record_passed_over(reader, &receipt);
            }
        }
        supervisor.poll(POLL, deadline).await?;
    }
    Ok(())
}
