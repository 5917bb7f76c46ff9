//! Round trips to the database and to companions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ids::{ProcessId, RequestId};
use crate::step::{PeerError, Role, Signature};

/// One round trip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Its number.
    pub request: RequestId,
    /// Who sent it.
    pub process: ProcessId,
    /// What it asks. A run has few of these and repeats them in every scenario, so they are shared.
    #[serde(flatten)]
    pub content: Arc<RequestContent>,
}

/// The part of a request that is the same for every message and every process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestContent {
    /// The companion that it is for, or `None` for the database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub companion: Option<String>,
    /// Its statements, with all values masked.
    pub text: String,
    /// A short name for it.
    pub label: String,
    /// Its part in a transaction.
    pub role: Role,
    /// For a bare `COMMIT` or `ROLLBACK`: the statement of its transaction that says most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concludes: Option<String>,
    /// The learned step that it is, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The transient errors that its server could answer it with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<PeerError>,
}

impl std::ops::Deref for Request {
    type Target = RequestContent;

    fn deref(&self) -> &RequestContent {
        &self.content
    }
}

impl Signature {
    /// The signature of a request.
    pub fn of(request: &RequestContent) -> Self {
        Self::Request {
            companion: request.companion.clone(),
            text: request.text.clone(),
            role: request.role,
            concludes: request.concludes.clone(),
        }
    }
}
