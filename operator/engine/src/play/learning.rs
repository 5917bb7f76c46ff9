//! Learns what the consumer does with a message when nothing goes wrong.

use std::time::Duration;

use anyhow::Result;
use collider_api::Reason;
use collider_judge::{Event, Extent, Finding, MessageId, RequestId, Unseen, learn_subscriptions};
use tokio::time::Instant;

use super::effects::Effects;
use super::fault_free::{await_effect, await_settled, require_effect};
use super::findings::{self, survey};
use super::messages::{Messages, require_stored};
use super::recovery::await_ready;
use super::subscriptions::discover;
use super::supervisor::Supervisor;
use crate::broker::Accepted;
use crate::measure::Measure;
use crate::relay::State;
use crate::waits::{LATE, LONGEST_IDLE_WATCH, RECOUNT, STEADY, TAIL, TURN};

/// Finds the consumer's steps, and what one execution adds to each effect.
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
    };
    learner.supervisor.prepare_tables().await?;
    // Each partition gets a committed offset, and one gets two messages in a row, which shows the
    // period of a commit timer. The first message is left to warm the consumer up.
    let first = learner.first_message(0).await?;
    // It may have made tables of its own.
    let unlogged = learner.supervisor.prepare_tables().await?;
    if !unlogged.is_empty() {
        let what = Unseen::Tables(unlogged);
        learner.supervisor.relay.record(Event::Unseen { what });
    }
    let began = Instant::now();
    let probe = learner.has_query();
    let second = learner.later_message(1, probe).await?;
    let third = learner.later_message(1, false).await?;
    let fourth = learner.later_message(0, false).await?;

    // Anything periodic that fell into each of those messages falls into this time too.
    let watch = (began.elapsed().mul_f32(1.2)).clamp(STEADY, LONGEST_IDLE_WATCH);
    learner.supervisor.relay.update(State::record_idle);
    learner.supervisor.spend(watch).await?;
    learner.count_again(&[first, second, third], fourth).await?;
    // What this one does not repeat was the consumer warming up.
    learner.later_message(1, false).await?;

    let baselines = effects.baselines.clone();
    let is_found = |state: &State| !baselines.is_empty() || !survey(state).names().is_empty();
    if !supervisor
        .wait(supervisor.waits().fault_free(), is_found)
        .await?
    {
        return Err(nothing_found(supervisor).into());
    }
    let (relay, sequel) = (&supervisor.relay, messages.sequel(supervisor)?);
    relay.update(|state| state.journal.set_sequel(sequel));
    let mut learned = relay.update(|state| findings::learn(state, baselines))?;
    relay.read(|state| learn_subscriptions(&state.journal.history().learning(), &mut learned))?;
    relay.update(|state| state.learn(learned.clone()));
    supervisor.learned = learned;
    // Only now is it known where the messages come from, which is what readiness is about.
    await_ready(supervisor, Instant::now() + supervisor.waits().startup).await
}

struct Learner<'a, 'host> {
    supervisor: &'a mut Supervisor<'host>,
    messages: &'a mut Messages,
    effects: &'a mut Effects,
    /// How much a message does, as far as that is known.
    extent: Extent,
    /// How long after its ack it may still be doing it.
    lateness: Duration,
}

fn as_first(effects: &Effects, deltas: &[f64]) -> bool {
    effects.executions(deltas).all(|count| count == 1.0)
}

