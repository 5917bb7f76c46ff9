//! Creates and removes a sandbox's objects.

use collider_api::{CollisionRun, Reason, sandbox::AUTHORITY};
use futures::{future::try_join_all, try_join};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{ConfigMap, Event, Pod, Service, ServiceAccount},
    networking::v1::NetworkPolicy,
    rbac::v1::{Role, RoleBinding},
};
use kube::{
    ResourceExt,
    api::{ListParams, PostParams},
};

use super::services;
use crate::{
    belongings::{Belongings, Unmade},
    cache::Key,
    cause::Cause,
    cluster::Cluster,
    config_map,
    sandbox::{FILES, RUNNER, SANDBOX, Sandbox, part_name},
    settings::SandboxSettings,
};

/// Creates whatever is missing. A cause is a refusal that asking again at once would not change.
pub async fn create(
    cluster: &Cluster,
    run: &CollisionRun,
    settings: &SandboxSettings,
) -> anyhow::Result<Option<Cause>> {
    if let Some(cause) = missing_config_map(cluster, run).await? {
        return Ok(Some(cause));
    }
    let sandbox = Sandbox::build(run, settings)?;
    let labels = &run.spec.template.pods.labels;
    if !labels.is_empty() {
        let api = cluster.api::<Service>(&Key::of(run).namespace);
        let services = api.list(&ListParams::default()).await?.items;
        if let Some(cause) = services::attracted(&services, &sandbox, labels) {
            return Ok(Some(cause));
        }
    }
    match create_all(cluster, run, &sandbox).await {
        Ok(()) => Ok(None),
        Err(Unmade::Api(error)) => Ok(Some(refused(&error).ok_or(error)?)),
        Err(taken) => Ok(Some(Cause::new(Reason::NameTaken, taken.to_string()))),
    }
}

/// The cause, if the cluster refused to create an object and would refuse again.
pub fn refused(error: &kube::Error) -> Option<Cause> {
    let kube::Error::Api(status) = error else {
        return None;
    };
    (matches!(status.code, 400 | 403 | 413 | 422) && !is_passing(&status.message))
        .then(|| refusal(&status.message))
}

async fn create_all(
    cluster: &Cluster,
    run: &CollisionRun,
    sandbox: &Sandbox,
) -> Result<(), Unmade> {
    let own = Belongings::of(cluster, run);
    // The runner creates these, but a refusal is better found before a broker has booted.
    let pods = cluster.api::<Pod>(&Key::of(run).namespace);
    let dry_run = PostParams {
        dry_run: true,
        field_manager: None,
    };
    for pod in sandbox.companions.iter().chain([&sandbox.consumer]) {
        match pods.create(&dry_run, pod).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => {}
            result => drop(result?),
        }
    }
    try_join!(
        try_join_all(sandbox.policies.iter().map(|policy| own.ensure(policy))),
        own.ensure(&sandbox.files),
        own.ensure(&sandbox.history),
        own.ensure(&sandbox.authority),
        own.ensure(&sandbox.config),
        own.ensure(&sandbox.account),
        own.ensure(&sandbox.role),
    )?;
    try_join!(
        try_join_all(sandbox.pods.iter().map(|pod| own.ensure(pod))),
        own.ensure(&sandbox.binding)
    )?;
    own.ensure(&sandbox.job).await
}

/// A pod whose volume is missing only hangs, so the ConfigMaps are looked up first.
async fn missing_config_map(cluster: &Cluster, run: &CollisionRun) -> kube::Result<Option<Cause>> {
    let spec = &run.spec.template;
    let scripts = spec.database.init_sql_from.iter().enumerate();
    let scripts = scripts.map(|(i, script)| {
        let keys = Vec::from_iter(script.key.as_deref());
        (format!("database.initSqlFrom[{i}]"), &*script.name, keys)
    });
    let volumes = spec.consumer.volumes.iter().enumerate();
    let volumes = volumes.filter_map(|(i, volume)| {
        let source = volume.of_config_map().filter(|source| !source.optional)?;
        let keys = source.items.iter().map(|item| &*item.key).collect();
        Some((format!("consumer.volumes[{i}]"), source.name, keys))
    });
    for (field, name, keys) in Vec::from_iter(scripts.chain(volumes)) {
        let problem = match cluster.get(&Key::of(run).sibling(name)).await? {
            None => Some("does not exist".to_owned()),
            Some(map) => (keys.iter())
                .find(|key| !config_map::entries(&map).contains_key(*key))
                .map(|key| format!("has no key {key}")),
        };
        if let Some(problem) = problem {
            let message = format!("{field}: the ConfigMap {name} {problem}");
            return Ok(Some(Cause::new(Reason::ConfigMissing, message)));
        }
    }
    Ok(None)
}

/// Why the Job controller could not create the runner's pod, if it has said.
pub async fn job_refusal(cluster: &Cluster, job: &Job) -> kube::Result<Option<Cause>> {
    let uid = job.uid().unwrap_or_default();
    let fields = format!("involvedObject.uid={uid},reason=FailedCreate");
    let api = cluster.api::<Event>(&Key::of(job).namespace);
    let events = api.list(&ListParams::default().fields(&fields)).await?;
    let mut messages = events.into_iter().filter_map(|event| event.message);
    let words = ["forbidden", "denied", "is invalid"];
    let refused = |message: &String| words.iter().any(|word| message.contains(word));
    let lasting = messages.find(|message| refused(message) && !is_passing(message));
    Ok(lasting.as_deref().map(refusal))
}

/// Refusals that a new namespace, a new quota or a starting API server gives for a moment, and a dying namespace until it is gone.
fn is_passing(message: &str) -> bool {
    [
        "error looking up service account",
        "status unknown for quota",
        "not yet ready to handle request",
        "is being terminated",
        "cannot create resource",
    ]
    .iter()
    .any(|text| message.contains(text))
}

fn refusal(message: &str) -> Cause {
    if message.contains("exceeded quota") {
        let message = format!("the namespace's ResourceQuota has no room for the run: {message}");
        return Cause::new(Reason::QuotaExceeded, message);
    }
    let fix = if message.contains("violates PodSecurity") {
        "; give the consumer and each companion a securityContext that the namespace allows"
    } else {
        ""
    };
    let message = format!("the cluster refused part of the run{fix}: {message}");
    Cause::new(Reason::AdmissionRefused, message)
}

/// Removes the pods, and first whatever could make more.
pub async fn remove_pods(cluster: &Cluster, run: &CollisionRun) -> kube::Result<()> {
    let own = Belongings::of(cluster, run);
    let runner = part_name(&run.name_any(), RUNNER);
    try_join!(
        own.delete::<Job>(&runner),
        own.delete::<RoleBinding>(&runner)
    )?;
    own.delete_pods().await
}

/// Removes all else but the history.
pub async fn remove_rest(cluster: &Cluster, run: &CollisionRun) -> kube::Result<()> {
    let own = Belongings::of(cluster, run);
    let [runner, sandbox, files, authority] =
        [RUNNER, SANDBOX, FILES, AUTHORITY].map(|part| part_name(&run.name_any(), part));
    try_join!(
        own.delete::<ConfigMap>(&runner),
        own.delete::<ServiceAccount>(&runner),
        own.delete::<Role>(&runner),
        own.delete::<NetworkPolicy>(&runner),
        own.delete::<NetworkPolicy>(&sandbox),
        own.delete::<ConfigMap>(&files),
        own.delete::<ConfigMap>(&authority),
    )
    .map(drop)
}
