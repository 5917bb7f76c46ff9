//! Writes the run's progress, history and verdict to the API server.

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use collider_api::sandbox::{HISTORY_KEY, RunnerConfig, history_name};
use collider_api::{CollisionRun, RunPhase, RunStatus, Verdict};
use collider_engine::Finished;
use collider_history::History;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::api::persist;
use crate::waits::{SCENARIOS_PER_PACE, STATUS_PACE};

pub struct Report {
    writer: JoinHandle<()>,
    destination: Destination,
}

#[derive(Clone)]
struct Destination {
    client: Client,
    namespace: String,
    run: String,
}

impl Report {
    /// Writes `progress` as it changes. Scenarios never wait for the API server; of several changes
    /// only the last is written.
    pub fn start(
        client: Client,
        config: &RunnerConfig,
        mut progress: watch::Receiver<RunStatus>,
    ) -> Self {
        let destination = Destination {
            client,
            namespace: config.namespace.clone(),
            run: config.run.clone(),
        };
        let target = destination.clone();
        let writer = tokio::spawn(async move {
            let mut lookout = progress.clone();
            progress.mark_changed();
            while progress.changed().await.is_ok() {
                let status = progress.borrow_and_update().clone();
                let told = urgent(&status);
                let pace =
                    STATUS_PACE * (1 + status.scenarios.len() / SCENARIOS_PER_PACE).min(20) as u32;
                if let Err(error) = target.write_status(status).await {
                    tracing::warn!(%error, "cannot report progress");
                }
                let is_urgent = |now: &RunStatus| urgent(now) != told;
                let _ = timeout(pace, lookout.wait_for(is_urgent)).await;
            }
        });
        Self {
            writer,
            destination,
        }
    }

    /// Stores the history and the verdict. The verdict goes last, as it ends the sandbox.
    pub async fn finish(self, Finished { status, history }: Finished) -> Result<()> {
        self.writer.abort();
        let _ = self.writer.await;
        let verdict = status.verdict.map(Verdict::as_str);
        tracing::info!(verdict, reason = status.reason, "the run is over");
        if let Err(error) = self.destination.write_history(&history).await {
            tracing::error!(%error, "cannot store the history");
        }
        let stored = self.destination.write_status(status).await;
        stored.context("cannot store the verdict")
    }
}

/// What is written without waiting: a violation must be stored before the runner can die.
fn urgent(status: &RunStatus) -> (RunPhase, bool) {
    let mut verdicts = status.scenarios.iter().map(|scenario| scenario.verdict);
    (status.phase, verdicts.any(|v| v == Verdict::Violated))
}

impl Destination {
    async fn write_history(&self, history: &History) -> Result<()> {
        let api: Api<ConfigMap> = Api::namespaced(self.client.clone(), &self.namespace);
        let patch = json!({"binaryData": {HISTORY_KEY: STANDARD.encode(history.encode()?)}});
        let (name, params) = (history_name(&self.run), PatchParams::default());
        let patch = Patch::Merge(patch);
        persist(|| api.patch_metadata(&name, &params, &patch)).await?;
        Ok(())
    }

    async fn write_status(&self, mut status: RunStatus) -> Result<()> {
        status.fit();
        let api: Api<CollisionRun> = Api::namespaced(self.client.clone(), &self.namespace);
        let params = PatchParams::default();
        let patch = Patch::Merge(json!({"status": status}));
        persist(|| api.patch_status(&self.run, &params, &patch)).await?;
        Ok(())
    }
}
