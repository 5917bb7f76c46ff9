//! Sees a message through that nothing is done to.

use anyhow::Result;
use collider_judge::{Doubt, Event, History, MessageId};
use collider_resources::Reason;
use tokio::time::Instant;

use super::effects::Effects;
use super::messages::Messages;
use super::supervisor::Supervisor;
use crate::relay::State;
use crate::waits::{BOUNCING, RECOUNT};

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
    let silence = supervisor.waits().final_count();
    supervisor.wait_for_quiet(silence, |_| false).await?;
    effects.await_missing(supervisor).await?;
    effects.recount(supervisor).await?;

    let deltas = effects.deltas(supervisor, last).await?;
    effects.assign_surplus(supervisor, &deltas);
    Ok(effects.check_baseline(&deltas, "the last fault-free message")?)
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
            "was delivered, and not acknowledged within timeouts.scenario".into(),
        ),
        many => (
            Reason::NotSettled,
            format!("was delivered {many} times, and never acknowledged"),
        ),
    };
    supervisor.check_own_parts().await?;
    let error = (supervisor.relay).read(|state| last_error(state.journal.history()));
    Err(Doubt::new(reason, format!("a fault-free message {what}{error}")).into())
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

/// The last statement that failed, as a clause to append.
pub fn last_error(history: &History) -> String {
    let mut events = history.events().rev();
    let failed = events.find_map(|event| match event {
        Event::Replied {
            request,
            error: Some(code),
            ..
        } => Some((*request, code)),
        _ => None,
    });
    let clause = failed.and_then(|(failed, code)| {
        events.find_map(|event| match event {
            Event::Requested(asked) if asked.request == failed => {
                Some(format!("; `{}` failed with SQLSTATE {code}", asked.text))
            }
            _ => None,
        })
    });
    clause.unwrap_or_default()
}
