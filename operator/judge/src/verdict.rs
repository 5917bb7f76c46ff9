//! The judge: a history in, a verdict out.

use std::collections::BTreeSet;

use collider_api::{
    EffectStatus, Outcome, Reason, RunPhase, RunStatus, ScenarioStatus, Verdict, Warning,
};

use crate::coverage::{summary, unfinished_search};
use crate::diagnosis::diagnose;
use crate::evidence::Evidence;
use crate::found::{Survey, Traces};
use crate::history::{Ending, Event, Finding, History, MessageId, Try, Unseen};
use crate::ledger::Ledger;
use crate::prediction::{predict, tolerates_duplicates};
use crate::story;
use crate::tally::Tally;
use crate::warnings::{Warnings, blind_query};

/// The verdict on a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// The worst of the scenarios' verdicts; `Verified` only if the run is complete.
    pub verdict: Verdict,
    /// Why, in one word.
    pub reason: String,
    /// Why, for people.
    pub message: String,
    /// Each scenario that was started.
    pub scenarios: Vec<ScenarioStatus>,
    /// The index of [`ScenarioStatus::worst`].
    pub worst: Option<usize>,
    /// What else went wrong.
    pub warnings: Vec<Warning>,
}

/// What a scenario comes to.
pub(crate) struct Assessment {
    pub predicted: BTreeSet<u32>,
    pub observed: f64,
    pub effects: Vec<EffectStatus>,
    pub outcome: Option<Outcome>,
    pub deliveries: u32,
    /// Unless it has passed.
    pub finding: Option<(Verdict, Finding)>,
}

impl Judgement {
    /// The status of the finished run. What a history does not hold, such as the times and the
    /// logs, is that of `progress`.
    pub fn conclude(self, progress: RunStatus) -> RunStatus {
        let mut status = RunStatus {
            phase: RunPhase::Finished,
            verdict: Some(self.verdict),
            reason: Some(self.reason),
            message: Some(self.message),
            scenarios: self.scenarios,
            warnings: self.warnings,
            ..progress
        };
        status.show_worst();
        status
    }
}

/// Judges a whole history.
pub fn judge(history: &History) -> Judgement {
    let (mut scenarios, mut warnings) = (Vec::new(), Warnings::default());
    let (mut found, mut is_whole) = (BTreeSet::new(), true);
    for chapter in history.chapters() {
        let traces = Traces::of(chapter.events());
        let survey = Survey::of(&traces, &chapter.setup);
        warnings.add_chapter(chapter, &survey);
        let before = scenarios.len();
        scenarios.extend(all_evidence(chapter, &survey).filter_map(|evidence| {
            let place = (chapter.setup.chapter.index, evidence.scenario.place);
            Some((place, assess(&evidence, &survey, &mut warnings)?))
        }));
        is_whole &= is_complete(chapter, scenarios.len() - before);
        found.extend(survey.names());
    }
    scenarios.sort_by_key(|(place, _)| *place);
    let scenarios = Vec::from_iter(scenarios.into_iter().map(|(_, status)| status));
    let played: BTreeSet<_> = scenarios.iter().map(|one| &one.name[..]).collect();
    is_whole &= (history.chapters().flat_map(yielded)).all(|name| played.contains(name));
    let warnings = warnings.finish();
    let worst = ScenarioStatus::worst(&scenarios)
        .and_then(|worst| scenarios.iter().position(|s| std::ptr::eq(s, worst)));
    let worst_is = |verdict| worst.filter(|&index| scenarios[index].verdict == verdict);
    let aborted = history.sandboxes().find_map(History::why_aborted).cloned();
    let cite = |index: usize, lead: String| {
        let ScenarioStatus {
            reason, message, ..
        } = scenarios[index].clone();
        (
            reason.unwrap_or_default(),
            lead + &message.unwrap_or_default(),
        )
    };
    let (verdict, (reason, message)) = if let Some(index) = worst_is(Verdict::Violated) {
        (
            Verdict::Violated,
            cite(index, unfinished_search(history).unwrap_or_default()),
        )
    } else if let Some(how) = history.chapters().find_map(lost_with_no_fault) {
        (Verdict::Violated, (Reason::Lost.to_string(), how))
    } else if let Some(finding) = aborted.or_else(|| history.chapters().find_map(unobserved)) {
        (Verdict::Inconclusive, (finding.reason, finding.message))
    } else if let Some(index) = worst_is(Verdict::Inconclusive) {
        (
            Verdict::Inconclusive,
            cite(index, format!("{}: ", scenarios[index].name)),
        )
    } else if let Some(finding) = incomplete(history, is_whole, &scenarios) {
        (Verdict::Inconclusive, (finding.reason, finding.message))
    } else {
        (
            Verdict::Verified,
            (
                Reason::AsPredicted.to_string(),
                summary(history, found, &scenarios, &warnings),
            ),
        )
    };
    Judgement {
        verdict,
        reason,
        message,
        worst,
        scenarios,
        warnings,
    }
}

