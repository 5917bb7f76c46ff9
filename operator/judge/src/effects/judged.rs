//! A difference and a measurement as verdicts and reports have them.

use collider_api::{Allowance, EffectStatus, Guarantee, Outcome};
use collider_history::{Collection, MessageId, Setup, ShownDifference};

use super::allow::{Circumstances, is_ignored};
use super::delta::{Field, Item, Kind};
use super::diff::{Difference, How, Matching};
use super::law::{Due, Law};
use super::names::may_record_handling;
use super::repeat::key_field;
use super::value::{ADDED, times};

/// A difference, with what has been decided about it.
#[derive(Clone, Debug)]
pub struct Judged {
    /// What a status calls its effect. That holds no value.
    pub effect: String,
    pub collection: Collection,
    /// The field, if it is about one.
    pub field: Option<String>,
    /// The message, unless it is about several.
    pub message: Option<MessageId>,
    pub is_named: bool,
    /// Whether the references leave its collection alone.
    pub is_foreign: bool,
    pub label: Outcome,
    pub executions: Option<f64>,
    pub allowance: Option<Allowance>,
    /// What the experiment promises of it.
    pub guarantee: Option<Guarantee>,
    pub wait: Wait,
    /// For something that was sent again: how the far side might have told.
    pub repeat: Option<Repeat>,
    pub shown: ShownDifference,
}

#[derive(Clone, Debug)]
pub struct Repeat {
    /// Whether it has a key or an id at all.
    pub has_key: bool,
    /// The fields that differ from message to message, and were the same in each copy.
    pub candidates: Vec<String>,
}

/// Whether work that is yet to come may remove a difference. The later ones ask for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    /// There is none, or nothing can.
    Nothing,
    /// It is unlikely.
    Briefly,
    /// It may, and will be known for this message's however late it comes.
    Named,
    /// It may, and would be taken for the next message's.
    Shared,
    /// It is a race, which needs its story played in the other order first.
    Reversal,
}

impl Wait {
    /// Whether something is missing that will be a loss if it does not come.
    pub fn is_for_loss(self) -> bool {
        matches!(self, Self::Named | Self::Shared)
    }
}

impl Judged {
    pub(super) fn new(
        difference: &Difference,
        allowance: Option<Allowance>,
        message: Option<MessageId>,
        circumstances: &Circumstances,
    ) -> Self {
        let (subject, label) = (difference.subject, circumstances.label(difference));
        let field = match &difference.how {
            How::Field(name) => Some(name),
            _ => circumstances.faulty_field(difference),
        };
        let is_extra = matches!(difference.how, How::Extra(_));
        let (due, left) = match (field, difference.slot) {
            (Some(name), _) => values(difference.field(name), difference.item),
            (None, Some(slot)) => {
                let count = |count: usize, item| format!("{count} × {}", content(item));
                (
                    count(slot.most.max(1), &slot.example),
                    match difference.alike.len() {
                        0 => "nothing".to_owned(),
                        all => count(all, subject),
                    },
                )
            }
            (None, None) => ("nothing".to_owned(), content(subject)),
        };
        let is_passing = is_extra && circumstances.laws.cleared.contains(&subject.collection);
        let wait = match difference.item {
            _ if label == Outcome::Duplicated && !is_passing => Wait::Nothing,
            Some(item) if item.collection.is_outgoing() || item.kind != Kind::Added && is_extra => {
                Wait::Nothing
            }
            _ if difference.slot.is_none() && !is_passing => Wait::Briefly,
            _ if is_extra && !is_passing => Wait::Briefly,
            _ if subject.is_named => Wait::Named,
            _ => Wait::Shared,
        };
        let repeat = difference
            .slot
            .filter(|_| is_extra && subject.collection.is_outgoing());
        let is_whole = is_extra
            || subject.collection.is_outgoing()
            || (subject.kind == Kind::Added && difference.executions.is_none());
        Self {
            effect: effect_name(
                circumstances.setup,
                &subject.collection,
                field.filter(|_| !is_whole),
            ),
            collection: subject.collection.clone(),
            field: field.cloned().filter(|_| !is_measure(subject)),
            message,
            is_named: subject.is_named,
            is_foreign: difference.slot.is_none(),
            label,
            executions: difference
                .executions
                .filter(|_| label != Outcome::Diverged || !is_extra),
            allowance,
            guarantee: circumstances.guarantee(&subject.collection),
            wait,
            repeat: repeat.map(|slot| {
                let is_steady = |name: &&String| {
                    difference
                        .alike
                        .iter()
                        .all(|one| one.field(name).new == subject.field(name).new)
                };
                let varies = |due: &Due| due.is_fresh() || due.holds_id();
                let own = slot
                    .fields
                    .iter()
                    .filter(|(name, due)| *name != "path" && varies(due))
                    .map(|(name, _)| name);
                Repeat {
                    has_key: key_field(circumstances.setup, slot).is_some(),
                    candidates: own
                        .filter(is_steady)
                        .filter_map(|name| Some(name.split_once('.')?.1.to_owned()))
                        .collect(),
                }
            }),
            shown: ShownDifference {
                path: path(subject, field.filter(|_| !is_measure(subject))),
                due,
                left,
                allowance,
            },
        }
    }

