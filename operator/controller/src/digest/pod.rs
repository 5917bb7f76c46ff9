//! Reads from a sandbox's pod whether it can start.

use collider_api::Reason;
use collider_api::sandbox::{ROLE_LABEL, RUN_LABEL, TOXIPROXY_CONTAINER, WATCHER_CONTAINER};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use kube::ResourceExt;

use crate::{
    belongings::owner_uid,
    cause::{Cause, runner_lost},
    sandbox::{COMPANION, RUNNER},
    thresholds::REMOVAL_GRACE_SECONDS,
};

/// The exit code after SIGKILL.
const KILLED: i32 = 137;

/// What the operator keeps of a sandbox's pod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodDigest {
    pub run: String,
    pub run_uid: Option<String>,
    pub role: String,
    /// Whether it is being deleted with next to no grace period.
    pub leaving: bool,
    /// Why the run cannot go on.
    pub obstacle: Option<Cause>,
    /// What keeps it from starting but may pass by itself, and when the pod was created.
    pub hindrance: Option<(Cause, Timestamp)>,
}

#[derive(Debug, PartialEq)]
enum Trouble {
    Lasting(Cause),
    Passing(Cause),
}

impl PodDigest {
    pub fn of(pod: &Pod) -> Option<Self> {
        let role = pod.labels().get(ROLE_LABEL)?.clone();
        let deleted = pod.metadata.deletion_timestamp.is_some();
        let status = pod.status.as_ref();
        let trouble = match (role == RUNNER, deleted) {
            (true, true) => Some(Trouble::Lasting(runner_lost())),
            (false, true) => None,
            (_, false) => status.and_then(|status| trouble(&role, status)),
        };
        let created = pod.creation_timestamp().map(|time| time.0);
        let (obstacle, hindrance) = match trouble {
            Some(Trouble::Lasting(cause)) => (Some(cause), None),
            Some(Trouble::Passing(cause)) => (None, Some((cause, created.unwrap_or_default()))),
            None => (None, None),
        };
        Some(Self {
            run: pod.labels().get(RUN_LABEL)?.clone(),
            run_uid: owner_uid(&pod.metadata).map(Into::into),
            leaving: (pod.metadata.deletion_grace_period_seconds)
                .is_some_and(|seconds| seconds <= REMOVAL_GRACE_SECONDS.into()),
            role,
            obstacle,
            hindrance,
        })
    }
}

fn trouble(role: &str, status: &PodStatus) -> Option<Trouble> {
    let sidecars = status.init_container_statuses.iter();
    let mut containers = sidecars.chain(&status.container_statuses).flatten();
    (ended(role, status).map(Trouble::Lasting))
        .or_else(|| containers.find_map(|container| cannot_start(role, container)))
        .or_else(|| unplaced(role, status).map(Trouble::Passing))
}

/// An autoscaler may be adding a node.
fn unplaced(role: &str, status: &PodStatus) -> Option<Cause> {
    let mut conditions = status.conditions.iter().flatten();
    let condition = conditions.find(|one| one.reason.as_deref() == Some("Unschedulable"))?;
    let why = condition.message.as_deref().unwrap_or_default();
    let message = format!(
        "the {role} pod cannot be scheduled; check its resources, pods.nodeSelector and pods.tolerations: {why}"
    );
    Some(Cause::new(Reason::Unschedulable, message))
}

fn cannot_start(role: &str, container: &ContainerStatus) -> Option<Trouble> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let why = waiting.message.as_deref().unwrap_or_default();
    let part = match container.name.as_str() {
        TOXIPROXY_CONTAINER => "the Toxiproxy sidecar".to_owned(),
        WATCHER_CONTAINER => "the watcher sidecar".to_owned(),
        name if role == COMPANION => format!("the companion {name}"),
        name => format!("the {name}"),
    };
    let reason = waiting.reason.as_deref()?;
    let cannot = |reason| Cause::new(reason, format!("{part} cannot start: {why}"));
    Some(match reason {
        "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName"
        | "ImageInspectError" => {
            let image = &container.image;
            let message = format!(
                "cannot pull the image {image} of {part}; check its full name and pods.imagePullSecrets: {why}"
            );
            let cause = Cause::new(Reason::ImagePullFailed, message);
            // A back-off follows an error, which has ended the run unless it was a rate limit.
            match is_rate_limit(why)
                || (reason == "ImagePullBackOff" && !why.contains("ErrImagePull"))
            {
                true => Trouble::Passing(cause),
                false => Trouble::Lasting(cause),
            }
        }
        // A busy kubelet reports this about an object that exists, and then tries again.
        "CreateContainerConfigError" if why.contains("failed to sync") => return None,
        "CreateContainerConfigError"
            if why.contains("not found") || why.contains("couldn't find key") =>
        {
            Trouble::Lasting(cannot(Reason::ConfigMissing))
        }
        "CreateContainerConfigError" | "CreateContainerError" => {
            Trouble::Lasting(cannot(Reason::ContainerInvalid))
        }
        _ => return None,
    })
}

