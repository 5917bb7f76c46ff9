//! Holds the items that a scenario left to the laws of its references. It excuses nothing.

use std::collections::{BTreeMap, BTreeSet};

use collider_history::{Collection, MessageId};

use super::batch;
use super::delta::{Field, Gone, Item, Kind};
use super::law::{Due, Holders, Law};
use super::reference::{Group, GroupKey, Laws, Slot};
use super::value::{is_element, times};

/// How many slots an item that fits none exactly is held against.
const NEAREST: usize = 32;

/// A broken law.
#[derive(Clone, Debug)]
pub struct Difference<'a> {
    pub how: How,
    /// The item that was left, unless it is missing.
    pub item: Option<&'a Item>,
    /// What was due there, if anything was.
    pub slot: Option<&'a Slot>,
    /// The item, or else the reference's.
    pub subject: &'a Item,
    /// How many times the reference's change has happened, if that can be said.
    pub executions: Option<f64>,
    /// All that fit the same slot, the item among them.
    pub alike: &'a [&'a Item],
}

#[derive(Clone, Debug, PartialEq)]
pub enum How {
    Missing,
    /// One item too many. These fields of it are not as the slot has them.
    Extra(Vec<String>),
    /// This field is not as it is due.
    Field(String),
}

/// The items of one message, or those that several messages share, each with its slot.
pub struct Matching<'a> {
    laws: &'a Laws,
    holders: &'a Holders<'a>,
    /// How many messages have had a part in the items.
    messages: usize,
    /// The strangers that were sent together, if any were.
    crowd: &'a [MessageId],
    pub places: Vec<Place<'a>>,
    /// The items that have no slot.
    strays: Vec<&'a Item>,
}

/// One slot, and the items in it, the best first.
pub struct Place<'a> {
    pub slot: &'a Slot,
    pub items: Vec<&'a Item>,
    /// How many items are due, and how many may be there.
    pub fewest: usize,
    most: usize,
    /// How many messages' worth each of them must have moved.
    pub messages: usize,
    /// How much of all that is due in its group is there.
    share: f64,
}

impl<'a> Difference<'a> {
    pub fn collection(&self) -> &'a Collection {
        &self.subject.collection
    }

    /// What is due of one of its fields, and what it has there.
    pub fn field(&self, name: &str) -> (&'a Due, &'a Field) {
        let due = self.slot.map_or(Due::UNTOUCHED, |slot| slot.due(name));
        (
            due,
            self.item.map_or(Field::ABSENT, |item| item.field(name)),
        )
    }
}

