//! The limit on the rows and sendings that are kept in memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// That of a local run, and the most for a runner. Rows take about three times as much memory as they count for.
const MOST_MIB: usize = 1536;

/// The sandboxes that run in one process share one, by its clones.
#[derive(Clone, Debug)]
pub struct RecordLimit {
    mebibytes: usize,
    taken: Arc<AtomicUsize>,
    /// What this sandbox has taken after each of its publishes.
    by_message: Vec<usize>,
}

impl Default for RecordLimit {
    fn default() -> Self {
        Self::within(usize::MAX)
    }
}

impl RecordLimit {
    /// An empty one, for a process that may have this much memory.
    pub fn within(mebibytes: usize) -> Self {
        Self {
            mebibytes: (mebibytes / 4).min(MOST_MIB),
            taken: Arc::default(),
            by_message: Vec::new(),
        }
    }

    pub(super) fn note_publish(&mut self) {
        self.by_message.push(0);
    }

    /// The mebibytes that a plan may take. The rest is for references, for scenarios that are played again,
    /// and for the search.
    pub(super) fn half(&self) -> usize {
        self.mebibytes / 2
    }

    /// The mebibytes that this many messages will take at the least, if that is more than a plan may.
    pub(super) fn excess(&self, messages: usize) -> Option<usize> {
        let least = self.by_message.iter().min()?;
        Some((least * messages) >> 20).filter(|needed| *needed > self.half())
    }

    pub(super) fn mebibytes(&self) -> usize {
        self.mebibytes
    }

    /// Returns whether there was room for this many bytes. Once there was not, there is for none.
    pub(super) fn take(&mut self, bytes: usize) -> bool {
        if let Some(latest) = self.by_message.last_mut() {
            *latest += bytes;
        }
        self.taken.fetch_add(bytes, Relaxed) + bytes <= self.mebibytes << 20
    }

    pub(super) fn is_half_full(&self) -> bool {
        self.taken.load(Relaxed) > self.half() << 20
    }
}
