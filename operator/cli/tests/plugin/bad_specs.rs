//! Reads `bad-specs.yaml`. The cluster tests include this file too.

use serde_json::Value;

/// An experiment that must be refused.
pub struct BadSpec {
    pub document: Value,
    /// What the refusal must name.
    pub field: String,
    /// What the API server must name, if it can tell.
    pub server: Option<String>,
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
        let field = case["field"].as_str().unwrap_or("(no field)");
        let server_field = case["serverField"].as_str().unwrap_or(field);
        BadSpec {
            document,
            field: field.to_owned(),
            server: (case["server"] == true).then(|| server_field.to_owned()),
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
