//! Follows an experiment from run to run.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::sandbox::{ROLE_LABEL, history_name};
use collider_api::{
    CollisionExperiment, CollisionRun, ExperimentStatus, RUN_REQUEST_ANNOTATION, RunPhase, Trigger,
};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::{ListParams, Patch, PatchParams};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{Experiment, Namespace, Run};

/// Room for a short run on a busy machine, and below the default `timeouts.startup`.
const LIMIT: Duration = Duration::from_secs(180);
const POLL_PAUSE: Duration = Duration::from_millis(250);
const KINDS: &str = "collisionexperiments,collisionruns,configmaps,pods,jobs,services,secrets,\
                     serviceaccounts,roles,rolebindings,networkpolicies";

/// Polls until `check` gives a value, or returns its last complaint.
pub async fn until<T>(limit: Duration, check: impl AsyncFn() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + limit;
    loop {
        match check().await {
            Err(_) if Instant::now() < deadline => sleep(POLL_PAUSE).await,
            result => return result.with_context(|| format!("after {limit:?}")),
        }
    }
}

/// An experiment that has been applied.
pub struct Progress<'a> {
    namespace: &'a Namespace,
    name: String,
}

impl<'a> Progress<'a> {
    /// Applies the experiment.
    pub async fn start(namespace: &'a Namespace, experiment: &Experiment) -> Result<Self> {
        Self::start_as(namespace, experiment, experiment.name()).await
    }

    /// Applies the experiment under another name.
    pub async fn start_as(
        namespace: &'a Namespace,
        experiment: &Experiment,
        name: &str,
    ) -> Result<Self> {
        let mut document = experiment.document().clone();
        document["metadata"]["name"] = name.into();
        namespace.apply(&document).await?;
        let name = name.to_owned();
        Ok(Self { namespace, name })
    }

    /// Merges fields into the spec.
    pub async fn change(&self, spec: Value) -> Result<()> {
        self.merge(json!({"spec": spec})).await
    }

    /// Asks for a run through the annotation.
    pub async fn request(&self, token: &str) -> Result<()> {
        self.merge(json!({"metadata": {"annotations": {RUN_REQUEST_ANNOTATION: token}}}))
            .await
    }

    async fn merge(&self, patch: Value) -> Result<()> {
        let api = self.namespace.api::<CollisionExperiment>();
        api.patch(&self.name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(())
    }

    /// Waits for a status that describes the current spec and satisfies `wanted`.
    pub async fn status(
        &self,
        what: &str,
        wanted: impl Fn(&ExperimentStatus) -> bool,
    ) -> Result<ExperimentStatus> {
        let matches = |experiment: &CollisionExperiment| {
            experiment.name_any() == self.name
                && experiment.status.as_ref().is_some_and(|status| {
                    status.observed_generation == experiment.metadata.generation && wanted(status)
                })
        };
        let experiment = self.namespace.wait(what, LIMIT, matches).await?;
        Ok(experiment.status.unwrap_or_default())
    }

    /// Waits until the run of that number satisfies `wanted`, or has finished.
    pub async fn reaches(
        &self,
        number: u64,
        wanted: impl Fn(&CollisionRun) -> bool,
    ) -> Result<CollisionRun> {
        let matches = |run: &CollisionRun| {
            (run.spec.experiment == self.name && run.spec.number == number)
                && (wanted(run) || run.phase() == RunPhase::Finished)
        };
        let what = format!("run {number} of {}", self.name);
        self.namespace.wait(&what, LIMIT, matches).await
    }

    /// Waits until a run has played a scenario, and checks that it goes on.
    pub async fn mid_run(&self, number: u64) -> Result<CollisionRun> {
        let played = |run: &CollisionRun| run.status.iter().any(|s| !s.scenarios.is_empty());
        let run = self.reaches(number, played).await?;
        ensure!(run.phase() == RunPhase::Running, "the run is over already");
        Ok(run)
    }

    /// Waits until a run has finished and the experiment has taken it in.
    pub async fn finished(&self, number: u64) -> Result<(Run, ExperimentStatus)> {
        let run = self.reaches(number, |_| false).await?;
        let what = format!("the result of run {number}");
        let folded = |status: &ExperimentStatus| status.ledger.folded >= number;
        let run = Run {
            name: run.name_any(),
            status: run.status.unwrap_or_default(),
        };
        Ok((run, self.status(&what, folded).await?))
    }

    /// The runs that exist, oldest first.
    pub async fn runs(&self) -> Result<Vec<CollisionRun>> {
        let api = self.namespace.api::<CollisionRun>();
        let mut runs = api.list(&ListParams::default()).await?.items;
        runs.retain(|run| run.spec.experiment == self.name);
        runs.sort_by_key(|run| run.spec.number);
        Ok(runs)
    }

    /// Checks that the experiment is at rest, and that exactly these triggers have started its runs.
    pub async fn was_triggered_by(&self, expected: &[Trigger]) -> Result<()> {
        let active = self.status("a status", |_| true).await?.active_run;
        ensure!(active.is_none(), "{active:?} is in progress");
        let runs = self.runs().await?;
        let found: Vec<_> = runs.iter().map(|run| run.spec.trigger).collect();
        ensure!(found == expected, "expected {expected:?}, found {found:?}");
        Ok(())
    }

    /// Waits until the namespace holds only the experiment, its runs and their histories.
    pub async fn keeps_only_results(&self) -> Result<()> {
        let mut results = vec![format!("collisionexperiment.collider.dev/{}", self.name)];
        for run in self.runs().await? {
            results.push(format!("collisionrun.collider.dev/{}", run.name_any()));
            results.push(format!("configmap/{}", history_name(&run.name_any())));
        }
        self.namespace.holds_only(results).await
    }
}

impl Namespace {
    /// Waits for a sandbox's pod of that role to be running.
    pub async fn pod(&self, role: &str) -> Result<Pod> {
        let runs = |pod: &Pod| {
            pod.labels().get(ROLE_LABEL).is_some_and(|has| has == role)
                && pod.metadata.deletion_timestamp.is_none()
                && (pod.status.iter()).any(|status| status.phase.as_deref() == Some("Running"))
        };
        self.wait(&format!("the {role} pod"), LIMIT, runs).await
    }

    /// Waits until, of all the kinds that Collider makes, there are only these objects.
    pub async fn holds_only(&self, mut names: Vec<String>) -> Result<()> {
        names.extend(["serviceaccount/default", "configmap/kube-root-ca.crt"].map(String::from));
        names.sort();
        until(LIMIT, async || {
            let listing = self.kubectl(&format!("get {KINDS} --output name")).await?;
            let mut found: Vec<_> = listing.lines().collect();
            found.sort_unstable();
            ensure!(found == names, "expected {names:?}, found {found:?}");
            Ok(())
        })
        .await
    }
}
