//! Predicts one message's executions under one fault schedule.

use std::collections::BTreeSet;

use collider_checker as current;

use crate::vocabulary::{AckStage, Broker, Fault, Mode, StoreStage};

/// Where an attempt stood when a fault struck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The store.
    pub store: StoreStage,
    /// The ack.
    pub ack: AckStage,
}

impl Position {
    /// Anywhere, which includes before the delivery, after the end, and missing the message.
    pub const UNKNOWN: Self = Self {
        store: StoreStage::Unknown,
        ack: AckStage::Unknown,
    };
}

/// A fault schedule for one message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scenario {
    /// Whose delivery rules apply.
    pub broker: Broker,
    /// The workers' program.
    pub mode: Mode,
    /// The number of replicas; 0 counts as 1.
    pub workers: u8,
    /// The faults in order, each on a later attempt. The search is sized for up to ten.
    pub hits: Vec<(Fault, Position)>,
}

/// The message's execution counts over all final states of the model, restricted to `scenario`.
/// The result is never empty.
pub fn predict(scenario: &Scenario) -> BTreeSet<u32> {
    let hits = scenario.hits.iter().map(|(fault, at)| {
        let position = current::Position::new(at.store.current(), at.ack.current());
        (fault.current(), position)
    });
    let (broker, mode) = (scenario.broker.current(), scenario.mode.current());
    let scenario = current::Scenario::new(broker, mode, scenario.workers, hits.collect());
    current::predict(&scenario)
}
