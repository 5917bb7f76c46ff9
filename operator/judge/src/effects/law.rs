//! The strictest law that a field obeys in every reference.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use collider_history::{CUT, Collection, is_clock_word};

use super::delta::{Field, Item, Kind};
use super::names::Name;
use super::time::{Offsets, Time};
use super::value::{Text, number, same, times, words};

/// How far a time may lie outside its scenario, in seconds. A transaction that was left open, or a
/// cached clock, can put it off by more than the references show.
const SLACK: f64 = 120.0;
/// A time that moves by fewer seconds for each message may only keep their pace.
const LEAST_TERM: f64 = 10.0;
/// A value this long is not the same as another by chance.
const DISTINCTIVE: usize = 12;

/// A field of the items in a collection.
pub type Path = (Collection, String);

#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// It stays as it was.
    Untouched,
    Equals(Text),
    /// A number moves by this much, or a time by this many seconds.
    MovesBy(f64),
    /// A text gets this at its end.
    Appends(String),
    /// It is the time of its writing, plus a constant.
    Now(Offsets),
    /// It has a value that one of these fields has.
    SameAs(BTreeSet<Path>),
    /// It is another value each time.
    Fresh(Shape),
}

/// What fresh values have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    may_be_null: bool,
    is_number: bool,
    /// Whether it is one of a few words, and so no id.
    pub is_choice: bool,
    /// Each word, or `None` for one that varies. It is empty unless some stay the same.
    words: Vec<Option<String>>,
    /// How often an amount or a flag that was there before is changed.
    writes: Option<usize>,
}

/// What is due of one field. It must obey one of the laws, of which the first is the strictest.
#[derive(Clone, Debug)]
pub struct Due {
    pub laws: Vec<Law>,
    /// The field in the last reference.
    pub example: Field,
    /// Whether any reference writes it, if only to put it back.
    pub is_written: bool,
}

/// The fields that hold each value in one episode, at any time.
#[derive(Default)]
pub struct Holders<'a> {
    of_value: HashMap<&'a str, BTreeSet<(&'a Collection, &'a str)>>,
    /// Each field that has a value at all, and whether that is a number which has moved.
    fields: BTreeMap<(&'a Collection, &'a str), bool>,
}

impl<'a> Holders<'a> {
    pub fn of(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let mut holders = Self::default();
        for item in items {
            for (name, field) in &item.fields {
                let path = (&item.collection, name.as_str());
                for value in field.between.iter().chain([&field.new]).flatten() {
                    holders.of_value.entry(value).or_default().insert(path);
                    *holders.fields.entry(path).or_default() |=
                        item.kind == Kind::Updated && field.is_changed();
                }
            }
        }
        holders
    }

    fn of_value(&self, value: &Text) -> impl Iterator<Item = (&'a Collection, &'a str)> {
        let paths = value.as_deref().and_then(|value| self.of_value.get(value));
        paths.into_iter().flatten().copied()
    }
}

/// One item of a reference, with the number of that reference and its values.
pub type Sample<'a> = (&'a Item, usize, &'a Holders<'a>);

impl Due {
    /// That of a field that no reference has.
    pub const UNTOUCHED: &Self = &Self {
        laws: Vec::new(),
        example: Field {
            old: None,
            new: None,
            between: Vec::new(),
        },
        is_written: false,
    };

    /// Learns it from items that play the same part in their references.
    pub fn learn(name: &str, samples: &[Sample]) -> Self {
        let fields = || samples.iter().map(|(item, ..)| item.field(name));
        let example = fields().next_back().cloned().unwrap_or_default();
        let updated = || samples.iter().filter(|(item, ..)| item.kind != Kind::Added);
        let is_update = updated().next().is_some();
        let is_equal = fields().all(|one| same(&one.new, &example.new));
        let is_steady_text =
            |text: &Text| !text.iter().flat_map(|one| words(one)).any(is_clock_word);
        let now = now(name, samples);
        let is_time = Time::of(&example.new).is_some();

        let mut laws = Vec::new();
        if updated().any(|(item, ..)| item.kind == Kind::Removed) {
            // Which of a message's own rows is removed shows in what they all held.
            let is_mark = is_equal && !is_time && is_steady_text(&example.new);
            let is_own = updated().all(|(item, ..)| item.is_named);
            laws.extend((is_mark && is_own).then(|| Law::Equals(example.new.clone())));
        } else if is_update && updated().all(|(item, ..)| !item.field(name).is_changed()) {
            laws.push(Law::Untouched);
            laws.extend(is_equal.then(|| Law::Equals(example.new.clone())));
        } else if let Some(by) = common(fields().map(distance)).filter(|by| is_update && *by != 0.0)
        {
            laws.push(Law::MovesBy(by));
            laws.extend(now.filter(|_| by.abs() < LEAST_TERM).map(Law::Now));
            laws.extend(same_as(name, samples, false));
        } else if is_equal && (is_time || is_steady_text(&example.new)) {
            laws.push(Law::Equals(example.new.clone()));
            laws.extend(now.map(Law::Now));
            laws.extend(same_as(name, samples, true));
        } else if let Some(offsets) = now {
            laws.push(Law::Now(offsets));
        } else if let Some(end) = appended(&example).filter(|end| {
            is_steady_text(&Some(end.to_string())) && fields().all(|one| appended(one) == Some(end))
        }) {
            laws.push(Law::Appends(end.to_owned()));
        } else {
            let copy = same_as(name, samples, false);
            laws.push(copy.unwrap_or_else(|| Law::Fresh(Shape::of(name, fields(), is_update))));
        }
        Self {
            laws,
            is_written: fields().any(|one| one.writes() > 0),
            example,
        }
    }

