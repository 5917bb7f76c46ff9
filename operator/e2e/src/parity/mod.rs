//! Runs one check locally and on the cluster, and compares the two runs.

mod difference;
mod record;

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::RunStatus;

use crate::{Experiment, Form, Host, Local, Namespace, Run};
use difference::{differences, tally};
pub use record::record;

/// One half of a comparison: a host that remembers its one run.
pub struct Side<'a> {
    place: Place<'a>,
    status: OnceCell<RunStatus>,
}

enum Place<'a> {
    Local(&'a Local),
    Cluster(&'a Namespace),
}

impl Host for Side<'_> {
    async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        let run = match self.place {
            Place::Local(_) if record::is_needed(experiment) => record::recall(experiment)?,
            Place::Local(local) => local.run_within(experiment, limit).await?,
            Place::Cluster(namespace) => namespace.run_within(experiment, limit).await?,
        };
        let first = self.status.set(run.status.clone()).is_ok();
        ensure!(first, "a comparison takes a check with one run");
        Ok(run)
    }
}

/// Runs `check` on both hosts at once. It must pass on each, and their verdicts must agree, scenario by scenario.
pub async fn compare(check: impl AsyncFn(&Side) -> Result<()>) -> Result<()> {
    let both = async |local: &Local, namespace: &Namespace| {
        let [here, there] = [Place::Local(local), Place::Cluster(namespace)].map(|place| Side {
            place,
            status: OnceCell::new(),
        });
        let (locally, on_the_cluster) = tokio::join!(check(&here), check(&there));
        // Where the two differ says more than the expectation that one of them missed.
        if let Some((here, there)) = here.status.get().zip(there.status.get()) {
            let differences = differences(here, there);
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            println!("{test}: {}, {} differences", tally(here), differences.len());
            ensure!(
                differences.is_empty(),
                "the hosts disagree:\n{}",
                differences.join("\n")
            );
        }
        locally.context("locally")?;
        on_the_cluster.context("on the cluster")?;
        ensure!(
            here.status.get().and(there.status.get()).is_some(),
            "the check ran nothing"
        );
        Ok(())
    };
    Namespace::scope(async |namespace| {
        Local::scope(Form::Command, async |local| both(local, namespace).await).await
    })
    .await
}
