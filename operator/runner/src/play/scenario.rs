//! Plays one scenario: hold the frame, inject, release, wait for recovery, count.

use std::time::Duration;

use anyhow::Result;
use collider_judge::{Doubt, Ending, Event, MessageId, Prelude, Scenario, Side, Trigger};
use collider_resources::{Fault, FaultKind, Reason};
use collider_wire::ProcessId;
use tokio::time::Instant;

use super::rig::{POLL, Rig};
use super::stall::LOOP;
use crate::relay::State;
use crate::sandbox::toxiproxy::Order;

/// The least time that an ack gets to overtake a held store.
const LINGER: Duration = Duration::from_millis(250);

pub struct Played {
    pub ending: Ending,
    /// Whether the next scenario can start from here.
    pub clean: bool,
}

impl Rig {
    pub(super) async fn play(
        &mut self,
        scenario: &Scenario,
        fault: &Fault,
        lane: u8,
    ) -> Result<Played> {
        let trap = match &scenario.trigger {
            Trigger::Step { step, side } => Some((step.clone(), *side)),
            Trigger::Clock { .. } => None,
            Trigger::Missing(why) => {
                self.relay.record(Event::ScenarioStarted(scenario.clone()));
                let text = format!("{why}; choose another point, or leave `at` out for every step");
                return Ok(self.end(
                    Ending::Undecided(Doubt::new(Reason::PointNotFound, text)),
                    true,
                ));
            }
        };
        self.await_ready(Instant::now() + self.brief.spec.timeouts.startup())
            .await?;
        for (number, toxic) in fault.toxics.iter().enumerate() {
            self.order_all(|| Order::Poison(number, toxic)).await?;
        }
        let subject = self.compose(lane).await?;
        let mut messages = vec![subject];
        self.relay.update(|state| {
            state
                .journal
                .record(Event::ScenarioStarted(scenario.clone()));
            state.arm(subject, trap.clone());
        });
        self.publish(subject).await?;

        // Some toxics let nothing through, which is no fault of the consumer's.
        let mut cure_at =
            (!fault.toxics.is_empty()).then(|| Instant::now() + self.scenario_timeout() / 2);
        if let Some(deadline) = cure_at.filter(|_| trap.is_some()) {
            let moved =
                |state: &State| state.caught().is_some() || state.journal.settled(&[subject]);
            if !self.wait(deadline - Instant::now(), moved).await? {
                self.order_all(|| Order::Cure).await?;
                cure_at = None;
            }
        }

        let mut missed = None;
        let repeat = match fault.kind {
            // All of its copies go out at the one point.
            FaultKind::DuplicatePublish => 1,
            _ => fault.repeat.unwrap_or(1),
        };
        for hit in 1..=repeat {
            let victim = match self.catch(&scenario.trigger, subject, hit == 1).await? {
                Ok(victim) => victim,
                // An attempt that no longer comes to the point ends the series.
                Err(doubt) => {
                    missed = Some(doubt).filter(|_| hit == 1);
                    break;
                }
            };
            if hit == 1 {
                self.prelude(scenario, lane, &mut messages).await?;
            }
            let again = trap.clone().filter(|_| hit < repeat);
            self.strike(fault, victim, &messages, again).await?;
        }
        if let Some(deadline) = cure_at {
            let limit = deadline - Instant::now();
            self.wait(limit, |state| state.journal.settled(&messages))
                .await?;
            self.order_all(|| Order::Cure).await?;
        }

        let ending = self.recover(&messages).await?;
        let clean = ending == Ending::Recovered;
        if !clean || missed.is_some() {
            self.check_own_parts().await?;
        }
        self.wait_for_quiet(self.lag() * 2, |_| !clean).await?;
        self.count(&messages, clean).await?;
        // A consumer that cannot finish a message that nothing was done to has not failed a test.
        Ok(self.end(missed.map_or(ending, Ending::Undecided), clean))
    }

