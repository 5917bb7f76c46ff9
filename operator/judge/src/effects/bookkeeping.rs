//! Tells what records the handling of a message from what records the business. Its behaviour and
//! its name must both say so.

use std::collections::BTreeSet;

use collider_api::FaultKind;
use collider_history::{Collection, Entry, Event, events};

use super::delta::{Field, Item, Kind};
use super::diff::{Difference, How};
use super::law::{Due, Law};
use super::names::Name;
use super::reference::Laws;
use super::time::Time;
use super::value::number;
use crate::evidence::Evidence;

/// What a scenario did to the handling of its messages.
pub struct Bookkeeping<'a> {
    /// How many more attempts there may have been than messages.
    extra_attempts: f64,
    /// The entries that follow the scenario, and the index of the first.
    later: (&'a [Entry], usize),
    positions: &'a BTreeSet<u64>,
    /// Whether the messages may have been handled in another order.
    is_reordered: bool,
    /// Whether one commit or call was for several of them.
    is_batched: bool,
    /// Whether the references make up any value, such as an id.
    makes_ids: bool,
}

impl<'a> Bookkeeping<'a> {
    pub fn new(
        evidence: Option<&Evidence<'a>>,
        positions: &'a BTreeSet<u64>,
        laws: &Laws,
        is_batched: bool,
    ) -> Self {
        let mut dues = laws.slots().flat_map(|slot| slot.fields.values());
        Self {
            extra_attempts: evidence.map_or(0.0, extra_attempts),
            later: evidence.map_or((&[], 0), |one| {
                let end = one.span().end;
                (&one.history.entries[end..], end)
            }),
            positions,
            is_reordered: evidence.is_some_and(|one| {
                matches!(one.scenario.kind(), FaultKind::Race | FaultKind::Reorder)
            }),
            is_batched,
            makes_ids: dues.any(Due::is_fresh),
        }
    }

    /// Whether a whole item that is missing or too many is bookkeeping.
    pub fn covers_item(&self, difference: &Difference) -> bool {
        let item = difference.subject;
        let name = Name::of(&item.collection.name());
        let is_stored = matches!(
            item.collection,
            Collection::Table { .. } | Collection::Keys { .. }
        );
        let is_only_a_number = item.fields.len() <= 2
            && item
                .fields
                .values()
                .any(|one| one.new.is_some() && number(&one.new).is_some());
        let counts_attempts = matches!(item.collection, Collection::Keys { .. })
            && name.counts_attempts()
            && is_only_a_number
            && item.fields.values().all(|one| {
                number(&one.new).is_none_or(|count| count <= self.extra_attempts(item) + 1.0)
            });
        is_stored
            && match (&difference.how, item.is_named) {
                (How::Extra(_), true) => counts_attempts && difference.slot.is_none(),
                (_, true) => false,
                (How::Field(_), _) => self.is_batched && name.has("batch flush"),
                (How::Missing, _) if self.is_batched && name.has("batch flush") => true,
                _ => {
                    (name.is_id_source() && is_only_a_number && self.makes_ids)
                        || (name.is_position()
                            && item.fields.values().any(|one| self.is_position(one)))
                }
            }
    }

