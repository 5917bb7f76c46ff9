//! Pods that wait, prepared, for a replica's place.
//!
//! The kubelet needs two or three seconds to prepare a pod, and a fifth of one to start the process
//! in it. Spares only save time, so where the cluster has no room for them a run does without.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use collider_resources::{ExperimentSpec, FaultKind, Point};
use collider_wire::ProcessId;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Instant, sleep};

use super::rig::Rig;
use crate::sandbox::pods::is_over_quota;
use crate::sandbox::process::Process;

/// Each asks for the consumer's resources. More would gain a sweep little.
pub const MAX_SPARES: usize = 6;
/// How many are prepared before the replicas are ready, whose start they compete with.
pub const EARLY_SPARES: usize = 4;
/// How long a deleted pod may go on counting against a ResourceQuota.
const QUOTA_LAG: Duration = Duration::from_secs(30);
/// Nothing that the runner may watch announces room in a quota.
const QUOTA_POLL: Duration = Duration::from_millis(250);

pub struct Spares {
    /// The oldest first.
    waiting: VecDeque<Process>,
    /// How many processes the faults to come will end.
    needed: usize,
    /// How many spares the cluster has room for, as far as is known.
    room: usize,
    next_id: u32,
    /// Whether a pod has been deleted, whose room will come free.
    pub any_deleted: bool,
}

impl Default for Spares {
    fn default() -> Self {
        Self {
            waiting: VecDeque::new(),
            needed: 0,
            room: MAX_SPARES,
            next_id: 0,
            any_deleted: false,
        }
    }
}

impl Spares {
    pub fn all(&self) -> impl Iterator<Item = &Process> {
        self.waiting.iter()
    }

    /// Expects scenarios of these kinds.
    pub fn expect(&mut self, kinds: impl Iterator<Item = FaultKind>) {
        let ends_process = |kind: &_| matches!(kind, FaultKind::Crash | FaultKind::Terminate);
        self.needed = kinds.filter(ends_process).count();
    }

    /// Guesses the scenarios before there is a plan, so that `most` of their pods can start early.
    pub fn foresee(&mut self, spec: &ExperimentSpec, most: usize) {
        let sweep = spec.faults.is_empty().then_some((FaultKind::Crash, true));
        let listed = spec.faults.iter().map(|fault| {
            let one_point = fault.after.is_some() || fault.scenario.is_some();
            let every_step = !one_point && fault.at.is_none_or(|at| at == Point::EveryStep);
            (fault.kind, every_step)
        });
        self.expect(listed.chain(sweep).flat_map(|(kind, every_step)| {
            std::iter::repeat_n(kind, if every_step { most } else { 1 })
        }));
        self.needed = self.needed.min(most);
    }
}

impl Rig {
    /// The pod that has waited longest, or else a new one.
    pub(super) async fn take_spare(&mut self) -> Result<Process> {
        match self.spares.waiting.pop_front() {
            Some(spare) => Ok(spare),
            None => self.prepare_replica().await,
        }
    }

    /// Keeps a pod waiting for each vacant replica, and as many more as are of use and fit.
    pub(super) async fn restock(&mut self) -> Result<()> {
        let vacancies = self.replicas.vacancies();
        while self.spares.waiting.len() < vacancies {
            let pod = self.prepare_replica().await?;
            self.spares.waiting.push_back(pod);
        }
        while let Some(spare) = self.take_unplaced(vacancies) {
            self.spares.room = self.spares.waiting.len() - vacancies;
            spare.remove(&self.pods).await?;
        }
        while self.spares.waiting.len() < vacancies + self.spares.needed.min(self.spares.room) {
            match self.prepare(None).await {
                Ok(spare) => self.spares.waiting.push_back(spare),
                Err(error) if is_over_quota(&error) => {
                    self.spares.room = self.spares.waiting.len() - vacancies;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// A spare that has found no node, other than the first `required`.
    fn take_unplaced(&mut self, required: usize) -> Option<Process> {
        let is_unplaced = |spare: &Process| self.pods.state(&spare.pod).unschedulable;
        let index = self.spares.all().skip(required).position(is_unplaced)?;
        self.spares.waiting.remove(required + index)
    }

    /// A pod that the run cannot do without.
    async fn prepare_replica(&mut self) -> Result<Process> {
        let deadline = Instant::now() + QUOTA_LAG * u32::from(self.spares.any_deleted);
        loop {
            match self.prepare(None).await {
                Err(error) if is_over_quota(&error) && Instant::now() < deadline => {
                    sleep(QUOTA_POLL).await;
                }
                result => return result,
            }
        }
    }

    /// A pod whose process is yet to start: the consumer's, unless there is another template.
    pub(super) async fn prepare(&mut self, template: Option<&Pod>) -> Result<Process> {
        let id = ProcessId(self.spares.next_id);
        self.spares.next_id += 1;
        let template = template.unwrap_or(&self.brief.consumer);
        let site = (&self.brief, self.ip);
        Process::prepare(id, template, site, &self.relay, &self.pods).await
    }
}
