//! Checks one configuration under every fault.

use collider_checker as current;
use serde::Serialize;

use crate::vocabulary::{Broker, Fault, Mode};

/// One model at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Config {
    /// Whose delivery rules apply.
    pub broker: Broker,
    /// The workers' program.
    pub mode: Mode,
    /// From 1 to 3.
    pub messages: u8,
    /// From 1 to 3.
    pub workers: u8,
}

/// The faults that one run of the model may suffer. The default is one fault of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultBudget {
    /// At most this many, from 1 to 3.
    pub count: usize,
    /// Each is of one of these kinds.
    pub kinds: Vec<Fault>,
}

impl Default for FaultBudget {
    fn default() -> Self {
        Self {
            count: 1,
            kinds: Fault::ALL.to_vec(),
        }
    }
}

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

/// Why a configuration cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A size lies outside what the model can count.
    #[error("{field} must be from 1 to 3, not {value}")]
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
    /// end, and none of that vacuously.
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
    let (broker, mode) = (config.broker.current(), config.mode.current());
    let config = current::Config::new(broker, mode, config.messages, config.workers);
    let kinds = budget.kinds.iter().map(|kind| kind.current()).collect();
    let budget = current::FaultBudget::new(budget.count, kinds);
    let report = current::check_under(&config, &budget).map_err(frozen_error)?;
    let properties = report.properties.into_iter().filter_map(frozen_property);
    Ok(Report {
        holds: report.holds,
        states: report.states,
        transitions: report.transitions,
        depth: report.depth,
        properties: properties.collect(),
        counterexample: report.counterexample,
    })
}

fn frozen_error(error: current::Error) -> Error {
    let (field, value) = match error {
        current::Error::OutOfRange { field, value, .. } => (field, value),
        #[allow(unreachable_patterns, reason = "the current enum may grow")]
        _ => ("the configuration", 0),
    };
    Error::OutOfRange { field, value }
}

/// A property of a kind that 0.1 did not have is left out.
fn frozen_property(result: current::PropertyResult) -> Option<PropertyResult> {
    Some(PropertyResult {
        name: result.name,
        description: result.description,
        kind: match result.kind {
            current::PropertyKind::Invariant => PropertyKind::Invariant,
            current::PropertyKind::Liveness => PropertyKind::Liveness,
            current::PropertyKind::Reachability => PropertyKind::Reachability,
            #[allow(unreachable_patterns, reason = "the current enum may grow")]
            _ => return None,
        },
        holds: result.holds,
        counterexample: result.counterexample,
    })
}