    pub fn law(&self) -> &Law {
        self.laws.first().unwrap_or(&Law::Untouched)
    }

    /// Whether the references give it another value each time.
    pub fn is_fresh(&self) -> bool {
        (self.laws.iter()).any(|law| matches!(law, Law::Now(_) | Law::SameAs(_) | Law::Fresh(_)))
    }

    /// Whether it ends in bytes that are kept as one word, of which some are fresh. Any other
    /// difference in them is hidden.
    pub fn is_opaque(&self) -> bool {
        let last = self
            .example
            .new
            .as_deref()
            .and_then(|all| words(all).last());
        last.is_some_and(|word| word.contains(CUT) || word.contains(r"\x"))
            && matches!(self.law(), Law::Fresh(shape) if shape.words.last().is_none_or(Option::is_none))
    }

    /// Whether it holds an id of the message.
    pub fn holds_id(&self) -> bool {
        (self.example.new.as_ref()).is_some_and(|text| text.contains("$("))
    }

    /// Whether each message adds to it.
    pub fn adds_up(&self) -> bool {
        matches!(self.law(), Law::MovesBy(_) | Law::Appends(_))
    }

    /// Whether a field of an item obeys, after as many `messages` as it has had.
    pub fn holds(&self, field: &Field, item: &Item, holders: &Holders, messages: usize) -> bool {
        let obeys = |law: &Law| match law {
            // What a new item starts with cannot be known from items that were there before.
            Law::Untouched => item.kind == Kind::Added || !field.is_changed(),
            Law::Equals(value) => same(&field.new, value),
            Law::MovesBy(by) => {
                distance(field).is_some_and(|moved| times(moved, *by) == messages as f64)
            }
            Law::Appends(end) => {
                let is_cut = field.new.as_ref().is_some_and(|text| text.contains(CUT));
                // Of a long text, only that it has changed can be seen.
                let writes = 1..=self.example.writes() * messages;
                appended(field) == Some(&end.repeat(messages))
                    || (is_cut && writes.contains(&field.writes()))
            }
            Law::Now(offsets) => {
                let own = Time::of(&field.new).map(|time| time.offsets(item.written, SLACK));
                own.and_then(|own| own.shared(*offsets)).is_some()
            }
            Law::SameAs(paths) => {
                let is_there =
                    |(collection, name): &Path| holders.fields.contains_key(&(collection, name));
                let is_source = |(collection, name): (&Collection, &str)| {
                    paths
                        .iter()
                        .any(|path| (&path.0, &path.1[..]) == (collection, name))
                };
                // If its source is missing, that is the difference.
                holders.of_value(&field.new).any(is_source)
                    || (self.laws.len() == 1 && field.new.is_some() && !paths.iter().any(is_there))
            }
            Law::Fresh(shape) => shape.fits(field, messages),
        };
        match self.laws.is_empty() {
            true => !field.is_changed(),
            false => self.laws.iter().any(obeys),
        }
    }

    /// How many messages' worth an amount has moved, if it is one.
    pub fn executions(&self, field: &Field) -> Option<f64> {
        match self.law() {
            Law::MovesBy(by) => Some(times(distance(field)?, *by)),
            Law::Appends(end) => Some(appended(field)?.matches(end.as_str()).count() as f64),
            Law::Fresh(shape) => Some(times(field.writes() as f64, shape.writes? as f64)),
            // A new row's amount is what its last change made it. One more such change is a repeat.
            Law::Equals(due @ Some(_)) if field.writes() > self.example.writes() => {
                let step = number(due)? - number(self.example.between.last().unwrap_or(&None))?;
                let more = times(number(&field.new)? - number(due)?, step);
                (more >= 1.0 && more.fract() == 0.0).then_some(1.0 + more)
            }
            _ => None,
        }
    }
}

