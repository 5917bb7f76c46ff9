//! A Deployment or a StatefulSet that an experiment may follow.

use k8s_openapi::api::{
    apps::v1::{Deployment, StatefulSet},
    core::v1::{Container, PodSpec, PodTemplateSpec},
};
use serde::Serialize;

/// All that it lends. Its environment would point the sandbox at production, and its
/// labels would put the sandbox behind a production Service.
#[derive(Serialize)]
pub struct DeploymentDigest(pub PodSpec);

impl DeploymentDigest {
    pub fn of(deployment: Deployment) -> Self {
        Self::of_template(deployment.spec.unwrap_or_default().template)
    }

    pub fn of_stateful_set(set: StatefulSet) -> Self {
        Self::of_template(set.spec.unwrap_or_default().template)
    }

    fn of_template(template: PodTemplateSpec) -> Self {
        let pod = template.spec.unwrap_or_default();
        let containers = pod.containers.into_iter().map(|container| Container {
            name: container.name,
            image: container.image,
            command: container.command,
            args: container.args,
            ..Container::default()
        });
        Self(PodSpec {
            containers: containers.collect(),
            image_pull_secrets: pod.image_pull_secrets,
            ..PodSpec::default()
        })
    }
}
