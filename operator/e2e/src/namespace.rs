//! A throwaway namespace for one test.

use std::{
    fmt::Debug,
    panic::AssertUnwindSafe,
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionExperiment, CollisionRun, EXPERIMENT_LABEL, RunPhase, sandbox};
use collider_history::History;
use futures::{FutureExt, StreamExt};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{self as core, ConfigMap, ServiceAccount};
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::{Api, DeleteParams, ListParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Client, Resource, ResourceExt};
use serde_json::{Value, json};

use crate::host::RUN_LIMIT;
use crate::{Experiment, Host, Metered, Process, Progress, Run, Usage, command, run::describe};

const REACTION_LIMIT: Duration = Duration::from_secs(60);

/// A namespace that enforces Pod Security `restricted`.
pub struct Namespace {
    client: Client,
    name: String,
}

impl Namespace {
    /// Runs `test` in a new namespace, and prints that namespace's runs if it fails.
    pub async fn scope(test: impl AsyncFnOnce(&Self) -> Result<()>) -> Result<()> {
        let client = Client::try_default()
            .await
            .context("no cluster: run these tests with dev/e2e")?;
        let namespaces = Api::<core::Namespace>::all(client.clone());
        let wanted = serde_json::from_value(json!({"metadata": {
            "generateName": "e2e-",
            "labels": {"pod-security.kubernetes.io/enforce": "restricted"},
            "annotations": {"collider.dev/test": std::thread::current().name().unwrap_or_default()},
        }}))?;
        let name = namespaces
            .create(&PostParams::default(), &wanted)
            .await?
            .name_any();
        let namespace = Self { client, name };

        let ended = AssertUnwindSafe(async {
            let has_account = |account: &ServiceAccount| account.name_any() == "default";
            namespace
                .wait("the default ServiceAccount", REACTION_LIMIT, has_account)
                .await?;
            test(&namespace).await
        })
        .catch_unwind()
        .await;

        let failed = !matches!(ended, Ok(Ok(())));
        if failed && let Err(error) = namespace.print_state().await {
            eprintln!("cannot describe {}: {error:#}", namespace.name);
        }
        let mut cleaned = Ok(());
        if failed && std::env::var("COLLIDER_E2E_KEEP").is_ok_and(|keep| keep == "1") {
            eprintln!("kept the namespace {}", namespace.name);
        } else {
            cleaned = namespaces
                .delete(&namespace.name, &DeleteParams::default())
                .await
                .map(drop);
        }
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(cleaned?)
    }

    /// The namespace's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its objects of one kind.
    pub fn api<K>(&self) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), &self.name)
    }

    /// Runs `kubectl` in this namespace.
    pub async fn kubectl(&self, arguments: &str) -> Result<String> {
        command(
            &format!("kubectl --namespace {} {arguments}", self.name),
            "",
        )
        .await
    }

    /// Applies a document with `kubectl`, which refuses unknown fields.
    pub async fn apply(&self, document: &Value) -> Result<()> {
        let line = format!(
            "kubectl --namespace {} apply --server-side --filename -",
            self.name
        );
        command(&line, &document.to_string()).await.map(drop)
    }

    /// Watches for an object that satisfies `wanted`.
    pub async fn wait<K>(
        &self,
        what: &str,
        limit: Duration,
        wanted: impl Fn(&K) -> bool,
    ) -> Result<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
        K: Clone + Debug + DeserializeOwned + Send + 'static,
    {
        let watch = async {
            let mut objects = pin!(
                watcher(self.api::<K>(), watcher::Config::default())
                    .default_backoff()
                    .applied_objects()
            );
            while let Some(object) = objects.next().await {
                match object {
                    Ok(object) if wanted(&object) => return Some(object),
                    Ok(_) => {}
                    Err(error) => eprintln!("while watching for {what}: {error}"),
                }
            }
            None
        };
        let found = tokio::time::timeout(limit, watch).await.ok().flatten();
        found.with_context(|| format!("waited {limit:?} for {what}"))
    }

    /// Applies an experiment, and waits until its run's verdict has reached the experiment's status.
    pub async fn run(&self, experiment: &Experiment) -> Result<Run> {
        self.run_within(experiment, RUN_LIMIT).await
    }

    /// Like [`Self::run`], for a verdict that is due within `limit`.
    pub async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        let earlier = self
            .api::<CollisionRun>()
            .list(&ListParams::default())
            .await?
            .items;
        for object in experiment.others() {
            self.apply(object).await?;
        }
        self.apply(experiment.document()).await?;
        let finished = |run: &CollisionRun| {
            run.labels()
                .get(EXPERIMENT_LABEL)
                .is_some_and(|name| name == experiment.name())
                && run.phase() == RunPhase::Finished
                && earlier.iter().all(|old| old.uid() != run.uid())
        };
        let run = self.wait("the run to finish", limit, finished).await?;
        let run = Run {
            name: run.name_any(),
            status: run.status.unwrap_or_default(),
        };

        let names_it = |experiment: &CollisionExperiment| {
            experiment
                .status
                .as_ref()
                .is_some_and(|status| status.last_run.as_ref() == Some(&run.name))
        };
        let folded = self
            .wait("the experiment's lastRun", REACTION_LIMIT, names_it)
            .await?;
        let verdict = folded.status.and_then(|status| status.verdict);
        ensure!(
            verdict == run.status.verdict,
            "the experiment says {verdict:?}, and its run {:?}",
            run.status.verdict
        );
        Ok(run)
    }

    /// The history that is stored with a run.
    pub async fn history(&self, run: &Run) -> Result<History> {
        let stored = self
            .api::<ConfigMap>()
            .get(&sandbox::history_name(&run.name))
            .await?;
        let bytes = stored
            .binary_data
            .and_then(|mut data| data.remove(sandbox::HISTORY_KEY));
        Ok(History::decode(
            &bytes.context("the run has no history")?.0,
        )?)
    }

    async fn print_state(&self) -> Result<()> {
        for run in self
            .api::<CollisionRun>()
            .list(&ListParams::default())
            .await?
        {
            eprintln!(
                "{}/{}: {}",
                self.name,
                run.name_any(),
                describe(&run.status.unwrap_or_default())
            );
        }
        eprintln!("{}", self.kubectl("get pods").await?);
        eprintln!(
            "{}",
            self.kubectl("get events --field-selector type=Warning")
                .await?
        );
        Ok(())
    }
}

impl Host for Namespace {
    async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        Namespace::run_within(self, experiment, limit).await
    }
}

impl Metered for Namespace {
    async fn metered(&self, experiment: &Experiment, limit: Duration) -> Result<(Run, Usage)> {
        let began = Instant::now();
        let progress = Progress::start(self, experiment).await?;
        let runner = Process::of(&self.pod("runner").await?, "runner").await?;
        let peak_mib = runner.peak_mib_at_its_end(began + limit).await?;
        let (run, _) = progress.finished(1).await?;
        let took = began.elapsed();
        self.history(&run).await?;
        Ok((run, Usage { peak_mib, took }))
    }
}
