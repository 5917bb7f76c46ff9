//! The size of a whole spec, which only a cluster limits.

use serde_json::Value;

use super::Problem;
use crate::{ExperimentSpec, limits};

/// Why a cluster cannot hold a run of this spec, if it cannot. It names the largest text.
pub fn validate_size(spec: &ExperimentSpec) -> Option<Problem> {
    let json = serde_json::to_value(spec).ok()?;
    let size = json.to_string().len();
    if size <= limits::SPEC {
        return None;
    }
    let (_, field) = largest_text("spec".into(), &json)?;
    let fix = match field.as_str() {
        "spec.database.initSql" => "move the SQL to database.initSqlFrom",
        _ => "shorten it",
    };
    let message = format!(
        "makes the spec {} KiB as JSON, and a cluster holds {} KiB: {fix}, or use collider run --local",
        size.div_ceil(1024),
        limits::SPEC / 1024
    );
    Some(Problem::new(field, message))
}

/// Its length and its field.
fn largest_text(field: String, value: &Value) -> Option<(usize, String)> {
    match value {
        Value::String(text) => Some((text.len(), field)),
        Value::Array(items) => (items.iter().enumerate())
            .filter_map(|(i, item)| largest_text(format!("{field}[{i}]"), item))
            .max(),
        Value::Object(fields) => (fields.iter())
            .filter_map(|(name, inner)| largest_text(format!("{field}.{name}"), inner))
            .max(),
        _ => None,
    }
}
