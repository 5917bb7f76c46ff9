//! Reads from a sandbox's pod whether it can start.

use collider_resources::Reason;
use collider_resources::sandbox::{ROLE_LABEL, RUN_LABEL, TOXIPROXY_CONTAINER};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use kube::ResourceExt;

use crate::{
    cause::{Cause, runner_lost},
    sandbox::{COMPANION, RUNNER},
    thresholds::{REMOVAL_GRACE_SECONDS, SCHEDULING_PATIENCE},
};

/// The exit code after SIGKILL.
const KILLED: i32 = 137;

/// What the operator keeps of a sandbox's pod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodDigest {
    pub run: String,
    pub role: String,
    /// Whether it is being deleted with next to no grace period.
    pub leaving: bool,
    /// Why the run cannot go on, and from when that counts.
    pub obstacle: Option<(Cause, Timestamp)>,
}

impl PodDigest {
    pub fn of(pod: &Pod) -> Option<Self> {
        let role = pod.labels().get(ROLE_LABEL)?.clone();
        let deleted = pod.metadata.deletion_timestamp.is_some();
        let status = pod.status.as_ref();
        let obstacle = match (role == RUNNER, deleted) {
            (true, true) => Some((runner_lost(), Timestamp::UNIX_EPOCH)),
            (false, true) => None,
            (_, false) => status.and_then(|status| obstacle(&role, status)),
        };
        Some(Self {
            run: pod.labels().get(RUN_LABEL)?.clone(),
            leaving: pod
                .metadata
                .deletion_grace_period_seconds
                .is_some_and(|seconds| seconds <= REMOVAL_GRACE_SECONDS.into()),
            role,
            obstacle,
        })
    }
}

fn obstacle(role: &str, status: &PodStatus) -> Option<(Cause, Timestamp)> {
    let mut containers = status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .flatten();
    let certain = containers
        .find_map(|container| cannot_start(role, container))
        .or_else(|| ended(role, status));
    if let Some(cause) = certain {
        return Some((cause, Timestamp::UNIX_EPOCH));
    }
    let condition = status
        .conditions
        .iter()
        .flatten()
        .find(|condition| condition.reason.as_deref() == Some("Unschedulable"))?;
    let why = condition.message.as_deref().unwrap_or_default();
    let message = format!(
        "the {role} pod cannot be scheduled; check its resources, pods.nodeSelector and pods.tolerations: {why}"
    );
    let since = condition.last_transition_time.as_ref()?.0;
    Some((
        Cause::new(Reason::Unschedulable, message),
        since.checked_add(SCHEDULING_PATIENCE).ok()?,
    ))
}

fn cannot_start(role: &str, container: &ContainerStatus) -> Option<Cause> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let why = waiting.message.as_deref().unwrap_or_default();
    let part = match container.name.as_str() {
        TOXIPROXY_CONTAINER => "the Toxiproxy sidecar".to_owned(),
        name if role == COMPANION => format!("the companion {name}"),
        name => format!("the {name}"),
    };
    match waiting.reason.as_deref()? {
        "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName" => {
            let image = &container.image;
            Some(Cause::new(
                Reason::ImagePullFailed,
                format!(
                    "cannot pull the image {image} of {part}; check its name and pods.imagePullSecrets: {why}"
                ),
            ))
        }
        // A busy kubelet reports this about an object that exists, and then tries again.
        "CreateContainerConfigError" if why.contains("failed to sync") => None,
        "CreateContainerConfigError"
            if why.contains("not found") || why.contains("couldn't find key") =>
        {
            Some(Cause::new(
                Reason::ConfigMissing,
                format!("{part} cannot start: {why}"),
            ))
        }
        "CreateContainerConfigError" | "CreateContainerError" => Some(Cause::new(
            Reason::ContainerInvalid,
            format!("{part} cannot start: {why}"),
        )),
        _ => None,
    }
}

/// The runner reports the end of any other pod, with the history that led to it.
fn ended(role: &str, status: &PodStatus) -> Option<Cause> {
    if role != RUNNER {
        return None;
    }
    let exit = status
        .container_statuses
        .iter()
        .flatten()
        .find_map(|container| container.state.as_ref()?.terminated.as_ref());
    let (how, detail) = match exit {
        Some(exit) => (
            format!(
                "{}, exit code {}",
                exit.reason.as_deref().unwrap_or("Error"),
                exit.exit_code
            ),
            status.message.as_ref().or(exit.message.as_ref()),
        ),
        None if status.phase.as_deref() == Some("Failed") => (
            status.reason.clone().unwrap_or("Failed".into()),
            status.message.as_ref(),
        ),
        None => return None,
    };
    // A killed runner had no last word, and its latest log line would only mislead.
    let last_line = detail
        .filter(|_| exit.is_none_or(|exit| exit.exit_code != KILLED) || status.message.is_some())
        .and_then(|text| text.trim().lines().last())
        .map(|line| format!(": {line}"));
    Some(Cause::new(
        Reason::RunnerFailed,
        format!(
            "the runner ended without a verdict ({how}){}",
            last_line.unwrap_or_default()
        ),
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(role: &str, status: Value) -> Option<(Cause, Timestamp)> {
        obstacle(role, &serde_json::from_value(status).unwrap())
    }

    fn container(name: &str, state: Value) -> Value {
        json!({"containerStatuses": [{"name": name, "image": "shop/payments:9", "state": state}]})
    }

    fn waiting(reason: &str, message: &str) -> Option<Cause> {
        let state = json!({"waiting": {"reason": reason, "message": message}});
        read("consumer", container("consumer", state)).map(|(cause, _)| cause)
    }

    #[test]
    fn a_missing_image_or_secret_is_named() {
        let image = waiting("ErrImagePull", "no such host").unwrap();
        assert_eq!(image.reason, Reason::ImagePullFailed);
        assert!(image.message.contains("shop/payments:9 of the consumer"));
        let secret = waiting("CreateContainerConfigError", "secret \"keys\" not found").unwrap();
        assert_eq!(secret.reason, Reason::ConfigMissing);
        assert!(secret.message.contains("\"keys\""));
    }

    #[test]
    fn an_ordinary_wait_is_no_obstacle() {
        assert_eq!(waiting("PodInitializing", ""), None);
        assert_eq!(
            waiting("CreateContainerConfigError", "failed to sync secret cache"),
            None
        );
    }

    #[test]
    fn only_the_runners_exit_ends_the_run() {
        let exit = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
        assert_eq!(read("consumer", container("consumer", exit.clone())), None);
        let (cause, _) = read(RUNNER, container(RUNNER, exit)).unwrap();
        assert!(cause.message.contains("OOMKilled, exit code 137"));
    }

    #[test]
    fn an_unschedulable_pod_gets_a_moment() {
        let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        let (cause, from) = read("broker", json!({"conditions": [condition]})).unwrap();
        assert_eq!(cause.reason, Reason::Unschedulable);
        assert_eq!(from.to_string(), "2026-01-01T00:00:10Z");
    }
}
