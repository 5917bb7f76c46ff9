//! The engine that the `docker` command is set to use. Colima and OrbStack make themselves known this way.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

/// One of Docker's contexts.
#[derive(Debug, PartialEq)]
pub struct Chosen {
    pub name: String,
    /// As `DOCKER_HOST` would have it.
    pub host: String,
}

/// The context that is `named`, or else the current one of the settings in `folder`. The default
/// context counts as none.
pub fn chosen(folder: &Path, named: Option<String>) -> Result<Option<Chosen>> {
    let current = || {
        Some(
            read(&folder.join("config.json"))?["currentContext"]
                .as_str()?
                .to_owned(),
        )
    };
    let name = named.or_else(current);
    let Some(name) = name.filter(|name| !["", "default"].contains(&name.as_str())) else {
        return Ok(None);
    };
    let stored = std::fs::read_dir(folder.join("contexts/meta"));
    let stored = stored.into_iter().flatten().flatten();
    let mut all = stored.filter_map(|entry| read(&entry.path().join("meta.json")));
    let found = all.find(|context| context["Name"] == *name);
    let host = found.and_then(|one| Some(one["Endpoints"]["docker"]["Host"].as_str()?.to_owned()));
    let host = host.with_context(|| {
        format!(
            "Docker's context {name} is not in {}; {FIX}",
            folder.display()
        )
    })?;
    Ok(Some(Chosen { name, host }))
}

/// What to do about a context that is of no use.
pub const FIX: &str =
    "choose another with `docker context use` or DOCKER_CONTEXT, or set DOCKER_HOST";

/// Docker itself does without a file that it cannot read.
fn read(path: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
