//! Says how a consumer got stuck, and what usually mends that.

use super::fixes::{Diagnosis, NO_USUAL_CAUSE};
use super::quote::quote;
use crate::evidence::Evidence;
use crate::proof::Stall;

/// `how` is the engine's account of the deadline.
pub(crate) fn stuck(evidence: &Evidence, how: &str) -> Diagnosis {
    let mut finding = format!("the consumer got stuck: {}, and {how}", evidence.clause());
    let fix = match evidence.stall() {
        Some(Stall::Loop(Some(error))) => {
            let (statement, code) = (quote(&error.request.text), error.code);
            let (what, fix) = match code {
                "23505" | "23000/1062" => (
                    "a unique violation",
                    "A unique violation means that the work is done: acknowledge the message",
                ),
                _ => ("an error", "Dead-letter a message that fails every time"),
            };
            finding += &format!(
                ", with {statement} failing {} times on {what} (SQLSTATE {code})",
                error.times
            );
            fix
        }
        Some(Stall::Unsubscribed) => {
            "Connect and subscribe again after an error, or exit and be restarted"
        }
        Some(Stall::Unanswered) => {
            "Answer every delivery, also after an error: acknowledge it, or hand it back"
        }
        Some(Stall::Hung) => {
            "Give every call a timeout, and hand the message back when it runs out"
        }
        Some(Stall::Loop(None)) | None => NO_USUAL_CAUSE,
    };
    (finding, fix)
}
