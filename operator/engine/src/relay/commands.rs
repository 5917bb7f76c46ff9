//! What the relay can be told, apart from a fault. Each command takes effect between two frames.

use std::net::SocketAddr;

use collider_api::Stub;
use collider_history::{Event, Finding, History, Learned, Observation, Sequel};
use collider_wire::{Fate, ProcessId, Receipt};

use super::recognize::MessageMatcher;
use super::shared::Relay;
use super::state::{State, Withheld};
use crate::link::{Link, SharedDialect};
use crate::record::Item;

impl State {
    pub(super) fn route(&mut self, link: Link, address: SocketAddr, dialect: SharedDialect) {
        if self.tls.covers(&link) {
            dialect.lock().offer_tls();
        }
        self.servers.insert(link, (address, dialect));
    }

    /// Makes a message known. They are kept in the order of their making.
    fn introduce(&mut self, matcher: MessageMatcher) {
        let (message, values) = (matcher.message(), matcher.values());
        let place = (self.known).binary_search_by_key(&message, MessageMatcher::message);
        if let Err(place) = place {
            for (value, name) in matcher.ids() {
                self.recorder.introduce(message, values, (value, name));
            }
            self.known.insert(place, matcher);
        }
    }
}

impl Relay {
    /// Says where a link leads, and what is spoken on it.
    pub(crate) fn route(&self, link: Link, address: SocketAddr, dialect: SharedDialect) {
        self.update(|state| state.route(link, address, dialect));
    }

    /// Leads a stub's link to it.
    pub(crate) fn add_stub(&self, stub: Stub) -> Link {
        self.update(|state| state.add_stub(stub))
    }

    pub(crate) fn record(&self, event: Event) {
        self.update(|state| state.journal.record(event));
    }

    pub(crate) fn observe(&self, seen: Observation) {
        self.record(Event::Observed(seen));
    }

    /// Records a copy of a message, before it is published. It is owed to this many `subscriptions`, or
    /// to one if that is 0.
    pub(crate) fn record_publish(&self, matcher: MessageMatcher, subscriptions: u32) {
        let message = matcher.message();
        self.update(|state| {
            state.introduce(matcher);
            state.record_limit.note_publish();
            state.requests.start_recording();
            state.journal.record(Event::Published { message });
            if subscriptions > 0 {
                let seen = Observation::FannedOut {
                    message,
                    subscriptions,
                };
                state.journal.record(Event::Observed(seen));
            }
        });
    }

    /// Says whether the messages go to FIFO queues.
    pub(crate) fn set_fifo(&self, is_fifo: bool) {
        self.update(|state| state.journal.setup_mut().fifo = is_fifo);
    }

    pub(crate) fn record_idle(&self) {
        self.update(|state| {
            state.requests.start_recording();
            state.journal.record(Event::Idle);
        });
    }

    /// Records what Redis has committed.
    pub(crate) fn record_commit(&self, items: Vec<Item>) {
        self.update(|state| state.record_commit(items));
    }

    /// Records, once, that the changes to something cannot be seen.
    pub(crate) fn record_unseen(&self, name: String, why: String) {
        self.update(|state| state.record_unseen(name, why));
    }

    /// Notes that a companion is Redis, which holds these items.
    pub(crate) fn add_redis(&self, name: &str, held: Vec<Item>) {
        self.update(|state| {
            state.journal.setup_mut().redis.push(name.into());
            // If only a fault has made the consumer use it, all that it holds is that fault's doing.
            if state.journal.history().learned().is_some() {
                state.record_commit(held);
            }
        });
    }

    pub(crate) fn set_positions(&self, has_positions: bool) {
        self.update(|state| state.journal.setup_mut().has_positions = has_positions);
    }

    pub(crate) fn set_sequel(&self, sequel: Sequel) {
        self.update(|state| state.journal.setup_mut().chapter.sequel = sequel);
    }

    /// Gives a lone message a second chapter, for the path that the next one of its entity takes.
    pub(crate) fn add_second_path(&self) {
        self.update(|state| {
            let chapter = &mut state.journal.setup_mut().chapter;
            (chapter.last, chapter.repeats) = (1, true);
        });
    }

    /// Reads the consumer's steps from the history, records them, and follows them from now on.
    pub(crate) fn learn(&self) -> Result<Learned, Finding> {
        self.update(|state| {
            let (oracle, history) = (state.journal.oracle(), state.journal.history());
            let (writes, traceable) = (oracle.writes(history), oracle.is_traceable(history));
            for &request in &writes.stores {
                state.journal.record(Event::Stored { request });
            }
            let entries = state.journal.history().learning();
            let learned = collider_judge::learn_all(&entries, writes, traceable)?;
            state.steps.learn(learned.clone());
            state.journal.record(Event::Learned(learned.clone().into()));
            Ok(learned)
        })
    }

    /// Forgets what was learned of one message, for the next of its story.
    pub(crate) fn next_chapter(&self) {
        self.update(|state| {
            state.journal.next_chapter();
            (state.steps, state.subscriptions, state.source) = Default::default();
        });
    }

    /// Follows the steps of one subscription, or with `None` those of the whole consumer. Returns
    /// what is known of them.
    pub(crate) fn focus(&self, subscription: Option<&str>) -> Learned {
        self.suspend_turns(false);
        self.update(|state| {
            let all = state.journal.history().learned();
            let own = all.map(|all| all.within(subscription).clone());
            let own = own.unwrap_or_default();
            state.steps.learn(own.clone());
            state.steps.subscription = subscription.map(String::from);
            own
        })
    }

    /// Keeps deliveries of the engine's messages back, or lets them go.
    pub(crate) fn withhold(&self, withheld: Withheld) {
        self.update(|state| state.withheld = withheld);
    }

    /// Declares void what `process` has not answered, and returns it for the broker to give up.
    pub(crate) fn void(&self, process: ProcessId) -> Vec<Receipt> {
        self.update(|state| state.receipts.void(process, &mut state.journal))
    }

    /// Notes that the broker has given a void delivery this fate, and owes no other.
    pub(crate) fn record_spent(&self, process: ProcessId, receipt: &Receipt, fate: Fate) {
        self.update(|state| (state.receipts).spend(process, receipt, fate, &mut state.journal));
    }

    /// Notes that `reader` asks for what comes after a void delivery.
    pub(crate) fn record_passed_over(&self, reader: ProcessId, receipt: &Receipt) {
        self.update(|state| (state.receipts).pass_over(reader, receipt, &mut state.journal));
    }

    /// Notes that the broker has been emptied.
    pub(crate) fn record_reset(&self) {
        self.update(|state| {
            state.receipts.clear();
            state.journal.record(Event::Reset);
        });
    }

    /// Gives the history up. What happens after that is of no account.
    pub(crate) fn close(&self) -> History {
        self.update(|state| state.journal.close())
    }
}