    /// Whether one field of an item is.
    pub fn covers_field(&self, difference: &Difference, field_name: &str) -> bool {
        let (item, (due, field)) = (difference.subject, difference.field(field_name));
        let is_cleared = due.is_written && due.example.new.is_none();
        if matches!(item.collection, Collection::Measure { .. })
            || (is_cleared && field.new.is_some())
        {
            return false;
        }
        let collection = Name::of(&item.collection.name());
        // The one value of a Redis key has the key's name.
        let name = match (&item.collection, field_name) {
            (Collection::Keys { pattern, .. }, "value") => Name::of(pattern),
            _ => Name::of(field_name),
        };
        let is_own = item.is_own();
        let is_untouched = *due.law() == Law::Untouched;
        let is_blank = is_untouched || due.example.new.as_deref().is_none_or(str::is_empty);
        let is_amount = due.adds_up()
            || (matches!(due.law(), Law::Equals(_)) && due.executions(field).is_some());
        let is_id = due.holds_id();
        let is_copy = matches!(due.law(), Law::SameAs(_));
        let is_recent = |time: Time| time.is_near(item.written);

        let ahead = ahead(due, field);
        let bound = self.extra_attempts(item)
            * due
                .example
                .moved()
                .filter(|_| item.kind == Kind::Updated || due.example.writes() > 1)
                .map_or(1.0, |by| by.abs().max(1.0));
        let attempts = name.counts_attempts()
            && (is_own || is_untouched)
            && ahead.map_or(!is_amount, |by| by.abs() <= bound)
            && self.extra_attempts > 0.0;
        let version = name.is_version()
            && ahead.is_some_and(|by| {
                (0.0..=bound).contains(&by) || (self.is_reordered && field.is_changed())
            });
        let error = name.is_error() && is_blank && (is_own || item.is_named);
        let worker = (name.identifies_attempt() || (name.describes_worker() && !is_copy))
            && (is_own || item.is_named)
            && !is_amount
            && !is_id
            && (due.is_fresh() || Time::of(&due.example.new).is_none());
        let time = name.is_handling_time()
            && match Time::of(&field.new) {
                Some(time) => is_recent(time) && (due.is_fresh() || !is_amount),
                None => {
                    item.kind == Kind::Updated
                        && due.laws.iter().any(|law| matches!(law, Law::Now(_)))
                }
            };
        let header = field_name.starts_with("headers.") && name.is_transport_header();
        let latest = self.is_reordered && name.has("last latest") && is_id;
        let has_risen = difference.item.is_none() || field.moved().is_some_and(|by| by >= 0.0);
        let id_source = !item.is_named
            && item.kind == Kind::Updated
            && self.makes_ids
            && has_risen
            && (name.is_id_source()
                || collection.is_id_source()
                || (name.ends_with("id") && due.adds_up()));
        let position = (name.is_position() || collection.is_position()) && self.is_position(field);
        let batches = self.is_batched && !item.is_named && name.has("batch flush");
        attempts
            || version
            || error
            || worker
            || time
            || header
            || latest
            || id_source
            || position
            || batches
    }

    /// Work that is taken over late may have been cut short by the faults of later scenarios too.
    fn extra_attempts(&self, item: &Item) -> f64 {
        let (later, start) = self.later;
        let meanwhile = events(later).take(item.at.saturating_sub(start));
        self.extra_attempts
            + meanwhile
                .filter(|event| matches!(event, Event::Injected { .. }))
                .count() as f64
    }

    /// Whether it is an offset of the scenario's messages, or the next.
    fn is_position(&self, field: &Field) -> bool {
        let position = field.new.as_ref().and_then(|text| text.parse::<u64>().ok());
        position.is_some_and(|at| {
            self.positions
                .range(at.saturating_sub(1)..=at)
                .next()
                .is_some()
        })
    }
}

/// Whether a field may well be bookkeeping, so that it should not tell items apart.
pub fn may_be_bookkeeping(field: &str) -> bool {
    let name = Name::of(field);
    name.counts_attempts()
        || name.is_version()
        || name.is_error()
        || name.describes_worker()
        || name.identifies_attempt()
}

/// How far a number is beyond what is due.
fn ahead(due: &Due, field: &Field) -> Option<f64> {
    match due.law() {
        Law::Untouched => field.moved(),
        Law::MovesBy(by) => Some(field.moved()? - by),
        Law::Equals(value) => Some(number(&field.new)? - number(value)?),
        _ => Some(field.writes() as f64 - due.example.writes() as f64)
            .filter(|_| field.moved().is_some()),
    }
}

/// Each redelivery and each error may have begun one, and each fault at least. In an outage, attempts
/// leave no trace.
fn extra_attempts(evidence: &Evidence) -> f64 {
    let each = evidence.events().map(|event| match event {
        Event::Injected {
            fault: FaultKind::DatabaseOutage,
            ..
        } => f64::INFINITY,
        Event::Delivered { .. } | Event::Replied { error: Some(_), .. } => 1.0,
        _ => 0.0,
    });
    let seen = each.sum::<f64>() - evidence.messages.len() as f64;
    seen.max(evidence.struck().len() as f64)
}
