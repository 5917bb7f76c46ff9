//! What an episode's changes add up to: items, each with its fields before and after.

use std::collections::{BTreeMap, HashMap};

use collider_history::{Change, Collection, History, MessageId, Record};
use serde_json::Value;

use super::attribute::{Attribution, Effect, Episode};
use super::time::Span;
use super::value::{Text, flatten, number};

/// The one field of a declared number.
pub const MEASURED: &str = "value";

/// A row, a Redis key, a call, a mail or a publish.
#[derive(Clone, Debug)]
pub struct Item {
    pub collection: Collection,
    pub kind: Kind,
    pub key: Option<String>,
    pub fields: BTreeMap<String, Field>,
    pub message: MessageId,
    /// The other messages that it names, as a batch does.
    pub others: Vec<MessageId>,
    /// Whether it is that message's alone.
    pub is_named: bool,
    pub expires: bool,
    /// Whether it was added, and removed again; and if so, whether only after its episode.
    pub gone: Option<Gone>,
    /// The index of the entry that changed it last.
    pub at: usize,
    pub written: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// It is new, or has been sent.
    Added,
    /// It was there before.
    Updated,
    Removed,
    /// An order to delete it, or its whole table, whether or not there was anything.
    Deletion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gone {
    InTime,
    Later,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub old: Text,
    pub new: Text,
    /// The values that it had between those.
    pub between: Vec<Text>,
}

impl Field {
    pub const ABSENT: &Self = &Self {
        old: None,
        new: None,
        between: Vec::new(),
    };

    pub fn is_changed(&self) -> bool {
        self.old != self.new
    }

    /// How far it has moved, if it is a number.
    pub fn moved(&self) -> Option<f64> {
        Some(number(&self.new)? - number(&self.old)?)
    }

    /// How often it was given another value.
    pub fn writes(&self) -> usize {
        self.between.len() + usize::from(self.between.last().unwrap_or(&self.old) != &self.new)
    }
}

impl Item {
    pub fn field(&self, name: &str) -> &Field {
        self.fields.get(name).unwrap_or(Field::ABSENT)
    }

    pub fn is_changed(&self) -> bool {
        self.fields.values().any(Field::is_changed)
    }

    /// Whether it is about this one message, and not about an entity that has others.
    pub fn is_own(&self) -> bool {
        let is_id = |text: &String| text.contains("$(UUID") || text.contains("$(ID");
        self.kind == Kind::Added
            || (self.is_named
                && (self.fields.values()).any(|one| one.old.as_ref().is_some_and(is_id)))
    }
}

/// The changes of one item, in order.
struct Chain<'a>(Vec<(Effect, &'a Change)>);

/// All items of an episode, in the order in which it first touched them.
pub fn delta(history: &History, attribution: &Attribution, episode: &Episode) -> Vec<Item> {
    let clock = |at: usize| {
        let since = history.entries.get(at).map_or(0, |entry| entry.at_us);
        (history.setup.started_us as f64 + since as f64) / 1e6
    };
    // A call that was refused has had no effect. What an exchange did is unknown, which is no difference.
    let changes = episode.changes(history).filter(|(effect, change)| {
        attribution.refusal(history, *effect).is_none()
            && !matches!(change.collection, Collection::Exchange { .. })
    });
    let mut items = measures(history, episode);
    for chain in chains(changes) {
        items.extend(chain.item().map(|item| Item {
            written: Span {
                from: clock(episode.start),
                to: clock(item.at),
            },
            ..item
        }));
    }
    items
}

fn measures(history: &History, episode: &Episode) -> Vec<Item> {
    let is_shared =
        |name: &str| (history.setup.effects.iter()).any(|one| one.name == name && one.shared);
    let each = episode.counts.iter().flat_map(|(message, counts)| {
        counts.iter().map(|(name, delta)| {
            let field = Field {
                old: Some("0".into()),
                new: Some((delta + 0.0).to_string()),
                between: Vec::new(),
            };
            Item {
                collection: Collection::Measure { name: name.clone() },
                kind: Kind::Updated,
                key: None,
                fields: [(MEASURED.into(), field)].into(),
                message: *message,
                others: Vec::new(),
                is_named: !is_shared(name),
                expires: false,
                gone: None,
                at: episode.start,
                written: Span::default(),
            }
        })
    });
    each.collect()
}

