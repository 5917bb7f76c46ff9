//! Judges a scenario of several messages by the state that they leave. The oracle is the consumer
//! itself, on the same story with no fault.

mod comparison;
mod oracle;
mod state;
mod telling;

use std::collections::BTreeSet;

use collider_api::{EffectStatus, FaultKind, Outcome, Reason, Verdict};

use crate::counts::executions;
use crate::diagnosis::GUARD;
use crate::evidence::Evidence;
use crate::history::{Ending, Finding, Rehearsal};
use crate::prediction::predict;
use crate::proof::Playing;
use crate::stall_diagnosis::stuck;
use crate::verdict::Assessment;
use crate::warnings::Warnings;
pub(crate) use comparison::compare;
pub use oracle::rehearsal_for;
use oracle::{Difference, Oracle, rehearsals};
use state::{Aspect, State};

/// How the state of the story that is being played stands to the one that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// No wait can change its verdict.
    Final,
    /// Work that is yet to come may bring it there.
    Short,
    /// It is a race, and cannot be judged until the story has been rehearsed in the other order.
    NeedsReversal,
}

impl Playing<'_> {
    /// How its story stands.
    pub fn standing(&self) -> Standing {
        let Some(end) = End::of(&self.0) else {
            return Standing::Final;
        };
        match end.worst() {
            _ if end.needs_reversal() => Standing::NeedsReversal,
            Some((outcome @ (Outcome::Lost | Outcome::Diverged), one))
                if !end.is_allowed(outcome, one) =>
            {
                Standing::Short
            }
            _ => Standing::Final,
        }
    }
}

/// How a scenario's story has ended.
struct End<'a, 'e> {
    evidence: &'e Evidence<'a>,
    oracle: Oracle<'a>,
    seen: State,
    differences: Vec<Difference>,
    predicted: BTreeSet<u32>,
}

pub(crate) fn assess(evidence: &Evidence, warnings: &mut Warnings) -> Assessment {
    let end = End::of(evidence);
    let mut assessment = Assessment {
        predicted: prediction(evidence),
        observed: 1.0,
        effects: end.as_ref().map(End::effects).unwrap_or_default(),
        outcome: None,
        deliveries: (evidence.messages.iter())
            .map(|one| evidence.ledger.progress(*one).deliveries)
            .max()
            .unwrap_or(0),
        finding: None,
    };
    let violation = |outcome, text: String| {
        let text = format!(
            "{text} Replay it with the faults entry {}",
            evidence.scenario.replay
        );
        Some((
            Verdict::Violated,
            Finding::new(Reason::of_violation(outcome), text),
        ))
    };
    if let Some(Ending::Stuck(how)) = evidence.ending().filter(|_| evidence.is_stuck()) {
        let (finding, fix) = stuck(evidence, how);
        assessment.outcome = Some(Outcome::Stuck);
        assessment.finding = violation(Outcome::Stuck, format!("{finding}. {fix}."));
        return assessment;
    }
    let finding = evidence.finding().or_else(|| end.as_ref()?.finding());
    assessment.finding = finding.map(|finding| (Verdict::Inconclusive, finding));
    let Some(end) = end.filter(|end| !end.needs_reversal()) else {
        let text = "the history does not show how the story ends with no fault";
        (assessment.finding).get_or_insert((
            Verdict::Inconclusive,
            Finding::new(Reason::Interrupted, text),
        ));
        return assessment;
    };
    let is_settled = |one: &u32| evidence.ledger.progress(*one).settled();
    let is_over =
        evidence.ending() == Some(&Ending::Recovered) && evidence.messages.iter().all(is_settled);
    assessment.outcome = Some(Outcome::ExactlyOnce).filter(|_| is_over);
    if let Some((outcome, difference)) = end.worst().filter(|_| is_over) {
        assessment.outcome = Some(outcome);
        assessment.observed = difference.share().unwrap_or(0.0);
        if !end.is_allowed(outcome, difference) {
            assessment.finding = violation(outcome, end.diagnose(outcome, difference));
            return assessment;
        } else if outcome == Outcome::DeadLettered {
            assessment.observed = 0.0;
            warnings.dead_letter(evidence);
        } else {
            (assessment.outcome, assessment.observed) = (Some(Outcome::Duplicated), 2.0);
        }
    }
    for difference in end
        .differences
        .iter()
        .filter(|_| assessment.outcome == Some(Outcome::ExactlyOnce))
    {
        let name = difference.aspect.name(&evidence.history.setup);
        let text = format!(
            "{name} differs from what the story leaves with no fault; count it in effects to have \
             that judged, or list it in ignore"
        );
        warnings.add(&name, &evidence.scenario.name, text);
    }
    assessment
}

