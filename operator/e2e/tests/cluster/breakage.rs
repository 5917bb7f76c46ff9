//! A part of the sandbox that fails is named, and is never held against the consumer.

use anyhow::{Result, ensure};
use collider_api::Verdict;
use collider_e2e::{Experiment, Namespace, Process, Progress, Run};
use serde_json::json;

use crate::subjects::*;

/// A pod's role, one of its containers, and what a message calls that.
type Part = (&'static str, &'static str, &'static str);

const RUNNER: Part = ("runner", "runner", "runner");
const BROKER: Part = ("broker", "broker", "broker");
const DATABASE: Part = ("database", "database", "database");
const SIDECAR: Part = ("consumer", "toxiproxy", "Toxiproxy");

/// Keeps a message in the consumer's hands nearly all the time, for about a minute.
fn busy(behaviour: &str, fault: &str) -> Experiment {
    small(&format!("{behaviour} --work 300ms --work-at before-store"))
        .hits(json!({"kind": fault, "at": "BeforeAck"}), 64)
        .set("timeouts.scenario", "10s")
}

async fn strike(
    namespace: &Namespace,
    experiment: Experiment,
    (role, container, _): Part,
    signal: &str,
) -> Result<Run> {
    let payments = Progress::start(namespace, &experiment).await?;
    // Learning replaces the consumer's pod, so it is looked up only after that.
    payments.mid_run(1).await?;
    let process = Process::of(&namespace.pod(role).await?, container).await?;
    process.signal(signal).await?;
    let (run, status) = payments.finished(1).await?;
    println!("{:?}: {}", run.status.reason, run.message());
    ensure!(status.verdict == run.status.verdict);
    payments.keeps_only_results().await?;
    Ok(run)
}

async fn is_named(namespace: &Namespace, part: Part, signal: &str, fault: &str) -> Result<()> {
    let run = strike(namespace, busy(SOUND, fault), part, signal).await?;
    ensure!(
        run.status.verdict == Some(Verdict::Inconclusive),
        "expected Inconclusive"
    );
    ensure!(run.message().contains(part.2), "{} is not named", part.2);
    Ok(())
}

async fn violation_survives(namespace: &Namespace, part: Part) -> Result<()> {
    let run = strike(namespace, busy(FAULTY, "Disconnect"), part, "KILL").await?;
    ensure!(run.status.scenarios.len() < 64, "the run was not cut short");
    duplicated(&run)
}

cases! {
    a_killed_runner => is_named(RUNNER, "KILL", "Disconnect");
    a_killed_broker => is_named(BROKER, "KILL", "Disconnect");
    a_killed_database => is_named(DATABASE, "KILL", "Disconnect");
    a_killed_sidecar => is_named(SIDECAR, "KILL", "Disconnect");
    a_hung_sidecar => is_named(SIDECAR, "STOP", "Disconnect");
    a_violation_outlives_the_runner => violation_survives(RUNNER);
}

mod full {
    use super::*;

    // DuplicatePublish gives the sidecar no orders, so only the consumer's silence shows a failure.
    cases! {
        a_sidecar_that_hangs_between_orders => is_named(SIDECAR, "STOP", "DuplicatePublish");
        a_sidecar_that_is_killed_between_orders => is_named(SIDECAR, "KILL", "DuplicatePublish");
        a_hung_broker => is_named(BROKER, "STOP", "DuplicatePublish");
        a_violation_outlives_the_database => violation_survives(DATABASE);
    }
}
