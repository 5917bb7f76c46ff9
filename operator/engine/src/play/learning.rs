//! Learns what the consumer does with a message when nothing goes wrong.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Event, Finding, History, Learned, MessageId, Order};
use collider_judge::{Extent, Oracle, learn_subscriptions};
use tokio::time::Instant;

use super::background;
use super::counting::Effects;
use super::fault_free::{await_settled, require_effect};
use super::messages::{Messages, require_stored};
use super::subscriptions::discover;
use super::supervisor::Supervisor;
use crate::broker::Accepted;
use crate::relay::State;
use crate::waits::{IDLE_WATCHES, LATE, LONGEST_IDLE_WATCH, RECOUNT, STEADY, TAIL};

/// Finds the consumer's steps, and plays the references that show what one message leaves behind.
pub async fn learn(
    supervisor: &mut Supervisor<'_>,
    messages: &mut Messages,
    effects: &mut Effects,
) -> Result<()> {
    let mut learner = Learner {
        supervisor,
        messages,
        effects,
        extent: Extent::default(),
        lateness: Duration::ZERO,
        sent: Vec::new(),
    };
    // Each partition gets a committed offset, and one gets two messages in a row, which shows the
    // period of a commit timer. The first message is left to warm the consumer up.
    learner.first_message(0).await?;
    // It may have made tables of its own.
    learner.supervisor.record_unlogged().await?;
    let began = Instant::now();
    for lane in [1, 1, 0] {
        learner.later_message(lane).await?;
    }
    // Anything periodic that fell into each of those messages falls into this time too.
    learner
        .watch_idle((began.elapsed().mul_f32(1.2)).clamp(STEADY, LONGEST_IDLE_WATCH))
        .await?;
    // What this one does not repeat was the consumer warming up.
    let last = learner.later_message(1).await?;
    // What a process does for its first message is known as that only beside its later ones.
    for lane in (0..learner.supervisor.replicas.count()).map(|number| (number % 2) as u8) {
        if learner.supervisor.ask(|oracle, _| oracle.warm_references()) < 2 {
            learner.later_message(lane).await?;
        }
    }
    let Learner {
        supervisor,
        messages,
        effects,
        ..
    } = &mut learner;
    let is_found = |oracle: &Oracle, history: &History| !oracle.names(history).is_empty();
    if !effects
        .until(supervisor, last, supervisor.waits().fault_free(), is_found)
        .await?
    {
        return Err(nothing_found(supervisor).into());
    }
    let (relay, sequel) = (supervisor.relay.clone(), messages.sequel(supervisor)?);
    relay.update(|state| state.journal.set_sequel(sequel));
    supervisor.learned = relay.update(learn_steps)?;

    // New processes show what is done once for each, and which values say who did the work.
    background::restart(supervisor).await?;
    let message = messages.compose(supervisor, effects, 0).await?;
    relay.record(Event::ReferenceStarted {
        order: Order::Singly,
    });
    learner.send(message).await?;
    relay.record(Event::ReferenceEnded { settled: true });
    Ok(())
}

struct Learner<'a, 'host> {
    supervisor: &'a mut Supervisor<'host>,
    messages: &'a mut Messages,
    effects: &'a mut Effects,
    /// How much a message does, as far as that is known.
    extent: Extent,
    /// How long after its ack it may still be doing it.
    lateness: Duration,
    sent: Vec<MessageId>,
}

impl Learner<'_, '_> {
    async fn first_message(&mut self, lane: u8) -> Result<()> {
        let Self {
            supervisor,
            messages,
            effects,
            ..
        } = self;
        let message = messages.compose(supervisor, effects, lane).await?;
        // A consumer may subscribe before it binds its queue.
        let patience = supervisor.waits().fault_free();
        let deadline = Instant::now() + patience;
        let mut accepted = messages.offer(supervisor, message).await?;
        while matches!(accepted, Accepted::Unroutable(_)) && Instant::now() < deadline {
            supervisor.spend(RECOUNT).await?;
            accepted = messages.offer(supervisor, message).await?;
        }
        require_stored(accepted)?;
        await_settled(supervisor, message).await?;
        discover(supervisor, messages, message).await?;
        effects.measures.record_sources(supervisor, message).await?;

        // Each declared effect must be moved by some message of the story, but need not be by each.
        let moved_earlier = supervisor.ask(|_, history| {
            let each = history
                .earlier
                .iter()
                .map(|earlier| (Oracle::of(earlier), earlier));
            Vec::from_iter(
                each.filter_map(|(oracle, earlier)| Some(oracle.extent(earlier, oracle.first()?))),
            )
        });
        let unmoved = |oracle: &Oracle, history: &History| {
            let (setup, own) = (&history.setup, oracle.extent(history, message));
            let is_unmoved = |name: &str| {
                !moved_earlier
                    .iter()
                    .chain([&own])
                    .any(|one| one.includes(setup, name))
            };
            let is_last = setup.chapter.index == setup.chapter.last;
            setup
                .effects
                .iter()
                .position(|effect| is_last && is_unmoved(&effect.name))
        };
        // Redis is followed only from here on.
        let has_begun = |oracle: &Oracle, history: &History| {
            !oracle.extent(history, message).is_empty() || !history.setup.redis.is_empty()
        };
        let is_under_way = |oracle: &Oracle, history: &History| {
            has_begun(oracle, history) && unmoved(oracle, history).is_none()
        };
        if !effects
            .until(supervisor, message, patience, is_under_way)
            .await?
        {
            let index = supervisor.ask(unmoved);
            return Err(index
                .map_or_else(
                    || nothing_found(supervisor),
                    |index| no_effect(supervisor, index),
                )
                .into());
        }
        let began = Instant::now();
        loop {
            let before = supervisor.ask(|oracle, history| oracle.extent(history, message));
            supervisor.spend(LATE).await?;
            effects.measures.count(supervisor, &[message]).await?;
            self.extent = supervisor.ask(|oracle, history| oracle.extent(history, message));
            if self.extent == before || began.elapsed() >= patience {
                self.lateness = began.elapsed();
                return Ok(());
            }
        }
    }

