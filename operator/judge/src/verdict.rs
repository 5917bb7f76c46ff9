//! The judge: a history in, a verdict out.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{
    Cause, FaultKind, Outcome, Reason, RunPhase, RunStatus, ScenarioStatus, Verdict, Warning,
};
use collider_history::{Comparison, Event, Finding, History, Try};

use crate::assessment::{Assessment, Decision};
use crate::effects::Oracle;
use crate::evidence::Evidence;
use crate::explain::{
    Warnings, blame_earlier, comparison, diagnose, ignore_hint, lost_with_no_fault, summary,
    wrong_with_no_fault,
};

/// The version of the rules. It goes up whenever they can fail a consumer that they used to pass.
pub const ORACLE: u32 = 1;

/// The verdict on a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// The worst of the scenarios' verdicts; `Verified` only if the run is complete.
    pub verdict: Verdict,
    /// Why, in one word.
    pub reason: String,
    /// How the violation that does most harm came about.
    pub cause: Option<Cause>,
    /// Why, for people.
    pub message: String,
    /// Each scenario that was started.
    pub scenarios: Vec<ScenarioStatus>,
    /// The allowances that were used, and remarks.
    pub warnings: Vec<Warning>,
    /// The differences of each scenario, with their values, for the history to keep.
    pub comparisons: BTreeMap<String, Comparison>,
}

impl Judgement {
    /// The status of the finished run. What a history does not hold, such as the times and the
    /// logs, is that of `progress`.
    pub fn conclude(self, progress: RunStatus) -> RunStatus {
        let mut status = RunStatus {
            phase: RunPhase::Finished,
            verdict: Some(self.verdict),
            reason: Some(self.reason),
            cause: self.cause,
            message: Some(self.message),
            scenarios: self.scenarios,
            warnings: self.warnings,
            oracle: ORACLE,
            ..progress
        };
        status.show_worst();
        status
    }
}

/// Judges a whole history.
pub fn judge(history: &History) -> Judgement {
    let (mut scenarios, mut warnings) = (Vec::new(), Warnings::default());
    let (mut judged, mut is_whole) = (BTreeSet::new(), true);
    let (mut comparisons, mut excusable, mut blind) = (BTreeMap::new(), BTreeSet::new(), None);
    let (mut has_loss, mut moot, mut with_no_fault) = (false, BTreeSet::new(), None);
    for chapter in history.chapters() {
        let oracle = Oracle::of(chapter);
        warnings.add_chapter(chapter, &oracle);
        has_loss |= shows_loss(chapter);
        with_no_fault = with_no_fault.or_else(|| wrong_with_no_fault(chapter, &oracle));
        let mut accounted = 0;
        for tries in chapter.tries() {
            let Some(deciding) = Deciding::among(chapter, &oracle, tries, has_loss) else {
                continue;
            };
            let (evidence, assessment) = (&deciding.evidence, &deciding.assessment);
            let Some(mut status) = deciding.status(&oracle) else {
                accounted += usize::from(!evidence.scenario.is_searched());
                moot.insert(&evidence.scenario.name[..]);
                continue;
            };
            accounted += 1;
            warnings.add_scenario(evidence, assessment);
            comparisons.insert(status.name.clone(), comparison(evidence, assessment));
            excusable.extend(deciding.excusable(&oracle, status.cause));
            if let Some((name, diagnosis)) = blame_earlier(evidence) {
                let earlier = scenarios
                    .iter_mut()
                    .rfind(|(_, one): &&mut (_, ScenarioStatus)| one.name == name);
                if let Some((_, earlier)) = earlier {
                    pass_blame(&mut status, earlier, diagnosis);
                }
            }
            let place = (chapter.setup.chapter.index, evidence.scenario.place);
            scenarios.push((place, status));
        }
        is_whole &= is_complete(chapter, accounted);
        judged.extend(oracle.names(chapter));
        blind = blind
            .or_else(|| oracle.unseen(chapter))
            .or_else(|| unheld(chapter))
            .or_else(|| oracle.unsteady(chapter));
    }
    scenarios.sort_by_key(|(place, _)| *place);
    let scenarios = Vec::from_iter(scenarios.into_iter().map(|(_, status)| status));
    let played: BTreeSet<_> = scenarios.iter().map(|one| &one.name[..]).collect();
    is_whole &= (history.chapters().flat_map(yielded))
        .all(|name| played.contains(name) || moot.contains(name));
    let warnings = warnings.finish();
    let worst = ScenarioStatus::worst(&scenarios);
    let worst_is = |verdict| worst.filter(|one| one.verdict == verdict);
    let aborted = history.sandboxes().find_map(History::why_aborted).cloned();
    let cite = |one: &ScenarioStatus, lead: String| Finding {
        reason: one.reason.clone().unwrap_or_default(),
        message: lead + one.message.as_deref().unwrap_or_default(),
    };
    let mut cause = None;
    let (verdict, finding) = if let Some((found, finding)) = with_no_fault {
        cause = Some(found);
        (Verdict::Violated, finding)
    } else if let Some(worst) = worst_is(Verdict::Violated) {
        cause = worst.cause;
        let mut finding = cite(worst, String::new());
        finding.message += &ignore_hint(&history.setup, excusable);
        (Verdict::Violated, finding)
    } else if let Some((found, how)) = history.chapters().find_map(lost_with_no_fault) {
        cause = Some(found);
        (Verdict::Violated, Finding::new(Reason::Lost, how))
    } else if let Some(finding) = aborted.or(blind) {
        (Verdict::Inconclusive, finding)
    } else if let Some(worst) = worst_is(Verdict::Inconclusive) {
        let lead = format!("{}: ", worst.name);
        (Verdict::Inconclusive, cite(worst, lead))
    } else if let Some(finding) = incomplete(history, is_whole, &scenarios) {
        (Verdict::Inconclusive, finding)
    } else {
        let text = summary(history, judged, (&scenarios, &moot), &warnings);
        (Verdict::Verified, Finding::new(Reason::AsPredicted, text))
    };
    Judgement {
        verdict,
        reason: finding.reason,
        cause,
        message: finding.message,
        scenarios,
        warnings,
        comparisons,
    }
}