    fn end(&self, ending: Ending, clean: bool) -> Played {
        self.relay.record(Event::ScenarioEnded {
            ending: ending.clone(),
        });
        Played { ending, clean }
    }

    pub(super) async fn order_all<'a>(&mut self, order: impl Fn() -> Order<'a>) -> Result<()> {
        let processes: Vec<_> = self.replicas.live().map(|process| process.id).collect();
        for process in processes {
            self.order(process, order()).await?;
        }
        Ok(())
    }

    /// Waits for the trigger, and returns the process that it has stopped.
    async fn catch(
        &mut self,
        trigger: &Trigger,
        subject: MessageId,
        first: bool,
    ) -> Result<Result<ProcessId, Doubt>> {
        let (step, side) = match *trigger {
            Trigger::Step { ref step, side } => (step, side),
            Trigger::Clock { after_ms } => return self.catch_on_clock(subject, after_ms).await,
            Trigger::Missing(ref why) => return Ok(Err(Doubt::new(Reason::PointNotFound, why))),
        };
        let sprung = |state: &State| state.caught().is_some();
        let deadline = Instant::now() + self.scenario_timeout();
        let returns = self.returns(&[subject]);
        while !self
            .relay
            .read(|state| sprung(state) || state.journal.settled(&[subject]))
            && Instant::now() < deadline
            && (first || self.returns(&[subject]) < returns + LOOP)
        {
            self.expire_silence(&[subject]).await?;
            self.pause(Instant::now() + POLL).await?;
        }
        // The step may follow the ack, always or only this time.
        let follows_ack = self.learned.step(step).is_some_and(|step| step.after_ack);
        if first && follows_ack {
            self.wait(self.scenario_timeout() / 4, sprung).await?;
        } else if first || follows_ack {
            self.wait(self.patience(), sprung).await?;
        }
        Ok(self.relay.update(State::disarm).ok_or_else(|| {
            let what = if side == Side::Before {
                "step"
            } else {
                "reply to the step"
            };
            let text = format!(
                "the {what} {step} did not come for this message, as it had for every fault-free \
                 one; make the consumer treat all messages alike, or name other points in faults"
            );
            Doubt::new(Reason::FaultNotFired, text)
        }))
    }

    async fn catch_on_clock(
        &mut self,
        subject: MessageId,
        after_ms: u64,
    ) -> Result<Result<ProcessId, Doubt>> {
        let after = Duration::from_millis(after_ms);
        self.wait(after, |state| state.journal.settled(&[subject]))
            .await?;
        Ok(self.relay.update(|state| {
            let when = match state.journal.settled(&[subject]) {
                true => "was already settled",
                false => "had not been delivered yet",
            };
            state.catch_holder(subject).ok_or_else(|| {
                let text = format!(
                    "the fault missed its window: {after:?} after the publish the message {when}; \
                     use `at: BeforeAck`, which fires on the event and not on the clock"
                );
                Doubt::new(Reason::WindowMissed, text)
            })
        }))
    }

    async fn prelude(
        &mut self,
        scenario: &Scenario,
        lane: u8,
        messages: &mut Vec<MessageId>,
    ) -> Result<()> {
        let subject = messages[0];
        if scenario.prelude == Prelude::Crowd {
            // Enough for one to reach the held replica when the broker deals them out in turn.
            for _ in 0..self.brief.spec.consumer.replicas {
                let other = self.compose(lane).await?;
                self.publish(other).await?;
                messages.push(other);
            }
        }
        let linger = match (scenario.prelude, scenario.fault) {
            (Prelude::None, _) => return Ok(()),
            (_, FaultKind::Crash) => Duration::from_millis(2 * self.learned.ack_ms) + LINGER,
            _ => LINGER,
        };
        self.wait(linger, |state| state.journal.settled(&[subject]))
            .await
            .map(drop)
    }
}
