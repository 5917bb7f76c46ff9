//! Puts each change down to a message, and so to the scenario or the reference that sent it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use collider_history::{
    Change, Collection, Entry, Event, History, MessageId, Observation, Order, ProcessId, Record,
    RequestId, Sent, Setup,
};

use super::value::flatten;

/// What every message has done so far. It takes all entries of a history, in order.
#[derive(Clone, Debug, Default)]
pub struct Attribution {
    pub episodes: Vec<Episode>,
    /// What the consumer does with no message.
    pub background: BTreeSet<Facet>,
    /// The calls that their far side has refused, with its answer.
    refused: HashMap<RequestId, String>,
    /// The tables, or the companion, that each declared effect reads.
    pub queried: BTreeMap<String, Vec<String>>,
    episode_of: HashMap<MessageId, usize>,
    /// The episode that a change is put down to if it names no message.
    current: Option<usize>,
    /// Who added each item that names no message, by the digest of its present version.
    owners: HashMap<String, MessageId>,
    /// The versions of items that were there before the message that they name.
    borrowed: HashSet<String>,
    /// The references that have added such an item to each collection.
    adders: HashMap<Collection, BTreeSet<usize>>,
    served: BTreeSet<ProcessId>,
    is_open: bool,
    is_idle: bool,
    is_preparing: bool,
    is_learned: bool,
    /// The index of the next entry.
    at: usize,
}

/// Some messages, and all that they have done.
#[derive(Clone, Debug)]
pub struct Episode {
    pub purpose: Purpose,
    /// The index of its first entry.
    pub start: usize,
    /// In the order of their first publish.
    pub messages: Vec<MessageId>,
    pub effects: Vec<Effect>,
    /// How far each declared number has moved, for each message.
    pub counts: BTreeMap<MessageId, BTreeMap<String, f64>>,
    /// Its offsets or sequence numbers at the broker.
    pub positions: BTreeSet<u64>,
    /// Whether it was the first that some process got.
    pub is_cold: bool,
    /// Whether its time has run out. Nothing after that makes up for what was missing.
    pub is_overdue: bool,
}

/// Why an episode was played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The very first message, which may have had to create what the others find.
    First,
    /// It has no fault, and shows what is due.
    Reference(Order),
    Scenario,
    /// A message with no fault that is held to the references, as the last of a run is.
    Check,
    /// An earlier message of the story, or a reference that is not over.
    Other,
}

/// One change, by its place in the history.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub at: usize,
    index: usize,
    pub message: MessageId,
    /// Whether it holds one of the message's ids, so that it can be told apart at any time.
    pub is_named: bool,
    /// Whether another episode had begun by then.
    pub is_late: bool,
}

/// One kind of thing that a consumer does: it changes this field, or else adds, removes or sends.
pub type Facet = (Collection, Option<String>);

/// How much a message has done.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// The collections that it has changed.
    collections: BTreeSet<Collection>,
    /// How many of its changes name it.
    named: usize,
}

impl Extent {
    /// Whether it has done nothing at all.
    pub fn is_empty(&self) -> bool {
        self.collections.is_empty()
    }

    /// Whether anything that it has done names it.
    pub fn is_named(&self) -> bool {
        self.named > 0
    }

    /// Whether it has moved or sent what a declared effect is about.
    pub fn includes(&self, setup: &Setup, effect: &str) -> bool {
        (self.collections.iter()).any(|one| {
            setup
                .declared(one)
                .is_some_and(|declared| declared.name == effect)
        })
    }

    /// Whether it has done something, and all that is declared and that the other has done.
    pub fn has_begun_like(&self, other: &Self, setup: &Setup) -> bool {
        let mut declared = setup.effects.iter().map(|effect| &effect.name);
        !self.is_empty()
            && self.is_named() >= other.is_named()
            && declared.all(|name| self.includes(setup, name) >= other.includes(setup, name))
    }

    /// Whether it has done all that the other has.
    pub fn covers(&self, other: &Self) -> bool {
        self.named >= other.named && self.collections.is_superset(&other.collections)
    }
}

