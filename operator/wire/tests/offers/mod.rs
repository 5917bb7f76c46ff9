//! The errors that events offer.

use collider_wire::{Event, Request, Transient};

pub fn offered(events: &[Event]) -> Vec<Transient> {
    let each = events.iter().flat_map(|event| match event {
        Event::Request(Request { errors, .. }) | Event::Publish { errors, .. } => *errors,
        _ => &[],
    });
    each.copied().collect()
}

pub fn words(events: &[Event]) -> String {
    Vec::from_iter(offered(events).iter().map(|error| error.word)).join(" ")
}
