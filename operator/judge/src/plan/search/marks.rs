//! What a search keeps from run to run: a short hash of each thing that it need not do again.

use std::collections::BTreeSet;

use collider_api::{Bookmark, hash};

const DIGITS: usize = 10;
/// About 80 KiB. What does not fit is played again.
const MOST: usize = 8192;

/// What is known of a scenario, or of a recovery.
#[derive(Clone, Copy, serde::Serialize)]
pub(super) enum Mark {
    /// It has passed, and so has all that follows from it.
    Done,
    /// It has passed, and further faults are left to follow it.
    Open,
    /// Further faults have been planned for it.
    Followed,
}

#[derive(Default)]
pub(super) struct Marks(BTreeSet<String>);

impl Marks {
    pub fn of(bookmark: &Bookmark) -> Self {
        let each = bookmark.marks.as_bytes().chunks(DIGITS);
        let marks = each.map(|mark| String::from_utf8_lossy(mark).into());
        Self(marks.collect())
    }

    pub fn has(&self, mark: Mark, name: &str) -> bool {
        self.0.contains(&hash(&(mark, name), DIGITS))
    }

    pub fn set(&mut self, mark: Mark, name: &str) {
        self.0.insert(hash(&(mark, name), DIGITS));
    }

    /// Replaces the other marks of a scenario.
    pub fn finish(&mut self, name: &str) {
        for mark in [Mark::Open, Mark::Followed] {
            self.0.remove(&hash(&(mark, name), DIGITS));
        }
        self.set(Mark::Done, name);
    }

    pub fn text(&self) -> String {
        self.0.iter().take(MOST).map(String::as_str).collect()
    }
}
