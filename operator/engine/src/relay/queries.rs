//! What can be asked of the relay. Each answer is true of one instant, between two frames.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use collider_api::Reason;
use collider_api::placeholders::MessageValues;
use collider_history::{Finding, History, MessageId};
use collider_judge::{Oracle, Playing, Progress};
use collider_wire::{ConnectionId, Content, ProcessId, Receipt};
use tokio::time::Instant;

use super::requests::Failure;
use super::shared::Relay;
use crate::authority::Authority;
use crate::link::Link;
use crate::redis::Words;

/// What the consumer is doing for messages.
pub struct Activity {
    /// The sender of each request that awaits its reply.
    asking: Vec<ProcessId>,
    /// When the last thing happened that has to do with a message or a fault.
    pub last: Instant,
}

impl Activity {
    /// How many requests await their replies.
    pub fn requests(&self) -> usize {
        self.asking.len()
    }

    /// How many of them are of this process.
    pub fn requests_of(&self, process: ProcessId) -> usize {
        self.asking.iter().filter(|one| **one == process).count()
    }

    pub fn is_busy(&self) -> bool {
        !self.asking.is_empty()
    }
}

/// The history, and the messages.
impl Relay {
    /// Puts a question to the oracle, or to the history so far.
    pub(crate) fn ask<T>(&self, question: impl FnOnce(&Oracle, &History) -> T) -> T {
        self.read(|state| question(state.journal.oracle(), state.journal.history()))
    }

    /// Asks the judge about the scenario that is being played.
    pub(crate) fn playing<T>(&self, question: impl FnOnce(Playing) -> T) -> Option<T> {
        self.ask(|_, history| Playing::of(history).map(question))
    }

    pub(crate) fn progress(&self, message: MessageId) -> Progress {
        self.read(|state| state.journal.progress(message).clone())
    }

    /// That of the first of `messages` that is not settled.
    pub(crate) fn unsettled(&self, messages: &[MessageId]) -> Option<Progress> {
        self.read(|state| {
            let mut all = messages.iter().map(|one| state.journal.progress(*one));
            all.find(|progress| !progress.settled()).cloned()
        })
    }

    pub(crate) fn are_settled(&self, messages: &[MessageId]) -> bool {
        self.unsettled(messages).is_none()
    }

    /// How often the most troubled of `messages` has been set to come back.
    pub(crate) fn returns(&self, messages: &[MessageId]) -> u32 {
        let all = messages.iter().map(|one| self.progress(*one).returns);
        all.max().unwrap_or(0)
    }

    /// The void deliveries of a message that have not been repeated.
    pub(crate) fn owed(&self, message: MessageId) -> Vec<Receipt> {
        self.read(|state| state.receipts.owed(message))
    }

    pub(crate) fn activity(&self) -> Activity {
        self.read(|state| Activity {
            asking: (state.requests.in_flight().map(|one| ProcessId(one.process))).collect(),
            last: state.journal.last_traffic(),
        })
    }

    /// The values of the message that `content` names, or else of the latest.
    pub(crate) fn values_for(&self, content: &Content) -> Option<MessageValues> {
        self.read(|state| {
            Some(
                state
                    .recognize(content)
                    .or(state.known.last())?
                    .values()
                    .clone(),
            )
        })
    }

    /// Where the message under test is delivered from, once one has been.
    pub(crate) fn source(&self) -> Option<String> {
        self.read(|state| state.source.clone())
    }

    /// Everywhere that any message, or a retry of one, have been delivered from.
    pub(crate) fn sources(&self) -> Vec<String> {
        self.read(|state| state.sources.clone())
    }

    /// Whether the history should take no more scenarios than it must.
    pub(crate) fn is_half_full(&self) -> bool {
        self.read(|state| state.is_half_full())
    }

    /// Why the relay's view can no longer be trusted, if it cannot.
    pub(crate) fn trouble(&self) -> Option<Finding> {
        self.read(|state| {
            let text = "the run has made more traffic than a history holds; list fewer faults";
            let is_full = state.journal.is_full();
            let full = || is_full.then(|| Finding::new(Reason::TooMuchTraffic, text));
            state.trouble.clone().or_else(full)
        })
    }
}

/// The attempt that is being followed.
impl Relay {
    /// The process that a trap, or the clock, has stopped.
    pub(crate) fn caught(&self) -> Option<ProcessId> {
        self.read(|state| state.caught())
    }

    /// Whether a frame of that process is held, beyond its being stopped.
    pub(crate) fn holds_frame(&self) -> bool {
        self.read(|state| state.held_frame().is_some())
    }

