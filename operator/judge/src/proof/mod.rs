//! Whether the history shows that each fault did what its scenario's name says.
//!
//! The engine asks these same questions while it plays, so that it waits for just what the judge
//! will demand.

mod attempt;
mod child;
mod first_message;
mod order;
mod playing;
mod revocation;
mod rival;
mod scenario;
mod signal;
mod signs;
mod stall;

pub use playing::Playing;
pub use rival::Rival;
pub use signal::{Reaction, reaction};
pub(crate) use stall::Stall;