impl Shape {
    fn of<'a>(
        name: &str,
        fields: impl Iterator<Item = &'a Field> + Clone,
        is_update: bool,
    ) -> Self {
        let texts = || fields.clone().filter_map(|field| field.new.as_deref());
        let mut each = texts().map(|text| {
            Vec::from_iter(words(text).map(|word| Some(word).filter(|one| !is_clock_word(one))))
        });
        let first = each.next().unwrap_or_default();
        let shared = each.try_fold(first, |shared, own| {
            let pairs = shared.iter().zip(&own);
            (shared.len() == own.len()).then(|| {
                pairs
                    .map(|(one, other)| one.filter(|_| one == other))
                    .collect()
            })
        });
        let shared = shared.filter(|all: &Vec<_>| all.iter().any(Option::is_some));
        let is_amount = fields
            .clone()
            .all(|one| one.old.is_some() && distance(one).is_some());
        let is_flag = texts().all(|text| ["true", "false"].contains(&text));
        Self {
            // Protobuf leaves a zero out, and fresh bytes may by chance read as a message.
            may_be_null: fields.clone().any(|field| field.new.is_none())
                || (name.contains(".#")
                    && texts().all(|text| text.parse::<f64>().is_ok() || text.contains(r"\x"))),
            is_choice: texts().all(|text| text.bytes().all(|byte| byte.is_ascii_alphabetic()))
                && BTreeSet::from_iter(texts()).len() < texts().count(),
            is_number: texts().all(|text| text.parse::<f64>().is_ok()),
            words: (shared.into_iter().flatten())
                .map(|word| word.map(String::from))
                .collect(),
            writes: common(fields.map(|one| Some(one.writes() as f64)))
                .filter(|_| is_update && (is_amount || is_flag))
                .map(|writes| writes as usize),
        }
    }

    fn fits(&self, field: &Field, messages: usize) -> bool {
        let Some(text) = &field.new else {
            return self.may_be_null;
        };
        let mut pairs = words(text).zip(&self.words);
        (!self.is_number || text.parse::<f64>().is_ok())
            && self
                .writes
                .is_none_or(|writes| (1..=writes * messages).contains(&field.writes()))
            && (self.words.is_empty() || words(text).count() == self.words.len())
            && pairs.all(|(word, due)| due.as_ref().is_none_or(|due| due == word))
    }
}

/// How far a number or a time has moved.
fn distance(field: &Field) -> Option<f64> {
    field
        .moved()
        .or_else(|| Some(Time::of(&field.new)?.seconds - Time::of(&field.old)?.seconds))
}

fn appended(field: &Field) -> Option<&str> {
    let end = field
        .new
        .as_ref()?
        .strip_prefix(field.old.as_deref().unwrap_or_default());
    end.filter(|end| !end.is_empty())
}

/// The number that all of these are, if they are the same.
fn common(mut numbers: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let first = numbers.next()??;
    (numbers.all(|one| one.is_some_and(|one| one == first || times(one, first) == 1.0)))
        .then_some(first)
}

fn now(name: &str, samples: &[Sample]) -> Option<Offsets> {
    let mut each = (samples.iter())
        .map(|(item, ..)| Some(Time::of(&item.field(name).new)?.offsets(item.written, 1.0)));
    let first = each.next()??;
    each.try_fold(first, |all, own| all.shared(own?))
}

/// A plain value such as 7 is often the same as another by chance, so there the names must agree
/// too. One that `is_constant` can only copy a running total.
fn same_as(name: &str, samples: &[Sample], is_constant: bool) -> Option<Law> {
    let (item, _, holders) = samples.first()?;
    let (own, value) = (Name::of(name), &item.field(name).new);
    // What stays the same for a while, such as a worker's name, is no copy of anything.
    let mut seen_in = HashMap::new();
    let is_new = !is_constant
        && samples.iter().all(|(item, reference, _)| {
            *seen_in.entry(&item.field(name).new).or_insert(reference) == reference
        });
    let is_distinctive = value.as_ref()?.len() >= DISTINCTIVE
        && Time::of(value).is_none_or(|time| !time.is_near(item.written));
    let is_source = |(collection, field): &(&Collection, &str)| {
        let is_total = own.is_running_total()
            && item.kind == Kind::Added
            && holders.fields.get(&(*collection, *field)) == Some(&true);
        let is_reference = item.key != *value
            && own.refers_to(collection, field)
            && *collection != &item.collection;
        (*collection, *field) != (&item.collection, name)
            && (is_total || (is_new && (is_distinctive || is_reference)))
            && (samples.iter()).all(|(item, _, holders)| {
                holders
                    .of_value(&item.field(name).new)
                    .any(|one| one == (*collection, *field))
            })
    };
    let paths = holders.of_value(value).filter(is_source);
    let paths: BTreeSet<_> = paths
        .map(|(collection, field)| (collection.clone(), field.to_owned()))
        .collect();
    (!paths.is_empty()).then_some(Law::SameAs(paths))
}
