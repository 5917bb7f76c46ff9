//! Pulse-coupled oscillators, after Mirollo and Strogatz, on a discrete clock.

use crate::state::Worker;

/// A worker fires when its phase reaches this, and starts again from 0.
pub(crate) const PERIOD: u8 = 4;

/// A new process fires at the next tick, which is out of step with running ones.
pub(crate) const NEWCOMER: u8 = PERIOD - 1;

/// Hearing a pulse multiplies a worker's phase by this.
const GAIN: u8 = 2;

/// Workers start one tick apart.
pub(crate) fn initial_phase(worker: u8) -> u8 {
    (PERIOD - worker % PERIOD) % PERIOD
}

/// Lets time pass until the next pulse. The workers left at phase 0 are those that fired.
pub(crate) fn advance(workers: &mut [Worker]) {
    let wait = PERIOD - workers.iter().map(|w| w.phase).max().unwrap_or(0);
    for worker in workers {
        let pushed = GAIN * (worker.phase + wait);
        worker.phase = if pushed >= PERIOD { 0 } else { pushed };
    }
}

pub(crate) fn synchronized(workers: &[Worker]) -> bool {
    workers.windows(2).all(|two| two[0].phase == two[1].phase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_workers_synchronize_from_any_phases_within_two_pulses() {
        for digits in 0..PERIOD.pow(3) {
            let mut workers = [0, 1, 2].map(|place| Worker {
                attempt: None,
                owns: [false; 2],
                phase: digits / PERIOD.pow(place) % PERIOD,
            });
            advance(&mut workers);
            advance(&mut workers);
            assert!(synchronized(&workers), "from {digits}: {workers:?}");
        }
    }
}
