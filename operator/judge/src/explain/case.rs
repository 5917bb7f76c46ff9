//! The facts of one violation, which every check reads.

use std::collections::BTreeSet;

use collider_api::{FaultKind, Outcome};
use collider_history::{
    Answer, Change, Collection, DeliveryId, Event, Learned, MessageId, ProcessId, Request, Role,
    Signature, Step,
};

use super::quote::quote;
use super::statement::{bare, changes_keys, has, written};
use crate::assessment::Assessment;
use crate::effects::{Judged, Oracle};
use crate::evidence::{Evidence, Hit, deliveries};
use crate::trail::{Trail, Trip};

/// What a check has seen, and what mends it.
pub type Seen = Option<(String, &'static str)>;

/// One difference of a violated scenario, or none if the consumer got stuck. A place is an index into
/// the scenario's entries.
pub struct Case<'a> {
    pub evidence: &'a Evidence<'a>,
    pub oracle: &'a Oracle,
    pub assessment: &'a Assessment,
    pub difference: Option<&'a Judged>,
    /// What was done to the consumer, as a clause.
    pub fault: String,
    /// The subscription that makes the effect, if there are several.
    pub subscription: Option<&'a str>,
    /// Its steps.
    pub learned: &'a Learned,
    /// The tables of the effect, or its companion.
    pub tables: BTreeSet<String>,
    /// All requests, but for those that only other subscriptions make.
    pub trips: Vec<Trip<'a>>,
    /// Each delivery of any message.
    pub attempts: Vec<Attempt>,
}

/// What a process does with one delivery.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub message: MessageId,
    pub process: ProcessId,
    pub start: usize,
    /// Where the process gets the message again, or else the scenario ends.
    pub end: usize,
    /// Where it acknowledges it. A delivery that needs no ack has it at its start.
    pub acked: Option<usize>,
    /// Whether that ack names a later message.
    pub is_covered: bool,
}

impl Attempt {
    fn is_of(&self, message: MessageId, process: ProcessId) -> bool {
        (self.message, self.process) == (message, process)
    }
}

impl<'a> Case<'a> {
    pub fn new(
        evidence: &'a Evidence<'a>,
        oracle: &'a Oracle,
        assessment: &'a Assessment,
        difference: Option<&'a Judged>,
    ) -> Self {
        let tables = difference
            .map(|one| tables(evidence, one))
            .unwrap_or_default();
        let all = evidence.subscriptions();
        let mut writers = all.iter().filter(|one| {
            let mut texts = one.learned.steps.iter().filter_map(text);
            texts.any(|text| names_any(text, &tables))
        });
        let (subscription, learned) = match (writers.next(), writers.next()) {
            (Some(one), None) => (Some(&one.name[..]), &one.learned),
            _ => (evidence.scenario.subscription.as_deref(), evidence.learned),
        };
        let mut trips = Trail::of(evidence.entries, |_| true).0;
        trips.retain(|trip| {
            is_step(learned, trip) || !all.iter().any(|other| is_step(&other.learned, trip))
        });
        Self {
            evidence,
            oracle,
            assessment,
            difference,
            fault: evidence.clause(),
            subscription,
            learned,
            tables,
            trips,
            attempts: attempts(evidence, subscription),
        }
    }

    /// The faults, and then this.
    pub fn after_fault(&self, what: impl AsRef<str>, fix: &'static str) -> Seen {
        Some((format!("{}, and {}", self.fault, what.as_ref()), fix))
    }

    pub fn label(&self) -> Option<Outcome> {
        self.difference.map(|one| one.label)
    }