impl<'a> Matching<'a> {
    /// Only the groups that are `wanted` are due. An item that `is_apart` fills no slot.
    pub fn new(
        (laws, holders): (&'a Laws, &'a Holders<'a>),
        (items, messages): (&[&'a Item], usize),
        wanted: impl Fn(&GroupKey) -> bool,
        crowd: &'a [MessageId],
        is_apart: impl Fn(&Item) -> bool,
    ) -> Self {
        let mut matching = Self {
            laws,
            holders,
            messages,
            crowd,
            places: Vec::new(),
            strays: Vec::new(),
        };
        let mut groups = BTreeMap::<GroupKey, Vec<&Item>>::new();
        for &item in items {
            let key = GroupKey::of(item);
            match laws.groups.contains_key(&key) && wanted(&key) && !is_apart(item) {
                true => groups.entry(key).or_default().push(item),
                false if item.gone.is_none() => matching.strays.push(item),
                false => {}
            }
        }
        for (key, group) in laws.groups.iter().filter(|(key, _)| wanted(key)) {
            let items = groups.remove(key).unwrap_or_default();
            matching.fill(group, items);
        }
        matching
    }

    /// Such an item can fill a slot, or be one too many, but has other fields than one message gives it.
    fn is_batch(&self, item: &Item) -> bool {
        item.others.iter().any(|one| self.crowd.contains(one))
    }

    fn fill(&mut self, group: &'a Group, mut items: Vec<&'a Item>) {
        let has_batch = items.iter().any(|item| self.is_batch(item));
        items.retain(|item| item.kind == Kind::Added || !self.is_batch(item));
        let mut places: BTreeMap<_, _> = (group.slots.iter())
            .map(|(hash, slot)| (*hash, Place::new(slot, self.messages, has_batch)))
            .collect();
        let (left, gone): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| self.laws.is_left(item));
        let (mut rest, mut strays) = (Vec::new(), Vec::new());
        for item in left {
            match places
                .get_mut(&group.hash(item))
                .filter(|place| place.admits(item) && !self.is_batch(item))
            {
                Some(place) => place.items.push(item),
                None => rest.push(item),
            }
        }
        let mut open = BTreeSet::from_iter(
            places
                .iter()
                .filter(|(_, one)| one.items.len() < one.most)
                .map(|(hash, _)| *hash),
        );
        let nearest =
            |item: &Item, places: &BTreeMap<u64, Place>, among: &mut dyn Iterator<Item = &u64>| {
                let candidates = among.take(NEAREST).filter(|hash| places[hash].admits(item));
                candidates
                    .map(|hash| (self.broken(item, &places[hash]).len(), *hash))
                    .min()
            };
        rest.sort_by_cached_key(|item| {
            nearest(item, &places, &mut open.iter()).map_or(usize::MAX, |one| one.0)
        });
        for item in rest {
            let found = nearest(item, &places, &mut open.iter())
                .or_else(|| nearest(item, &places, &mut places.keys()));
            match found.and_then(|(_, hash)| Some((hash, places.get_mut(&hash)?))) {
                Some((hash, place)) => {
                    place.items.push(item);
                    if place.items.len() >= place.most {
                        open.remove(&hash);
                    }
                }
                None => strays.push(item),
            }
        }
        self.strays.extend(strays);
        // What a later message clears away excuses no copy, unless the references' own go that way.
        for item in gone.into_iter().filter(|item| {
            item.gone == Some(Gone::Later) && !self.laws.cleared.contains(&item.collection)
        }) {
            let place = places.get_mut(&group.hash(item));
            if let Some(place) = place.filter(|place| place.items.len() >= place.most) {
                place.items.push(item);
            }
        }
        let due: usize = places.values().map(|place| place.fewest).sum();
        let there: usize = places
            .values()
            .map(|place| place.items.len().min(place.fewest))
            .sum();
        for mut place in places.into_values() {
            let mut items = std::mem::take(&mut place.items);
            if items.len() > place.most {
                items.sort_by_cached_key(|item| {
                    (self.broken(item, &place).len(), item.gone.is_some())
                });
                // In a collection that is pruned, an item too many that has gone is not left behind.
                let is_pruned = self.laws.pruned.contains(&place.slot.example.collection);
                let extra = items.split_off(place.most).into_iter();
                items.extend(extra.filter(|item| !is_pruned || item.gone.is_none()));
            }
            let share = times(there as f64, due as f64);
            self.places.push(Place {
                items,
                share,
                ..place
            });
        }
    }

    /// The fields of an item that break the laws of a slot.
    fn broken(&self, item: &Item, place: &Place) -> Vec<String> {
        if self.is_batch(item) {
            return batch::broken(item, place.slot, 1 + item.others.len());
        }
        let names = item.fields.keys().chain(place.slot.fields.keys());
        let is_broken = |name: &&String| {
            let (due, field) = (place.slot.due(name), item.field(name));
            // Several messages add to a shared list in any order.
            let is_mixed = place.messages > 1 && is_element(name);
            let mut outer = name.match_indices(".#").map(|(at, _)| &name[..at]);
            !is_mixed
                && !outer.any(|bytes| place.slot.due(bytes).is_opaque())
                && !due.holds(field, item, self.holders, place.messages)
        };
        BTreeSet::from_iter(names)
            .into_iter()
            .filter(is_broken)
            .cloned()
            .collect()
    }

    /// Every way in which the items differ from what is due.
    pub fn differences(&'a self) -> Vec<Difference<'a>> {
        let mut all = Vec::new();
        for place in &self.places {
            let difference = |how, item: Option<&'a Item>, executions| Difference {
                how,
                item,
                slot: Some(place.slot),
                subject: item.unwrap_or(&place.slot.example),
                executions,
                alike: &place.items,
            };
            for (number, &item) in place.items.iter().enumerate() {
                let broken = self.broken(item, place);
                if number < place.most {
                    all.extend(broken.into_iter().map(|name| {
                        let executions = place.slot.due(&name).executions(item.field(&name));
                        let executions = executions.map(|all| times(all, place.messages as f64));
                        difference(How::Field(name), Some(item), executions)
                    }));
                } else if item.kind == Kind::Updated && (!broken.is_empty() || !item.is_changed()) {
                    all.extend(untouched(item));
                } else {
                    let executions = times(place.items.len() as f64, place.most as f64);
                    all.push(difference(How::Extra(broken), Some(item), Some(executions)));
                }
            }
            if place.items.len() < place.fewest {
                all.extend(missing(place.slot).map(|how| difference(how, None, Some(place.share))));
            }
        }
        all.extend(self.strays.iter().flat_map(|item| untouched(item)));
        all
    }
}

impl<'a> Place<'a> {
    fn new(slot: &'a Slot, messages: usize, has_batch: bool) -> Self {
        let is_one_row = slot.example.kind == Kind::Updated
            && (slot.key.is_some()
                || slot.example.key.is_none()
                || slot.fields.values().any(Due::adds_up));
        let (count, messages) = if is_one_row {
            (1, messages)
        } else {
            (messages, 1)
        };
        Self {
            slot,
            items: Vec::new(),
            fewest: match slot.example.kind {
                _ if has_batch => 0,
                Kind::Deletion => slot.fewest,
                _ => slot.fewest * count,
            },
            most: slot.most * count,
            messages,
            share: 0.0,
        }
    }

    fn admits(&self, item: &Item) -> bool {
        self.slot.key.is_none() || item.kind == Kind::Added || item.key == self.slot.key
    }
}

/// How a slot differs if nothing fills it. A row that was there before lacks each of its changes.
pub fn missing(slot: &Slot) -> impl Iterator<Item = How> {
    let is_update = slot.example.kind == Kind::Updated;
    let changed =
        (slot.fields.iter()).filter(move |(_, due)| is_update && *due.law() != Law::Untouched);
    let fields = changed.map(|(name, _)| How::Field(name.clone()));
    fields.chain((!is_update).then_some(How::Missing))
}

/// How an item differs where nothing was due.
fn untouched(item: &Item) -> Vec<Difference<'_>> {
    let all = match item.kind {
        Kind::Updated => (item.fields.iter())
            .filter(|(_, field)| field.is_changed())
            .map(|(name, _)| How::Field(name.clone()))
            .collect(),
        // If the key was there, its removal is an item too.
        Kind::Deletion if item.key.is_some() => Vec::new(),
        _ => vec![How::Extra(Vec::new())],
    };
    let difference = |how| Difference {
        how,
        item: Some(item),
        slot: None,
        subject: item,
        executions: None,
        alike: &[],
    };
    all.into_iter().map(difference).collect()
}
