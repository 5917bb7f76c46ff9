//! What keeps a run or a scenario from a pass.

use collider_api::Reason;
use serde::{Deserialize, Serialize};

/// Why a run or a scenario has not passed.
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

    /// That the changes to `name`, or any if that is empty, cannot be seen. `why` ends with the fix, if
    /// there is one besides `ignore`.
    pub fn unseen(name: &str, why: &str) -> Self {
        let text = match name {
            "" => format!("the consumer's effects cannot be seen: {why}"),
            _ => format!(
                "what the consumer does to {name} cannot be seen: {why}. If that is no effect, add \
                 `ignore: [{name}]`"
            ),
        };
        Self::new(Reason::ChangesUnavailable, text)
    }
}
