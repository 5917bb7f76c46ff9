//! What one scenario comes to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use collider_api::{Allowance, EffectStatus, Guarantee, Outcome, Reason};
use collider_history::{Ending, Finding, MessageId};

use crate::effects::{Judged, Oracle, Standing, Wait};
use crate::evidence::Evidence;
use crate::predict::{predict, tolerates_duplicates};

/// A scenario's differences, beside its prediction.
pub(crate) struct Assessment {
    pub standing: Standing,
    /// The difference that says most, among those that count as executions.
    pub worst: Option<Judged>,
    /// The message that it is about, or else the first.
    pub message: Option<MessageId>,
    pub predicted: BTreeSet<u32>,
    pub observed: f64,
    pub outcome: Option<Outcome>,
    pub deliveries: u32,
    pub decision: Decision,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Decision {
    Verified,
    Violated(Reason),
    Inconclusive(Finding),
}

impl Assessment {
    /// `has_loss` says whether an effect of the run has had all its time already, in vain.
    pub fn of(evidence: &Evidence, oracle: &Oracle, has_loss: bool) -> Self {
        let standing = oracle.standing(evidence);
        let is_over = evidence.is_counted()
            && evidence.is_settled()
            && !standing.needs_reversal
            && matches!(
                evidence.ending(),
                Some(Ending::Recovered | Ending::Undecided(_))
            );
        // After the first loss, the others get their time side by side, before the run ends.
        let has_had_time = oracle.is_overdue(evidence) || (has_loss && !evidence.is_deferred());
        // What is there too often is so even if the scenario was cut short.
        let is_certain = |one: &Judged| match one.wait {
            Wait::Nothing if one.label == Outcome::Duplicated && !evidence.is_pair() => true,
            Wait::Nothing | Wait::Briefly => is_over,
            _ => is_over && has_had_time,
        };
        let counted = standing.differences.iter().filter(|one| is_execution(one));
        let rank = |one: &&Judged| {
            let is_declared = evidence.history.setup.declared(&one.collection).is_some();
            let distance = (one.executions.unwrap_or(1.0) - 1.0).abs() * 1e6;
            let is_violation = one.allowance.is_none();
            let is_felt = one.allowance != Some(Allowance::Deduplicated);
            Reverse((
                is_violation && is_certain(one),
                is_violation,
                is_felt,
                gravity(one.label),
                is_declared,
                distance as u64,
            ))
        };
        let worst = counted.clone().min_by_key(rank).cloned();
        let message =
            (worst.as_ref().and_then(|one| one.message)).or(evidence.messages.first().copied());
        let most = counted.filter_map(|one| one.executions).reduce(f64::max);
        let is_parked = (evidence.messages.iter()).any(|one| evidence.dead_lettered(*one));
        let is_known = evidence.is_counted() || worst.as_ref().is_some_and(is_certain);
        let outcome = match worst.as_ref().map(|one| (one.allowance, one.label)) {
            _ if evidence.is_stuck() => Outcome::Stuck,
            Some((None, Outcome::Lost)) if is_parked && !evidence.scenario.workload.is_joint() => {
                Outcome::Partial
            }
            Some(
                (None, label)
                | (Some(Allowance::Guaranteed | Allowance::Unavoidable), label @ Outcome::Duplicated),
            ) => label,
            _ if is_parked => Outcome::DeadLettered,
            Some((Some(Allowance::Guaranteed), label)) => label,
            _ => Outcome::ExactlyOnce,
        };
        let deliveries = |one: &MessageId| evidence.ledger.progress(*one).deliveries;
        let mut this = Self {
            predicted: predict(evidence, message),
            observed: match is_known {
                true => (worst.as_ref().and_then(|one| one.executions))
                    .or(most)
                    .unwrap_or(1.0),
                false => 0.0,
            },
            outcome: (is_known || outcome == Outcome::Stuck).then_some(outcome),
            deliveries: match evidence.scenario.workload.is_joint() {
                true => evidence.messages.iter().map(deliveries).max(),
                false => message.as_ref().map(deliveries),
            }
            .unwrap_or(0),
            decision: Decision::Verified,
            message,
            worst,
            standing,
        };
        let violation = this.worst.as_ref().filter(|one| one.allowance.is_none());
        this.decision = match (this.outcome, evidence.shortfall()) {
            (Some(Outcome::Stuck), _) => Decision::Violated(Reason::of_violation(Outcome::Stuck)),
            _ if let Some(finding) = this.unplanned_redelivery(evidence) => {
                Decision::Inconclusive(finding)
            }
            _ if violation.is_some_and(is_certain) => {
                Decision::Violated(Reason::of_violation(outcome))
            }
            (_, Some(finding)) => Decision::Inconclusive(finding),
            _ if violation.is_some() => {
                let text = "an effect was missing, and the run ended while Collider was still waiting \
                     for it";
                Decision::Inconclusive(Finding::new(Reason::Interrupted, text))
            }
            _ if !is_parked && this.is_better_than_claimed(evidence, oracle) => {
                Decision::Violated(Reason::NotAsPredicted)
            }
            _ => Decision::Verified,
        };
        this.apply_guarantee(evidence, oracle);
        this
    }

