//! Asks for a run in a way that lets its answer be told from every other run.
//!
//! The spec and a fresh value of the request annotation are written in one update. The operator
//! copies that value into the runs that it starts, so a run that bears it was started afterwards.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use collider_api::{
    CollisionExperiment, ExperimentSpec, FAIL_FAST_ANNOTATION, GoDuration, KEEP_ANNOTATION,
    RUN_REQUEST_ANNOTATION,
};
use kube::api::{ApiResource, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Wishes;
use crate::cluster::{Cluster, explain};
use crate::lint::name_of;

const MANAGER: &str = "kubectl-collider";
/// The operator's status updates can come between a read and a write.
const ATTEMPTS: usize = 10;

/// A request that the API server has stored.
pub struct Request {
    /// Where the experiment is.
    pub cluster: Cluster,
    /// The experiment's metadata, as that update left it.
    pub stored: ObjectMeta,
    /// The annotation's value.
    pub token: String,
}

/// The experiment's name in `NAME` or `KIND/NAME`.
pub fn name_in(reference: &str) -> Result<&str> {
    let (_, name) = reference.split_once('/').unwrap_or(("", reference));
    if let Some(problem) = collider_api::validate_name(name) {
        bail!(
            "an experiment's name {}; for a file, use -f",
            problem.message
        );
    }
    Ok(name)
}

/// Asks for a run of an experiment as it is.
pub async fn by_name(cluster: Cluster, name: &str, wishes: &Wishes) -> Result<Request> {
    let (name, token) = (name_in(name)?, token());
    let annotations = BTreeMap::from(annotations(&token, wishes));
    let patch = Patch::Merge(json!({"metadata": {"annotations": annotations}}));
    let params = PatchParams {
        field_manager: Some(MANAGER.into()),
        ..PatchParams::default()
    };
    let stored = (untyped(&cluster).patch(name, &params, &patch).await)
        .map_err(explain)
        .with_context(|| format!("cannot run {name} in {}", cluster.namespace))?;
    Ok(Request {
        cluster,
        stored: stored.metadata,
        token,
    })
}

/// Stores an experiment and asks for a run of it. The spec is replaced whole: applying it would
/// keep the fields that another tool had set, and the run would not test what the file says.
pub async fn with_manifest(cluster: Cluster, manifest: &Value, wishes: &Wishes) -> Result<Request> {
    let (name, token) = (name_of(manifest), token());
    let stored = (store(&untyped(&cluster), manifest, &token, wishes).await)
        .with_context(|| format!("cannot store {name} in {}", cluster.namespace))?;
    let spec = |object: &Value| ExperimentSpec::deserialize(&object["spec"]).ok();
    ensure!(
        spec(&stored.data) == spec(manifest),
        "the cluster stored another spec for {name} than the file holds: \
         see whether its CRDs are older than this plugin"
    );
    Ok(Request {
        cluster,
        stored: stored.metadata,
        token,
    })
}

async fn store(
    api: &Api<DynamicObject>,
    manifest: &Value,
    token: &str,
    wishes: &Wishes,
) -> Result<DynamicObject> {
    let name = name_of(manifest);
    let wanted = ObjectMeta::deserialize(&manifest["metadata"])?;
    let params = as_manager();
    for _ in 0..ATTEMPTS {
        let existing = api.get_opt(name).await.map_err(explain)?;
        let is_new = existing.is_none();
        let mut object = existing.unwrap_or_else(|| DynamicObject::new(name, &resource()));
        object.data = json!({"spec": manifest["spec"]});
        (object.labels_mut()).extend(wanted.labels.clone().unwrap_or_default());
        let (all, own) = (object.annotations_mut(), annotations(token, wishes));
        all.retain(|key, _| own.iter().all(|(name, _)| name != key));
        all.extend(wanted.annotations.clone().unwrap_or_default());
        all.extend((own.into_iter()).filter_map(|(key, value)| Some((key.into(), value?))));
        let written = match is_new {
            true => api.create(&params, &object).await,
            false => api.replace(name, &params, &object).await,
        };
        match written {
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            written => return written.map_err(explain),
        }
    }
    bail!("something else keeps changing it")
}

/// Those of a request. One with no value is taken off, as an earlier request may have left it.
fn annotations(token: &str, wishes: &Wishes) -> [(&'static str, Option<String>); 3] {
    let keep = wishes.keep.as_ref().map(GoDuration::to_string);
    let fail_fast = wishes.fail_fast.then(|| "true".into());
    [
        (RUN_REQUEST_ANNOTATION, Some(token.into())),
        (KEEP_ANNOTATION, keep),
        (FAIL_FAST_ANNOTATION, fail_fast),
    ]
}

/// For a write in this plugin's name.
pub fn as_manager() -> PostParams {
    PostParams {
        field_manager: Some(MANAGER.into()),
        ..PostParams::default()
    }
}

/// The experiments. Untyped, so that a stored one that cannot be read can still be replaced.
pub fn untyped(cluster: &Cluster) -> Api<DynamicObject> {
    Api::namespaced_with(cluster.client.clone(), &cluster.namespace, &resource())
}

fn resource() -> ApiResource {
    ApiResource::erase::<CollisionExperiment>(&())
}

/// The time to the nanosecond, which no earlier request has used.
fn token() -> String {
    format!("{:.9}", jiff::Timestamp::now())
}
