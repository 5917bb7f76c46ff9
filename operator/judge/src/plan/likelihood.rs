//! Which scenarios are likeliest to break a consumer.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use collider_api::FaultKind;
use collider_model::{AckStage, Position, StoreStage};

use crate::predict::risk;
use collider_history::{
    Injection, Learned, Prelude, Scenario, Setup, Side, Signature, Step, Trigger,
};

/// Each kind finds bugs of its own, so the kinds take turns, each with its riskiest scenario.
/// Those that take seconds to play go last.
pub(crate) fn likeliest_first(scenarios: &mut [Scenario], setup: &Setup, learned: &Learned) {
    scenarios.sort_by_cached_key(|one| Reverse(weight(one, setup, learned)));
    let mut turns = BTreeMap::<FaultKind, usize>::new();
    let turn_of = |one: &Scenario| {
        let turn = *turns.entry(one.fault).and_modify(|n| *n += 1).or_default();
        let is_slow = one.fault.is_story() || one.fault == FaultKind::DatabaseOutage;
        (one.place, (is_slow, if is_slow { one.place } else { turn }))
    };
    let order: BTreeMap<_, _> = scenarios.iter().map(turn_of).collect();
    scenarios.sort_by_key(|one| order.get(&one.place));
}

/// How many of the model's modes the fault matters to, and then whether it was made for a known bug.
fn weight(scenario: &Scenario, setup: &Setup, learned: &Learned) -> (usize, bool) {
    let Trigger::Step { step, side } = &scenario.trigger else {
        return (0, false);
    };
    let injection = Injection {
        fault: scenario.fault,
        step: step.clone(),
        side: *side,
    };
    let at = position(learned.within(scenario.subscription.as_deref()), &injection);
    let is_pointed = scenario.prelude != Prelude::None || *side == Side::During;
    (risk(setup, &[(scenario.fault, at)]), is_pointed)
}

/// Where the model would say that a point of a path is.
pub(crate) fn position(path: &Learned, injection: &Injection) -> Position {
    let done = behind(path, injection);
    let store = match done.iter().any(|step| step.stores) {
        true => StoreStage::Done,
        false if path.stores().any(|step| step.name == injection.step) => StoreStage::Held,
        false => StoreStage::Early,
    };
    match done.iter().any(|step| step.signature == Signature::Ack) {
        true => Position::new(store, AckStage::Done),
        false => Position::new(store, AckStage::Pending),
    }
}

/// The steps that have had their effect by a point.
pub(crate) fn behind<'a>(path: &'a Learned, injection: &Injection) -> &'a [Step] {
    let mut steps = path.steps.iter();
    let index = steps.position(|step| step.name == injection.step);
    &path.steps[..index.map_or(0, |at| at + usize::from(injection.side == Side::After))]
}
