//! A run's scenario plan and its verdict. Nothing here does I/O.
//!
//! The engine records a history. [`learn`] reads the consumer's steps from its fault-free part,
//! a [`Planner`] turns the fault schedule into scenarios, and [`judge`] gives the verdict. The judge takes
//! no claim of success from the engine: it looks for the evidence itself.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod assessment;
mod effects;
mod evidence;
mod explain;
mod ledger;
pub mod log;
mod plan;
mod predict;
mod proof;
mod shared_guard;
mod trail;
mod verdict;

pub use effects::{
    Extent, Oracle, Wait, Writes, is_metadata_host, is_secret, is_telemetry_call, unreached,
    unreached_addresses,
};
pub use ledger::{Ledger, Progress};
pub use plan::{
    MAX_STEPS, MAX_TURNS, Plan, Planner, Search, Strategy, detour_name, has_second_path, learn,
    learn_all, split_name, workload_words,
};
pub use predict::model_summary;
pub use proof::{Playing, Reaction, Rival, reaction};
pub use verdict::{Judgement, ORACLE, judge, judge_latest, judge_references};
