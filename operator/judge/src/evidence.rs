//! What one scenario's entries prove.

use std::collections::BTreeSet;

use collider_api::{FaultKind, Reason};
use collider_model::{AckStage, Position, StoreStage};

use crate::history::{
    ACK, Answer, Ending, Entry, Event, Finding, History, Learned, MessageId, ProcessId, Request,
    Scenario, Side,
};
use crate::ledger::Ledger;
use crate::proof::Hit;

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
}

impl<'a> Evidence<'a> {
    pub fn new(
        history: &'a History,
        learned: &'a Learned,
        (scenario, entries): (&'a Scenario, &'a [Entry]),
    ) -> Self {
        let events = || entries.iter().map(|entry| &entry.event);
        let mut messages = Vec::new();
        for event in events() {
            if let Event::Published { message } = event
                && !messages.contains(message)
            {
                messages.push(*message);
            }
        }
        Self {
            history,
            learned: learned.within(scenario.subscription.as_deref()),
            scenario,
            entries,
            ledger: Ledger::of(events()),
            messages,
        }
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

    /// Its events, and all that follow them in the history.
    fn events_since_start(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let since = &self.history.entries[self.history.index_of(self.entries)..];
        since.iter().map(|entry| &entry.event)
    }

    /// The kind of each fault that struck.
    pub fn struck(&self) -> Vec<FaultKind> {
        Hit::all(self.entries).map(|hit| hit.fault).collect()
    }

    /// Whether the search planned it for a step that the consumer does not take each time.
    pub fn is_moot(&self) -> bool {
        matches!(self.ending(), Some(Ending::Undecided(finding))
            if self.scenario.is_searched && finding.reason == Reason::FaultNotFired.as_str())
    }

    pub fn ending(&self) -> Option<&'a Ending> {
        match self.events().next_back()? {
            Event::ScenarioEnded { ending } => Some(ending),
            _ => None,
        }
    }

    /// The process that the fault struck first.
    pub fn victim(&self) -> Option<ProcessId> {
        self.events().find_map(|event| match event {
            Event::Injected { process, .. } => Some(*process),
            _ => None,
        })
    }

    /// Whether the engine got as far as counting a message's effects.
    pub fn is_counted(&self, message: MessageId) -> bool {
        self.events_since_start().any(|event| {
            matches!(event, Event::Counted { message: counted, deltas } if *counted == message
                && (deltas.is_empty() || deltas.iter().any(Option::is_some)))
        })
    }

    /// Whether the run went on without an effect of a message, and never found it overdue.
    pub fn is_unawaited(&self, message: MessageId) -> bool {
        self.events().any(|one| *one == Event::Deferred { message })
            && !(self.events_since_start()).any(|one| *one == Event::Overdue { message })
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

    /// Why a count within the prediction would prove nothing, if it would not.
    pub fn finding(&self) -> Option<Finding> {
        match self.ending() {
            None => {
                // A violation's message would else hide why.
                let why = match self.history.events().next_back() {
                    Some(Event::Aborted(finding)) if self.observes() => format!(": {finding}"),
                    _ => String::new(),
                };
                let text = format!("the run ended during this scenario{why}");
                return Some(Finding::new(Reason::Interrupted, text));
            }
            Some(Ending::Undecided(finding)) => return Some(finding.clone()),
            Some(Ending::Stuck(_)) if !self.is_stuck() => return Some(self.unproven_stall()),
            Some(Ending::Recovered | Ending::Stuck(_)) => {}
        }
        if self.victim().is_none() {
            return Some(Finding::new(
                Reason::FaultNotFired,
                "the history shows no fault",
            ));
        }
        for &message in &self.messages {
            let progress = self.ledger.progress(message);
            if !progress.settled() || progress.deliveries == 0 {
                return Some(Finding::new(
                    Reason::NoRedelivery,
                    "a delivery was due and was not seen",
                ));
            }
            if progress.settled_while_void {
                let text = "a later ack or commit covered the message before the broker could \
                            deliver it again, so the redelivery was not tested";
                return Some(Finding::new(Reason::NoRedelivery, text));
            }
            if !self.is_counted(message) {
                return Some(Finding::new(
                    Reason::Interrupted,
                    "the message's effects were not counted",
                ));
            }
            if self.is_unawaited(message) {
                let text = "an effect was missing, and the run ended before that had had its time";
                return Some(Finding::new(Reason::Interrupted, text));
            }
        }
        if self.scenario.fault == FaultKind::Overlap && !self.overlapped() {
            let text = "no other replica got the message while the first was held";
            return Some(Finding::new(Reason::FaultNotFired, text));
        }
        self.unproven()
    }

    /// The requests that were answered without an error, in order.
    pub fn succeeded(&self) -> Vec<&'a Request> {
        let answered = self.events().filter_map(|event| match event {
            Event::Replied {
                request,
                error: None,
                ..
            } => Some(*request),
            _ => None,
        });
        let answered: BTreeSet<_> = answered.collect();
        self.requests()
            .filter(|asked| answered.contains(&asked.request))
            .collect()
    }

    pub fn requests(&self) -> impl Iterator<Item = &'a Request> + use<'a> {
        self.events().filter_map(|event| match event {
            Event::Requested(request) => Some(request),
            _ => None,
        })
    }

    /// With the ack already in, there is no redelivery to overlap with, and nothing to prove.
    fn overlapped(&self) -> bool {
        let victim = self.victim();
        let mut during = self
            .events()
            .skip_while(|event| !matches!(event, Event::Injected { .. }))
            .take_while(|event| !matches!(event, Event::Released { .. }));
        self.messages
            .iter()
            .all(|message| self.ledger.progress(*message).returns == 0)
            || during
                .any(|e| matches!(e, Event::Delivered { process, .. } if Some(*process) != victim))
    }

    fn position(&self, entries: &[Entry]) -> Position {
        let subject = self.messages.first().copied();
        let is_delivery = |entry: &Entry| matches!(entry.event, Event::Delivered { message, delivery, .. } if Some(message) == subject && self.is_own(delivery));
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
                Event::Held {
                    step,
                    side: Side::Before,
                    ..
                } if step == ACK => {
                    ack = AckStage::Pending;
                }
                Event::Held {
                    step,
                    side: Side::Before,
                    ..
                } => store_held = is_store(step),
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
}
