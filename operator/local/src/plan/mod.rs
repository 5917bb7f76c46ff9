//! What an experiment means on this machine. Nothing here starts anything.

mod command;
mod environment;
mod fields;
mod objects;
mod relocation;
mod shell;
mod volumes;
mod workload;

pub use shell::{NOT_INHERITED, secret_in};
pub use workload::{Consumer, Plan};
