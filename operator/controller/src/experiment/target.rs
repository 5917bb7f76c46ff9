//! What an experiment asks to be tested right now.

use collider_api::{ExperimentSpec, Reason, Schedule};

use crate::{cause::Cause, digest::DeploymentDigest};

/// A valid spec with nothing left to look up.
pub struct Target {
    pub template: ExperimentSpec,
    pub fingerprint: String,
    pub schedule: Option<Schedule>,
    pub suspended: bool,
}

impl Target {
    /// `deployment` is the followed one, if that exists.
    pub fn resolve(
        mut spec: ExperimentSpec,
        deployment: Option<DeploymentDigest>,
    ) -> Result<Self, Cause> {
        if let Some(cause) = Cause::in_spec(&spec) {
            return Err(cause);
        }
        if let Some(followed) = spec.consumer.deployment.take() {
            let DeploymentDigest(pod) = deployment.ok_or_else(|| {
                let message = format!(
                    "spec.consumer.deployment.name: the {} {} does not exist in this namespace",
                    followed.kind, followed.name
                );
                Cause::new(Reason::DeploymentNotFound, message)
            })?;
            let lent = (followed.container_in(&pod))
                .map_err(|message| Cause::new(Reason::ContainerNotFound, message))?;
            let consumer = &mut spec.consumer;
            consumer.image = lent.image.clone();
            // As with an image's defaults, arguments belong to their command.
            if consumer.command.is_empty() {
                consumer.command = lent.command.clone().unwrap_or_default();
                if consumer.args.is_empty() {
                    consumer.args = lent.args.clone().unwrap_or_default();
                }
            }
            for secret in pod.image_pull_secrets.unwrap_or_default() {
                if !spec.pods.image_pull_secrets.contains(&secret) {
                    spec.pods.image_pull_secrets.push(secret);
                }
            }
        }
        let schedule =
            Schedule::of(&spec).map_err(|problem| Cause::invalid(problem.to_string()))?;
        let suspended = spec.suspend;
        let template = ExperimentSpec {
            schedule: None,
            time_zone: None,
            suspend: false,
            history_limit: None,
            ..spec
        };
        Ok(Self {
            fingerprint: template.fingerprint(),
            template,
            schedule,
            suspended,
        })
    }
}

#[cfg(test)]
mod tests {
    use collider_api::DeploymentRef;
    use k8s_openapi::api::core::v1::LocalObjectReference;
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::spec;

    fn follow(
        container: Option<&str>,
        containers: Value,
        change: impl FnOnce(&mut ExperimentSpec),
    ) -> Result<Target, Cause> {
        let deployment = json!({"spec": {"selector": {}, "template": {
            "metadata": {"labels": {"app": "production"}},
            "spec": {
                "serviceAccountName": "production",
                "imagePullSecrets": [{"name": "registry"}],
                "volumes": [{"name": "production"}],
                "containers": containers,
            },
        }}});
        let mut spec = spec();
        spec.consumer.image = None;
        spec.consumer.deployment = Some(DeploymentRef {
            name: "payments".into(),
            container: container.map(Into::into),
            ..DeploymentRef::default()
        });
        change(&mut spec);
        Target::resolve(
            spec,
            Some(DeploymentDigest::of(
                serde_json::from_value(deployment).unwrap(),
            )),
        )
    }

    fn app() -> Value {
        json!({
            "name": "app", "image": "shop/payments:2", "command": ["run"], "args": ["fast"],
            "env": [{"name": "URL", "value": "production"}],
        })
    }

    #[test]
    fn a_deployment_lends_four_things_and_nothing_else() {
        let mut expected = spec();
        expected.consumer.image = Some("shop/payments:2".into());
        expected.consumer.command = vec!["run".into()];
        expected.consumer.args = vec!["fast".into()];
        expected.pods.image_pull_secrets = vec![LocalObjectReference {
            name: "registry".into(),
        }];
        assert_eq!(
            follow(None, json!([app()]), |_| {}).unwrap().template,
            expected
        );
    }

    #[test]
    fn the_experiments_own_command_and_arguments_win() {
        let own = follow(None, json!([app()]), |spec| {
            spec.consumer.args = vec!["slow".into()]
        })
        .unwrap()
        .template
        .consumer;
        assert_eq!([own.command, own.args], [["run"], ["slow"]]);
        let own = follow(None, json!([app()]), |spec| {
            spec.consumer.command = vec!["other".into()]
        })
        .unwrap()
        .template
        .consumer;
        assert_eq!([own.command, own.args], [vec!["other"], vec![]]);
    }

    #[test]
    fn one_of_several_containers_must_be_named() {
        let containers = json!([{"name": "proxy", "image": "proxy:1"}, app()]);
        let cause = follow(None, containers.clone(), |_| {}).err().unwrap();
        assert!(cause.message.ends_with("proxy, app"));
        let target = follow(Some("app"), containers, |_| {}).unwrap();
        assert_eq!(target.template.consumer.image.unwrap(), "shop/payments:2");
    }

    #[test]
    fn the_schedule_and_the_pace_are_no_part_of_what_is_tested() {
        let scheduled = ExperimentSpec {
            schedule: Some("@daily".into()),
            suspend: true,
            history_limit: Some(1),
            fail_fast: true,
            parallelism: Some(4),
            ..spec()
        };
        assert_eq!(
            Target::resolve(scheduled, None).unwrap().fingerprint,
            Target::resolve(spec(), None).unwrap().fingerprint
        );
    }
}
