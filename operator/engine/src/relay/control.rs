//! What the code that plays scenarios can ask of the relay, and do with it.

use collider_api::Reason;
use std::net::SocketAddr;

use collider_api::placeholders::MessageValues;
use collider_history::{Event, Finding, Learned, MessageId, Observation, Side};
use collider_wire::{ConnectionId, Fate, ProcessId, Receipt};
use tokio::time::Instant;

use super::recognize::MessageMatcher;
use super::requests::Failure;
use super::state::{Barred, Catch, State};
use crate::link::{Link, SharedDialect};

impl State {
    /// Says where a link leads, and what is spoken on it.
    pub fn route(&mut self, link: Link, address: SocketAddr, dialect: SharedDialect) {
        if self.tls.covers(&link) {
            dialect.lock().offer_tls();
        }
        self.servers.insert(link, (address, dialect));
    }

    /// Where a server is, once its link has been routed.
    pub fn address(&self, link: &Link) -> Option<SocketAddr> {
        self.servers.get(link).map(|(address, _)| *address)
    }

    /// Makes a message known, before it is published. They are kept in the order of their making.
    pub fn introduce(&mut self, matcher: MessageMatcher) {
        let (message, values) = (matcher.message(), matcher.values());
        let place = self
            .known
            .binary_search_by_key(&message, MessageMatcher::message);
        if let Err(place) = place {
            for (value, name) in matcher.ids() {
                self.recorder.introduce(message, values, (value, name));
            }
            self.known.insert(place, matcher);
        }
    }

    /// The values of the message that `content` names, or else of the latest.
    pub fn values_for(&self, content: &collider_wire::Content) -> Option<MessageValues> {
        let named = self.recognize(content).or(self.known.last())?;
        Some(named.values().clone())
    }

    /// Each copy is owed to this many `subscriptions`, or to one if that is 0.
    pub fn record_publish(&mut self, message: MessageId, subscriptions: u32) {
        self.requests.start_recording();
        self.journal.record(Event::Published { message });
        if subscriptions > 0 {
            (self.journal).record(Event::Observed(Observation::FannedOut {
                message,
                subscriptions,
            }));
        }
    }

    pub fn record_idle(&mut self) {
        self.requests.start_recording();
        self.journal.record(Event::Idle);
    }

    pub fn learn(&mut self, learned: Learned) {
        self.steps.learn(learned.clone());
        self.journal.record(Event::Learned(learned));
    }

    /// Forgets what was learned of one message, for the next of its story.
    pub fn next_chapter(&mut self) {
        self.journal.next_chapter();
        (self.steps, self.subscriptions, self.source) = Default::default();
    }

    /// Follows the steps of one subscription, or with `None` those of the whole consumer. Returns
    /// what is known of them.
    pub fn focus(&mut self, subscription: Option<&str>) -> Learned {
        let all = self.journal.history().learned();
        let own = all.map(|all| all.within(subscription).clone());
        let own = own.unwrap_or_default();
        self.steps.learn(own.clone());
        self.steps.subscription = subscription.map(String::from);
        self.suspend_turns(false);
        own
    }

    /// Where the message under test is delivered from, once one has been.
    pub fn source(&self) -> Option<String> {
        self.source.clone()
    }

    /// Everywhere that any message, or a retry of one, have been delivered from.
    pub fn sources(&self) -> Vec<String> {
        self.sources.clone()
    }

    pub fn has_delivered_to(&self, process: ProcessId) -> bool {
        self.served.contains(&process)
    }

    /// Each link, and whether any of these processes has ever connected on it.
    pub fn dialled(&self, processes: &[ProcessId]) -> Vec<(Link, bool)> {
        let dials = || processes.iter().filter_map(|id| self.dials.get(id));
        let is_dialled = |link| dials().any(|all| all.contains(link));
        let links = self.servers.keys();
        links.map(|link| (link.clone(), is_dialled(link))).collect()
    }

