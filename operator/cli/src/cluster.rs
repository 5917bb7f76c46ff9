//! kubectl's flags, and the cluster that they lead to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use collider_api::{CollisionRun, EXPERIMENT_LABEL, sandbox};
use collider_history::History;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};

const REQUEST_LIMIT: Duration = Duration::from_secs(30);

/// Which cluster and namespace to use.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Target {
    /// The namespace, in place of the context's
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file, in place of $KUBECONFIG and ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl Target {
    /// Reads the configuration. Nothing is sent yet.
    pub async fn connect(&self) -> Result<Cluster> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        let mut config = match (&self.kubeconfig, &self.context) {
            (Some(path), _) => {
                let file = Kubeconfig::read_from(path).map_err(first_cause)?;
                (Config::from_custom_kubeconfig(file, &options).await).map_err(first_cause)?
            }
            (None, Some(_)) => Config::from_kubeconfig(&options)
                .await
                .map_err(first_cause)?,
            (None, None) => Config::infer().await.map_err(first_cause)?,
        };
        config.connect_timeout = Some(REQUEST_LIMIT);
        config.read_timeout = Some(REQUEST_LIMIT);
        Ok(Cluster {
            namespace: (self.namespace.clone()).unwrap_or_else(|| config.default_namespace.clone()),
            client: Client::try_from(config).map_err(explain)?,
        })
    }
}

/// One namespace of a cluster.
#[derive(Clone)]
pub struct Cluster {
    /// The connection.
    pub client: Client,
    /// The namespace.
    pub namespace: String,
}

impl Cluster {
    /// The namespace's objects of one kind.
    pub fn api<K>(&self) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// The runs of the experiment with this name and uid, oldest first. Those of a deleted
    /// namesake may still be there, and are left out.
    pub async fn runs(&self, name: &str, uid: Option<&str>) -> kube::Result<Vec<CollisionRun>> {
        let labelled = ListParams::default().labels(&format!("{EXPERIMENT_LABEL}={name}"));
        let mut runs = self.api::<CollisionRun>().list(&labelled).await?.items;
        runs.retain(|run| owner(run) == uid);
        runs.sort_by_key(|run| run.spec.number);
        Ok(runs)
    }

    /// A run's history, unless it ended before it could store one.
    pub async fn history(&self, run: &str) -> Result<Option<History>> {
        let name = sandbox::history_name(run);
        let read = async {
            let stored = self.api::<ConfigMap>().get_opt(&name).await;
            let bytes = (stored.map_err(explain)?)
                .and_then(|stored| stored.binary_data?.remove(sandbox::HISTORY_KEY));
            anyhow::Ok(bytes.map(|bytes| History::decode(&bytes.0)).transpose()?)
        };
        (read.await).with_context(|| format!("cannot read the ConfigMap {name}"))
    }
}

/// The uid of a run's experiment.
pub fn owner(run: &CollisionRun) -> Option<&str> {
    let owners = run.metadata.owner_references.as_ref()?;
    Some(&owners.first()?.uid)
}

/// An API error in the server's own words.
pub fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 404 && status.details.is_none() => {
            anyhow!("the cluster does not know Collider's resources: install the chart")
        }
        kube::Error::Api(status) => anyhow!("{}", status.message),
        kube::Error::Service(_) | kube::Error::HyperError(_) => {
            let error = anyhow::Error::from(error);
            anyhow!("cannot reach the API server: {}", error.root_cause())
        }
        other => first_cause(other),
    }
}

/// kube's errors quote their causes, so their chains would say everything twice.
fn first_cause(error: impl std::error::Error) -> anyhow::Error {
    anyhow!("{error}")
}
