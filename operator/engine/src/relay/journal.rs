//! The history while it is being written.

use std::time::Duration;

use collider_history::{Entry, Event, History, MessageId, ProcessId, Setup};
use collider_judge::{Ledger, Oracle, Progress};
use tokio::time::Instant;

use super::timeline::Timeline;

/// About 55 MiB, besides rows and calls, which have a limit of their own.
const MAX_ENTRIES: usize = 1_000_000;

pub struct Journal {
    history: History,
    ledger: Ledger,
    oracle: Oracle,
    timeline: Timeline,
    began: Instant,
    last_traffic: Instant,
}

impl Journal {
    pub fn new(mut setup: Setup) -> Self {
        setup.started_us = jiff::Timestamp::now().as_microsecond();
        let began = Instant::now();
        Self {
            history: History::new(setup),
            ledger: Ledger::default(),
            oracle: Oracle::default(),
            timeline: Timeline::default(),
            began,
            last_traffic: began,
        }
    }

    pub fn record(&mut self, event: Event) {
        let now = Instant::now();
        let is_traffic = match &event {
            Event::Committed { .. } | Event::Sent(_) => {
                event.changes().iter().any(|one| !one.messages.is_empty())
            }
            event => !matches!(event, Event::Counted { .. } | Event::Observed(_)),
        };
        if is_traffic {
            self.last_traffic = now;
        }
        self.ledger.handle(&event);
        let at_us = u64::try_from((now - self.began).as_micros()).unwrap_or(u64::MAX);
        let entry = Entry { at_us, event };
        self.oracle.handle(&entry);
        (self.timeline).handle(&entry, self.oracle.in_hand().first().copied());
        self.history.entries.push(entry);
    }

    /// Notes work on a message that is not recorded.
    pub fn note_traffic(&mut self) {
        self.last_traffic = Instant::now();
    }

    /// The message that was being played `age` ago, unless the process had not had any.
    pub fn message_at(&self, process: ProcessId, age: Duration) -> Option<MessageId> {
        let at_us = self.began.elapsed().saturating_sub(age).as_micros();
        self.timeline.message_at(process, at_us.try_into().ok()?)
    }

    /// Begins the history of the story's next message.
    pub fn next_chapter(&mut self) {
        self.history.next_chapter();
        self.oracle = Oracle::of(&self.history);
    }

    pub fn setup_mut(&mut self) -> &mut Setup {
        &mut self.history.setup
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn oracle(&self) -> &Oracle {
        &self.oracle
    }

    pub fn progress(&self, message: MessageId) -> &Progress {
        self.ledger.progress(message)
    }

    /// When the last thing happened that has to do with a message or a fault.
    pub fn last_traffic(&self) -> Instant {
        self.last_traffic
    }

    /// Gives the history up. What happens after that is of no account.
    pub fn close(&mut self) -> History {
        let blank = Self::new(self.history.setup.clone());
        std::mem::replace(self, blank).history
    }

    pub fn is_half_full(&self) -> bool {
        self.history.entries.len() >= MAX_ENTRIES / 2
    }

    pub fn is_full(&self) -> bool {
        self.history.entries.len() >= MAX_ENTRIES
    }
}
