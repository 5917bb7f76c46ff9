//! Durations in Go's notation.

use std::{borrow::Cow, fmt, str::FromStr, time::Duration};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const UNITS: [(&str, f64); 6] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 60e9),
    ("h", 3600e9),
];

/// A duration such as `250ms` or `1m30s`. It keeps its text, so `5m` is written back as `5m`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct GoDuration {
    text: String,
    value: Duration,
}

impl GoDuration {
    /// The length of time.
    pub fn get(&self) -> Duration {
        self.value
    }
}

/// Text that is not a duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration: write a number and a unit (ms, s, m or h), as in 500ms or 1m30s")]
pub struct DurationError(String);

fn parse(mut rest: &str) -> Option<Duration> {
    let mut nanoseconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        if number.starts_with('.') || number.ends_with('.') {
            return None;
        }
        let (tail, scale) = UNITS
            .iter()
            .find_map(|(unit, scale)| Some((tail.strip_prefix(unit)?, scale)))?;
        nanoseconds += number.parse::<f64>().ok()? * scale;
        rest = tail;
        if rest.is_empty() {
            // The cast saturates, and `validate` refuses anything so long.
            return Some(Duration::from_nanos(nanoseconds.round() as u64));
        }
    }
}

impl FromStr for GoDuration {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        text.to_owned().try_into()
    }
}

impl TryFrom<String> for GoDuration {
    type Error = DurationError;

    fn try_from(text: String) -> Result<Self, DurationError> {
        match parse(&text) {
            Some(value) => Ok(Self { text, value }),
            None => Err(DurationError(text)),
        }
    }
}

impl From<GoDuration> for String {
    fn from(duration: GoDuration) -> Self {
        duration.text
    }
}

impl fmt::Display for GoDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl JsonSchema for GoDuration {
    fn schema_name() -> Cow<'static, str> {
        "GoDuration".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "maxLength": 32,
            "x-kubernetes-validations": [{
                "rule": "self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$')",
                "message": "write a number and a unit (ms, s, m or h), as in 500ms or 1m30s",
            }],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_notation_and_keeps_the_text() {
        for (text, millis) in [
            ("0s", 0),
            ("5m", 300_000),
            ("1m30s", 90_000),
            ("1.5s", 1500),
            ("5ms", 5),
        ] {
            let duration: GoDuration = text.parse().unwrap();
            assert_eq!(duration.get(), Duration::from_millis(millis));
            assert_eq!(duration.to_string(), text);
        }
    }

    #[test]
    fn refuses_anything_else() {
        for text in [
            "", "5", "s", "-1s", "1d", "1 s", "1s5", "1.2.3s", ".5s", "1é",
        ] {
            assert!(text.parse::<GoDuration>().is_err(), "{text}");
        }
    }
}
