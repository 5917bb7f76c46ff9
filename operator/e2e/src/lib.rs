//! The harness of the tests that use real servers. `dev/e2e SUITE [FILTER]` runs them.
//!
//! A test builds an [`Experiment`] as a user would write it, runs it on a [`Host`], and checks the
//! finished [`Run`]. A host is a throwaway [`Namespace`] of the development cluster, or the plugin
//! in a throwaway [`Local`] folder. The checks that several suites share are in [`catalogue`].
//! With `COLLIDER_E2E_KEEP=1`, the namespace of a failed test stays.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

pub mod bare;
pub mod catalogue;
mod experiment;
pub mod guide;
mod host;
mod local;
mod monitoring;
mod namespace;
mod node;
mod operator;
mod parity;
mod progress;
mod run;
mod tools;

pub use experiment::Experiment;
pub use host::{Host, Metered, OnMySql, Usage};
pub use local::{Ended, Footprint, Form, Invocation, Local, Running};
pub use monitoring::Monitoring;
pub use namespace::Namespace;
pub use node::{Process, release, state};
pub use operator::Operator;
pub use parity::{Side, compare, record};
pub use progress::{Progress, until};
pub use run::Run;
pub use tools::{
    OPERATOR_NAMESPACE, command, eventually, has, install_plugin, metrics, repository,
};
