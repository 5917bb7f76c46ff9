//! The local half of a comparison that needs a container engine.
//!
//! The engine's namespaces cannot be entered from the cluster's. So the suite `containers` plays
//! that half, and leaves it in the cache. It counts only for the same experiment and the same
//! build of the plugin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use collider_api::{RunStatus, hash};

use crate::local::locate;
use crate::{Experiment, Run};

/// Whether a local run of this experiment needs an engine.
pub fn is_needed(experiment: &Experiment) -> bool {
    !experiment.document()["spec"]["companions"].is_null()
}

/// Keeps a local run for the comparison.
pub fn record(experiment: &Experiment, run: &Run) -> Result<()> {
    let text = serde_json::to_string(&(build()?, &run.name, &run.status))?;
    let path = path(experiment)?;
    std::fs::create_dir_all(path.parent().context("the record has no folder")?)?;
    Ok(std::fs::write(path, text)?)
}

/// The run that was kept.
pub fn recall(experiment: &Experiment) -> Result<Run> {
    let advice = "run `dev/e2e containers full::parity` first";
    let text = std::fs::read_to_string(path(experiment)?)
        .with_context(|| format!("the local half has not been played: {advice}"))?;
    let (played_by, name, status): (String, String, RunStatus) = serde_json::from_str(&text)?;
    ensure!(
        played_by == build()?,
        "another build of the plugin played the local half: {advice}"
    );
    Ok(Run { name, status })
}

fn path(experiment: &Experiment) -> Result<PathBuf> {
    let cache =
        std::env::var_os("COLLIDER_CACHE").context("no cache: run these tests with dev/e2e")?;
    let name = format!("parity/{}.json", hash(experiment.document(), 16));
    Ok(Path::new(&cache).join(name))
}

fn build() -> Result<String> {
    let plugin = locate(Path::new("collider"))?.metadata()?;
    Ok(hash(&(plugin.len(), plugin.modified()?), 16))
}
