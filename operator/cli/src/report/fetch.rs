//! Reads a report's material from the cluster.

use anyhow::{Context, Result, bail};
use collider_api::{CollisionExperiment, CollisionRun};
use kube::ResourceExt;

use super::{Report, summary::PastRun};
use crate::cluster::{Cluster, explain, owner};

/// The report of `NAME`, `run/NAME` or `experiment/NAME`.
pub async fn fetch(cluster: &Cluster, reference: &str) -> Result<Report> {
    let (kind, name) = reference.split_once('/').unwrap_or(("", reference));
    let kind = kind.to_lowercase();
    let (what, experiments, runs) =
        match kind.trim_end_matches(".collider.dev").trim_end_matches('s') {
            "" => ("experiment or run", true, true),
            "experiment" | "cexp" | "collisionexperiment" => ("experiment", true, false),
            "run" | "crun" | "collisionrun" => ("run", false, true),
            _ => bail!("{reference} is not NAME, run/NAME or experiment/NAME; for a file, use -f"),
        };
    if experiments && let Some(experiment) = (cluster.api().get_opt(name).await).map_err(explain)? {
        let runs = cluster
            .runs(name, CollisionExperiment::uid(&experiment).as_deref())
            .await;
        let runs = runs.map_err(explain)?;
        return assemble(cluster, behind_verdict(&experiment, &runs)?.clone(), &runs).await;
    }
    if runs
        && let Some(run) = (cluster.api::<CollisionRun>().get_opt(name).await).map_err(explain)?
    {
        let runs = cluster.runs(&run.spec.experiment, owner(&run)).await;
        return assemble(cluster, run, &runs.map_err(explain)?).await;
    }
    let namespace = &cluster.namespace;
    bail!("there is no {what} {name} in the namespace {namespace}")
}

/// The run that the experiment's verdict comes from. While a violation stands, that is not the
/// latest one.
fn behind_verdict<'a>(
    experiment: &CollisionExperiment,
    runs: &'a [CollisionRun],
) -> Result<&'a CollisionRun> {
    let status = experiment.status.clone().unwrap_or_default();
    let named = |name: &Option<String>| runs.iter().find(|run| run.metadata.name == *name);
    let run = named(&status.verdict_run).or(named(&status.last_run));
    run.or(runs.last()).with_context(|| {
        let why = status.message.map(|message| format!(": {message}"));
        let name = experiment.name_any();
        format!("{name} has no run{}", why.unwrap_or_default())
    })
}

async fn assemble(
    cluster: &Cluster,
    mut run: CollisionRun,
    runs: &[CollisionRun],
) -> Result<Report> {
    run.metadata.managed_fields = None;
    Ok(Report {
        history: cluster.history(&run.name_any()).await?,
        runs: runs.iter().map(PastRun::of).collect(),
        ..Report::new(run, None)
    })
}
