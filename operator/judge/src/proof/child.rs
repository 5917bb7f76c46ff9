//! Whether a child process died, and the rest of its replica outlived it.
//!
//! What the replica does next is its answer to the fault, even if that is to exit.

use collider_api::FaultKind;
use collider_history::{Event, Observation, until};

use super::signs::has_ended;
use crate::evidence::Hit;

pub(super) fn shortfall(hit: &Hit) -> Option<String> {
    if hit.fault != FaultKind::KillChild {
        return None;
    }
    let process = hit.victim;
    let death = Event::Observed(Observation::ChildKilled { process });
    let before = until(hit.lasting(), |event| *event == death);
    if before.len() == hit.lasting().len() {
        return Some("the child process that took the step was not seen to die".into());
    }
    has_ended(before, process).then(|| "the whole replica ended before its child was killed".into())
}

#[test]
fn a_replica_may_end_after_its_child_but_not_before() {
    let process = 0;
    let is_proven = |[first, second]: [&Event; 2]| {
        let fault = FaultKind::KillChild;
        let events = [&Event::Injected { fault, process }, first, second].map(Event::clone);
        let entries = events.map(|event| collider_history::Entry { at_us: 0, event });
        Hit::all(&entries).all(|hit| shortfall(&hit).is_none())
    };
    let death = Event::Observed(Observation::ChildKilled { process });
    let exited = true;
    let end = Event::ProcessEnded { process, exited };
    assert!(is_proven([&death, &end]));
    assert!(!is_proven([&end, &death]));
}
