//! Whether a story's messages really came in the order that its kind is named for.

use collider_api::FaultKind;

use super::signs::{MORE_TIME, silence};
use crate::evidence::{Evidence, Hit};
use crate::trail::Trail;
use collider_history::{Awaited, Entry, Event, MessageId, ProcessId, Sequel, events};

pub(super) fn shortfall(evidence: &Evidence, hit: &Hit) -> Option<String> {
    let what = match hit.fault {
        FaultKind::Race if is_cut_short(evidence, hit) => {
            "the held message went on before the next one was handled or blocked"
        }
        FaultKind::Reorder if taker(hit.before, *evidence.messages.first()?).is_none() => {
            "the later message was not delivered before the earlier one"
        }
        _ => return None,
    };
    Some(format!("{what}; {MORE_TIME}"))
}

/// Silence is as good as a lock where the second message waits in the victim, or asks in a loop.
fn is_cut_short(evidence: &Evidence, hit: &Hit) -> bool {
    let second = evidence.messages.get(1);
    // A broker that keeps the order gives nobody the second message while the first is held.
    let is_ordered = evidence.history.setup.chapter.sequel == Sequel::Ordered;
    let entries = if is_ordered { hit.held() } else { hit.after };
    let rival = second.and_then(|second| taker(entries, *second));
    let others = Trail::of(hit.held(), |process| process != hit.victim);
    silence(hit.held(), Awaited::Rival).is_some_and(|end| !end.patient)
        && rival.is_some_and(|rival| rival != hit.victim)
        && !others.polls(evidence.learned)
}

/// The process that got a message first.
fn taker(entries: &[Entry], wanted: MessageId) -> Option<ProcessId> {
    events(entries).find_map(|event| match *event {
        Event::Delivered {
            message, process, ..
        } if message == wanted => Some(process),
        _ => None,
    })
}
