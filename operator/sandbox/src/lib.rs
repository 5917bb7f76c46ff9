//! What a sandbox is made of, on any host: its logins, the addresses that a consumer is given, and
//! how each server is set up. Nothing here does I/O.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

mod logins;
mod pod_network;
pub mod servers;
mod stub_addresses;
mod trust;

pub use logins::Logins;
pub use pod_network::{CompanionPort, PodNetwork};
pub use stub_addresses::StubAddresses;
pub use trust::{TRUST_STORES, trust_variables};
