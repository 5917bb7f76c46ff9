//! Whether the second message of one entity is handled otherwise than the first: it updates a row that
//! the first has created, say.

use std::collections::BTreeSet;

use collider_history::{Entry, Event, History, Order, Signature, until};

use crate::trail::Trail;

/// Whether in every reference of two messages, the second has made a request, or had a number of rows,
/// that the first has not. What is done only now and then, such as a pool's health check, is left out
/// by having to be the same in each.
pub fn has_second_path(history: &History) -> bool {
    let opening = Event::ReferenceStarted {
        order: Order::InOrder,
    };
    let starts = history.entries.iter().enumerate();
    let news = starts
        .filter(|(_, entry)| entry.event == opening)
        .map(|(at, _)| {
            let is_end = |event: &Event| matches!(event, Event::ReferenceEnded { .. });
            let is_publish = |entry: &Entry| matches!(entry.event, Event::Published { .. });
            let mut parts = until(&history.entries[at..], is_end)
                .split(is_publish)
                .skip(1);
            let [first, second] = [(); 2].map(|()| replies(parts.next().unwrap_or_default()));
            &second - &first
        });
    news.reduce(|one, other| &one & &other)
        .is_some_and(|common| !common.is_empty())
}

fn replies(entries: &[Entry]) -> BTreeSet<(Signature, Option<u64>)> {
    let trips = Trail::of(entries, |_| true).0.into_iter();
    let rows = trips.filter_map(|trip| Some((trip.signature, trip.reply?.rows)));
    rows.collect()
}
