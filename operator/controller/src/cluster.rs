//! The few kinds of request that the reconcilers make.

use std::fmt::Debug;

use collider_api::{Reason, Verdict, secrecy::without_log};
use k8s_openapi::{
    NamespaceResourceScope, api::core::v1::ObjectReference,
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::events::{Event, EventType, Recorder, Reporter},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{cache::Key, thresholds::LONGEST_NOTE};

/// A namespaced kind of object.
pub trait Object:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
{
}

impl<K> Object for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
{
}

/// A client, and the name under which it records events.
pub struct Cluster {
    pub client: Client,
    reporter: Reporter,
}

impl Cluster {
    pub fn new(client: Client, identity: &str) -> Self {
        let reporter = Reporter {
            controller: "collider".into(),
            instance: Some(identity.into()),
        };
        Self { client, reporter }
    }

    pub fn api<K: Object>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    pub async fn get<K: Object>(&self, key: &Key) -> kube::Result<Option<K>> {
        self.api(&key.namespace).get_opt(&key.name).await
    }

    /// Records an event. Status holds the same facts, so a failure is only logged.
    pub async fn announce(
        &self,
        object: &ObjectReference,
        type_: EventType,
        reason: Reason,
        note: &str,
    ) {
        let note = without_log(note);
        let note = &note[..note.floor_char_boundary(LONGEST_NOTE)];
        tracing::info!(kind = object.kind, reason = reason.as_str(), note);
        let event = Event {
            type_,
            reason: reason.to_string(),
            note: Some(note.into()),
            action: "Reconcile".into(),
            secondary: None,
        };
        // A recorder that remembered an Event of the same reason would only count that one up, with its old text.
        let recorder = Recorder::new(self.client.clone(), self.reporter.clone());
        if let Err(error) = recorder.publish(&event, object).await {
            tracing::warn!(%error, "cannot record an event");
        }
    }
}

/// Makes `object` the controlling owner. It does not block the owner's deletion, which some clusters
/// allow only to those who may change the owner's finalizers.
pub fn owner<K: Resource>(object: &K, kind: &K::DynamicType) -> Option<OwnerReference> {
    let reference = object.controller_owner_ref(kind)?;
    Some(OwnerReference {
        block_owner_deletion: None,
        ..reference
    })
}

pub fn severity(verdict: Verdict) -> EventType {
    match verdict {
        Verdict::Verified => EventType::Normal,
        Verdict::Inconclusive | Verdict::Violated => EventType::Warning,
    }
}

/// Changes the status of `object` from `old` to `new`. It conflicts if the object has changed since it was read.
pub async fn write_status<K: Resource + Clone + DeserializeOwned + Debug>(
    api: &Api<K>,
    object: &K,
    old: &impl Serialize,
    new: &impl Serialize,
) -> kube::Result<K> {
    let old = serde_json::to_value(old).map_err(kube::Error::SerdeError)?;
    let mut status = serde_json::to_value(new).map_err(kube::Error::SerdeError)?;
    null_removed(&old, &mut status);
    let metadata = json!({"resourceVersion": object.resource_version()});
    let patch = Patch::Merge(json!({"metadata": metadata, "status": status}));
    let (name, params) = (object.name_any(), PatchParams::default());
    api.patch_status(&name, &params, &patch).await
}

/// A merge patch removes only the fields that it sets to null.
fn null_removed(old: &Value, new: &mut Value) {
    if let (Value::Object(old), Value::Object(new)) = (old, new) {
        for (name, old) in old {
            null_removed(old, new.entry(name).or_insert(Value::Null));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_removes_what_the_new_status_lacks() {
        let mut new = json!({"a": 2, "b": {"d": 1}});
        null_removed(&json!({"a": 1, "b": {"c": 1}, "e": {"f": 1}}), &mut new);
        assert_eq!(new, json!({"a": 2, "b": {"c": null, "d": 1}, "e": null}));
    }
}
