//! Lets a consumer's subscriptions have a message in turn.
//!
//! Nothing in a request says which subscription it serves. So the relay keeps one's delivery back
//! while another is at work, and a fault finds each of the others either done or not begun.

use std::collections::BTreeMap;
use std::time::Duration;

use collider_history::MessageId;
use collider_wire::{self as wire, ProcessId};

use super::shared::Relay;
use super::state::{State, Wait};
use crate::waits::TAIL;

/// Empty for a consumer with one subscription.
#[derive(Default)]
pub struct Subscriptions {
    /// The name of each, by its source.
    names: BTreeMap<String, String>,
    /// The silence that ends a turn, since a handler may need a reply that waits behind the next
    /// one's delivery.
    turn: Duration,
    /// Whether deliveries go as they come.
    suspended: bool,
}

impl Subscriptions {
    pub fn name(&self, source: &str) -> Option<&str> {
        self.names.get(source).map(String::as_str)
    }
}

impl Relay {
    /// From now on each message is owed to each of these sources, which have these names.
    pub(crate) fn fan_out(&self, names: BTreeMap<String, String>, turn: Duration) {
        let subscriptions = Subscriptions {
            names,
            turn,
            suspended: false,
        };
        self.update(|state| state.subscriptions = subscriptions);
    }

    /// The sources that every replica must read, once it is known that there are several.
    pub(crate) fn subscribed_sources(&self) -> Vec<String> {
        self.read(|state| state.subscriptions.names.keys().cloned().collect())
    }

    /// Lets deliveries go as they come, or in turn again.
    pub(crate) fn suspend_turns(&self, suspended: bool) {
        self.update(|state| state.subscriptions.suspended = suspended);
    }

    /// The longest that the other subscriptions may need to finish with a message.
    pub(crate) fn turn(&self) -> Duration {
        self.read(|state| state.subscriptions.turn)
    }

    /// Whether each of them has done with `message`, or waits its turn at the `victim`.
    pub(crate) fn others_rest(&self, victim: ProcessId, message: MessageId) -> bool {
        self.read(|state| {
            let own = state.connections.values().filter(|c| c.process == victim);
            let mut held = own.flat_map(|connection| connection.held.iter().flatten());
            let is_queued = held.any(|held| held.wait == Wait::Delivery)
                && (state.receipts.holders(message)).all(|(holder, _)| holder == victim);
            is_queued || !state.journal.progress(message).awaits_others_than(victim.0)
        })
    }
}

impl State {
    /// Whether time alone can let a delivery go.
    pub(super) fn has_turns(&self) -> bool {
        !self.subscriptions.names.is_empty()
    }

    /// Whether a frame with these events must wait for another subscription.
    pub(super) fn is_out_of_turn(
        &self,
        process: ProcessId,
        events: &[(Option<MessageId>, wire::Event)],
    ) -> bool {
        let waits = |event: &(Option<MessageId>, wire::Event)| match event {
            (Some(message), wire::Event::Delivery(delivery)) => (self.subscriptions)
                .name(&delivery.source)
                .is_some_and(|name| self.must_wait(process, *message, name)),
            _ => false,
        };
        !self.subscriptions.suspended && events.iter().any(waits)
    }

    /// Until a trap springs, steps are counted over all processes, so turns are too.
    fn must_wait(&self, process: ProcessId, message: MessageId, name: &str) -> bool {
        let followed = self.steps.subscription.as_deref();
        if self.caught() == Some(process) && followed.is_some_and(|own| own != name) {
            return true;
        }
        let is_global = self.trap.is_some() || !self.steps.is_learned();
        let quiet = self.journal.last_traffic().elapsed();
        let mut rivals = (self.receipts.holders(message))
            .filter(|(holder, theirs)| *theirs != name && (is_global || *holder == process));
        if rivals.next().is_some() {
            return quiet < self.subscriptions.turn;
        }
        // The one before may still work after its ack.
        let last = self.receipts.last_route();
        let follows_another = last.is_some_and(|(last, theirs)| last == message && theirs != name);
        let needed = match self.requests.in_flight().next().is_some() {
            true => self.subscriptions.turn,
            false => TAIL,
        };
        is_global && follows_another && quiet < needed
    }
}
