//! `parallelism` and `failFast` change how soon a run has its verdict, and nothing else.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::FaultKind::{Crash, Disconnect, Overlap};
use collider_api::Verdict;

use super::FAULTY;
use crate::{Experiment, Host, Run};

/// Some of its scenarios are violated, and most are not.
pub fn partly_violated() -> Experiment {
    Experiment::reference(Nats, FAULTY).only(&[Disconnect, Crash, Overlap])
}

/// Each scenario's name and verdict, in the order of the status.
pub fn verdicts(run: &Run) -> Vec<(&str, Verdict)> {
    let all = run.status.scenarios.iter();
    all.map(|one| (&one.name[..], one.verdict)).collect()
}

/// Checks that shards say what one sandbox says. Returns their run.
pub async fn shards_agree(host: &impl Host, experiment: Experiment, shards: u32) -> Result<Run> {
    let one = host.run(&experiment).await?;
    let several = host.run(&experiment.set("parallelism", shards)).await?;
    let [expected, found] = [&one, &several].map(|run| {
        let status = &run.status;
        (
            status.verdict,
            &status.reason,
            status.planned,
            verdicts(run),
        )
    });
    ensure!(found == expected, "{found:?} is not {expected:?}");
    Ok(several)
}

/// Checks a run of [`partly_violated`] that was to end at its first violation.
pub fn failed_fast(run: &Run) -> Result<()> {
    run.ended(Verdict::Violated, "Duplicated")?;
    let played = verdicts(run);
    ensure!(
        played.len() == 1 && run.status.planned > Some(10),
        "it played {played:?}"
    );
    Ok(())
}
