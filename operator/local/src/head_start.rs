//! Lets a process do most of its start before the run wants it.
//!
//! It is paused just short of the point at which the earlier processes first turned to the network. So no timeout of a
//! connection runs while it waits, and no server knows of it.

use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use crate::process::{Lifeline, Question};
use crate::waits::{HEAD_START, IDLE, WORK_POLL};

/// What a process has spent on its start.
#[derive(Clone, Copy)]
pub struct Lead {
    pub time: Duration,
    /// The answer to [`Question::Work`].
    pub work: u64,
}

impl Lead {
    pub fn least(self, other: Self) -> Self {
        Self {
            time: self.time.min(other.time),
            work: self.work.min(other.work),
        }
    }

    /// On a busy machine the time says little of how far a process has come, unless it is only waiting.
    fn is_near(self, whole: Self, is_idle: bool) -> bool {
        self.time >= whole.time.mul_f64(HEAD_START)
            && (is_idle || self.work as f64 >= whole.work as f64 * HEAD_START)
    }
}

/// Takes a process that has just been started, and returns when it is `wanted`.
pub async fn give(process: &mut Lifeline, whole: Lead, wanted: &CancellationToken) {
    let began = Instant::now();
    let (mut work, mut last_work) = (0, began);
    while timeout(WORK_POLL, wanted.cancelled()).await.is_err() {
        let before = std::mem::replace(&mut work, process.ask(&Question::Work).await);
        if work != before {
            last_work = Instant::now();
        }
        let time = began.elapsed();
        if (Lead { time, work }).is_near(whole, last_work.elapsed() >= IDLE) {
            process.pause();
            wanted.cancelled().await;
            process.resume();
        }
    }
}
