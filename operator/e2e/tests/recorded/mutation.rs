//! No change to what a passing scenario left behind goes unnoticed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use collider_api::Verdict;
use collider_history::{Change, Collection, Event, History, Record};
use collider_judge::{Judgement, judge};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
enum Mutation {
    /// One value becomes another. One that is new in each run, such as an id, becomes null, since
    /// any other would be as right as the first.
    Alter,
    Remove,
    Repeat,
    /// Adds a row to a table that the consumer does not know.
    Invent,
}

struct Pass {
    file: String,
    history: History,
    judgement: Judgement,
    /// Each change that is the last word on its item: its scenario, its entry and its place there.
    left: Vec<(String, usize, usize)>,
}

static PASSES: LazyLock<Result<Vec<Pass>>> = LazyLock::new(|| {
    let files = std::fs::read_dir(crate::FOLDER)?.map(|file| Ok(file?.path()));
    let mut passes = Vec::new();
    for file in files.collect::<Result<BTreeSet<_>>>()? {
        let history = History::decode(&std::fs::read(&file)?)?;
        let judgement = judge(&history);
        if judgement.verdict == Verdict::Verified {
            passes.push(Pass {
                file: file.display().to_string(),
                left: left_behind(&history, &judgement),
                history,
                judgement,
            });
        }
    }
    Ok(passes)
});

fn left_behind(history: &History, judgement: &Judgement) -> Vec<(String, usize, usize)> {
    let mut left = Vec::<(String, usize, usize)>::new();
    let (mut scenario, mut published, mut is_preparing) = (None, Vec::new(), false);
    for (at, event) in history.events().enumerate() {
        match event {
            Event::ScenarioStarted(started) => {
                published.clear();
                left.retain(|(name, ..)| *name != started.name);
                scenario = judgement
                    .scenarios
                    .iter()
                    .find(|one| one.name == started.name);
            }
            Event::Published { message } => published.push(*message),
            Event::ScenarioEnded { .. } => scenario = None,
            Event::Preparing | Event::Prepared => is_preparing = *event == Event::Preparing,
            Event::Sent(sent) if sent.looped => continue,
            _ => {}
        }
        for (index, change) in event.changes().iter().enumerate() {
            // A later scenario may go on with a shared row, which ends nothing.
            left.retain(|(name, at, index)| {
                let earlier = &history.entries[*at].event.changes()[*index];
                let is_shared = earlier.old.is_some() && earlier.messages.is_empty();
                let is_same = |(new, old): (&Record, &Record)| new.digest == old.digest;
                !earlier
                    .new
                    .as_ref()
                    .zip(change.old.as_ref())
                    .is_some_and(is_same)
                    || (is_shared && scenario.is_none_or(|one| one.name != *name))
            });
            let is_own = change.messages.iter().all(|one| published.contains(one));
            let is_left =
                change.new.is_some() && change.new != change.old && is_own && !is_preparing;
            left.extend(
                scenario
                    .filter(|_| is_left)
                    .map(|one| (one.name.clone(), at, index)),
            );
        }
    }
    left
}

/// The JSON pointers of the values in a tree.
fn pointers(tree: &Value, at: String) -> Vec<String> {
    let inner = |(name, value): (String, _)| {
        pointers(
            value,
            format!("{at}/{}", name.replace('~', "~0").replace('/', "~1")),
        )
    };
    match tree {
        Value::Object(all) => all
            .iter()
            .map(|(name, one)| (name.clone(), one))
            .flat_map(inner)
            .collect(),
        Value::Array(all) => all
            .iter()
            .enumerate()
            .map(|(index, one)| (index.to_string(), one))
            .flat_map(inner)
            .collect(),
        _ => vec![at],
    }
}

fn is_time(text: &str) -> bool {
    text.starts_with("20") && text.get(4..5) == Some("-") && text.get(7..8) == Some("-")
}

/// Without such an update, the row has a time of the same scenario all the same.
fn only_sets_a_time(change: &Change) -> bool {
    let [old, new] =
        [&change.old, &change.new].map(|one| one.as_ref().map(Record::value).unwrap_or_default());
    let mut fields = new.as_object().into_iter().flatten();
    fields.all(|(name, value)| old[name] == *value || value.as_str().is_some_and(is_time))
}

