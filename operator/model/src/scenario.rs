//! One message's faults, and where each struck.

use crate::vocabulary::{Broker, Fault, Mode};

/// How far an attempt's store had got, as the wire showed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StoreStage {
    /// Delivered, and some step before the storing commit. A check may or may not have run.
    Early,
    /// The storing commit is issued but held back, so any check has run.
    Held,
    /// Committed. The reply may be the thing withheld.
    Done,
    /// Any of these.
    Unknown,
}

/// How far an attempt's ack had got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AckStage {
    /// The broker has no ack.
    Pending,
    /// The broker has it.
    Done,
    /// Either.
    Unknown,
}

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

    /// The position with these stages.
    pub fn new(store: StoreStage, ack: AckStage) -> Self {
        Self { store, ack }
    }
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

impl Scenario {
    /// The scenario with these fields.
    pub fn new(broker: Broker, mode: Mode, workers: u8, hits: Vec<(Fault, Position)>) -> Self {
        Self {
            broker,
            mode,
            workers,
            hits,
        }
    }
}
