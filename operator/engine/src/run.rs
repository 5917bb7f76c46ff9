//! A run from start to end: its first shard, the coordinator, and the verdict.

use std::future::pending;

use collider_api::{Bookmark, RunStatus, Verdict};
use collider_history::{Finding, History};
use collider_judge::Strategy;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::assignment::Assignment;
use crate::host::Host;
use crate::parts::Parts;
use crate::redact::Redactor;
use crate::relay::Relay;
use crate::shard::Shard;
use crate::shards::{Coordinator, Line};

/// A run that is yet to be played.
pub struct Run {
    first: (Shard, Line),
    others: Vec<Line>,
    coordinator: Coordinator,
    redactor: Redactor,
}

/// All that is left of a run.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// The verdict.
    pub status: RunStatus,
    /// The evidence.
    pub history: History,
}

impl Run {
    /// A run against the broker and the database that the assignment names.
    pub fn new(assignment: Assignment) -> Self {
        let parts = Parts::of(&assignment);
        Self::with_parts(assignment, parts)
    }

    pub(crate) fn with_parts(assignment: Assignment, parts: Parts) -> Self {
        let (spec, redactor) = (assignment.spec.clone(), Redactor::new(&assignment));
        let mut first = Shard::with_parts(assignment, parts);
        first.is_first = true;
        let (coordinator, line, others) = Coordinator::new(&spec, first.status.clone());
        Self {
            first: (first, line),
            others,
            coordinator,
            redactor,
        }
    }

    /// Goes on with an earlier run's search, if the image is still the same.
    pub fn resuming(mut self, resume: Option<Bookmark>) -> Self {
        self.coordinator.resume = resume;
        self
    }

    /// Searches in another way than the usual, as a baseline.
    pub fn searching(mut self, strategy: Strategy) -> Self {
        self.coordinator.strategy = strategy;
        self
    }

    /// A line for each further [`Shard`] that `parallelism` asks for. One that is dropped before its
    /// shard has played is a shard that is lost.
    pub fn take_lines(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.others)
    }

    /// Lines for this many spare shards. One that fails before it has played a scenario costs the run nothing.
    pub fn spare_lines(&mut self, count: usize) -> Vec<Line> {
        Vec::from_iter((0..count).map(|_| self.coordinator.spare_line()))
    }

    /// Where the host must lead the consumer's connections.
    pub fn relay(&self) -> Relay {
        self.first.0.relay()
    }

    /// The status as it grows. It closes before the verdict, which [`Run::play`] returns.
    pub fn progress(&self) -> watch::Receiver<RunStatus> {
        self.first.0.status.subscribe()
    }

    /// Plays to the end, or until `stop` gives a reason to end early. Whatever goes wrong becomes
    /// part of the verdict.
    pub async fn play(self, host: &mut dyn Host, stop: impl Future<Output = Finding>) -> Finished {
        let (first, line) = self.first;
        drop(self.others);
        let ((), mut finished) = tokio::join!(
            first.play(line, host, pending()),
            self.coordinator.serve(stop)
        );
        let status = &mut finished.status;
        if status.verdict == Some(Verdict::Verified) {
            status.server_logs.clear();
        } else if status.server_logs.is_empty() {
            status.server_logs = self.redactor.ends(&host.server_logs().await);
        }
        finished
    }
}
