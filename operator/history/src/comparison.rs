//! What the judge found when the run ended. A report shows this, and judges nothing again.

use collider_api::Allowance;
use collider_api::schema::is_default;
use serde::{Deserialize, Serialize};

/// How a scenario's end stands to that of a run with no fault.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// When the try began that the verdict is about.
    pub started_us: u64,
    /// Whether the scenario has passed.
    pub passed: bool,
    /// Those with no allowance come first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub differences: Vec<ShownDifference>,
    /// How many more there were.
    #[serde(default, skip_serializing_if = "is_default")]
    pub omitted: usize,
}

/// One difference, for people. It holds values from rows and calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownDifference {
    /// Where it is: the collection, the item and the field.
    pub path: String,
    /// What a run with no fault leaves there.
    pub due: String,
    /// What the scenario left.
    pub left: String,
    /// Why that is no violation, if it is none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allowance: Option<Allowance>,
}