    pub fn collection(&self) -> Option<&'a Collection> {
        self.difference.map(|one| &one.collection)
    }

    pub fn is_outgoing(&self) -> bool {
        self.collection().is_some_and(Collection::is_outgoing)
    }

    pub fn is_redis(&self) -> bool {
        let redis = &self.evidence.history.setup.redis;
        matches!(self.collection(), Some(Collection::Keys { .. }))
            || redis.iter().any(|name| self.tables.contains(name))
    }

    /// Whether the effect is in the database, where a transaction can cover it.
    pub fn is_row(&self) -> bool {
        self.difference.is_some() && !self.is_outgoing() && !self.is_redis()
    }

    /// The message whose effect it is. What several that were sent together share is of none.
    pub fn message(&self) -> Option<MessageId> {
        match self.evidence.scenario.workload.is_joint() {
            true => self.difference?.message,
            false => (self.difference.and_then(|one| one.message)).or(self.assessment.message),
        }
    }

    /// The attempts at that message or, with none, at the one that was delivered most often.
    pub fn own_attempts(&self) -> Vec<Attempt> {
        let of = |message: MessageId| {
            let all = self.attempts.iter().copied();
            Vec::from_iter(all.filter(|one| one.message == message))
        };
        let most = || {
            self.evidence
                .messages
                .iter()
                .map(|one| of(*one))
                .max_by_key(Vec::len)
        };
        self.message().map(of).or_else(most).unwrap_or_default()
    }

    /// Whether the producer has sent that message more than once.
    pub fn is_copied(&self) -> bool {
        self.own_attempts()
            .first()
            .is_some_and(|one| self.has_copies(one.message))
    }

    pub fn has_copies(&self, message: MessageId) -> bool {
        let all = self.evidence.events();
        all.filter(|event| **event == Event::Published { message })
            .count()
            > 1
    }

    /// The requests of an attempt's process during it, less what it does with no message.
    pub fn trips_of(&self, attempt: Attempt) -> impl DoubleEndedIterator<Item = &Trip<'a>> + Clone {
        self.trips.iter().filter(move |trip| {
            trip.request.process == attempt.process
                && (attempt.start..attempt.end).contains(&trip.at)
                && !self.is_background(trip)
        })
    }

    /// The latest delivery to a request's process before it.
    pub fn attempt_of(&self, trip: &Trip) -> Option<Attempt> {
        let mut all = self.attempts.iter().copied();
        all.rfind(|one| one.process == trip.request.process && one.start < trip.at)
    }

    pub fn is_background(&self, trip: &Trip) -> bool {
        self.learned.background.contains(&trip.signature) && !is_step(self.learned, trip)
    }

    /// Whether a request is one that makes the effect.
    pub fn is_work(&self, trip: &Trip) -> bool {
        match &trip.request.companion {
            Some(name) if self.is_redis() => {
                self.tables.contains(name) && changes_keys(&trip.request.text)
            }
            Some(name) => self.collection().is_some_and(|one| one.place() == name),
            None if !self.is_row() => false,
            None if self.named_write().is_some() => names_any(&trip.request.text, &self.tables),
            None => self.stores().any(|step| step.signature == trip.signature),
        }
    }

    /// Where the change that a request made was confirmed, if it made one and that was committed.
    pub fn committed(&self, trip: &Trip) -> Option<usize> {
        let reply = trip.reply.filter(|_| trip.succeeded())?;
        if reply.rows == Some(0) && !written(&trip.request.text).is_empty() {
            return None;
        }
        if trip.request.role.commits() {
            return Some(reply.at);
        }
        let later = self.trips.iter().filter(|next| {
            (next.request.process, &next.request.companion)
                == (trip.request.process, &trip.request.companion)
                && next.at > trip.at
                && !self.is_background(next)
        });
        let mut ends = later
            .filter(|next| next.request.role != Role::Inside || next.dropped || is_rollback(next));
        let end = ends.next().filter(|_| !trip.dropped)?;
        let is_commit = end.request.role == Role::Commit && end.succeeded();
        end.reply.filter(|_| is_commit).map(|reply| reply.at)
    }

    /// The requests that have made the effect, each with the place of its commit, in that order.
    pub fn writes(&self) -> Vec<(&Trip<'a>, usize)> {
        let work = self.trips.iter().filter(|trip| self.is_work(trip));
        let mut all = Vec::from_iter(work.filter_map(|trip| Some((trip, self.committed(trip)?))));
        all.sort_by_key(|(_, commit)| *commit);
        all
    }

    /// The changes and sendings to the effect's collection that name no other message, with their places.
    pub fn changes(&self) -> impl Iterator<Item = (usize, &'a Event, &'a Change)> {
        let is_own = |change: &Change| {
            Some(&change.collection) == self.collection()
                && (change.messages.is_empty()
                    || self
                        .message()
                        .is_none_or(|own| change.messages.contains(&own)))
        };
        let numbered = self.evidence.events().enumerate();
        let all = numbered
            .flat_map(|(at, event)| event.changes().iter().map(move |one| (at, event, one)));
        all.filter(move |(_, _, change)| is_own(change))
    }

    /// Each fault that struck, with its place.
    pub fn hits(&self) -> Vec<(usize, Hit<'a>)> {
        let all = Hit::all(self.evidence.entries);
        all.map(|hit| (hit.before.len(), hit)).collect()
    }

    /// Those that reached this process.
    pub fn hits_on(&self, process: ProcessId) -> Vec<(usize, Hit<'a>)> {
        let mut all = self.hits();
        all.retain(|(_, hit)| reaches(hit, process));
        all
    }

    /// A table that the message has committed to, and that the consumer reads with no message in flight.
    pub fn polled_table(&self) -> Option<&'a str> {
        let is_polled = |table: &&str| {
            (self.learned.background.iter()).any(|signature| {
                matches!(signature, Signature::Request { text, .. } if has(text, table))
            })
        };
        let changes = self.evidence.events().flat_map(Event::changes);
        let own = changes.filter(|one| !one.messages.is_empty());
        let tables = own.filter(|one| matches!(one.collection, Collection::Table { .. }));
        tables.map(|one| one.collection.place()).find(is_polled)
    }

    /// What makes the effect, for a sentence.
    pub fn work(&self) -> String {
        let alone = || self.stores().filter(|step| is_atomic(step)).find_map(text);
        match self.collection() {
            Some(Collection::Call { to, method, path }) => format!("{method} {path} to {to}"),
            Some(Collection::Mail { to }) => format!("the mail to {to}"),
            Some(Collection::Publish { route }) => format!("the publish to {route}"),
            Some(other) => match self.named_write().or_else(alone).filter(|_| self.is_row()) {
                Some(text) => quote(text),
                None => format!("the write to {}", other.name()),
            },
            None => "its work".to_owned(),
        }
    }

    pub fn replica(&self, request: &Request) -> u32 {
        self.evidence.replica(request.process)
    }

    /// The last step, or else request, that names a table of the effect as one that it changes.
    fn named_write(&self) -> Option<&'a str> {
        let names = |text: &&str| names_any(text, &self.tables);
        let mut requests = self.trips.iter().map(|trip| &trip.request.text[..]);
        (self.learned.steps.iter().filter_map(text).rfind(names)).or_else(|| requests.rfind(names))
    }

    /// The steps that commit to the effect's tables or, where that is not known, to any effect.
    fn stores(&self) -> impl Iterator<Item = &'a Step> {
        self.learned
            .steps
            .iter()
            .filter(|step| match self.learned.commits.get(&step.name) {
                Some(all) => all.iter().any(|one| self.tables.contains(&bare(one))),
                None => step.stores,
            })
    }
}

