//! Durations in Go's notation.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use collider_resources as current;

/// A duration such as `250ms` or `1m30s`. It keeps its text, so `5m` is written back as `5m`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct GoDuration {
    inner: current::GoDuration,
}

crate::bridge::schema!(GoDuration);

/// Text that is not a duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct DurationError(current::DurationError);

impl GoDuration {
    /// The length of time.
    pub fn get(&self) -> Duration {
        self.inner.get()
    }
}

impl FromStr for GoDuration {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        let inner = text.parse().map_err(DurationError)?;
        Ok(Self { inner })
    }
}

impl TryFrom<String> for GoDuration {
    type Error = DurationError;

    fn try_from(text: String) -> Result<Self, DurationError> {
        text.parse()
    }
}

impl From<GoDuration> for String {
    fn from(duration: GoDuration) -> Self {
        duration.inner.into()
    }
}

impl fmt::Display for GoDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, f)
    }
}

impl fmt::Debug for GoDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.inner, f)
    }
}
