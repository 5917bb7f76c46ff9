//! What a run found besides its headline: each distinct bug, what it skipped, and its warnings.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use collider_api::{Cause, Outcome, RunPhase, RunStatus, ScenarioStatus, Verdict, Warning};
use collider_history::{Ending, Entry, Event, History};

use crate::text::{count, listed};

/// How many of the other scenarios that show a bug are named.
const NAMED: usize = 3;

/// Violations with the same cause.
pub struct Bug<'a> {
    /// The one whose diagnosis is given. No other does more harm.
    pub example: &'a ScenarioStatus,
    pub others: Vec<&'a ScenarioStatus>,
    /// Whether the run's own message is that diagnosis.
    pub is_headline: bool,
}

impl Bug<'_> {
    /// `Duplicated: payments`.
    pub fn title(&self) -> String {
        let reason = self.example.reason.as_deref().unwrap_or("Violated");
        match effect(self.example) {
            Some(effect) => format!("{reason}: {effect}"),
            None => reason.to_owned(),
        }
    }

    /// A sentence on the other scenarios, if there are any.
    pub fn also(&self) -> Option<String> {
        let names = self.others.iter().take(NAMED).map(|s| s.name.clone());
        let rest = self.others.len().saturating_sub(NAMED);
        let more = (rest > 0).then(|| format!("{rest} more"));
        (!self.others.is_empty()).then(|| format!("Also seen in {}.", listed(names.chain(more))))
    }
}

/// The sentence that names a cause.
pub fn cause_note(cause: Option<Cause>) -> Option<String> {
    cause.map(|cause| format!("Cause: {cause}."))
}

/// Each distinct bug once: the headline's, and then the others by their harm.
pub fn bugs(status: &RunStatus) -> Vec<Bug<'_>> {
    let is_headline = |scenario: &ScenarioStatus| is_told(status, scenario);
    let mut violations: Vec<_> = (status.scenarios.iter())
        .filter(|scenario| scenario.verdict == Verdict::Violated)
        .collect();
    violations.sort_by_key(|scenario| (!is_headline(scenario), Reverse(scenario.gravity())));
    let mut bugs: Vec<Bug> = Vec::new();
    for scenario in violations {
        match (bugs.iter_mut()).find(|bug| is_same_bug(bug.example, scenario)) {
            Some(bug) => bug.others.push(scenario),
            None => bugs.push(Bug {
                example: scenario,
                others: Vec::new(),
                is_headline: is_headline(scenario),
            }),
        }
    }
    bugs
}

/// Whether the run's message holds this scenario's.
pub fn is_told(status: &RunStatus, scenario: &ScenarioStatus) -> bool {
    (status.message.as_ref().zip(scenario.message.as_ref()))
        .is_some_and(|(whole, own)| whole.contains(own))
}

/// A violation with no known cause, as one from an earlier release, goes by its outcome, effect and fix.
pub fn is_same_bug(one: &ScenarioStatus, other: &ScenarioStatus) -> bool {
    let is_known = one.cause.is_some_and(|cause| cause != Cause::Unexplained);
    one.cause == other.cause && (is_known || likeness(one) == likeness(other))
}

fn likeness(scenario: &ScenarioStatus) -> (Option<Outcome>, Option<&str>, Vec<&str>) {
    (scenario.outcome, effect(scenario), fix(scenario))
}

/// The effect that has gone wrong. Of several, the one that the diagnosis names first.
fn effect(scenario: &ScenarioStatus) -> Option<&str> {
    let message = scenario.message.as_deref().unwrap_or_default();
    (scenario.effects.iter())
        .filter(|_| scenario.outcome != Some(Outcome::Stuck))
        .filter(|effect| effect.delta != effect.baseline || message.starts_with(&effect.name))
        .map(|effect| effect.name.as_str())
        .min_by_key(|name| message.find(name).unwrap_or(usize::MAX))
}

/// A diagnosis tells first what happened in its own scenario, and last how to replay that. What
/// lies between is the same wherever the cause is.
fn fix(scenario: &ScenarioStatus) -> Vec<&str> {
    let message = scenario.message.as_deref().unwrap_or_default();
    // A quoted statement may hold a full stop.
    let prose = message.split('`').step_by(2);
    let mut sentences = prose.flat_map(|piece| piece.split_inclusive(". "));
    sentences.find(|sentence| sentence.ends_with(". "));
    (sentences.filter(|sentence| !sentence.starts_with("Replay it"))).collect()
}

/// How many planned scenarios a finished run did not play, and why.
pub fn skipped(status: &RunStatus, history: Option<&History>) -> Option<String> {
    let left = (status.planned? as usize).saturating_sub(status.played());
    if left == 0 || status.phase != RunPhase::Finished {
        return None;
    }
    // The engine gives a kind up before the judge has weighed whose fault that was.
    let chapters = history.into_iter().flat_map(History::chapters);
    let is_stuck = |entry: &Entry| match &entry.event {
        Event::ScenarioEnded { ending } => matches!(**ending, Ending::Stuck(_)),
        _ => false,
    };
    let tries = chapters.flat_map(History::scenarios);
    let given_up = tries.filter(|(_, entries)| entries.last().is_some_and(is_stuck));
    let stuck: BTreeSet<_> = (status.scenarios.iter())
        .filter(|scenario| scenario.outcome == Some(Outcome::Stuck))
        .map(|scenario| *scenario.faults.last().unwrap_or(&scenario.fault))
        .chain(given_up.map(|(scenario, _)| scenario.last_kind()))
        .collect();
    let mut sandboxes = history.into_iter().flat_map(History::sandboxes);
    let aborted = (sandboxes.find_map(History::why_aborted))
        .map(|finding| format!("the run ended early ({})", finding.reason));
    let stuck = (!stuck.is_empty()).then(|| {
        let kinds = listed(stuck.iter().map(ToString::to_string));
        format!("the consumer did not recover from {kinds}, so no more of that kind were played")
    });
    let causes: Vec<_> = stuck.into_iter().chain(aborted).collect();
    let is_open =
        history.is_none() && (status.scenarios.iter()).any(|s| s.verdict == Verdict::Inconclusive);
    let why = match causes.is_empty() {
        true if is_open => {
            "the run ended early, or the consumer did not recover from a fault".to_owned()
        }
        true => "the run ended early".to_owned(),
        false => causes.join("; "),
    };
    let verb = if left == 1 { "was" } else { "were" };
    let scenarios = count(left, "scenario");
    Some(format!("{scenarios} {verb} skipped: {why}."))
}

/// A warning, with its effect and its scenario unless it names them itself.
pub fn warning(warning: &Warning) -> String {
    let (effect, scenario, message) = (&warning.effect, &warning.scenario, &warning.message);
    let mut text = message.clone();
    if !message.contains(effect) {
        text = format!("{effect}: {text}");
    }
    if !message.contains(scenario) {
        text = format!("{}. First seen in {scenario}.", text.trim_end_matches('.'));
    }
    text
}
