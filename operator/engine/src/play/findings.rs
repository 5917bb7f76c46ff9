//! Starts the stream of changes, and waits for what it shows of a message.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::{
    Event, Extent, Finding, Learned, MessageId, Reading, Survey, Unseen, lag, writes,
};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::supervisor::Supervisor;
use crate::relay::{State, observe};

/// Follows the database's commits for the rest of the run. Declared effects can do without.
pub async fn watch(supervisor: &mut Supervisor<'_>, deadline: Instant) -> Result<()> {
    let changes = timeout_at(deadline, supervisor.database.changes()).await;
    match changes.context("the database does not answer")? {
        Ok(changes) => {
            let task = tokio::spawn(observe(changes, supervisor.relay.clone()));
            supervisor.observer = Some(AbortOnDropHandle::new(task));
        }
        Err(error) if supervisor.finds_effects() => {
            return Err(Finding::changes_unavailable(&format!("{error:#}")).into());
        }
        Err(error) => {
            let what = Unseen::Changes(format!("{error:#}"));
            supervisor.relay.record(Event::Unseen { what });
        }
    }
    Ok(())
}

impl Supervisor<'_> {
    /// Whether the experiment declares no effects.
    pub fn finds_effects(&self) -> bool {
        (self.relay).read(|state| state.journal.history().setup.effects.is_empty())
    }

    /// Whether a message has ended where no replica reads.
    pub fn is_dead_lettered(&self, message: MessageId) -> bool {
        (self.relay).read(|s| {
            s.journal
                .progress(message)
                .dead_lettered(&self.learned.routes)
        })
    }

    /// Has the stream show whole rows of the tables that exist by now. Returns those that it
    /// cannot show at all.
    pub async fn prepare_tables(&self) -> Result<Vec<String>> {
        match self.observer {
            Some(_) => self.database.prepare_tables().await,
            None => Ok(Vec::new()),
        }
    }

    /// Returns once the history has every commit that has been answered.
    pub async fn catch_up(&mut self) -> Result<()> {
        let Some(observer) = &self.observer else {
            return Ok(());
        };
        if !observer.is_finished() {
            self.database.catch_up().await?;
        }
        self.watch(Instant::now()).await
    }

    /// How long the message under test is worked on, if that goes on after its ack.
    pub fn lag(&self) -> Duration {
        (self.relay).read(|state| lag(state.journal.history(), state.journal.traces()))
    }

    /// Gives a settled message with this `lag` time to do all that it does.
    pub async fn rest(&mut self, lag: Duration) -> Result<()> {
        self.wait_for_quiet(lag * 2, |_| lag.is_zero()).await?;
        self.catch_up().await
    }

    /// Where each found effect stands for a message.
    pub async fn readings(&mut self, message: MessageId) -> Result<Vec<Reading>> {
        self.catch_up().await?;
        Ok((self.relay).read(|state| survey(state).read(message)))
    }

    /// Waits until what a message has done is `enough`, or `limit` has passed, and returns it.
    pub async fn await_extent(
        &mut self,
        message: MessageId,
        limit: Duration,
        enough: impl Fn(&Extent) -> bool,
    ) -> Result<Extent> {
        let extent = |state: &State| state.journal.traces().extent(message);
        self.catch_up().await?;
        self.wait(limit, |state| enough(&extent(state))).await?;
        Ok(self.relay.read(extent))
    }
}

pub fn survey(state: &State) -> Survey<'_> {
    Survey::of(state.journal.traces(), &state.journal.history().setup)
}

/// The steps, with what the changes show of each.
pub fn learn(state: &mut State, baselines: Vec<f64>) -> Result<Learned, Finding> {
    let history = state.journal.history();
    let (finds, found) = (history.setup.effects.is_empty(), survey(state));
    let (writes, traceable) = (writes(history, &found), found.is_traceable());
    let has_store = (history.events()).any(|event| matches!(event, Event::Stored { .. }));
    let only_sends = (history.setup.effects.iter()).all(|effect| effect.outlet.is_some());
    if finds || (only_sends && !has_store) {
        for request in if finds { writes.stores } else { writes.calls } {
            state.journal.record(Event::Stored { request });
        }
    }
    let mut learned = collider_judge::learn(&state.journal.history().learning(), baselines)?;
    for step in &learned.steps {
        if let Some(tables) = (writes.commits).get(&(step.signature.clone(), step.occurrence)) {
            learned.commits.insert(step.name.clone(), tables.clone());
        }
    }
    (learned.unheld, learned.traceable) = (writes.unheld, finds && traceable);
    Ok(learned)
}
