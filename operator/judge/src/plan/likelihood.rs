//! Which scenarios are likeliest to break a consumer.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use collider_api::FaultKind;
use collider_model::{AckStage, Position, StoreStage};

use crate::predict::risk;
use collider_history::{Injection, Learned, Scenario, Setup, Side, Signature, Step, Workload};

/// How many scenarios of each kind are played before the others. In a run that goes on after a violation, the rest of
/// a kind stays together, so that one process meets several such faults in a row.
const LEADING: usize = 2;

/// Each kind finds bugs of its own, so the kinds take turns, each with its riskiest scenario. Unless the run
/// `fails_fast`, only the leading ones do. Those that take seconds to play go last. Returns how many are leading.
pub(crate) fn likeliest_first(
    scenarios: &mut [Scenario],
    fails_fast: bool,
    (setup, learned): (&Setup, &Learned),
) -> usize {
    let mut leading = 0;
    scenarios.sort_by_cached_key(|one| Reverse(weight(one, setup, learned)));
    let mut turns = BTreeMap::<FaultKind, usize>::new();
    let turn_of = |one: &Scenario| {
        let turn = *turns.entry(one.kind()).and_modify(|n| *n += 1).or_default();
        use FaultKind::{BrokerRestart, DatabaseOutage, FirstMessage};
        let is_slow = one.workload.is_joint()
            || matches!(one.kind(), DatabaseOutage | BrokerRestart | FirstMessage);
        leading += usize::from(!is_slow && turn < LEADING);
        let takes_turn = !is_slow && (fails_fast || turn < LEADING);
        (
            one.place,
            (
                is_slow,
                !takes_turn,
                if takes_turn { turn } else { one.place },
            ),
        )
    };
    let order: BTreeMap<_, _> = scenarios.iter().map(turn_of).collect();
    scenarios.sort_by_key(|one| order.get(&one.place));
    leading
}

/// How many of the model's modes the fault matters to, and then whether it was made for a known bug.
fn weight(scenario: &Scenario, setup: &Setup, learned: &Learned) -> (usize, bool) {
    let Some((first, (_, side))) = scenario.injections.first().zip(scenario.point()) else {
        return (0, false);
    };
    let at = position(learned.within(scenario.subscription.as_deref()), first);
    let is_pointed =
        matches!(scenario.workload, Workload::Held | Workload::Crowd) || side == Side::During;
    (risk(setup, &[(first.fault, at)]), is_pointed)
}

/// Where the model would say that a point of a path is.
pub(crate) fn position(path: &Learned, injection: &Injection) -> Position {
    let done = behind(path, injection);
    let store = match done.iter().any(|step| step.stores) {
        true => StoreStage::Done,
        false
            if path
                .stores()
                .any(|step| Some(&step.name[..]) == injection.step()) =>
        {
            StoreStage::Held
        }
        false => StoreStage::Early,
    };
    match done.iter().any(|step| step.signature == Signature::Ack) {
        true => Position::new(store, AckStage::Done),
        false => Position::new(store, AckStage::Pending),
    }
}

/// The steps that have had their effect by a point.
pub(crate) fn behind<'a>(path: &'a Learned, injection: &Injection) -> &'a [Step] {
    let length = injection.point().and_then(|(name, side)| {
        let index = path.steps.iter().position(|step| step.name == name)?;
        Some(index + usize::from(side == Side::After))
    });
    &path.steps[..length.unwrap_or(0)]
}