    /// The entry of `ignore` that would excuse it, if it may well be bookkeeping.
    pub fn ignore_entry(&self, setup: &Setup) -> Option<String> {
        let entry = match self.field.is_some() && !self.collection.is_outgoing() {
            true => self.path(),
            false => self.collection.name(),
        };
        (setup.declared(&self.collection).is_none() && may_record_handling(&entry)).then_some(entry)
    }

    /// Its effect, with its field.
    pub fn path(&self) -> String {
        match &self.field {
            Some(field) => format!(
                "{}.{}",
                self.collection.name(),
                field.trim_end_matches(ADDED).trim_end_matches('.')
            ),
            None => self.effect.clone(),
        }
    }
}

/// How far each effect has moved, beside how far it should have. No allowance changes that.
pub(super) fn measure(matching: &Matching, circumstances: &Circumstances) -> Vec<EffectStatus> {
    let (setup, mut all) = (
        circumstances.setup,
        Vec::<(Collection, EffectStatus)>::new(),
    );
    for place in matching.places.iter().filter(|place| place.fewest > 0) {
        let (example, items) = (&place.slot.example, &place.items);
        let mut add = |field: Option<&String>, baseline: f64, delta: f64| {
            let name = effect_name(setup, &example.collection, field);
            match all.iter_mut().find(|(_, one)| one.name == name) {
                // A declared number stands for a table of the same name.
                Some((Collection::Measure { .. }, _)) if !is_measure(example) => {}
                // A transfer moves two rows by amounts that would cancel out.
                Some((_, sum)) => {
                    let signs = (sum.baseline.signum(), baseline.signum());
                    let (own, other) = if signs.0 == signs.1 {
                        (1.0, 1.0)
                    } else {
                        signs
                    };
                    (sum.baseline, sum.delta) = (
                        sum.baseline * own + baseline * other,
                        sum.delta * own + delta * other,
                    );
                }
                None if is_ignored(setup, &example.collection, field.map(String::as_str)) => {}
                None => all.push((
                    example.collection.clone(),
                    EffectStatus {
                        name,
                        baseline,
                        delta,
                    },
                )),
            }
        };
        let (due, sign) = (
            place.fewest as f64,
            if example.kind == Kind::Removed {
                -1.0
            } else {
                1.0
            },
        );
        if example.kind != Kind::Updated {
            add(None, sign * due, sign * items.len() as f64 + 0.0);
        }
        for (name, law) in &place.slot.fields {
            let executions = || items.iter().map(|item| law.executions(item.field(name)));
            let is_set = |item: &&&Item| item.field(name).new == law.example.new;
            match law.law() {
                Law::MovesBy(by) if !law.is_fresh() => add(
                    Some(name),
                    by * due * place.messages as f64,
                    times(by * executions().flatten().sum::<f64>(), 1.0),
                ),
                Law::Equals(_) if example.kind == Kind::Updated => {
                    add(Some(name), due, items.iter().filter(is_set).count() as f64)
                }
                Law::Equals(_) if executions().any(|one| one.is_some()) => {
                    add(
                        Some(name),
                        law.example.moved().unwrap_or(0.0) * due,
                        items
                            .iter()
                            .filter_map(|item| item.field(name).moved())
                            .sum(),
                    );
                }
                _ => {}
            }
        }
    }
    let place = |name: &String| setup.effects.iter().position(|one| one.name == *name);
    all.sort_by_key(|(_, one)| place(&one.name).unwrap_or(usize::MAX));
    all.into_iter().map(|(_, one)| one).collect()
}

