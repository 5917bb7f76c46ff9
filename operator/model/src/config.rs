//! Which model to search, and under which faults.

use crate::call::{Call, CallOrder};
use crate::vocabulary::{Broker, Fault, Mode};
use serde::Serialize;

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
    /// The outside effect that each message has besides its store, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
}

impl Config {
    /// A configuration with no call.
    pub fn new(broker: Broker, mode: Mode, messages: u8, workers: u8) -> Self {
        Self {
            broker,
            mode,
            messages,
            workers,
            call: None,
        }
    }

    pub(crate) fn calls(&self, order: CallOrder) -> bool {
        self.call.is_some_and(|call| call.order == order)
    }
}

/// The faults that one run of the model may suffer. The default is one fault of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultBudget {
    /// At most this many, from 1 to 3.
    pub count: usize,
    /// Each is of one of these kinds.
    pub kinds: Vec<Fault>,
}

impl FaultBudget {
    /// At most `count` faults of these kinds.
    pub fn new(count: usize, kinds: Vec<Fault>) -> Self {
        Self { count, kinds }
    }
}

impl Default for FaultBudget {
    fn default() -> Self {
        Self::new(1, Fault::ALL.to_vec())
    }
}
