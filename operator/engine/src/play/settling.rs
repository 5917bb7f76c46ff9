//! Sees a message through that nothing is done to.

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Finding, MessageId};

use super::clues::last_step;
use super::supervisor::Supervisor;
use crate::waits::BOUNCING;

/// Waits for it to be delivered and settled.
pub async fn await_settled(supervisor: &mut Supervisor<'_>, message: MessageId) -> Result<()> {
    let relay = supervisor.relay.clone();
    let over = || {
        let progress = relay.progress(message);
        progress.settled() || progress.returns >= BOUNCING
    };
    supervisor.wait(supervisor.waits().scenario, over).await?;
    let progress = relay.progress(message);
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
                "was delivered, and not acknowledged within timeouts.scenario{}",
                last_step(supervisor).await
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
