//! The relay's state behind its lock.

use std::sync::Arc;
use std::time::Duration;

use collider_history::{DialResult, Finding};
use collider_wire::ProcessId;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::record_limit::RecordLimit;
use super::state::State;
use crate::link::Link;

/// The relay's state, shared between its connections and the code that plays scenarios.
#[derive(Clone)]
pub struct Relay {
    state: Arc<Mutex<State>>,
    changed: watch::Sender<()>,
    /// Whether a revocation is under way. Only then do idle connections look at each change.
    pub(super) revoking: watch::Sender<bool>,
}

impl Relay {
    /// Says that `process` dials the broker at `port`, for a broker that tells its clients where to
    /// find it. They would else be told the way round the relay.
    pub fn readvertise(&self, process: ProcessId, port: u16) {
        self.update(|state| state.broker_ports.insert(process, port));
    }

    /// Says that the consumer can reach what is outside the run.
    pub fn unseal(&self) {
        self.update(|state| state.journal.setup_mut().unsealed = true);
    }

    /// Keeps the history's rows and sendings within this, in place of the default.
    pub fn set_record_limit(&self, record_limit: RecordLimit) {
        self.update(|state| state.record_limit = record_limit);
    }

    /// The link that a consumer finds at this address.
    pub fn link_at(&self, host: &str, port: u16) -> Option<Link> {
        self.read(|state| state.listed.get(&(host.into(), port)).cloned())
    }

    /// Whether any link is at this host.
    pub fn lists_host(&self, host: &str) -> bool {
        self.read(|state| state.listed.keys().any(|(name, _)| name == host))
    }

    /// Records that `process` has turned to an address that the spec does not list.
    pub fn record_dial(
        &self,
        process: ProcessId,
        address: (&str, Option<u16>),
        result: DialResult,
    ) {
        self.update(|state| state.record_dial(process, address, result));
    }

    /// Records that `process` tried such an address in vain, `age` ago.
    pub fn record_past_refusal(
        &self,
        process: ProcessId,
        address: (&str, Option<u16>),
        age: Duration,
    ) {
        self.update(|state| state.record_past_refusal(process, address, age));
    }

    /// Says that a connection could not be accepted or passed on. If that is for want of files or
    /// memory, it ends the run.
    pub fn note_failed_connection(&self, error: &std::io::Error) {
        if let Some(finding) = crate::open_files::shortage(error) {
            self.fail(finding);
        }
    }

    /// Ends the run, as its host cannot carry the consumer's traffic.
    pub fn fail(&self, finding: Finding) {
        self.update(|state| _ = state.trouble.get_or_insert(finding));
    }

    pub(crate) fn new(state: State) -> Self {
        Self {
            state: Arc::new(Mutex::new(state)),
            changed: watch::Sender::new(()),
            revoking: watch::Sender::new(false),
        }
    }

    pub(super) fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.lock())
    }

    /// Changes the state, and wakes whoever waits on it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.send_replace(());
        result
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Waits until the state meets a condition.
    pub(super) async fn until(&self, is_met: impl Fn(&State) -> bool) {
        self.once(|state| is_met(state).then_some(())).await;
    }

    /// Tries after every change until `attempt` succeeds. A failed one must change nothing.
    pub(super) async fn once<T>(&self, mut attempt: impl FnMut(&mut State) -> Option<T>) -> T {
        let mut changes = self.subscribe();
        loop {
            let result = attempt(&mut self.state.lock());
            if let Some(result) = result {
                self.changed.send_replace(());
                return result;
            }
            // The sender is in `self`, so this cannot fail.
            let _ = changes.changed().await;
        }
    }
}