/// Whether a fault takes something from this process.
pub fn reaches(hit: &Hit, process: ProcessId) -> bool {
    hit.victim == process
        || matches!(
            hit.fault,
            FaultKind::DatabaseOutage | FaultKind::BrokerRestart
        )
}

/// Whether the server has answered by rolling the transaction back.
pub fn is_rollback(trip: &Trip) -> bool {
    trip.error()
        .is_some_and(|code| code.starts_with("40") && code.len() >= 5)
}

pub fn text(step: &Step) -> Option<&str> {
    match &step.signature {
        Signature::Request { text, .. } => Some(text),
        _ => None,
    }
}

fn is_atomic(step: &Step) -> bool {
    matches!(
        step.signature,
        Signature::Request {
            role: Role::Atomic,
            ..
        }
    )
}

fn is_step(learned: &Learned, trip: &Trip) -> bool {
    learned
        .steps
        .iter()
        .any(|step| step.signature == trip.signature)
}

fn names_any(text: &str, tables: &BTreeSet<String>) -> bool {
    written(text).iter().any(|one| tables.contains(one))
}

fn tables(evidence: &Evidence, difference: &Judged) -> BTreeSet<String> {
    let queried = evidence.history.events().find_map(|event| match event {
        Event::Queried { effect, tables } if *effect == difference.effect => Some(tables),
        _ => None,
    });
    match (&difference.collection, queried) {
        (Collection::Measure { .. }, Some(tables)) => tables.iter().map(|one| bare(one)).collect(),
        (Collection::Measure { name } | Collection::Table { name }, _) => [bare(name)].into(),
        (Collection::Keys { to, .. }, _) => [to.clone()].into(),
        _ => BTreeSet::new(),
    }
}

fn attempts(evidence: &Evidence, subscription: Option<&str>) -> Vec<Attempt> {
    let own = subscription.map(|name| Vec::from_iter(deliveries(evidence.entries, name)));
    let mut all = Vec::<Attempt>::new();
    // Those that have had no answer and are not void, each with its delivery.
    let mut open = Vec::<(usize, DeliveryId)>::new();
    for (at, event) in evidence.events().enumerate() {
        match *event {
            Event::Delivered {
                message,
                delivery,
                process,
                needs_ack,
                ..
            } if own.as_ref().is_none_or(|own| own.contains(&delivery)) => {
                if let Some(earlier) = all.iter_mut().rfind(|one| one.is_of(message, process)) {
                    earlier.end = at;
                }
                open.extend(needs_ack.then_some((all.len(), delivery)));
                all.push(Attempt {
                    message,
                    process,
                    start: at,
                    end: evidence.entries.len(),
                    acked: (!needs_ack).then_some(at),
                    is_covered: false,
                });
            }
            Event::Returned { delivery, .. } => open.retain(|one| one.1 != delivery),
            Event::Answered {
                message,
                process,
                answer,
                indirect,
            } if answer != Answer::Extend => {
                let oldest = open
                    .iter()
                    .position(|one| all[one.0].is_of(message, process));
                let latest = || all.iter().rposition(|one| one.is_of(message, process));
                let answered = oldest.map(|place| open.remove(place).0).or_else(latest);
                if let Some(one) = answered.map(|index| &mut all[index])
                    && answer == Answer::Ack
                    && one.acked.is_none()
                {
                    (one.acked, one.is_covered) = (Some(at), indirect);
                }
            }
            _ => {}
        }
    }
    all
}