fn altered(history: &History, change: &Change, pick: Index) -> Option<(Record, String)> {
    let new = change.new.as_ref()?;
    let mut tree = new.value();
    let pointer = pick.get(&pointers(&tree, String::new())).clone();
    let value = tree.pointer_mut(&pointer)?;
    let read = |record: &Option<Record>| record.as_ref()?.value().pointer(&pointer).cloned();
    let fault_free = history
        .events()
        .take_while(|event| !matches!(event, Event::Learned(_)));
    let alike = fault_free
        .flat_map(Event::changes)
        .filter(|one| one.collection == change.collection);
    let is_usual = alike
        .filter(|one| read(&one.new).as_ref() == Some(value))
        .count()
        > 3;
    let text = value.as_str().map_or(value.to_string(), String::from);
    *value = match text.parse::<i64>() {
        Ok(number) if is_usual || read(&change.old).is_some_and(|old| old != *value) => {
            (number + 1_000_003).to_string().into()
        }
        _ if is_time(&text) => format!("1999{}", &text[4..]).into(),
        _ if is_usual || value.is_null() => "another".into(),
        _ => Value::Null,
    };
    let told = format!("{pointer} from {text} to {value}");
    Some((Record::new(new.digest.clone(), &tree), told))
}

fn check(
    pass: Index,
    change: Index,
    value: Index,
    mutation: Mutation,
) -> Result<(), TestCaseError> {
    let passes = PASSES
        .as_ref()
        .map_err(|error| TestCaseError::fail(error.to_string()))?;
    let pass = pass.get(passes);
    prop_assume!(!pass.left.is_empty());
    let (scenario, at, index) = change.get(&pass.left);
    let mut history = pass.history.clone();
    let mut change = history.entries[*at].event.changes()[*index].clone();
    let mut told = String::new();
    match mutation {
        Mutation::Alter => {
            (change.new, told) = altered(&history, &change, value)
                .map(|(new, told)| (Some(new), told))
                .unwrap_or_default()
        }
        Mutation::Remove => prop_assume!(!only_sets_a_time(&change)),
        Mutation::Repeat => {
            // A row that was there before, or a key, is no more by being written alike again.
            prop_assume!(
                change.old.is_none() && !matches!(change.collection, Collection::Keys { .. })
            );
            change.key = change.key.map(|key| key + "2");
        }
        Mutation::Invent => {
            change = Change {
                new: Some(Record::new("invented".into(), &json!({"cents": "250"}))),
                ..Change::new(Collection::Table {
                    name: "refunds".into(),
                })
            }
        }
    }
    let name = change.collection.place().to_owned();
    let mut entry = history.entries[*at].clone();
    match (mutation, &mut history.entries[*at].event) {
        (Mutation::Alter, Event::Sent(sent)) => sent.change = change,
        (Mutation::Alter, Event::Committed { changes }) => changes[*index] = change,
        (Mutation::Remove, Event::Committed { changes }) => _ = changes.remove(*index),
        (Mutation::Remove, _) => _ = history.entries.remove(*at),
        (Mutation::Repeat, Event::Sent(_)) => history.entries.insert(*at, entry),
        _ => {
            entry.event = Event::Committed {
                changes: vec![change],
            };
            history.entries.insert(*at, entry);
        }
    }

    let judgement = judge(&history);
    // An allowance that covered the effect which is removed has been named too.
    let judgements = [&judgement]
        .into_iter()
        .chain(matches!(mutation, Mutation::Remove).then_some(&pass.judgement));
    let mut shown = judgements
        .filter_map(|one| one.comparisons.get(scenario))
        .flat_map(|one| &one.differences);
    prop_assert!(
        judgement.verdict != Verdict::Verified
            || shown.any(|one| one.allowance.is_some() && one.path.starts_with(&name)),
        "{mutation:?} {name}{told} goes unnoticed in {scenario}, at entry {at} of {}",
        pass.file
    );
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_pass_ends_or_names_an_allowance(
        (pass, change, value) in any::<(Index, Index, Index)>(),
        mutation in prop_oneof![
            5 => Just(Mutation::Alter),
            2 => Just(Mutation::Remove),
            2 => Just(Mutation::Repeat),
            1 => Just(Mutation::Invent),
        ],
    ) {
        check(pass, change, value, mutation)?;
    }
}
