//! Builds the objects of one run's sandbox. Nothing here talks to a cluster.

mod addresses;
mod broker;
mod consumer;
mod database;
mod network;
mod pod;
mod runner;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, time::Duration};

use collider_resources::{
    CollisionRun, ExperimentSpec,
    sandbox::{Brief, EXPERIMENT_LABEL, RUN_LABEL, history_name},
};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{ConfigMap, Pod, Secret, ServiceAccount},
    networking::v1::NetworkPolicy,
    rbac::v1::{Role, RoleBinding},
};
use kube::{ResourceExt, api::ObjectMeta};

use self::addresses::Addresses;
use crate::{cluster::owner, settings::SandboxSettings};

pub const BROKER: &str = "broker";
pub const DATABASE: &str = "database";
pub const RUNNER: &str = "runner";
pub const COMPANION: &str = "companion";
pub const FILES: &str = "files";
pub const SANDBOX: &str = "sandbox";

/// How long after a timeout the operator ends a run. The runner goes first, because it can say more.
pub const GRACE: Duration = Duration::from_secs(30);

/// The name of one part of a run's sandbox.
pub fn part_name(run: &str, part: &str) -> String {
    format!("{run}-{part}")
}

/// Everything that the controller creates for a run.
pub struct Sandbox {
    pub policies: Vec<NetworkPolicy>,
    pub files: ConfigMap,
    pub history: ConfigMap,
    pub brief: Secret,
    pub account: ServiceAccount,
    pub role: Role,
    pub binding: RoleBinding,
    /// The broker, the database and the companions.
    pub pods: Vec<Pod>,
    pub job: Job,
    /// What the runner will create for each replica.
    pub consumer: Pod,
}

/// What every builder needs.
struct Site<'a> {
    run: &'a CollisionRun,
    spec: &'a ExperimentSpec,
    settings: &'a SandboxSettings,
    addresses: Addresses,
}

impl Site<'_> {
    fn name(&self, part: &str) -> String {
        part_name(&self.run.name_any(), part)
    }

    fn meta(&self, part: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(self.name(part)),
            namespace: self.run.namespace(),
            labels: Some(BTreeMap::from([
                (RUN_LABEL.into(), self.run.name_any()),
                (EXPERIMENT_LABEL.into(), self.run.spec.experiment.clone()),
                ("app.kubernetes.io/managed-by".into(), "collider".into()),
            ])),
            owner_references: owner(self.run, &()).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        }
    }

    /// Kubernetes enforces this even while the operator is down.
    fn deadline_seconds(&self) -> Option<i64> {
        (self.spec.timeouts.run() + GRACE * 2)
            .as_secs()
            .try_into()
            .ok()
    }
}

impl Sandbox {
    /// The same run always gives the same objects, so a half-built sandbox can be completed.
    pub fn build(run: &CollisionRun, settings: &SandboxSettings) -> anyhow::Result<Self> {
        let spec = &run.spec.template;
        let site = &Site {
            run,
            spec,
            settings,
            addresses: Addresses::of(run),
        };
        let (broker, broker_file) = broker::pod(site);
        let mut files = consumer::files(site)?;
        files.extend(broker_file);
        let mut pods = vec![broker, database::pod(site)];
        pods.extend(
            spec.companions
                .iter()
                .map(|companion| consumer::companion(site, companion)),
        );

        let addresses = site.addresses.clone();
        let brief = Brief {
            namespace: run.namespace().unwrap_or_default(),
            run: run.name_any(),
            spec: spec.clone(),
            broker_pod: site.name(BROKER),
            database_pod: site.name(DATABASE),
            broker_login: addresses.broker_login,
            database_login: addresses.database_login,
            database_name: addresses.database_name,
            init_sql: runner::init_scripts(site),
            broker_listen: addresses.broker,
            database_listen: addresses.database,
            companions: addresses.companions,
            consumer: consumer::replica(site),
            migrate: consumer::migration(site),
        };
        let history = ObjectMeta {
            name: Some(history_name(&brief.run)),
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
            brief: runner::secret(site, &brief)?,
            account: ServiceAccount {
                metadata: site.meta(RUNNER),
                ..ServiceAccount::default()
            },
            role: runner::role(site),
            binding: runner::binding(site),
            pods,
            job: runner::job(site),
            consumer: brief.consumer,
        })
    }
}
