//! Where a file really goes in a container. Docker 29.7 refuses an archive whose paths lead through a
//! link to an absolute path, and in most images `/var/run` is one.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::entry::Entry;

/// The entries, with each link to a folder replaced by its target. `target_of` gives that of one path.
pub async fn resolve<F: Future<Output = Option<String>>>(
    entries: &[Entry],
    target_of: impl Fn(String) -> F,
) -> Vec<Entry> {
    let (mut known, mut resolved) = (BTreeMap::new(), entries.to_vec());
    for entry in &mut resolved {
        let mut names = Vec::from_iter(entry.path.split('/').filter(|name| !name.is_empty()));
        // A file takes the place of a link of its own name.
        let file = names.pop_if(|_| !entry.is_folder());
        let mut real = PathBuf::from("/");
        for name in names {
            let path = real.join(name);
            if !known.contains_key(&path) {
                known.insert(path.clone(), target_of(path.display().to_string()).await);
            }
            real = match known.get(&path) {
                Some(Some(target)) => without_dots(&real.join(target)),
                _ => path,
            };
        }
        real.extend(file);
        entry.path = real.display().to_string();
    }
    resolved
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_path_does_not_lead_through_a_link() {
        for target in ["/run", "../run"] {
            let entries = [
                Entry::text("/var/run/secrets/token", ""),
                Entry::folder("/var/run"),
                Entry::text("/var/run", ""),
                Entry::text("/var/lib/a", ""),
            ];
            let target_of =
                |path: String| async move { (path == "/var/run").then(|| target.into()) };
            let resolved = resolve(&entries, target_of).await;
            assert_eq!(
                Vec::from_iter(resolved.iter().map(|entry| entry.path.as_str())),
                ["/run/secrets/token", "/run", "/var/run", "/var/lib/a"]
            );
        }
    }
}
