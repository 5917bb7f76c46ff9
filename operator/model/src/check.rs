//! Checks one configuration under every fault.

use crate::action::Action;
use crate::config::{Config, FaultBudget};
use crate::graph::{Edge, Graph};
use crate::properties::{self, Claim, PropertyKind};
use crate::state::State;
use crate::system::System;
use serde::Serialize;
use stateright::{Checker, Model};

const MAX_SIZE: usize = 3;

/// Why a configuration cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A size lies outside what the model can count.
    #[error("{field} must be from 1 to {MAX_SIZE}, not {value}")]
    OutOfRange {
        /// `messages`, `workers` or `faults`.
        field: &'static str,
        /// What was asked for.
        value: usize,
    },
}

/// One property's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PropertyResult {
    /// Its name in the TLA+ specification.
    pub name: &'static str,
    /// What it says, as a sentence.
    pub description: &'static str,
    /// How it is quantified.
    pub kind: PropertyKind,
    /// Whether it is true of this configuration.
    pub holds: bool,
    /// A shortest run that breaks it. A reachability check never has one.
    pub counterexample: Vec<String>,
}

/// What the checker found in the whole state space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Exactly once under every fault: no double execution, no loss, everything settled in the
    /// end, the same for the call if there is one, and none of that vacuously.
    pub holds: bool,
    /// Distinct states.
    pub states: u64,
    /// Steps out of all those states, counting those that lead to a state seen before.
    pub transitions: u64,
    /// States on the longest of the shortest runs, the initial one included.
    pub depth: u64,
    /// Each property, followed by its reachability check.
    pub properties: Vec<PropertyResult>,
    /// A shortest run that breaks exactly once, one sentence a step.
    pub counterexample: Vec<String>,
}

/// Checks `config` under any one fault, at any point.
pub fn check(config: &Config) -> Result<Report, Error> {
    check_under(config, &FaultBudget::default())
}

/// Checks `config` under every combination of faults that `budget` allows.
pub fn check_under(config: &Config, budget: &FaultBudget) -> Result<Report, Error> {
    for (field, value) in [
        ("messages", config.messages.into()),
        ("workers", config.workers.into()),
        ("faults", budget.count),
    ] {
        if !(1..=MAX_SIZE).contains(&value) {
            return Err(Error::OutOfRange { field, value });
        }
    }
    let system = System {
        config: *config,
        budget: budget.clone(),
    };
    let checker = system.clone().checker().spawn_bfs().join();
    let discoveries = checker.discoveries();
    let graph = Graph::explore(&system);

    let result = |claim: Claim| {
        let counterexample = counterexample(&system, &graph, &claim);
        PropertyResult {
            name: claim.name,
            description: claim.description,
            kind: claim.kind,
            holds: match claim.kind {
                PropertyKind::Invariant => !discoveries.contains_key(claim.name),
                PropertyKind::Reachability => discoveries.contains_key(claim.name),
                PropertyKind::Liveness => counterexample.is_none(),
            },
            counterexample: counterexample.unwrap_or_default(),
        }
    };
    let properties: Vec<_> = properties::claims(config).map(result).collect();
    let exactly_once = &properties[..properties::exactly_once(config).count()];
    let shortest = (exactly_once.iter().map(|result| &result.counterexample))
        .filter(|steps| !steps.is_empty())
        .min_by_key(|steps| steps.len());
    Ok(Report {
        holds: exactly_once.iter().all(|result| result.holds),
        states: checker.unique_state_count() as u64,
        // stateright's count includes the initial state.
        transitions: checker.state_count() as u64 - 1,
        depth: checker.max_depth() as u64,
        counterexample: shortest.cloned().unwrap_or_default(),
        properties,
    })
}

/// A loss is no step, so it needs a sentence of its own.
fn losses(state: &State) -> impl Iterator<Item = String> {
    let finished = (0..state.executions.len()).filter(|&message| state.is_finished(message));
    finished.filter_map(|message| {
        let number = message + 1;
        if !state.is_executed(message) {
            return Some(format!("Message {number} is lost: acked, and never stored."));
        }
        (state.calls.get(message) == Some(&0))
            .then(|| format!("The call for message {number} is never made, though the message is stored and acked."))
    })
}

fn counterexample(system: &System, graph: &Graph<System>, claim: &Claim) -> Option<Vec<String>> {
    let condition = |state: &_| (claim.condition)(system, state);
    let tell = |edges: Vec<Edge<Action>>| -> Vec<String> {
        let sentence = |(from, action, to): Edge<Action>| {
            action.describe(system.config.mode, &graph.states[from], &graph.states[to])
        };
        edges.into_iter().map(sentence).collect()
    };
    match claim.kind {
        PropertyKind::Reachability => None,
        PropertyKind::Invariant => {
            let broken = graph.states.iter().position(|state| !condition(state))?;
            let mut steps = tell(graph.trace(broken));
            steps.extend(losses(&graph.states[broken]));
            Some(steps)
        }
        PropertyKind::Liveness => {
            let lasso = graph.refute(condition, Action::is_progress)?;
            let mut steps = tell(graph.trace(lasso.state));
            let ending = match lasso.cycle.is_empty() {
                true => "Nothing more happens.",
                false => "The following steps repeat forever.",
            };
            steps.push(ending.into());
            steps.extend(tell(lasso.cycle));
            Some(steps)
        }
    }
}
