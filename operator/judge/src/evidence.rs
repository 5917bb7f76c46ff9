//! What one scenario's entries prove.

use std::ops::Range;

use collider_api::{FaultKind, Reason};
use collider_model::{AckStage, Position, StoreStage};

use crate::ledger::Ledger;
use collider_history::{
    ACK, Answer, DeliveryId, Ending, Entry, Event, History, Learned, MessageId, Observation, Order,
    ProcessId, Request, Scenario, Side, Subscription, Workload, events, until,
};

/// One scenario's part of a history.
#[derive(Clone)]
pub(crate) struct Evidence<'a> {
    pub history: &'a History,
    pub learned: &'a Learned,
    pub scenario: &'a Scenario,
    pub entries: &'a [Entry],
    pub ledger: Ledger,
    /// The subject first, then any that were only in flight beside it.
    pub messages: Vec<MessageId>,
    /// A further one that no consumer can read.
    pub unreadable: Option<MessageId>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        history: &'a History,
        learned: &'a Learned,
        (scenario, entries): (&'a Scenario, &'a [Entry]),
    ) -> Self {
        let (mut messages, mut unreadable) = (Vec::new(), None);
        for event in events(entries) {
            match *event {
                Event::Observed(Observation::Unreadable { message }) => unreadable = Some(message),
                Event::Published { message }
                    if !messages.contains(&message) && Some(message) != unreadable =>
                {
                    messages.push(message);
                }
                _ => {}
            }
        }
        Self {
            history,
            learned: learned.within(scenario.subscription.as_deref()),
            scenario,
            entries,
            ledger: Ledger::of(events(entries)),
            messages,
            unreadable,
        }
    }

    /// That of the try that begins with the entry of this index, if one does.
    pub fn at(history: &'a History, start: usize) -> Option<Self> {
        let played = history.try_at(start)?;
        Some(Self::new(history, history.learned()?, played))
    }

    /// Whether it plays several messages of one story, and not one or several strangers.
    pub fn is_pair(&self) -> bool {
        self.scenario.workload.order() != Order::Singly
    }

    pub fn is_subject(&self, message: MessageId) -> bool {
        self.messages.first() == Some(&message)
    }

    /// Whether the message ended where no replica reads.
    pub fn dead_lettered(&self, message: MessageId) -> bool {
        let progress = self.ledger.progress(message);
        progress.dead_lettered(&self.learned.routes)
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &'a Event> + Clone + use<'a> {
        self.entries.iter().map(|entry| &entry.event)
    }

    /// Where its entries are in the history.
    pub fn span(&self) -> Range<usize> {
        let start = self.history.index_of(self.entries);
        start..start + self.entries.len()
    }

    /// The kind of each fault that struck.
    pub fn struck(&self) -> Vec<FaultKind> {
        Hit::all(self.entries).map(|hit| hit.fault).collect()
    }

    /// Whether it was planned for a step that the consumer need not take: one of a recovery, or one that
    /// it may take once for a whole batch.
    pub fn is_moot(&self) -> bool {
        let scenario = self.scenario;
        let is_guess =
            scenario.injections.len() > 1 || matches!(scenario.workload, Workload::Batch { .. });
        matches!(self.ending(), Some(Ending::Undecided(finding))
            if is_guess && !scenario.is_named() && finding.reason == Reason::FaultNotFired.as_str())
    }

    pub fn ending(&self) -> Option<&'a Ending> {
        match self.events().next_back()? {
            Event::ScenarioEnded { ending } => Some(&**ending),
            _ => None,
        }
    }

    /// The process that the fault struck first.
    pub fn victim(&self) -> Option<ProcessId> {
        Hit::all(self.entries).next().map(|hit| hit.victim)
    }

    /// Whether the engine got as far as counting its effects.
    pub fn is_counted(&self) -> bool {
        self.events()
            .any(|event| matches!(event, Event::Counted { .. }))
    }

    /// Whether every message has been delivered, and none is waiting or in a consumer's hands.
    pub fn is_settled(&self) -> bool {
        let mut all = self.messages.iter().map(|one| self.ledger.progress(*one));
        all.all(|progress| progress.settled() && progress.deliveries > 0)
    }

    /// Whether the run went on without an effect of its messages, to wait for that later.
    pub fn is_deferred(&self) -> bool {
        self.events()
            .any(|event| matches!(event, Event::Deferred { .. }))
    }

    /// Where the subject's attempt stood each time that the fault struck.
    pub fn hits(&self) -> Vec<Position> {
        let mut hits = Vec::new();
        let mut since = 0;
        for (index, entry) in self.entries.iter().enumerate() {
            if matches!(entry.event, Event::Injected { .. }) {
                hits.push(self.position(&self.entries[since..index]));
                since = index;
            }
        }
        hits
    }

    /// How many duplicates of the subject the broker recognized and dropped.
    pub fn deduplicated(&self) -> usize {
        self.events()
            .filter(|event| matches!(event, Event::Withdrawn { .. }))
            .count()
    }

    pub fn requests(&self) -> impl Iterator<Item = &'a Request> + use<'a> {
        self.events().filter_map(|event| match event {
            Event::Requested(request) => Some(request),
            _ => None,
        })
    }

    fn position(&self, entries: &[Entry]) -> Position {
        let subject = self.messages.first().copied();
        let is_delivery = |entry: &Entry| {
            matches!(entry.event, Event::Delivered { message, delivery, .. }
                if Some(message) == subject && self.is_own(delivery))
        };
        let attempt = &entries[entries.iter().rposition(is_delivery).unwrap_or(0)..];
        let is_store = |name: &str| self.learned.step(name).is_some_and(|step| step.stores);
        let (mut asked, mut stored, mut store_held) = (Vec::new(), 0, false);
        let mut ack = AckStage::Pending;
        for entry in attempt {
            match &entry.event {
                Event::Requested(request) if request.step.as_deref().is_some_and(is_store) => {
                    asked.push(request.request);
                }
                Event::Replied {
                    request,
                    error: None,
                    ..
                } if asked.contains(request) => stored += 1,
                Event::Held { step, side, .. } if *side == Side::Before => match step == ACK {
                    true => ack = AckStage::Pending,
                    false => store_held = is_store(step),
                },
                Event::Answered {
                    message,
                    answer: Answer::Ack,
                    ..
                } if Some(*message) == subject && ack == AckStage::Pending => {
                    ack = AckStage::Unknown;
                }
                Event::Settled {
                    message,
                    delivery,
                    answer: Answer::Ack,
                    ..
                }
                | Event::Delivered {
                    message,
                    delivery,
                    needs_ack: false,
                    ..
                } if Some(*message) == subject && self.is_own(*delivery) => {
                    ack = AckStage::Done;
                }
                _ => {}
            }
        }
        let store = match self.learned.stores().count() {
            0 => StoreStage::Unknown,
            stores if stored == stores => StoreStage::Done,
            _ if asked.is_empty() => StoreStage::Early,
            _ if asked.len() == 1 && store_held => StoreStage::Held,
            _ => StoreStage::Unknown,
        };
        Position { store, ack }
    }

    /// Whether a delivery is to the subscription that the scenario strikes.
    pub fn is_own(&self, delivery: DeliveryId) -> bool {
        let name = self.scenario.subscription.as_ref();
        name.is_none_or(|name| deliveries(self.entries, name).any(|own| own == delivery))
    }

    /// All that the consumer has, if it has several.
    pub fn subscriptions(&self) -> &[Subscription] {
        (self.history.learned()).map_or(&[], |learned| &learned.subscriptions)
    }
}

