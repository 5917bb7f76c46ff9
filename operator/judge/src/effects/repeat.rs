//! Whether the far side can tell that it has had a call or a publish before.

use collider_history::{Collection, Setup};

use super::delta::Item;
use super::diff::Difference;
use super::law::Law;
use super::names::key_rank;
use super::reference::Slot;
use super::value::is_element;

/// Whether an item too many, which is like the one that is due, will be taken for a repeat.
pub fn is_recognizable(setup: &Setup, difference: &Difference) -> bool {
    let (Some(item), Some(slot)) = (difference.item, difference.slot) else {
        return false;
    };
    let mut due = difference.alike.iter().take(slot.most);
    let same_in = |other: &Item, field: &str| item.field(field).new == other.field(field).new;
    let body = |item: &Item| {
        Vec::from_iter(
            item.fields
                .iter()
                .filter(|(name, _)| !name.starts_with("headers."))
                .map(|(name, field)| (name.clone(), field.new.clone())),
        )
    };
    match (&item.collection, key_field(setup, slot)) {
        (Collection::Call { method, .. }, _) if ["PUT", "DELETE"].contains(&&method[..]) => {
            due.any(|other| same_in(other, "path"))
        }
        (Collection::Call { .. } | Collection::Publish { .. }, Some(key)) => {
            // In a batch, a key of each message's own is in another place every time.
            let is_batched =
                is_element(key) && difference.alike.iter().any(|one| !one.others.is_empty());
            item.field(key).new.is_some() && (is_batched || due.any(|other| same_in(other, key)))
        }
        (Collection::Publish { .. }, None) => due.any(|other| body(other) == body(item)),
        _ => false,
    }
}

/// The header or the field by which the far side knows a repeat: the one that the experiment names,
/// or else a well-known one. One that is the same for every message is none.
pub fn key_field<'a>(setup: &Setup, slot: &'a Slot) -> Option<&'a str> {
    let collection = &slot.example.collection;
    let declared = (setup
        .declared(collection)
        .and_then(|effect| effect.key.as_ref()))
    .or(setup
        .stub(collection.place())
        .and_then(|stub| stub.key.as_ref()));
    let is_published = matches!(collection, Collection::Publish { .. });
    let is_cloud_event = slot.fields.contains_key("body.specversion");
    let rank = |field: &str| match declared {
        Some(key) => {
            let (field, key) = (field.to_lowercase(), key.to_lowercase());
            (field == key || field.ends_with(&format!(".{key}")))
                .then(|| field.matches('.').count())
        }
        None if is_cloud_event && field == "body.id" => Some(0),
        None => key_rank(field, is_published),
    };
    let ranked = slot.fields.iter().filter_map(|(field, due)| {
        let is_constant = matches!(due.law(), Law::Equals(_)) && !due.holds_id();
        Some((rank(field).filter(|_| !is_constant)?, field.as_str()))
    });
    ranked.min().map(|(_, field)| field)
}
