//! The waits of a scenario that plays several messages.

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::{Awaited, MessageId, Observation};
use tokio::time::Instant;

use super::messages::Messages;
use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::relay::State;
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
    victim.inject(&relay, FaultKind::Race, |_| {});
    let held = relay.read(State::all_in_flight);
    messages.publish(supervisor, second).await?;
    let began = Instant::now();
    loop {
        let (progress, asking, quiet) = relay.read(|state| {
            let progress = state.journal.progress(second).clone();
            let quiet = state.journal.last_traffic().elapsed();
            (progress, state.all_in_flight() > held, quiet)
        });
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
    relay.update(State::release);
    Ok(())
}

/// Waits until a message that is out of turn is settled or has come back. A consumer may also keep
/// it, and wait for its turn.
pub async fn await_answer(supervisor: &mut Supervisor<'_>, message: MessageId) -> Result<()> {
    let is_answered = |state: &State| {
        let progress = state.journal.progress(message);
        progress.settled() || progress.returns > 0
    };
    let limit = supervisor.waits().long_silence();
    supervisor.wait(limit, is_answered).await.map(drop)
}
