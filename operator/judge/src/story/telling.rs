//! Gathers what one playing of a story did, also long after its end.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::history::{Change, Entry, Event, MessageId, Row, Sent};
use crate::proof::{events, until};

/// A rehearsal, or a scenario.
#[derive(Default)]
pub(super) struct Telling<'a> {
    /// In the story's own order, whichever was published first.
    pub messages: Vec<MessageId>,
    pub lives: Vec<Life<'a>>,
    pub sent: Vec<&'a Sent>,
    /// The latest count of each declared effect, by message and effect.
    pub counts: BTreeMap<(MessageId, usize), f64>,
    /// Its offsets or sequence numbers at the broker.
    pub positions: BTreeSet<u64>,
    /// The rows that can still change, by the digests of their present versions.
    present: HashMap<&'a str, Vec<usize>>,
}

/// A row that the story has touched.
pub(super) struct Life<'a> {
    pub table: &'a str,
    /// Unless the story inserted it.
    pub before: Option<&'a Row>,
    /// The change that it met first, and the last.
    pub first: &'a Change,
    pub last: &'a Change,
    pub changed: BTreeSet<&'a str>,
    /// The message that had been published last when the story first touched it.
    since: Option<MessageId>,
    /// Whether it holds what one message leaves for the next.
    pub is_handed_on: bool,
}

impl<'a> Telling<'a> {
    /// `entries` begin with its start.
    pub fn of(entries: &'a [Entry]) -> Self {
        let is_end = |e: &Event| {
            matches!(
                e,
                Event::ScenarioEnded { .. } | Event::RehearsalEnded { .. }
            )
        };
        let published = events(until(entries, is_end)).filter_map(|event| match event {
            Event::Published { message } => Some(*message),
            _ => None,
        });
        let own: BTreeSet<_> = published.collect();
        let is_own = |message: Option<MessageId>| message.is_some_and(|one| own.contains(&one));
        let mut telling = Self {
            messages: own.iter().copied().collect(),
            ..Self::default()
        };
        // What names no message is the story's until something else begins.
        let mut latest = None;
        for event in events(entries) {
            match event {
                Event::Published { message } => {
                    latest = Some(*message).filter(|one| own.contains(one))
                }
                Event::Staging | Event::Reset => latest = None,
                Event::Overdue { message } if own.contains(message) => break,
                Event::Located { message, position } if own.contains(message) => {
                    telling.positions.insert(*position);
                }
                Event::Counted { message, deltas } if own.contains(message) => {
                    let each = deltas.iter().enumerate();
                    telling.counts.extend(
                        each.filter_map(|(index, delta)| Some(((*message, index), (*delta)?))),
                    );
                }
                Event::Sent(sent) if is_own(sent.message.or(latest)) && !sent.looped => {
                    telling.sent.push(sent)
                }
                Event::Committed { changes } => {
                    let mut named = changes.iter().filter_map(|change| change.message);
                    let implied = named
                        .clone()
                        .find(|one| own.contains(one))
                        .or(named.next())
                        .or(latest);
                    for change in changes
                        .iter()
                        .filter(|change| is_own(change.message.or(implied)))
                    {
                        telling.apply(change, latest);
                    }
                }
                _ => {}
            }
        }
        telling
    }

    /// The place in the story of the message that a change names.
    pub fn place(&self, change: &Change) -> Option<usize> {
        self.messages
            .iter()
            .position(|one| Some(*one) == change.message)
    }

    fn apply(&mut self, change: &'a Change, latest: Option<MessageId>) {
        let old = change.old.as_ref();
        let known = old.and_then(|old| self.present.get_mut(old.digest.as_str())?.pop());
        let index = known.unwrap_or_else(|| {
            self.lives.push(Life {
                table: &change.table,
                before: old,
                first: change,
                last: change,
                changed: BTreeSet::new(),
                since: latest,
                is_handed_on: old.is_some(),
            });
            self.lives.len() - 1
        });
        let life = &mut self.lives[index];
        life.last = change;
        life.is_handed_on |= latest.is_some() && latest != life.since;
        if let Some(new) = &change.new {
            life.changed
                .extend(old.into_iter().flat_map(|old| old.changed_columns(new)));
            self.present.entry(&new.digest).or_default().push(index);
        }
    }
}
