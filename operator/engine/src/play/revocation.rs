//! The broker takes the work back, and the victim's connections stay open.

use anyhow::{Context, Result};
use collider_history::Awaited;

use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::waits::{HEARTBEAT, LONGEST_LULL, REVOKED};

/// Has the broker tell the victim, and gives the victim time to act on that while it has the message.
pub async fn revoke(victim: Victim, supervisor: &mut Supervisor<'_>, way: &str) -> Result<()> {
    let relay = supervisor.relay.clone();
    let target = relay.revoke(victim.process, way);
    let (holder, delivery) = target.context("the message has not been delivered")?;
    supervisor.broker.revoke(holder, &delivery).await?;
    if relay.keeps_notice() {
        return behind_delivery(victim, supervisor).await;
    }
    match supervisor.wait(HEARTBEAT, || relay.has_revoked()).await? {
        true => supervisor.spend(REVOKED).await?,
        false => supervisor.stop_awaiting(Awaited::Revocation),
    }
    Ok(())
}

/// With the notice at hand, lets the delivery go. The notice follows halfway to the first step, when
/// the client has handed the message over and the consumer has not begun its work.
async fn behind_delivery(victim: Victim, supervisor: &mut Supervisor<'_>) -> Result<()> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let limit = supervisor.silence(HEARTBEAT);
    if !supervisor.wait(limit, || relay.is_notice_ready()).await? {
        supervisor.stop_awaiting(Awaited::Revocation);
    }
    let lull = relay.playing(|playing| playing.usual_lull());
    let deliveries = || relay.progress(victim.subject).deliveries;
    let before = deliveries();
    relay.release();
    supervisor
        .wait(waits.patience(), || deliveries() > before)
        .await?;
    supervisor
        .spend(lull.unwrap_or_default().min(LONGEST_LULL) / 2)
        .await?;
    relay.pass_notice();
    Ok(())
}

/// Waits for a victim that could not be told while it was held.
pub async fn await_told(victim: Victim, supervisor: &mut Supervisor<'_>) -> Result<()> {
    let relay = supervisor.relay.clone();
    let is_over = || relay.has_revoked() || !relay.is_connected(victim.process, None);
    supervisor
        .wait(supervisor.waits().rejoining(), is_over)
        .await?;
    relay.end_revocation();
    Ok(())
}
