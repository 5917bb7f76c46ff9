//! Waits for a scenario's trigger. Each wait gives the process that it has stopped, or why none.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Finding, MessageId, Side};
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::recovery::expire_silence;
use super::supervisor::Supervisor;
use crate::moves::{Occasion, Trap};
use crate::relay::State;
use crate::waits::{LOOP, POLL};

pub type Caught = Result<ProcessId, Finding>;

/// Waits for the trap that is set.
pub async fn at_step(
    supervisor: &mut Supervisor<'_>,
    subject: MessageId,
    (step, side): &Trap,
    occasion: Occasion,
) -> Result<Caught> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let sprung = |state: &State| state.caught().is_some();
    let deadline = Instant::now() + waits.scenario;
    let returns = relay.read(|state| state.journal.returns(&[subject]));
    let over = |state: &State| {
        let loops =
            occasion != Occasion::First && state.journal.returns(&[subject]) >= returns + LOOP;
        sprung(state) || state.journal.settled(&[subject]) || loops
    };
    while !relay.read(over) && Instant::now() < deadline {
        expire_silence(supervisor, &[subject]).await?;
        supervisor.pause(Instant::now() + POLL).await?;
    }
    // The step may follow the ack, always or only this time.
    let follows_ack = (supervisor.learned.step(step)).is_some_and(|step| step.after_ack);
    if occasion == Occasion::Recovery {
        // Work that was left undone may be a sweeper's to take up.
        let is_done =
            |state: &State| (state.journal.oracle()).is_complete(state.journal.history(), subject);
        let is_over = |state: &State| sprung(state) || is_done(state);
        supervisor.wait(waits.fault_free(), is_over).await?;
    }
    let grace = match (occasion, follows_ack) {
        (Occasion::First, true) => waits.fault_free(),
        (Occasion::Again, false) => Duration::ZERO,
        _ => waits.patience(),
    };
    supervisor.wait(grace, sprung).await?;
    Ok(relay.update(State::disarm).ok_or_else(|| {
        let what = match side {
            Side::Before => "step",
            Side::After => "reply to the step",
            Side::During => "commit of the step",
        };
        let text = match occasion {
            Occasion::Recovery => format!(
                "the {what} {step} did not come after the fault before it; the consumer may have \
                 changed since this scenario was named, so search again"
            ),
            _ => format!(
                "the {what} {step} did not come for this message, as it had for every fault-free \
                 one; make the consumer treat all messages alike, or name other points in faults"
            ),
        };
        Finding::new(Reason::FaultNotFired, text)
    }))
}

/// Stops whichever process has the subject in hand after this long.
pub async fn on_clock(
    supervisor: &mut Supervisor<'_>,
    subject: MessageId,
    after: Duration,
) -> Result<Caught> {
    let settled = |state: &State| state.journal.settled(&[subject]);
    supervisor.wait(after, settled).await?;
    Ok(supervisor.relay.update(|state| {
        let when = match settled(state) {
            true => "was already settled",
            false => "had not been delivered yet",
        };
        state.catch_holder(subject).ok_or_else(|| {
            let text = format!(
                "the fault missed its window: {after:?} after the publish the message {when}; use \
                 `at: BeforeAck`, which fires on the event and not on the clock"
            );
            Finding::new(Reason::WindowMissed, text)
        })
    }))
}
