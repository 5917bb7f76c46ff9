//! Whether the victim was told that the broker takes its work back, and in time.

use std::time::Duration;

use collider_api::FaultKind;
use collider_history::{Awaited, DELIVERY, Event, Observation, Signature};

use super::signs::{MORE_TIME, observations, silence};
use crate::evidence::{Evidence, Hit};

pub(super) fn shortfall(hit: &Hit) -> Option<String> {
    let told = Observation::Revoked {
        process: hit.victim,
    };
    // A client may be deaf while its step is held, but not while it waits for messages.
    let is_late = hit.step() == Some(DELIVERY)
        && silence(hit.lasting(), Awaited::Revocation).is_some_and(|end| !end.patient);
    if hit.fault != FaultKind::Revoke {
        None
    } else if !observations(hit.lasting()).any(|seen| *seen == told) {
        Some("the replica was never told that the broker takes its work back; raise timeouts.scenario, or list Revoke in skip".into())
    } else {
        is_late.then(|| {
            format!("the replica had its message before the broker could take it back; {MORE_TIME}")
        })
    }
}

/// How long the consumer usually keeps a fault-free message before its first step. The median leaves
/// out a copy that a rebalance has brought while another replica was about to work.
pub(super) fn usual_lull(evidence: &Evidence) -> Duration {
    let entries = evidence.history.learning();
    let is_step = |event: &Event| match event {
        Event::Requested(one) => !evidence.learned.background.contains(&Signature::of(one)),
        event => matches!(event, Event::Republished { .. } | Event::Answered { .. }),
    };
    let numbered = entries.iter().enumerate();
    let deliveries = numbered.filter(|(_, one)| matches!(one.event, Event::Delivered { .. }));
    let lulls = deliveries.filter_map(|(index, delivery)| {
        let first = entries[index..].iter().find(|one| is_step(&one.event))?;
        Some(first.at_us.saturating_sub(delivery.at_us))
    });
    let mut lulls = Vec::from_iter(lulls);
    lulls.sort_unstable();
    Duration::from_micros(lulls.get(lulls.len() / 2).copied().unwrap_or(0))
}
