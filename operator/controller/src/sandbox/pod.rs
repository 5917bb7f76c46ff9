//! What all of a sandbox's pods have in common.

use std::{collections::BTreeMap, net::Ipv4Addr};

use collider_api::sandbox::{
    MAIN_CONTAINER_ANNOTATION, PROXIES_ANNOTATION, ROLE_LABEL, TOXIPROXY_CONTAINER, TOXIPROXY_PORT,
};
pub use collider_api::server::NON_ROOT;
use collider_api::server::{Server, TOXIPROXY};
use collider_sandbox::servers::{Recipe, toxiproxy};
use k8s_openapi::{
    api::core::v1::{
        Capabilities, ConfigMapVolumeSource, Container, DownwardAPIVolumeFile,
        DownwardAPIVolumeSource, EmptyDirVolumeSource, EnvVar, EnvVarSource, KeyToPath,
        ObjectFieldSelector, Pod, PodReadinessGate, PodSpec, Probe, ResourceRequirements,
        SeccompProfile, SecurityContext, Volume, VolumeMount,
    },
    apimachinery::pkg::api::resource::Quantity,
};

use super::site::{FILES, Site};

/// A mesh's proxy would retry and buffer the very traffic that is under test.
const NO_MESH_LABELS: [(&str, &str); 3] = [
    ("sidecar.istio.io/inject", "false"),
    ("istio.io/dataplane-mode", "none"),
    ("kuma.io/sidecar-injection", "disabled"),
];
const NO_MESH_ANNOTATIONS: [(&str, &str); 2] = [
    ("linkerd.io/inject", "disabled"),
    ("consul.hashicorp.com/connect-inject", "false"),
];
/// A run cannot go on without any of its pods.
const NO_EVICTION_ANNOTATIONS: [(&str, &str); 2] = [
    ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
    ("karpenter.sh/do-not-disrupt", "true"),
];
const LINUX: [(&str, &str); 1] = [("kubernetes.io/os", "linux")];
/// Nothing sets this condition. So the pod is never ready, and a Service sends it no traffic.
const NEVER_READY: &str = "collider.dev/serves-traffic";

impl Site<'_> {
    /// Completes `spec`, whose restart policy, grace period and token setting win over the defaults here.
    pub fn pod(&self, role: &str, spec: PodSpec) -> Pod {
        let settings = &self.spec.pods;
        let mut metadata = self.meta(role);
        let mut labels = string_map(&NO_MESH_LABELS);
        labels.extend(settings.labels.clone());
        labels.extend(metadata.labels.take().unwrap_or_default());
        labels.insert(ROLE_LABEL.into(), role.into());
        metadata.labels = Some(labels);
        let mut annotations = string_map(&[NO_MESH_ANNOTATIONS, NO_EVICTION_ANNOTATIONS].concat());
        annotations.extend(settings.annotations.clone());
        let main = spec.containers.first().map(|main| main.name.clone());
        annotations.extend(main.map(|name| (MAIN_CONTAINER_ANNOTATION.into(), name)));
        metadata.annotations = Some(annotations);
        let mut node_selector = string_map(&LINUX);
        node_selector.extend(settings.node_selector.clone());
        let spec = PodSpec {
            restart_policy: spec.restart_policy.or(Some("Never".into())),
            termination_grace_period_seconds: spec.termination_grace_period_seconds.or(Some(1)),
            automount_service_account_token: spec.automount_service_account_token.or(Some(false)),
            // Service links could set variables such as KAFKA_PORT or DATABASE_PORT.
            enable_service_links: Some(false),
            active_deadline_seconds: self.deadline_seconds(),
            image_pull_secrets: listed(&settings.image_pull_secrets),
            node_selector: Some(node_selector),
            readiness_gates: Some(vec![PodReadinessGate {
                condition_type: NEVER_READY.into(),
            }]),
            tolerations: listed(&settings.tolerations),
            priority_class_name: settings.priority_class_name.clone(),
            ..spec
        };
        Pod {
            metadata,
            spec: Some(spec),
            status: None,
        }
    }

    /// Completes a server's `container`, whose image and resources are the experiment's own, if it has any.
    pub fn server_spec(&self, server: &Server, container: Container) -> PodSpec {
        let folders = server.folders.iter().enumerate();
        let mut mounts =
            Vec::from_iter(folders.map(|(index, path)| mount(&format!("data-{index}"), path)));
        let mut volumes = Vec::from_iter(mounts.iter().map(|one| scratch(&one.name)));
        if let Some(files) = container.volume_mounts {
            mounts.extend(files);
            volumes.push(self.files_volume());
        }
        let (cpu, memory) = server.requests;
        let container = Container {
            image: container
                .image
                .or_else(|| Some(self.settings.image(server))),
            resources: resources(&container.resources, cpu, memory),
            security_context: Some(self.restricted(server.user)),
            volume_mounts: Some(mounts),
            ..container
        };
        PodSpec {
            containers: vec![container],
            volumes: Some(volumes),
            ..PodSpec::default()
        }
    }

    /// A native sidecar, and the volume through which it reads its proxies from the pod's annotation.
    pub fn toxiproxy(&self, startup_probe: Probe) -> (Container, Volume) {
        let mut recipe = toxiproxy::recipe((Ipv4Addr::UNSPECIFIED, TOXIPROXY_PORT).into());
        (recipe.args).push("-config=/etc/toxiproxy/proxies.json".into());
        let container = Container {
            name: TOXIPROXY_CONTAINER.into(),
            image: Some(self.settings.image(&TOXIPROXY)),
            restart_policy: Some("Always".into()),
            startup_probe: Some(startup_probe),
            resources: Some(self.settings.toxiproxy_resources.clone()),
            security_context: Some(self.restricted(NON_ROOT)),
            volume_mounts: Some(vec![mount("proxies", "/etc/toxiproxy")]),
            ..server(&recipe, literal)
        };
        let volume = annotation_volume("proxies", "proxies.json", PROXIES_ANNOTATION);
        (container, volume)
    }

    /// Passes the Pod Security level `restricted`.
    pub fn restricted(&self, user: i64) -> SecurityContext {
        let user = self.settings.fixed_user_ids.then_some(user);
        SecurityContext {
            run_as_non_root: Some(true),
            run_as_user: user,
            run_as_group: user,
            allow_privilege_escalation: Some(false),
            capabilities: Some(Capabilities {
                add: None,
                drop: Some(vec!["ALL".into()]),
            }),
            seccomp_profile: Some(SeccompProfile {
                type_: "RuntimeDefault".into(),
                localhost_profile: None,
            }),
            ..SecurityContext::default()
        }
    }

    pub fn files_volume(&self) -> Volume {
        config_map_volume(FILES, self.name(FILES), None)
    }
}

