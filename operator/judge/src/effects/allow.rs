//! The closed list of reasons why a difference is no violation.

use std::collections::BTreeSet;

use collider_api::{Allowance, FaultKind, Guarantee, Outcome};
use collider_history::{Collection, MessageId, Setup, Workload};

use super::attribute::Attribution;
use super::bookkeeping::Bookkeeping;
use super::delta::{Item, Kind};
use super::diff::{Difference, How};
use super::law::Law;
use super::mail::was_in_flight;
use super::names::{Name, is_telemetry};
use super::reference::Laws;
use super::repeat::is_recognizable;
use crate::evidence::Evidence;

/// All that decides whether a difference is allowed.
pub struct Circumstances<'a> {
    pub setup: &'a Setup,
    pub attribution: &'a Attribution,
    pub laws: &'a Laws,
    /// Unless there was no fault.
    pub evidence: Option<&'a Evidence<'a>>,
    pub bookkeeping: Bookkeeping<'a>,
    /// The messages that the differences are about.
    pub messages: &'a [MessageId],
    /// The executions that the model allows them.
    pub predicted: BTreeSet<u32>,
}

impl Circumstances<'_> {
    /// The allowance that covers a difference, if one does.
    pub fn allow(&self, difference: &Difference) -> Option<Allowance> {
        let (collection, subject) = (difference.collection(), difference.subject);
        if let How::Field(name) = &difference.how
            && let Some(allowance) = self.allow_field(difference, name)
        {
            return Some(allowance);
        }
        let is_copy = self.label(difference) == Outcome::Duplicated
            && matches!(difference.how, How::Extra(_));
        let is_unavoidable =
            |evidence| was_in_flight(evidence, difference) && self.guarantee(collection).is_none();
        let rules: [(Allowance, &dyn Fn() -> bool); 7] = [
            (Allowance::Ignored, &|| {
                is_ignored(self.setup, collection, None)
            }),
            (Allowance::Background, &|| {
                is_background(self.attribution, subject) || self.is_elsewhere(subject)
            }),
            (Allowance::Deduplicated, &|| {
                is_copy && is_recognizable(self.setup, difference)
            }),
            (Allowance::Bookkeeping, &|| {
                self.bookkeeping.covers_item(difference)
            }),
            (Allowance::Expires, &|| is_there_or_not(difference)),
            (Allowance::Unavoidable, &|| {
                is_copy && self.evidence.is_some_and(is_unavoidable)
            }),
            (Allowance::Guaranteed, &|| self.is_guaranteed(difference)),
        ];
        rules
            .into_iter()
            .find_map(|(allowance, holds)| holds().then_some(allowance))
    }

    /// Whether what is left to explain is a message that was parked, having done nothing or
    /// everything. With nothing done, it would lack `effects` things.
    pub fn is_dead_lettered(
        &self,
        unexplained: &[&Difference],
        effects: impl FnOnce() -> usize,
    ) -> bool {
        let Some(evidence) = self.evidence else {
            return false;
        };
        let parked = self
            .messages
            .iter()
            .filter(|one| evidence.dead_lettered(**one));
        let routes = BTreeSet::from_iter(
            parked
                .clone()
                .flat_map(|one| &evidence.ledger.progress(*one).parked_at),
        );
        let is_copy = |one: &&&Difference| {
            let is_parked =
                matches!(one.collection(), Collection::Publish { route } if routes.contains(route));
            is_parked && matches!(one.how, How::Extra(_)) && one.slot.is_none()
        };
        let (copies, rest): (Vec<&&Difference>, Vec<_>) = unexplained.iter().partition(is_copy);
        let is_short = |one: &&Difference| one.executions.is_some_and(|n| n < 1.0);
        parked.count() > 0
            && match (rest.is_empty(), self.messages.len()) {
                // A copy that goes elsewhere after all is done may just as well be a refund.
                (true, _) => copies
                    .iter()
                    .all(|one| Name::of(one.collection().place()).is_dead_letter_queue()),
                (_, 1) => {
                    rest.len() == effects() && rest.iter().all(|one| one.executions == Some(0.0))
                }
                // What the other messages have done is in it too.
                _ => rest.iter().all(|one| {
                    is_short(one)
                        || self.label(one) == Outcome::Diverged
                            && one.slot.is_some()
                            && evidence.scenario.kind() != FaultKind::Replay
                }),
            }
    }

    /// What kind of harm a difference is. It decides nothing.
    pub fn label(&self, difference: &Difference) -> Outcome {
        let is_story = self.evidence.is_some_and(|one| one.is_pair());
        match (&difference.how, difference.executions) {
            (How::Extra(_), _) if self.faulty_field(difference).is_some() => Outcome::Diverged,
            (How::Extra(_), None) if self.laws.cleared.contains(difference.collection()) => {
                Outcome::Partial
            }
            (_, Some(0.0)) => Outcome::Lost,
            (_, Some(n))
                if n > 1.0
                    && (!is_story
                        || self.has_copy()
                        || matches!(difference.how, How::Extra(_))) =>
            {
                Outcome::Duplicated
            }
            (How::Missing, _) if is_story => Outcome::Lost,
            _ if is_story => Outcome::Diverged,
            (_, Some(n)) if n != 1.0 => Outcome::Partial,
            (How::Field(name), _) => {
                let (due, field) = difference.field(name);
                let is_put_back = due.is_written && !due.example.is_changed();
                let on_the_way = is_put_back || due.example.between.contains(&field.new);
                match on_the_way {
                    true => Outcome::Partial,
                    false if !field.is_changed() && difference.subject.kind == Kind::Updated => {
                        Outcome::Lost
                    }
                    false => Outcome::Diverged,
                }
            }
            _ => Outcome::Diverged,
        }
    }

    /// A field in which an item too many is not even like the one that is due.
    pub fn faulty_field<'d>(&self, difference: &'d Difference) -> Option<&'d String> {
        let How::Extra(broken) = &difference.how else {
            return None;
        };
        broken.iter().find(|name| {
            let (due, field) = difference.field(name);
            let is_fresh =
                field.new.is_some() && due.laws.iter().any(|law| matches!(law, Law::SameAs(_)));
            !is_fresh && self.allow_field(difference, name).is_none()
        })
    }

    /// How often the experiment lets something happen, if it says so.
    pub fn guarantee(&self, collection: &Collection) -> Option<Guarantee> {
        guarantee(self.setup, self.attribution, collection)
    }

    fn allow_field(&self, difference: &Difference, name: &str) -> Option<Allowance> {
        let subject = difference.subject;
        let facet = (subject.collection.clone(), Some(name.to_owned()));
        if is_ignored(self.setup, &subject.collection, Some(name)) {
            Some(Allowance::Ignored)
        } else if !subject.is_named && self.attribution.background.contains(&facet) {
            Some(Allowance::Background)
        } else {
            (self.bookkeeping.covers_field(difference, name)).then_some(Allowance::Bookkeeping)
        }
    }

    /// Whether it is in a collection that only a process's first message touches, or is a row that
    /// only its start, its stop or its idle time does.
    fn is_elsewhere(&self, item: &Item) -> bool {
        let is_idle = (self.attribution.background.iter())
            .any(|(collection, _)| *collection == item.collection);
        let is_due = (self.laws.groups.keys()).any(|key| key.collection == item.collection);
        self.laws.warm_up.contains(&item.collection)
            || (!item.is_named && item.kind == Kind::Updated && is_idle && !is_due)
    }

    /// Whether one of several messages may have come again.
    fn has_copy(&self) -> bool {
        self.evidence.is_some_and(|one| {
            one.scenario.kind() == FaultKind::Replay
                || matches!(
                    one.scenario.workload,
                    Workload::Burst { .. } | Workload::Batch { .. }
                )
        })
    }

    fn is_guaranteed(&self, difference: &Difference) -> bool {
        let label = self.label(difference);
        let is_more = label == Outcome::Duplicated;
        let is_less = difference
            .executions
            .map_or(label != Outcome::Diverged, |n| (0.0..1.0).contains(&n));
        let most = f64::from(self.predicted.last().copied().unwrap_or(1));
        match self.guarantee(difference.collection()) {
            Some(Guarantee::ExactlyOnce) => false,
            Some(Guarantee::AtLeastOnce) => is_more,
            Some(Guarantee::AtMostOnce) => is_less,
            None if is_more => difference.executions <= Some(most),
            // A message that takes effect again may well undo a later one.
            None if label == Outcome::Diverged => {
                most > 1.0 && self.has_copy() && difference.slot.is_some()
            }
            None => is_less && self.predicted.contains(&0),
        }
    }
}