/// The registry's limit or the kubelet's own. The kubelet tries again.
fn is_rate_limit(why: &str) -> bool {
    ["toomanyrequests", "Too Many Requests", "pull QPS exceeded"]
        .iter()
        .any(|text| why.contains(text))
}

/// The runner reports the end of any other pod, with the history that led to it.
fn ended(role: &str, status: &PodStatus) -> Option<Cause> {
    if role != RUNNER {
        return None;
    }
    let exit = (status.container_statuses.iter().flatten())
        .filter(|container| container.name == RUNNER)
        .find_map(|container| container.state.as_ref()?.terminated.as_ref());
    let (how, detail) = match exit {
        Some(exit) => {
            let reason = exit.reason.as_deref().unwrap_or("Error");
            let how = format!("{reason}, exit code {}", exit.exit_code);
            (how, status.message.as_ref().or(exit.message.as_ref()))
        }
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
        .map_or(String::new(), |line| format!(": {line}"));
    let message = format!("the runner ended without a verdict ({how}){last_line}");
    Some(Cause::new(Reason::RunnerFailed, message))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(role: &str, status: Value) -> Option<Trouble> {
        trouble(role, &serde_json::from_value(status).unwrap())
    }

    fn lasting(trouble: Option<Trouble>) -> Cause {
        match trouble {
            Some(Trouble::Lasting(cause)) => cause,
            other => panic!("{other:?}"),
        }
    }

    fn container(name: &str, state: Value) -> Value {
        json!({"containerStatuses": [{"name": name, "image": "shop/payments:9", "state": state}]})
    }

    fn waiting(reason: &str, message: &str) -> Option<Trouble> {
        let state = json!({"waiting": {"reason": reason, "message": message}});
        read("consumer", container("consumer", state))
    }

    #[test]
    fn a_missing_image_or_secret_is_named() {
        let image = lasting(waiting("ErrImagePull", "no such host"));
        assert_eq!(image.reason, Reason::ImagePullFailed);
        assert!(image.message.contains("shop/payments:9 of the consumer"));
        let secret = lasting(waiting(
            "CreateContainerConfigError",
            "secret \"keys\" not found",
        ));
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
        assert_eq!(read(RUNNER, container("injected", exit.clone())), None);
        let cause = lasting(read(RUNNER, container(RUNNER, exit)));
        assert!(cause.message.contains("OOMKilled, exit code 137"));
    }

    #[test]
    fn a_container_that_never_starts_is_named() {
        let state = json!({"waiting": {"reason": "CreateContainerError", "message": "no room"}});
        let mut status = container("toxiproxy", state);
        status["initContainerStatuses"] = status["containerStatuses"].take();
        let message = lasting(read("consumer", status)).message;
        assert!(
            message.contains("the Toxiproxy sidecar cannot start"),
            "{message}"
        );
    }

    #[test]
    fn a_short_name_that_the_runtime_refuses_is_named() {
        let cause = lasting(waiting("ImageInspectError", "short name mode is enforcing"));
        assert_eq!(cause.reason, Reason::ImagePullFailed);
    }

    #[test]
    fn a_full_node_or_a_rate_limit_may_pass() {
        let condition =
            json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
        for trouble in [
            read("broker", json!({"conditions": [condition]})),
            waiting(
                "ErrImagePull",
                "429 Too Many Requests - Server message: toomanyrequests",
            ),
            waiting(
                "ImagePullBackOff",
                "Back-off pulling image: ErrImagePull: pull QPS exceeded",
            ),
            waiting("ImagePullBackOff", "Back-off pulling image"),
        ] {
            assert!(matches!(trouble, Some(Trouble::Passing(_))), "{trouble:?}");
        }
        lasting(waiting(
            "ImagePullBackOff",
            "Back-off pulling image: ErrImagePull: not found",
        ));
    }
}
