//! The questions that the engine and the judge ask. Both get their answers from the same code, so
//! the engine waits for just what the judge will demand.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use collider_api::{Allowance, EffectStatus, FaultKind};
use collider_history::{Collection, Entry, Event, History, MessageId, Order};

use super::allow::{Circumstances, is_background, is_ignored};
use super::attribute::{Attribution, Episode, Extent, Purpose};
use super::bookkeeping::{Bookkeeping, may_be_bookkeeping};
use super::delta::{Item, Kind, delta, sum};
use super::diff::{Difference, Matching, missing};
use super::judged::{Judged, Wait, measure};
use super::law::Holders;
use super::reference::{GroupKey, Laws, Slot};
use crate::evidence::Evidence;
use crate::predict::predict;

/// It takes all entries of one history, in order.
#[derive(Clone, Debug, Default)]
pub struct Oracle {
    pub(super) attribution: Attribution,
    /// For each [`Order`]. They are learned when they are needed, and again when a reference grows.
    laws: [OnceLock<Laws>; 4],
    is_reversed: bool,
}

/// How an episode stands to its references.
#[derive(Clone, Debug, Default)]
pub(crate) struct Standing {
    pub differences: Vec<Judged>,
    /// How far each effect has moved: for one message, or for all of them.
    pub effects: Vec<(Option<MessageId>, EffectStatus)>,
    /// Whether it is a race that cannot be judged until its story is played in the other order.
    pub needs_reversal: bool,
}

impl Standing {
    /// The differences that no allowance covers.
    pub fn violations(&self) -> impl Iterator<Item = &Judged> + Clone {
        (self.differences.iter()).filter(|one| one.allowance.is_none())
    }
}

impl Oracle {
    /// One that has taken a whole history in.
    pub fn of(history: &History) -> Self {
        let mut oracle = Self::default();
        history
            .entries
            .iter()
            .for_each(|entry| oracle.handle(entry));
        oracle
    }

    /// Takes the next entry in.
    pub fn handle(&mut self, entry: &Entry) {
        self.is_reversed |= matches!(
            entry.event,
            Event::ReferenceStarted {
                order: Order::Reversed
            }
        );
        if self.attribution.handle(entry) {
            self.laws = Default::default();
        }
    }

    /// The messages that the consumer is taken to be working on.
    pub fn in_hand(&self) -> &[MessageId] {
        self.attribution.in_hand()
    }

    /// Whether the engine is preparing for a message.
    pub fn is_preparing(&self) -> bool {
        self.attribution.is_preparing()
    }

    /// The first fault-free message.
    pub fn first(&self) -> Option<MessageId> {
        let mut all = self.attribution.episodes.iter();
        all.find(|one| one.purpose == Purpose::First)?
            .messages
            .first()
            .copied()
    }

    /// It and the references.
    pub(crate) fn fault_free(&self) -> BTreeSet<MessageId> {
        let all = self
            .attribution
            .episodes
            .iter()
            .filter(|one| one.shows_what_is_due());
        all.filter_map(|one| one.messages.first().copied())
            .collect()
    }

    /// How many fault-free messages have gone to a process that had had one before.
    pub fn warm_references(&self) -> usize {
        self.attribution
            .references(Order::Singly)
            .filter(|one| !one.is_cold)
            .count()
    }

    /// How much a message has done, with any that were sent together with it.
    pub fn extent(&self, history: &History, message: MessageId) -> Extent {
        let episode = self.attribution.episode(message);
        episode
            .map(|one| one.extent(history, &self.attribution))
            .unwrap_or_default()
    }

    /// The effects whose loss would be a violation, each with whether it names its message.
    pub(crate) fn effects(&self, history: &History) -> Vec<Judged> {
        let laws = self.laws(history, Order::Singly);
        self.if_missing(history, laws, laws.slots().filter(|slot| slot.fewest > 0))
    }

    /// Their names.
    pub fn names(&self, history: &History) -> BTreeSet<String> {
        self.effects(history)
            .into_iter()
            .map(|one| one.effect)
            .collect()
    }

    /// Whether one of them can tell one message from another.
    pub fn is_traceable(&self, history: &History) -> bool {
        self.effects(history).iter().any(|one| one.is_named)
    }

    /// Whether a message has done all that is due of it, whatever the model would allow.
    pub fn is_complete(&self, history: &History, message: MessageId) -> bool {
        let Some(episode) = self.attribution.episode(message) else {
            return false;
        };
        let standing = self.against(history, episode, None, Order::Singly);
        let is_own = |one: &&Judged| episode.messages.len() == 1 || one.message == Some(message);
        (standing.violations().filter(is_own)).all(|one| one.wait <= Wait::Briefly)
    }

