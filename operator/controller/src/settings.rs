//! The operator's command line. The chart fills it from its values.

use std::net::SocketAddr;

use collider_api::GoDuration;
use collider_api::server::Server;
use k8s_openapi::api::core::v1::ResourceRequirements;

/// Runs CollisionExperiments.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "collider-operator", version)]
pub struct Settings {
    /// Where to serve /metrics, /healthz and /readyz: the first of these that can be bound. The
    /// default serves both IPv6 and IPv4, or IPv4 alone on a node that has no IPv6.
    #[arg(long, default_value = "[::]:8080,0.0.0.0:8080", value_delimiter = ',')]
    pub listen: Vec<SocketAddr>,
    /// Watch only this namespace.
    #[arg(long)]
    pub namespace: Option<String>,
    /// The Lease, in the operator's own namespace, that its replicas compete for.
    #[arg(long, default_value = "collider")]
    pub lease: String,
    /// This replica's name in the Lease and in events.
    #[arg(long, env = "POD_NAME")]
    pub identity: String,
    /// How many runs may have a sandbox at once.
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_concurrent_runs: u16,
    /// How many of those may be of one namespace [default: all but one]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    max_concurrent_runs_per_namespace: Option<u16>,
    /// No run lasts longer, whatever its timeouts.run.
    #[arg(long, default_value = "6h")]
    pub max_run_time: GoDuration,
    #[command(flatten)]
    pub sandbox: SandboxSettings,
}

impl Settings {
    /// How many runs of one namespace may have a sandbox at once. By default that leaves a slot
    /// for the others, if there are any.
    pub fn namespace_limit(&self) -> u16 {
        let spared = u16::from(self.namespace.is_none());
        (self.max_concurrent_runs_per_namespace)
            .unwrap_or((self.max_concurrent_runs - spared).max(1))
    }
}

/// What every sandbox of this installation has in common.
#[derive(Clone, Debug, clap::Args)]
pub struct SandboxSettings {
    /// The image that holds collider-runner.
    #[arg(long)]
    pub runner_image: String,
    /// The pull policy of that image.
    #[arg(long, default_value = "IfNotPresent")]
    pub runner_pull_policy: String,
    /// An image in place of a server's usual one, under its key in the chart's `images`.
    #[arg(long, value_name = "KEY=IMAGE", value_parser = keyed)]
    server_image: Vec<(String, String)>,
    /// The runner's resources, as JSON.
    #[arg(long, default_value = "{}", value_parser = resources)]
    pub runner_resources: ResourceRequirements,
    /// Each sidecar's resources, as JSON.
    #[arg(long, default_value = "{}", value_parser = resources)]
    pub toxiproxy_resources: ResourceRequirements,
    /// Whether to cut each sandbox off from the rest of the network.
    #[arg(long, default_value_t = true, action = clap::ArgAction::Set)]
    pub network_policy: bool,
    /// End a run before any of the user's code starts if its sandbox is not isolated.
    #[arg(long)]
    pub require_isolation: bool,
    /// Whether Collider's own containers name their user and group. OpenShift assigns them.
    #[arg(long, default_value_t = true, action = clap::ArgAction::Set)]
    pub fixed_user_ids: bool,
}

impl SandboxSettings {
    /// What a server runs as, unless an experiment names an image for it.
    pub fn image(&self, server: &Server) -> String {
        let given = self.server_image.iter().find(|(key, _)| key == server.key);
        given.map_or(server.image, |(_, image)| image).into()
    }
}

fn keyed(text: &str) -> Result<(String, String), &'static str> {
    let (key, image) = text.split_once('=').ok_or("write KEY=IMAGE")?;
    Ok((key.into(), image.into()))
}

fn resources(json: &str) -> serde_json::Result<ResourceRequirements> {
    serde_json::from_str(json)
}
