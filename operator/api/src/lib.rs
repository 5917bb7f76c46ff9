//! Collider's custom resources, and the checks that need no cluster.
//!
//! The doc comments on the types become the descriptions in the CRDs and in `docs/reference/api.md`.

// Its items are public only for the other crates of this workspace, so they can grow.
#![doc(hidden)]

mod broker;
mod cause;
mod consumer;
mod database;
mod duration;
mod effect;
mod encoding;
mod experiment;
mod fault;
mod hash;
pub mod limits;
mod message;
mod omission;
pub mod placeholders;
mod reason;
mod redrive;
mod run;
pub mod sandbox;
mod schedule;
pub mod schema;
mod search;
pub mod secrecy;
pub mod server;
mod signature;
mod stub;
mod validation;
mod volume;

pub use broker::*;
pub use cause::Cause;
pub use consumer::*;
pub use database::*;
pub use duration::*;
pub use effect::*;
pub use encoding::*;
pub use experiment::*;
pub use fault::*;
pub use hash::hash;
pub use message::*;
pub use omission::Omitted;
pub use reason::Reason;
pub use redrive::Redrive;
pub use run::*;
pub use schedule::*;
pub use search::*;
pub use signature::*;
pub use stub::*;
pub use validation::{Problem, is_host_name, validate, validate_name, validate_size};
pub use volume::*;

/// A change to this annotation of an experiment starts a run.
pub const RUN_REQUEST_ANNOTATION: &str = "collider.dev/run-requested-at";

/// With this annotation of an experiment, a requested run that does not pass keeps its sandbox for that long.
pub const KEEP_ANNOTATION: &str = "collider.dev/keep";

/// With this annotation of an experiment set to `true`, a requested run has `failFast`.
pub const FAIL_FAST_ANNOTATION: &str = "collider.dev/fail-fast";

/// The label that names the experiment on its runs and on everything in their sandboxes.
pub const EXPERIMENT_LABEL: &str = "collider.dev/experiment";
