//! Containers on a Docker or Podman engine.

mod container;
mod engine;

pub use container::{Blueprint, Container, Network, Yard};
pub use engine::Engine;