    /// Why each server that has refused to let the consumer in has done so.
    pub fn refusals(&self) -> Vec<String> {
        let dialects = self.servers.values().map(|(_, dialect)| dialect);
        let refusals = dialects.filter_map(|one| one.lock().refusal());
        let unlisted = collider_judge::unreached_addresses(self.journal.history());
        refusals
            .chain(self.tls.refusals())
            .chain(unlisted)
            .collect()
    }

    pub fn last_failure(&self) -> Option<&Failure> {
        self.requests.last_failure.as_ref()
    }

    /// Why the relay's view can no longer be trusted, if it cannot.
    pub fn trouble(&self) -> Option<Finding> {
        self.trouble.clone().or_else(|| {
            let text = "the run has made more traffic than a history holds; list fewer faults";
            (self.journal.is_full()).then(|| Finding::new(Reason::TooMuchTraffic, text))
        })
    }

    /// Follows the attempt that the next delivery of `message` begins, and stops it at `trap`.
    pub fn arm(&mut self, message: MessageId, trap: Option<(String, Side)>) {
        self.steps.follow(message);
        (self.trap, self.committing) = (trap, None);
    }

    /// Takes what the consumer does from now on for a new attempt, with no new delivery.
    pub fn begin_attempt(&mut self) {
        self.steps.begin();
    }

    /// The same, and from now on the steps that only recovery takes have names too.
    pub fn begin_recovery(&mut self) {
        self.steps.begin_recovery();
        self.journal
            .record(Event::Observed(Observation::Recovering));
    }

    /// Takes the trap away unless it has sprung, and returns the process that it stopped.
    pub fn disarm(&mut self) -> Option<ProcessId> {
        self.trap = None;
        self.caught()
    }

    pub fn caught(&self) -> Option<ProcessId> {
        self.catch.as_ref().map(|catch| catch.process)
    }

    /// Whether a frame of the stopped process is held, beyond its being stopped.
    pub fn holds_frame(&self) -> bool {
        self.held_frame().is_some()
    }

    pub(super) fn held_frame(&self) -> Option<&(ConnectionId, String, Side)> {
        self.catch.as_ref()?.frame.as_ref()
    }

    /// Stops the process that has `message` in hand, wherever it is.
    pub fn catch_holder(&mut self, message: MessageId) -> Option<ProcessId> {
        let process = ProcessId(self.journal.progress(message).holder()?);
        self.catch = Some(Catch {
            process,
            frame: None,
            frozen: true,
        });
        Some(process)
    }

    /// Lets the stopped process go on.
    pub fn release(&mut self) {
        let catch = self.catch.take();
        if let Some(Catch { process, .. }) = catch.filter(|c| c.frame.is_some() || c.frozen) {
            self.journal.record(Event::Released { process: process.0 });
        }
    }

    /// Keeps deliveries of the engine's messages back, or lets them go.
    pub fn withhold(&mut self, withholding: bool) {
        self.withholding = withholding;
    }

    /// From this instant nothing of `process` gets through.
    pub fn fence(&mut self, process: ProcessId, exited: bool) {
        if self.fenced.insert(process) {
            let process = process.0;
            self.journal.record(Event::ProcessEnded { process, exited });
        }
        self.isolated.remove(&process);
        self.cut_all(process, None);
        self.catch.take_if(|catch| catch.process == process);
    }

    /// The broker sees `process` go, while `process` sees only silence.
    pub fn isolate(&mut self, process: ProcessId) {
        self.isolated.insert(process, false);
        self.cut_all(process, Some(&Link::Broker));
    }

    /// Ends the isolation of `process`, which now finds its old connections closed. They are
    /// forgotten at once, so that their subscriptions do not pass for readiness.
    pub fn rejoin(&mut self, process: ProcessId) {
        if self.isolated.remove(&process).is_some() {
            for connection in self.connections_of(process, Some(&Link::Broker)) {
                self.handle_close(connection);
            }
        }
    }

    /// Whether `process` has tried to settle something since it was isolated.
    pub fn answered_in_vain(&self, process: ProcessId) -> bool {
        self.isolated.get(&process) == Some(&true)
    }

