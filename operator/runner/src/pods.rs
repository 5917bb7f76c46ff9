//! The run's pods: what the kubelet says of them, and making and removing consumers.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::pin::pin;

use anyhow::Result;
use collider_api::Reason;
use collider_api::sandbox::{
    MAIN_CONTAINER_ANNOTATION, RUN_UID_LABEL, TOXIPROXY_CONTAINER, WATCHER_CONTAINER,
};
use collider_engine::Exit;
use collider_history::Finding;
use futures::StreamExt;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::api::{DeleteParams, LogParams, PostParams, Preconditions};
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::api::{has_reason, persist};
use crate::waits::{LOG, RECONNECT};

/// A Java trace has its error far above its end. The engine folds the frames away.
const LOG_LINES: i64 = 200;
const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// Whether [`Pods::create`] failed because a ResourceQuota is full.
pub fn is_over_quota(error: &anyhow::Error) -> bool {
    (error.downcast_ref::<Finding>())
        .is_some_and(|finding| finding.reason == Reason::QuotaExceeded.as_str())
}

/// What matters about a pod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodState {
    pub ip: Option<IpAddr>,
    /// The shard whose runner it is, in a run of several.
    shard: Option<u32>,
    /// The name of its own container. The cluster may have injected others.
    main: Option<String>,
    /// How its main container ended.
    pub exit: Option<Exit>,
    pub restarts: i32,
    /// A sidecar of the run's own that has restarted.
    pub restarted_sidecar: Option<&'static str>,
    /// Why the pod itself is going or gone: "was deleted", "was evicted".
    pub removed: Option<String>,
    /// Whether the API server no longer has it.
    pub gone: bool,
    /// Whether the scheduler has found no node for it.
    pub unschedulable: bool,
    pub image_id: Option<String>,
}

impl PodState {
    fn of(pod: &Pod) -> Self {
        let status = pod.status.clone().unwrap_or_default();
        let name = pod.annotations().get(MAIN_CONTAINER_ANNOTATION);
        let mut containers = status.container_statuses.iter().flatten();
        let main = containers.find(|container| Some(&container.name) == name);
        let sidecars = status.init_container_statuses.iter().flatten();
        let has_failed = status.phase.as_deref() == Some("Failed");
        let removed = match (&status.reason, &pod.metadata.deletion_timestamp) {
            (Some(reason), _) if has_failed => {
                Some(format!("was stopped by the kubelet ({reason})"))
            }
            (_, Some(_)) => Some("was deleted".into()),
            _ => None,
        };
        Self {
            ip: status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()),
            shard: (pod.annotations().get(COMPLETION_INDEX))
                .filter(|_| pod.owner_references().iter().any(|one| one.kind == "Job"))
                .and_then(|index| index.parse().ok()),
            main: name.cloned(),
            exit: main.and_then(exit_of),
            restarts: main.map_or(0, |container| container.restart_count),
            restarted_sidecar: sidecars
                .filter(|container| container.restart_count > 0)
                .find_map(|container| match &container.name[..] {
                    TOXIPROXY_CONTAINER => Some("Toxiproxy"),
                    WATCHER_CONTAINER => Some("watcher"),
                    _ => None,
                }),
            removed,
            gone: false,
            unschedulable: (status.conditions.iter().flatten())
                .any(|condition| condition.reason.as_deref() == Some("Unschedulable")),
            image_id: main.map(|c| c.image_id.clone()).filter(|id| !id.is_empty()),
        }
    }

    fn vanish(&mut self) {
        self.gone = true;
        self.removed.get_or_insert_with(|| "was deleted".into());
    }
}

fn exit_of(container: &ContainerStatus) -> Option<Exit> {
    let ended = container.state.as_ref()?.terminated.as_ref()?;
    let mut exit = Exit::with_code(ended.exit_code);
    let reason = ended.reason.as_deref();
    if let Some(reason) = reason.filter(|reason| !matches!(*reason, "Error" | "Completed")) {
        let detail = ended.message.as_ref().map(|text| format!(": {text}"));
        exit.how += &format!(" ({reason}{})", detail.unwrap_or_default());
    }
    Some(exit)
}

type States = BTreeMap<String, PodState>;

#[derive(Clone)]
pub struct Pods {
    api: Api<Pod>,
    states: watch::Receiver<States>,
}

impl Pods {
    pub fn watch(api: Api<Pod>, run_uid: &str) -> Self {
        let (sender, states) = watch::channel(States::new());
        let config = watcher::Config::default().labels(&format!("{RUN_UID_LABEL}={run_uid}"));
        tokio::spawn(follow(api.clone(), config, sender));
        Self { api, states }
    }

