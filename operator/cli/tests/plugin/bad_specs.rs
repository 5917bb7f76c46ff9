//! Reads `bad-specs.yaml`. The cluster tests include this file too.

use serde_json::Value;

/// An experiment that must be refused.
pub struct BadSpec {
    pub document: Value,
    /// What the refusal must name.
    pub field: String,
    /// Whether the API server can tell.
    pub server: bool,
}

/// The sound experiment that the others are made from, and the others.
pub fn load() -> anyhow::Result<(Value, Vec<BadSpec>)> {
    let table: Value = serde_saphyr::from_str(include_str!("../bad-specs.yaml"))?;
    let cases = table["cases"].as_array().into_iter().flatten().map(|case| {
        let mut document = table["base"].clone();
        for part in ["metadata", "spec"] {
            if let Some(patch) = case.get(part) {
                merge(&mut document[part], patch);
            }
        }
        BadSpec {
            document,
            field: case["field"].as_str().unwrap_or("(no field)").to_owned(),
            server: case["server"] == true,
        }
    });
    Ok((table["base"].clone(), cases.collect()))
}

fn merge(target: &mut Value, patch: &Value) {
    let (Some(entries), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return target.clone_from(patch);
    };
    for (key, change) in changes {
        match change {
            Value::Null => drop(entries.remove(key)),
            _ => merge(entries.entry(key).or_insert(Value::Null), change),
        }
    }
}