impl Effect {
    pub fn change(self, history: &History) -> Option<&Change> {
        history
            .entries
            .get(self.at)?
            .event
            .changes()
            .get(self.index)
    }

    pub fn sent(self, history: &History) -> Option<&Sent> {
        match &history.entries.get(self.at)?.event {
            Event::Sent(sent) => Some(&**sent),
            _ => None,
        }
    }
}

impl Episode {
    /// Whether it is the first message or a reference.
    pub fn shows_what_is_due(&self) -> bool {
        matches!(self.purpose, Purpose::First | Purpose::Reference(_))
    }

    pub fn changes<'a>(
        &self,
        history: &'a History,
    ) -> impl DoubleEndedIterator<Item = (Effect, &'a Change)> {
        (self.effects.iter()).filter_map(|effect| Some((*effect, effect.change(history)?)))
    }

    /// The same, less what the consumer does with no message too.
    pub fn own_changes<'a>(
        &self,
        history: &'a History,
        attribution: &Attribution,
    ) -> impl DoubleEndedIterator<Item = (Effect, &'a Change)> {
        let is_idle = |change| {
            !attribution.background.is_empty()
                && facets(change).all(|one| attribution.background.contains(&one))
        };
        self.changes(history)
            .filter(move |(effect, change)| effect.is_named || !is_idle(change))
    }

    pub fn extent(&self, history: &History, attribution: &Attribution) -> Extent {
        let changes = self.own_changes(history, attribution);
        let collections: BTreeSet<_> = changes.map(|(_, change)| &change.collection).collect();
        let moved = Vec::from_iter(
            self.counts
                .values()
                .flatten()
                .filter(|(_, delta)| **delta != 0.0)
                .map(|(name, _)| name.clone()),
        );
        let is_named = |name: &&String| {
            (history.setup.effects.iter()).any(|one| one.name == **name && !one.shared)
        };
        Extent {
            named: self.effects.iter().filter(|one| one.is_named).count()
                + moved.iter().filter(is_named).count(),
            collections: collections
                .into_iter()
                .cloned()
                .chain(moved.into_iter().map(|name| Collection::Measure { name }))
                .collect(),
        }
    }
}

impl Attribution {
    /// Takes the next entry in, and returns whether that may change what is due.
    pub fn handle(&mut self, Entry { event, .. }: &Entry) -> bool {
        let known = self.background.len();
        let mut touched = Vec::new();
        match event {
            Event::Published { message } => self.publish(*message),
            Event::Delivered {
                message, process, ..
            } => {
                let is_cold = self.served.insert(*process);
                self.with(*message, |episode| episode.is_cold |= is_cold);
            }
            Event::Located { message, position } => {
                self.with(*message, |episode| _ = episode.positions.insert(*position));
            }
            // What a consumer does with it is its own affair, so it is in no episode.
            Event::Observed(Observation::Unreadable { message }) => {
                self.episode_of.insert(*message, usize::MAX);
            }
            Event::Overdue { message } => self.with(*message, |one| one.is_overdue = true),
            Event::Counted { message, deltas } => {
                let is_current = self.in_hand().contains(message);
                let is_open = self.is_open;
                let count = |one: &mut Episode| {
                    // What clears a duplicate away after its scenario does not undo it.
                    let is_over = !is_current || (one.purpose == Purpose::Scenario && !is_open);
                    let counts = one.counts.entry(*message).or_default();
                    for (name, delta) in deltas {
                        let known = counts.entry(name.clone()).or_default();
                        if !is_over || delta.abs() > known.abs() {
                            *known = *delta;
                        }
                    }
                };
                self.with(*message, count);
                touched.push(*message);
            }
            Event::Replied {
                request,
                error: Some(error),
                ..
            } if is_refusal(error) => {
                self.refused.insert(*request, error.to_string());
                touched.extend(self.in_hand().first());
            }
            Event::Queried { effect, tables } => {
                _ = self.queried.insert(effect.clone(), tables.to_vec())
            }
            // A copy that the replicas read themselves is a redelivery. What they tell each other when idle is
            // still background at a time when none of them listens, as after a restart of the broker.
            Event::Sent(sent) if sent.looped => {
                let is_idle = self.is_idle && sent.change.messages.is_empty();
                self.background
                    .extend(facets(&sent.change).filter(|_| is_idle));
            }
            Event::Sent(_) | Event::Committed { .. } => touched = self.commit(event.changes()),
            Event::ScenarioStarted(_) => self.open(Purpose::Scenario),
            Event::ReferenceStarted { order } => self.open(Purpose::Reference(*order)),
            Event::ScenarioEnded { .. } => self.is_open = false,
            Event::ReferenceEnded { settled } => {
                self.is_open = false;
                if let Some(last) = self.episodes.last_mut().filter(|_| !settled) {
                    last.purpose = Purpose::Other;
                }
            }
            Event::Preparing => {
                self.current.take_if(|_| !self.is_open);
                (self.is_preparing, self.is_idle) = (true, false);
            }
            Event::Prepared => self.is_preparing = false,
            Event::Idle => {
                // The idle consumer is watched again only if a message got in the way.
                self.background.retain(|_| self.is_learned);
                (self.is_idle, self.current) = (true, None);
            }
            Event::Learned(_) => (self.is_idle, self.is_learned) = (false, true),
            Event::Reset => self.current = None,
            _ => {}
        }
        self.at += 1;

        known != self.background.len()
            || matches!(event, Event::Published { message } if self.episode(*message).is_some_and(Episode::shows_what_is_due))
            || matches!(event, Event::ReferenceEnded { .. } | Event::Idle)
            || (touched.iter()).any(|message| {
                self.episode(*message)
                    .is_some_and(Episode::shows_what_is_due)
            })
    }