fn chains<'a>(changes: impl Iterator<Item = (Effect, &'a Change)>) -> Vec<Chain<'a>> {
    let mut chains: Vec<Chain> = Vec::new();
    // The chains that can go on: by the digest of their last version, or by the key of a removed item.
    let mut present = HashMap::<&str, Vec<usize>>::new();
    let mut removed = HashMap::<(&Collection, &str), usize>::new();
    let mut deletions = HashMap::new();
    for (effect, change) in changes {
        let key = change.key.as_deref().map(|key| (&change.collection, key));
        let known = match (&change.old, &change.new) {
            (Some(old), _) => present.get_mut(old.digest.as_str()).and_then(Vec::pop),
            (None, Some(_)) => key.and_then(|key| removed.remove(&key)),
            (None, None) => {
                let is_truncated =
                    |chain: &&mut Chain| key.is_none() && chain.holds_row_in(&change.collection);
                for chain in chains.iter_mut().filter(is_truncated) {
                    chain.0.push((effect, change));
                }
                // To delete twice is to delete once.
                let order = (&change.collection, &change.key, effect.message);
                if deletions.insert(order, ()).is_some() {
                    continue;
                }
                None
            }
        };
        let index = known.unwrap_or(chains.len());
        chains.resize_with(chains.len().max(index + 1), || Chain(Vec::new()));
        chains[index].0.push((effect, change));
        match (&change.new, key) {
            (Some(new), _) => present.entry(&new.digest).or_default().push(index),
            (None, Some(key)) if change.old.is_some() => _ = removed.insert(key, index),
            _ => {}
        }
    }
    chains
}

impl Chain<'_> {
    fn holds_row_in(&self, collection: &Collection) -> bool {
        (self.0.last())
            .is_some_and(|(_, last)| last.collection == *collection && last.new.is_some())
    }

    fn item(&self) -> Option<Item> {
        let ((first_effect, first), (last_effect, last)) = (self.0.first()?, self.0.last()?);
        let versions = Vec::from_iter(self.0.iter().filter_map(|(_, change)| change.new.as_ref()));
        let kind = match (&first.old, &last.new) {
            (None, _) if versions.is_empty() => Kind::Deletion,
            (None, _) => Kind::Added,
            (Some(_), Some(_)) => Kind::Updated,
            (Some(_), None) => Kind::Removed,
        };
        let gone =
            (kind == Kind::Added && last.new.is_none()).then_some(match last_effect.is_late {
                true => Gone::Later,
                false => Gone::InTime,
            });
        // A new row may get the message's id only with its second change.
        let names = |(effect, change): &&(Effect, &Change)| {
            effect.is_named || (kind == Kind::Added && change.messages.contains(&effect.message))
        };
        let named = self.0.iter().find(names);
        let (effect, change) = named.copied().unwrap_or((*first_effect, first));
        Some(Item {
            collection: first.collection.clone(),
            kind,
            key: last.key.clone().or(first.key.clone()),
            fields: match kind {
                Kind::Removed => fields(&first.old, &Vec::from_iter(&first.old)),
                _ => fields(&first.old, &versions),
            },
            message: effect.message,
            others: (change.messages.iter().copied())
                .filter(|one| *one != effect.message)
                .collect(),
            is_named: named.is_some(),
            expires: (self.0.iter().rfind(|(_, one)| one.new.is_some()))
                .map_or(first.expires, |(_, one)| one.expires),
            gone,
            at: last_effect.at,
            written: Span::default(),
        })
    }
}

fn fields(before: &Option<Record>, versions: &[&Record]) -> BTreeMap<String, Field> {
    let before = before.as_ref().map_or(Value::Null, Record::value);
    let mut fields = BTreeMap::<String, Field>::new();
    for version in versions {
        let mut flat = flatten(&before, &version.value());
        for (name, field) in &mut fields {
            // A field that this version lacks is as it was at first.
            let new = flat.remove(name).map_or(field.old.clone(), |(_, new)| new);
            if new != field.new {
                let earlier = std::mem::replace(&mut field.new, new);
                let was_written = earlier != field.old || !field.between.is_empty();
                field.between.extend(was_written.then_some(earlier));
            }
        }
        fields.extend(flat.into_iter().map(|(name, (old, new))| {
            let between = Vec::new();
            (name, Field { old, new, between })
        }));
    }
    fields
}

/// One item that has moved as far as all of these together. Messages may add to different rows of one
/// total, such as one for each worker.
pub fn sum(items: &[&Item], adds_up: impl Fn(&str) -> bool) -> Option<Item> {
    let mut sum = (*items.first()?).clone();
    for (name, field) in sum.fields.iter_mut().filter(|(name, _)| adds_up(name)) {
        let moves: Option<f64> = items.iter().map(|item| item.field(name).moved()).sum();
        if let Some((by, from)) = moves.zip(number(&field.old)) {
            field.new = Some((from + by).to_string());
        }
    }
    Some(sum)
}
