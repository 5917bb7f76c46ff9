//! Holds a value to a CRD's structural schema. Unlike a general JSON Schema validator, it knows
//! Kubernetes' extensions, refuses unknown fields, and says how to mend what it finds.

use collider_api::Problem;
use regex::Regex;
use serde_json::{Map, Value};

/// How the message ends for a value that should be a string.
pub const QUOTE_IT: &str = ": put it in quotes";

/// How a value departs from its schema.
#[derive(Default)]
pub struct Departures {
    /// Each departure.
    pub problems: Vec<Problem>,
    /// Whether a value is missing or of the wrong type, so that CEL rules would fail on it.
    pub malformed: bool,
    /// The maps that have a misspelt key.
    pub with_mistakes: Vec<String>,
}

/// Checks `value`, but not the schema's CEL rules.
pub fn check(schema: &Value, value: &Value) -> Departures {
    let mut departures = Departures::default();
    departures.visit("", schema, value);
    departures
}

impl Departures {
    fn visit(&mut self, field: &str, schema: &Value, value: &Value) {
        if let Some(message) = wrong_type(schema, value) {
            self.malformed = true;
            return self.problems.push(Problem::new(field, message));
        }
        let messages = [wrong_choice, wrong_size, wrong_pattern].map(|rule| rule(schema, value));
        if let Some(message) = messages.into_iter().flatten().next() {
            self.problems.push(Problem::new(field, message));
        }
        match value {
            Value::Object(entries) => self.visit_object(field, schema, entries),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(&format!("{field}[{index}]"), &schema["items"], item);
                }
            }
            _ => {}
        }
    }

    fn visit_object(&mut self, field: &str, schema: &Value, entries: &Map<String, Value>) {
        let path = |key: &str| match field {
            "" => key.to_owned(),
            _ => format!("{field}.{key}"),
        };
        let known = || {
            let properties = schema["properties"].as_object().into_iter().flatten();
            properties.map(|(key, _)| key.as_str())
        };
        let mut misspelt = Vec::new();
        for (key, value) in entries {
            let declared = schema["properties"].get(key);
            match declared.or(schema.get("additionalProperties")) {
                Some(schema) => self.visit(&path(key), schema, value),
                None if schema["type"] != "object" => {}
                None if schema["x-kubernetes-preserve-unknown-fields"] == true => {}
                None => {
                    let meant = nearest(key, known());
                    let message = match meant {
                        Some(meant) => format!("unknown field; did you mean {meant}?"),
                        None => format!("unknown field; the fields here are {}", list(known())),
                    };
                    misspelt.extend(meant);
                    self.with_mistakes.extend(meant.map(|_| field.to_owned()));
                    self.problems.push(Problem::new(path(key), message));
                }
            }
        }
        for key in texts(&schema["required"]).filter(|key| !entries.contains_key(*key)) {
            self.malformed = true;
            if !misspelt.contains(&key) {
                self.problems.push(Problem::new(path(key), "is required"));
            }
        }
    }
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let is_whole = value.is_i64() || value.is_u64();
    let (fits, wanted) = match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (is_whole || value.is_string(), "a string or a whole number")
        }
        Some("string") => (value.is_string(), "a string"),
        Some("integer") => (is_whole, "a whole number"),
        Some("number") => (value.is_number(), "a number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("array") => (value.is_array(), "a list"),
        Some("object") => (value.is_object(), "a map"),
        _ => return None,
    };
    let found = match value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) if is_whole => "a number",
        Value::Number(_) => "a decimal number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    };
    let remedy = match value {
        Value::Null => "",
        // Quotes alone would not make `after: 5` a duration.
        Value::Number(_) if schema.get("x-kubernetes-validations").is_some() => {
            "; a duration needs a unit, as in 5s"
        }
        _ if wanted.starts_with("a string") => QUOTE_IT,
        Value::String(text) if is_right_unquoted(schema, text) => ": take the quotes off",
        _ => "",
    };
    (!fits).then(|| format!("must be {wanted}, not {found}{remedy}"))
}

fn is_right_unquoted(schema: &Value, text: &str) -> bool {
    let unquoted = serde_json::from_str::<Value>(&text.to_lowercase());
    unquoted.is_ok_and(|value| !value.is_string() && wrong_type(schema, &value).is_none())
}

fn wrong_choice(schema: &Value, value: &Value) -> Option<String> {
    if schema["enum"].as_array()?.contains(value) {
        return None;
    }
    let (text, choices) = (value.as_str()?, list(texts(&schema["enum"])));
    Some(match nearest(text, texts(&schema["enum"])) {
        Some(meant) => format!("{value} is unknown; did you mean {meant}?"),
        None if text.is_ascii() => format!("{value} is not one of {choices}"),
        None => format!("{value} has characters beyond ASCII: type one of {choices}"),
    })
}

fn wrong_size(schema: &Value, value: &Value) -> Option<String> {
    const LENGTH: [&str; 2] = ["minLength", "maxLength"];
    const ITEMS: [&str; 2] = ["minItems", "maxItems"];
    const PROPERTIES: [&str; 2] = ["minProperties", "maxProperties"];
    let (size, [low, high], unit) = match value {
        Value::Number(number) => (number.as_f64()?, ["minimum", "maximum"], ""),
        Value::String(text) => (text.chars().count() as f64, LENGTH, " characters"),
        Value::Array(items) => (items.len() as f64, ITEMS, " entries"),
        Value::Object(map) => (map.len() as f64, PROPERTIES, " entries"),
        _ => return None,
    };
    let verb = if unit.is_empty() { "be" } else { "have" };
    match (schema[low].as_f64(), schema[high].as_f64()) {
        (Some(low), _) if size < low && size == 0.0 && !unit.is_empty() => {
            Some("must not be empty".to_owned())
        }
        (Some(low), _) if size < low => Some(format!("must {verb} at least {low}{unit}")),
        (_, Some(high)) if size > high => Some(format!("must {verb} at most {high}{unit}")),
        _ => None,
    }
}

fn wrong_pattern(schema: &Value, value: &Value) -> Option<String> {
    let pattern = schema["pattern"].as_str()?;
    let matches = Regex::new(pattern).ok()?.is_match(value.as_str()?);
    (!matches).then(|| format!("must match {pattern}"))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    (list.as_array().into_iter().flatten()).filter_map(Value::as_str)
}

/// The names, with commas between them.
pub fn list(names: impl Iterator<Item: std::borrow::Borrow<str>>) -> String {
    names.collect::<Vec<_>>().join(", ")
}

/// The known name that `written` is a mistake for, if any.
pub fn nearest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    known
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, name)| *distance <= (name.len() / 4).max(1))
        .min()
        .map(|(_, name)| name)
}
