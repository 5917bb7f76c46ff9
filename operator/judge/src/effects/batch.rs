//! Holds a call or a row that carries several messages to what the references show of one.
//!
//! Its lists are longer and its sums larger, so only what is the same for every message can be compared.

use std::collections::{BTreeMap, BTreeSet};

use super::delta::Item;
use super::law::{Due, Law};
use super::reference::Slot;
use super::value::{ADDED, Text, is_place, number, same, times, words};

/// The fields of an item of this many `messages` that no such batch of right ones would have.
pub fn broken(item: &Item, slot: &Slot, messages: usize) -> Vec<String> {
    let mut due = BTreeMap::<String, Vec<&Due>>::new();
    for (name, law) in slot
        .fields
        .iter()
        .filter(|(name, _)| !name.ends_with(ADDED))
    {
        due.entry(shape(name)).or_default().push(law);
    }
    let mut counts = BTreeMap::<String, usize>::new();
    let mut broken = BTreeSet::new();
    for (name, field) in &item.fields {
        let Some(laws) = due.get(&shape(name)) else {
            continue;
        };
        let count = counts.entry(shape(name)).or_default();
        *count += 1;
        let is_repeat = laws.iter().all(|law| law.holds_id()) && *count > laws.len() * messages;
        if is_repeat || !laws.iter().any(|law| may_be(law, &field.new, messages)) {
            broken.insert(name.clone());
        }
    }
    broken.into_iter().collect()
}

/// A field's name, with no regard to its place in any list.
fn shape(name: &str) -> String {
    let parts = name
        .split('.')
        .map(|part| if is_place(part) { "*" } else { part });
    Vec::from_iter(parts).join(".")
}

/// A constant stays, or is added up for some of the messages. A text of several words may tell of them all.
fn may_be(due: &Due, value: &Text, messages: usize) -> bool {
    let Law::Equals(constant @ Some(text)) = due.law() else {
        return true;
    };
    let is_sum =
        |(one, all): (f64, f64)| (1..=messages).any(|count| times(all, one) == count as f64);
    same(constant, value)
        || number(constant).zip(number(value)).is_some_and(is_sum)
        || (number(constant).is_none() && words(text).count() > 1)
        || due.holds_id()
        || due.is_fresh()
}
