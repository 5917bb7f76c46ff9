//! The model that Collider's predictions come from: a broker's delivery rules, a consumer's mode
//! as a short program, some workers and messages, and the faults.
//!
//! [`check`] searches all of it. [`predict`] searches the part that one fault schedule allows.
//! `tla/Collider.tla` specifies the same system, and the tests hold the two to each other.

// Its items are public only for the other crates of this workspace, so they can grow.
#![doc(hidden)]

mod action;
mod broker;
mod call;
mod check;
mod config;
mod fault;
mod graph;
mod predict;
mod properties;
mod pulse;
mod scenario;
mod schedule;
mod state;
mod system;
mod vocabulary;

pub use call::{Call, CallOrder};
pub use check::{Error, PropertyResult, Report, check, check_under};
pub use config::{Config, FaultBudget};
pub use predict::predict;
pub use properties::PropertyKind;
pub use scenario::{AckStage, Position, Scenario, StoreStage};
pub use vocabulary::{Broker, Fault, Mode};
