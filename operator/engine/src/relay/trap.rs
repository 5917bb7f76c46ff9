//! Stops an attempt at one end of a step, and lets it go on.

use collider_history::{Event, MessageId, Observation, Side};
use collider_wire::{ConnectionId, ProcessId};

use super::shared::Relay;
use super::state::{Catch, State, Withheld};

/// One end of a step.
pub type Trap = (String, Side);

/// The attempt to follow next.
#[derive(Clone)]
pub struct Attempt {
    /// It begins with the next delivery of this message.
    pub message: MessageId,
    /// Where to stop it.
    pub trap: Option<Trap>,
    /// Whether it follows a fault, and begins at once, with names for the steps that only recovery takes.
    pub is_recovery: bool,
}

impl State {
    pub(super) fn follow(&mut self, attempt: Attempt) {
        self.steps.follow(attempt.message);
        (self.trap, self.committing) = (attempt.trap, None);
        if attempt.is_recovery {
            self.steps.begin_recovery();
            self.journal
                .record(Event::Observed(Observation::Recovering));
        }
    }

    pub(super) fn caught(&self) -> Option<ProcessId> {
        self.catch.as_ref().map(|catch| catch.process)
    }

    pub(super) fn held_frame(&self) -> Option<&(ConnectionId, String, Side)> {
        self.catch.as_ref()?.frame.as_ref()
    }

    pub(super) fn release(&mut self) {
        let catch = self.catch.take();
        if let Some(Catch { process, .. }) = catch.filter(|c| c.frame.is_some() || c.frozen) {
            self.journal.record(Event::Released { process: process.0 });
        }
    }
}

impl Relay {
    /// Records the `opening` of a scenario or a reference, and follows its first attempt.
    pub(crate) fn start(&self, opening: Event, attempt: Attempt) {
        self.update(|state| {
            state.journal.record(opening);
            state.follow(attempt);
        });
    }

    /// Makes that the attempt at one message of a batch: the one that the consumer comes to after it
    /// has taken each step for this many others.
    pub(crate) fn skip_turns(&self, turns: u32) {
        self.update(|state| state.steps.begin_after(turns));
    }

    /// Follows a further attempt, and lets the deliveries go that were kept back for it.
    pub(crate) fn resume(&self, attempt: Attempt) {
        self.update(|state| {
            state.follow(attempt);
            state.withheld = Withheld::Nothing;
        });
    }

    /// Takes the trap away unless it has sprung, and returns the process that it stopped.
    pub(crate) fn disarm(&self) -> Option<ProcessId> {
        self.update(|state| {
            state.trap = None;
            state.caught()
        })
    }

    /// Stops the process that has `message` in hand, wherever it is.
    pub(crate) fn catch_holder(&self, message: MessageId) -> Option<ProcessId> {
        self.update(|state| {
            let process = ProcessId(state.journal.progress(message).holder()?);
            state.catch = Some(Catch {
                process,
                frame: None,
                frozen: true,
            });
            Some(process)
        })
    }

    /// Lets the stopped process go on.
    pub(crate) fn release(&self) {
        self.update(State::release);
    }
}
