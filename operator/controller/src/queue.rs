//! What to reconcile, and when.
//!
//! kube's `Controller` keeps whole objects in memory, and takes other streams only behind unstable features.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBackoff};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::{cache::Key, thresholds::RECONCILE_RETRY};

/// One object to reconcile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Task {
    Experiment(Key),
    Run(Key),
}

/// Holds each task once, at its earliest time, and never hands out one that is being worked on.
#[derive(Default)]
pub struct Queue {
    /// `None` while this replica does not lead.
    state: Mutex<Option<State>>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    due: HashMap<Task, Instant>,
    order: BTreeSet<(Instant, Task)>,
    taken: HashSet<Task>,
    retries: HashMap<Task, ExponentialBackoff>,
}

impl State {
    fn add(&mut self, task: Task, at: Instant) {
        if self.due.get(&task).is_some_and(|due| *due <= at) {
            return;
        }
        if let Some(later) = self.due.insert(task.clone(), at) {
            self.order.remove(&(later, task.clone()));
        }
        self.order.insert((at, task));
    }

    /// A task that is due, or else the time at which one will be.
    fn take(&mut self, now: Instant) -> Result<Task, Option<Instant>> {
        let is_free = |(_, task): &&(Instant, Task)| !self.taken.contains(task);
        let entry = self.order.iter().find(is_free).cloned().ok_or(None)?;
        if entry.0 > now {
            return Err(Some(entry.0));
        }
        self.order.remove(&entry);
        self.due.remove(&entry.1);
        self.taken.insert(entry.1.clone());
        Ok(entry.1)
    }
}

impl Queue {
    pub fn open(&self) {
        *self.state.lock() = Some(State::default());
    }

    /// Forgets every task, and ignores new ones until it is opened again.
    pub fn close(&self) {
        *self.state.lock() = None;
    }

    pub fn add(&self, task: Task) {
        self.change(|state| state.add(task, Instant::now()));
    }

    pub fn succeeded(&self, task: Task, again: Option<Duration>) {
        self.change(|state| {
            state.taken.remove(&task);
            state.retries.remove(&task);
            if let Some(delay) = again {
                state.add(task, Instant::now() + delay);
            }
        });
    }

    /// Tries again after a delay that doubles with each failure in a row.
    pub fn failed(&self, task: Task) {
        self.change(|state| {
            state.taken.remove(&task);
            let retries = state.retries.entry(task.clone());
            if let Some(delay) = retries.or_insert_with(|| RECONCILE_RETRY.build()).next() {
                state.add(task, Instant::now() + delay);
            }
        });
    }

    /// Waits for a task. The caller reports back with `succeeded` or `failed`.
    pub async fn next(&self) -> Task {
        loop {
            let take = |state: &mut State| state.take(Instant::now());
            let next = self.state.lock().as_mut().map_or(Err(None), take);
            match next {
                Ok(task) => return task,
                Err(Some(due)) => drop(tokio::time::timeout_at(due, self.changed.notified()).await),
                Err(None) => self.changed.notified().await,
            }
        }
    }

    /// How many tasks are due and not yet taken.
    pub fn depth(&self) -> usize {
        let now = Instant::now();
        let state = self.state.lock();
        let order = state.iter().flat_map(|state| &state.order);
        order.take_while(|(due, _)| *due <= now).count()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        if let Some(state) = self.state.lock().as_mut() {
            change(state);
            self.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task() -> Task {
        Task::Run(Key::new("shop", "payments"))
    }

    #[test]
    fn a_task_is_held_once_at_its_earliest_time() {
        let (mut state, now) = (State::default(), Instant::now());
        let [soon, late] = [1, 2].map(|seconds| now + Duration::from_secs(seconds));
        for at in [late, soon, late] {
            state.add(task(), at);
        }
        assert_eq!(state.take(now), Err(Some(soon)));
        assert_eq!(state.take(soon), Ok(task()));
        assert!(state.order.is_empty());
    }

    #[test]
    fn a_change_during_a_reconcile_waits_for_its_end() {
        let (mut state, now) = (State::default(), Instant::now());
        state.add(task(), now);
        assert_eq!(state.take(now), Ok(task()));
        state.add(task(), now);
        assert_eq!(state.take(now), Err(None));
        state.taken.clear();
        assert_eq!(state.take(now), Ok(task()));
    }
}
