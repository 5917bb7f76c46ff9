//! The runner's Job, its config and its rights.

use std::collections::BTreeMap;

use collider_api::sandbox::{
    CONFIG_PATH, InitScript, RunnerConfig, SECRETS_PATH, ScriptSource, history_name,
};
use collider_api::secrecy::secrets_of;
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{
        ConfigMap, ConfigMapVolumeSource, Container, KeyToPath, PodSpec, PodTemplateSpec,
        SecretVolumeSource, SecurityContext, Volume, VolumeMount,
    },
    rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject},
};
use kube::{ResourceExt, api::ObjectMeta};

use super::{
    pod::{NON_ROOT, listed, mount, pod_ip},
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
    let strings = |items: &[&str]| {
        items
            .iter()
            .map(|item| item.to_string())
            .collect::<Vec<_>>()
    };
    let rule = |group, resource, names: &[&str], verbs| PolicyRule {
        api_groups: Some(strings(&[group])),
        resources: Some(strings(&[resource])),
        resource_names: listed(&strings(names)),
        verbs: strings(verbs),
        non_resource_urls: None,
    };
    let run = site.run.name_any();
    let rules = vec![
        rule(
            "",
            "pods",
            &[],
            &["create", "delete", "get", "list", "watch"],
        ),
        rule("", "pods/log", &[], &["get"]),
        rule("", "configmaps", &[&history_name(&run)], &["get", "patch"]),
        rule(
            "collider.dev",
            "collisionruns/status",
            &[&run],
            &["get", "patch"],
        ),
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

/// With several `shards` it is an Indexed Job, of a runner for each.
pub fn job(site: &Site, shards: u32) -> Job {
    let config = ConfigMapVolumeSource {
        name: site.name(RUNNER),
        ..ConfigMapVolumeSource::default()
    };
    let mut volumes = vec![Volume {
        name: CONFIG.into(),
        config_map: Some(config),
        ..Volume::default()
    }];
    let mut mounts = vec![VolumeMount {
        sub_path: Some(CONFIG.into()),
        ..mount(CONFIG, CONFIG_PATH)
    }];
    for (i, script) in site.spec.database.init_sql_from.iter().enumerate() {
        let source = ConfigMapVolumeSource {
            name: script.name.clone(),
            items: script.key.clone().map(|key| {
                vec![KeyToPath {
                    key,
                    path: SCRIPT.into(),
                    mode: None,
                }]
            }),
            ..ConfigMapVolumeSource::default()
        };
        let name = format!("sql-{i}");
        mounts.push(mount(&name, &script_folder(i)));
        volumes.push(Volume {
            name,
            config_map: Some(source),
            ..Volume::default()
        });
    }
    for (i, (secret, key)) in secrets_of(site.spec).into_iter().enumerate() {
        let item = key.map(|key| KeyToPath {
            key: key.into(),
            path: "value".into(),
            mode: None,
        });
        let source = SecretVolumeSource {
            secret_name: Some(secret.into()),
            items: item.map(|item| vec![item]),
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
        image: Some(site.settings.runner_image.clone()),
        image_pull_policy: Some(site.settings.runner_pull_policy.clone()),
        command: Some(vec!["/usr/local/bin/collider-runner".into()]),
        env: Some(vec![pod_ip()]),
        resources: Some(site.settings.runner_resources.clone()),
        security_context: Some(SecurityContext {
            read_only_root_filesystem: Some(true),
            ..site.restricted(NON_ROOT)
        }),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        volume_mounts: Some(mounts),
        ..Container::default()
    };
    let spec = PodSpec {
        containers: vec![container],
        volumes: Some(volumes),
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
