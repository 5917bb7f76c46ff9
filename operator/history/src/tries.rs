//! A scenario may be played more than once: when its fault did not strike, or struck too weakly, or
//! when the run did not wait for its effect.

use std::collections::HashMap;

use crate::event::Event;
use crate::history::{Entry, History};
use crate::scenario::Scenario;

/// A scenario, with its entries up to its end.
pub type Try<'a> = (&'a Scenario, &'a [Entry]);

impl History {
    /// The last try of each scenario that was started.
    pub fn scenarios(&self) -> impl Iterator<Item = Try<'_>> {
        self.tries().filter_map(|mut tries| tries.pop())
    }

    /// The latest try, with all entries since its start.
    pub fn latest(&self) -> Option<Try<'_>> {
        let mut entries = self.entries.iter().enumerate().rev();
        entries.find_map(|(start, entry)| match &entry.event {
            Event::ScenarioStarted(scenario) => Some((&**scenario, &self.entries[start..])),
            _ => None,
        })
    }

    /// The try that begins with the entry of this index, as far as it has come.
    pub fn try_at(&self, start: usize) -> Option<Try<'_>> {
        let rest = self.entries.get(start..)?;
        match &rest.first()?.event {
            Event::ScenarioStarted(scenario) => Some((scenario, to_its_end(rest))),
            _ => None,
        }
    }

    /// The latest try, up to its end.
    pub fn latest_to_its_end(&self) -> Option<Try<'_>> {
        (self.latest()).map(|(scenario, rest)| (scenario, to_its_end(rest)))
    }

    /// The tries of each scenario, in order. An earlier one in which no fault struck is left out.
    pub fn tries(&self) -> impl Iterator<Item = Vec<Try<'_>>> {
        let all = (0..self.entries.len()).filter_map(|start| self.try_at(start));
        let (mut grouped, mut places) = (Vec::<Vec<Try>>::new(), HashMap::new());
        for one in all {
            let place = *places.entry(&one.0.name).or_insert(grouped.len());
            grouped.resize_with(grouped.len().max(place + 1), Vec::new);
            grouped[place].retain(|(_, entries)| entries.iter().any(is_strike));
            grouped[place].push(one);
        }
        grouped.into_iter()
    }

    /// A history of the latest try alone, with what was learned before it.
    pub fn extract_latest(&self) -> Self {
        let mut extract = Self::new(self.setup.clone());
        let is_learned = |entry: &&Entry| matches!(entry.event, Event::Learned(_));
        let learned = self.entries.iter().find(is_learned);
        let latest = self.latest_to_its_end().map_or(&[][..], |one| one.1);
        extract.entries = learned.into_iter().chain(latest).cloned().collect();
        extract
    }
}

fn to_its_end(rest: &[Entry]) -> &[Entry] {
    let is_end = |entry: &Entry| matches!(entry.event, Event::ScenarioEnded { .. });
    (rest.iter().position(is_end)).map_or(rest, |end| &rest[..=end])
}

fn is_strike(entry: &Entry) -> bool {
    matches!(entry.event, Event::Injected { .. })
}

/// The events of some entries.
pub fn events(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Event> + Clone {
    entries.iter().map(|entry| &entry.event)
}

/// The entries before the first that is the `end`.
pub fn until(entries: &[Entry], end: impl Fn(&Event) -> bool) -> &[Entry] {
    &entries[..events(entries).position(end).unwrap_or(entries.len())]
}
