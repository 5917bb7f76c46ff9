//! Waits for a scenario's trigger. Each wait gives the process that it has stopped, or why none.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Finding, MessageId, Side};
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::recovery::expire_silence;
use super::supervisor::Supervisor;
use crate::moves::Occasion;
use crate::relay::Trap;
use crate::waits::{LOOP, POLL};

pub type Caught = Result<ProcessId, Finding>;

/// Waits for the trap that is set for any of these messages.
pub async fn at_step(
    supervisor: &mut Supervisor<'_>,
    messages: &[MessageId],
    (step, side): &Trap,
    occasion: Occasion,
) -> Result<Caught> {
    let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
    let sprung = || relay.caught().is_some();
    let deadline = Instant::now() + waits.scenario;
    let returns = relay.returns(messages);
    let loops = || occasion != Occasion::First && relay.returns(messages) >= returns + LOOP;
    while !(sprung() || relay.are_settled(messages) || loops()) && Instant::now() < deadline {
        expire_silence(supervisor, messages).await?;
        supervisor.pause(Instant::now() + POLL).await?;
    }
    // The step may follow the ack, always or only this time.
    let follows_ack = (supervisor.learned.step(step)).is_some_and(|step| step.after_ack);
    if occasion == Occasion::Recovery {
        // Work that was left undone may be a sweeper's to take up.
        let is_done =
            |one: &MessageId| relay.ask(|oracle, history| oracle.is_complete(history, *one));
        let is_over = || sprung() || messages.iter().all(is_done);
        supervisor.wait(waits.fault_free(), is_over).await?;
    }
    let grace = match (occasion, follows_ack) {
        (Occasion::First, true) if messages.len() == 1 => waits.fault_free(),
        (Occasion::Again, false) => Duration::ZERO,
        (_, false) if messages.len() > 1 => Duration::ZERO,
        _ => waits.patience(),
    };
    supervisor.wait(grace, sprung).await?;
    Ok(relay.disarm().ok_or_else(|| {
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
    let relay = supervisor.relay.clone();
    let settled = || relay.are_settled(&[subject]);
    supervisor.wait(after, settled).await?;
    Ok(relay.catch_holder(subject).ok_or_else(|| {
        let when = match settled() {
            true => "was already settled",
            false => "had not been delivered yet",
        };
        let text = format!(
            "the fault missed its window: {after:?} after the publish the message {when}; use \
                 `at: BeforeAck`, which fires on the event and not on the clock"
        );
        Finding::new(Reason::WindowMissed, text)
    }))
}