    pub fn episode(&self, message: MessageId) -> Option<&Episode> {
        self.episodes.get(*self.episode_of.get(&message)?)
    }

    /// The messages that the consumer is taken to be working on.
    pub fn in_hand(&self) -> &[MessageId] {
        (self.current).map_or(&[], |index| &self.episodes[index].messages)
    }

    /// The status with which a call was refused, if it was. It has then had no effect.
    pub fn refusal(&self, history: &History, effect: Effect) -> Option<&String> {
        self.refused.get(&effect.sent(history)?.request?)
    }

    pub fn is_preparing(&self) -> bool {
        self.is_preparing
    }

    pub fn references(&self, order: Order) -> impl Iterator<Item = &Episode> + Clone {
        let all = self.episodes.iter();
        all.filter(move |one| one.purpose == Purpose::Reference(order) && !one.messages.is_empty())
    }

    fn open(&mut self, purpose: Purpose) {
        self.begin(purpose);
        self.is_open = true;
    }

    fn begin(&mut self, purpose: Purpose) {
        (self.current, self.is_idle) = (Some(self.episodes.len()), false);
        self.episodes.push(Episode {
            purpose,
            start: self.at,
            messages: Vec::new(),
            effects: Vec::new(),
            counts: BTreeMap::new(),
            positions: BTreeSet::new(),
            is_cold: false,
            is_overdue: false,
        });
    }

    fn publish(&mut self, message: MessageId) {
        if self.episode_of.contains_key(&message) {
            return;
        }
        if !self.is_open {
            let has_first = || {
                self.episodes
                    .iter()
                    .any(|one| one.purpose == Purpose::First)
            };
            self.begin(match (self.is_preparing, self.is_learned) {
                (true, _) => Purpose::Other,
                (_, true) => Purpose::Check,
                _ if has_first() => Purpose::Reference(Order::Singly),
                _ => Purpose::First,
            });
        }
        let index = self.episodes.len() - 1;
        self.episode_of.insert(message, index);
        self.episodes[index].messages.push(message);
    }

    /// Does nothing once the message's time has run out.
    fn with(&mut self, message: MessageId, change: impl FnOnce(&mut Episode)) {
        let episode = self
            .episode_of
            .get(&message)
            .and_then(|index| self.episodes.get_mut(*index));
        episode.filter(|one| !one.is_overdue).map(change);
    }

