//! What keeps a run or a scenario from a verdict.

use collider_api::Reason;
use serde::{Deserialize, Serialize};

/// Why Collider cannot tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Finding {
    /// One word in CamelCase.
    pub reason: String,
    /// The cause, and what to change.
    pub message: String,
}

impl Finding {
    /// A finding with this reason and message.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason: reason.to_string(),
            message: message.into(),
        }
    }

    /// That changes are missing for this reason, and the verdict needs them.
    pub fn changes_unavailable(why: &str) -> Self {
        let text = format!(
            "the consumer's effects cannot be followed: {why}; mend that, or list only queries in \
             effects"
        );
        Self::new(Reason::ChangesUnavailable, text)
    }
}
