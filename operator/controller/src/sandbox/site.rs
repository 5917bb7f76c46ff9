//! What every builder of a sandbox's objects needs.

use std::collections::BTreeMap;

use collider_api::{
    CollisionRun, ExperimentSpec, hash,
    sandbox::{EXPERIMENT_LABEL, RUN_LABEL, RUN_UID_LABEL},
};
use collider_sandbox::{Logins, PodNetwork, StubAddresses, trust_variables};
use kube::{ResourceExt, api::ObjectMeta};

use crate::{cluster::owner, settings::SandboxSettings, thresholds::GRACE};

pub const BROKER: &str = "broker";
pub const DATABASE: &str = "database";
pub const RUNNER: &str = "runner";
pub const COMPANION: &str = "companion";
pub const FILES: &str = "files";
pub const SANDBOX: &str = "sandbox";

/// The name of one part of a run's sandbox.
pub fn part_name(run: &str, part: &str) -> String {
    format!("{run}-{part}")
}

pub struct Site<'a> {
    pub run: &'a CollisionRun,
    pub spec: &'a ExperimentSpec,
    pub settings: &'a SandboxSettings,
    pub logins: Logins,
    pub network: PodNetwork,
}

impl<'a> Site<'a> {
    pub fn new(run: &'a CollisionRun, settings: &'a SandboxSettings) -> Self {
        let spec = &run.spec.template;
        Self {
            run,
            spec,
            settings,
            logins: Logins::of(spec, |part| hash(&(run.uid(), part), 24)),
            network: PodNetwork::of(spec),
        }
    }

    /// `BROKER_URL` and the others, with their values.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let network = &self.network;
        let mut variables = (self.logins).variables(self.spec, network.broker, network.database);
        // With no policy the consumer may call real hosts, and needs the real authorities.
        variables.extend(
            trust_variables()
                .into_iter()
                .filter(|_| self.settings.network_policy),
        );
        variables
    }

    pub fn stubs(&self) -> StubAddresses {
        let addresses = self.network.stubs.iter().copied();
        self.spec.stubs.iter().zip(addresses).collect()
    }

    pub fn companion_pod(&self, name: &str) -> String {
        self.name(&format!("{COMPANION}-{name}"))
    }

    pub fn name(&self, part: &str) -> String {
        part_name(&self.run.name_any(), part)
    }

    pub fn meta(&self, part: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(self.name(part)),
            namespace: self.run.namespace(),
            labels: Some(BTreeMap::from([
                (RUN_LABEL.into(), self.run.name_any()),
                (RUN_UID_LABEL.into(), self.run.uid().unwrap_or_default()),
                (EXPERIMENT_LABEL.into(), self.run.spec.experiment.clone()),
                ("app.kubernetes.io/managed-by".into(), "collider".into()),
            ])),
            owner_references: owner(self.run, &()).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        }
    }

    /// Kubernetes enforces this even while the operator is down.
    pub fn deadline_seconds(&self) -> Option<i64> {
        let deadline = self.spec.timeouts.run() + self.run.spec.keep() + GRACE * 2;
        deadline.as_secs().try_into().ok()
    }
}
