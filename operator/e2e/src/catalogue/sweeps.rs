//! What the sweep of a wrong consumer must show, and that of a right one.

use anyhow::{Result, ensure};
use collider_api::Outcome::{DeadLettered, ExactlyOnce, Partial, Stuck};
use collider_api::{BrokerKind, FaultKind, ScenarioStatus};

use super::{Bug, Consumer, DEAD_LETTER};
use crate::{Host, Run};

/// Checks that the sweep shows the bug, by the faults that should expose it.
pub async fn finds(host: &impl Host, bug: Bug, broker: BrokerKind) -> Result<()> {
    shown(&host.run(&bug.experiment(broker)).await?, bug)
}

/// Like [`finds`], with only those faults.
pub async fn exposes(host: &impl Host, bug: Bug, broker: BrokerKind) -> Result<()> {
    let experiment = bug.experiment(broker).only(bug.exposed_by);
    shown(&host.run(&experiment).await?, bug)
}

fn shown(run: &Run, bug: Bug) -> Result<()> {
    run.violated()?;
    let Bug {
        outcome,
        effect,
        scenario,
        ..
    } = bug;
    let is_off = |found: &ScenarioStatus| {
        let mut effects = found.effects.iter();
        match outcome {
            Stuck => true,
            // The row is there, and only its state is wrong.
            Partial => found.message.iter().any(|text| text.contains(effect)),
            _ => effects.any(|moved| moved.name == effect && moved.delta != moved.baseline),
        }
    };
    let exposing: Vec<_> = run
        .violations()
        .filter(|found| found.outcome == Some(outcome) && found.name.starts_with(scenario))
        .filter(|found| is_off(found))
        .collect();
    ensure!(
        !exposing.is_empty(),
        "no violation named {scenario}… is {outcome} in {effect}"
    );
    let kinds: Vec<_> = exposing.iter().map(|found| found.fault).collect();
    for kind in bug.exposed_by {
        ensure!(
            kinds.contains(kind),
            "{kind} should end {outcome} in {effect}, but only {kinds:?} did"
        );
    }
    let causes = Vec::from_iter(exposing.iter().filter_map(|found| found.cause));
    ensure!(
        causes.contains(&bug.cause),
        "its causes are {causes:?}, not {}",
        bug.cause
    );
    // A wrong consumer's effect is no bookkeeping, so to ignore it would be bad advice.
    ensure!(
        !run.message().contains("ignore: ["),
        "it offers to ignore the bug"
    );
    Ok(())
}

/// Checks that the sweep passes a right consumer.
pub async fn passes(host: &impl Host, consumer: Consumer, broker: BrokerKind) -> Result<()> {
    passed(&host.run(&consumer.experiment(broker)).await?, consumer)
}

/// Like [`passes`], with only these kinds of fault.
pub async fn withstands(
    host: &impl Host,
    consumer: Consumer,
    kinds: &[FaultKind],
    broker: BrokerKind,
) -> Result<()> {
    let run = host.run(&consumer.experiment(broker).only(kinds)).await?;
    clean(&run, kinds)?;
    took_effect_once(&run, consumer)
}

/// Checks a right consumer's sweep.
pub fn passed(run: &Run, consumer: Consumer) -> Result<()> {
    swept_clean(run)?;
    took_effect_once(run, consumer)
}

fn took_effect_once(run: &Run, consumer: Consumer) -> Result<()> {
    let ends_as = |outcome| {
        run.status
            .scenarios
            .iter()
            .filter(|found| found.outcome == Some(outcome))
            .count()
    };
    let dead = ends_as(DeadLettered);
    ensure!(
        (dead > 0) == (consumer.args == DEAD_LETTER.args),
        "{dead} messages were dead-lettered"
    );
    ensure!(
        ends_as(ExactlyOnce) + dead == run.status.scenarios.len(),
        "not every message took effect once"
    );
    if dead > 0 {
        let mut warnings = run.status.warnings.iter();
        let is_told = warnings.any(|warning| warning.message.contains("dead-letter"));
        ensure!(is_told, "no warning tells of the dead letters");
    }
    if consumer.is_warned {
        return Ok(());
    }
    run.unwarned()
}

/// Checks that a sweep is `Verified`, and left out no kind of fault.
pub fn swept_clean(run: &Run) -> Result<()> {
    clean(run, &FaultKind::SWEEP)
}

fn clean(run: &Run, kinds: &[FaultKind]) -> Result<()> {
    run.verified()?;
    for kind in kinds {
        let mut scenarios = run.status.scenarios.iter();
        ensure!(
            scenarios.any(|scenario| scenario.fault == *kind),
            "the sweep played no {kind}"
        );
    }
    Ok(())
}
