//! The files and folders that `consumer.volumeMounts` comes to.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use collider_api::{Consumer, Projection, Volume, VolumeMount};

use super::objects::{Kind, Objects, no_key};
use crate::entry::Entry;

/// One of `volumeMounts`.
#[derive(Clone)]
pub struct Mounted {
    pub path: String,
    /// Whether it is an `emptyDir`.
    pub is_scratch: bool,
    pub entries: Vec<Entry>,
}

pub fn read(consumer: &Consumer, objects: &Objects<'_>) -> Result<Vec<Mounted>> {
    let mounts = consumer.volume_mounts.iter().enumerate();
    let mounts = mounts.map(|(index, mount)| {
        let volume = consumer.volumes.iter().find(|one| one.name == mount.name);
        (volume.context("there is no such volume"))
            .and_then(|volume| mounted(volume, mount, objects))
            .with_context(|| format!("spec.consumer.volumeMounts[{index}]"))
    });
    mounts.collect()
}

fn mounted(volume: &Volume, mount: &VolumeMount, objects: &Objects<'_>) -> Result<Mounted> {
    let files = match (volume.of_config_map(), volume.of_secret()) {
        (Some(source), _) => project(Kind::ConfigMap, &source, objects)?,
        (_, Some(source)) => project(Kind::Secret, &source, objects)?,
        _ => BTreeMap::new(),
    };
    let path = mount.mount_path.trim_end_matches('/');
    let part = mount.sub_path.as_deref().unwrap_or_default();
    let part = part.trim_end_matches('/');
    let entries = match files.get(part) {
        Some((bytes, mode)) => vec![Entry::file(path, bytes, *mode)],
        None => {
            let within = files.iter().filter_map(|(name, (bytes, mode))| {
                let name = match part {
                    "" => name,
                    _ => name.strip_prefix(part)?.strip_prefix('/')?,
                };
                Some(Entry::file(&format!("{path}/{name}"), bytes, *mode))
            });
            [Entry::folder(path)].into_iter().chain(within).collect()
        }
    };
    Ok(Mounted {
        path: path.into(),
        is_scratch: volume.empty_dir.is_some(),
        entries,
    })
}

/// Each file's path in the volume, with its bytes and any permission bits that it is given.
type Files = BTreeMap<String, (Vec<u8>, Option<i32>)>;

fn project(kind: Kind, source: &Projection<'_>, objects: &Objects<'_>) -> Result<Files> {
    let name = source.name;
    let keys = objects.files(kind, name, source.optional)?;
    let mut files = Files::new();
    for item in source.items {
        match keys.get(&item.key) {
            Some(bytes) => {
                let mode = item.mode.or(source.default_mode);
                files.insert(item.path.clone(), (bytes.clone(), mode));
            }
            None if source.optional => {}
            None => return Err(no_key(kind, name, &item.key, &keys)),
        }
    }
    for (key, bytes) in keys.into_iter().filter(|_| source.items.is_empty()) {
        ensure!(
            !key.contains('/') && !["", ".", ".."].contains(&key.as_str()),
            "the key {key:?} of the {kind:?} {name} is not the name of a file"
        );
        files.insert(key, (bytes, source.default_mode));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn entries(source: Value, sub_path: Option<&str>) -> Result<Vec<Entry>> {
        let consumer = json!({
            "volumes": [{"name": "v", "configMap": source}],
            "volumeMounts": [{"name": "v", "mountPath": "/etc/shop/", "subPath": sub_path}],
        });
        let objects = [
            json!({"kind": "ConfigMap", "metadata": {"name": "shop"}, "data": {"a": "1", "b": "2"}}),
            json!({"kind": "ConfigMap", "metadata": {"name": "odd"}, "data": {"../a": "1"}}),
        ];
        let mut all = read(&serde_json::from_value(consumer)?, &Objects(&objects))?;
        Ok(all.remove(0).entries)
    }

    #[test]
    fn items_and_a_sub_path_select_as_in_a_pod() {
        let (folder, file) = (Entry::folder("/etc/shop"), Entry::file);
        let items =
            json!({"name": "shop", "items": [{"key": "b", "path": "bin/run", "mode": 0o755}]});
        assert_eq!(
            entries(items, Some("bin")).unwrap(),
            [folder.clone(), file("/etc/shop/run", b"2", Some(0o755))]
        );
        assert_eq!(
            entries(json!({"name": "shop"}), Some("a")).unwrap(),
            [file("/etc/shop", b"1", None)]
        );
        let optional = json!({"name": "absent", "optional": true});
        assert_eq!(entries(optional, None).unwrap(), [folder]);
    }

    #[test]
    fn a_missing_key_and_one_that_leaves_the_folder_are_refused() {
        let missing = json!({"name": "shop", "items": [{"key": "c", "path": "c"}]});
        for (source, cause) in [(missing, "no key c"), (json!({"name": "odd"}), "../a")] {
            let error = format!("{:#}", entries(source, None).unwrap_err());
            assert!(
                error.contains("volumeMounts[0]") && error.contains(cause),
                "{error}"
            );
        }
    }
}
