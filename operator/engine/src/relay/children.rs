//! Keeps a step waiting while the host finds the child process that takes it, or kills that.

use collider_api::FaultKind;
use collider_history::{Event, Observation, RequestId};
use collider_wire::{ConnectionId, ProcessId};

use super::shared::Relay;
use super::state::{State, Wait};
use super::trap::Attempt;
use crate::host::HeldStep;
use crate::link::Link;

/// A request that waits until the host has seen who sent it.
pub struct Unexamined {
    pub request: RequestId,
    pub process: ProcessId,
    /// `None` if the relay cannot name its connections.
    pub step: Option<HeldStep>,
}

impl State {
    /// Makes a request wait for the host, if its sender is to be examined.
    pub(super) fn await_examination(
        &mut self,
        request: Option<RequestId>,
        from: (ConnectionId, ProcessId),
    ) -> Option<Wait> {
        self.unexamined.as_mut()?.insert(request?, from);
        request.map(Wait::Examination)
    }

    pub(super) fn is_examined(&self, request: RequestId) -> bool {
        (self.unexamined.as_ref()).is_none_or(|all| !all.contains_key(&request))
    }

    /// A child may have a connection of its own to publish on, so only those count that have brought
    /// messages. With `or_any`, all count where none has.
    fn held_step(&self, id: ConnectionId, or_any: bool) -> Option<HeldStep> {
        let own = self.connections.get(&id)?;
        let all = self.connections.values();
        let brokers = all.filter(|one| one.process == own.process && one.link == Link::Broker);
        let takes_all = or_any && !brokers.clone().any(|one| one.has_delivered);
        let brokers = brokers.filter(|one| takes_all || one.has_delivered);
        Some(HeldStep {
            connection: own.ends?,
            brokers: brokers.filter_map(|one| one.ends).collect(),
        })
    }
}

impl Relay {
    /// Says that the host is to be asked about child processes.
    pub(crate) fn see_children(&self) {
        self.update(|state| state.journal.setup_mut().sees_children = true);
    }

    /// From now on each request waits for [`Relay::record_sender`], or none does.
    pub(crate) fn examine_senders(&self, is_on: bool) {
        self.update(|state| {
            let is_on = is_on && state.journal.history().setup.sees_children;
            state.unexamined = is_on.then(Default::default);
        });
    }

    /// The requests that wait for that.
    pub(crate) fn unexamined(&self) -> Vec<Unexamined> {
        self.read(|state| {
            let all = state.unexamined.iter().flatten();
            all.map(|(&request, &(id, process))| Unexamined {
                request,
                process,
                step: state.held_step(id, false),
            })
            .collect()
        })
    }

    /// Lets one of them go on.
    pub(crate) fn record_sender(&self, request: RequestId, is_child: bool) {
        self.update(|state| {
            if let Some(all) = &mut state.unexamined {
                all.remove(&request);
            }
            if is_child {
                let seen = Observation::ByChild { request };
                state.journal.record(Event::Observed(seen));
            }
        });
    }

    /// The step that the trap holds. A poller may take it in a replica that has had no message yet.
    pub(crate) fn held_step(&self) -> Option<HeldStep> {
        self.read(|state| state.held_step(state.held_frame()?.0, true))
    }

    /// Records that the child is killed next. What its parent makes of that waits for [`Relay::end_kill`].
    pub(crate) fn begin_kill(&self, process: ProcessId) {
        self.update(|state| {
            let (fault, process) = (FaultKind::KillChild, process.0);
            state.journal.record(Event::Injected { fault, process });
            state.catch.iter_mut().for_each(|catch| catch.frozen = true);
        });
    }

    /// Drops the held frame if its child `has_died`, and lets `process` go on.
    pub(crate) fn end_kill(&self, process: ProcessId, has_died: bool, next: Attempt) {
        self.update(|state| {
            if has_died {
                let seen = Observation::ChildKilled { process: process.0 };
                state.journal.record(Event::Observed(seen));
                if let Some(&(connection, ..)) = state.held_frame() {
                    state.cut(connection);
                }
            }
            state
                .catch
                .iter_mut()
                .for_each(|catch| catch.frozen = false);
            state.release_into(next);
        });
    }
}