/// Judges the latest scenario alone, on what has been counted so far. One that is moot has no status.
pub fn judge_latest(history: &History, traces: &Traces) -> Option<ScenarioStatus> {
    let survey = Survey::of(traces, &history.setup);
    latest_evidence(history)
        .and_then(|evidence| assess(&evidence, &survey, &mut Warnings::default()))
}

/// The fewest executions of a message of the latest scenario that would need no explanation.
/// Below that, a runner must give late effects time to arrive.
pub fn fewest_expected(history: &History, message: MessageId) -> u32 {
    latest_evidence(history)
        .filter(|evidence| !evidence.dead_lettered(message))
        .and_then(|evidence| predict(&evidence, Some(message)).first().copied())
        .unwrap_or(0)
}

/// The try that the verdict on the scenario of this name is about.
pub fn deciding_try<'a>(history: &'a History, scenario: &str) -> Option<Try<'a>> {
    let is_named = |tries: &Vec<Try>| tries.iter().any(|(played, _)| played.name == scenario);
    let tries = history.tries().find(is_named)?;
    if let [only] = tries[..] {
        return Some(only);
    }
    let traces = Traces::of(history.events());
    let evidence = decide(history, &Survey::of(&traces, &history.setup), tries)?;
    Some((evidence.scenario, evidence.entries))
}

fn all_evidence<'a>(history: &'a History, survey: &Survey) -> impl Iterator<Item = Evidence<'a>> {
    (history.tries()).filter_map(move |tries| decide(history, survey, tries))
}

/// Of a scenario's tries, the first that is violated decides, or else the last.
fn decide<'a>(
    history: &'a History,
    survey: &Survey,
    mut tries: Vec<Try<'a>>,
) -> Option<Evidence<'a>> {
    let (learned, last) = (history.learned()?, tries.pop()?);
    let mut earlier = (tries.into_iter()).map(|played| Evidence::new(history, learned, played));
    let violated = earlier.find(|evidence| {
        assess(evidence, survey, &mut Warnings::default())
            .is_some_and(|one| one.verdict == Verdict::Violated)
    });
    Some(violated.unwrap_or_else(|| Evidence::new(history, learned, last)))
}

fn latest_evidence(history: &History) -> Option<Evidence<'_>> {
    Some(Evidence::new(
        history,
        history.learned()?,
        history.latest_to_its_end()?,
    ))
}

fn planned(chapter: &History) -> Option<usize> {
    chapter.events().rev().find_map(|event| match event {
        Event::Planned { scenarios } => Some(*scenarios as usize),
        _ => None,
    })
}

fn is_complete(chapter: &History, played: usize) -> bool {
    let finished = chapter.events().any(|event| *event == Event::Finished);
    let accounted = played + yielded(chapter).count();
    finished && planned(chapter) == Some(accounted) && chapter.truncated == 0
}

/// The scenarios that a shard has left to the others.
fn yielded(chapter: &History) -> impl Iterator<Item = &str> {
    chapter.events().filter_map(|event| match event {
        Event::Yielded { scenario } => Some(&scenario[..]),
        _ => None,
    })
}

fn incomplete(history: &History, is_whole: bool, scenarios: &[ScenarioStatus]) -> Option<Finding> {
    if scenarios.is_empty() && planned(history) == Some(0) {
        let text = "no step is common to all fault-free messages, so there was no point to strike";
        return Some(Finding::new(Reason::PointNotFound, text));
    }
    let is_short = |one: &History| one.setup.chapter.index != one.setup.chapter.last;
    (!is_whole || history.sandboxes().any(is_short)).then(|| {
        Finding::new(
            Reason::Interrupted,
            "the history does not show the run's end",
        )
    })
}

/// With no declared effects, a gap in the changes is a gap in the counts.
fn unobserved(history: &History) -> Option<Finding> {
    let mut events = history
        .events()
        .filter(|_| history.setup.effects.is_empty());
    events.find_map(|event| match event {
        Event::Unseen {
            what: Unseen::Changes(why),
        } => Some(Finding::changes_unavailable(why)),
        _ => None,
    })
}

fn lost_with_no_fault(history: &History) -> Option<String> {
    history.events().find_map(|event| {
        let Event::Vanished { message, effect } = event else {
            return None;
        };
        let ledger = Ledger::of(history.events());
        let progress = ledger.progress(*message);
        (progress.settled() && !progress.rejected).then(|| {
            format!(
                "{effect} was lost with no fault at all: the consumer settled several messages \
                 that differ only in their ids, and some took effect and some did not. Check that \
                 its guard tells every two messages apart; an offset does so only with its \
                 partition."
            )
        })
    })
}

