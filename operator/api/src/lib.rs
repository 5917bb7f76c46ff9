//! Collider's custom resources, and the checks that need no cluster, with the types of release 0.1.
//!
//! The types have public fields and closed enums, so they are frozen: `dev/semver` checks that. They
//! read the objects of an experiment that uses nothing newer, and skip fields that they do not know.
//! Functions, schemas and CRDs are those of `collider-resources`. `docs/api.md` describes each field.

mod bridge;
mod duration;
pub mod limits;
pub mod placeholders;
mod spec;
mod status;
mod validation;

pub use duration::*;
pub use spec::*;
pub use status::*;
pub use validation::*;

/// A change to this annotation of an experiment starts a run.
pub const RUN_REQUEST_ANNOTATION: &str = collider_resources::RUN_REQUEST_ANNOTATION;

/// The label that names the experiment on its runs and on everything in their sandboxes.
pub const EXPERIMENT_LABEL: &str = collider_resources::EXPERIMENT_LABEL;

bridge::resource! {
    /// Tests what a message consumer does when a message is delivered again.
    CollisionExperiment(ExperimentSpec, ExperimentStatus)
}

bridge::resource! {
    /// One run of a CollisionExperiment, in a sandbox of its own.
    CollisionRun(RunSpec, RunStatus)
}

impl CollisionRun {
    /// The phase, which is `Pending` until there is a status.
    pub fn phase(&self) -> RunPhase {
        self.status.as_ref().map(|s| s.phase).unwrap_or_default()
    }
}
