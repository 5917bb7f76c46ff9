//! Lines up the items of all references, so that those which play the same part share their laws.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use collider_history::{Collection, is_clock_word};

use super::delta::{Gone, Item, Kind};
use super::law::{Due, Holders, Sample};
use super::time::Time;
use super::value::{number, times};

/// What is due, of each group of items.
#[derive(Clone, Debug, Default)]
pub struct Laws {
    pub groups: BTreeMap<GroupKey, Group>,
    /// Where the references add items and remove them again, as with a lock or an outbox.
    pub cleared: BTreeSet<Collection>,
    /// Where something removes a reference's items only later, as it does with old ones.
    pub pruned: BTreeSet<Collection>,
    /// Where only the first message of a process does anything, or the first of all.
    pub warm_up: BTreeSet<Collection>,
}

/// Items can stand for each other only within one of these. A row that is created when it is missing
/// is sometimes added and sometimes updated, so those two are one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    pub collection: Collection,
    pub kind: Kind,
    pub is_named: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    /// What tells its items apart: the same values turn up there in every reference.
    marks: Vec<Option<String>>,
    /// By the hash of those values.
    pub slots: BTreeMap<u64, Slot>,
}

/// Items that are alike, as far as the references agree on them.
#[derive(Clone, Debug)]
pub struct Slot {
    /// How many of them a reference has.
    pub fewest: usize,
    pub most: usize,
    /// The one that they all are, if it was there before.
    pub key: Option<String>,
    pub fields: BTreeMap<String, Due>,
    /// That of the last reference that has one.
    pub example: Item,
}

impl GroupKey {
    pub fn of(item: &Item) -> Self {
        Self {
            collection: item.collection.clone(),
            kind: match item.kind {
                Kind::Updated => Kind::Added,
                other => other,
            },
            is_named: item.is_named,
        }
    }
}

impl Laws {
    /// `references` has the items of each. What is `incidental` does not tell items apart.
    pub fn learn(
        references: &[Vec<Item>],
        warm_up: BTreeSet<Collection>,
        is_incidental: impl Fn(&Collection, &str) -> bool,
    ) -> Self {
        let where_gone = |how: fn(Gone) -> bool| {
            let gone = references
                .iter()
                .flatten()
                .filter(|item| item.gone.is_some_and(how));
            gone.map(|item| item.collection.clone()).collect()
        };
        let mut laws = Self {
            groups: BTreeMap::new(),
            cleared: where_gone(|_| true),
            pruned: where_gone(|gone| gone == Gone::Later),
            warm_up,
        };
        let holders = Vec::from_iter(references.iter().map(Holders::of));
        let mut groups = BTreeMap::<GroupKey, Vec<Sample>>::new();
        for (number, (items, holders)) in references.iter().zip(&holders).enumerate() {
            let due = items
                .iter()
                .filter(|item| laws.is_left(item) && !laws.warm_up.contains(&item.collection));
            for item in due {
                groups
                    .entry(GroupKey::of(item))
                    .or_default()
                    .push((item, number, holders));
            }
        }
        for (key, samples) in groups {
            let is_mark = |field: &str| !is_incidental(&key.collection, field);
            let group = Group::learn(&samples, references.len(), is_mark);
            laws.groups.insert(key, group);
        }
        laws
    }

    /// Whether an item can be one that is due.
    pub fn is_left(&self, item: &Item) -> bool {
        item.gone.is_none() || self.pruned.contains(&item.collection)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.groups.values().flat_map(|group| group.slots.values())
    }
}

impl Group {
    fn learn(samples: &[Sample], references: usize, is_mark: impl Fn(&str) -> bool) -> Self {
        let mut group = Self::default();
        let mut hashes = vec![0; samples.len()];
        let fields = names(samples).into_iter().filter(|name| is_mark(name));
        // A mark is kept if every reference still has the same items when they are told apart by it.
        for mark in [None]
            .into_iter()
            .chain(fields.map(|name| Some(name.clone())))
        {
            let refined = samples
                .iter()
                .zip(&hashes)
                .map(|((item, ..), hash)| refine(*hash, item, &mark));
            let refined = Vec::from_iter(refined);
            let mut sums = vec![0_u64; references];
            for ((_, reference, _), hash) in samples.iter().zip(&refined) {
                sums[*reference] = sums[*reference].wrapping_add(*hash);
            }
            if sums.iter().all(|sum| *sum == sums[0]) {
                hashes = refined;
                group.marks.push(mark);
            }
        }
        let mut alike = BTreeMap::<u64, Vec<Sample>>::new();
        for (sample, hash) in samples.iter().zip(hashes) {
            alike.entry(hash).or_default().push(*sample);
        }
        let slots = alike
            .into_iter()
            .filter_map(|(hash, all)| Some((hash, Slot::learn(&all, references)?)));
        group.slots = slots.collect();
        group
    }

    /// The hash by which an item's slot is found.
    pub fn hash(&self, item: &Item) -> u64 {
        (self.marks.iter()).fold(0, |hash, mark| refine(hash, item, mark))
    }
}

impl Slot {
    fn learn(samples: &[Sample], references: usize) -> Option<Self> {
        let mut counts = vec![0; references];
        samples
            .iter()
            .for_each(|(_, reference, _)| counts[*reference] += 1);
        let updated = samples
            .iter()
            .rfind(|(item, ..)| item.kind == Kind::Updated);
        let example = updated.or(samples.last())?.0;
        let key = lasting_key(example)
            .filter(|_| samples.iter().all(|(item, ..)| item.key == example.key));
        Some(Self {
            fewest: *counts.iter().min()?,
            most: *counts.iter().max()?,
            key: key.map(String::from),
            fields: (names(samples).into_iter())
                .map(|name| (name.clone(), Due::learn(name, samples)))
                .collect(),
            example: example.clone(),
        })
    }

    pub fn due(&self, field: &str) -> &Due {
        self.fields.get(field).unwrap_or(Due::UNTOUCHED)
    }
}

fn names<'a>(samples: &[Sample<'a>]) -> BTreeSet<&'a String> {
    samples
        .iter()
        .flat_map(|(item, ..)| item.fields.keys())
        .collect()
}

/// The key of an item that was there before, unless it is a time, which moves on during a run.
fn lasting_key(item: &Item) -> Option<&str> {
    let is_timed =
        |key: &&str| is_clock_word(key) || key.bytes().filter(u8::is_ascii_digit).count() >= 8;
    (item.key.as_deref()).filter(|key| item.kind != Kind::Added && !is_timed(key))
}

/// Adds what an item has done to one field to a hash, or with no field its key.
fn refine(hash: u64, item: &Item, mark: &Option<String>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hash.hash(&mut hasher);
    match mark.as_ref().map(|name| item.field(name)) {
        None => lasting_key(item).hash(&mut hasher),
        Some(field) if !field.is_changed() || Time::of(&field.new).is_some() => {}
        Some(field) => match field.moved().filter(|_| number(&field.new).is_some()) {
            Some(moved) => times(moved, 1.0).to_bits().hash(&mut hasher),
            None => field.new.hash(&mut hasher),
        },
    }
    hasher.finish()
}
