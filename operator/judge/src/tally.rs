//! What the counts say of one message.

use std::collections::BTreeSet;

use collider_api::{EffectStatus, Guarantee, Outcome};

use crate::counts::{self, Count, Source};
use crate::evidence::Evidence;
use crate::found::{Place, Reading, Shape, Survey};
use crate::history::MessageId;
use crate::prediction::predict;

/// One message's counts beside its prediction.
pub(crate) struct Tally {
    pub message: Option<MessageId>,
    pub predicted: BTreeSet<u32>,
    /// The effect furthest from the prediction, and its executions.
    pub effect: String,
    pub observed: f64,
    pub source: Option<Source>,
    pub outcome: Option<Outcome>,
    pub counts: Vec<Count>,
    /// The found effects, whether or not they decide.
    pub found: Vec<Reading>,
    pub as_predicted: bool,
}

impl Tally {
    pub fn of(evidence: &Evidence, survey: &Survey, message: Option<MessageId>) -> Self {
        let mut predicted = predict(evidence, message);
        let found = message.map_or(Vec::new(), |m| counts::found(evidence, survey, m));
        let counts = message.map_or(Vec::new(), |m| {
            counts::deciding(evidence, survey, m, &found)
        });
        let parked = message.is_some_and(|message| evidence.dead_lettered(message));
        let gap = |count: f64| {
            let gaps = (predicted.iter()).map(|allowed| (count - f64::from(*allowed)).abs());
            gaps.fold(f64::INFINITY, f64::min)
        };
        // A consumer that admits to duplicates need not make them in every table.
        let keeps_its_word = (counts.iter())
            .any(|count| gap(counts::executions(count.delta, count.baseline)) == 0.0);
        let distance = |count: &Count| match (count.guarantee, count.executions) {
            (Some(Guarantee::ExactlyOnce), n) => (n - 1.0).abs(),
            (Some(Guarantee::AtLeastOnce), n) => (1.0 - n).max(0.0),
            (Some(Guarantee::AtMostOnce), n) => (n - 1.0).max(-n).max(0.0),
            (None, n) if !matches!(count.source, Source::Found(_)) => gap(n),
            (None, 1.0) if keeps_its_word => 0.0,
            (None, n) if n < 1.0 && predicted.contains(&0) => 0.0,
            (None, n) => gap(n),
        };
        let rank = |count: &Count| {
            let (distance, n) = (distance(count), count.executions);
            // Unfinished work explains whatever else is missing.
            let explains = distance > 0.0 && is_unfinished(count);
            let duplicated = distance > 0.0 && n > 1.0 && matches!(count.source, Source::Found(_));
            (duplicated, explains, distance, (n - 1.0).abs(), n)
        };
        let furthest = (counts.iter().rev())
            .max_by(|a, b| (rank(a).partial_cmp(&rank(b))).unwrap_or(std::cmp::Ordering::Equal));
        let outcome = furthest.map(|furthest| outcome(furthest, &counts, parked));
        let as_predicted =
            outcome == Some(Outcome::DeadLettered) || furthest.map_or(gap(0.0), distance) == 0.0;
        let observed = furthest.map_or(0.0, |count| count.executions);
        if let Some(guarantee) = furthest.and_then(|count| count.guarantee) {
            predicted = match guarantee {
                Guarantee::ExactlyOnce => [1].into(),
                Guarantee::AtLeastOnce => [1, observed.ceil().max(1.0) as u32].into(),
                Guarantee::AtMostOnce => [0, 1].into(),
            };
        }
        Self {
            message,
            predicted,
            effect: furthest.map(|count| count.name.clone()).unwrap_or_default(),
            observed,
            source: furthest.map(|count| count.source.clone()),
            outcome,
            counts,
            found,
            as_predicted,
        }
    }

    /// More executions than predicted cannot be put down to a scenario that was cut short.
    pub fn exceeds(&self) -> bool {
        self.predicted
            .last()
            .is_some_and(|most| self.observed > f64::from(*most))
    }

    /// The counts as a status lists them: one for each name.
    pub fn effects(&self) -> Vec<EffectStatus> {
        let mut effects: Vec<EffectStatus> = Vec::new();
        for count in &self.counts {
            match effects.iter_mut().find(|effect| effect.name == count.name) {
                Some(effect) => {
                    effect.baseline += count.baseline;
                    effect.delta += count.delta;
                }
                None => effects.push(EffectStatus {
                    name: count.name.clone(),
                    baseline: count.baseline,
                    delta: count.delta,
                }),
            }
        }
        effects
    }
}

fn is_unfinished(count: &Count) -> bool {
    matches!(&count.source, Source::Found(found) if matches!(found.shape, Shape::Unfinished(_)))
}

fn outcome(furthest: &Count, counts: &[Count], dead_lettered: bool) -> Outcome {
    let observed = furthest.executions;
    let (is_query, is_amount) = match &furthest.source {
        Source::Query(_) => (true, true),
        Source::Outlet(_) => (false, false),
        Source::Found(found) => (false, matches!(found.place, Place::Number { .. })),
    };
    // What is found, or sent before the failure, may well be left of a message that was set aside.
    let mut queries = (counts.iter()).filter(|count| matches!(count.source, Source::Query(_)));
    if dead_lettered && !is_query && observed <= 1.0 {
        Outcome::DeadLettered
    } else if observed < 0.0 || (observed.fract() != 0.0 && (is_amount || observed < 1.0)) {
        Outcome::Partial
    } else if counts.iter().any(|count| count.executions > 1.0) && observed > 0.0 {
        Outcome::Duplicated
    } else if dead_lettered {
        match queries.any(|count| count.executions != observed) {
            true => Outcome::Partial,
            false => Outcome::DeadLettered,
        }
    } else if observed == 0.0 {
        Outcome::Lost
    } else {
        Outcome::ExactlyOnce
    }
}
