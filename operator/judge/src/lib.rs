//! A run's history, its scenario plan and its verdict. Nothing here does I/O.
//!
//! The runner records a [`History`]. [`learn`] reads the consumer's steps from its fault-free
//! part, [`plan`] turns the fault schedule into scenarios, and [`judge`] gives the verdict. The
//! judge takes no claim of success from the runner: it looks for the evidence itself.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod clause;
mod comparison;
mod counts;
mod coverage;
mod diagnosis;
mod effect_diagnosis;
mod evidence;
mod found;
mod history;
mod learn;
mod ledger;
mod likelihood;
pub mod log;
mod plan;
mod planner;
mod prediction;
mod proof;
mod quote;
mod search;
mod stall_diagnosis;
mod storage;
mod story;
mod subscription;
mod tally;
mod verdict;
mod warnings;

pub use comparison::{Compared, compare};
pub use counts::{declared_executions, executions};
pub use found::{Extent, Reading, Survey, Traces, Writes, lag, writes};
pub use history::*;
pub use learn::{MAX_STEPS, Occurrences, learn};
pub use ledger::{Ledger, Progress};
pub use plan::plan;
pub use planner::{Plan, Planner};
pub use prediction::model_summary;
pub use proof::{Playing, Reaction, Rival, reaction};
pub use search::{Search, Strategy, detour_name, split_name};
pub use storage::DecodeError;
pub use story::{Standing, rehearsal_for};
pub use subscription::learn_subscriptions;
pub use verdict::{Judgement, deciding_try, fewest_expected, judge, judge_latest};
