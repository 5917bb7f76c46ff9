//! The relay: every byte between a consumer and its servers passes through here.
//!
//! [`State`] makes all decisions, under one lock, so that the history has one order and a fault
//! takes effect between two frames. `pump` only moves bytes. The rest of the engine sees only
//! [`Relay`] and its named operations: `queries`, `commands`, `trap` and `faults`.

mod changes;
mod children;
mod commands;
mod dials;
mod faults;
mod frames;
mod interpret;
mod journal;
mod outgoing;
mod pump;
mod queries;
mod receipts;
mod recognize;
mod record_limit;
mod requests;
mod revocation;
mod shared;
mod socket;
mod standby;
mod state;
mod steps;
mod subscriptions;
#[cfg(test)]
mod tests;
mod timeline;
mod tls;
mod transactions;
mod trap;

pub use changes::observe;
pub use pump::{carry, listen, serve};
pub use recognize::MessageMatcher;
pub use record_limit::RecordLimit;
pub use shared::Relay;
pub use socket::{Stream, rewind};
pub use state::{State, Withheld};
pub use tls::{Tls, is_hello};
pub use trap::{Attempt, Trap};
