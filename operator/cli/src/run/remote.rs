//! Runs experiments on a cluster.

mod draft;
mod one_off;

use anyhow::{Result, ensure};
use kube::ResourceExt;
use serde_json::Value;

use super::request::{self, Request};
use super::screen::Screen;
use super::{Wishes, follow};
use crate::cluster::{Cluster, Target};
use crate::lint::{self, Review};
use crate::output;
use crate::report::{self, Report};
pub use one_off::{OneOff, Source};

/// Follows each request's run in turn, and adds its report to `reports`. Without `with_history`
/// that holds the run alone, which takes no right to read ConfigMaps.
pub async fn follow_all(
    requests: &[Request],
    with_history: bool,
    screen: &mut Screen,
    reports: &mut Vec<Report>,
) -> Result<()> {
    for request in requests {
        let run = follow::follow(request, |run| screen.show(run)).await?;
        reports.push(match with_history {
            true => report::fetch(&request.cluster, &format!("run/{}", run.name_any())).await?,
            false => Report::new(run, None),
        });
    }
    Ok(())
}

/// Stores the experiments, and asks for a run of each.
pub async fn request_all(
    review: &Review,
    target: &Target,
    wishes: &Wishes,
) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for (cluster, experiment) in place(review, target).await? {
        requests.push(request::with_manifest(cluster, &experiment, wishes).await?);
    }
    Ok(requests)
}

/// Each of the files' experiments, with the namespace in which it runs.
async fn place(review: &Review, target: &Target) -> Result<Vec<(Cluster, Value)>> {
    for other in review.other_names() {
        output::remark(&format!(
            "warning: {other} is not an experiment, and is not applied: use kubectl apply"
        ));
    }
    for experiment in &review.experiments {
        let spec = serde_json::from_value(experiment["spec"].clone())?;
        if let Some(problem) = collider_api::validate_size(&spec) {
            anyhow::bail!("{}: {problem}", lint::name_of(experiment));
        }
    }
    let default = target.connect().await?;
    let mut placed = Vec::new();
    for experiment in &review.experiments {
        let own = experiment["metadata"]["namespace"].as_str();
        if let Some((own, flag)) = own.zip(target.namespace.as_deref()) {
            let name = lint::name_of(experiment);
            ensure!(
                own == flag,
                "{name} has the namespace {own}, but --namespace says {flag}"
            );
        }
        let cluster = Cluster {
            namespace: own.unwrap_or(&default.namespace).to_owned(),
            client: default.client.clone(),
        };
        placed.push((cluster, experiment.clone()));
    }
    Ok(placed)
}
