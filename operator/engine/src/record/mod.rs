//! Turns a row, a Redis key, a call, a mail or a publish into the one shape that a history has. It
//! drops nothing for being harmless: that is for the oracle to say.

mod body;
mod content;
mod ids;
mod outgoing;
mod recorder;

pub use content::text;
pub use outgoing::{call, mail, publish};
pub use recorder::{Item, Recorder};
