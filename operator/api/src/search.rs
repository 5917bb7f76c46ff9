//! `spec.search`, and what a run says of its search.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::is_default;
use crate::{GoDuration, limits};

/// Strikes the consumer again while it recovers from a fault.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    /// The most faults that strike one message. The default is 2.
    #[schemars(range(min = 1, max = limits::SEARCH_FAULTS))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faults: Option<u32>,
    /// How long a run spends on scenarios of several faults. The default is `5m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<GoDuration>,
}

impl Search {
    /// `faults`, or its default.
    pub fn faults(&self) -> u32 {
        self.faults.unwrap_or(2)
    }

    /// `budget`, or its default.
    pub fn budget(&self) -> Duration {
        (self.budget.as_ref()).map_or(Duration::from_secs(5 * 60), GoDuration::get)
    }
}

/// How much of a search has been played, in scenarios.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Those that this run played.
    pub played: u32,
    /// Those that need no playing, because another stands for them.
    pub pruned: u32,
    /// Those that are known and not yet played. The next scheduled run starts with them.
    pub left: u32,
    /// Those of several faults that passed in the runs which this one continues.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier: u32,
}

/// Where an unfinished search stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bookmark {
    /// The digest of the image that was searched. Another image starts from the beginning.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: String,
    /// How many scenarios of several faults have passed.
    pub passed: u32,
    /// Short hashes of what need not be played again.
    pub marks: String,
}
