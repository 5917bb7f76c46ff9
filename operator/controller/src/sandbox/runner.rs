//! The runner's Job, its config and its rights.

use std::collections::BTreeMap;

use collider_api::sandbox::{
    AUTHORITY, CONFIG_PATH, InitScript, MEMORY_VARIABLE, RunnerConfig, SECRETS_PATH, ScriptSource,
    history_name,
};
use collider_api::secrecy::secrets_of;
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{
        ConfigMap, Container, EnvVar, EnvVarSource, KeyToPath, PodSpec, PodTemplateSpec,
        ResourceFieldSelector, SecretVolumeSource, SecurityContext, Volume, VolumeMount,
    },
    rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject},
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::{ResourceExt, api::ObjectMeta};

use super::{
    consumer::low_ports,
    pod::{NON_ROOT, config_map_volume, listed, mount, pod_ip},
    site::{RUNNER, Site},
};

const CONFIG: &str = "config";
const SCRIPT: &str = "init.sql";

fn script_folder(index: usize) -> String {
    format!("/etc/collider/sql/{index}")
}

pub fn init_scripts(site: &Site) -> Vec<InitScript> {
    let database = &site.spec.database;
    let sources = database.init_sql_from.iter().enumerate();
    let mounted = sources.map(|(i, from)| InitScript {
        field: InitScript::field_of(i, from.key.as_deref()),
        source: match from.key {
            Some(_) => ScriptSource::File(format!("{}/{SCRIPT}", script_folder(i)).into()),
            None => ScriptSource::Folder(script_folder(i).into()),
        },
    });
    let inline = database.init_sql.clone().map(|sql| InitScript {
        field: "database.initSql".into(),
        source: ScriptSource::Inline(sql),
    });
    mounted.chain(inline).collect()
}

/// It holds nothing that the pods' specs do not show, and so the operator needs no right to Secrets.
pub fn config(site: &Site, config: &RunnerConfig) -> serde_json::Result<ConfigMap> {
    let data = BTreeMap::from([(CONFIG.into(), serde_json::to_string(config)?)]);
    Ok(ConfigMap {
        metadata: site.meta(RUNNER),
        data: Some(data),
        immutable: Some(true),
        ..ConfigMap::default()
    })
}

pub fn role(site: &Site) -> Role {
    let strings = |items: &[&str]| Vec::from_iter(items.iter().map(|item| item.to_string()));
    let rule = |group, resource, names: &[&str], verbs| PolicyRule {
        api_groups: Some(strings(&[group])),
        resources: Some(strings(&[resource])),
        resource_names: listed(&strings(names)),
        verbs: strings(verbs),
        non_resource_urls: None,
    };
    let run = site.run.name_any();
    let on_pods = ["create", "delete", "get", "list", "watch"];
    let to_update = ["get", "patch"];
    let rules = vec![
        rule("", "pods", &[], &on_pods),
        rule("", "pods/log", &[], &["get"]),
        rule(
            "",
            "configmaps",
            &[&history_name(&run), &site.name(AUTHORITY)],
            &to_update,
        ),
        rule("collider.dev", "collisionruns/status", &[&run], &to_update),
    ];
    Role {
        metadata: site.meta(RUNNER),
        rules: Some(rules),
    }
}

pub fn binding(site: &Site) -> RoleBinding {
    let name = site.name(RUNNER);
    RoleBinding {
        metadata: site.meta(RUNNER),
        subjects: Some(vec![Subject {
            kind: "ServiceAccount".into(),
            name: name.clone(),
            namespace: site.run.namespace(),
            api_group: None,
        }]),
        role_ref: RoleRef {
            api_group: "rbac.authorization.k8s.io".into(),
            kind: "Role".into(),
            name,
        },
    }
}

/// The items of a volume that holds one key, at `path`.
fn only(key: &str, path: &str) -> Vec<KeyToPath> {
    vec![KeyToPath {
        key: key.into(),
        path: path.into(),
        mode: None,
    }]
}

/// A container of the runner's program.
pub fn program(site: &Site) -> Container {
    Container {
        image: Some(site.settings.runner_image.clone()),
        image_pull_policy: Some(site.settings.runner_pull_policy.clone()),
        command: Some(vec!["/usr/local/bin/collider-runner".into()]),
        security_context: Some(SecurityContext {
            read_only_root_filesystem: Some(true),
            ..site.restricted(NON_ROOT)
        }),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        ..Container::default()
    }
}

/// With no limit, Kubernetes gives the node's memory.
fn memory_limit() -> EnvVar {
    let limit = ResourceFieldSelector {
        container_name: None,
        divisor: Some(Quantity("1Mi".into())),
        resource: "limits.memory".into(),
    };
    EnvVar {
        name: MEMORY_VARIABLE.into(),
        value: None,
        value_from: Some(EnvVarSource {
            resource_field_ref: Some(limit),
            ..EnvVarSource::default()
        }),
    }
}

/// With several `shards` it is an Indexed Job, of a runner for each.
pub fn job(site: &Site, shards: u32) -> Job {
    let mut volumes = vec![config_map_volume(CONFIG, site.name(RUNNER), None)];
    let mut mounts = vec![VolumeMount {
        sub_path: Some(CONFIG.into()),
        ..mount(CONFIG, CONFIG_PATH)
    }];
    for (i, script) in site.spec.database.init_sql_from.iter().enumerate() {
        let name = format!("sql-{i}");
        let items = script.key.as_deref().map(|key| only(key, SCRIPT));
        mounts.push(mount(&name, &script_folder(i)));
        volumes.push(config_map_volume(&name, script.name.clone(), items));
    }
    for (i, (secret, key)) in secrets_of(site.spec).into_iter().enumerate() {
        let source = SecretVolumeSource {
            secret_name: Some(secret.into()),
            items: key.map(|key| only(key, "value")),
            // The container that needs a missing one has a better message for it.
            optional: Some(true),
            default_mode: None,
        };
        let name = format!("secret-{i}");
        mounts.push(mount(&name, &format!("{SECRETS_PATH}/{i}")));
        volumes.push(Volume {
            name,
            secret: Some(source),
            ..Volume::default()
        });
    }
    let container = Container {
        name: RUNNER.into(),
        env: Some(vec![pod_ip(), memory_limit()]),
        resources: Some(site.settings.runner_resources.clone()),
        volume_mounts: Some(mounts),
        ..program(site)
    };
    let spec = PodSpec {
        containers: vec![container],
        volumes: Some(volumes),
        // It is the consumer's name server, and the hosts that the spec does not list.
        security_context: low_ports(None, site.settings.network_policy.then_some(53).into_iter()),
        service_account_name: Some(site.name(RUNNER)),
        automount_service_account_token: Some(true),
        ..PodSpec::default()
    };
    let pod = site.pod(RUNNER, spec);
    let metadata = ObjectMeta {
        labels: pod.metadata.labels,
        annotations: pod.metadata.annotations,
        ..ObjectMeta::default()
    };
    let several = Some(shards.cast_signed()).filter(|count| *count > 1);
    let spec = JobSpec {
        completion_mode: several.map(|_| "Indexed".into()),
        completions: several,
        parallelism: several,
        // A second runner would find a used sandbox, and could turn a violation into a pass.
        backoff_limit: Some(0),
        active_deadline_seconds: site.deadline_seconds(),
        template: PodTemplateSpec {
            metadata: Some(metadata),
            spec: pod.spec,
        },
        ..JobSpec::default()
    };
    Job {
        metadata: site.meta(RUNNER),
        spec: Some(spec),
        status: None,
    }
}
