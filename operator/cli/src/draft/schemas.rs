//! Reads the Protobuf or Avro schema of a sample.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use collider_api::{BrokerKind, Encoding, ExperimentSpec, limits};
use collider_engine::encode::imports_of;

use super::others::REGISTRY;
use super::project::read_text;

/// `orders.proto:OrderPlaced` names one message of its file.
fn split(path: &Path) -> (PathBuf, Option<String>) {
    match path.to_string_lossy().rsplit_once(".proto:") {
        Some((stem, name)) => (format!("{stem}.proto").into(), Some(name.into())),
        None => (path.into(), None),
    }
}

pub fn is_schema(path: &Path) -> bool {
    (split(path).0.extension()).is_some_and(|end| end == "proto" || end == "avsc")
}

/// On Kafka, a project that has a schema registry gets Confluent's framing.
pub fn read(path: &Path, spec: &ExperimentSpec) -> Result<Encoding> {
    let (path, r#type) = split(path);
    let has_registry = spec.broker.kind == BrokerKind::Kafka
        && spec.stubs.iter().any(|stub| stub.name == REGISTRY);
    let mut encoding = Encoding {
        r#type,
        registry: has_registry.then(|| REGISTRY.into()),
        ..Encoding::default()
    };
    let text = read_text(&path)?;
    if path.extension().is_some_and(|end| end == "avsc") {
        encoding.avro = Some(text);
        return Ok(encoding);
    }
    let mut wanted = imports_of(&path.display().to_string(), &text)?;
    while let Some(name) = wanted.pop() {
        if encoding.imports.contains_key(&name) {
            continue;
        }
        ensure!(
            encoding.imports.len() < limits::LIST,
            "{} imports more than {} files",
            path.display(),
            limits::LIST
        );
        let found = path
            .ancestors()
            .map(|folder| folder.join(&name))
            .find(|one| one.is_file());
        let found = found.with_context(|| {
            format!(
                "{} needs {name}; put that file in the same folder, or in a folder above it",
                path.display()
            )
        })?;
        let imported = read_text(&found)?;
        wanted.extend(imports_of(&name, &imported)?);
        encoding.imports.insert(name, imported);
    }
    encoding.protobuf = Some(text);
    Ok(encoding)
}
