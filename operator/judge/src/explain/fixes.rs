//! What usually mends each kind of bug.

use collider_api::DatabaseKind;

use crate::evidence::Evidence;

/// What happened, and its fix.
pub type Diagnosis = (String, &'static str);

pub const GUARD: &str = "Record the message's id under a unique key in the same transaction as the \
                     effect, and skip the work when that insert conflicts";
pub const ONE_TRANSACTION: &str = "Commit the marker and all of the effect in one transaction";
pub const SAFE_RECOVERY: &str = "Make what follows a fault as safe to repeat as a first attempt is";
pub const NEVER_DROP: &str =
    "Let a message come back, or dead-letter it, however often it has failed";
pub const OLDEST_FIRST: &str = "Acknowledge only up to the oldest message that is still unfinished";
pub const NO_USUAL_CAUSE: &str =
    "The history shows none of the usual causes; the report has its steps";
pub const STABLE_KEY: &str = "Send an idempotency key that is made from the message's id";
pub const STABLE_ID: &str = "Give it a message id that is made from the incoming message's id";
pub const OUTBOX: &str = "Write it to an outbox in the same transaction, and send it from there";

/// The fix for a check that races, in the database's own terms.
pub fn unique_key(evidence: &Evidence) -> &'static str {
    match evidence.history.setup.database {
        DatabaseKind::PostgreSql => {
            "A check does not lock: let a unique key decide, with ON CONFLICT DO NOTHING"
        }
        DatabaseKind::MySql => {
            "A check does not lock: let a unique key decide, with ON DUPLICATE KEY UPDATE or INSERT IGNORE"
        }
    }
}
