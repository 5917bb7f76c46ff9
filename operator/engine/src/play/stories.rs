//! The waits of a scenario that plays several messages.

use std::time::Duration;

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::{Awaited, MessageId, Observation};
use tokio::time::Instant;

use super::messages::Messages;
use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::waits::POLL;

/// Publishes `second`, and lets the victim go on once that is handled, or can get no further.
pub async fn race(
    victim: Victim,
    supervisor: &mut Supervisor<'_>,
    messages: &Messages,
    second: MessageId,
) -> Result<()> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let rest = supervisor.lag() * 2;
    relay.inject(FaultKind::Race, victim.process);
    let held = relay.activity().requests();
    messages.publish(supervisor, second).await?;
    let began = Instant::now();
    loop {
        let (progress, activity) = (relay.progress(second), relay.activity());
        let (asking, quiet) = (activity.requests() > held, activity.last.elapsed());
        if progress.returns > 0 || (progress.settled() && !asking && quiet >= rest) {
            break;
        }
        if asking && supervisor.database.has_blocked_session().await? {
            relay.observe(Observation::Blocked);
            break;
        }
        let silence = supervisor.silence(match progress.holder() {
            Some(holder) if holder != victim.process.0 => waits.rival(),
            _ => waits.patience(),
        }) + rest;
        if (!asking && quiet >= silence) || began.elapsed() >= (silence * 2).min(waits.scenario) {
            if !progress.settled() {
                supervisor.stop_awaiting(Awaited::Rival);
            }
            break;
        }
        supervisor.pause(Instant::now() + POLL).await?;
    }
    relay.release();
    Ok(())
}

/// Waits until a message is settled or has come back. A consumer may also keep
/// it, and say nothing until the `limit`.
pub async fn await_answer(
    supervisor: &mut Supervisor<'_>,
    message: MessageId,
    limit: Duration,
) -> Result<()> {
    let relay = supervisor.relay.clone();
    let is_answered = || {
        let progress = relay.progress(message);
        progress.settled() || progress.returns > 0
    };
    supervisor.wait(limit, is_answered).await.map(drop)
}

/// Waits until each message is settled or has been published again, or the consumer can get no further.
pub async fn await_originals(supervisor: &mut Supervisor<'_>, all: &[MessageId]) -> Result<()> {
    let relay = supervisor.relay.clone();
    let is_over = |message: &MessageId| {
        let progress = relay.progress(*message);
        progress.settled() || progress.republished
    };
    let silence = supervisor.waits().patience();
    (supervisor.wait_for_quiet(silence, || all.iter().all(is_over))).await
}