    /// A pod that has not been seen yet has the default state.
    pub fn state(&self, name: &str) -> PodState {
        self.states.borrow().get(name).cloned().unwrap_or_default()
    }

    pub async fn changed(&mut self) {
        if self.states.changed().await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// Waits for a runner whose shard and address are the `wanted` ones, and returns those.
    pub async fn await_runner(&mut self, wanted: impl Fn(u32, IpAddr) -> bool) -> (u32, IpAddr) {
        loop {
            let found = (self.states.borrow().values())
                .filter_map(|state| state.shard.zip(state.ip).filter(|_| !state.gone))
                .find(|(shard, ip)| wanted(*shard, *ip));
            match found {
                Some(runner) => return runner,
                None => self.changed().await,
            }
        }
    }

    /// Returns the pod's uid.
    pub async fn create(&self, pod: &Pod) -> Result<String> {
        let params = PostParams::default();
        match persist(|| self.api.create(&params, pod)).await {
            Ok(created) => Ok(created.uid().unwrap_or_default()),
            Err(error) if has_reason(&error, "AlreadyExists") => self.recognize(pod).await,
            Err(kube::Error::Api(status)) => {
                let (name, why) = (pod.name_any(), &status.message);
                let text = format!("Kubernetes refused the pod {name}: {why}");
                let reason = match why.contains("exceeded quota") {
                    true => Reason::QuotaExceeded,
                    false => Reason::AdmissionRefused,
                };
                Err(Finding::new(reason, text).into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The pod of this name is the run's own if a request whose answer was lost made it.
    async fn recognize(&self, pod: &Pod) -> Result<String> {
        let name = pod.name_any();
        let existing = persist(|| self.api.get_metadata(&name)).await?;
        if existing.owner_references() != pod.owner_references() {
            let text = format!(
                "the Pod {name} exists already and is not this run's, so it was left alone"
            );
            return Err(Finding::new(Reason::NameTaken, text).into());
        }
        Ok(existing.uid().unwrap_or_default())
    }

    /// With `graceful`, the pod gets all of its grace period. Otherwise it gets the least that
    /// the kubelet honours: with zero, the object would go and the process stay.
    pub async fn delete(&self, name: &str, uid: &str, graceful: bool) -> Result<()> {
        let grace_period_seconds = (!graceful).then_some(1);
        let params = DeleteParams {
            grace_period_seconds,
            preconditions: Some(Preconditions {
                uid: Some(uid.into()),
                resource_version: None,
            }),
            ..DeleteParams::default()
        };
        match persist(|| self.api.delete(name, &params)).await {
            Err(error) if !has_reason(&error, "NotFound") => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The last lines of a pod's log, if they can be had.
    pub async fn log(&self, name: &str) -> Vec<String> {
        let params = LogParams {
            container: self.state(name).main,
            tail_lines: Some(LOG_LINES),
            limit_bytes: Some(1 << 20),
            ..LogParams::default()
        };
        let log = timeout(LOG, self.api.logs(name, &params)).await;
        let log = log.ok().and_then(Result::ok).unwrap_or_default();
        log.lines()
            .filter(|line| !line.trim().is_empty())
            .map(str::to_owned)
            .collect()
    }
}

async fn follow(api: Api<Pod>, config: watcher::Config, states: watch::Sender<States>) {
    let mut events = pin!(watcher(api, config));
    let mut listed = BTreeSet::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(watcher::Event::Init) => listed.clear(),
            Ok(watcher::Event::InitApply(pod) | watcher::Event::Apply(pod)) => {
                listed.insert(pod.name_any());
                states.send_modify(|all| drop(all.insert(pod.name_any(), PodState::of(&pod))));
            }
            Ok(watcher::Event::Delete(pod)) => {
                states.send_modify(|all| all.entry(pod.name_any()).or_default().vanish());
            }
            Ok(watcher::Event::InitDone) => states.send_modify(|all| {
                let missing = all.iter_mut().filter(|(name, _)| !listed.contains(*name));
                missing.for_each(|(_, state)| state.vanish());
            }),
            Err(error) => {
                tracing::warn!(%error, "cannot watch the run's pods");
                sleep(RECONNECT).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_injected_container_is_not_taken_for_the_pods_own() {
        let ended = |name, code| json!({"name": name, "state": {"terminated": {"exitCode": code}}});
        let pod = json!({
            "metadata": {"annotations": {MAIN_CONTAINER_ANNOTATION: "consumer"}},
            "status": {"containerStatuses": [ended("agent", 0), ended("consumer", 3)]},
        });
        let state = PodState::of(&serde_json::from_value(pod).unwrap());
        assert_eq!(state.exit.unwrap().code, 3);
    }
}