    /// A change that names no message goes with the rest of its commit, or else with the time.
    /// Returns the messages that have got one.
    fn commit(&mut self, changes: &[Change]) -> Vec<MessageId> {
        let named = Vec::from_iter(changes.iter().map(|change| self.named(change)));
        let mates = || named.iter().flatten().copied();
        let in_hand = self
            .in_hand()
            .first()
            .filter(|_| !(self.is_open && self.is_preparing));
        let implied = (mates().find(|one| self.in_hand().contains(one)))
            .or(mates().next())
            .or(in_hand.copied());
        let mut authors = Vec::new();
        for (index, (change, &named)) in changes.iter().zip(&named).enumerate() {
            let owner = (change.old.as_ref()).and_then(|old| self.owners.remove(&old.digest));
            let owner = owner.filter(|_| self.has_item_for_each(&change.collection));
            let Some(message) = named.or(owner).or(implied) else {
                self.background
                    .extend(facets(change).filter(|_| self.is_idle));
                continue;
            };
            let episode = self.episode_of.get(&message).copied();
            let is_borrowed = self.track(change, message, named.is_some(), owner.is_some());
            let effect = Effect {
                at: self.at,
                index,
                message,
                is_named: named.is_some() && !is_borrowed,
                is_late: episode != self.current,
            };
            self.with(message, |episode| episode.effects.push(effect));
            authors.push(message);
        }
        authors.dedup();
        authors
    }

    /// A shared row may still hold the id of the last message that changed it, which says nothing.
    fn named(&self, change: &Change) -> Option<MessageId> {
        let is_borrowed =
            (change.old.as_ref()).is_some_and(|old| self.borrowed.contains(&old.digest));
        let is_stale = |message: &MessageId| {
            is_borrowed && holds_id(&change.old) && !self.in_hand().contains(message)
        };
        change
            .messages
            .first()
            .copied()
            .filter(|one| !is_stale(one))
    }

    /// Notes whose an item is from now on. Returns whether it only carries the message's name.
    fn track(
        &mut self,
        change: &Change,
        message: MessageId,
        is_named: bool,
        is_owned: bool,
    ) -> bool {
        let was_borrowed =
            (change.old.as_ref()).is_some_and(|old| self.borrowed.remove(&old.digest));
        let is_borrowed =
            was_borrowed || (is_named && change.old.is_some() && !holds_id(&change.old));
        let Some(new) = change
            .new
            .as_ref()
            .filter(|_| !change.collection.is_outgoing())
        else {
            return is_borrowed;
        };
        if is_borrowed {
            self.borrowed.insert(new.digest.clone());
        } else if !is_named && (is_owned || change.old.is_none()) {
            self.owners.insert(new.digest.clone(), message);
            if change.old.is_none() && !self.is_learned {
                let adders = self.adders.entry(change.collection.clone()).or_default();
                adders.extend(self.current);
            }
        }
        is_borrowed
    }

    /// Whether each message adds an item there, so that none of them is shared, as a total is.
    fn has_item_for_each(&self, collection: &Collection) -> bool {
        let learning = self.references(Order::Singly).count();
        (self.adders.get(collection)).is_some_and(|adders| adders.len() >= learning.max(4))
    }
}

/// Whether a placeholder stands in it.
fn holds_id(record: &Option<Record>) -> bool {
    record.as_ref().is_some_and(|one| one.text().contains("$("))
}

/// Whether a status says that the far side has not acted on a call. The others are its answers, such
/// as that a card was declined.
fn is_refusal(error: &str) -> bool {
    (error.strip_prefix("HTTP "))
        .is_some_and(|code| !["402", "404", "409", "410", "422"].contains(&code))
}

pub fn facets(change: &Change) -> impl Iterator<Item = Facet> {
    let fields = match (&change.old, &change.new) {
        (Some(old), Some(new)) => (flatten(&old.value(), &new.value()).into_iter())
            .filter(|(_, (old, new))| old != new)
            .map(|(field, _)| Some(field))
            .collect(),
        _ => vec![None],
    };
    (fields.into_iter()).map(|field| (change.collection.clone(), field))
}
