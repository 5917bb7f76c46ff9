//! The SQL in the ConfigMaps of `initSqlFrom` is part of what a run tests.

use collider_api::{ConfigMapKey, Ledger, hash};
use k8s_openapi::api::core::v1::ConfigMap;

use super::target::Target;
use crate::{cache::Key, cluster::Cluster, config_map};

/// A hash of the SQL, or `None` if there is none or some is missing.
pub async fn read(
    cluster: &Cluster,
    experiment: &Key,
    sources: &[ConfigMapKey],
) -> kube::Result<Option<String>> {
    let mut hashes = Vec::new();
    for source in sources {
        let map = cluster.get(&experiment.sibling(&source.name)).await?;
        match map.and_then(|map| taken(&map, source.key.as_deref())) {
            Some(hash) => hashes.push(hash),
            None => return Ok(None),
        }
    }
    Ok((!hashes.is_empty()).then(|| hash(&hashes, 16)))
}

fn taken(map: &ConfigMap, key: Option<&str>) -> Option<String> {
    let entries = config_map::entries(map);
    match key {
        Some(key) => entries.get(key).map(|sql| hash(sql, 16)),
        None => Some(hash(&entries, 16)),
    }
}

/// Makes a change of the SQL a change of the fingerprint. The first that is seen is no change.
/// Nor is a ConfigMap that is missing, as it is for a moment when a tool replaces it.
pub fn include(sql: Option<String>, ledger: &mut Ledger, target: &mut Target) {
    if let Some(sql) = sql {
        if ledger.first_sql.is_empty() {
            ledger.first_sql = sql.clone();
        }
        ledger.latest_sql = sql;
    }
    if ledger.latest_sql != ledger.first_sql {
        target.fingerprint = hash(&(&target.fingerprint, &ledger.latest_sql), 16);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::spec;

    #[test]
    fn only_sql_that_differs_changes_the_fingerprint() {
        let mut ledger = Ledger::default();
        let target = || Target::resolve(spec(), None).unwrap();
        let [absent, first, mended, missing, reverted] =
            [None, Some("a"), Some("b"), None, Some("a")].map(|sql| {
                let mut target = target();
                include(sql.map(Into::into), &mut ledger, &mut target);
                target.fingerprint
            });
        assert_eq!([&absent, &first, &reverted], [&target().fingerprint; 3]);
        assert_ne!(mended, first);
        assert_eq!(missing, mended);
    }

    #[test]
    fn another_key_counts_only_if_the_whole_config_map_is_taken() {
        let [old, new] = ["1", "2"].map(|other| {
            let map = json!({"data": {"init.sql": "select 1", "other": other}});
            serde_json::from_value::<ConfigMap>(map).unwrap()
        });
        assert_eq!(taken(&old, Some("init.sql")), taken(&new, Some("init.sql")));
        assert_ne!(taken(&old, None), taken(&new, None));
        assert_eq!(taken(&old, Some("absent")), None);
    }
}