/// The violation that the references so far show by themselves. No fault can show more after that, and each would be
/// blamed for it.
pub fn judge_references(history: &History, oracle: &Oracle) -> Option<Finding> {
    wrong_with_no_fault(history, oracle).map(|(_, finding)| finding)
}

/// Judges the latest scenario alone, on what has been counted so far. One that is moot has no status.
pub fn judge_latest(history: &History, oracle: &Oracle, has_loss: bool) -> Option<ScenarioStatus> {
    let tries = vec![history.latest_to_its_end()?];
    Deciding::among(history, oracle, tries, has_loss)?.status(oracle)
}

/// The try that a scenario's verdict is about: the first that is violated, or else the last.
struct Deciding<'a> {
    evidence: Evidence<'a>,
    assessment: Assessment,
    /// Whether a later try has passed.
    has_passed_since: bool,
}

impl<'a> Deciding<'a> {
    fn among(
        history: &'a History,
        oracle: &Oracle,
        tries: Vec<Try<'a>>,
        has_loss: bool,
    ) -> Option<Self> {
        let learned = history.learned()?;
        let mut all = Vec::from_iter(tries.into_iter().map(|played| {
            let evidence = Evidence::new(history, learned, played);
            (Assessment::of(&evidence, oracle, has_loss), evidence)
        }));
        let has_passed_since = all.last()?.0.decision == Decision::Verified;
        let violated = all
            .iter()
            .position(|one| matches!(one.0.decision, Decision::Violated(_)));
        let (assessment, evidence) = all.swap_remove(violated.unwrap_or(all.len() - 1));
        Some(Self {
            evidence,
            assessment,
            has_passed_since,
        })
    }

    /// The entries of `ignore` that are worth offering for its violations. A record of the handling is one
    /// too many, and never missing, and there is another effect beside it that has gone right.
    fn excusable(&self, oracle: &Oracle, cause: Option<Cause>) -> Vec<String> {
        use Cause::{GuardIgnored, RepeatDiffers, RepeatedInRedis, RepeatedWrite, Unexplained};
        let history = self.evidence.history;
        if !matches!(
            cause,
            Some(GuardIgnored | RepeatDiffers | RepeatedInRedis | RepeatedWrite | Unexplained)
        ) {
            return Vec::new();
        }
        let violations = self.assessment.standing.violations();
        let is_right = |name: &String| violations.clone().all(|one| one.effect != *name);
        let has_other = oracle.names(history).iter().any(is_right);
        let spare = violations
            .clone()
            .filter(|one| has_other && one.label != Outcome::Lost);
        spare
            .filter_map(|one| one.ignore_entry(&history.setup))
            .collect()
    }