impl Learner<'_, '_> {
    /// Sets the baselines.
    async fn first_message(&mut self, lane: u8) -> Result<MessageId> {
        let Self {
            supervisor,
            messages,
            effects,
            ..
        } = self;
        let message = messages.compose(supervisor, effects, lane).await?;
        // A consumer may subscribe before it binds its queue.
        let deadline = Instant::now() + supervisor.waits().fault_free();
        let mut accepted = messages.offer(supervisor, message).await?;
        while matches!(accepted, Accepted::Unroutable(_)) && Instant::now() < deadline {
            supervisor.spend(RECOUNT).await?;
            accepted = messages.offer(supervisor, message).await?;
        }
        require_stored(accepted)?;
        await_settled(supervisor, message).await?;
        discover(supervisor, messages, message).await?;
        // Each effect must be moved by some message of the story, but need not be by each.
        let chapter = supervisor.chapter();
        let unmoved = |effects: &Effects, deltas: &[f64]| {
            effects
                .never_moved(deltas)
                .filter(|_| chapter.index == chapter.last)
        };
        let has_moved = |effects: &Effects, deltas: &[f64]| {
            unmoved(effects, deltas).is_none()
                && (deltas.is_empty() || deltas.iter().any(|delta| *delta != 0.0))
        };
        let mut deltas = await_effect(supervisor, effects, message, has_moved).await?;
        if let Some(index) = unmoved(effects, &deltas) {
            return Err(no_effect(supervisor, &*effects.measures()[index]).into());
        }
        let (finds, patience) = (supervisor.finds_effects(), supervisor.waits().fault_free());
        let has_begun = |extent: &Extent| !finds || !extent.is_empty();
        let mut extent = supervisor
            .await_extent(message, patience, has_begun)
            .await?;
        if !has_begun(&extent) {
            return Err(nothing_found(supervisor).into());
        }
        let began = Instant::now();
        loop {
            supervisor
                .spend(if finds || chapter.last > 0 {
                    LATE
                } else {
                    STEADY
                })
                .await?;
            let before = (deltas, extent);
            deltas = effects.deltas(supervisor, message).await?;
            extent = supervisor
                .await_extent(message, Duration::ZERO, has_begun)
                .await?;
            let is_steady = before.0 == deltas && (!finds || before.1 == extent);
            if is_steady || began.elapsed() >= patience {
                break;
            }
        }
        effects.baselines = deltas;
        effects.acquaint(&supervisor.relay, message).await?;
        (self.extent, self.lateness) = (extent, began.elapsed());
        Ok(message)
    }

    fn has_query(&self) -> bool {
        (self.effects.measures().iter()).any(|measure| measure.info().outlet.is_none())
    }

    /// Waits for a message to do what the one before did. What it leaves out was a warm-up.
    async fn await_the_usual(&mut self, message: MessageId) -> Result<()> {
        let (supervisor, usual) = (&mut *self.supervisor, &self.extent);
        if supervisor.finds_effects() {
            let has_begun = |got: &Extent| !got.is_empty() && got.is_named() >= usual.is_named();
            let patience = supervisor.waits().fault_free();
            supervisor
                .await_extent(message, patience, has_begun)
                .await?;
        }
        let is_whole = |got: &Extent| got.covers(usual);
        let got = supervisor
            .await_extent(message, self.lateness, is_whole)
            .await?;
        if !is_whole(&got) {
            self.extent = got;
        }
        Ok(())
    }

    /// With `probe`, its commits go one at a time.
    async fn later_message(&mut self, lane: u8, probe: bool) -> Result<MessageId> {
        let message = (self.messages.compose(self.supervisor, self.effects, lane)).await?;
        (self.supervisor.relay).update(|state| state.take_turns(probe));
        self.messages.publish(self.supervisor, message).await?;
        if probe {
            self.find_stores(message).await?;
        }
        await_settled(self.supervisor, message).await?;
        let deltas = await_effect(self.supervisor, self.effects, message, as_first).await?;
        self.await_the_usual(message).await?;
        require_effect(self.supervisor, self.messages, self.effects, message).await?;
        self.effects.check_baseline(&deltas, "a later one")?;
        self.await_tail().await?;
        Ok(message)
    }

