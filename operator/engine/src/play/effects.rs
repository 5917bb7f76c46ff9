//! Counts effects: for each scenario, and again after late ones have been flushed out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use collider_api::placeholders::MessageValues;
use collider_api::{Guarantee, Reason};
use collider_judge::{Event, Finding, MessageId, declared_executions, executions, fewest_expected};
use tokio::time::Instant;

use super::pending::{PendingEffect, PendingEffects};
use super::supervisor::Supervisor;
use crate::measure::Measure;
use crate::relay::Relay;
use crate::waits::RECOUNT;

/// Every list of numbers here has one for each measure.
pub struct Effects {
    measures: Vec<Box<dyn Measure>>,
    /// Whether each cannot tell one message from another.
    shared: Vec<bool>,
    /// What one execution adds, once the first message has shown it.
    pub baselines: Vec<f64>,
    /// The indices of those that an earlier message of the story moves.
    moved: BTreeSet<usize>,
    /// Each message's values, and the readings before it was published.
    followed: BTreeMap<MessageId, (MessageValues, Vec<f64>)>,
    /// The last reading. A shared effect's next change is measured from here, so that nothing can
    /// happen to it unseen between two messages.
    last: Option<Vec<f64>>,
    /// The messages of all scenarios so far, and the executions that each is due.
    played: Vec<(MessageId, u32)>,
    /// The last one-message scenario, which any late change in a shared effect is put down to.
    latest_alone: Option<(MessageId, Vec<f64>)>,
    /// Messages whose effect is missing, and when they may be called lost.
    missing: BTreeMap<MessageId, Instant>,
    /// Once a message is lost the verdict is clear, and further losses can wait side by side.
    pub loss_confirmed: bool,
    pub pending: PendingEffects,
}

/// What is missing of a message's effects, the gravest last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lack {
    None,
    /// A further execution, or something that does not decide the verdict.
    Slight,
    /// An effect that can still be told apart later.
    Own,
    Shared,
}

impl Lack {
    fn of(executions: f64, due: u32, shared: bool) -> Self {
        match executions {
            _ if executions >= f64::from(due) || due == 0 => Self::None,
            1.0.. => Self::Slight,
            _ if shared => Self::Shared,
            _ => Self::Own,
        }
    }
}

impl Effects {
    pub fn new(measures: Vec<Box<dyn Measure>>) -> Self {
        Self {
            shared: measures.iter().map(|effect| effect.info().shared).collect(),
            measures,
            baselines: Vec::new(),
            moved: BTreeSet::new(),
            followed: BTreeMap::new(),
            last: None,
            played: Vec::new(),
            latest_alone: None,
            missing: BTreeMap::new(),
            loss_confirmed: false,
            pending: PendingEffects::default(),
        }
    }

    pub fn measures(&self) -> &[Box<dyn Measure>] {
        &self.measures
    }

    /// Forgets the message that was under test, for the next of its story.
    pub fn next_chapter(&mut self) {
        let baselines = std::mem::take(&mut self.baselines).into_iter().enumerate();
        self.moved
            .extend(baselines.filter(|one| one.1 != 0.0).map(|one| one.0));
        self.played.clear();
        self.rebase();
    }

    /// The first effect that neither these deltas nor an earlier message of the story has moved.
    pub fn never_moved(&self, deltas: &[f64]) -> Option<usize> {
        (0..deltas.len()).find(|index| deltas[*index] == 0.0 && !self.moved.contains(index))
    }

    /// Notes what the first message has shown of each measure.
    pub async fn acquaint(&mut self, relay: &Relay, first: MessageId) -> Result<()> {
        self.shared = relay.update(|state| state.journal.find_shared());
        let (values, _) = self.followed.get(&first).context("no such message")?;
        for (effect, measure) in self.measures.iter().enumerate() {
            let tables = measure.tables(values).await?;
            relay.record(Event::Queried { effect, tables });
        }
        Ok(())
    }

