//! The Secrets of the user's containers, which the runner has mounted too.

use std::path::{Path, PathBuf};

use collider_api::sandbox::SECRETS_PATH;
use collider_api::secrecy::secrets_of;
use collider_api::{ExperimentSpec, Reason};
use collider_history::Finding;

/// There is no folder for a run without Secrets.
fn within(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Beside its keys, each folder holds subfolders of the kubelet's own.
pub fn values() -> Vec<String> {
    let files = within(SECRETS_PATH.into()).flat_map(within);
    (files.filter_map(|file| std::fs::read_to_string(file).ok())).collect()
}

/// A pod whose volume is missing only hangs, and the operator has no right to look a Secret up.
pub fn missing(spec: &ExperimentSpec) -> Option<Finding> {
    let mounted = secrets_of(spec);
    let mut volumes = spec.consumer.volumes.iter().enumerate();
    volumes.find_map(|(i, volume)| {
        let secret = volume.of_secret().filter(|secret| !secret.optional)?;
        let index = mounted.iter().position(|one| *one == (secret.name, None))?;
        let folder = Path::new(SECRETS_PATH).join(index.to_string());
        let problem = match within(folder.clone()).any(|entry| entry.is_file()) {
            false => "does not exist, or is empty".to_owned(),
            true => {
                let mut keys = secret.items.iter().map(|item| &item.key);
                let key = keys.find(|key| !folder.join(key).is_file())?;
                format!("has no key {key}")
            }
        };
        let name = secret.name;
        let text = format!("consumer.volumes[{i}]: the Secret {name} {problem}");
        Some(Finding::new(Reason::ConfigMissing, text))
    })
}
