//! Learns what the consumer does with a message when nothing goes wrong.

use collider_resources::Reason;
use std::time::Duration;

use anyhow::Result;
use collider_judge::{Doubt, Event, MessageId, RequestId, executions, learn};
use tokio::time::Instant;

use super::counting::RECOUNT;
use super::messages::insist;
use super::rig::Rig;
use crate::broker::Accepted;

/// Two messages for each partition, so that both have a committed offset, and two in a row for
/// one, which shows the period of a commit timer.
const LANES: [u8; 4] = [0, 1, 1, 0];
/// The message whose commits go one at a time. The first is left to warm the consumer up.
const PROBE: usize = 1;
/// How long the first message's effect must stand still to count as whole.
const STEADY: Duration = Duration::from_millis(300);
/// The silence that ends a message's steps.
const TAIL: Duration = Duration::from_millis(30);
const LONGEST_IDLE_WATCH: Duration = Duration::from_secs(10);
/// How long a commit may be blocked before the next is let go, as that may hold the lock.
const TURN: Duration = Duration::from_millis(500);

impl Rig {
    pub(super) async fn learn(&mut self) -> Result<()> {
        let (first, baselines) = self.first_message().await?;
        let as_first = |deltas: &[f64]| {
            deltas
                .iter()
                .zip(&baselines)
                .all(|(delta, baseline)| executions(*delta, *baseline) == 1.0)
        };
        let began = Instant::now();
        let mut messages = vec![first];
        for (index, lane) in LANES.into_iter().enumerate().skip(1) {
            let message = self.compose(lane).await?;
            self.relay.update(|state| state.take_turns(index == PROBE));
            self.publish(message).await?;
            if index == PROBE {
                self.find_stores(message, &as_first).await?;
            }
            self.await_settled(message).await?;
            let deltas = self.await_effect(message, &as_first).await?;
            self.check_baseline(&deltas, &baselines, "a later one")?;
            self.await_tail().await?;
            messages.push(message);
        }

        // Anything periodic that fell into each of those messages falls into this time too.
        let watch = began
            .elapsed()
            .mul_f32(1.2)
            .clamp(STEADY, LONGEST_IDLE_WATCH);
        self.relay.update(|state| state.record_idle());
        self.spend(watch).await?;
        for &message in &messages {
            let deltas = match Some(&message) == messages.last() {
                true => self.deltas(message).await?,
                false => {
                    let own = self.own_deltas(message).await?.into_iter().zip(&baselines);
                    own.map(|(delta, baseline)| delta.unwrap_or(*baseline))
                        .collect()
                }
            };
            self.check_baseline(&deltas, &baselines, "one that was counted again later")?;
        }
        let last = self.compose(LANES[0]).await?;
        self.publish(last).await?;
        self.await_settled(last).await?;
        let deltas = self.await_effect(last, &as_first).await?;
        self.check_baseline(&deltas, &baselines, "a later one")?;
        self.await_tail().await?;
        let learned = self
            .relay
            .read(|state| learn(&state.journal.history().entries, baselines))?;
        self.relay.update(|state| state.learn(learned.clone()));
        self.learned = learned;
        // Only now is it known where the messages come from, which is what readiness is about.
        self.await_ready(Instant::now() + self.brief.spec.timeouts.startup())
            .await
    }

    /// How long a fault-free message gets for each thing that must follow from it. The rest of
    /// `timeouts.scenario` is the margin that a verdict of Lost or Stuck rests on.
    fn fault_free_timeout(&self) -> Duration {
        self.scenario_timeout() / 4
    }

    async fn first_message(&mut self) -> Result<(MessageId, Vec<f64>)> {
        let message = self.compose(LANES[0]).await?;
        // A consumer may subscribe before it binds its queue.
        let deadline = Instant::now() + self.fault_free_timeout();
        let mut accepted = self.offer(message).await?;
        while matches!(accepted, Accepted::Unroutable(_)) && Instant::now() < deadline {
            self.spend(RECOUNT).await?;
            accepted = self.offer(message).await?;
        }
        insist(accepted)?;
        self.await_settled(message).await?;
        let mut deltas = self
            .await_effect(message, |deltas| !deltas.contains(&0.0))
            .await?;
        if let Some(index) = deltas.iter().position(|delta| *delta == 0.0) {
            return Err(self.no_effect(index).into());
        }
        let deadline = Instant::now() + self.fault_free_timeout();
        loop {
            self.spend(STEADY).await?;
            let earlier = std::mem::replace(&mut deltas, self.deltas(message).await?);
            if earlier == deltas || Instant::now() >= deadline {
                return Ok((message, deltas));
            }
        }
    }