    /// The scenario's status, unless it is moot.
    fn status(&self, oracle: &Oracle) -> Option<ScenarioStatus> {
        let (evidence, assessment) = (&self.evidence, &self.assessment);
        let mut cause = None;
        let (verdict, finding) = match &assessment.decision {
            Decision::Verified => (Verdict::Verified, None),
            Decision::Inconclusive(_) if evidence.is_moot() => return None,
            Decision::Inconclusive(finding) => (Verdict::Inconclusive, Some(finding.clone())),
            Decision::Violated(reason) => {
                let (found, diagnosis) =
                    diagnose(evidence, oracle, assessment, self.has_passed_since);
                cause = Some(found);
                (Verdict::Violated, Some(Finding::new(*reason, diagnosis)))
            }
        };
        let (reason, message) = finding.map(|one| (one.reason, one.message)).unzip();
        let span = evidence.entries.first().zip(evidence.entries.last());
        let differences = assessment.standing.differences.iter();
        let allowances = differences.filter_map(|one| one.allowance);
        Some(ScenarioStatus {
            name: evidence.scenario.name.clone(),
            fault: evidence.scenario.kind(),
            faults: evidence.scenario.kinds().collect(),
            at: evidence.scenario.at.clone(),
            predicted: assessment.predicted.iter().copied().collect(),
            observed: assessment.observed,
            effects: assessment.effects(),
            allowances: BTreeSet::from_iter(allowances).into_iter().collect(),
            outcome: assessment.outcome,
            verdict,
            reason,
            cause,
            message,
            deliveries: assessment.deliveries,
            hits: evidence.struck().len() as u32,
            duration_ms: span.map_or(0, |(first, last)| {
                last.at_us.saturating_sub(first.at_us) / 1000
            }),
        })
    }
}

/// Gives a stall to the scenario that has left the replica so. The one that met it has shown nothing.
fn pass_blame(
    met: &mut ScenarioStatus,
    earlier: &mut ScenarioStatus,
    (cause, message): (Cause, String),
) {
    if earlier.verdict != Verdict::Violated {
        (earlier.verdict, earlier.outcome) = (Verdict::Violated, Some(Outcome::Stuck));
        earlier.reason = Some(Reason::Stuck.to_string());
        (earlier.cause, earlier.message) = (Some(cause), Some(message));
    }
    (met.verdict, met.outcome, met.cause) = (Verdict::Inconclusive, None, None);
    met.reason = Some(Reason::ConsumerNotReady.to_string());
    met.message = Some(format!(
        "a replica that {} had struck was not subscribed",
        earlier.name
    ));
}

fn shows_loss(chapter: &History) -> bool {
    chapter
        .events()
        .any(|event| matches!(event, Event::Overdue { .. }))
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
        let text = match history.setup.skip.is_empty() {
            true => {
                "no step is common to all fault-free messages, so there was no point at which a \
                 fault could strike"
            }
            false => "spec.skip has left no scenario to play",
        };
        return Some(Finding::new(Reason::PointNotFound, text));
    }
    let is_short = |one: &History| one.setup.chapter.index != one.setup.chapter.last;
    let text = "the history does not show the run's end";
    (!is_whole || history.sandboxes().any(is_short))
        .then(|| Finding::new(Reason::Interrupted, text))
}

/// A race inside one statement shows only while its commit is held.
fn unheld(chapter: &History) -> Option<Finding> {
    let table = chapter.learned()?.unheld.first()?;
    let mut kinds = chapter
        .scenarios()
        .flat_map(|(scenario, _)| scenario.kinds());
    kinds.any(|kind| matches!(kind, FaultKind::Overlap | FaultKind::Race)).then(|| {
        let text = format!(
            "commits to {table} are answered before Collider can hold them, so a race inside one \
             statement could not be tested; leave synchronous_commit on for the test"
        );
        Finding::new(Reason::Unproven, text)
    })
}
