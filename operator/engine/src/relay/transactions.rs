//! Keeps a publish out of the effects until its transaction commits.

use collider_history::{Event, Observation};
use collider_wire::{self as wire, ProcessId};

use super::receipts::fate;
use super::shared::Relay;
use super::state::State;

/// A publish that the broker has, in a transaction that is open.
pub(super) struct Staged {
    pub transaction: String,
    pub process: ProcessId,
    pub publish: wire::Event,
}

impl State {
    /// `process` has ended a transaction. What another one sent under that name was fenced off.
    pub(super) fn conclude(&mut self, process: ProcessId, transaction: &str, committed: bool) {
        let ended = (self.staged).extract_if(.., |one| one.transaction == transaction);
        for staged in Vec::from_iter(ended) {
            match committed && staged.process == process {
                true => self.handle_published(process, &staged.publish),
                false => self.roll_back(staged),
            }
        }
        if committed {
            let seen = Observation::TransactionCommitted { process: process.0 };
            self.journal.record(Event::Observed(seen));
        }
    }

    fn roll_back(&mut self, staged: Staged) {
        if let wire::Event::Publish {
            route,
            content,
            fate: bound_for,
            ..
        } = staged.publish
            && let Some(matcher) = self.recognize(&content)
        {
            let undone = Observation::RolledBack {
                message: matcher.message(),
                process: staged.process.0,
                route: matcher.mask(&route),
                fate: fate(bound_for),
                whole: matcher.is_carried_by(&content),
            };
            self.journal.record(Event::Observed(undone));
        }
    }
}

impl Relay {
    /// Rolls back the open transactions of a process that has been given up, if it is dead or the
    /// broker `has_aborted` them.
    pub(crate) fn abandon_transactions(&self, process: ProcessId, has_aborted: bool) {
        self.update(|state| {
            let is_over = has_aborted || state.fenced.contains(&process);
            let open = (state.staged).extract_if(.., |one| is_over && one.process == process);
            for staged in Vec::from_iter(open) {
                state.roll_back(staged);
            }
        });
    }
}
