//! The contract between the controller, which builds a sandbox, and the runner inside it.

use std::{fmt, net::SocketAddr, path::PathBuf};

use k8s_openapi::api::core::v1::Pod;
use serde::{Deserialize, Serialize};

pub use crate::EXPERIMENT_LABEL;
use crate::ExperimentSpec;

/// Where the runner finds its [`RunnerConfig`], as JSON.
pub const CONFIG_PATH: &str = "/etc/collider/config/config.json";
/// The variable that tells a runner how many mebibytes of memory it may have.
pub const MEMORY_VARIABLE: &str = "MEMORY_MIB";
/// Where the runner finds a folder for each Secret of the user's containers, so that it can hide the values.
pub const SECRETS_PATH: &str = "/etc/collider/secrets";
/// The port of a consumer pod that leads to the runner's gate.
pub const GATE_PORT: u16 = 18475;
/// The port of Toxiproxy's API. It is not the default one, which a consumer or a companion may want.
pub const TOXIPROXY_PORT: u16 = 18474;
/// The port of the broker's pod that its liveness probe dials.
pub const RESTART_PORT: u16 = 18476;
/// The port of a consumer pod through which the runner checks the sandbox's isolation.
pub const ISOLATION_PORT: u16 = 18477;
/// The proxy that listens on [`RESTART_PORT`]. Disabling it has the kubelet restart the broker.
pub const RESTART_PROXY: &str = "restart";
/// The port on which Kafka serves the runner, advertised under the pod's address.
pub const KAFKA_RUNNER_PORT: u16 = 9094;
/// The port on which a run's first runner waits for those of the other shards.
pub const SHARD_PORT: u16 = 18478;
/// The pod annotation that Toxiproxy reads as its configuration file.
pub const PROXIES_ANNOTATION: &str = "collider.dev/proxies";
/// The volume of a consumer pod that holds the certificate of the run's authority, and the end of its ConfigMap's name.
pub const AUTHORITY: &str = "authority";
/// Where a container has that volume.
pub const AUTHORITY_FOLDER: &str = "/etc/collider/tls";
/// The certificate, in PEM.
pub const AUTHORITY_PATH: &str = "/etc/collider/tls/ca.pem";
/// The same, as a trust store for Java.
pub const JAVA_STORE_PATH: &str = "/etc/collider/tls/ca.jks";
/// That store's password, which is Java's usual one.
pub const JAVA_STORE_PASSWORD: &str = "changeit";
/// The key of the history in its ConfigMap's `binaryData`.
pub const HISTORY_KEY: &str = "history.json.gz";
/// The label that names the run on everything in its sandbox.
pub const RUN_LABEL: &str = "collider.dev/run";
/// The label that holds the run's uid, since a later run may have the same name.
pub const RUN_UID_LABEL: &str = "collider.dev/run-uid";
/// The annotation that names a pod's own container, among any that the cluster injects.
pub const MAIN_CONTAINER_ANNOTATION: &str = "kubectl.kubernetes.io/default-container";
/// The label that says what a pod is: `broker`, `database`, `companion`, `runner`, `consumer` or `migrate`.
pub const ROLE_LABEL: &str = "collider.dev/role";
/// The user's container in consumer and migration pods.
pub const CONSUMER_CONTAINER: &str = "consumer";
/// The Toxiproxy sidecar.
pub const TOXIPROXY_CONTAINER: &str = "toxiproxy";
/// The sidecar that reports a replica's failed connections. The runner adds its own address to the arguments.
pub const WATCHER_CONTAINER: &str = "watcher";

/// The name of the ConfigMap that holds a run's history.
pub fn history_name(run: &str) -> String {
    format!("{run}-history")
}

/// What a pod of the first shard's sandbox is called in that of another.
pub fn name_in_shard(run: &str, name: &str, shard: u32) -> String {
    match name.strip_prefix(run).filter(|_| shard > 0) {
        Some(part) => format!("{run}-s{shard}{part}"),
        None => name.into(),
    }
}

