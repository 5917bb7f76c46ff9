//! Adds sandboxes to a run while the machine has room for them, and there is work enough to share.
//!
//! Most of a scenario is silence, in which the processors are idle. What one more sandbox costs is known from the
//! start of the first.

use std::time::Duration;

use collider_api::{ExperimentSpec, RunPhase, RunStatus};
use sysinfo::System;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::waits::{COST_WATCH, LOAD};

/// More sandboxes than this for each core would starve each other when all start processes at once.
const PER_CORE: usize = 6;
const MOST: usize = 12;
/// The share of a core that is left idle, and the least that a sandbox is taken to need.
const MARGIN: f64 = 0.25;
const LEAST_MEMORY: u64 = 128 << 20;
/// About how many pairs of faults a search plays for each single one.
const PAIRS: usize = 3;
/// With this many kinds of fault at every step, a run is long whatever the consumer does.
const LONG_PLAN: usize = 4;

/// What a sandbox takes to start and learn, as far as that has been seen.
struct Cost {
    time: Duration,
    cores: f64,
    memory: u64,
}

/// What the machine has left.
#[derive(Clone, Copy)]
struct Room {
    cores: f64,
    memory: u64,
}

/// How many spares a run may have.
pub fn most() -> usize {
    (cores() * PER_CORE).min(MOST) - 1
}

/// Calls `start` with each of `lines` as there comes to be a use for it. It must begin when the run does.
pub async fn add<L>(
    mut lines: Vec<L>,
    mut progress: watch::Receiver<RunStatus>,
    spec: &ExperimentSpec,
    start: impl Fn(L),
) {
    let (mut system, began) = (System::new(), Instant::now());
    let before = look(&mut system);
    let searches = spec.search().is_some();
    let is_long = searches || spec.sweeps() >= LONG_PLAN;
    // A long run needs spares in any case, so they need not wait for the end of learning.
    let mut early = progress.clone();
    let is_ready = async {
        sleep_until(began + COST_WATCH).await;
        (early.wait_for(|now| now.phase == RunPhase::Running).await).is_ok()
    };
    let goes_on = tokio::select! {
        planned = progress.wait_for(|now| now.planned.is_some()) => planned.is_ok(),
        goes_on = is_ready, if is_long => goes_on,
    };
    if !goes_on {
        return;
    }
    let (mut room, mut planned) = (look(&mut system), Instant::now());
    let start_time = planned - began;
    let mut cost = Cost {
        time: start_time,
        // On a machine that was full, other programs had their part in that.
        cores: (cores() as f64 - room.cores).clamp(MARGIN, cores() as f64 / 2.0),
        memory: before.memory.saturating_sub(room.memory).max(LEAST_MEMORY),
    };
    while !lines.is_empty() {
        if progress.borrow().planned.is_none() {
            planned = Instant::now();
            cost.time = planned - began;
        }
        let left = time_left(&progress.borrow(), searches, planned.elapsed());
        let left = left.unwrap_or(if is_long {
            Duration::MAX
        } else {
            Duration::ZERO
        });
        let count = wanted(&cost, room, left).min(lines.len());
        lines.drain(..count).for_each(&start);
        if count > 0 {
            sleep(start_time).await;
            look(&mut system);
        }
        sleep(LOAD).await;
        room = look(&mut system);
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The cores are those that have been idle since the last look. Other programs' load counts too, even outside a
/// container's limit.
fn look(system: &mut System) -> Room {
    system.refresh_cpu_usage();
    system.refresh_memory();
    let busy = f64::from(system.global_cpu_usage()) / 100.0 * system.cpus().len() as f64;
    let limit = system.cgroup_limits();
    let allowed = limit.map_or(u64::MAX, |limit| {
        limit.total_memory.saturating_sub(limit.rss)
    });
    Room {
        cores: cores() as f64 - busy,
        memory: system.available_memory().min(allowed),
    }
}

/// At the pace of the scenarios so far, which have taken `spent`.
fn time_left(status: &RunStatus, searches: bool, spent: Duration) -> Option<Duration> {
    let (planned, played) = (status.planned.unwrap_or(0) as usize, status.scenarios.len());
    let pairs = match status.coverage {
        _ if status.has_violation() || !searches => 0,
        Some(coverage) => coverage.left as usize,
        None => planned * PAIRS,
    };
    let each = spent.checked_div(played as u32)?;
    Some(each * (planned.saturating_sub(played) + pairs) as u32)
}

/// Each must find at least as much work as its start has taken.
fn wanted(cost: &Cost, room: Room, left: Duration) -> usize {
    let by_cores = (room.cores - MARGIN) / cost.cores;
    let by_memory = room.memory / (2 * cost.memory);
    let by_work = left.div_duration_f64(cost.time) - 1.0;
    (by_cores.min(by_work) as u64).min(by_memory) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_of_cores_memory_and_work_decides() {
        let cost = Cost {
            time: Duration::from_secs(4),
            cores: 0.5,
            memory: 1 << 28,
        };
        for (cores, gibibytes, seconds, due) in [
            (3.5, 16, 600, 6),
            (0.7, 16, 600, 0),
            (-9.0, 16, 600, 0),
            (3.5, 1, 600, 2),
            (3.5, 16, 13, 2),
            (3.5, 16, 7, 0),
        ] {
            let memory = gibibytes << 30;
            let left = Duration::from_secs(seconds);
            assert_eq!(wanted(&cost, Room { cores, memory }, left), due);
        }
    }
}
