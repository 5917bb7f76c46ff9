//! Sees a message through that nothing is done to.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Event, Finding, History, MessageId};
use collider_judge::Oracle;
use tokio::time::Instant;

use super::clues::last_step;
use super::counting::Effects;
use super::messages::Messages;
use super::supervisor::Supervisor;
use crate::relay::State;
use crate::waits::BOUNCING;

/// Sends a last message through, gives late work time, and counts all again.
pub async fn flush(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    effects: &mut Effects,
) -> Result<()> {
    // This is the last chance to put a late change in a shared number down to its scenario.
    effects.recount(supervisor).await?;
    let last = messages.compose(supervisor, effects, 0).await?;
    messages.publish(supervisor, last).await?;
    await_settled(supervisor, last).await?;
    let is_whole = |oracle: &Oracle, history: &History| oracle.is_complete(history, last);
    effects
        .until(supervisor, last, supervisor.waits().fault_free(), is_whole)
        .await?;
    let silence = supervisor.waits().final_count();
    supervisor.wait_for_quiet(silence, |_| false).await?;
    effects.await_missing(supervisor).await?;
    require_effect(supervisor, messages, effects, last).await
}

/// Ends the run if a settled fault-free message has had no effect. It is lost if a later one does
/// have its effect. If none does, the consumer more likely takes them all for the first.
pub async fn require_effect(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    effects: &mut Effects,
    message: MessageId,
) -> Result<()> {
    let (waits, began) = (supervisor.waits(), Instant::now());
    if await_presence(supervisor, effects, message, Duration::ZERO)
        .await?
        .is_none()
    {
        return Ok(());
    }
    for lane in [1, 0, 1] {
        let later = messages.compose(supervisor, effects, lane).await?;
        messages.publish(supervisor, later).await?;
        await_settled(supervisor, later).await?;
        if await_presence(supervisor, effects, later, waits.patience())
            .await?
            .is_some()
        {
            continue;
        }
        if let Some(effect) = await_presence(
            supervisor,
            effects,
            message,
            waits.scenario.saturating_sub(began.elapsed()),
        )
        .await?
        {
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

/// What the first message did and this one has still not done at all, once `limit` has passed.
async fn await_presence(
    supervisor: &mut Supervisor<'_>,
    effects: &mut Effects,
    message: MessageId,
    limit: Duration,
) -> Result<Option<String>> {
    let absent = |oracle: &Oracle, history: &History| {
        let [first, own] = [oracle.first()?, message].map(|one| oracle.extent(history, one));
        let setup = &history.setup;
        let mut declared = setup
            .effects
            .iter()
            .filter(|one| !one.shared)
            .map(|one| &one.name);
        let lacking =
            declared.find(|name| first.includes(setup, name) && !own.includes(setup, name));
        lacking
            .cloned()
            .or((first.is_named() && !own.is_named()).then(|| "a message".into()))
    };
    effects
        .until(supervisor, message, limit, |oracle, history| {
            absent(oracle, history).is_none()
        })
        .await?;
    Ok(supervisor.ask(absent))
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