    /// An effect of which a fault-free message shows nothing at all, and that can tell it from others.
    pub async fn absent(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        message: MessageId,
    ) -> Result<Option<String>> {
        if self.measures.is_empty() {
            supervisor.catch_up().await?;
            let named = |m| (supervisor.relay).read(|s| s.journal.traces().extent(m).is_named());
            let first = supervisor
                .relay
                .read(|state| state.journal.traces().first());
            return Ok(
                (first.is_some_and(named) && !named(message)).then(|| "a message".to_owned())
            );
        }
        let deltas = self.own_deltas(supervisor, message).await?;
        let mut pairs = deltas.iter().zip(&self.baselines);
        let index = pairs.position(|(delta, baseline)| *delta == Some(0.0) && *baseline != 0.0);
        Ok(index.map(|index| self.measures[index].info().name))
    }

    /// Takes the readings that a message's effects are measured from.
    pub async fn follow(
        &mut self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
        values: MessageValues,
    ) -> Result<()> {
        let mut readings = self.read(supervisor, message, &values).await?;
        let earlier = self.last.iter().flatten().zip(&self.shared);
        for (reading, (last, shared)) in readings.iter_mut().zip(earlier) {
            if *shared {
                *reading = *last;
            }
        }
        self.followed.insert(message, (values, readings));
        Ok(())
    }

    /// How far each effect has moved since before a message, or `None` if a lock is in the way.
    pub async fn peek(&self, relay: &Relay, message: MessageId) -> Result<Option<Vec<f64>>> {
        let (values, before) = self.followed.get(&message).context("no such message")?;
        let readings = self.try_read(relay, message, values).await?;
        Ok(readings.map(|readings| changes(&readings, before)))
    }

    /// The same, waiting out any lock.
    pub async fn deltas(
        &mut self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
    ) -> Result<Vec<f64>> {
        let (values, before) = self.followed.get(&message).context("no such message")?;
        let readings = self.read(supervisor, message, values).await?;
        let deltas = changes(&readings, before);
        self.last = Some(readings);
        Ok(deltas)
    }

    /// The same, for the effects that can tell this message from others.
    pub async fn own_deltas(
        &mut self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
    ) -> Result<Vec<Option<f64>>> {
        let deltas = self.deltas(supervisor, message).await?;
        Ok(self.own(deltas))
    }

    fn own(&self, deltas: Vec<f64>) -> Vec<Option<f64>> {
        let all = deltas.into_iter().zip(&self.shared);
        all.map(|(delta, shared)| (!shared).then_some(delta))
            .collect()
    }

    /// Whether every effect of a message shows at least one execution.
    pub async fn has_effect(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        message: MessageId,
    ) -> Result<bool> {
        let deltas = self.deltas(supervisor, message).await?;
        let deltas: Vec<_> = deltas.into_iter().map(Some).collect();
        Ok(self.lack(supervisor, message, &deltas, 1).await? < Lack::Own)
    }