    /// Checks that nothing has come late. A shared effect can be read only for the `latest`.
    async fn count_again(&mut self, earlier: &[MessageId], latest: MessageId) -> Result<()> {
        const WHICH: &str = "one that was counted again later";
        let effects = &mut *self.effects;
        for &message in earlier {
            let own = effects.own_deltas(self.supervisor, message).await?;
            let deltas = own.into_iter().zip(&effects.baselines);
            let deltas = deltas.map(|(delta, baseline)| delta.unwrap_or(*baseline));
            effects.check_baseline(&deltas.collect::<Vec<_>>(), WHICH)?;
        }
        let deltas = effects.deltas(self.supervisor, latest).await?;
        Ok(effects.check_baseline(&deltas, WHICH)?)
    }

    /// Lets commits go one at a time and counts after each, which finds the store wherever it
    /// hides: in a function, a trigger or a SELECT.
    async fn find_stores(&mut self, message: MessageId) -> Result<()> {
        let (supervisor, effects) = (&mut *self.supervisor, &*self.effects);
        let (relay, waits) = (supervisor.relay.clone(), supervisor.waits());
        let deadline = Instant::now() + waits.scenario;
        let mut deltas = vec![0.0; effects.baselines.len()];
        let mut unaccounted: Vec<RequestId> = Vec::new();
        while Instant::now() < deadline {
            supervisor.wait(RECOUNT, State::has_turn_waiting).await?;
            if let Some(request) = relay.update(State::grant_turn) {
                let answered = |state: &State| !state.is_in_flight(request);
                supervisor.wait(TURN, answered).await?;
                unaccounted.push(request);
            }
            // A commit that is visible may still have its reply on the way.
            let mut blocked = unaccounted.clone();
            relay.read(|state| blocked.retain(|id| state.is_in_flight(*id)));
            let Some(now) = effects.peek(&relay, message).await? else {
                continue;
            };
            let candidates = std::mem::replace(&mut unaccounted, blocked);
            // A call that follows a statement at once is none of that statement's doing.
            let mut queried =
                (0..now.len()).filter(|i| effects.measures()[*i].info().outlet.is_none());
            if queried.any(|index| now[index] != deltas[index]) {
                let finished = candidates.iter().rev().find(|id| !unaccounted.contains(id));
                if let Some(&request) = finished.or(candidates.last()) {
                    relay.record(Event::Stored { request });
                }
            }
            deltas = now;
            let given_up = relay.read(|state| {
                state.journal.settled(&[message])
                    && state.journal.last_traffic().elapsed() > waits.fault_free()
            });
            if as_first(effects, &deltas) || given_up {
                break;
            }
        }
        relay.update(|state| state.take_turns(false));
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

fn no_effect(supervisor: &Supervisor<'_>, measure: &dyn Measure) -> Finding {
    let text = supervisor.relay.read(|state| {
        let history = state.journal.history();
        let advice = match history.events().any(|e| matches!(e, Event::Requested(_))) {
            true => format!("check {} and message", measure.field()),
            false => "it sent the database nothing, so check that message has the body, headers \
                      and properties that it expects"
                .to_owned(),
        };
        format!(
            "the consumer settled a fault-free message, but the effect {} did not change within \
             {:?}, a quarter of timeouts.scenario; {advice}",
            measure.info().name,
            supervisor.waits().fault_free()
        )
    });
    Finding::new(Reason::NoEffect, text)
}

fn nothing_found(supervisor: &Supervisor<'_>) -> Finding {
    let text = supervisor.relay.read(|state| {
        let history = state.journal.history();
        let advice = match history.events().any(|e| matches!(e, Event::Requested(_))) {
            true => {
                "check message and ignore, or count it with a query in effects, as an unlogged \
                 table needs"
            }
            false => {
                "it sent the database nothing, so check that message has the body, headers and \
                 properties that it expects, and list the services that it calls in stubs"
            }
        };
        format!(
            "the consumer settled its fault-free messages, but they did not all add or remove \
             rows, move a number, call, mail or publish in the same way; {advice}"
        )
    });
    Finding::new(Reason::NoEffect, text)
}
