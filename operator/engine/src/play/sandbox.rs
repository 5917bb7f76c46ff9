//! The three things that have state, and how they see a message through that nothing is done to.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::Reason;
use collider_history::{Event, Finding, History, MessageId};
use collider_judge::Oracle;
use tokio::time::Instant;

use super::counting::Effects;
use super::messages::Messages;
use super::settling::await_settled;
use super::supervisor::Supervisor;
use crate::moves::Set;

/// What messages are played with.
pub struct Sandbox<'a, 'host> {
    pub supervisor: &'a mut Supervisor<'host>,
    pub messages: &'a mut Messages,
    pub effects: &'a mut Effects,
}

impl Sandbox<'_, '_> {
    /// A fresh message, not yet published, that has been prepared for, and whose effects are followed.
    pub async fn compose(&mut self, lane: u8) -> Result<MessageId> {
        let (measures, one) = (&mut self.effects.measures, Set::strangers(1));
        let composing = self.messages.compose(self.supervisor, measures, lane, one);
        let made = composing.await?;
        made.first().copied().context("no message was made")
    }

    /// Publishes a fresh message, and waits until it is settled.
    pub async fn see_through(&mut self, message: MessageId) -> Result<()> {
        self.messages.publish(self.supervisor, message).await?;
        await_settled(self.supervisor, message).await
    }

    /// Counts a message until the oracle says that it is `done`, or `limit` has passed. Returns whether it is.
    pub async fn until(
        &mut self,
        message: MessageId,
        limit: Duration,
        done: impl Fn(&Oracle, &History) -> bool,
    ) -> Result<bool> {
        let effects = &mut *self.effects;
        effects.until(self.supervisor, message, limit, done).await
    }

    /// Whether a message has done all that is due of it, by the time that `limit` has passed.
    pub async fn completes(&mut self, message: MessageId, limit: Duration) -> Result<bool> {
        let effects = &mut *self.effects;
        effects.completes(self.supervisor, message, limit).await
    }

    /// Sends a last message through, gives late work time, and counts all again.
    pub async fn flush(&mut self) -> Result<()> {
        let waits = self.supervisor.waits();
        // This is the last chance to put a late change in a shared number down to its scenario.
        self.effects.recount(self.supervisor).await?;
        let last = self.compose(0).await?;
        self.see_through(last).await?;
        self.completes(last, waits.fault_free()).await?;
        self.supervisor.await_silence(waits.final_count()).await?;
        self.effects.await_missing(self.supervisor).await?;
        self.require_effect(last).await
    }

    /// Ends the run if a settled fault-free message has had no effect. It is lost if a later one does
    /// have its effect. If none does, the consumer more likely takes them all for the first.
    pub async fn require_effect(&mut self, message: MessageId) -> Result<()> {
        let (waits, began) = (self.supervisor.waits(), Instant::now());
        if self.lacking(message, Duration::ZERO).await?.is_none() {
            return Ok(());
        }
        for lane in [1, 0, 1] {
            let later = self.compose(lane).await?;
            self.see_through(later).await?;
            if self.lacking(later, waits.patience()).await?.is_some() {
                continue;
            }
            let left = waits.scenario.saturating_sub(began.elapsed());
            if let Some(effect) = self.lacking(message, left).await? {
                self.supervisor.check_own_parts().await?;
                let vanished = Event::Vanished { message, effect };
                self.supervisor.relay.record(vanished);
            }
            let text = "a fault-free message was set aside, or took far longer than the others to \
                        have its effect; see the consumer's log, or raise timeouts.scenario";
            return Err(Finding::new(Reason::UnstableBaseline, text).into());
        }
        let text = "four fault-free messages in a row had no effect, unlike the first; put $(UUID) or \
             $(ID) in every part of the message by which the consumer knows a repeat";
        Err(Finding::new(Reason::UnstableBaseline, text).into())
    }

    /// What the first message did and this one has still not done at all, once `limit` has passed.
    async fn lacking(&mut self, message: MessageId, limit: Duration) -> Result<Option<String>> {
        let absent = |oracle: &Oracle, history: &History| {
            let [first, own] = [oracle.first()?, message].map(|one| oracle.extent(history, one));
            let setup = &history.setup;
            let is_lacking = |name| first.includes(setup, name) && !own.includes(setup, name);
            let mut declared = setup.effects.iter().filter(|one| !one.shared);
            match declared.find(|one| is_lacking(&one.name)) {
                Some(effect) => Some(effect.name.clone()),
                None => (first.is_named() && !own.is_named()).then(|| "a message".into()),
            }
        };
        let is_present = |oracle: &Oracle, history: &History| absent(oracle, history).is_none();
        self.until(message, limit, is_present).await?;
        Ok(self.supervisor.relay.ask(absent))
    }
}
