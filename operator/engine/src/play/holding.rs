//! The two faults that only keep a step waiting: one that is slow, and one that is never answered.

use std::time::Duration;

use anyhow::Result;
use collider_api::FaultKind;
use collider_history::{Awaited, Ending, Observation};
use tokio::time::Instant;

use super::supervisor::Supervisor;
use super::victim::Victim;
use crate::waits::POLL;

/// Lets the victim's step go on once all else has come to rest, or can get no further without it.
pub async fn delay(victim: Victim, supervisor: &mut Supervisor<'_>, least: Duration) -> Result<()> {
    let relay = supervisor.relay.clone();
    let silence = supervisor.silence(supervisor.waits().delay(supervisor.lag()));
    let held = relay.activity().requests_of(victim.process);
    relay.inject(FaultKind::Delay, victim.process);
    let limit = Instant::now() + (silence * 2).min(supervisor.waits().scenario);
    loop {
        let activity = relay.activity();
        let asking = activity.requests() > held;
        if asking && supervisor.database.has_blocked_session().await? {
            relay.observe(Observation::Blocked);
            break;
        } else if (!asking && activity.last.elapsed() >= silence) || Instant::now() >= limit {
            supervisor.stop_awaiting(Awaited::Others);
            break;
        }
        supervisor.poll(POLL, limit).await?;
    }
    supervisor
        .spend(least.saturating_sub(victim.since.elapsed()))
        .await?;
    relay.release();
    Ok(())
}

/// Waits for the victim to give its step up: it closes that connection, answers the broker, or exits.
/// If it does not, this is how the scenario ends. That another replica gets the message in the end frees
/// no worker.
pub async fn hang(victim: Victim, supervisor: &mut Supervisor<'_>) -> Result<Option<Ending>> {
    let (relay, timeout, process) = (
        supervisor.relay.clone(),
        supervisor.waits().scenario,
        victim.process,
    );
    relay.inject(FaultKind::Hang, process);
    let deadline = Instant::now() + timeout;
    let mut ending = None;
    while relay.holds_frame()
        && supervisor.replicas.host.exit(process).is_none()
        && relay.playing(|playing| playing.has_moved_on()) != Some(true)
    {
        if Instant::now() >= deadline {
            relay.observe(Observation::Hung { process: process.0 });
            let how = format!("it was still waiting for that answer {timeout:?} later");
            ending = Some(Ending::Stuck(how));
            break;
        }
        supervisor.pause(deadline).await?;
    }
    relay.drop_held();
    Ok(ending)
}
