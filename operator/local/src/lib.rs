//! A sandbox on this machine: processes, and containers where there is an engine.
//!
//! [`Plan`] reads an experiment and says what cannot be run here. [`Sandbox`] finds the programs,
//! and plays the run. Nothing outlives the program that calls it, however that ends: see `process`.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod containers;
mod entry;
mod gateway;
mod head_start;
mod host;
mod janitor;
mod life;
mod parts;
mod plan;
mod port;
mod process;
mod replica;
mod sandbox;
mod sealing;
mod servers;
mod shards;
mod spares;
mod stock;
mod waits;
mod way;

use std::process::ExitCode;

pub use plan::{Plan, secret_in};
pub use sandbox::{Remains, Sandbox};

/// A sandbox starts the calling program again as its helpers. So `main` must call this first, and
/// exit with the code if it gets one.
pub fn run_as_helper() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    match arguments.next()?.to_str()? {
        process::KEEPER => Some(process::keep(arguments)),
        sealing::TRIAL => Some(exit_code(sealing::try_guard())),
        sealing::ADDRESS => Some(exit_code(collider_seal::add_own_address())),
        janitor::JANITOR => Some(janitor::sweep(arguments)),
        _ => None,
    }
}

fn exit_code(result: std::io::Result<()>) -> ExitCode {
    let told = result.inspect_err(|error| eprintln!("{error}"));
    told.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
