//! Small experiments, for the tests that are about Collider and not about a consumer.

use std::time::Duration;

use anyhow::Result;
use collider_api::{BrokerKind::Nats, Verdict};
use serde_json::{Value, json};

use crate::{Experiment, Run};

/// Room for a sandbox to start on a busy machine, and far below the default `timeouts.startup`.
pub const PROMPTLY: Duration = Duration::from_secs(120);

/// The fault that starts it all: the link drops with the ack in flight.
pub fn lost_ack() -> Value {
    json!({"kind": "Disconnect", "at": "BeforeAck"})
}

/// The behaviour that a lost ack leaves unharmed.
pub const SOUND: &str = "idempotent";
/// The behaviour that a lost ack makes store twice.
pub const FAULTY: &str = "at-least-once";

/// One replica and one lost ack.
pub fn small(args: &str) -> Experiment {
    Experiment::reference(Nats, args)
        .alone()
        .hits(lost_ack(), 1)
}

/// Faults that give one result, and then keep the run going for longer than a test waits.
pub fn endless() -> Value {
    json!([lost_ack(), {"kind": "Disconnect", "at": "BeforeAck", "duration": "10m"}])
}

/// Has the consumer start through a shell script, which ends by running it.
pub fn scripted(script: &str) -> Value {
    let script = format!("{script}\nexec reference-consumer {SOUND}");
    json!(["bash", "-c", script])
}

/// Checks for the verdict that [`FAULTY`] deserves.
pub fn duplicated(run: &Run) -> Result<()> {
    run.ended(Verdict::Violated, "Duplicated")
}
