//! Containers on a Docker or Podman engine.

mod container;
mod engine;
mod sealed;

pub use container::{Blueprint, Container, Network, Yard};
pub use engine::Engine;
