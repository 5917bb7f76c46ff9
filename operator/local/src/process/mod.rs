//! Programs on this machine.
//!
//! Each runs under a keeper, which does for it what a container does: when the program ends, or
//! the plugin lets go or dies, the keeper kills all that the program has started.

mod host_name;
mod keeper;
mod program;
mod shared;

pub use host_name::host_name;
pub use keeper::{KEEPER, Stop, keep};
pub use program::Program;
pub use shared::{Notice, Shared};
