//! Plays a run: brings a sandbox up, learns the consumer's steps, plays each scenario, and judges.
//!
//! It owns sockets but knows nothing of where things run. That is the [`Host`]'s business, as the
//! broker is the `Broker`'s, the database the `Database`'s, and each effect a `Measure`'s.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod assignment;
mod authority;
mod broker;
mod database;
pub mod encode;
mod host;
mod http_call;
mod link;
mod measure;
mod migration;
mod moves;
mod open_files;
mod parts;
mod play;
mod record;
mod redact;
mod redis;
mod relay;
mod run;
#[cfg(test)]
mod scripted;
mod setup;
mod shard;
mod shards;
pub mod sql;
mod status;
mod stub;
pub mod text;
pub mod toxiproxy;
pub mod unlisted;
mod waits;

pub use assignment::Assignment;
pub use authority::Authority;
pub use collider_judge::{Strategy, is_secret};
pub use collider_wire::ProcessId;
pub use host::{Demand, Ends, Exit, HeldStep, Host, Inlet, Order, Program};
pub use link::Link;
pub use open_files::raise_file_limit;
pub use redact::Redactor;
pub use relay::{RecordLimit, Relay, listen};
pub use run::{Finished, Run};
pub use shard::Shard;
pub use shards::Line;
