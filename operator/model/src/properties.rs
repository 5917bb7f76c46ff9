//! What is checked. Each name is also a definition in `tla/Collider.tla`.

use crate::config::Config;
use crate::pulse;
use crate::state::{Attempt, State, Store};
use crate::system::System;
use crate::vocabulary::Mode;
use serde::Serialize;
use stateright::Property;

/// How a property's condition is quantified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum PropertyKind {
    /// True in every state.
    Invariant,
    /// True from some point on, in every fair run.
    Liveness,
    /// True in some state, which shows that the property listed before it is put to the test.
    Reachability,
}

/// A condition on a state. It takes the system only because stateright passes that.
pub(crate) struct Claim {
    pub name: &'static str,
    pub description: &'static str,
    pub kind: PropertyKind,
    pub condition: fn(&System, &State) -> bool,
}

const STORE: [Claim; 6] = [
    Claim {
        name: "NoDoubleExecution",
        description: "No message is executed twice.",
        kind: PropertyKind::Invariant,
        condition: |_, state| state.executions.iter().all(|&count| count <= 1),
    },
    Claim {
        name: "CanRepeat",
        description: "A worker can be about to store a message that is already stored.",
        kind: PropertyKind::Reachability,
        condition: |_, state| {
            (state.attempts())
                .any(|a| a.store != Store::Done && state.is_executed(state.message_of(a)))
        },
    },
    Claim {
        name: "NoLoss",
        description: "No message is finished without having been executed.",
        kind: PropertyKind::Invariant,
        condition: |_, state| {
            (0..state.executions.len()).all(|m| state.is_executed(m) || !state.is_finished(m))
        },
    },
    Claim {
        name: "CanFinishAfterFault",
        description: "Every message can be finished in a run with a fault.",
        kind: PropertyKind::Reachability,
        condition: |_, state| state.faults > 0 && state.all_finished(),
    },
    Claim {
        name: "EventuallySettled",
        description: "In the end every message is settled and every worker is idle.",
        kind: PropertyKind::Liveness,
        condition: |_, state| state.all_finished(),
    },
    Claim {
        name: "CanNeedRedelivery",
        description: "A message can be stored and yet be back with the broker.",
        kind: PropertyKind::Reachability,
        // The first copy of a message has the message's own index.
        condition: |_, state| {
            (0..state.executions.len()).any(|m| state.is_executed(m) && state.is_available(m))
        },
    },
];

const CALL: [Claim; 4] = [
    Claim {
        name: "NoDoubleCall",
        description: "No message's call is carried out twice.",
        kind: PropertyKind::Invariant,
        condition: |_, state| state.calls.iter().all(|&count| count <= 1),
    },
    Claim {
        name: "CanRepeatCall",
        description: "A worker can be about to make a call that the far side has had.",
        kind: PropertyKind::Reachability,
        condition: |_, state| {
            (state.attempts()).any(|a| a.owes_call && state.is_called(state.message_of(a)))
        },
    },
    Claim {
        name: "NoLostCall",
        description: "No message is finished without its call.",
        kind: PropertyKind::Invariant,
        condition: |_, state| {
            (0..state.calls.len()).all(|m| state.is_called(m) || !state.is_finished(m))
        },
    },
    Claim {
        name: "CanOweCallAfterFault",
        description: "A call can be yet to be made after a fault.",
        kind: PropertyKind::Reachability,
        condition: |_, state| {
            let owes = |a: Attempt| a.owes_call && !state.is_called(state.message_of(a));
            state.faults > 0 && state.attempts().any(owes)
        },
    },
];

const SYNCHRONY: [Claim; 3] = [
    Claim {
        name: "EventuallySynchronized",
        description: "In the end all workers fire together.",
        kind: PropertyKind::Liveness,
        condition: |_, state| pulse::synchronized(&state.workers),
    },
    Claim {
        name: "CanFallOutOfStep",
        description: "The workers can be out of step after a fault.",
        kind: PropertyKind::Reachability,
        condition: |_, state| state.faults > 0 && !pulse::synchronized(&state.workers),
    },
    Claim {
        name: "SynchronyClosesWindow",
        description: "Workers in step never leave a message stored but unsettled, even before any fault.",
        kind: PropertyKind::Invariant,
        condition: |_, state| {
            let exposed = |m: usize| state.is_executed(m) && !state.log[m].settled;
            state.faults > 0
                || !pulse::synchronized(&state.workers)
                || !(0..state.executions.len()).any(exposed)
        },
    },
];

/// Together these say "exactly once".
pub(crate) fn exactly_once(config: &Config) -> impl Iterator<Item = Claim> + use<> {
    let calls = config.call.is_some();
    (STORE.into_iter()).chain(CALL.into_iter().filter(move |_| calls))
}

/// Those of [`exactly_once`] come first.
pub(crate) fn claims(config: &Config) -> impl Iterator<Item = Claim> + use<> {
    let coupled = config.mode == Mode::PulseCoupled && config.workers > 1;
    exactly_once(config).chain(SYNCHRONY.into_iter().filter(move |_| coupled))
}

/// The claims that stateright can decide: its `eventually` overlooks cycles.
pub(crate) fn for_stateright(config: &Config) -> Vec<Property<System>> {
    let decidable = claims(config).filter_map(|claim| match claim.kind {
        PropertyKind::Invariant => Some(Property::always(claim.name, claim.condition)),
        PropertyKind::Reachability => Some(Property::sometimes(claim.name, claim.condition)),
        PropertyKind::Liveness => None,
    });
    // The search stops once every property has a discovery, and this one never gets one.
    let whole_space = Property::always("WholeSpace", |_, _| true);
    decidable.chain([whole_space]).collect()
}
