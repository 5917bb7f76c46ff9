//! What a pass says of itself: what was covered, and what was not.

use std::collections::BTreeSet;

use collider_api::{Coverage, FaultKind, Outcome, ScenarioStatus, Warning};

use collider_history::{Event, History, Searched, Setup, Side, Workload};

/// More names than this are only counted.
const NAMED: usize = 8;

pub(crate) fn summary(
    history: &History,
    judged: BTreeSet<String>,
    (scenarios, moot): (&[ScenarioStatus], &BTreeSet<&str>),
    warnings: &[Warning],
) -> String {
    let mode = history.setup.mode;
    let mut text = match scenarios.len() {
        1 => format!("The fault fired and the count was as predicted for {mode}."),
        all if search(history).is_some() => {
            format!("All {all} scenarios ended as predicted for {mode}.")
        }
        all => format!("All {all} faults fired and every count was as predicted for {mode}."),
    };
    let unsafe_outcome = |s: &&ScenarioStatus| s.outcome != Some(Outcome::ExactlyOnce);
    let others = scenarios.iter().filter(unsafe_outcome).count();
    match (others, scenarios.len()) {
        (0, _) => {}
        (_, 1) => text += " The message did not take effect exactly once.",
        _ => text += &format!(" In {others} of them the message did not take effect exactly once."),
    }
    if let Some(Searched {
        faults, coverage, ..
    }) = search(history)
        && let Coverage {
            pruned, left: 0, ..
        } = coverage
    {
        text +=
            &format!(" The search to a depth of {faults} is complete, with {pruned} more pruned.");
    }
    text.extend(unfinished_search(history));
    let gaps = gaps(history, scenarios, moot).join(", ");
    text += &format!(" Judged: {}. Not covered: {gaps}.", list(judged));
    match warnings.len() {
        0 => text,
        1 => text + " There is 1 warning.",
        many => text + &format!(" There are {many} warnings."),
    }
}

/// One entry for all violations that may well be bookkeeping, ready to paste. It follows a replay entry.
pub(crate) fn ignore_hint(setup: &Setup, entries: BTreeSet<String>) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let is_plain = |c: char| c.is_alphanumeric() || "_.-/".contains(c);
    let all = setup.ignore.iter().chain(&entries);
    let quoted = all.map(|entry| match entry.chars().all(is_plain) {
        true => entry.clone(),
        false => serde_json::Value::from(&entry[..]).to_string(),
    });
    let list = Vec::from_iter(quoted).join(", ");
    format!(". If these only record the handling, add `ignore: [{list}]`")
}

/// A sentence, with a space before it, if the search has left scenarios.
fn unfinished_search(history: &History) -> Option<String> {
    let search = search(history).filter(|search| search.coverage.left > 0)?;
    let left = search.coverage.left;
    Some(match search.lacks_room {
        true => format!(
            " The search ended early, because a run can record no more, with {left} left for a smaller message or the next scheduled run."
        ),
        false => format!(
            " The search ended early, with {left} left for a larger search.budget or the next scheduled run."
        ),
    })
}

fn search(history: &History) -> Option<Searched> {
    history.events().rev().find_map(|event| match *event {
        Event::Searched(searched) => Some(searched),
        _ => None,
    })
}

/// The `moot` scenarios are those whose last fault did not strike.
fn gaps(history: &History, scenarios: &[ScenarioStatus], moot: &BTreeSet<&str>) -> Vec<String> {
    let played = |kind: &FaultKind| scenarios.iter().any(|scenario| scenario.fault == *kind);
    let unplayed = FaultKind::ALL.iter().filter(|kind| !played(kind));
    let mut gaps: Vec<_> = unplayed.map(FaultKind::to_string).collect();
    let plans = history
        .chapters()
        .flat_map(History::scenarios)
        .map(|(plan, _)| plan);
    let plans = Vec::from_iter(plans.filter(|plan| !moot.contains(&plan.name[..])));
    if !plans
        .iter()
        .any(|plan| plan.point().is_some_and(|(_, side)| side == Side::During))
    {
        gaps.push("a race inside one statement".into());
    }
    if !plans
        .iter()
        .any(|plan| matches!(plan.workload, Workload::Batch { .. }))
    {
        gaps.push("a fault inside a batch".into());
    }
    let most = scenarios.iter().map(|scenario| scenario.faults.len()).max();
    gaps.push(match most.unwrap_or(0) {
        ..=1 => "two faults at once".into(),
        most => format!("more than {most} faults at once"),
    });
    let is_called = |name: &str| {
        let mut events = history.chapters().flat_map(History::events);
        events.any(|event| event.called() == Some(name))
    };
    let unused = history
        .setup
        .stubs
        .iter()
        .filter(|stub| !is_called(&stub.name));
    gaps.extend(unused.map(|stub| format!("the stub {} (no message called it)", stub.name)));
    if history.setup.unsealed {
        gaps.push("whatever the consumer did outside the run, which was not sealed".into());
    }
    if let Some(first) = moot.first() {
        gaps.push(match moot.len() {
            1 => format!("{first} (its step did not come)"),
            all => format!("{first} and {} more whose step did not come", all - 1),
        });
    }
    if !history.setup.skip.is_empty() {
        gaps.push(format!(
            "what skip lists ({})",
            history.setup.skip.join(", ")
        ));
    }
    if !history.setup.ignore.is_empty() {
        gaps.push("what ignore lists".into());
    }
    gaps
}

fn list(names: BTreeSet<String>) -> String {
    let more = names.len().saturating_sub(NAMED);
    let text = Vec::from_iter(names.into_iter().take(NAMED)).join(", ");
    match more {
        0 => text,
        _ => format!("{text} and {more} more"),
    }
}