/// One strike of a fault.
pub(crate) struct Hit<'a> {
    pub fault: FaultKind,
    pub victim: ProcessId,
    pub at_us: u64,
    /// The scenario's entries up to it.
    pub before: &'a [Entry],
    /// Those that follow.
    pub after: &'a [Entry],
}

impl<'a> Hit<'a> {
    pub fn all(entries: &'a [Entry]) -> impl Iterator<Item = Self> {
        let numbered = entries.iter().enumerate();
        numbered.filter_map(move |(index, entry)| match entry.event {
            Event::Injected { fault, process } => Some(Self {
                fault,
                victim: process,
                at_us: entry.at_us,
                before: &entries[..index],
                after: &entries[index + 1..],
            }),
            _ => None,
        })
    }

    /// The step at which the victim was held, unless it was stopped by the clock.
    pub fn step(&self) -> Option<&'a str> {
        events(self.before).rev().find_map(|event| match event {
            Event::Held { step, .. } => Some(step.as_str()),
            _ => None,
        })
    }

    /// What happened while the victim was held.
    pub fn held(&self) -> &'a [Entry] {
        until(self.after, |event| {
            matches!(event, Event::Released { .. } | Event::Healed)
        })
    }

    /// What happened while the fault lasted.
    pub fn lasting(&self) -> &'a [Entry] {
        until(self.after, |event| *event == Event::Healed)
    }

    /// Whether the broker was done with all of the scenario's messages by then.
    pub fn found_settled(&self, evidence: &Evidence) -> bool {
        let ledger = Ledger::of(events(self.before));
        (evidence.messages.iter()).all(|message| ledger.progress(*message).settled())
    }
}

/// Each delivery to a consumer of several subscriptions, with the one that it is for.
pub(crate) fn routes(entries: &[Entry]) -> impl Iterator<Item = (DeliveryId, &str)> {
    entries.iter().filter_map(|entry| match &entry.event {
        Event::Observed(Observation::Routed {
            delivery,
            subscription,
        }) => Some((*delivery, subscription.as_str())),
        _ => None,
    })
}

pub(crate) fn deliveries<'a>(
    entries: &'a [Entry],
    name: &'a str,
) -> impl Iterator<Item = DeliveryId> + 'a {
    routes(entries).filter_map(move |(delivery, routed)| (routed == name).then_some(delivery))
}