    /// It waits for a message to do what the one before did. What that leaves out was a warm-up.
    async fn later_message(&mut self, lane: u8) -> Result<MessageId> {
        let message = self
            .messages
            .compose(self.supervisor, self.effects, lane)
            .await?;
        self.send(message).await.map(|()| message)
    }

    async fn send(&mut self, message: MessageId) -> Result<()> {
        let Self {
            supervisor,
            messages,
            effects,
            extent: usual,
            ..
        } = self;
        messages.publish(supervisor, message).await?;
        await_settled(supervisor, message).await?;
        let extent = |oracle: &Oracle, history: &History| oracle.extent(history, message);
        let has_begun = |oracle: &Oracle, history: &History| {
            extent(oracle, history).has_begun_like(usual, &history.setup)
        };
        effects
            .until(
                supervisor,
                message,
                supervisor.waits().fault_free(),
                has_begun,
            )
            .await?;
        let is_whole = |oracle: &Oracle, history: &History| extent(oracle, history).covers(usual);
        if !effects
            .until(supervisor, message, self.lateness, is_whole)
            .await?
        {
            *usual = supervisor.ask(extent);
        }
        require_effect(supervisor, messages, effects, message).await?;
        self.await_tail().await?;
        self.sent.push(message);
        // A number that a query reads may have moved late.
        self.effects
            .measures
            .count(self.supervisor, &self.sent)
            .await
    }

    /// A copy that an ack deadline has brought is no idle work, so the watch begins again after one.
    async fn watch_idle(&mut self, time: Duration) -> Result<()> {
        let relay = self.supervisor.relay.clone();
        let deliveries = |state: &State| {
            self.sent
                .iter()
                .map(|one| state.journal.progress(*one).deliveries)
                .collect::<Vec<_>>()
        };
        for _ in 0..IDLE_WATCHES {
            let before = relay.read(deliveries);
            let is_redelivered = |event: &Event| {
                matches!(
                    event,
                    Event::Delivered {
                        redelivered: true,
                        ..
                    }
                )
            };
            if self
                .supervisor
                .ask(|_, history| history.events().any(is_redelivered))
            {
                self.supervisor.wait_for_quiet(time / 2, |_| false).await?;
            }
            relay.update(State::record_idle);
            self.supervisor.spend(time).await?;
            if relay.read(deliveries) == before {
                break;
            }
        }
        Ok(())
    }

    async fn await_tail(&mut self) -> Result<()> {
        let limit = Instant::now() + STEADY;
        loop {
            let last = (self.supervisor.relay).read(|state| state.journal.last_traffic());
            let until = (last + TAIL).min(limit);
            if Instant::now() >= until {
                return Ok(());
            }
            self.supervisor.pause(until).await?;
        }
    }
}

/// Records the steps, with what the changes show of each.
fn learn_steps(state: &mut State) -> Result<Learned, Finding> {
    let (oracle, history) = (state.journal.oracle(), state.journal.history());
    let (writes, traceable) = (oracle.writes(history), oracle.is_traceable(history));
    for request in writes.stores {
        state.journal.record(Event::Stored { request });
    }
    let entries = state.journal.history().learning();
    let mut learned = collider_judge::learn(&entries)?;
    for step in &learned.steps {
        if let Some(tables) = (writes.commits).get(&(step.signature.clone(), step.occurrence)) {
            learned.commits.insert(step.name.clone(), tables.clone());
        }
    }
    (learned.unheld, learned.traceable) = (writes.unheld, traceable);
    learn_subscriptions(&entries, &mut learned)?;
    state.learn(learned.clone());
    Ok(learned)
}

fn no_effect(supervisor: &Supervisor<'_>, index: usize) -> Finding {
    supervisor.ask(|oracle, history| {
        let text = format!(
            "the consumer settled a fault-free message, but the effect {} did not change within \
             {:?}, a quarter of timeouts.scenario; {}",
            history.setup.effects[index].name,
            supervisor.waits().fault_free(),
            advice(history, &format!("check effects[{index}] and message"))
        );
        oracle
            .unseen(history)
            .unwrap_or(Finding::new(Reason::NoEffect, text))
    })
}

fn nothing_found(supervisor: &Supervisor<'_>) -> Finding {
    supervisor.ask(|oracle, history| {
        let text = format!(
            "the consumer settled its fault-free messages, but they did not all add or remove \
             rows, move a number, call, mail or publish in the same way; {}",
            advice(history, "check message and ignore")
        );
        (oracle.unseen(history).or_else(|| oracle.unsteady(history)))
            .unwrap_or(Finding::new(Reason::NoEffect, text))
    })
}

fn advice(history: &History, usual: &str) -> String {
    match history.events().any(|e| matches!(e, Event::Requested(_))) {
        true => usual.into(),
        false => "it sent the database nothing, so check that message has the body, headers and \
                  properties that it expects, and list the services that it calls in stubs"
            .into(),
    }
}
