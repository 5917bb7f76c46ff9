//! The installed operator, for the tests that disturb it. They must run alone.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Pod};
use kube::{Api, Client, ResourceExt, api::ListParams};

use crate::{OPERATOR_NAMESPACE, command, node, until};

const LIMIT: Duration = Duration::from_secs(120);

/// The release `collider`.
pub struct Operator {
    client: Client,
    /// Its values, as YAML.
    pub values: String,
}

impl Operator {
    /// Runs `test`, and then puts the release back as it was.
    pub async fn scope(test: impl AsyncFnOnce(&Self) -> Result<()>) -> Result<()> {
        node::state()?;
        let values = format!("helm -n {OPERATOR_NAMESPACE} get values collider --output yaml");
        let operator = Self {
            client: Client::try_default().await?,
            values: command(&values, "").await?,
        };
        let tested = AssertUnwindSafe(test(&operator)).catch_unwind().await;
        let restored = operator.upgrade("").await;
        tested.unwrap_or_else(|panic| resume_unwind(panic))?;
        restored.context("cannot restore the chart: run `make up`")
    }

    /// Installs or upgrades the release with further Helm options, and waits for its pods.
    pub async fn upgrade(&self, options: &str) -> Result<()> {
        let line = format!(
            "helm -n {OPERATOR_NAMESPACE} upgrade --install collider charts/collider \
             --force-conflicts --values - {options}"
        );
        command(&line, &self.values).await?;
        self.await_rollout().await
    }

    /// Uninstalls the release, and waits until its pods are gone.
    pub async fn uninstall(&self) -> Result<()> {
        let line = format!("helm -n {OPERATOR_NAMESPACE} uninstall collider");
        command(&line, "").await?;
        self.await_no_pods().await
    }

    /// Scales to zero, and waits until the pods are gone.
    pub async fn stop(&self) -> Result<()> {
        self.kubectl("scale deployment/collider --replicas 0")
            .await?;
        self.await_no_pods().await
    }

    /// Undoes [`Self::stop`].
    pub async fn start(&self) -> Result<()> {
        self.kubectl("scale deployment/collider --replicas 2")
            .await?;
        self.await_rollout().await
    }

    /// Runs `kubectl` in the operator's namespace.
    pub async fn kubectl(&self, arguments: &str) -> Result<String> {
        command(&format!("kubectl -n {OPERATOR_NAMESPACE} {arguments}"), "").await
    }

    /// Waits until a ready pod other than `former` holds the Lease, and returns that pod.
    pub async fn leader(&self, former: Option<&Pod>) -> Result<Pod> {
        let leases = Api::<Lease>::namespaced(self.client.clone(), OPERATOR_NAMESPACE);
        until(LIMIT, async || {
            let lease = leases.get("collider").await?.spec.unwrap_or_default();
            let holder = lease.holder_identity.unwrap_or_default();
            ensure!(!holder.is_empty(), "nobody leads");
            ensure!(
                former.is_none_or(|former| former.name_any() != holder),
                "{holder} still leads"
            );
            let pod = self.pods().get(&holder).await?;
            let statuses = pod.status.iter().flat_map(|s| &s.container_statuses);
            let ready = statuses.flatten().any(|container| container.ready);
            ensure!(
                ready && pod.metadata.deletion_timestamp.is_none(),
                "{holder} is not ready"
            );
            Ok(pod)
        })
        .await
    }

    fn pods(&self) -> Api<Pod> {
        Api::namespaced(self.client.clone(), OPERATOR_NAMESPACE)
    }

    async fn await_rollout(&self) -> Result<()> {
        let line = "rollout status deployment/collider";
        self.kubectl(line).await.map(drop)
    }

    async fn await_no_pods(&self) -> Result<()> {
        until(LIMIT, async || {
            let left = self.pods().list(&ListParams::default()).await?.items.len();
            ensure!(left == 0, "the operator still has {left} pods");
            Ok(())
        })
        .await
    }
}
