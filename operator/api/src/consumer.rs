//! `spec.consumer` and `spec.companions`.

use k8s_openapi::api::core::v1::{
    Container, EnvFromSource, EnvVar, PodSecurityContext, PodSpec, Probe, ResourceRequirements,
    SecurityContext,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Volume, VolumeMount, limits,
    schema::{DNS_LABEL, is_default, names},
};

names! {
    /// What a consumer claims to do. The verdict judges this claim.
    #[derive(Default)]
    Mode {
        /// Guards and stores in one atomic step, then acks.
        #[default]
        Idempotent = "Idempotent",
        /// Stores, then acks, with no guard.
        AtLeastOnce = "AtLeastOnce",
        /// Runs the store and the ack as two independent tasks.
        AsyncAck = "AsyncAck",
        /// Stores and acks in rounds that the workers synchronize on.
        PulseCoupled = "PulseCoupled",
        /// Checks, then stores as a second step, then acks.
        CheckThenStore = "CheckThenStore",
        /// Acks, then stores.
        AtMostOnce = "AtMostOnce",
    }
}

names! {
    /// When the kubelet pulls an image.
    PullPolicy {
        /// For every pod.
        Always = "Always",
        /// Unless the node has it.
        IfNotPresent = "IfNotPresent",
        /// Never.
        Never = "Never",
    }
}

names! {
    /// What a followed workload is.
    #[derive(Default)]
    WorkloadKind {
        /// A Deployment.
        #[default]
        Deployment = "Deployment",
        /// A StatefulSet.
        StatefulSet = "StatefulSet",
    }
}

/// The program under test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.image) != has(self.deployment)", "message": "set exactly one of image and deployment"},
]))]
pub struct Consumer {
    /// The consumer's image.
    #[schemars(length(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// As on a container. `Always` lets a scheduled run see a tag that has moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<PullPolicy>,
    /// A Deployment or a StatefulSet to follow. It lends its image, command, args and pull secrets, and nothing else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<DeploymentRef>,
    /// What the consumer claims to do. The verdict judges this claim.
    #[serde(default)]
    pub mode: Mode,
    /// How many copies run at once. `Overlap` needs two.
    #[serde(default = "default_replicas")]
    #[schemars(range(min = 1, max = limits::REPLICAS))]
    pub replicas: u32,
    /// With `broker.kind: HTTP`, the port on which it takes webhooks. It gets this as `PORT` too.
    #[schemars(range(min = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// Replaces the image's entrypoint.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    /// Replaces the image's arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// Environment variables. They may refer to `$(BROKER_URL)` and the other addresses, and they override them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: Vec<EnvVar>,
    /// ConfigMaps and Secrets to take variables from. The sandbox's addresses override them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env_from: Vec<EnvFromSource>,
    /// Files to mount, such as a configuration file.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<File>,
    /// Volumes of the kinds `emptyDir`, `configMap` and `secret`, as on a pod.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub volumes: Vec<Volume>,
    /// Where those volumes are mounted, as on a container.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub volume_mounts: Vec<VolumeMount>,
    /// The consumer's compute resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// The container's security context. Without one, the image runs as a plain Deployment would run it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<SecurityContext>,
    /// The security context of the pods of the replicas and of `migrate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_security_context: Option<PodSecurityContext>,
    /// The probe that gets a wedged consumer replaced in production.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub liveness_probe: Option<Probe>,
    /// A command to run once from the same image, before any replica starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub migrate: Vec<String>,
}

fn default_replicas() -> u32 {
    2
}

impl Default for Consumer {
    fn default() -> Self {
        Self {
            image: None,
            image_pull_policy: None,
            deployment: None,
            mode: Mode::default(),
            replicas: default_replicas(),
            port: None,
            command: Vec::new(),
            args: Vec::new(),
            env: Vec::new(),
            env_from: Vec::new(),
            files: Vec::new(),
            volumes: Vec::new(),
            volume_mounts: Vec::new(),
            resources: None,
            security_context: None,
            pod_security_context: None,
            liveness_probe: None,
            migrate: Vec::new(),
        }
    }
}

/// A container of a Deployment or a StatefulSet in the experiment's namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentRef {
    /// The default is `Deployment`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: WorkloadKind,
    /// Its name.
    #[schemars(length(min = 1))]
    pub name: String,
    /// The container's name. It is required if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
}

impl DeploymentRef {
    /// The container that it names in the workload's pod, or else what to change.
    pub fn container_in<'a>(&self, pod: &'a PodSpec) -> Result<&'a Container, String> {
        let found = match (&self.container, pod.containers.as_slice()) {
            (None, [only]) => Some(only),
            (name, all) => all.iter().find(|one| Some(&one.name) == name.as_ref()),
        };
        found.ok_or_else(|| {
            let names: Vec<_> = pod.containers.iter().map(|one| one.name.as_str()).collect();
            let (name, names) = (&self.name, names.join(", "));
            format!(
                "spec.consumer.deployment.container: name one of the containers of {name}: {names}"
            )
        })
    }
}

/// A read-only file in a container.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    /// The file's absolute path.
    #[schemars(regex(pattern = "^/.*[^/]$"))]
    pub path: String,
    /// The file's text. The consumer's may hold `$(BROKER_URL)` and the other addresses.
    #[schemars(length(max = limits::TEXT))]
    pub content: String,
}

/// A further service that the consumer needs. It outlives the consumer's crashes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Companion {
    /// The host name under which the consumer reaches it.
    #[schemars(length(max = 63), regex(pattern = DNS_LABEL))]
    pub name: String,
    /// The companion's image.
    #[schemars(length(min = 1))]
    pub image: String,
    /// The TCP ports on which it listens.
    #[schemars(length(min = 1, max = limits::SHORT_LIST), inner(range(min = 1, max = 65535)))]
    pub ports: Vec<u16>,
    /// Replaces the image's entrypoint.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    /// Replaces the image's arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// Environment variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: Vec<EnvVar>,
    /// ConfigMaps and Secrets to take variables from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub env_from: Vec<EnvFromSource>,
    /// Files to mount, such as a configuration file.
    #[schemars(length(max = limits::LIST))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<File>,
    /// The companion's compute resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// The container's security context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<SecurityContext>,
}

/// A further port at which the consumer reaches a server, as a compose file publishes one.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct PublishedPort {
    /// The port that the consumer dials, at `localhost` or at the server's own names.
    #[schemars(range(min = 1, max = 65535))]
    pub published: u16,
    /// The usual port of the broker or the database, or that of a companion or a stub.
    #[schemars(range(min = 1, max = 65535))]
    pub target: u16,
}
