//! Matches acknowledgements to deliveries, and records what each settles.

use std::collections::BTreeSet;

use collider_history::{Answer, DeliveryId, Event, Fate, MessageId, Observation};
use collider_wire::{
    self as wire, ConnectionId, Coverage, Disposition, ProcessId, Receipt, Settle,
};

use super::journal::Journal;

/// A message, and the subscription that it is for if the consumer has several.
pub type Route = (MessageId, Option<String>);

#[derive(Default)]
pub struct Receipts {
    next: DeliveryId,
    /// That of the latest delivery.
    last: Option<Route>,
    unsettled: Vec<Unsettled>,
    /// Positions that the broker has an ack for. A fetch that crossed with the commit may still
    /// bring one, and no second commit need follow.
    acked: BTreeSet<(String, u64)>,
    /// Handles of void deliveries. Clients keep an ack while they are cut off and send it later,
    /// which would undo the fault.
    stale: BTreeSet<String>,
    /// Deliveries that the broker made and no process got.
    unheard: Vec<(ProcessId, Receipt)>,
}

struct Unsettled {
    id: DeliveryId,
    message: MessageId,
    subscription: Option<String>,
    process: ProcessId,
    connection: ConnectionId,
    receipt: Receipt,
    /// The broker owes it again, but a cumulative ack could still settle it.
    void: bool,
}

impl Unsettled {
    fn returned(&self) -> Event {
        let (message, delivery) = (self.message, self.id);
        Event::Returned { message, delivery }
    }
}

impl Receipts {
    pub fn handle_delivery(
        &mut self,
        (connection, process): (ConnectionId, ProcessId),
        (message, subscription): Route,
        delivery: &wire::Delivery,
        journal: &mut Journal,
    ) {
        self.next += 1;
        let id = self.next;
        let is_acked = |one: &Receipt| self.acked.contains(&(one.scope.clone(), one.position));
        let receipt = delivery.receipt.clone().filter(|one| !is_acked(one));
        let needs_ack = receipt.is_some();
        if let Some(receipt) = receipt {
            self.give_back(journal, |earlier| {
                (&earlier.receipt.scope, earlier.receipt.position)
                    == (&receipt.scope, receipt.position)
            });
            self.unsettled.push(Unsettled {
                id,
                message,
                subscription: subscription.clone(),
                process,
                connection,
                receipt,
                void: false,
            });
        }
        self.last = Some((message, subscription.clone()));
        if let Some(subscription) = subscription {
            journal.record(Event::Observed(Observation::Routed {
                delivery: id,
                subscription,
            }));
        }
        journal.record(Event::Delivered {
            message,
            delivery: id,
            process: process.0,
            redelivered: delivery.redelivered,
            needs_ack,
        });
    }

    /// The processes that have a message in hand, each with the subscription that it came by.
    pub fn holders(&self, message: MessageId) -> impl Iterator<Item = (ProcessId, &str)> {
        let open = (self.unsettled.iter()).filter(move |d| d.message == message && !d.void);
        open.filter_map(|delivery| Some((delivery.process, delivery.subscription.as_deref()?)))
    }

    /// The latest delivery's message and subscription.
    pub fn last_route(&self) -> Option<(MessageId, &str)> {
        let (message, subscription) = self.last.as_ref()?;
        Some((*message, subscription.as_deref()?))
    }

    pub fn handle_unheard(&mut self, process: ProcessId, delivery: wire::Delivery) {
        let kept = delivery.receipt.filter(|receipt| !receipt.connection_bound);
        self.unheard.extend(kept.map(|receipt| (process, receipt)));
    }

    /// What a frame says of void deliveries, if that is all that it says.
    pub fn stale_answers(&self, events: &[wire::Event]) -> Option<Vec<Disposition>> {
        let answers = events.iter().map(|event| match event {
            wire::Event::Settle(settle) if self.stale.contains(settle.handle.as_ref()?) => {
                Some(settle.disposition)
            }
            _ => None,
        });
        let all: Vec<_> = answers.collect::<Option<_>>()?;
        (!all.is_empty()).then_some(all)
    }

    /// Records an answer on its way to the broker, and returns the messages that it covers.
    pub fn handle_answer(
        &self,
        process: ProcessId,
        settle: &Settle,
        journal: &mut Journal,
    ) -> Vec<Route> {
        let answered = self.covered(&settle.covers).map(|delivery| {
            journal.record(Event::Answered {
                message: delivery.message,
                process: process.0,
                answer: answer(settle.disposition),
                indirect: delivery.receipt.position != settle.covers.position,
            });
            (delivery.message, delivery.subscription.clone())
        });
        answered.collect()
    }

    pub fn handle_refusal(&self, process: ProcessId, covers: &Coverage, journal: &mut Journal) {
        for delivery in self.covered(covers) {
            journal.record(Event::Refused {
                message: delivery.message,
                process: process.0,
            });
        }
    }

