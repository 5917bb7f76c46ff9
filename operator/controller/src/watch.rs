//! What the operator watches, and which objects each change wakes.

use collider_api::{CollisionExperiment, CollisionRun, RunPhase, hash, sandbox::RUN_LABEL};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, PartialObjectMeta},
    core::{DeserializeGuard, NamespaceResourceScope},
    runtime::watcher::Config,
};

use crate::{
    cache::{Cache, Key},
    cluster::Object,
    digest::{DeploymentDigest, ExperimentDigest, PodDigest, RunDigest},
    operator::Operator,
    queue::Task,
};

/// Runs for as long as the process does.
pub async fn everything(operator: &Operator) {
    tokio::select! {
        () = experiments(operator) => {}
        () = runs(operator) => {}
        () = pods(operator) => {}
        () = config_maps(operator) => {}
        () = followed(operator, &operator.caches.deployments, DeploymentDigest::of) => {}
        () = followed(operator, &operator.caches.stateful_sets, DeploymentDigest::of_stateful_set) => {}
    }
}

/// The guard keeps one unreadable object from failing the whole listing.
fn guarded<K: Object>(operator: &Operator) -> Api<DeserializeGuard<K>> {
    scoped(operator)
}

fn scoped<K>(operator: &Operator) -> Api<K>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
{
    let client = operator.cluster.client.clone();
    match &operator.settings.namespace {
        Some(namespace) => Api::namespaced(client, namespace),
        None => Api::all(client),
    }
}

fn readable<K>(guard: DeserializeGuard<K>) -> Option<K> {
    if let Err(invalid) = &guard.0 {
        let (namespace, name) = (&invalid.metadata.namespace, &invalid.metadata.name);
        let error = &invalid.error;
        tracing::warn!(namespace, name, error, "ignoring an unreadable object");
    }
    guard.0.ok()
}

/// Experiments are read untyped, so that an unreadable spec still gets a status that says so.
async fn experiments(operator: &Operator) {
    let client = operator.cluster.client.clone();
    let kind = ApiResource::erase::<CollisionExperiment>(&());
    let api: Api<DynamicObject> = match &operator.settings.namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, &kind),
        None => Api::all_with(client, &kind),
    };
    let digest = |object| Some(ExperimentDigest::of(&object));
    let cache = &operator.caches.experiments;
    let following = cache.follow(api, Config::default(), digest, |key, _, _| {
        operator.queue.add(Task::Experiment(key.clone()));
    });
    following.await;
}

async fn runs(operator: &Operator) {
    let (runs, queue) = (&operator.caches.runs, &operator.queue);
    let digest = |guard| readable(guard).as_ref().and_then(RunDigest::of);
    let unfinished = |run: &RunDigest| run.phase != RunPhase::Finished;
    let changed = |key: &Key, old: Option<&RunDigest>, new: Option<&RunDigest>| {
        queue.add(Task::Run(key.clone()));
        if let Some(run) = new.or(old) {
            queue.add(Task::Experiment(key.sibling(&run.experiment)));
        }
        if old.is_some_and(unfinished) && !new.is_some_and(unfinished) {
            if let Some(run) = new {
                operator.metrics.run_finished(run);
            }
            for key in operator.slots.front(runs) {
                queue.add(Task::Run(key));
            }
        }
    };
    let api = guarded::<CollisionRun>(operator);
    runs.follow(api, Config::default(), digest, changed).await;
}

async fn pods(operator: &Operator) {
    let (pods, config) = (&operator.caches.pods, Config::default().labels(RUN_LABEL));
    let digest = |guard| readable(guard).as_ref().and_then(PodDigest::of);
    pods.follow(guarded::<Pod>(operator), config, digest, |key, old, new| {
        if let Some(pod) = new.or(old) {
            operator.queue.add(Task::Run(key.sibling(&pod.run)));
        }
    })
    .await;
}

/// One kind of workload that experiments can follow.
async fn followed<K: Object + Send + 'static>(
    operator: &Operator,
    cache: &Cache<String>,
    lent: fn(K) -> DeploymentDigest,
) {
    let digest = |guard| readable(guard).map(|workload| hash(&lent(workload), 16));
    cache
        .follow(
            guarded::<K>(operator),
            Config::default(),
            digest,
            |key, _, _| wake(operator, key, |one| one.follows.as_ref() == Some(&key.name)),
        )
        .await;
}

/// Their metadata is enough to tell that one has changed.
async fn config_maps(operator: &Operator) {
    (operator.caches.config_maps)
        .follow(
            scoped::<PartialObjectMeta<ConfigMap>>(operator),
            Config::default().labels(&format!("!{RUN_LABEL}")),
            |map| map.resource_version(),
            |key, _, _| wake(operator, key, |one| one.scripts.contains(&key.name)),
        )
        .await;
}

/// Wakes the experiments beside `changed` that depend on it.
fn wake(operator: &Operator, changed: &Key, depends: impl Fn(&ExperimentDigest) -> bool) {
    let neighbours = (operator.caches.experiments).with_prefix(&changed.sibling(""));
    for (key, _) in neighbours.into_iter().filter(|(_, one)| depends(one)) {
        operator.queue.add(Task::Experiment(key));
    }
}
