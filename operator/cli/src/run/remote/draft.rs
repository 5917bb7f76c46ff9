//! The object of a one-off run: what the operator would test for an experiment, with another image.
//!
//! The spec stays JSON, so that a field which is newer than this plugin still reaches the run.

use anyhow::{Context, Result};
use collider_api::{CollisionRun, DeploymentRef, ExperimentSpec, ONE_OFF_LABEL, Trigger};
use k8s_openapi::api::core::v1::PodSpec;
use kube::Resource;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::run::image;

/// They say when an experiment runs, and are no part of what it tests.
const TIMING: [&str; 4] = ["schedule", "timeZone", "suspend", "historyLimit"];
/// With its ending the name has 51 characters at most, and the runner's Job adds 7 of the other 12.
const STEM: usize = 40;

/// A one-off run that has not been created yet.
pub struct Draft {
    /// The experiment's name.
    pub experiment: String,
    /// The Deployment that the experiment follows. The run needs [`Draft::borrow`] from it.
    pub followed: Option<DeploymentRef>,
    template: Value,
}

impl Draft {
    /// For the experiment of this name and spec.
    pub fn new(experiment: &str, spec: &Value, image: &str) -> Result<Self> {
        let mut template = spec.as_object().context("it has no spec")?.clone();
        template.retain(|field, _| !TIMING.contains(&field.as_str()));
        let mut template = template.into();
        let followed = image::replace(&mut template, image);
        Ok(Self {
            experiment: experiment.to_owned(),
            followed: followed.map(serde_json::from_value).transpose()?,
            template,
        })
    }

    /// Has the run end at its first violation.
    pub fn fail_fast(&mut self) {
        self.template["failFast"] = true.into();
    }

    /// What the run tests, as far as this plugin knows the fields.
    pub fn spec(&self) -> Result<ExperimentSpec> {
        ExperimentSpec::deserialize(&self.template).context("its spec cannot be read")
    }

    /// Takes what a followed Deployment's pod lends to any run, but for the image.
    pub fn borrow(&mut self, followed: &DeploymentRef, pod: &PodSpec) -> Result<()> {
        let own = self.spec()?;
        let lent = followed.container_in(pod).map_err(anyhow::Error::msg)?;
        // As with an image's defaults, arguments belong to their command.
        if own.consumer.command.is_empty() {
            self.template["consumer"]["command"] = lent.command.iter().flatten().cloned().collect();
            if own.consumer.args.is_empty() {
                self.template["consumer"]["args"] = lent.args.iter().flatten().cloned().collect();
            }
        }
        let mut secrets = own.pods.image_pull_secrets;
        for secret in pod.image_pull_secrets.iter().flatten() {
            if !secrets.contains(secret) {
                secrets.push(secret.clone());
            }
        }
        self.template["pods"]["imagePullSecrets"] = json!(secrets);
        Ok(())
    }

    /// The `CollisionRun`. With no owner and a name unlike theirs, no experiment takes it for its own.
    pub fn object(&self) -> Result<Value> {
        let stem: String = self.experiment.chars().take(STEM).collect();
        let stem = stem.replace('.', "-");
        Ok(json!({
            "apiVersion": CollisionRun::api_version(&()),
            "kind": CollisionRun::kind(&()),
            "metadata": {
                "generateName": format!("{}-once-", stem.trim_end_matches('-')),
                "labels": {ONE_OFF_LABEL: self.experiment},
            },
            "spec": {
                "experiment": self.experiment,
                "number": 0,
                "trigger": Trigger::Requested,
                "fingerprint": self.spec()?.fingerprint(),
                "template": self.template,
            },
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(consumer: Value) -> Value {
        json!({
            "broker": {"kind": "NATS"},
            "consumer": consumer,
            "message": {"destination": "payments", "body": "$(UUID)"},
            "pods": {"imagePullSecrets": [{"name": "own"}]},
        })
    }

    fn following(consumer: Value, containers: Value) -> Result<ExperimentSpec> {
        let pod = json!({
            "containers": containers,
            "imagePullSecrets": [{"name": "lent"}, {"name": "own"}],
        });
        let mut draft = Draft::new("payments", &spec(consumer), "pay:2")?;
        let followed = draft.followed.clone().unwrap();
        draft.borrow(&followed, &serde_json::from_value(pod)?)?;
        draft.spec()
    }

    fn app() -> Value {
        json!({
            "name": "app", "image": "pay:1", "command": ["run"], "args": ["fast"],
            "env": [{"name": "URL", "value": "production"}],
        })
    }

    #[test]
    fn the_run_tests_the_whole_spec_with_the_image_and_without_the_timing() {
        let mut stored = spec(json!({"image": "pay:1", "newerThanThePlugin": true}));
        stored["schedule"] = "@daily".into();
        stored["timeZone"] = "Asia/Kolkata".into();
        stored["suspend"] = true.into();
        stored["historyLimit"] = 1.into();
        let object = Draft::new("payments", &stored, "pay:2").unwrap().object();
        assert_eq!(
            object.unwrap()["spec"]["template"],
            spec(json!({"image": "pay:2", "newerThanThePlugin": true}))
        );
    }

    #[test]
    fn the_longest_name_leaves_room_for_the_job() {
        let name = format!("a.{}.{}", "b".repeat(37), "c".repeat(23));
        let draft = Draft::new(&name, &spec(json!({})), "pay:2").unwrap();
        let run: CollisionRun = serde_json::from_value(draft.object().unwrap()).unwrap();
        let start = run.metadata.generate_name.unwrap();
        assert_eq!(start, format!("a-{}-once-", "b".repeat(37)));
        assert!(format!("{start}abcde-runner").len() <= 63);
        assert_eq!(
            run.metadata.labels,
            Some([(ONE_OFF_LABEL.into(), name)].into())
        );
    }

    #[test]
    fn a_deployment_lends_its_command_arguments_and_pull_secrets_only() {
        let lent = following(json!({"deployment": {"name": "pay"}}), json!([app()]));
        let mut expected = spec(json!({"image": "pay:2", "command": ["run"], "args": ["fast"]}));
        expected["pods"]["imagePullSecrets"] = json!([{"name": "own"}, {"name": "lent"}]);
        assert_eq!(lent.unwrap(), serde_json::from_value(expected).unwrap());
    }

    #[test]
    fn the_experiments_own_command_and_arguments_win() {
        let words = |field: &str| {
            let consumer = json!({"deployment": {"name": "pay"}, field: ["own"]});
            let consumer = following(consumer, json!([app()])).unwrap().consumer;
            [consumer.command, consumer.args]
        };
        assert_eq!(words("args"), [["run"], ["own"]]);
        assert_eq!(words("command"), [vec!["own"], vec![]]);
    }

    #[test]
    fn one_of_several_containers_must_be_named() {
        let containers = json!([{"name": "proxy", "args": ["other"]}, app()]);
        let unnamed = json!({"deployment": {"name": "pay"}});
        let error = following(unnamed, containers.clone()).unwrap_err();
        assert!(error.to_string().ends_with("of pay: proxy, app"), "{error}");
        let named = json!({"deployment": {"name": "pay", "container": "app"}});
        assert_eq!(
            following(named, containers).unwrap().consumer.args,
            ["fast"]
        );
    }
}