    /// Records that the broker has an answer, and returns the messages that it covers.
    pub fn handle_settled(
        &mut self,
        process: ProcessId,
        covers: &Coverage,
        disposition: Disposition,
        journal: &mut Journal,
    ) -> Vec<Route> {
        let mut messages = Vec::new();
        self.unsettled.retain_mut(|delivery| {
            if !covers.includes(&delivery.receipt) {
                return true;
            }
            let (message, receipt) = (delivery.message, &delivery.receipt);
            journal.record(Event::Settled {
                message,
                delivery: delivery.id,
                process: process.0,
                answer: answer(disposition),
            });
            messages.push((message, delivery.subscription.clone()));
            if disposition == Disposition::Ack && !receipt.connection_bound {
                self.acked.insert((receipt.scope.clone(), receipt.position));
            }
            let retried = matches!(disposition, Disposition::Retry { .. });
            delivery.void |= retried;
            disposition == Disposition::Extend || (retried && !receipt.connection_bound)
        });
        messages
    }

    pub fn handle_release(&mut self, scope: &str, journal: &mut Journal) {
        self.give_back(journal, |delivery| delivery.receipt.scope == scope);
    }

    pub fn handle_close(&mut self, connection: ConnectionId, journal: &mut Journal) {
        self.give_back(journal, |d| {
            d.connection == connection && d.receipt.connection_bound
        });
    }

    /// Declares void all that `process` has not answered, and returns what the broker still
    /// believes it to have.
    pub fn void(&mut self, process: ProcessId, journal: &mut Journal) -> Vec<Receipt> {
        let unheard = self.unheard.extract_if(.., |(whose, _)| *whose == process);
        let mut receipts: Vec<_> = unheard.map(|(_, receipt)| receipt).collect();
        let all = self.unsettled.iter_mut();
        for delivery in all.filter(|d| d.process == process && !d.void) {
            delivery.void = true;
            journal.record(delivery.returned());
            self.stale.extend(delivery.receipt.handle.clone());
            receipts.push(delivery.receipt.clone());
        }
        receipts
    }

    /// The void deliveries of a message that have not been repeated.
    pub fn owed(&self, message: MessageId) -> Vec<Receipt> {
        let all = self.unsettled.iter();
        let void = all.filter(|one| one.message == message && one.void);
        void.map(|delivery| delivery.receipt.clone()).collect()
    }

    /// Records that `reader` has passed over one of those, unless it has been repeated by now.
    pub fn pass_over(&mut self, reader: ProcessId, receipt: &Receipt, journal: &mut Journal) {
        let is_it =
            |one: &mut Unsettled| one.void && one.receipt == *receipt && one.process != reader;
        for delivery in self.unsettled.extract_if(.., is_it) {
            journal.record(Event::Observed(Observation::PassedOver {
                message: delivery.message,
                delivery: delivery.id,
                process: reader.0,
            }));
        }
    }

    /// Records that the broker gives up on a message after this delivery.
    pub fn spend(
        &mut self,
        process: ProcessId,
        receipt: &Receipt,
        fate: wire::Fate,
        journal: &mut Journal,
    ) {
        let covers = Coverage {
            scope: receipt.scope.clone(),
            position: receipt.position,
            cumulative: false,
        };

        self.handle_settled(process, &covers, Disposition::Reject(fate), journal);
    }

    /// The broker has been emptied.
    pub fn clear(&mut self) {
        self.unsettled.clear();
    }

    fn covered<'a>(&'a self, covers: &'a Coverage) -> impl Iterator<Item = &'a Unsettled> {
        self.unsettled
            .iter()
            .filter(|delivery| covers.includes(&delivery.receipt))
    }

    fn give_back(&mut self, journal: &mut Journal, which: impl Fn(&Unsettled) -> bool) {
        for delivery in self.unsettled.extract_if(.., |delivery| which(delivery)) {
            if !delivery.void {
                journal.record(delivery.returned());
            }
        }
    }
}

fn answer(disposition: Disposition) -> Answer {
    match disposition {
        Disposition::Ack => Answer::Ack,
        Disposition::Extend => Answer::Extend,
        Disposition::Retry { delayed: false } => Answer::Refuse(Fate::Read),
        Disposition::Retry { delayed: true } => Answer::Refuse(Fate::Delayed),
        Disposition::Reject(rejected) => Answer::Refuse(fate(rejected)),
    }
}

pub fn fate(fate: wire::Fate) -> Fate {
    match fate {
        wire::Fate::Read => Fate::Read,
        wire::Fate::Delayed => Fate::Delayed,
        wire::Fate::Parked => Fate::Parked,
        wire::Fate::Discarded | wire::Fate::Deduplicated | wire::Fate::Missed => Fate::Discarded,
    }
}
