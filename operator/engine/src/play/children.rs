//! Finds the steps that child processes take, and kills a child at one.

use collider_api::{ExperimentSpec, FaultKind, Reason};
use collider_history::Finding;
use collider_wire::ProcessId;

use crate::host::Host;
use crate::relay::{Attempt, Relay};

/// Has the run look for children, if its host can and it may kill one.
pub fn look_if_needed(spec: &ExperimentSpec, host: &dyn Host, relay: &Relay) {
    if spec.may_play(FaultKind::KillChild) && host.sees_children() {
        relay.see_children();
    }
}

/// Asks the host about each request that waits for it.
pub async fn examine_senders(host: &mut dyn Host, relay: &Relay) {
    for waiting in relay.unexamined() {
        let is_child = match &waiting.step {
            Some(step) => host.has_child_at(waiting.process, step).await,
            None => false,
        };
        relay.record_sender(waiting.request, is_child);
    }
}

/// Kills the child that takes the held step of `process`, and follows the `next` attempt.
pub async fn kill(
    host: &mut dyn Host,
    relay: &Relay,
    process: ProcessId,
    next: Attempt,
) -> Result<(), Finding> {
    match relay.held_step() {
        Some(step) if host.has_child_at(process, &step).await => {
            relay.begin_kill(process);
            let has_died = host.kill_child_at(process, &step).await;
            relay.end_kill(process, has_died, next);
            Ok(())
        }
        _ => {
            relay.release();
            let text = "no child process was found at the step, although one took it for a \
                        fault-free message; make the consumer treat all messages alike, or add \
                        KillChild to skip";
            Err(Finding::new(Reason::FaultNotFired, text))
        }
    }
}
