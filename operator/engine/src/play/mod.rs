//! The scenario logic. It names no host, broker or database.
//!
//! Three things have state: the [`Supervisor`] with its replicas, the [`Messages`] and the
//! [`Effects`]. Each phase of a run is a function of those.

mod background;
mod changes;
mod children;
mod clues;
mod counting;
mod destination;
mod first_message;
mod holding;
mod interpreter;
mod late_work;
mod learning;
mod measures;
mod messages;
mod player;
mod provision;
mod recovery;
mod remedies;
mod replicas;
mod restart;
mod revocation;
mod sandbox;
mod settling;
mod stall;
mod stories;
mod subscriptions;
mod supervisor;
mod termination;
mod trap;
mod values;
mod victim;

pub use clues::add_clues;
pub use player::Player;
pub use supervisor::Supervisor;
