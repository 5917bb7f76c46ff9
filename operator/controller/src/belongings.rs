//! Creates and deletes what one object owns. A name proves nothing, as whoever makes a run chooses
//! the names of all its parts, so each request goes by uid.

use collider_api::sandbox::{RUN_LABEL, RUN_UID_LABEL};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, PostParams, Preconditions},
};

use crate::{
    cluster::{Cluster, Object},
    thresholds::REMOVAL_GRACE_SECONDS,
};

/// Why an object was not created.
#[derive(Debug, thiserror::Error)]
pub enum Unmade {
    #[error("the {kind} {name} exists already and is not this run's, so it was left alone")]
    Taken { kind: String, name: String },
    #[error(transparent)]
    Api(#[from] kube::Error),
}

/// The uid of the run or the experiment that an object belongs to. The runner's pod is its Job's,
/// so it names the run in a label.
pub fn owner_uid(object: &ObjectMeta) -> Option<&str> {
    let labelled = (object.labels.as_ref()).and_then(|labels| labels.get(RUN_UID_LABEL));
    let mut owners = object.owner_references.iter().flatten();
    let owner = owners.find(|owner| owner.controller == Some(true))?;
    match owner.kind.as_str() {
        "Job" => labelled.map(String::as_str),
        _ => Some(&owner.uid),
    }
}

/// What one object owns in its namespace.
pub struct Belongings<'a> {
    cluster: &'a Cluster,
    owner: &'a ObjectMeta,
}

impl<'a> Belongings<'a> {
    pub fn of(cluster: &'a Cluster, owner: &'a impl Resource) -> Self {
        let owner = owner.meta();
        Self { cluster, owner }
    }

    fn api<K: Object>(&self) -> Api<K> {
        (self.cluster).api(self.owner.namespace.as_deref().unwrap_or_default())
    }

    pub fn include(&self, object: &ObjectMeta) -> bool {
        owner_uid(object).is_some_and(|uid| self.owner.uid.as_deref() == Some(uid))
    }

    /// The object of that name, unless it is another's.
    pub async fn get<K: Object>(&self, name: &str) -> kube::Result<Option<K>> {
        let found = self.api::<K>().get_opt(name).await?;
        Ok(found.filter(|object| self.include(object.meta())))
    }

    /// Creates an object, unless an earlier call has.
    pub async fn ensure<K: Object>(&self, object: &K) -> Result<(), Unmade> {
        let (api, name) = (self.api::<K>(), object.name_any());
        let error = match api.create(&PostParams::default(), object).await {
            // Admission comes before the check of the name, so a quota counts the object against itself.
            Err(kube::Error::Api(status))
                if status.is_already_exists() || status.is_forbidden() =>
            {
                kube::Error::Api(status)
            }
            result => return Ok(result.map(drop)?),
        };
        match api.get_metadata_opt(&name).await {
            Ok(Some(existing)) if self.include(&existing.metadata) => Ok(()),
            Ok(Some(_)) => Err(Unmade::Taken {
                kind: K::kind(&()).into(),
                name,
            }),
            Ok(None) | Err(_) => Err(error.into()),
        }
    }

    /// Deletes the object of that name, unless it is another's.
    pub async fn delete<K: Object>(&self, name: &str) -> kube::Result<()> {
        match self.api::<K>().get_metadata_opt(name).await? {
            Some(found) => (self.delete_if_own::<K>(found.metadata, None)).await,
            None => Ok(()),
        }
    }

    /// Deletes a run's pods.
    pub async fn delete_pods(&self) -> kube::Result<()> {
        let run = self.owner.name.as_deref().unwrap_or_default();
        let labelled = ListParams::default().labels(&format!("{RUN_LABEL}={run}"));
        let pods = self.api::<Pod>().list_metadata(&labelled).await?;
        let deletions = (pods.into_iter())
            .map(|pod| self.delete_if_own::<Pod>(pod.metadata, Some(REMOVAL_GRACE_SECONDS)));
        try_join_all(deletions).await.map(drop)
    }

    async fn delete_if_own<K: Object>(
        &self,
        object: ObjectMeta,
        grace_period_seconds: Option<u32>,
    ) -> kube::Result<()> {
        if !self.include(&object) {
            return Ok(());
        }
        let params = DeleteParams {
            grace_period_seconds,
            preconditions: Some(Preconditions {
                uid: object.uid,
                resource_version: None,
            }),
            ..DeleteParams::background()
        };
        let name = object.name.unwrap_or_default();
        match self.api::<K>().delete(&name, &params).await {
            // It has gone, or another has taken its name since.
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => Ok(()),
            result => result.map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn owner_of(kind: Option<&str>, label: Option<&str>) -> Option<String> {
        let owner = kind.map(|kind| {
            json!([{"apiVersion": "v1", "kind": kind, "name": "a", "uid": "owner", "controller": true}])
        });
        let labels = label.map(|uid| json!({RUN_UID_LABEL: uid}));
        let object = json!({"ownerReferences": owner, "labels": labels});
        owner_uid(&serde_json::from_value(object).unwrap()).map(Into::into)
    }

    #[test]
    fn a_label_alone_makes_nothing_a_runs() {
        assert_eq!(owner_of(None, Some("run")), None);
        assert_eq!(owner_of(Some("ReplicaSet"), Some("run")).unwrap(), "owner");
        assert_eq!(owner_of(Some("CollisionRun"), None).unwrap(), "owner");
        assert_eq!(owner_of(Some("Job"), Some("run")).unwrap(), "run");
        assert_eq!(owner_of(Some("Job"), None), None);
    }
}