pub fn config_map_volume(name: &str, config_map: String, items: Option<Vec<KeyToPath>>) -> Volume {
    let source = ConfigMapVolumeSource {
        name: config_map,
        items,
        ..ConfigMapVolumeSource::default()
    };
    Volume {
        name: name.into(),
        config_map: Some(source),
        ..Volume::default()
    }
}

pub fn string_map(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    let owned = |&(key, value): &(&str, &str)| (key.to_owned(), value.to_owned());
    pairs.iter().map(owned).collect()
}

/// A server's container as its recipe has it. `variable` says how Kubernetes is to read the values.
pub fn server(recipe: &Recipe, variable: fn(&str, &str) -> EnvVar) -> Container {
    let env = recipe.env.iter().map(|(name, value)| variable(name, value));
    Container {
        args: listed(&recipe.args),
        env: listed(&env.collect::<Vec<_>>()),
        ..Container::default()
    }
}

pub fn listed<T: Clone>(items: &[T]) -> Option<Vec<T>> {
    (!items.is_empty()).then(|| items.to_vec())
}

/// The user's resources, or else these requests.
pub fn resources(
    given: &Option<ResourceRequirements>,
    cpu: &str,
    memory: &str,
) -> Option<ResourceRequirements> {
    let requests = [("cpu", cpu), ("memory", memory)]
        .map(|(name, amount)| (name.into(), Quantity(amount.into())));
    given.clone().or(Some(ResourceRequirements {
        requests: Some(requests.into()),
        ..ResourceRequirements::default()
    }))
}

/// A variable in whose value Kubernetes expands nothing.
pub fn literal(name: &str, value: &str) -> EnvVar {
    variable(name, &value.replace('$', "$$"))
}

pub fn variable(name: &str, value: &str) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: Some(value.into()),
        value_from: None,
    }
}

pub fn pod_ip() -> EnvVar {
    let source = EnvVarSource {
        field_ref: Some(field("status.podIP".into())),
        ..EnvVarSource::default()
    };
    EnvVar {
        name: "POD_IP".into(),
        value: None,
        value_from: Some(source),
    }
}

fn field(field_path: String) -> ObjectFieldSelector {
    ObjectFieldSelector {
        field_path,
        api_version: None,
    }
}

/// A volume with one file, which the runner fills through an annotation of the pod.
fn annotation_volume(name: &str, file: &str, annotation: &str) -> Volume {
    let file = DownwardAPIVolumeFile {
        path: file.into(),
        field_ref: Some(field(format!("metadata.annotations['{annotation}']"))),
        ..DownwardAPIVolumeFile::default()
    };
    let source = DownwardAPIVolumeSource {
        items: Some(vec![file]),
        default_mode: None,
    };
    Volume {
        name: name.into(),
        downward_api: Some(source),
        ..Volume::default()
    }
}

pub fn scratch(name: &str) -> Volume {
    Volume {
        name: name.into(),
        empty_dir: Some(EmptyDirVolumeSource::default()),
        ..Volume::default()
    }
}

pub fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: volume.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    }
}

/// Mounts one key of the files volume, and leaves the rest of its folder as the image has it.
pub fn mount_file(key: &str, path: &str) -> VolumeMount {
    VolumeMount {
        sub_path: Some(key.into()),
        read_only: Some(true),
        ..mount(FILES, path)
    }
}
