//! The relay: every byte between a consumer and its servers passes through here.
//!
//! [`State`] makes all decisions, under one lock, so that the history has one order and a fault
//! takes effect between two frames. `pump` only moves bytes.

mod control;
mod interpret;
mod journal;
mod pump;
mod receipts;
mod recognize;
mod requests;
mod state;
mod steps;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

pub use pump::listen;
pub use recognize::Likeness;
pub use state::{Link, State};

/// The relay's state, shared between its connections and the code that plays scenarios.
#[derive(Clone)]
pub struct Relay {
    state: Arc<Mutex<State>>,
    changed: watch::Sender<()>,
}

impl Relay {
    pub fn new(state: State) -> Self {
        Self {
            state: Arc::new(Mutex::new(state)),
            changed: watch::Sender::new(()),
        }
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.lock())
    }

    /// Changes the state, and wakes whoever waits on it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.send_replace(());
        result
    }

    pub fn record(&self, event: collider_judge::Event) {
        self.update(|state| state.journal.record(event));
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Tries after every change until `attempt` succeeds. A failed one must change nothing.
    async fn until(&self, mut attempt: impl FnMut(&mut State) -> bool) {
        let mut changes = self.subscribe();
        while !attempt(&mut self.state.lock()) {
            // The sender is in `self`, so this cannot fail.
            let _ = changes.changed().await;
        }
        self.changed.send_replace(());
    }
}