fn is_measure(item: &Item) -> bool {
    matches!(item.collection, Collection::Measure { .. })
}

fn effect_name(setup: &Setup, collection: &Collection, field: Option<&String>) -> String {
    let field = field.map(|name| name.trim_end_matches(ADDED).trim_end_matches('.'));
    match (setup.declared(collection), collection, field) {
        (Some(effect), ..) => effect.name.clone(),
        (_, Collection::Keys { .. }, Some("value")) | (.., None) => collection.name(),
        (.., Some(field)) => format!("{}.{field}", collection.name()),
    }
}

/// `accounts[$(ENTITY)].cents`, or `psp POST /charges body.amount`.
fn path(item: &Item, field: Option<&String>) -> String {
    let field = |separator| {
        field
            .map(|name| format!("{separator}{name}"))
            .unwrap_or_default()
    };
    match (&item.collection, &item.key) {
        (Collection::Call { to, method, path }, _) => format!("{to} {method} {path}{}", field(" ")),
        (Collection::Keys { to, .. }, Some(key)) => format!("{to}[{key}]{}", field(".")),
        (collection, Some(key)) if item.kind != Kind::Added => {
            format!("{}[{key}]{}", collection.name(), field("."))
        }
        (collection, _) => format!("{}{}", collection.name(), field(".")),
    }
}

/// What was due in a field, and what it has.
fn values((due, field): (&Due, &Field), item: Option<&Item>) -> (String, String) {
    let text = |text: &Option<String>| text.clone().unwrap_or("NULL".into());
    let change = |field: &Field| match field.moved() {
        Some(by) => format!("{:+}", times(by, 1.0)),
        None => format!("{} → {}", text(&field.old), text(&field.new)),
    };
    let example = text(&due.example.new);
    let wanted = match due.law() {
        Law::Untouched if item.is_some_and(|item| item.kind == Kind::Added) => "NULL".into(),
        Law::Untouched => "no change".into(),
        Law::Equals(_) => example,
        Law::MovesBy(_) | Law::Appends(_) => change(&due.example),
        Law::Now(_) => format!("a time that keeps pace with the run, as {example} did"),
        Law::SameAs(paths) => {
            let paths = paths
                .iter()
                .map(|(collection, field)| format!("{}.{field}", collection.name()));
            format!("the same as {}", Vec::from_iter(paths).join(" or "))
        }
        Law::Fresh(_) => format!("a new value like {example}"),
    };
    let left = match item.map(|item| item.kind) {
        None | Some(Kind::Updated) if !field.is_changed() => "no change".into(),
        Some(Kind::Updated) if due.adds_up() || *due.law() == Law::Untouched => change(field),
        _ => text(&field.new),
    };
    (wanted, left)
}

/// A whole item on one line. Headers come last, since they say least.
fn content(item: &Item) -> String {
    const FIELDS: usize = 12;
    let mut fields = Vec::from_iter(
        item.fields
            .iter()
            .filter(|(name, _)| !name.ends_with(ADDED)),
    );
    fields.sort_by_key(|(name, _)| name.starts_with("headers."));
    let pairs = fields
        .into_iter()
        .filter_map(|(name, field)| Some(format!("{name}={}", field.new.as_ref()?)));
    let text = Vec::from_iter(pairs.take(FIELDS)).join(", ");
    match (item.kind, &item.key) {
        (Kind::Deletion, Some(key)) => format!("a deletion of {key}"),
        (Kind::Deletion, None) => "a deletion of everything".into(),
        (Kind::Removed, _) => format!("removed: {text}"),
        _ => text,
    }
}
