//! Checks of a spec: those that the API server makes, and those that it cannot.

/// One thing that is wrong with an experiment.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[error("{field}: {message}")]
pub struct Problem {
    /// The path from the object's root, such as `spec.faults[0].after`.
    pub field: String,
    /// What is wrong, and how to fix it.
    pub message: String,
}

impl Problem {
    /// A problem with this field.
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            message: message.into(),
        }
    }
}

/// Everything that is wrong with a spec.
pub fn validate(spec: &crate::ExperimentSpec) -> Vec<Problem> {
    crate::Schedule::of(spec).err().into_iter().collect()
}

/// What is wrong with an experiment's name, if anything.
pub fn validate_name(name: &str) -> Option<Problem> {
    (name.len() > crate::limits::NAME).then(|| Problem::new("metadata.name", "too long"))
}
