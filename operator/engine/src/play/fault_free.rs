//! Sees a message through that nothing is done to.

use anyhow::Result;
use collider_api::Reason;
use collider_judge::{Event, Finding, MessageId};
use tokio::time::Instant;

use super::clues::last_step;
use super::effects::Effects;
use super::findings::survey;
use super::messages::Messages;
use super::supervisor::Supervisor;
use crate::relay::State;
use crate::waits::{BOUNCING, LATE, RECOUNT};

/// Sends a last message through, gives late work time, and counts all again.
pub async fn flush(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    effects: &mut Effects,
) -> Result<()> {
    let last = messages.compose(supervisor, effects, 0).await?;
    messages.publish(supervisor, last).await?;
    await_settled(supervisor, last).await?;
    let all_in = |effects: &Effects, deltas: &[f64]| effects.executions(deltas).all(|n| n >= 1.0);
    await_effect(supervisor, effects, last, all_in).await?;
    let patience = match supervisor.finds_effects() {
        true => supervisor.waits().fault_free(),
        false => LATE,
    };
    let is_whole = |state: &State| {
        survey(state)
            .read(last)
            .iter()
            .all(|one| one.executions >= 1.0)
    };
    supervisor.catch_up().await?;
    supervisor.wait(patience, is_whole).await?;
    let silence = supervisor.waits().final_count();
    supervisor.wait_for_quiet(silence, |_| false).await?;
    effects.await_missing(supervisor).await?;
    effects.recount(supervisor).await?;

    let deltas = effects.deltas(supervisor, last).await?;
    effects.assign_surplus(supervisor, &deltas);
    require_effect(supervisor, messages, effects, last).await?;
    let mut found = supervisor.readings(last).await?.into_iter();
    match found.find(|one| one.executions != 1.0 && supervisor.finds_effects()) {
        Some(odd) => Err(unsteady(&odd.name()).into()),
        None => Ok(effects.check_baseline(&deltas, "the last fault-free message")?),
    }
}

fn unsteady(name: &str) -> Finding {
    let text = format!(
        "the last fault-free message did not do to {name} what the first ones did; list it in \
         ignore if it is no effect, or count it in effects"
    );
    Finding::new(Reason::UnstableBaseline, text)
}

/// Ends the run if a settled fault-free message has had no effect. It is lost if a later one does
/// have its effect. If none does, the consumer more likely takes them all for the first.
pub async fn require_effect(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    effects: &mut Effects,
    message: MessageId,
) -> Result<()> {
    let deadline = Instant::now() + supervisor.waits().scenario;
    if effects.absent(supervisor, message).await?.is_none() {
        return Ok(());
    }
    for lane in [1, 0, 1] {
        let later = messages.compose(supervisor, effects, lane).await?;
        messages.publish(supervisor, later).await?;
        await_settled(supervisor, later).await?;
        let soon = Instant::now() + supervisor.waits().patience();
        if await_presence(supervisor, effects, later, soon)
            .await?
            .is_some()
        {
            continue;
        }
        if let Some(effect) = await_presence(supervisor, effects, message, deadline).await? {
            supervisor.check_own_parts().await?;
            supervisor.relay.record(Event::Vanished { message, effect });
        }
        let text = "a fault-free message was set aside, or took far longer than the others to \
                    have its effect; see status.logs, or raise timeouts.scenario";
        return Err(Finding::new(Reason::UnstableBaseline, text).into());
    }
    let text = "four fault-free messages in a row had no effect, unlike the first; put $(UUID) or \
                $(ID) in every part of message by which the consumer knows a repeat";
    Err(Finding::new(Reason::UnstableBaseline, text).into())
}

/// The effect that is still absent at the deadline, if one is.
async fn await_presence(
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    message: MessageId,
    deadline: Instant,
) -> Result<Option<String>> {
    loop {
        let absent = effects.absent(supervisor, message).await?;
        if absent.is_none() || Instant::now() >= deadline {
            return Ok(absent);
        }
        supervisor.spend(RECOUNT).await?;
    }
}

/// Waits for it to be delivered and settled.
pub async fn await_settled(supervisor: &mut Supervisor<'_>, message: MessageId) -> Result<()> {
    let progress = |state: &State| state.journal.progress(message).clone();
    let over = |state: &State| {
        let progress = state.journal.progress(message);
        progress.settled() || progress.returns >= BOUNCING
    };
    supervisor.wait(supervisor.waits().scenario, over).await?;
    let progress = supervisor.relay.read(progress);
    let (reason, what) = match progress.deliveries {
        _ if progress.settled() => return Ok(()),
        0 => (
            Reason::NotDelivered,
            "was not delivered within timeouts.scenario; check that message.destination is what \
             the consumer reads"
                .to_owned(),
        ),
        1 => (
            Reason::NotSettled,
            format!(
                "was delivered, and not acknowledged within timeouts.scenario; {}",
                (supervisor.relay).read(|state| last_step(state.journal.history()))
            ),
        ),
        many => (
            Reason::NotSettled,
            format!("was delivered {many} times, and never acknowledged"),
        ),
    };
    supervisor.check_own_parts().await?;
    Err(Finding::new(reason, format!("a fault-free message {what}")).into())
}

/// Counts until the deltas are `complete` or it is too late, and returns the last ones.
pub async fn await_effect(
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    message: MessageId,
    complete: impl Fn(&Effects, &[f64]) -> bool,
) -> Result<Vec<f64>> {
    let deadline = Instant::now() + supervisor.waits().fault_free();
    loop {
        let deltas = effects.deltas(supervisor, message).await?;
        if complete(effects, &deltas) || Instant::now() >= deadline {
            return Ok(deltas);
        }
        let next = deadline.min(Instant::now() + RECOUNT);
        supervisor.pause(next).await?;
    }
}
