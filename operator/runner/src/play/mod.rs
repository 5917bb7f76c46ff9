//! A run from start to end: provision, learn, play each scenario, count again.

mod counting;
mod faults;
mod learning;
mod messages;
mod provision;
mod recovery;
mod replicas;
mod rig;
mod scenario;
mod spares;
mod stall;

use anyhow::Result;
use collider_judge::{Doubt, Ending, Event, judge_latest, model_summary, plan};
use collider_resources::{Fault, FaultKind, Outcome, Reason, RunPhase, ScenarioStatus, Verdict};

pub use rig::Rig;

use crate::sandbox::report::Report;

/// With a diagnosis each, this many still fit in a run's status.
const MAX_SCENARIOS: usize = 500;
/// How many messages one scenario may spend on coming to its step.
const MAX_TRIES: usize = 4;

/// Plays the whole run. What it finds goes into the history; an error is why it stopped short.
pub async fn run(rig: &mut Rig, report: &Report) -> Result<()> {
    let setup = rig
        .relay
        .read(|state| state.journal.history().setup.clone());
    let model = model_summary(&setup);
    report.update(|status| status.model = model);

    rig.provision().await?;
    report.update(|status| status.phase = RunPhase::Running);
    // The kubelet names the digest up to a second late, which learning fills.
    let learned = rig.learn().await;
    let image_id = rig.consumer_image_id().await;
    report.update(|status| status.image_id = image_id.as_ref().ok().cloned().flatten());
    learned.and(image_id)?;

    let scenarios = plan(&rig.brief.spec.faults, &setup, &rig.learned);
    let planned = scenarios.len() as u32;
    if scenarios.len() > MAX_SCENARIOS {
        let text = format!(
            "faults makes {planned} scenarios of this consumer's steps, and a run plays at most \
             {MAX_SCENARIOS}; spread the fault kinds over several experiments"
        );
        return Err(Doubt::new(Reason::TooManyScenarios, text).into());
    }
    rig.relay.record(Event::Planned { scenarios: planned });
    report.update(|status| status.planned = Some(planned));

    let mut stuck: Vec<FaultKind> = Vec::new();
    let mut logged = false;
    for (index, scenario) in scenarios.iter().enumerate() {
        if stuck.contains(&scenario.fault) {
            continue;
        }
        let entry = scenario
            .entry
            .and_then(|entry| rig.brief.spec.faults.get(entry))
            .cloned();
        let fault = entry.unwrap_or(Fault {
            kind: scenario.fault,
            ..Fault::default()
        });
        let upcoming = scenarios[index + 1..].iter().map(|scenario| scenario.fault);
        rig.spares
            .expect(upcoming.filter(|kind| !stuck.contains(kind)));

        let mut tries = 0;
        let (played, result) = loop {
            let played = rig
                .play(scenario, &fault, ((index + tries) % 2) as u8)
                .await?;
            let result = rig
                .relay
                .read(|state| judge_latest(state.journal.history()));
            tries += 1;
            if tries == MAX_TRIES
                || !played.clean
                || !result.as_ref().is_some_and(took_another_path)
            {
                break (played, result);
            }
        };
        if let Some(result) = result {
            tracing::info!(name = result.name, verdict = %result.verdict, ms = result.duration_ms);
            let violated = result.verdict == Verdict::Violated;
            report.update(|status| status.scenarios.push(result));
            if violated && !std::mem::replace(&mut logged, true) {
                let logs = rig.consumer_logs().await;
                report.update(|status| status.logs = logs);
            }
        }
        if matches!(played.ending, Ending::Stuck(_)) {
            stuck.push(scenario.fault);
        }
        if !played.clean {
            rig.reset().await?;
        }
    }
    rig.flush().await?;
    rig.relay.record(Event::Finished);
    if !logged {
        let logs = rig.consumer_logs().await;
        report.update(|status| status.logs = logs);
    }
    Ok(())
}

/// Whether the message went through unharmed, past the step. A pool that has just made a fresh
/// connection skips its health check, say. Nothing was tested, so another message may be tried.
fn took_another_path(result: &ScenarioStatus) -> bool {
    result.hits == 0
        && result.outcome == Some(Outcome::ExactlyOnce)
        && result.reason.as_deref() == Some("FaultNotFired")
}
