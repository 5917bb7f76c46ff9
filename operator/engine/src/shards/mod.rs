//! How the sandboxes of a run share its scenarios.
//!
//! Each shard learns the consumer and makes the plan for itself, and plays a scenario if it is the
//! first to claim it. The coordinator, which runs beside the first shard, grants the claims, deals out what
//! the search plans, and joins the histories. A run with one sandbox works the same way.
//!
//! A spare shard may come at any time, or never. It is no part of the run until it is given a scenario.

mod claims;
mod coordinator;
mod joining;
mod line;
mod searching;

use collider_api::Reason;
use collider_history::Finding;

pub use coordinator::Coordinator;
pub use line::{Call, ChapterPlan, Line, Reply, ScenarioReport};

/// How many of the faults to come a host is told of.
pub const FORESIGHT: usize = 64;

/// Why the shards of a run with `failFast` stop.
pub fn failed_fast() -> Finding {
    let text = "failFast has ended the run at its first violation";
    Finding::new(Reason::FailedFast, text)
}
