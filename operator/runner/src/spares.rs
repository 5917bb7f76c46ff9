//! Pods that wait, prepared, for a replica's place.
//!
//! The kubelet needs two or three seconds to prepare a pod, and a fifth of one to start the process
//! in it. Spares only save time, so where the cluster has no room for them a run does without.

use std::collections::VecDeque;

use anyhow::Result;
use collider_engine::{Demand, Program};
use tokio::time::{Instant, sleep};

use crate::pods::is_over_quota;
use crate::process::{Factory, Process};
use crate::waits::{EARLY_SPARES, MAX_SPARES, QUOTA_LAG, QUOTA_POLL, ROOM_RETRY};

#[derive(Default)]
pub struct Spares {
    /// The oldest first.
    waiting: VecDeque<Process>,
    room: Room,
    /// Whether a pod has been deleted, whose room will come free.
    pub any_deleted: bool,
}

/// How many spares the cluster has room for, as far as is known.
#[derive(Default)]
struct Room {
    /// How many there were when one was last refused, and when that was.
    full: Option<(usize, Instant)>,
}

impl Room {
    fn at(&self, now: Instant) -> usize {
        self.full.map_or(MAX_SPARES, |(spares, since)| {
            let regained = (now - since).div_duration_f64(ROOM_RETRY) as usize;
            (spares + regained).min(MAX_SPARES)
        })
    }
}

impl Spares {
    pub fn all(&self) -> impl Iterator<Item = &Process> {
        self.waiting.iter()
    }

    /// The pod that has waited longest, or else a new one.
    pub async fn take(&mut self, factory: &mut Factory) -> Result<Process> {
        match self.waiting.pop_front() {
            Some(spare) => Ok(spare),
            None => self.prepare_replica(factory).await,
        }
    }

    /// Keeps a pod waiting for each vacant replica, and as many more as are of use and fit.
    pub async fn restock(&mut self, factory: &mut Factory, demand: Demand) -> Result<()> {
        let vacancies = demand.vacancies;
        while self.waiting.len() < vacancies {
            let pod = self.prepare_replica(factory).await?;
            self.waiting.push_back(pod);
        }
        while let Some(spare) = self.take_unplaced(factory, vacancies) {
            self.note_full(vacancies);
            spare.remove(&factory.pods).await?;
        }
        let wanted = match demand.starting {
            true => demand.later.min(EARLY_SPARES),
            false => demand.later,
        };
        while self.waiting.len() < vacancies + wanted.min(self.room.at(Instant::now())) {
            match factory.prepare(Program::Consumer).await {
                Ok(spare) => self.waiting.push_back(spare),
                Err(error) if is_over_quota(&error) => self.note_full(vacancies),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn note_full(&mut self, vacancies: usize) {
        self.room.full = Some((self.waiting.len() - vacancies, Instant::now()));
    }

    /// A spare that has found no node, other than the first `required`.
    fn take_unplaced(&mut self, factory: &Factory, required: usize) -> Option<Process> {
        let is_unplaced = |spare: &Process| factory.pods.state(&spare.pod).unschedulable;
        let index = self.all().skip(required).position(is_unplaced)?;
        self.waiting.remove(required + index)
    }

    /// A pod that the run cannot do without.
    async fn prepare_replica(&self, factory: &mut Factory) -> Result<Process> {
        let deadline = Instant::now() + QUOTA_LAG * u32::from(self.any_deleted);
        loop {
            match factory.prepare(Program::Consumer).await {
                Err(error) if is_over_quota(&error) && Instant::now() < deadline => {
                    sleep(QUOTA_POLL).await;
                }
                result => return result,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_that_ran_out_comes_back_a_spare_at_a_time() {
        let refused = Instant::now();
        let room = Room {
            full: Some((1, refused)),
        };
        let after = |retries: u32| room.at(refused + ROOM_RETRY * retries);
        assert_eq!([0, 1, 2, 99].map(after), [1, 2, 3, MAX_SPARES]);
    }
}
