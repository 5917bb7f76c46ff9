//! Each effect's executions for one message, whether it was declared or found.

use collider_api::Guarantee;

use crate::evidence::Evidence;
use crate::found::{Place, Reading, Survey, repeats_finished_work};
use crate::history::{Event, MessageId, Outlet};

/// How many executions a change amounts to, free of the noise of floating-point sums.
pub fn executions(delta: f64, baseline: f64) -> f64 {
    let ratio = (delta / baseline * 1e6).round() / 1e6;
    // Adding zero turns -0 into 0.
    if ratio.is_finite() { ratio + 0.0 } else { 0.0 }
}

/// The same of a declared effect. One that the message leaves alone has only to stay as it is.
pub fn declared_executions(delta: f64, baseline: f64) -> f64 {
    match baseline == 0.0 {
        true => 1.0 + delta.abs(),
        false => executions(delta, baseline),
    }
}

/// One effect that decides the verdict.
#[derive(Clone)]
pub(crate) struct Count {
    pub name: String,
    pub baseline: f64,
    pub delta: f64,
    pub executions: f64,
    pub guarantee: Option<Guarantee>,
    pub source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// The query of the declared effect with this index.
    Query(usize),
    Outlet(Outlet),
    Found(Reading),
}

/// The declared effects or, if there are none, the `found` ones.
pub(crate) fn deciding(
    evidence: &Evidence,
    survey: &Survey,
    message: MessageId,
    found: &[Reading],
) -> Vec<Count> {
    let declared = &evidence.history.setup.effects;
    if declared.is_empty() {
        let count = |reading: &Reading| Count {
            name: reading.name(),
            baseline: reading.baseline,
            delta: reading.delta,
            executions: reading.executions,
            guarantee: None,
            source: Source::Found(reading.clone()),
        };
        return found.iter().map(count).collect();
    }
    let all = declared.iter().zip(&evidence.learned.baselines).enumerate();
    let moves_none = evidence.learned.baselines.iter().all(|one| *one == 0.0);
    let own = all.filter(|(_, (_, baseline))| moves_none || **baseline != 0.0);
    let counts = own.filter_map(|(index, (effect, &baseline))| {
        let delta = standing_delta(evidence, survey, message, index, baseline)?;
        Some(Count {
            name: effect.name.clone(),
            baseline,
            delta,
            executions: declared_executions(delta, baseline),
            guarantee: (moves_none.then_some(Guarantee::ExactlyOnce)).or(effect.guarantee),
            source: (effect.outlet.clone()).map_or(Source::Query(index), Source::Outlet),
        })
    });
    counts.collect()
}

/// The found effects of a message, once its scenario has got as far as counting.
pub(crate) fn found(evidence: &Evidence, survey: &Survey, message: MessageId) -> Vec<Reading> {
    if !evidence.is_counted(message) {
        return Vec::new();
    }
    let mut readings = survey.read(message);
    readings.retain(|one| one.executions >= 1.0 || survey.was_awaited(message, &one.place));
    for reading in &mut readings {
        if matches!(reading.place, Place::Sent { .. })
            && reading.executions > 1.0
            && !repeats_finished_work(evidence, survey, message, &reading.place)
        {
            reading.excuse(
                "got a repeat after an attempt that was cut short or overlapped, which only a \
                 key or an id that stays the same makes harmless",
            );
        }
    }
    readings
}

/// The latest count, which may be from long after the scenario. But Collider's own later messages
/// must not make up for a count that was too high, or too low for all of `timeouts.scenario`.
fn standing_delta(
    evidence: &Evidence,
    survey: &Survey,
    message: MessageId,
    index: usize,
    baseline: f64,
) -> Option<f64> {
    let (mut standing, mut overdue, mut firm) = (None, false, false);
    for at in &survey.traces.trace(message)?.countings {
        match &evidence.history.entries.get(*at)?.event {
            Event::Overdue { .. } => overdue = true,
            Event::Counted { deltas, .. } => {
                let Some(delta) = deltas.get(index).copied().flatten() else {
                    continue;
                };
                let count = executions(delta, baseline);
                let before = executions(standing.unwrap_or_default(), baseline);
                if !firm || count > before.max(1.0) {
                    standing = Some(delta);
                    firm = evidence.history.format > 1 && (count > 1.0 || (overdue && count < 1.0));
                }
            }
            _ => {}
        }
    }
    standing
}