fn uncounted(tally: &Tally) -> Option<Finding> {
    let text = "none of the message's effects could be counted";
    (tally.outcome.is_none()).then(|| Finding::new(Reason::NoEffect, text))
}

/// The status of a scenario, unless it is moot.
fn assess(evidence: &Evidence, survey: &Survey, warnings: &mut Warnings) -> Option<ScenarioStatus> {
    let Assessment {
        predicted,
        observed,
        effects,
        outcome,
        deliveries,
        finding,
    } = match evidence.scenario.fault.is_story() {
        true => story::assess(evidence, warnings),
        false => assess_counts(evidence, survey, warnings),
    };
    let (verdict, finding) = finding.unzip();
    let (reason, message) = finding
        .map(|finding| (finding.reason, finding.message))
        .unzip();
    let span = evidence.entries.first().zip(evidence.entries.last());
    (verdict == Some(Verdict::Violated) || !evidence.is_moot()).then(|| ScenarioStatus {
        name: evidence.scenario.name.clone(),
        fault: evidence.scenario.fault,
        faults: evidence.scenario.kinds(),
        at: evidence.scenario.at.clone(),
        predicted: predicted.into_iter().collect(),
        observed,
        effects,
        outcome,
        verdict: verdict.unwrap_or(Verdict::Verified),
        reason,
        message,
        deliveries,
        hits: evidence.struck().len() as u32,
        duration_ms: span.map_or(0, |(first, last)| {
            last.at_us.saturating_sub(first.at_us) / 1000
        }),
    })
}

fn assess_counts(evidence: &Evidence, survey: &Survey, warnings: &mut Warnings) -> Assessment {
    let mut tally_of = |message| {
        let tally = Tally::of(evidence, survey, message);
        warnings.observe(evidence, &tally);
        tally
    };
    let subject = tally_of(evidence.messages.first().copied());
    let others = evidence.messages.iter().skip(1);
    let others: Vec<_> = others.map(|message| tally_of(Some(*message))).collect();
    let stray = others.into_iter().find(|tally| !tally.as_predicted);
    let mut tally = stray.filter(|_| subject.as_predicted).unwrap_or(subject);
    let deliveries = tally
        .message
        .map_or(0, |m| evidence.ledger.progress(m).deliveries);

    let stuck = evidence.is_stuck();
    if stuck {
        tally.outcome = Some(Outcome::Stuck);
    }
    let finding = unplanned_redelivery(evidence, &tally, deliveries);
    let is_off = tally.exceeds() || (!tally.as_predicted && counts_are_final(evidence, &tally));
    let violated = stuck || (finding.is_none() && tally.outcome.is_some() && is_off);
    let finding = if violated {
        let reason = match tally.outcome {
            Some(outcome) if stuck || tally.observed != 1.0 => Reason::of_violation(outcome),
            _ => Reason::NotAsPredicted,
        };
        let diagnosis = diagnose(evidence, survey, &tally);
        Some((Verdict::Violated, Finding::new(reason, diagnosis)))
    } else {
        (finding.or_else(|| evidence.finding()))
            .or_else(|| blind_query(evidence, &tally))
            .or_else(|| uncounted(&tally))
            .map(|finding| (Verdict::Inconclusive, finding))
    };
    Assessment {
        effects: tally.effects(),
        predicted: tally.predicted,
        observed: tally.observed,
        outcome: tally.outcome,
        deliveries,
        finding,
    }
}

/// Too few executions count against the consumer only when nothing more can come. If a redelivery
/// was cancelled, only a message that is missing altogether does.
fn counts_are_final(evidence: &Evidence, tally: &Tally) -> bool {
    let is_weak = evidence.unproven().is_some();
    let lost_for_good = |message: MessageId| {
        let is_missing = tally.counts.iter().any(|c| c.delta == 0.0);
        evidence.ledger.progress(message).settled()
            && !evidence.is_unawaited(message)
            && (is_missing || (is_weak && tally.outcome == Some(Outcome::Partial)))
    };
    evidence.finding().is_none()
        || (evidence.ending() == Some(&Ending::Recovered)
            && tally.message.is_some_and(lost_for_good))
}

/// A consumer that admits to duplicating is not at fault for a redelivery that the scenario did
/// not ask for: a rebalance, say, or a toxic that closed the link.
fn unplanned_redelivery(evidence: &Evidence, tally: &Tally, deliveries: u32) -> Option<Finding> {
    let explained = tally.exceeds()
        && tally.outcome == Some(Outcome::Duplicated)
        && tally.observed <= f64::from(deliveries)
        && deliveries as usize > evidence.hits().len() + 1;
    (explained && tolerates_duplicates(&evidence.history.setup)).then(|| {
        let text = format!(
            "the message was delivered {deliveries} times, more often than the fault accounts for; \
             look for toxics or consumer timeouts that drop the link"
        );
        Finding::new(Reason::UnplannedRedelivery, text)
    })
}
