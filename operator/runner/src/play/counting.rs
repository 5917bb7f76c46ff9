//! Measures effects: for each scenario, and once more after late ones have been flushed out.

use collider_resources::Reason;
use std::time::Duration;

use anyhow::Result;
use collider_judge::{Doubt, Event, MessageId, executions, fewest_expected};
use collider_resources::placeholders::{MessageValues, expand};
use tokio::time::Instant;

use super::rig::Rig;

/// How often to look for an effect that comes with no traffic to announce it.
pub const RECOUNT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Counts {
    /// The last reading of all effects. A shared effect's next change is measured from here, so
    /// that nothing can happen to it unseen between two messages.
    last: Option<Vec<f64>>,
    /// The messages of all scenarios so far.
    played: Vec<MessageId>,
    /// The last one-message scenario, which any late change in a shared effect is put down to.
    latest_alone: Option<(MessageId, Vec<f64>)>,
    /// Messages whose effect is missing, and when they may be called lost.
    missing: Vec<(MessageId, Instant)>,
    /// Once a message is lost the verdict is clear, and further losses can wait side by side.
    loss_confirmed: bool,
}

impl Rig {
    fn shared(&self) -> Vec<bool> {
        let effects = self
            .relay
            .read(|state| state.journal.history().setup.effects.clone());
        effects.iter().map(|effect| effect.shared).collect()
    }

    /// What each effect's query returns, or `None` if a lock is in the way.
    pub(super) async fn try_read(&self, values: &MessageValues) -> Result<Option<Vec<f64>>> {
        let mut readings = Vec::new();
        for (index, effect) in self.brief.spec.effects.iter().enumerate() {
            let field = format!("effects[{index}].query ({})", effect.name);
            let query = expand(&effect.query, values)
                .map_err(|error| Doubt::new(Reason::InvalidSpec, format!("{field}: {error}")))?;
            match self.database()?.measure(&field, &query).await? {
                Some(reading) => readings.push(reading),
                None => return Ok(None),
            }
        }
        Ok(Some(readings))
    }

    async fn read(&self, values: &MessageValues) -> Result<Vec<f64>> {
        let deadline = Instant::now() + self.scenario_timeout();
        while Instant::now() < deadline {
            if let Some(readings) = self.try_read(values).await? {
                return Ok(readings);
            }
        }
        let text = "the consumer keeps a table locked that an effect's query reads";
        Err(Doubt::new(Reason::EffectQueryFailed, text).into())
    }

    pub(super) async fn starting_values(&self, values: &MessageValues) -> Result<Vec<f64>> {
        let mut readings = self.read(values).await?;
        let earlier = self.counts.last.iter().flatten().zip(self.shared());
        for (reading, (last, shared)) in readings.iter_mut().zip(earlier) {
            if shared {
                *reading = *last;
            }
        }
        Ok(readings)
    }

    /// How far each effect has moved since before a message.
    pub(super) async fn deltas(&mut self, message: MessageId) -> Result<Vec<f64>> {
        let sent = self.sent(message)?;
        let readings = self.read(&sent.values).await?;
        let deltas = readings
            .iter()
            .zip(&sent.before)
            .map(|(now, before)| now - before)
            .collect();
        self.counts.last = Some(readings);
        Ok(deltas)
    }

    /// The same, for the effects that can tell this message from others.
    pub(super) async fn own_deltas(&mut self, message: MessageId) -> Result<Vec<Option<f64>>> {
        let deltas = self.deltas(message).await?.into_iter().zip(self.shared());
        Ok(deltas
            .map(|(delta, shared)| (!shared).then_some(delta))
            .collect())
    }

    fn fewest_executions(&self, deltas: &[Option<f64>]) -> f64 {
        let counts = deltas.iter().zip(&self.learned.baselines);
        let counts = counts.filter_map(|(delta, baseline)| Some(executions((*delta)?, *baseline)));
        counts.fold(f64::INFINITY, f64::min)
    }

    /// Whether every effect of a scenario's message shows at least one execution.
    pub(super) async fn has_effect(&mut self, message: MessageId) -> Result<bool> {
        let deltas: Vec<_> = self.deltas(message).await?.into_iter().map(Some).collect();
        Ok(self.fewest_executions(&deltas) >= 1.0)
    }

