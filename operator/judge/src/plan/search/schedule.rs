//! A scenario's faults, apart from its name.

use collider_history::{Injection, Prelude, Scenario, Trigger};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Schedule {
    subscription: Option<String>,
    pub injections: Vec<Injection>,
}

impl Schedule {
    /// That of a scenario whose faults simply strike at steps.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let (Trigger::Step { step, side }, Prelude::None) = (&scenario.trigger, scenario.prelude)
        else {
            return None;
        };
        let first = Injection {
            fault: scenario.fault,
            step: step.clone(),
            side: *side,
        };
        Some(Self {
            subscription: scenario.subscription.clone(),
            injections: [first].into_iter().chain(scenario.then.clone()).collect(),
        })
    }

    /// Each schedule that leaves out some of these faults.
    pub fn shorter(&self) -> impl Iterator<Item = Self> {
        (1..(1 << self.injections.len()) - 1).map(|kept: usize| {
            let all = self.injections.iter().enumerate();
            let some = all.filter(|(index, _)| (kept >> index) & 1 == 1);
            Self {
                subscription: self.subscription.clone(),
                injections: some.map(|(_, injection)| injection.clone()).collect(),
            }
        })
    }
}
