//! Finds the files to check.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::input;

/// What to call a path in a message.
pub fn label(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "<stdin>".to_owned(),
        _ => path.display().to_string(),
    }
}

/// The label and bytes of each file. A folder stands for the manifests anywhere under it.
pub fn read(paths: &[PathBuf]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for path in paths {
        let failed = || format!("cannot read {}", label(path));
        if path != Path::new("-") && path.is_dir() {
            files.extend(read(&manifests_in(path).with_context(failed)?)?);
        } else {
            files.push((label(path), input::read(path).with_context(failed)?));
        }
    }
    Ok(files)
}

/// The manifests and the folders in a folder.
pub fn manifests_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_manifest = [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| name.ends_with(end));
        if !name.starts_with('.') && (is_manifest || entry.file_type()?.is_dir()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Whether kustomize takes a file of this name for its own, which then need not say its kind.
pub fn is_kustomization(file: &str) -> bool {
    let name = Path::new(file).file_name();
    name.is_some_and(|name| name == "kustomization.yaml" || name == "kustomization.yml")
}