    /// Whether `process` has been through every request of the attempt.
    pub(crate) fn has_finished(&self, process: ProcessId) -> bool {
        self.read(|state| state.fenced.contains(&process) || state.steps.finished(process))
    }

    /// Whether `process` lives, and the attempt has yet to publish.
    pub(crate) fn may_publish(&self, process: ProcessId) -> bool {
        self.read(|state| !state.fenced.contains(&process) && state.steps.has_publish_ahead())
    }

    /// Whether `process` has tried to settle something since it was isolated.
    pub(crate) fn has_answered_in_vain(&self, process: ProcessId) -> bool {
        self.read(|state| state.isolated.get(&process) == Some(&true))
    }
}

/// The servers, and the consumer's connections to them.
impl Relay {
    /// Where a server is, once its link has been routed.
    pub(crate) fn address(&self, link: &Link) -> Option<SocketAddr> {
        self.read(|state| state.servers.get(link).map(|(address, _)| *address))
    }

    /// Each link on which the consumer has spoken to Redis, with the command by which it has logged in.
    pub(crate) fn redis_logins(&self) -> BTreeMap<Link, Option<Words>> {
        self.read(|state| state.redis_logins.clone())
    }

    pub(crate) fn authority(&self) -> Option<Authority> {
        self.read(|state| state.tls.authority.clone())
    }

    /// Whether a process is dead to everyone.
    pub(crate) fn is_fenced(&self, process: ProcessId) -> bool {
        self.read(|state| state.fenced.contains(&process))
    }

    /// Whether it is cut off from the broker.
    pub(crate) fn is_isolated(&self, process: ProcessId) -> bool {
        self.read(|state| state.isolated.contains_key(&process))
    }

    pub(crate) fn has_delivered_to(&self, process: ProcessId) -> bool {
        self.read(|state| state.served.contains(&process))
    }

    /// Each link, and whether any of these processes has ever connected on it.
    pub(crate) fn dialled(&self, processes: &[ProcessId]) -> Vec<(Link, bool)> {
        self.read(|state| {
            let dials = || processes.iter().filter_map(|id| state.dials.get(id));
            let is_dialled = |link| dials().any(|all| all.contains(link));
            let links = state.servers.keys();
            links.map(|link| (link.clone(), is_dialled(link))).collect()
        })
    }

    /// Why each server that has refused to let the consumer in has done so.
    pub(crate) fn refusals(&self) -> Vec<String> {
        self.read(|state| {
            let dialects = state.servers.values().map(|(_, dialect)| dialect);
            let refusals = dialects.filter_map(|one| one.lock().refusal());
            let unlisted = collider_judge::unreached_addresses(state.journal.history());
            refusals
                .chain(state.tls.refusals())
                .chain(unlisted)
                .collect()
        })
    }

    pub(crate) fn last_failure(&self) -> Option<Failure> {
        self.read(|state| state.requests.last_failure.clone())
    }

    /// Whether a server still has a connection of `process`, on one link or on any.
    pub(crate) fn is_connected(&self, process: ProcessId, link: Option<&Link>) -> bool {
        self.read(|state| {
            let open = |id: &ConnectionId| state.connections.get(id).is_some_and(|c| c.server_open);
            state.connections_of(process, link).iter().any(open)
        })
    }

    /// The same, of those that have been cut. A process that is not isolated may have made new ones.
    pub(crate) fn is_closing(&self, process: ProcessId, link: Option<&Link>) -> bool {
        self.read(|state| {
            let ids = state.connections_of(process, link);
            let mut all = ids.iter().filter_map(|id| state.connections.get(id));
            all.any(|one| one.server_open && one.cut.is_cancelled())
        })
    }

    /// Whether `process` has dialled the database or a companion since then, and asked nothing yet.
    pub(crate) fn is_connecting(&self, process: ProcessId, since: Instant) -> bool {
        self.read(|state| {
            let mut all = state.connections.values();
            all.any(|c| {
                c.process == process && c.unused_since.is_some_and(|opened| opened >= since)
            })
        })
    }

    /// The open connections to the broker whose end the relay would see at once, as it holds
    /// nothing of theirs.
    pub(crate) fn free_broker_connections(&self) -> Vec<ConnectionId> {
        self.read(|state| {
            let all = state.connections.iter();
            let open = all.filter(|(_, c)| c.link == Link::Broker && c.server_open);
            let free = open.filter(|(_, c)| c.held.iter().all(Option::is_none));
            free.map(|(id, _)| *id).collect()
        })
    }
}