    /// Counts a scenario's messages. With `patient`, an effect that is due gets time to arrive.
    pub(super) async fn count(&mut self, messages: &[MessageId], patient: bool) -> Result<()> {
        let alone = messages.len() == 1;
        let began = Instant::now();
        let (soon, at_last) = (began + self.patience(), began + self.scenario_timeout());
        // A shared effect cannot be counted again later, so a loss there must be sure at once.
        let may_defer = self.counts.loss_confirmed && !(alone && self.shared().contains(&true));
        for &message in messages {
            let due = self
                .relay
                .read(|state| fewest_expected(state.journal.history(), message));
            let deltas = loop {
                let deltas = match alone {
                    true => self.deltas(message).await?.into_iter().map(Some).collect(),
                    false => self.own_deltas(message).await?,
                };
                let fewest = self.fewest_executions(&deltas);
                let lost = fewest < 1.0;
                let deadline = if lost && !may_defer {
                    at_last
                } else {
                    soon.min(at_last)
                };
                if !patient || fewest >= f64::from(due) {
                    break deltas;
                }
                if Instant::now() >= deadline {
                    self.check_own_parts().await?;
                    self.counts.loss_confirmed |= lost;
                    self.counts
                        .missing
                        .extend(lost.then_some((message, at_last)));
                    break deltas;
                }
                self.pause(deadline.min(Instant::now() + RECOUNT)).await?;
            };
            self.counts.latest_alone =
                alone.then(|| (message, deltas.iter().flatten().copied().collect()));
            self.counts.played.push(message);
            self.relay.record(Event::Counted { message, deltas });
        }
        Ok(())
    }

    /// Sends a last fault-free message through, gives late work time, and counts all again.
    pub(super) async fn flush(&mut self) -> Result<()> {
        let baselines = self.learned.baselines.clone();
        let last = self.compose(0).await?;
        self.publish(last).await?;
        self.await_settled(last).await?;
        self.await_effect(last, |deltas| {
            deltas
                .iter()
                .zip(&baselines)
                .all(|(delta, baseline)| executions(*delta, *baseline) >= 1.0)
        })
        .await?;
        self.wait_for_quiet(self.lag() * 4 + RECOUNT, |_| false)
            .await?;
        for (message, deadline) in std::mem::take(&mut self.counts.missing) {
            while Instant::now() < deadline {
                let deltas = self.own_deltas(message).await?;
                if self.fewest_executions(&deltas) >= 1.0 {
                    break;
                }
                self.spend(RECOUNT).await?;
            }
        }
        self.recount().await?;

        let deltas = self.deltas(last).await?;
        let shared = self.shared();
        if let Some((message, earlier)) = self.counts.latest_alone.take() {
            let surplus = |(delta, baseline): (&f64, &f64)| {
                (executions(*delta, *baseline) - 1.0).max(0.0) * baseline
            };
            let drift = deltas.iter().zip(&baselines).map(surplus);
            let late = earlier.iter().zip(drift).zip(&shared);
            let deltas = late.map(|((delta, drift), shared)| shared.then(|| delta + drift));
            self.relay.record(Event::Counted {
                message,
                deltas: deltas.collect(),
            });
        }
        self.check_baseline(&deltas, &baselines, "the last fault-free message")
    }

    /// Counts every scenario's messages again, as far as they can be told apart.
    pub(super) async fn recount(&mut self) -> Result<()> {
        if self.shared().contains(&false) {
            for message in self.counts.played.clone() {
                let deltas = self.own_deltas(message).await?;
                self.relay.record(Event::Counted { message, deltas });
            }
        }
        Ok(())
    }

    /// Forgets the shared effects' last reading, after a reset has cut work short.
    pub(super) fn rebase(&mut self) {
        (self.counts.last, self.counts.latest_alone) = (None, None);
    }

    pub(super) fn check_baseline(
        &self,
        deltas: &[f64],
        baselines: &[f64],
        which: &str,
    ) -> Result<()> {
        let effects = self
            .brief
            .spec
            .effects
            .iter()
            .zip(deltas.iter().zip(baselines));
        for (effect, (&delta, &baseline)) in effects {
            if executions(delta, baseline) != 1.0 {
                let text = format!(
                    "the effect {} moved by {baseline} for the first message and by {delta} for \
                     {which}; it must move by the same amount each time, so put $(UUID) or $(ID) \
                     in message and in its query",
                    effect.name
                );
                return Err(Doubt::new(Reason::UnstableBaseline, text).into());
            }
        }
        Ok(())
    }
}
