//! Keeps a program's traffic inside a local run.
//!
//! The **guard** is a seccomp filter that stops each call which names an address, until the run has
//! said where that leads. It needs no privilege. **Namespaces** add a network with no way out, in
//! which the program has every port to itself. Both are for mistakes, and not for hostile code.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod channel;

use std::net::Ipv4Addr;

pub use channel::{Answer, Channel, Message, receive, receive_byte, send};

/// The address of the name server in a network of the program's own.
pub const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
/// The program's address there. With no address but `127.0.0.1`, the C library takes IPv4 to be off.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 254, 254, 254);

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
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(target_os = "linux")]
mod waiting;

#[cfg(not(target_os = "linux"))]
pub use unsupported::*;
#[cfg(target_os = "linux")]
pub use {guard::spawn_guarded, namespaces::*, own::Listeners, waiting::waits_to_read};