    /// How many executions each change amounts to.
    pub fn executions<'a>(&'a self, deltas: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        let pairs = deltas.iter().zip(&self.baselines);
        pairs.map(|(delta, baseline)| declared_executions(*delta, *baseline))
    }

    /// Counts a scenario's messages. With `patient`, an effect that is due gets time to arrive.
    pub async fn count(
        &mut self,
        supervisor: &mut Supervisor<'_>,
        messages: &[MessageId],
        patient: bool,
    ) -> Result<()> {
        let (alone, waits, began) = (messages.len() == 1, supervisor.waits(), Instant::now());
        let at_last = began + waits.scenario;
        let soon = at_last.min(began + waits.patience());
        let mut late = None;
        for &message in messages {
            let relay = supervisor.relay.clone();
            let due = relay.read(|state| fewest_expected(state.journal.history(), message));
            let mut was_late = false;
            let deltas = loop {
                let deltas = match alone {
                    true => (self.deltas(supervisor, message).await?.into_iter())
                        .map(Some)
                        .collect(),
                    false => self.own_deltas(supervisor, message).await?,
                };
                let lack = self.lack(supervisor, message, &deltas, due).await?;
                let lost = lack >= Lack::Own;
                self.pending.came_late |= was_late && !lost;
                if !patient || lack == Lack::None {
                    break deltas;
                }
                let is_first = self.pending.debts.is_empty();
                let late =
                    *late.get_or_insert_with(|| began + waits.grace(supervisor.lag(), is_first));
                was_late |= lost && Instant::now() >= late;
                // A shared effect cannot be counted again later, so its loss must be sure at once.
                let is_own = lack == Lack::Own;
                let defers = is_own && self.pending.may_grow && !self.pending.came_late;
                let deadline = match lost {
                    _ if defers => late.min(at_last),
                    true if !(is_own && self.loss_confirmed) => at_last,
                    _ => soon,
                };
                if Instant::now() < deadline {
                    if deadline == at_last && Instant::now() >= soon {
                        let text = "An effect is missing, and gets all of timeouts.scenario.";
                        supervisor.status.set_wait(text);
                    }
                    let next = deadline.min(Instant::now() + RECOUNT);
                    supervisor.pause(next).await?;
                    continue;
                }
                self.missing.extend(lost.then_some((message, at_last)));
                if defers {
                    let deadline = at_last;
                    self.pending.debts.push(PendingEffect {
                        message,
                        due,
                        deadline,
                    });
                    relay.record(Event::Deferred { message });
                } else {
                    supervisor.check_own_parts().await?;
                    self.loss_confirmed |= lost;
                    if lost && deadline == at_last {
                        relay.record(Event::Overdue { message });
                    }
                }
                break deltas;
            };
            self.latest_alone =
                alone.then(|| (message, deltas.iter().flatten().copied().collect()));
            self.played.push((message, if patient { due } else { 0 }));
            relay.record(Event::Counted { message, deltas });
        }
        Ok(())
    }

    /// Whether a message still lacks an effect. It leaves the shared effects' last reading alone.
    pub async fn is_missing(
        &self,
        supervisor: &mut Supervisor<'_>,
        debt: PendingEffect,
    ) -> Result<bool> {
        let PendingEffect { message, due, .. } = debt;
        let (values, before) = self.followed.get(&message).context("no such message")?;
        let deltas = changes(&self.read(supervisor, message, values).await?, before);
        let deltas = self.own(deltas);
        Ok(self.lack(supervisor, message, &deltas, due).await? >= Lack::Own)
    }

    /// Waits no longer for a message whose scenario has been played again.
    pub fn give_up_on(&mut self, message: MessageId) {
        self.missing.insert(message, Instant::now());
    }

    /// Gives each missing effect the rest of its time, and one that was found late all of it.
    pub async fn await_missing(&mut self, supervisor: &mut Supervisor<'_>) -> Result<()> {
        supervisor.relay.record(Event::Surveyed);
        let at_last = Instant::now() + supervisor.waits().scenario;
        for (message, due) in self.played.clone() {
            let unsure = self.measures.is_empty().then_some(at_last);
            let Some(deadline) = self.missing.get(&message).copied().or(unsure) else {
                continue;
            };
            while Instant::now() < deadline {
                let deltas = self.own_deltas(supervisor, message).await?;
                if self.lack(supervisor, message, &deltas, due).await? < Lack::Own {
                    break;
                }
                supervisor.spend(RECOUNT).await?;
            }
        }
        Ok(())
    }

    /// Counts every scenario's messages again, as far as they can be told apart.
    pub async fn recount(&mut self, supervisor: &Supervisor<'_>) -> Result<()> {
        if self.shared.contains(&false) {
            for (message, _) in self.played.clone() {
                let deltas = self.own_deltas(supervisor, message).await?;
                supervisor.relay.record(Event::Counted { message, deltas });
            }
        }
        Ok(())
    }

    /// Puts what a fault-free message seems to have done to shared effects, beyond its due, down to
    /// the last scenario.
    pub fn assign_surplus(&mut self, supervisor: &Supervisor<'_>, fault_free: &[f64]) {
        let Some((message, earlier)) = self.latest_alone.take() else {
            return;
        };
        let counts = self.executions(fault_free).zip(&self.baselines);
        let surplus = counts.map(|(count, baseline)| (count - 1.0).max(0.0) * baseline);
        let late = earlier.iter().zip(surplus).zip(&self.shared);
        let deltas = late.map(|((delta, surplus), shared)| shared.then(|| delta + surplus));
        let deltas = deltas.collect();
        supervisor.relay.record(Event::Counted { message, deltas });
    }

    /// Forgets the shared effects' last reading, after a reset has cut work short.
    pub fn rebase(&mut self) {
        (self.last, self.latest_alone) = (None, None);
    }

    /// Keeps what has happened since the last reading from being put down to the next message.
    pub fn forget_last_reading(&mut self) {
        self.last = None;
    }

    /// Has a message counted again at the end, with nothing due of it alone.
    pub fn keep_counting(&mut self, message: MessageId) {
        self.played.push((message, 0));
        self.latest_alone = None;
    }

    /// Checks that the fault-free message that `which` names did just what the first one did.
    pub fn check_baseline(&self, deltas: &[f64], which: &str) -> Result<(), Finding> {
        let Some(index) = self.executions(deltas).position(|count| count != 1.0) else {
            return Ok(());
        };
        let text = format!(
            "the effect {} moved by {} for the first message and by {} for {which}; it must move \
             by the same amount each time, so put $(UUID) or $(ID) in message and in its query",
            self.measures[index].info().name,
            self.baselines[index],
            deltas[index]
        );
        Err(Finding::new(Reason::UnstableBaseline, text))
    }

    async fn lack(
        &self,
        supervisor: &mut Supervisor<'_>,
        message: MessageId,
        deltas: &[Option<f64>],
        due: u32,
    ) -> Result<Lack> {
        let declared = deltas.iter().enumerate().filter_map(|(index, delta)| {
            let due = match self.measures[index].info().guarantee {
                Some(Guarantee::AtMostOnce) => 0,
                Some(_) => u32::from(!supervisor.is_dead_lettered(message)),
                None => due,
            };
            let baseline = Some(self.baselines[index]).filter(|one| *one != 0.0)?;
            let count = executions((*delta)?, baseline);
            Some(Lack::of(count, due, self.shared[index]))
        });
        let is_declared = (!self.measures.is_empty() && !deltas.iter().all(Option::is_none))
            .then_some(Lack::None);
        let declared = declared.max().or(is_declared);
        let found = supervisor.readings(message).await?;
        let each = found
            .iter()
            .map(|one| Lack::of(one.executions, due.min(1), one.is_shared()));
        let worst = each.max().unwrap_or(Lack::None);
        Ok(match declared {
            // What does not name its message would else be put down to the next one.
            Some(lack) if worst == Lack::Shared => lack.max(Lack::Slight),
            Some(lack) => lack,
            None => {
                let most = found.iter().map(|one| one.executions).fold(1.0, f64::max);
                worst.max(Lack::of(most, due, false))
            }
        })
    }

    async fn try_read(
        &self,
        relay: &Relay,
        message: MessageId,
        values: &MessageValues,
    ) -> Result<Option<Vec<f64>>> {
        let mut readings = Vec::new();
        for measure in &self.measures {
            match measure.read(relay, message, values).await? {
                Some(reading) => readings.push(reading),
                None => return Ok(None),
            }
        }
        Ok(Some(readings))
    }

    async fn read(
        &self,
        supervisor: &Supervisor<'_>,
        message: MessageId,
        values: &MessageValues,
    ) -> Result<Vec<f64>> {
        let deadline = Instant::now() + supervisor.waits().scenario;
        while Instant::now() < deadline {
            if let Some(readings) = self.try_read(&supervisor.relay, message, values).await? {
                return Ok(readings);
            }
        }
        let text = "the consumer keeps a table locked that an effect's query reads";
        Err(Finding::new(Reason::EffectQueryFailed, text).into())
    }
}

fn changes(now: &[f64], before: &[f64]) -> Vec<f64> {
    let pairs = now.iter().zip(before);
    pairs.map(|(now, before)| now - before).collect()
}
