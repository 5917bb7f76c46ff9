//! The record of a run. It is stored with the run, so a change of its JSON needs a new [`FORMAT`]
//! and a step in `upgrade`. No other module, here or elsewhere, knows of an earlier format.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod change;
mod chapter;
mod comparison;
mod dial;
mod event;
mod finding;
mod history;
mod ids;
mod observation;
mod request;
mod scenario;
mod setup;
mod step;
mod storage;
mod tries;
mod upgrade;
mod words;

pub use change::*;
pub use chapter::*;
pub use comparison::*;
pub use dial::*;
pub use event::*;
pub use finding::*;
pub use history::*;
pub use ids::*;
pub use observation::*;
pub use request::*;
pub use scenario::*;
pub use setup::*;
pub use step::*;
pub use storage::{DecodeError, from_json};
pub use tries::{Try, events, until};
pub use words::*;
