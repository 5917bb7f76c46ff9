//! A run, without its template and its scenarios.

use std::time::Duration;

use collider_api::{CollisionRun, RunPhase, RunStatus, Trigger, Verdict};
use jiff::Timestamp;
use kube::ResourceExt;

/// What the operator keeps of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct RunDigest {
    pub experiment: String,
    pub number: u64,
    pub trigger: Trigger,
    pub created: Timestamp,
    pub phase: RunPhase,
    pub verdict: Option<Verdict>,
    /// Why it waits, while it is `Pending`.
    pub waiting: Option<String>,
    pub took: Option<Duration>,
    pub sandbox_removed: bool,
    pub expires: Option<Timestamp>,
}

impl RunDigest {
    /// A run that is being deleted counts as gone.
    pub fn of(run: &CollisionRun) -> Option<Self> {
        let blank = RunStatus::default();
        let status = run.status.as_ref().unwrap_or(&blank);
        let times = status.start_time.as_ref().zip(status.finish_time.as_ref());
        run.metadata.deletion_timestamp.is_none().then(|| Self {
            experiment: run.spec.experiment.clone(),
            number: run.spec.number,
            trigger: run.spec.trigger,
            created: (run.creation_timestamp()).map_or(Timestamp::UNIX_EPOCH, |time| time.0),
            phase: status.phase,
            verdict: status.verdict,
            waiting: (status.message.clone()).filter(|_| status.phase == RunPhase::Pending),
            took: times
                .and_then(|(start, finish)| finish.0.duration_since(start.0).try_into().ok()),
            sandbox_removed: status.sandbox_removed,
            expires: crate::expiry::time_of(run),
        })
    }
}