/// A consumer that admits to duplicates need not make them.
fn prediction(evidence: &Evidence) -> BTreeSet<u32> {
    let mut counts = predict(evidence, evidence.messages.first().copied());
    counts.insert(1);
    counts
}

impl<'a, 'e> End<'a, 'e> {
    fn of(evidence: &'e Evidence<'a>) -> Option<Self> {
        let oracle = Oracle::of(evidence)?;
        let seen = oracle.read(evidence);
        Some(Self {
            differences: oracle.differences(&seen),
            predicted: prediction(evidence),
            evidence,
            oracle,
            seen,
        })
    }

    fn kind(&self) -> FaultKind {
        self.evidence.scenario.fault
    }

    fn needs_reversal(&self) -> bool {
        self.kind() == FaultKind::Race
            && !self.differences.is_empty()
            && rehearsals(self.evidence.history, Rehearsal::Reversed)
                .next()
                .is_none()
    }

    /// Why agreement would prove nothing.
    fn finding(&self) -> Option<Finding> {
        let setup = &self.evidence.history.setup;
        let (steady, unsteady): (Vec<_>, Vec<_>) = (self.oracle.usual[1].keys())
            .partition(|one| self.oracle.steadiness(one) != (false, false));
        let declared = unsteady
            .iter()
            .find(|one| matches!(one, Aspect::Declared { .. }));
        let name = declared
            .map(|one| one.name(setup))
            .or(steady.is_empty().then(|| "its state".into()))?;
        let text = format!(
            "the story was played twice with no fault, and {name} did not end the same; put \
             $(ENTITY) in the messages and in the queries, so that each story starts afresh"
        );
        Some(Finding::new(Reason::UnstableBaseline, text))
    }

    /// The difference that says most, and what it amounts to.
    fn worst(&self) -> Option<(Outcome, &Difference)> {
        let deciding = self.differences.iter().filter(|one| one.decides);
        let order = [
            Outcome::Duplicated,
            Outcome::Lost,
            Outcome::Diverged,
            Outcome::DeadLettered,
        ];
        (deciding.map(|one| (self.outcome(one), one))).min_by_key(|(outcome, one)| {
            (
                self.is_allowed(*outcome, one),
                order.iter().position(|known| known == outcome),
            )
        })
    }

    fn outcome(&self, difference: &Difference) -> Outcome {
        let (kind, aspect) = (self.kind(), &difference.aspect);
        let is_tally =
            kind == FaultKind::Burst || matches!(aspect, Aspect::Rows { .. } | Aspect::Sent(_));
        match difference.share() {
            Some(1.0..) if self.has_copy() && (is_tally || self.is_first_again(difference)) => {
                Outcome::Duplicated
            }
            _ if self.is_parked(aspect) => Outcome::DeadLettered,
            _ if kind == FaultKind::Replay => Outcome::Diverged,
            Some(0.0) => Outcome::Lost,
            Some(..1.0) if is_tally => Outcome::Lost,
            _ => Outcome::Diverged,
        }
    }

    fn has_copy(&self) -> bool {
        matches!(self.kind(), FaultKind::Replay | FaultKind::Burst)
    }

    /// Whether there is just as much too much as the first message adds.
    fn is_first_again(
        &self,
        Difference {
            aspect,
            expected,
            seen,
            ..
        }: &Difference,
    ) -> bool {
        let first = match aspect {
            Aspect::Declared { index, .. } => self.evidence.learned.baselines.get(*index).copied(),
            _ => self.oracle.opening.get(aspect).and_then(|fact| fact.amount),
        };
        let surplus = seen
            .amount
            .zip(expected.amount)
            .map(|(seen, due)| seen - due);
        surplus
            .zip(first)
            .is_some_and(|(surplus, first)| executions(surplus, first) == 1.0)
    }