    /// How far each effect has moved, for its message and for all.
    pub fn effects(&self) -> Vec<EffectStatus> {
        let own = (self.standing.effects.iter())
            .filter(|(message, _)| message.is_none() || *message == self.message);
        let mut effects: Vec<EffectStatus> = Vec::new();
        for (_, effect) in own {
            if effects.iter().all(|one| one.name != effect.name) {
                effects.push(effect.clone());
            }
        }
        // One that no reference has is not among them.
        if let Some(worst) = self.worst.as_ref().filter(|worst| worst.is_foreign)
            && effects.iter().all(|one| one.name != worst.effect)
        {
            let all = self.standing.differences.iter();
            let foreign = EffectStatus {
                name: worst.effect.clone(),
                baseline: 0.0,
                delta: all.filter(|one| one.effect == worst.effect).count() as f64,
            };
            effects.insert(0, foreign);
        }
        effects
    }

    /// The model rules out a single execution, and no effect has had a number that it allows. A
    /// consumer that admits to duplicates need not make them in every table.
    fn is_better_than_claimed(&self, evidence: &Evidence, oracle: &Oracle) -> bool {
        let is_predicted = |one: &Judged| {
            let mut counts = self.predicted.iter();
            counts.any(|count| one.executions == Some(f64::from(*count)))
        };
        !self.predicted.contains(&1)
            && !self.standing.differences.iter().any(|one| {
                one.allowance == Some(Allowance::Guaranteed)
                    && one.guarantee.is_none()
                    && (is_predicted(one) || one.label == Outcome::Partial)
            })
            && (oracle.effects(evidence.history).iter()).any(|one| one.guarantee.is_none())
    }

    /// A guarantee takes the place of the model's prediction.
    fn apply_guarantee(&mut self, evidence: &Evidence, oracle: &Oracle) {
        let guarantee = match &self.worst {
            Some(worst) => worst.guarantee,
            None if self.predicted.contains(&1) || self.decision != Decision::Verified => None,
            None => (oracle.effects(evidence.history).iter()).find_map(|one| one.guarantee),
        };
        self.predicted = match guarantee {
            Some(Guarantee::ExactlyOnce) => [1].into(),
            Some(Guarantee::AtLeastOnce) => [1, self.observed.ceil().max(1.0) as u32].into(),
            Some(Guarantee::AtMostOnce) => [0, 1].into(),
            None => return,
        };
    }

    /// A consumer that admits to duplicating is not at fault for a redelivery that the scenario did
    /// not ask for: a rebalance, say, or a toxic that closed the link.
    fn unplanned_redelivery(&self, evidence: &Evidence) -> Option<Finding> {
        let is_explained = |one: &Judged| {
            one.label == Outcome::Duplicated
                && one.guarantee.is_none()
                && one.executions <= Some(self.deliveries.into())
        };
        let mut violations = self.standing.violations().peekable();
        (violations.peek().is_some()
            && violations.all(is_explained)
            && self.deliveries as usize > evidence.hits().len() + 1
            && tolerates_duplicates(&evidence.history.setup))
        .then(|| {
            let text = format!(
                "the message was delivered {} times, more often than the fault accounts for; look \
                 for toxics or consumer timeouts that drop the link",
                self.deliveries
            );
            Finding::new(Reason::UnplannedRedelivery, text)
        })
    }
}

/// Whether a difference is about the message's work. The other allowances say that it is not.
fn is_execution(difference: &Judged) -> bool {
    use Allowance::*;
    !matches!(
        difference.allowance,
        Some(Ignored | Background | Bookkeeping | Expires)
    )
}

/// Unfinished work explains whatever else is missing.
fn gravity(label: Outcome) -> Option<usize> {
    let order = [
        Outcome::Diverged,
        Outcome::Lost,
        Outcome::Partial,
        Outcome::Duplicated,
    ];
    order.iter().position(|one| *one == label)
}
