//! Takes a run from the queue to a sandbox, ends it if the runner cannot, and clears up after it.

mod ending;
mod provision;
mod services;

use std::sync::Arc;

use collider_api::{CollisionRun, Isolation, Reason, RunPhase, RunStatus};
use k8s_openapi::{api::batch::v1::Job, apimachinery::pkg::apis::meta::v1::Time};
use kube::{Resource, ResourceExt, runtime::events::EventType};

pub use self::provision::refused;
use crate::{
    belongings::Belongings,
    cache::Key,
    cause::{Cause, runner_lost},
    clock::{now, until},
    cluster::{Cluster, severity, write_status},
    digest::PodDigest,
    operator::{Operator, Reconciled},
    sandbox::{RUNNER, part_name},
    thresholds::JOB_POLL,
};

pub async fn reconcile(operator: &Operator, key: &Key) -> Reconciled {
    let cluster = &operator.cluster;
    // The pods are read first: a runner that is seen to have exited wrote its verdict before the run is read.
    let pods = operator.caches.pods.with_prefix(key).into_iter();
    let pods = pods.map(|(_, pod)| pod);
    let mut pods: Vec<_> = pods.filter(|pod| pod.run == key.name).collect();
    let cached = operator.caches.runs.get(key);
    if cached.is_none_or(|run| run.sandbox_removed && pods.is_empty()) {
        return Ok(None);
    }
    let run = cluster.get::<CollisionRun>(key).await?;
    let Some(mut run) = run.filter(|run| run.metadata.deletion_timestamp.is_none()) else {
        return Ok(None);
    };
    pods.retain(|pod| pod.run_uid == run.metadata.uid);
    ending::limit(&mut run.spec.template, &operator.settings.max_run_time);
    match run.phase() {
        RunPhase::Pending => admit(operator, &run).await,
        RunPhase::Provisioning | RunPhase::Running => supervise(operator, &run, &pods).await,
        RunPhase::Finished => clear_up(cluster, &run, &pods).await,
    }
}

/// Ends a run without its runner.
pub async fn finish(
    cluster: &Cluster,
    run: &CollisionRun,
    cause: Cause,
) -> kube::Result<CollisionRun> {
    update(cluster, run, |status| ending::end(status, cause, now())).await
}

async fn update(
    cluster: &Cluster,
    run: &CollisionRun,
    change: impl FnOnce(&mut RunStatus),
) -> kube::Result<CollisionRun> {
    let mut status = run.status.clone().unwrap_or_default();
    change(&mut status);
    if run.status.as_ref() == Some(&status) {
        return Ok(run.clone());
    }
    let api = cluster.api(&Key::of(run).namespace);
    write_status(&api, run, &run.status, &status).await
}

async fn admit(operator: &Operator, run: &CollisionRun) -> Reconciled {
    let cluster = &operator.cluster;
    if let Some(cause) = ending::invalid(&run.spec.template) {
        finish(cluster, run, cause).await?;
        return Ok(None);
    }
    let Operator { slots, caches, .. } = operator;
    let waiting = slots.claim(&Key::of(run), &caches.runs).err();
    update(cluster, run, |status| {
        status.image = run.spec.template.consumer.image.clone();
        status.reason = waiting.is_some().then(|| Reason::Queued.to_string());
        if waiting.is_none() {
            status.phase = RunPhase::Provisioning;
            status.start_time = Some(Time(now()));
        }
        status.message = waiting;
    })
    .await?;
    Ok(None)
}

async fn supervise(operator: &Operator, run: &CollisionRun, pods: &[Arc<PodDigest>]) -> Reconciled {
    let cluster = &operator.cluster;
    let cause = match ending::examine(run, pods, now()) {
        Err(cause) => cause,
        Ok(next) if pods.iter().any(|pod| pod.role == RUNNER) => {
            update(cluster, run, |status| ending::note_wait(status, pods)).await?;
            return Ok(Some(until(next)));
        }
        Ok(_) => match without_runner(operator, run).await? {
            Some(cause) => cause,
            None => return Ok(Some(JOB_POLL)),
        },
    };
    finish(cluster, run, cause).await?;
    Ok(None)
}

/// The Job is created last, so a sandbox that has one is complete.
async fn without_runner(operator: &Operator, run: &CollisionRun) -> anyhow::Result<Option<Cause>> {
    let cluster = &operator.cluster;
    let job = part_name(&run.name_any(), RUNNER);
    match Belongings::of(cluster, run).get::<Job>(&job).await? {
        Some(job) if ending::has_ended(&job) => Ok(Some(runner_lost())),
        Some(job) => Ok(provision::job_refusal(cluster, &job).await?),
        None if run.phase() == RunPhase::Running => Ok(Some(runner_lost())),
        None => {
            let refusal = provision::create(cluster, run, &operator.settings.sandbox).await?;
            if refusal.is_none() {
                let (run, note) = (run.object_ref(&()), "created the sandbox");
                (cluster.announce(&run, EventType::Normal, Reason::Provisioning, note)).await;
            }
            Ok(refusal)
        }
    }
}

/// Pods go first, so that none outlives the policy that confines it.
async fn clear_up(cluster: &Cluster, run: &CollisionRun, pods: &[Arc<PodDigest>]) -> Reconciled {
    let stands = pods.iter().any(|pod| !pod.leaving);
    let kept_for = run.kept_until().map(until).filter(|left| !left.is_zero());
    if stands && kept_for.is_some() {
        return Ok(kept_for);
    }
    if stands || pods.is_empty() {
        provision::remove_pods(cluster, run).await?;
    }
    let status = run.status.as_ref();
    let Some(status) = status.filter(|status| pods.is_empty() && !status.sandbox_removed) else {
        return Ok(None);
    };
    provision::remove_rest(cluster, run).await?;
    update(cluster, run, |status| status.sandbox_removed = true).await?;
    let run = run.object_ref(&());
    if status.isolation == Some(Isolation::NotEnforced) {
        let reason = Reason::NotIsolated;
        (cluster.announce(&run, EventType::Warning, reason, Isolation::WARNING)).await;
    }
    if let Some(verdict) = status.verdict {
        let note = status.message.as_deref().unwrap_or(verdict.as_str());
        (cluster.announce(&run, severity(verdict), verdict.into(), note)).await;
    }
    Ok(None)
}
