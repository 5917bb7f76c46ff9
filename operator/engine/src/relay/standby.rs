//! Keeps replicas waiting at the door of a group while another one has all of its work.
//!
//! A member hears of a rebalance only with its next heartbeat, seconds later. A replica whose request
//! to join is held takes over the moment that the request goes on, and is no member that a later
//! rebalance would wait for. To the consumer, that is a broker which is slow to let it in.

use std::time::Duration;

use collider_wire::ProcessId;
use tokio::time::Instant;

use super::shared::Relay;
use super::state::{State, Wait};

impl Relay {
    /// From now on a newcomer waits, for as long as any of these processes is in the group.
    pub(crate) fn begin_standby(&self, members: Vec<ProcessId>) {
        self.update(|state| _ = state.admitted.get_or_insert(members.into_iter().collect()));
    }

    /// Lets everyone in.
    pub(crate) fn end_standby(&self) {
        self.update(|state| state.admitted = None);
    }

    /// Notes that a process is out of the group.
    pub(crate) fn dismiss(&self, process: ProcessId) {
        self.update(|state| state.dismiss(process));
    }

    /// Lets those in that have waited this long.
    pub(crate) fn admit_after(&self, time: Duration) {
        let overdue = self.read(|state| state.waiting_for(time));
        // This is called at every change, so it must not be one itself.
        if !overdue.is_empty() {
            self.update(|state| state.admitted.as_mut().map(|all| all.extend(overdue)));
        }
    }

    /// Whether a process has asked to join its group, and is kept waiting.
    pub(crate) fn stands_by(&self, process: ProcessId) -> bool {
        self.read(|state| state.waiting_for(Duration::ZERO).contains(&process))
    }
}

impl State {
    /// If it was the last in the group, the next to ask takes over.
    pub(super) fn dismiss(&mut self, process: ProcessId) {
        if let Some(admitted) = &mut self.admitted {
            admitted.remove(&process);
        }
    }

    /// The processes that have waited at least this long, and are to go on waiting.
    fn waiting_for(&self, time: Duration) -> Vec<ProcessId> {
        let held = self.connections.values().filter_map(|connection| {
            let Wait::Standby(since) = connection.held[0].as_ref()?.wait else {
                return None;
            };
            (Instant::now() >= since + time).then_some(connection.process)
        });
        held.filter(|process| self.is_kept_out(*process)).collect()
    }

    /// Whether a process may join now. If so, it counts as a member.
    pub(super) fn admit(&mut self, process: ProcessId) -> bool {
        let may_join = !self.is_kept_out(process);
        if let Some(admitted) = self.admitted.as_mut().filter(|_| may_join) {
            admitted.insert(process);
        }
        may_join
    }

    fn is_kept_out(&self, process: ProcessId) -> bool {
        (self.admitted.as_ref()).is_some_and(|all| !all.is_empty() && !all.contains(&process))
    }
}
