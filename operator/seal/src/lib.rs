//! Keeps a program's traffic inside a local run.
//!
//! The **guard** is a seccomp filter that stops each call which names an address, until the run has
//! said where that leads. It needs no privilege. **Namespaces** add a network with no way out, in
//! which the program has every port to itself. Both are for mistakes, and not for hostile code.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod channel;

pub use channel::{Answer, Message, receive};

#[cfg(target_os = "linux")]
mod call;
#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod kernel;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(target_os = "linux")]
mod own;

#[cfg(target_os = "linux")]
pub use {guard::spawn_guarded, namespaces::enter_namespaces};

pub use channel::Channel;

/// The address of the name server in a network of the program's own.
pub const NAME_SERVER: std::net::Ipv4Addr = std::net::Ipv4Addr::new(127, 0, 0, 53);

/// Only Linux has a guard.
#[cfg(not(target_os = "linux"))]
pub fn spawn_guarded(
    _: &mut std::process::Command,
    _: Channel,
    _: bool,
) -> std::io::Result<std::process::Child> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Only Linux has namespaces.
#[cfg(not(target_os = "linux"))]
pub fn enter_namespaces(_: &str, _: &[(std::path::PathBuf, String)]) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
