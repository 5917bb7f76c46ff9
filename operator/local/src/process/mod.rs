//! Programs on this machine.
//!
//! Each runs under a keeper, which does for it what a container does: when the program ends, or
//! the plugin lets go or dies, the keeper kills all that the program has started.

mod children;
mod inlet;
mod keeper;
mod lifeline;
mod program;
mod shared;

pub use children::Question;
pub use keeper::{KEEPER, LIFELINE, Seal, Stop, keep, keeper_arguments};
pub use lifeline::Lifeline;
pub use program::Program;
pub use shared::{Notice, Shared};
