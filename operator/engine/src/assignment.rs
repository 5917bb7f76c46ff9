//! What the engine is asked to play.

use collider_api::ExperimentSpec;
use collider_api::sandbox::InitScript;
use collider_sandbox::Logins;

use crate::authority::Authority;

/// One run's experiment, and the way into its servers.
#[derive(Clone)]
pub struct Assignment {
    /// What to test.
    pub spec: ExperimentSpec,
    /// The logins that the host gave the servers.
    pub logins: Logins,
    /// The values that the consumer gets from Secrets, or as credentials from its owner's shell.
    pub secrets: Vec<String>,
    /// The scripts to run before the consumer starts, in order.
    pub init_sql: Vec<InitScript>,
    /// What the consumer has been told to trust.
    pub authority: Authority,
}
