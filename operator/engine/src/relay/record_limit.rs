//! The limit on the rows and sendings that are kept in memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The sandboxes that run in one process share one, by its clones.
#[derive(Clone, Debug)]
pub struct RecordLimit {
    mebibytes: usize,
    taken: Arc<AtomicUsize>,
}

impl Default for RecordLimit {
    /// A quarter of what a runner may have by default.
    fn default() -> Self {
        Self::new(128)
    }
}

impl RecordLimit {
    /// An empty one of this size.
    pub fn new(mebibytes: usize) -> Self {
        let taken = Arc::default();
        Self { mebibytes, taken }
    }

    pub(super) fn mebibytes(&self) -> usize {
        self.mebibytes
    }

    /// Returns whether there was room for this many bytes. Once there was not, there is for none.
    pub(super) fn take(&self, bytes: usize) -> bool {
        self.taken.fetch_add(bytes, Relaxed) + bytes <= self.mebibytes << 20
    }

    pub(super) fn is_half_full(&self) -> bool {
        self.taken.load(Relaxed) > (self.mebibytes << 20) / 2
    }
}
