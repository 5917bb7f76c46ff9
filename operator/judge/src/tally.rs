//! What the counts say of one message.

use std::collections::BTreeSet;

use collider_resources::{EffectStatus, Outcome};

use crate::evidence::Evidence;
use crate::history::MessageId;
use crate::prediction::predict;

/// How many executions a change amounts to, free of the noise of floating-point sums.
pub fn executions(delta: f64, baseline: f64) -> f64 {
    let ratio = (delta / baseline * 1e6).round() / 1e6;
    // Adding zero turns -0 into 0.
    if ratio.is_finite() { ratio + 0.0 } else { 0.0 }
}

/// One message's counts beside its prediction.
pub(crate) struct Tally {
    pub message: Option<MessageId>,
    pub predicted: BTreeSet<u32>,
    /// The effect furthest from the prediction, and its executions.
    pub effect: String,
    pub observed: f64,
    pub outcome: Option<Outcome>,
    pub effects: Vec<EffectStatus>,
    pub as_predicted: bool,
}

impl Tally {
    pub fn of(evidence: &Evidence, message: Option<MessageId>) -> Self {
        let predicted = predict(evidence, message);
        let deltas = message
            .map(|message| evidence.deltas(message))
            .unwrap_or_default();
        let named = evidence
            .history
            .setup
            .effects
            .iter()
            .zip(&evidence.learned.baselines);
        let effects: Vec<_> = (named.zip(deltas))
            .filter_map(|((effect, &baseline), delta)| {
                Some(EffectStatus {
                    name: effect.name.clone(),
                    baseline,
                    delta: delta?,
                })
            })
            .collect();
        let counts: Vec<_> = effects
            .iter()
            .map(|e| executions(e.delta, e.baseline))
            .collect();
        let distance = |count: f64| {
            let gaps = predicted
                .iter()
                .map(|allowed| (count - f64::from(*allowed)).abs());
            (
                gaps.fold(f64::INFINITY, f64::min),
                (count - 1.0).abs(),
                count,
            )
        };
        let furthest = effects.iter().zip(&counts).rev().max_by(|(_, a), (_, b)| {
            distance(**a)
                .partial_cmp(&distance(**b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let (effect, observed) = furthest.map_or((String::new(), 0.0), |(effect, count)| {
            (effect.name.clone(), *count)
        });
        let parked = message.is_some_and(|message| evidence.dead_lettered(message));
        let outcome = furthest.map(|_| outcome(observed, &counts, parked));
        let as_predicted = outcome == Some(Outcome::DeadLettered) || distance(observed).0 == 0.0;
        Self {
            message,
            predicted,
            effect,
            observed,
            outcome,
            effects,
            as_predicted,
        }
    }

    /// More executions than predicted cannot be put down to a scenario that was cut short.
    pub fn exceeds(&self) -> bool {
        self.predicted
            .last()
            .is_some_and(|most| self.observed > f64::from(*most))
    }
}

fn outcome(observed: f64, counts: &[f64], dead_lettered: bool) -> Outcome {
    let uneven = counts.iter().any(|count| *count != observed);
    if observed.fract() != 0.0 || observed < 0.0 {
        Outcome::Partial
    } else if counts.iter().any(|count| *count > 1.0) && observed > 0.0 {
        Outcome::Duplicated
    } else if dead_lettered {
        if uneven {
            Outcome::Partial
        } else {
            Outcome::DeadLettered
        }
    } else if observed == 0.0 {
        Outcome::Lost
    } else {
        Outcome::ExactlyOnce
    }
}
