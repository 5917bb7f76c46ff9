//! Learns what the consumer does with a message when nothing goes wrong.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_history::{Event, Finding, History, MessageId, Order};
use collider_judge::{Extent, Oracle};
use tokio::time::Instant;

use super::background;
use super::clues::{SHORTEN, guess, is_silent};
use super::messages::require_stored;
use super::sandbox::Sandbox;
use super::settling::await_settled;
use super::subscriptions::discover;
use super::supervisor::Supervisor;
use crate::broker::Accepted;
use crate::waits::{IDLE_WATCHES, LATE, LONGEST_IDLE_WATCH, RECOUNT, STEADY, TAIL};

/// Finds the consumer's steps, and plays the references that show what one message leaves behind.
pub async fn learn_steps(sandbox: &mut Sandbox<'_, '_>) -> Result<Learner> {
    // Each partition gets a committed offset, and one gets two messages in a row, which shows the
    // period of a commit timer. The first message is left to warm the consumer up.
    let mut learner = first_message(sandbox, 0).await?;
    // It may have made tables of its own.
    sandbox.supervisor.record_unlogged().await?;
    let began = Instant::now();
    for lane in [1, 1, 0] {
        learner.later_message(sandbox, lane).await?;
    }
    // Anything periodic that fell into each of those messages falls into this time too.
    let time = (began.elapsed().mul_f32(1.2)).clamp(STEADY, LONGEST_IDLE_WATCH);
    watch_idle(sandbox.supervisor, &learner.sent, time).await?;
    // What this one does not repeat was the consumer warming up.
    // It also shows which steps a child process takes.
    sandbox.supervisor.relay.examine_senders(true);
    let last = learner.later_message(sandbox, 1).await;
    sandbox.supervisor.relay.examine_senders(false);
    let last = last?;
    // What a process does for its first message is known as that only beside its later ones.
    for lane in (0..sandbox.supervisor.replicas.count()).map(|number| (number % 2) as u8) {
        if sandbox
            .supervisor
            .relay
            .ask(|oracle, _| oracle.warm_references())
            < 2
        {
            learner.later_message(sandbox, lane).await?;
        }
    }
    let (relay, waits) = (sandbox.supervisor.relay.clone(), sandbox.supervisor.waits());
    let is_found = |oracle: &Oracle, history: &History| !oracle.names(history).is_empty();
    if !sandbox.until(last, waits.fault_free(), is_found).await? {
        return Err(nothing_found(sandbox.supervisor).await.into());
    }
    let sequel = sandbox.messages.sequel(sandbox.supervisor)?;
    relay.set_sequel(sequel);
    relay.set_positions(sandbox.supervisor.broker.has_positions());
    sandbox.supervisor.learned = relay.learn()?;
    Ok(learner)
}

pub struct Learner {
    /// How much a message does, as far as that is known.
    extent: Extent,
    /// How long after its ack it may still be doing it.
    lateness: Duration,
    sent: Vec<MessageId>,
}

async fn first_message(sandbox: &mut Sandbox<'_, '_>, lane: u8) -> Result<Learner> {
    let message = sandbox.compose(lane).await?;
    let (supervisor, messages) = (&mut *sandbox.supervisor, &mut *sandbox.messages);
    let effects = &mut *sandbox.effects;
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
    let moved_earlier = supervisor.relay.ask(|_, history| {
        let extents = history.earlier.iter().filter_map(|earlier| {
            let oracle = Oracle::of(earlier);
            Some(oracle.extent(earlier, oracle.first()?))
        });
        Vec::from_iter(extents)
    });
    let unmoved = |oracle: &Oracle, history: &History| {
        let (setup, own) = (&history.setup, oracle.extent(history, message));
        let extents = || moved_earlier.iter().chain([&own]);
        let is_moved = |name: &str| extents().any(|one| one.includes(setup, name));
        let is_last = setup.chapter.index == setup.chapter.last;
        let mut declared = setup.effects.iter();
        declared.position(|effect| is_last && !is_moved(&effect.name))
    };
    // Redis is followed only from here on.
    let has_begun = |oracle: &Oracle, history: &History| {
        !oracle.extent(history, message).is_empty() || !history.setup.redis.is_empty()
    };
    let is_under_way = |oracle: &Oracle, history: &History| {
        has_begun(oracle, history) && unmoved(oracle, history).is_none()
    };
    let settled = Instant::now();
    let under_way = effects.until(supervisor, message, patience, is_under_way);
    if !under_way.await? {
        // Only waiting tells a consumer that works late from one that has dropped the message.
        let rest = supervisor.waits().scenario.saturating_sub(patience);
        if is_silent(supervisor).await
            && effects
                .until(supervisor, message, rest, is_under_way)
                .await?
        {
            return Err(too_late(settled.elapsed()).into());
        }
        return Err(match supervisor.relay.ask(unmoved) {
            Some(index) => no_effect(supervisor, index).await.into(),
            None => nothing_found(supervisor).await.into(),
        });
    }
    let began = Instant::now();
    loop {
        let before = supervisor
            .relay
            .ask(|oracle, history| oracle.extent(history, message));
        supervisor.spend(LATE).await?;
        effects.measures.count(supervisor, &[message]).await?;
        let extent = supervisor
            .relay
            .ask(|oracle, history| oracle.extent(history, message));
        if extent == before || began.elapsed() >= patience {
            return Ok(Learner {
                extent,
                lateness: began.elapsed(),
                sent: Vec::new(),
            });
        }
    }
}

