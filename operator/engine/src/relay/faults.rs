//! What the relay does to a process's traffic. The history has each fault ahead of all that it causes.

use collider_api::FaultKind;
use collider_history::{Event, MessageId, Side};
use collider_wire::{ConnectionId, ProcessId};

use super::interpret::Reading;
use super::shared::Relay;
use super::state::{Barred, State, Wait, Withheld};
use super::trap::Attempt;
use crate::link::Link;

impl State {
    pub(super) fn inject(&mut self, fault: FaultKind, process: ProcessId) {
        let process = process.0;
        self.journal.record(Event::Injected { fault, process });
    }

    /// The process may try again with no new delivery.
    pub(super) fn release_into(&mut self, next: Attempt) {
        self.release();
        self.follow(next);
        self.steps.begin();
    }

    pub(super) fn fence(&mut self, process: ProcessId, exited: bool) {
        if self.fenced.insert(process) {
            let process = process.0;
            self.journal.record(Event::ProcessEnded { process, exited });
        }
        self.isolated.remove(&process);
        self.cut_all(process, None);
        self.catch.take_if(|catch| catch.process == process);
    }

    pub(super) fn connections_of(
        &self,
        process: ProcessId,
        link: Option<&Link>,
    ) -> Vec<ConnectionId> {
        let all = self.connections.iter();
        all.filter(|(_, c)| c.process == process && link.is_none_or(|link| c.link == *link))
            .map(|(id, _)| *id)
            .collect()
    }

    fn cut_all(&mut self, process: ProcessId, link: Option<&Link>) {
        for connection in self.connections_of(process, link) {
            self.cut(connection);
        }
    }

    /// Has the dialect put an error in the place of the held frame.
    fn fail_held(&mut self, process: ProcessId, word: &str) -> Option<()> {
        let (id, step, side) = self.held_frame()?.clone();
        let error = *self.offered.iter().find(|error| error.word == word)?;
        let dialect = self.dialect_of(id)?.clone();
        let mut held = self.connections.get_mut(&id)?.held.iter_mut().flatten();
        let held = held.find(|held| held.wait == Wait::Trap)?;
        let failed = dialect.lock().fail(id, &held.frame, error)?;
        held.handling = failed.handling;
        held.on_arrival.clear();
        self.inject(FaultKind::ErrorReply, process);
        // A request that fails has its error in the history. Nothing else shows what became of the others.
        let is_publish =
            self.connections[&id].link == Link::Broker && self.requests.latest(id).is_none();
        if side == Side::After || is_publish {
            let process = process.0;
            self.journal.record(Event::Dropped {
                process,
                step,
                side,
            });
        }
        let mut reading = Reading::default();
        for event in failed.events {
            self.interpret((id, process), event, &mut reading);
        }
        self.arrive((id, process), reading.on_arrival);
        Some(())
    }
}

impl Relay {
    /// Records a fault that leaves the traffic alone.
    pub(crate) fn inject(&self, fault: FaultKind, process: ProcessId) {
        self.update(|state| state.inject(fault, process));
    }

    /// Records that a copy of `message` comes next. If that is settled, `process` goes on at once.
    pub(crate) fn announce_copy(&self, process: ProcessId, message: MessageId) {
        self.update(|state| {
            state.inject(FaultKind::DuplicatePublish, process);
            if state.journal.progress(message).settled() {
                state.release();
            }
        });
    }

    /// The broker sees `process` go, while `process` sees only silence.
    pub(crate) fn isolate(&self, fault: FaultKind, process: ProcessId, withheld: Withheld) {
        self.update(|state| {
            state.inject(fault, process);
            state.withheld = withheld;
            state.isolated.insert(process, false);
            state.cut_all(process, Some(&Link::Broker));
        });
    }

    /// Ends the isolation of `process`, which now finds its old connections closed. They are
    /// forgotten at once, so that their subscriptions do not pass for readiness.
    pub(crate) fn rejoin(&self, process: ProcessId) {
        self.update(|state| {
            if state.isolated.remove(&process).is_some() {
                for connection in state.connections_of(process, Some(&Link::Broker)) {
                    state.handle_close(connection);
                }
            }
        });
    }

    /// Fences `process` as a fault, and keeps redeliveries back.
    pub(crate) fn crash(&self, fault: FaultKind, process: ProcessId) {
        self.update(|state| {
            state.inject(fault, process);
            state.withheld = Withheld::All;
            state.fence(process, false);
        });
    }

    /// From this instant nothing of these processes gets through. They have `exited` by themselves, or not.
    pub(crate) fn fence(&self, processes: &[ProcessId], exited: bool) {
        self.update(|state| processes.iter().for_each(|one| state.fence(*one, exited)));
    }

    /// Resets the connections of `process`, on one link or on all.
    pub(crate) fn cut_all(&self, process: ProcessId, link: Option<&Link>) {
        self.update(|state| state.cut_all(process, link));
    }

    /// Resets the connection whose frame is held. If none is, or with `bar`, it resets all that
    /// `process` has to the database; and with `bar` it refuses new ones until [`Relay::unbar`].
    pub(crate) fn cut_database(&self, process: ProcessId, bar: bool, next: Attempt) {
        self.update(|state| {
            state.inject(FaultKind::DatabaseDisconnect, process);
            state.barred = if bar {
                Barred::One(process)
            } else {
                Barred::None
            };
            let held = state.held_frame().map(|frame| frame.0);
            held.into_iter()
                .for_each(|connection| state.cut(connection));
            if bar || held.is_none() {
                state.cut_all(process, Some(&Link::Database));
            }
            state.release_into(next);
        });
    }

    /// Resets every connection to the database, and refuses new ones until [`Relay::unbar`].
    pub(crate) fn bar_all(&self, victim: ProcessId) {
        self.update(|state| {
            state.inject(FaultKind::DatabaseOutage, victim);
            state.barred = Barred::All;
            let all = state.connections.iter();
            let ids = all.filter_map(|(id, one)| (one.link == Link::Database).then_some(*id));
            for connection in Vec::from_iter(ids) {
                state.cut(connection);
            }
            state.release();
        });
    }

    pub(crate) fn unbar(&self) {
        self.update(|state| state.barred = Barred::None);
    }

    /// Answers the held step with the error of this name, and lets `process` go on. False if the step
    /// cannot get that error this time.
    pub(crate) fn fail_step(&self, process: ProcessId, word: &str, next: Attempt) -> bool {
        self.update(|state| {
            let has_failed = state.fail_held(process, word).is_some();
            state.release_into(next);
            has_failed
        })
    }

    /// Resets the connection whose frame is still held, if one is, so that the frame never arrives.
    pub(crate) fn drop_held(&self) {
        self.update(|state| {
            if let Some(&(connection, ..)) = state.held_frame() {
                state.cut(connection);
            }
            state.release();
        });
    }
}