    /// What a message, with any that were sent together with it, may yet do about its differences.
    pub fn wait(&self, history: &History, message: MessageId) -> Wait {
        let Some(episode) = self
            .attribution
            .episode(message)
            .filter(|one| !one.is_overdue)
        else {
            return Wait::Nothing;
        };
        let evidence = Evidence::at(history, episode.start);
        let standing = self.compare(history, episode, evidence.as_ref());
        // The model may predict a second execution, which a consumer with no ack to wait for does late.
        let is_predicted = |evidence: &Evidence| {
            let fewest = predict(evidence, Some(message))
                .first()
                .copied()
                .unwrap_or(1);
            fewest <= 1
                || (standing.differences.iter()).any(|one| one.executions >= Some(fewest.into()))
        };
        match standing.violations().map(|one| one.wait).max() {
            _ if standing.needs_reversal => Wait::Reversal,
            Some(wait) => wait,
            None if evidence.as_ref().is_none_or(is_predicted) => Wait::Nothing,
            None => Wait::Briefly,
        }
    }

    /// Whether a message's scenario has left something that names no message, where the references
    /// leave nothing. The consumer may do that whenever it stops or reconnects.
    pub fn has_stray(&self, history: &History, message: MessageId) -> bool {
        self.attribution.episode(message).is_some_and(|episode| {
            let standing = self.compare(
                history,
                episode,
                Evidence::at(history, episode.start).as_ref(),
            );
            standing
                .violations()
                .any(|one| one.is_foreign && !one.is_named)
        })
    }

    /// Whether a scenario's messages have run out of time for what they lack.
    pub(crate) fn is_overdue(&self, evidence: &Evidence) -> bool {
        self.episode_of(evidence).is_some_and(|one| one.is_overdue)
    }

    /// How a scenario stands by now.
    pub(crate) fn standing(&self, evidence: &Evidence) -> Standing {
        let episode = self.episode_of(evidence);
        episode
            .map(|one| self.compare(evidence.history, one, Some(evidence)))
            .unwrap_or_default()
    }

    pub(super) fn episode_of(&self, evidence: &Evidence) -> Option<&Episode> {
        self.attribution.episode(*evidence.messages.first()?)
    }

    /// A race has two references, and must obey one.
    pub(super) fn compare(
        &self,
        history: &History,
        episode: &Episode,
        evidence: Option<&Evidence>,
    ) -> Standing {
        let order = evidence.map_or(Order::Singly, |one| one.scenario.workload.order());
        let in_order = self.against(history, episode, evidence, order);
        let is_race = evidence.is_some_and(|one| one.scenario.kind() == FaultKind::Race);
        if !is_race || in_order.violations().next().is_none() {
            return in_order;
        }
        // A consumer that cannot finish the story in the other order has no reference for that.
        let reversed = (self.attribution.references(Order::Reversed).count() > 1)
            .then(|| self.against(history, episode, evidence, Order::Reversed));
        let in_order = Standing {
            needs_reversal: !self.is_reversed,
            ..in_order
        };
        let nearer =
            reversed.filter(|other| other.violations().count() < in_order.violations().count());
        nearer.unwrap_or(in_order)
    }

    fn against(
        &self,
        history: &History,
        episode: &Episode,
        evidence: Option<&Evidence>,
        order: Order,
    ) -> Standing {
        let laws = self.laws(history, order);
        let items = delta(history, &self.attribution, episode);
        let (holders, messages) = (Holders::of(&items), &episode.messages[..]);
        let is_crowd = order == Order::Singly && messages.len() > 1;
        let crowd = if is_crowd { messages } else { &[] };
        let is_batched = is_crowd
            && ((items.iter().flat_map(|item| &item.others)).any(|one| crowd.contains(one))
                || episode
                    .effects
                    .windows(2)
                    .any(|two| two[0].at == two[1].at && two[0].message != two[1].message));
        let is_apart = |item: &Item| is_background(&self.attribution, item);

        // Strangers are judged one by one, and then by what they share.
        let shared = totals(items.iter().filter(|item| is_crowd && !item.is_named), laws);
        let mut parts = vec![(None, Vec::from_iter(&items))];
        if is_crowd {
            let own = |message: &MessageId| {
                let is_own = |item: &&Item| {
                    item.is_named && (item.message == *message || item.others.contains(message))
                };
                (Some(*message), items.iter().filter(is_own).collect())
            };
            parts = messages
                .iter()
                .map(own)
                .chain([(None, shared.iter().collect())])
                .collect();
        }
        let mut standing = Standing::default();
        for (message, items) in parts {
            let about = message.as_ref().map_or(messages, std::slice::from_ref);
            let is_due = |key: &GroupKey| !is_crowd || key.is_named == message.is_some();
            let count = if is_crowd { about.len() } else { 1 };
            let matching =
                Matching::new((laws, &holders), (&items, count), is_due, crowd, is_apart);
            let predicted = |one: &MessageId| {
                evidence.map_or([1].into(), |evidence| predict(evidence, Some(*one)))
            };
            let circumstances = Circumstances {
                setup: &history.setup,
                attribution: &self.attribution,
                laws,
                evidence,
                bookkeeping: Bookkeeping::new(evidence, &episode.positions, laws, is_batched),
                messages: about,
                predicted: about.iter().flat_map(predicted).collect(),
            };
            let differences = matching.differences();
            let allowances = Vec::from_iter(differences.iter().map(|one| circumstances.allow(one)));
            let pairs = || differences.iter().zip(&allowances);
            let unexplained =
                Vec::from_iter(pairs().filter(|one| one.1.is_none()).map(|one| one.0));
            let due = matching
                .places
                .iter()
                .filter(|place| place.fewest > 0)
                .map(|place| place.slot);
            let is_parked = !unexplained.is_empty()
                && circumstances
                    .is_dead_lettered(&unexplained, || self.if_missing(history, laws, due).len());
            let message = message.or(messages.first().copied().filter(|_| messages.len() == 1));
            standing
                .differences
                .extend(pairs().map(|(difference, allowance)| {
                    let allowance = allowance.or(is_parked.then_some(Allowance::DeadLettered));
                    Judged::new(difference, allowance, message, &circumstances)
                }));
            let effects = measure(&matching, &circumstances);
            standing
                .effects
                .extend(effects.into_iter().map(|one| (message, one)));
        }
        standing
    }

