//! What the broker still owes, and what the consumer still holds, for each message. The runner
//! waits on this and the judge checks it, so the two cannot disagree about "settled".

use std::collections::{BTreeMap, BTreeSet};

use collider_history::{Answer, DeliveryId, Event, Fate, MessageId, Observation, ProcessId};

/// The progress of all messages.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    messages: BTreeMap<MessageId, Progress>,
}

/// The progress of one message, with all its copies.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Copies that the broker has yet to deliver. Signed, because a redelivery on one connection
    /// can be seen before the close of the other that caused it.
    owed: i64,
    /// How many more subscriptions than one each copy is owed to.
    further: i64,
    open: BTreeMap<DeliveryId, ProcessId>,
    void: BTreeSet<DeliveryId>,
    /// How often it was delivered.
    pub deliveries: u32,
    /// How often it was set to come back.
    pub returns: u32,
    /// Whether the last of those was with a pause.
    pub delayed: bool,
    /// Whether any of them was a copy that the consumer published.
    pub republished: bool,
    /// Whether the consumer has asked for more time since the last delivery.
    pub extended: bool,
    /// Whether a delivery that was void got settled before it could be repeated.
    pub settled_while_void: bool,
    /// Whether the consumer refused it into a place where the broker keeps it.
    pub rejected: bool,
    /// Where the consumer published whole copies that no replica reads, once for each copy.
    pub parked_at: Vec<String>,
}

static UNTOUCHED: Progress = Progress {
    owed: 0,
    further: 0,
    open: BTreeMap::new(),
    void: BTreeSet::new(),
    deliveries: 0,
    returns: 0,
    delayed: false,
    republished: false,
    extended: false,
    settled_while_void: false,
    rejected: false,
    parked_at: Vec::new(),
};

impl Progress {
    /// Whether no copy is waiting or in a consumer's hands.
    pub fn settled(&self) -> bool {
        self.owed <= 0 && self.open.is_empty()
    }

    /// A process that has been handed the message and has not answered.
    pub fn holder(&self) -> Option<ProcessId> {
        self.open.values().next().copied()
    }

    /// Whether a copy is waiting, or in the hands of any other process than this one.
    pub fn awaits_others_than(&self, process: ProcessId) -> bool {
        self.owed > 0 || self.open.values().any(|holder| *holder != process)
    }

    /// Whether it ended where no replica reads, and not just where its results normally go.
    pub fn dead_lettered(&self, usual_routes: &[String]) -> bool {
        self.rejected || (self.parked_at.iter()).any(|route| !usual_routes.contains(route))
    }

    fn come_back(&mut self, fate: Fate) {
        if matches!(fate, Fate::Read | Fate::Delayed) {
            self.owed += 1;
            self.returns += 1;
            self.delayed = fate == Fate::Delayed;
        }
    }
}

impl Ledger {
    /// The ledger after these events.
    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut ledger = Self::default();
        events.into_iter().for_each(|event| ledger.handle(event));
        ledger
    }

    /// How far a message has come.
    pub fn progress(&self, message: MessageId) -> &Progress {
        self.messages.get(&message).unwrap_or(&UNTOUCHED)
    }

    /// Takes the next event into account.
    pub fn handle(&mut self, event: &Event) {
        match *event {
            Event::Published { message } => self.entry(message).owed += 1,
            Event::Observed(Observation::FannedOut {
                message,
                subscriptions,
            }) => {
                let progress = self.entry(message);
                progress.further = i64::from(subscriptions) - 1;
                progress.owed += progress.further;
            }
            Event::Withdrawn { message } => {
                let progress = self.entry(message);
                progress.owed -= 1 + progress.further;
            }
            Event::Delivered {
                message,
                delivery,
                process,
                needs_ack,
                ..
            } => {
                let progress = self.entry(message);
                progress.owed -= 1;
                progress.deliveries += 1;
                progress.extended = false;
                if needs_ack {
                    progress.open.insert(delivery, process);
                }
            }
            Event::Returned { message, delivery } => {
                let progress = self.entry(message);
                if progress.open.remove(&delivery).is_some() {
                    progress.void.insert(delivery);
                    progress.come_back(Fate::Read);
                }
            }
            Event::Settled {
                message,
                delivery,
                answer,
                ..
            } => self.entry(message).settle(delivery, answer),
            Event::Republished {
                message,
                ref route,
                fate,
                whole,
                ..
            } => {
                let progress = self.entry(message);
                progress.come_back(fate);
                progress.republished |= matches!(fate, Fate::Read | Fate::Delayed);
                if fate == Fate::Parked && whole {
                    progress.parked_at.push(route.to_string());
                }
            }
            Event::Observed(Observation::PassedOver {
                message, delivery, ..
            }) => {
                let progress = self.entry(message);
                progress.owed -= i64::from(progress.void.remove(&delivery));
            }
            Event::Observed(Observation::RolledBack {
                message,
                ref route,
                fate,
                whole,
                ..
            }) => self.entry(message).roll_back(route, fate, whole),
            _ => {}
        }
    }

    fn entry(&mut self, message: MessageId) -> &mut Progress {
        self.messages.entry(message).or_default()
    }
}

impl Progress {
    fn roll_back(&mut self, route: &str, fate: Fate, whole: bool) {
        self.owed -= i64::from(matches!(fate, Fate::Read | Fate::Delayed));
        let parked = self.parked_at.iter().position(|one| one == route);
        if let Some(index) = parked.filter(|_| fate == Fate::Parked && whole) {
            self.parked_at.remove(index);
        }
    }

    fn settle(&mut self, delivery: DeliveryId, answer: Answer) {
        if answer == Answer::Extend {
            self.extended = true;
            return;
        }
        if self.open.remove(&delivery).is_none() {
            if !self.void.remove(&delivery) {
                return;
            }
            self.owed -= 1;
            self.settled_while_void |= answer == Answer::Ack;
        }
        // A redelivery that no fault has caused, as after an ack deadline, pays for no later copy.
        if self.open.is_empty() && self.void.is_empty() {
            self.owed = self.owed.max(0);
        }
        if let Answer::Refuse(fate) = answer {
            self.rejected |= fate == Fate::Parked;
            self.come_back(fate);
            if matches!(fate, Fate::Read | Fate::Delayed) {
                self.void.insert(delivery);
            }
        }
    }
}