/// The same of the pod itself.
pub fn pod_in_shard(run: &str, pod: &Pod, shard: u32) -> Pod {
    let mut pod = pod.clone();
    let names = [&mut pod.metadata.name, &mut pod.metadata.generate_name];
    for name in names.into_iter().flatten() {
        *name = name_in_shard(run, name, shard);
    }
    pod
}

/// Everything that the runner needs to know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunnerConfig {
    /// The run's namespace.
    pub namespace: String,
    /// The run's name.
    pub run: String,
    /// The run's uid.
    pub run_uid: String,
    /// What to test. `consumer.image` is always set.
    pub spec: ExperimentSpec,
    /// Whether the sandbox stays up after a run that does not pass.
    #[serde(default)]
    pub keeps: bool,
    /// Where the search goes on.
    #[serde(default)]
    pub resume: Option<crate::Bookmark>,
    /// The broker's pod.
    pub broker_pod: String,
    /// The database's pod.
    pub database_pod: String,
    /// The login to the broker.
    pub broker_login: Login,
    /// The login to the database.
    pub database_login: Login,
    /// The database to connect to.
    pub database_name: String,
    /// The scripts to run before the consumer starts, in order.
    pub init_sql: Vec<InitScript>,
    /// Where Toxiproxy listens for the broker in a consumer pod.
    pub broker_listen: SocketAddr,
    /// Where Toxiproxy listens for the database in a consumer pod.
    pub database_listen: SocketAddr,
    /// How the sandbox is cut off.
    pub confinement: Confinement,
    /// One entry for each companion.
    pub companions: Vec<CompanionPod>,
    /// A consumer pod, complete but for [`PROXIES_ANNOTATION`], its name server and the items of [`AUTHORITY`].
    pub consumer: Pod,
    /// The pod that runs `consumer.migrate`. It has the same sidecar and gate as a consumer pod.
    pub migrate: Option<Pod>,
}

impl RunnerConfig {
    /// Makes it name the pods of this shard.
    pub fn move_to_shard(&mut self, shard: u32) {
        let mut names = vec![&mut self.broker_pod, &mut self.database_pod];
        let mut pods = Vec::from_iter(self.migrate.iter_mut().chain([&mut self.consumer]));
        for companion in &mut self.companions {
            names.push(&mut companion.pod);
            pods.push(&mut companion.manifest);
        }
        for name in names {
            *name = name_in_shard(&self.run, name, shard);
        }
        for pod in pods {
            *pod = pod_in_shard(&self.run, pod, shard);
        }
    }
}

/// How far an installation cuts its sandboxes off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    /// Not at all.
    None,
    /// With a NetworkPolicy. A run says whether that is enforced.
    Checked,
    /// A run goes on only if it is.
    Required,
}

/// A user and a password.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Login {
    /// The user's name.
    pub user: String,
    /// The password.
    pub password: String,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login")
            .field("user", &self.user)
            .finish_non_exhaustive()
    }
}

/// SQL that prepares the database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InitScript {
    /// The field to name if it fails, such as `database.initSqlFrom[0]`.
    pub field: String,
    /// Where the SQL is.
    pub source: ScriptSource,
}

impl InitScript {
    /// What to call an entry of `database.initSqlFrom`, or one key of it.
    pub fn field_of(index: usize, key: Option<&str>) -> String {
        let key = key.map(|key| format!(" ({key})")).unwrap_or_default();
        format!("database.initSqlFrom[{index}]{key}")
    }
}

/// Where a script's SQL is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ScriptSource {
    /// Here.
    Inline(String),
    /// In a file that is mounted in the runner.
    File(PathBuf),
    /// In the files of a folder that is mounted there.
    Folder(PathBuf),
}

/// Where a companion runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompanionPod {
    /// The companion's name.
    pub name: String,
    /// The name of its pod.
    pub pod: String,
    /// That pod. The runner creates it, once it has checked the isolation.
    pub manifest: Pod,
}
