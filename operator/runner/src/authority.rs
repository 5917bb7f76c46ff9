//! Gives the consumer's pods the certificate of this shard's authority.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use collider_api::sandbox::{AUTHORITY, RunnerConfig};
use collider_engine::Authority;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, KeyToPath};
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;

use crate::api::persist;

/// Stores its files in the run's ConfigMap, and has the pods of `config` mount them.
pub async fn publish(
    authority: &Authority,
    shard: u32,
    config: &mut RunnerConfig,
    client: Client,
) -> Result<()> {
    let (mut items, mut data) = (Vec::new(), BTreeMap::new());
    for (path, bytes) in authority.files() {
        let path = path.rsplit('/').next().unwrap_or(path).to_owned();
        let key = format!("{shard}-{path}");
        data.insert(key.clone(), ByteString(bytes));
        items.push(KeyToPath {
            key,
            path,
            mode: None,
        });
    }
    let pods = config.migrate.iter_mut().chain([&mut config.consumer]);
    let volumes = pods
        .filter_map(|pod| pod.spec.as_mut()?.volumes.as_mut())
        .flatten();
    for source in volumes
        .filter(|one| one.name == AUTHORITY)
        .flat_map(|one| &mut one.config_map)
    {
        source.items = Some(items.clone());
    }
    let api: Api<ConfigMap> = Api::namespaced(client, &config.namespace);
    let (name, params) = (
        format!("{}-{AUTHORITY}", config.run),
        PatchParams::default(),
    );
    let patch = Patch::Merge(json!({"binaryData": data}));
    let stored = persist(|| api.patch_metadata(&name, &params, &patch)).await;
    stored
        .map(drop)
        .context("cannot store the authority's certificate")
}
