//! The harness of the tests that run on the development cluster.
//!
//! A test builds an [`Experiment`] as a user would write it, runs it in a throwaway
//! [`Namespace`], and checks the finished [`Run`]. `dev/e2e FILTER` runs the tests. With
//! `COLLIDER_E2E_KEEP=1`, the namespace of a failed test stays.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod experiment;
mod monitoring;
mod namespace;
mod node;
mod operator;
mod progress;
mod run;
mod tools;

pub use experiment::Experiment;
pub use monitoring::Monitoring;
pub use namespace::Namespace;
pub use node::{Process, release, state};
pub use operator::Operator;
pub use progress::{Progress, until};
pub use run::Run;
pub use tools::{OPERATOR_NAMESPACE, command, eventually, metrics, repository};
