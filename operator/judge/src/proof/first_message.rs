//! Whether a crash has struck where no message had been settled.

use collider_api::FaultKind;
use collider_history::Observation;

use super::signs::observations;
use crate::evidence::Hit;

pub(super) fn shortfall(hit: &Hit) -> Option<String> {
    let is_fresh = observations(hit.before).any(|seen| *seen == Observation::NoPosition);
    (hit.fault == FaultKind::FirstMessage && !is_fresh)
        .then(|| "the replicas did not start on a partition with no committed offset".to_owned())
}
