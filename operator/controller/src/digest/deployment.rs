//! A Deployment or a StatefulSet that an experiment may follow.

use collider_api::{DeploymentRef, Reason};
use k8s_openapi::api::{
    apps::v1::{Deployment, StatefulSet},
    core::v1::{LocalObjectReference, PodTemplateSpec},
};
use serde::Serialize;

use crate::cause::Cause;

/// All that it lends. Its environment would point the sandbox at production, and its
/// labels would put the sandbox behind a production Service.
#[derive(Serialize)]
pub struct DeploymentDigest {
    pub containers: Vec<ContainerDigest>,
    pub pull_secrets: Vec<LocalObjectReference>,
}

#[derive(Serialize)]
pub struct ContainerDigest {
    name: String,
    pub image: Option<String>,
    pub command: Vec<String>,
    pub args: Vec<String>,
}

impl DeploymentDigest {
    pub fn of(deployment: Deployment) -> Self {
        Self::of_template(deployment.spec.unwrap_or_default().template)
    }

    pub fn of_stateful_set(set: StatefulSet) -> Self {
        Self::of_template(set.spec.unwrap_or_default().template)
    }

    fn of_template(template: PodTemplateSpec) -> Self {
        let pod = template.spec.unwrap_or_default();
        let containers = pod.containers.into_iter().map(|container| ContainerDigest {
            name: container.name,
            image: container.image,
            command: container.command.unwrap_or_default(),
            args: container.args.unwrap_or_default(),
        });
        Self {
            containers: containers.collect(),
            pull_secrets: pod.image_pull_secrets.unwrap_or_default(),
        }
    }

    pub fn container(&self, wanted: &DeploymentRef) -> Result<&ContainerDigest, Cause> {
        let found = match (&wanted.container, self.containers.as_slice()) {
            (None, [only]) => Some(only),
            (name, containers) => containers
                .iter()
                .find(|container| Some(&container.name) == name.as_ref()),
        };
        found.ok_or_else(|| {
            let names: Vec<_> = self
                .containers
                .iter()
                .map(|container| container.name.as_str())
                .collect();
            let message = format!(
                "spec.consumer.deployment.container: name one of the containers of {}: {}",
                wanted.name,
                names.join(", ")
            );
            Cause::new(Reason::ContainerNotFound, message)
        })
    }
}
