//! Waits for the consumer to be ready and its messages settled, and starts over when it is stuck.

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Ending, Finding, MessageId, Observation};
use collider_judge::Progress;
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::clues::{refusals, start_up};
use super::counting::Effects;
use super::stall::Stall;
use super::supervisor::Supervisor;
use crate::broker::Unready;
use crate::waits::{LOOP, NOTICE, POLL};

/// Waits until every replica is ready for a message.
pub async fn await_ready(supervisor: &mut Supervisor<'_>, deadline: Instant) -> Result<()> {
    await_ready_by(supervisor, deadline, async |supervisor| {
        supervisor.replicas.unready().await
    })
    .await
}

/// The same, where `look` says why they are not.
pub async fn await_ready_by<'host>(
    supervisor: &mut Supervisor<'host>,
    deadline: Instant,
    mut look: impl AsyncFnMut(&mut Supervisor<'host>) -> Result<Option<Unready>>,
) -> Result<()> {
    let is_first_time = supervisor.relay.source().is_none();
    // A consumer of several sources subscribes to them one by one.
    let mut last_hope = Instant::now();
    let mut next_notice = Instant::now() + NOTICE;
    while let Some(unready) = look(supervisor).await? {
        if !unready.elsewhere {
            last_hope = Instant::now();
        } else if is_first_time && last_hope.elapsed() > supervisor.waits().scenario {
            return Err(Finding::new(Reason::Unroutable, unready.why).into());
        }
        if Instant::now() >= deadline {
            supervisor.check_own_parts().await?;
            return Err(never_ready(supervisor, &unready).into());
        }
        if is_first_time && Instant::now() >= next_notice {
            next_notice = Instant::now() + NOTICE;
            let so_far = start_up(supervisor, &unready) + &refusals(&supervisor.relay);
            (supervisor.status).set_wait(&format!("The consumer is not ready yet: {so_far}."));
        }
        supervisor.pause(Instant::now() + POLL).await?;
    }
    supervisor.status.end_wait();
    supervisor.replicas.mark_ready();
    Ok(())
}

/// Waits, once a fault is over, until its messages are settled and every replica is ready.
pub async fn recover(supervisor: &mut Supervisor<'_>, messages: &[MessageId]) -> Result<Ending> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let returns = || relay.returns(messages);
    let returns_before = returns();
    let mut deadline = Instant::now() + waits.scenario;
    loop {
        let unready = supervisor.replicas.unready().await?;
        let failures = returns() - returns_before;
        // The time that a process takes to start is not counted against the scenario.
        if unready.is_none() && supervisor.replicas.mark_ready() && failures < LOOP {
            deadline = Instant::now() + waits.scenario;
        }
        let unsettled = relay.unsettled(messages);
        if unready.is_none() && unsettled.is_none() {
            return Ok(Ending::Recovered);
        }
        let is_due = Instant::now() >= deadline;
        if is_due && supervisor.replicas.mark_joiners().await? && failures < LOOP {
            deadline = Instant::now() + waits.scenario;
        } else if is_due {
            let progress = unsettled.unwrap_or_default();
            let failures = if progress.settled() { 0 } else { failures };
            let stall = stall(supervisor, &progress, failures, unready.as_ref());
            if let Some(ending) = stall.ending() {
                if stall.is_unclaimed {
                    relay.observe(Observation::Unclaimed);
                }
                let unready = unready.and_then(|unready| Some(unready.process?.0));
                relay.observe(Observation::Deadline { unready });
                let hung = supervisor.relay.playing(|playing| playing.hung_companion());
                return hung.flatten().map_or(Ok(ending), |why| Err(why.into()));
            }
            let late = (supervisor.replicas.live())
                .any(|process| !process.was_ready && process.started.elapsed() > waits.startup);
            if let Some(unready) = unready.as_ref().filter(|_| late) {
                return Err(never_ready(supervisor, unready).into());
            }
        }
        expire_silence(supervisor, messages).await?;
        supervisor.pause(Instant::now() + POLL).await?;
    }
}

/// Fast-forwards the retry that a consumer asks for by saying nothing.
pub async fn expire_silence(supervisor: &Supervisor<'_>, messages: &[MessageId]) -> Result<()> {
    let due = supervisor.waits().silent_retry();
    let activity = supervisor.relay.activity();
    let is_silent = !activity.is_busy() && activity.last.elapsed() > due;
    let holder = (supervisor.relay.unsettled(messages))
        .filter(|progress| is_silent && supervisor.broker.hurries_silence(progress.extended))
        .and_then(|progress| progress.holder());
    match holder {
        Some(process) => supervisor.replicas.give_up(ProcessId(process)).await,
        None => Ok(()),
    }
}

/// Starts over with new processes and an empty queue, so that one stuck consumer or leftover
/// message does not spoil every later scenario.
pub async fn reset(supervisor: &mut Supervisor<'_>, effects: &mut Effects) -> Result<()> {
    empty(supervisor, effects).await?;
    refill(supervisor, effects).await
}

/// The first half of a [`reset`], which leaves no process and no message.
pub async fn empty(supervisor: &mut Supervisor<'_>, effects: &mut Effects) -> Result<()> {
    let waits = supervisor.waits();
    supervisor.await_silence(waits.patience()).await?;
    effects.recount(supervisor).await?;
    supervisor.replicas.on_hold = true;
    supervisor.replicas.retire_all().await?;
    for source in supervisor.relay.sources() {
        supervisor.broker.discard(&source).await?;
    }
    supervisor.relay.record_reset();
    Ok(())
}

/// The second half.
pub async fn refill(supervisor: &mut Supervisor<'_>, effects: &mut Effects) -> Result<()> {
    let waits = supervisor.waits();
    supervisor.replicas.on_hold = false;
    await_ready(supervisor, Instant::now() + waits.startup).await?;
    effects.measures.forget_last_reading();
    Ok(())
}

fn never_ready(supervisor: &Supervisor<'_>, unready: &Unready) -> Finding {
    let so_far = start_up(supervisor, unready);
    let text = format!("the consumer was not ready within timeouts.startup: {so_far}");
    Finding::new(Reason::ConsumerNotReady, text)
}

fn stall(
    supervisor: &Supervisor<'_>,
    progress: &Progress,
    failures: u32,
    unready: Option<&Unready>,
) -> Stall {
    let replicas = &supervisor.replicas;
    let once_ready = |id: &ProcessId| replicas.live().any(|p| p.id == *id && p.was_ready);
    Stall {
        timeout: supervisor.waits().scenario,
        failures,
        delayed: progress.delayed && !progress.settled(),
        fails_for_good: supervisor.relay.playing(|playing| playing.fails_for_good()) == Some(true),
        holder: (progress.holder()).and_then(|id| replicas.number(ProcessId(id))),
        may_go_on: progress.extended || supervisor.broker.expires_deliveries(),
        is_unclaimed: !progress.settled()
            && progress.holder().is_none()
            && unready.is_none()
            && supervisor.broker.awaits_claim(),
        unready: unready.map(|Unready { process, why, .. }| {
            let blamed = process.filter(once_ready);
            (blamed.and_then(|id| replicas.number(id)), why.clone())
        }),
        starting: replicas.live().any(|process| !process.was_ready),
    }
}
