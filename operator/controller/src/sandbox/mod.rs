//! Builds the objects of one run's sandbox. Nothing here talks to a cluster.

mod broker;
mod consumer;
mod database;
mod mounts;
mod network;
mod pod;
mod runner;
mod site;
#[cfg(test)]
mod tests;

use collider_api::{
    CollisionRun,
    sandbox::{AUTHORITY, CompanionPod, Confinement, RunnerConfig, history_name, pod_in_shard},
};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{ConfigMap, Pod, ServiceAccount},
    networking::v1::NetworkPolicy,
    rbac::v1::{Role, RoleBinding},
};
use kube::{ResourceExt, api::ObjectMeta};

use self::site::Site;
pub use self::site::{BROKER, COMPANION, DATABASE, FILES, RUNNER, SANDBOX, part_name};
use crate::settings::SandboxSettings;

/// Everything that the controller creates for a run.
pub struct Sandbox {
    pub policies: Vec<NetworkPolicy>,
    pub files: ConfigMap,
    pub history: ConfigMap,
    /// The runner fills it.
    pub authority: ConfigMap,
    pub config: ConfigMap,
    pub account: ServiceAccount,
    pub role: Role,
    pub binding: RoleBinding,
    /// The broker and the database of each shard.
    pub pods: Vec<Pod>,
    pub job: Job,
    /// What the runner will create for each replica.
    pub consumer: Pod,
    /// The runner creates these too.
    pub companions: Vec<Pod>,
}

impl Sandbox {
    /// The same run always gives the same objects, so a half-built sandbox can be completed.
    pub fn build(run: &CollisionRun, settings: &SandboxSettings) -> anyhow::Result<Self> {
        let spec = &run.spec.template;
        let site = &Site::new(run, settings);
        let (broker, broker_file) = spec
            .broker
            .kind
            .is_dialled()
            .then(|| broker::pod(site))
            .unzip();
        let mut files = mounts::files(site)?;
        files.extend(broker_file.flatten());
        let servers = Vec::from_iter(broker.into_iter().chain([database::pod(site)]));
        let played = run.spec.played();
        let shards = played.shards();
        let name = &run.name_any();
        let in_shard = |shard| (servers.iter()).map(move |pod| pod_in_shard(name, pod, shard));
        let pods = (0..shards).flat_map(in_shard).collect();

        let companions = spec.companions.iter().map(|companion| CompanionPod {
            name: companion.name.clone(),
            pod: site.companion_pod(&companion.name),
            manifest: consumer::companion(site, companion),
        });
        let config = RunnerConfig {
            namespace: run.namespace().unwrap_or_default(),
            run: run.name_any(),
            run_uid: run.uid().unwrap_or_default(),
            spec: played,
            resume: run.spec.resume.clone(),
            keeps: run.spec.keep.is_some(),
            broker_pod: site.name(BROKER),
            database_pod: site.name(DATABASE),
            broker_login: site.logins.broker.clone(),
            database_login: site.logins.database.clone(),
            database_name: site.logins.database_name.clone(),
            init_sql: runner::init_scripts(site),
            broker_listen: site.network.broker,
            database_listen: site.network.database,
            confinement: match (settings.require_isolation, settings.network_policy) {
                (true, _) => Confinement::Required,
                (false, true) => Confinement::Checked,
                (false, false) => Confinement::None,
            },
            companions: companions.collect(),
            consumer: consumer::replica(site),
            migrate: consumer::migration(site),
        };
        let history = ObjectMeta {
            name: Some(history_name(&config.run)),
            ..site.meta(SANDBOX)
        };
        Ok(Self {
            policies: if settings.network_policy {
                network::policies(site).into()
            } else {
                Vec::new()
            },
            files: ConfigMap {
                metadata: site.meta(FILES),
                data: Some(files),
                immutable: Some(true),
                ..ConfigMap::default()
            },
            history: ConfigMap {
                metadata: history,
                ..ConfigMap::default()
            },
            authority: ConfigMap {
                metadata: site.meta(AUTHORITY),
                ..ConfigMap::default()
            },
            config: runner::config(site, &config)?,
            account: ServiceAccount {
                metadata: site.meta(RUNNER),
                ..ServiceAccount::default()
            },
            role: runner::role(site),
            binding: runner::binding(site),
            pods,
            job: runner::job(site, shards),
            consumer: config.consumer,
            companions: Vec::from_iter(config.companions.into_iter().map(|one| one.manifest)),
        })
    }
}