    /// Resets the connection whose frame is held. If none is, or with `bar`, it resets
    /// all that `process` has; and with `bar` it refuses new ones until [`State::unbar`].
    pub fn cut_database(&mut self, process: ProcessId, bar: bool) {
        self.barred = match bar {
            true => Barred::One(process),
            false => Barred::None,
        };
        match self.held_frame() {
            Some(&(connection, ..)) if !bar => return self.cut(connection),
            Some(&(connection, ..)) => self.cut(connection),
            None => {}
        }
        self.cut_all(process, Some(&Link::Database));
    }

    /// Resets every connection to the database, and refuses new ones until [`State::unbar`].
    pub fn bar_all(&mut self) {
        self.barred = Barred::All;
        let all = self.connections.iter();
        let ids = all.filter_map(|(id, one)| (one.link == Link::Database).then_some(*id));
        for connection in Vec::from_iter(ids) {
            self.cut(connection);
        }
    }

    pub fn unbar(&mut self) {
        self.barred = Barred::None;
    }

    /// How many connections of `process` a server still has, on one link or on all.
    pub fn open_connections(&self, process: ProcessId, link: Option<&Link>) -> usize {
        let open = |id: &ConnectionId| self.connections.get(id).is_some_and(|c| c.server_open);
        let all = self.connections_of(process, link);
        all.into_iter().filter(open).count()
    }

    /// The open connections to the broker whose end the relay would see at once, as it holds
    /// nothing of theirs.
    pub fn free_broker_connections(&self) -> Vec<ConnectionId> {
        let open =
            (self.connections.iter()).filter(|(_, c)| c.link == Link::Broker && c.server_open);
        let free = open.filter(|(_, c)| c.held.iter().all(Option::is_none));
        free.map(|(id, _)| *id).collect()
    }

    /// Notes that the broker has given a void delivery this fate, and owes no other.
    pub fn record_spent(&mut self, process: ProcessId, receipt: &Receipt, fate: Fate) {
        self.receipts
            .spend(process, receipt, fate, &mut self.journal);
    }

    /// Declares void what `process` has not answered, and returns it for the broker to give up.
    pub fn void(&mut self, process: ProcessId) -> Vec<Receipt> {
        self.receipts.void(process, &mut self.journal)
    }

    pub fn record_reset(&mut self) {
        self.receipts.clear();
        self.journal.record(Event::Reset);
    }

    /// Whether `process` has been through every request of the attempt that is being followed.
    pub fn finished_attempt(&self, process: ProcessId) -> bool {
        self.fenced.contains(&process) || self.steps.finished(process)
    }

    /// Whether `process` lives, and the attempt that is being followed has yet to publish.
    pub fn may_publish(&self, process: ProcessId) -> bool {
        !self.fenced.contains(&process) && self.steps.has_publish_ahead()
    }

    /// Whether a request that may be for a message awaits its reply.
    pub fn is_busy(&self) -> bool {
        self.requests.in_flight().next().is_some()
    }

    /// The same, leaving out one process.
    pub fn is_busy_besides(&self, process: ProcessId) -> bool {
        self.all_in_flight() > self.requests_in_flight(process)
    }

    /// How many such requests there are.
    pub fn all_in_flight(&self) -> usize {
        self.requests.in_flight().count()
    }

    /// How many of them `process` has.
    pub fn requests_in_flight(&self, process: ProcessId) -> usize {
        let all = self.requests.in_flight();
        all.filter(|asked| asked.process == process.0).count()
    }

    /// Whether `process` has dialled the database or a companion since then, and asked nothing yet.
    pub fn is_connecting(&self, process: ProcessId, since: Instant) -> bool {
        let mut all = self.connections.values();
        all.any(|c| c.process == process && c.unused_since.is_some_and(|opened| opened >= since))
    }

    fn connections_of(&self, process: ProcessId, link: Option<&Link>) -> Vec<ConnectionId> {
        let all = self.connections.iter();
        all.filter(|(_, c)| c.process == process && link.is_none_or(|link| c.link == *link))
            .map(|(id, _)| *id)
            .collect()
    }

    /// Resets the connections of `process`, on one link or on all.
    pub fn cut_all(&mut self, process: ProcessId, link: Option<&Link>) {
        for connection in self.connections_of(process, link) {
            self.cut(connection);
        }
    }
}