pub fn guarantee(
    setup: &Setup,
    attribution: &Attribution,
    collection: &Collection,
) -> Option<Guarantee> {
    let reads_it = |effect: &String| {
        (attribution.queried.get(effect))
            .is_some_and(|all| all.iter().any(|one| collection.is_called(one)))
    };
    let mut readers = setup
        .effects
        .iter()
        .filter(|effect| !collection.is_outgoing() && reads_it(&effect.name));
    let stub = setup
        .stub(collection.place())
        .filter(|_| collection.is_outgoing());
    match setup.declared(collection) {
        Some(effect) => effect.guarantee,
        None => readers.find_map(|effect| effect.guarantee),
    }
    .or(stub.and_then(|stub| stub.guarantee))
}

/// Whether `ignore` lists a collection, or with `field` a part of its items. What is declared in
/// `effects` cannot be ignored as a whole.
pub fn is_ignored(setup: &Setup, collection: &Collection, field: Option<&str>) -> bool {
    if setup.ignore.is_empty() {
        return false;
    }
    let declared = setup.declared(collection).map(|effect| effect.name.clone());
    let is_whole = declared.is_none();
    let names = Vec::from_iter(
        collection
            .names()
            .into_iter()
            .chain(declared)
            .map(|name| name.to_lowercase()),
    );
    let field = field.map(str::to_lowercase);
    let is_within = |path: &str, listed: &str| {
        (path.strip_prefix(listed)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let lists = |entry: &str, name: &str| match (entry.strip_prefix(name), &field) {
        (Some(""), _) => is_whole,
        (Some(rest), Some(field)) => rest.strip_prefix('.').is_some_and(|listed| {
            let inner = field.split_once('.').filter(|_| collection.is_outgoing());
            is_within(field, listed) || inner.is_some_and(|(_, inner)| is_within(inner, listed))
        }),
        _ => false,
    };
    (setup.ignore.iter()).any(|entry| names.iter().any(|name| lists(&entry.to_lowercase(), name)))
}

/// Whether the consumer does just this with no message too. Telemetry and logins are of that kind,
/// whatever they hold.
pub fn is_background(attribution: &Attribution, item: &Item) -> bool {
    let is_idle = |field: Option<&String>| {
        (attribution.background).contains(&(item.collection.clone(), field.cloned()))
    };
    let mut changed = item.fields.iter().filter(|(_, field)| field.is_changed());
    let is_login = matches!(item.collection, Collection::Call { .. })
        && item.fields.keys().any(|name| name.ends_with(".grant_type"));
    is_telemetry(&item.collection)
        || is_login
        || (!item.is_named
            && match item.kind {
                Kind::Updated => item.is_changed() && changed.all(|(name, _)| is_idle(Some(name))),
                _ => is_idle(None),
            })
}

/// A key with a time to live may be there or not, and a lock may be left to expire.
fn is_there_or_not(difference: &Difference) -> bool {
    let subject = difference.subject;
    let is_second = || {
        difference
            .alike
            .iter()
            .filter(|one| one.key == subject.key)
            .count()
            > 1
    };
    match (&difference.how, subject.kind) {
        (How::Missing, Kind::Deletion) => {
            Name::of(&subject.collection.name()).is_lock() && subject.key.is_some()
        }
        (How::Missing, _) => subject.expires,
        (How::Extra(_), _) => subject.expires && !is_second(),
        (How::Field(_), _) => false,
    }
}