impl Learner {
    /// New processes show what is done once for each, and which values say who did the work.
    pub async fn on_new_processes(&mut self, sandbox: &mut Sandbox<'_, '_>) -> Result<()> {
        let relay = sandbox.supervisor.relay.clone();
        background::restart(sandbox.supervisor).await?;
        let (message, order) = (sandbox.compose(0).await?, Order::Singly);
        relay.record(Event::ReferenceStarted { order });
        self.send(sandbox, message).await?;
        relay.record(Event::ReferenceEnded { settled: true });
        Ok(())
    }

    /// It waits for a message to do what the one before did. What that leaves out was a warm-up.
    async fn later_message(
        &mut self,
        sandbox: &mut Sandbox<'_, '_>,
        lane: u8,
    ) -> Result<MessageId> {
        let message = sandbox.compose(lane).await?;
        self.send(sandbox, message).await.map(|()| message)
    }

    async fn send(&mut self, sandbox: &mut Sandbox<'_, '_>, message: MessageId) -> Result<()> {
        let (usual, patience) = (&self.extent, sandbox.supervisor.waits().fault_free());
        sandbox.see_through(message).await?;
        let extent = |oracle: &Oracle, history: &History| oracle.extent(history, message);
        let has_begun = |oracle: &Oracle, history: &History| {
            extent(oracle, history).has_begun_like(usual, &history.setup)
        };
        sandbox.until(message, patience, has_begun).await?;
        let is_whole = |oracle: &Oracle, history: &History| extent(oracle, history).covers(usual);
        if !sandbox.until(message, self.lateness, is_whole).await? {
            self.extent = sandbox.supervisor.relay.ask(extent);
        }
        sandbox.require_effect(message).await?;
        await_tail(sandbox.supervisor).await?;
        self.sent.push(message);
        // A number that a query reads may have moved late.
        let measures = &mut sandbox.effects.measures;
        measures.count(sandbox.supervisor, &self.sent).await
    }
}

/// A copy that an ack deadline has brought is no idle work, so the watch begins again after one.
async fn watch_idle(
    supervisor: &mut Supervisor<'_>,
    sent: &[MessageId],
    time: Duration,
) -> Result<()> {
    let relay = supervisor.relay.clone();
    let deliveries = || Vec::from_iter(sent.iter().map(|one| relay.progress(*one).deliveries));
    let is_redelivered =
        |event: &Event| matches!(event, Event::Delivered { redelivered, .. } if *redelivered);
    for _ in 0..IDLE_WATCHES {
        let before = deliveries();
        if supervisor
            .relay
            .ask(|_, history| history.events().any(is_redelivered))
        {
            supervisor.await_silence(time / 2).await?;
        }
        relay.record_idle();
        supervisor.spend(time).await?;
        if deliveries() == before {
            break;
        }
    }
    Ok(())
}

async fn await_tail(supervisor: &mut Supervisor<'_>) -> Result<()> {
    let limit = Instant::now() + STEADY;
    loop {
        let last = supervisor.relay.activity().last;
        let until = (last + TAIL).min(limit);
        if Instant::now() >= until {
            return Ok(());
        }
        supervisor.pause(until).await?;
    }
}

fn too_late(lateness: Duration) -> Finding {
    let text = format!(
        "the consumer settled a fault-free message, and its effect came {lateness:.0?} later, which \
         is more than a quarter of timeouts.scenario; {SHORTEN}, or set timeouts.scenario to {}s",
        5 * (lateness.as_secs() + 1)
    );
    Finding::new(Reason::NoEffect, text)
}

async fn no_effect(supervisor: &Supervisor<'_>, index: usize) -> Finding {
    let advice = advice(
        supervisor,
        &format!("check effects[{index}] and the message"),
    )
    .await;
    supervisor.relay.ask(|oracle, history| {
        let text = format!(
            "the consumer settled a fault-free message, but the effect {} did not change within \
             {:?}, a quarter of timeouts.scenario{advice}",
            history.setup.effects[index].name,
            supervisor.waits().fault_free(),
        );
        let unseen = oracle.unseen(history);
        unseen.unwrap_or(Finding::new(Reason::NoEffect, text))
    })
}

async fn nothing_found(supervisor: &Supervisor<'_>) -> Finding {
    let text = format!(
        "the consumer settled its fault-free messages, but they did not all add or remove rows, \
         move a number, call, mail or publish in the same way{}",
        advice(supervisor, "check the message and spec.ignore").await
    );
    supervisor.relay.ask(|oracle, history| {
        (oracle.unseen(history).or_else(|| oracle.unsteady(history)))
            .unwrap_or(Finding::new(Reason::NoEffect, text))
    })
}

async fn advice(supervisor: &Supervisor<'_>, usual: &str) -> String {
    let is_step = |event: &Event| matches!(event, Event::Requested(_));
    let usual = match supervisor
        .relay
        .ask(|_, history| history.events().any(is_step))
    {
        true => usual,
        false => {
            "check that the message has the body, headers and properties that the consumer \
             expects, and list the services that it calls in stubs, since it sent the database \
             nothing"
        }
    };
    guess(supervisor, Reason::NoEffect, usual).await
}