    /// Whether a message that an aspect may be about was dead-lettered. In a replay that is the copy.
    fn is_parked(&self, aspect: &Aspect) -> bool {
        let in_order: BTreeSet<_> = self.evidence.messages.iter().collect();
        let place = aspect.place().filter(|_| self.kind() == FaultKind::Burst);
        let mut all = in_order.into_iter().enumerate();
        self.kind() != FaultKind::Replay
            && all.any(|(index, one)| {
                place.is_none_or(|place| place == index) && self.evidence.dead_lettered(*one)
            })
    }

    fn is_allowed(&self, outcome: Outcome, difference: &Difference) -> bool {
        let admits_repeats = self.has_copy()
            && self.predicted.last() > Some(&1)
            && self.oracle.guarantee(&difference.aspect).is_none();
        match outcome {
            Outcome::DeadLettered => true,
            Outcome::Duplicated | Outcome::Diverged => admits_repeats,
            _ => false,
        }
    }

    /// One for each name: its worst difference, or else its sum.
    fn effects(&self) -> Vec<EffectStatus> {
        let setup = &self.evidence.history.setup;
        let mut effects: Vec<EffectStatus> = Vec::new();
        let amount = |state: &State, aspect| state.get(aspect).and_then(|fact| fact.amount);
        for aspect in self.oracle.usual[1]
            .keys()
            .filter(|one| self.oracle.steadiness(one).0)
        {
            let name = aspect.name(setup);
            let [baseline, delta] =
                [&self.oracle.usual[1], &self.seen].map(|one| amount(one, aspect).unwrap_or(0.0));
            match (
                effects.iter_mut().find(|effect| effect.name == name),
                aspect,
            ) {
                (Some(sum), Aspect::Rows { .. }) => {
                    (sum.baseline, sum.delta) = (sum.baseline + baseline, sum.delta + delta)
                }
                (None, _)
                    if setup.effects.is_empty() != matches!(aspect, Aspect::Declared { .. }) =>
                {
                    effects.push(EffectStatus {
                        name,
                        baseline,
                        delta,
                    });
                }
                _ => {}
            }
        }
        if let Some((_, worst)) = self.worst() {
            let name = worst.aspect.name(setup);
            effects.retain(|effect| effect.name != name);
            let (baseline, delta) = (
                worst.expected.amount.unwrap_or(1.0),
                worst.seen.amount.unwrap_or(0.0),
            );
            effects.insert(
                0,
                EffectStatus {
                    name,
                    baseline,
                    delta,
                },
            );
        }
        effects
    }

    fn diagnose(&self, outcome: Outcome, difference: &Difference) -> String {
        let name = difference.aspect.name(&self.evidence.history.setup);
        let is_own = self.kind() == FaultKind::Burst && difference.aspect.place().is_some();
        let whose = if is_own {
            " for one of the messages"
        } else {
            ""
        };
        let how = match (
            difference.expected.amount,
            difference.seen.amount.unwrap_or(0.0),
        ) {
            (Some(due), seen) => {
                format!("changed by {seen:+}{whose}, and with no fault it changes by {due:+}")
            }
            _ => "ended with another value than it does with no fault".to_owned(),
        };
        let fix = match (self.kind(), outcome) {
            (_, Outcome::Duplicated) => GUARD,
            (FaultKind::Replay, _) => {
                "Write only where the row is older than the message, or record each message's id"
            }
            _ if is_own => "Skip only the duplicate, and not the batch that it came in",
            (FaultKind::Race | FaultKind::Burst, _) => {
                "Let the database do the sum, lock the row before reading it, or write only where its version is unchanged"
            }
            _ => {
                "Hand back or keep a message that comes before its turn, and compare versions when writing"
            }
        };
        let excuse = match difference.aspect {
            Aspect::Declared { .. } => String::new(),
            _ => format!(" If it is no effect, add `ignore: [{name}]`."),
        };
        format!("{name} {how}: {}. {fix}.{excuse}", self.evidence.clause())
    }
}