    /// Lets commits go one at a time and counts after each, which finds the store wherever it
    /// hides: in a function, a trigger or a SELECT.
    async fn find_stores(
        &mut self,
        message: MessageId,
        whole: impl Fn(&[f64]) -> bool,
    ) -> Result<()> {
        let deadline = Instant::now() + self.scenario_timeout();
        let (values, before) = self
            .sent(message)
            .map(|s| (s.values.clone(), s.before.clone()))?;
        let mut readings = before.clone();
        let mut unaccounted: Vec<RequestId> = Vec::new();
        while Instant::now() < deadline {
            self.wait(RECOUNT, |state| state.has_turn_waiting()).await?;
            if let Some(request) = self.relay.update(|state| state.grant_turn()) {
                self.wait(TURN, |state| !state.is_in_flight(request))
                    .await?;
                unaccounted.push(request);
            }
            // A commit that is visible may still have its reply on the way.
            let blocked = self.relay.read(|state| {
                unaccounted
                    .iter()
                    .copied()
                    .filter(|id| state.is_in_flight(*id))
                    .collect()
            });
            let Some(now) = self.try_read(&values).await? else {
                continue;
            };
            let candidates = std::mem::replace(&mut unaccounted, blocked);
            if now != readings {
                let finished = candidates.iter().rev().find(|id| !unaccounted.contains(id));
                if let Some(&request) = finished.or(candidates.last()) {
                    self.relay.record(Event::Stored { request });
                }
            }
            let deltas: Vec<_> = now
                .iter()
                .zip(&before)
                .map(|(now, before)| now - before)
                .collect();
            readings = now;
            let given_up = self.relay.read(|state| {
                state.journal.settled(&[message])
                    && state.journal.last_traffic().elapsed() > self.fault_free_timeout()
            });
            if whole(&deltas) || given_up {
                break;
            }
        }
        self.relay.update(|state| state.take_turns(false));
        Ok(())
    }

    async fn await_tail(&mut self) -> Result<()> {
        let limit = Instant::now() + STEADY;
        loop {
            let until = (self.relay.read(|state| state.journal.last_traffic()) + TAIL).min(limit);
            if Instant::now() >= until {
                return Ok(());
            }
            self.pause(until).await?;
        }
    }

    /// Waits for a fault-free message to be delivered and settled.
    pub(super) async fn await_settled(&mut self, message: MessageId) -> Result<()> {
        const BOUNCING: u32 = 20;
        let over = |state: &crate::relay::State| {
            let progress = state.journal.progress(message);
            progress.settled() || progress.returns >= BOUNCING
        };
        self.wait(self.scenario_timeout(), over).await?;
        let progress = self
            .relay
            .read(|state| state.journal.progress(message).clone());
        let (reason, what) = match progress.deliveries {
            _ if progress.settled() => return Ok(()),
            0 => (
                Reason::NotDelivered,
                "was not delivered within timeouts.scenario; check that message.destination is \
                 what the consumer reads"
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
        self.check_own_parts().await?;
        let text = format!("a fault-free message {what}{}", self.last_error());
        Err(Doubt::new(reason, text).into())
    }

    /// Counts until the deltas are `complete` or it is too late, and returns the last ones.
    pub(super) async fn await_effect(
        &mut self,
        message: MessageId,
        complete: impl Fn(&[f64]) -> bool,
    ) -> Result<Vec<f64>> {
        let deadline = Instant::now() + self.fault_free_timeout();
        loop {
            let deltas = self.deltas(message).await?;
            if complete(&deltas) || Instant::now() >= deadline {
                return Ok(deltas);
            }
            self.pause(deadline.min(Instant::now() + RECOUNT)).await?;
        }
    }

    fn no_effect(&self, index: usize) -> Doubt {
        let name = self
            .brief
            .spec
            .effects
            .get(index)
            .map_or("", |effect| &effect.name);
        let asked = self.relay.read(|state| {
            state
                .journal
                .history()
                .events()
                .any(|event| matches!(event, Event::Requested(_)))
        });
        let advice = match asked {
            true => format!("check effects[{index}].query and message"),
            false => "it sent the database nothing, so check that message has the body, headers \
                      and properties that it expects"
                .to_owned(),
        };
        let text = format!(
            "the consumer settled a fault-free message, but the effect {name} did not change within \
             {:?}, a quarter of timeouts.scenario; {advice}{}",
            self.fault_free_timeout(),
            self.last_error()
        );
        Doubt::new(Reason::NoEffect, text)
    }

    /// The last statement that failed, as a clause to append.
    fn last_error(&self) -> String {
        self.relay
            .read(|state| {
                let mut events = state.journal.history().events().rev();
                let (failed, code) = events.find_map(|event| match event {
                    Event::Replied {
                        request,
                        error: Some(code),
                        ..
                    } => Some((*request, code)),
                    _ => None,
                })?;
                events.find_map(|event| match event {
                    Event::Requested(asked) if asked.request == failed => {
                        Some(format!("; `{}` failed with SQLSTATE {code}", asked.text))
                    }
                    _ => None,
                })
            })
            .unwrap_or_default()
    }
}
