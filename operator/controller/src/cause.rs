//! Why a run ends early, or cannot start.

use collider_api::{ExperimentSpec, Reason};

use crate::thresholds::LONGEST_CAUSE;

/// Why something cannot go on.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub reason: Reason,
    pub message: String,
}

impl Cause {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let mut message = message.into();
        if message.len() > LONGEST_CAUSE {
            message.truncate(message.floor_char_boundary(LONGEST_CAUSE));
            message.push_str(" [truncated]");
        }
        Self { reason, message }
    }

    /// The cause that `validate` finds in a spec, if any.
    pub fn in_spec(spec: &ExperimentSpec) -> Option<Self> {
        let problems: Vec<_> = collider_api::validate(spec)
            .into_iter()
            .chain(collider_api::validate_size(spec))
            .map(|problem| problem.to_string())
            .collect();
        (!problems.is_empty()).then(|| Self::invalid(problems.join("; ")))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidSpec, message)
    }
}

pub fn runner_lost() -> Cause {
    Cause::new(
        Reason::RunnerFailed,
        "the runner's pod went away before it gave a verdict",
    )
}

/// Whether a run that ended for this reason could start later, with no change to its experiment.
pub fn may_pass(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::AdmissionRefused
            | Reason::ConfigMissing
            // The cause may be in a ConfigMap or a Secret, which nothing here watches.
            | Reason::ConsumerExited
            | Reason::ImagePullFailed
            | Reason::NameTaken
            | Reason::PodLost
            | Reason::QuotaExceeded
            // Its pod may have been evicted.
            | Reason::RunnerFailed
            | Reason::SelectedByService
            | Reason::Unschedulable
    )
}