    /// The violations that a message would have if it left these slots empty, with no fault to blame.
    pub(super) fn if_missing<'a>(
        &self,
        history: &History,
        laws: &Laws,
        slots: impl Iterator<Item = &'a Slot>,
    ) -> Vec<Judged> {
        let positions = BTreeSet::new();
        let circumstances = Circumstances {
            setup: &history.setup,
            attribution: &self.attribution,
            laws,
            evidence: None,
            bookkeeping: Bookkeeping::new(None, &positions, laws, false),
            messages: &[],
            predicted: [1].into(),
        };
        let differences = slots.flat_map(|slot| {
            missing(slot).map(move |how| Difference {
                how,
                item: None,
                slot: Some(slot),
                subject: &slot.example,
                executions: Some(0.0),
                alike: &[],
            })
        });
        // A guarantee says how often an effect may happen, and not that it is none.
        let counts = |one: &Difference| {
            matches!(circumstances.allow(one), None | Some(Allowance::Guaranteed))
        };
        (differences.filter(counts))
            .map(|one| Judged::new(&one, None, None, &circumstances))
            .collect()
    }

    pub(super) fn laws(&self, history: &History, order: Order) -> &Laws {
        self.laws[order as usize].get_or_init(|| {
            let references = self.attribution.references(order).map(|episode| {
                let mut items = delta(history, &self.attribution, episode);
                items.retain(|item| !is_background(&self.attribution, item));
                items
            });
            let is_incidental = |collection: &Collection, field: &str| {
                may_be_bookkeeping(field) || is_ignored(&history.setup, collection, Some(field))
            };
            Laws::learn(
                &Vec::from_iter(references),
                self.warm_up(history),
                is_incidental,
            )
        })
    }

    /// The collections that a process touches only with its first message. If that names the
    /// message, every process must have done so.
    fn warm_up(&self, history: &History) -> BTreeSet<Collection> {
        let first = self
            .attribution
            .episodes
            .iter()
            .filter(|one| one.purpose == Purpose::First);
        let all = first.chain(self.attribution.references(Order::Singly));
        let (cold, warm): (Vec<_>, Vec<_>) =
            all.partition(|one| one.is_cold || one.purpose == Purpose::First);
        let touches = |episode: &Episode, collection: &Collection| {
            episode
                .changes(history)
                .any(|(_, change)| change.collection == *collection)
        };
        let later = cold.iter().filter(|one| one.purpose != Purpose::First);
        let touched = later.flat_map(|one| one.changes(history));
        let touched = BTreeSet::from_iter(
            touched.map(|(effect, change)| (&change.collection, effect.is_named)),
        );
        let is_warm_up = |(collection, _): &(&Collection, bool)| {
            warm.len() > 1
                && !warm.iter().any(|one| touches(one, collection))
                && (!touched.contains(&(collection, true))
                    || cold.iter().all(|one| touches(one, collection)))
        };
        touched
            .iter()
            .filter(|one| is_warm_up(one))
            .map(|one| one.0.clone())
            .collect()
    }
}

/// The shared items of several messages, with the rows of one total added up.
fn totals<'a>(items: impl Iterator<Item = &'a Item>, laws: &Laws) -> Vec<Item> {
    let mut items = Vec::from_iter(items);
    let mut sums = Vec::new();
    for (key, group) in laws
        .groups
        .iter()
        .filter(|(_, group)| group.slots.len() == 1)
    {
        let is_total = |slot: &&Slot| {
            slot.most == 1
                && slot.key.is_none()
                && slot.example.kind == Kind::Updated
                && slot.fields.values().any(|due| due.adds_up())
        };
        for slot in group.slots.values().filter(is_total) {
            let is_part = |item: &mut &Item| {
                GroupKey::of(item) == *key
                    && slot
                        .fields
                        .iter()
                        .any(|(name, due)| due.adds_up() && item.field(name).is_changed())
            };
            let parts = Vec::from_iter(items.extract_if(.., is_part));
            sums.extend(sum(&parts, |name| slot.due(name).adds_up()));
        }
    }
    items.into_iter().cloned().chain(sums).collect()
}
