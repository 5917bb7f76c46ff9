//! Containers on a Docker or Podman engine.

mod container;
mod context;
mod engine;
mod links;

pub use container::{Blueprint, Container, Network, Yard};
pub use engine::Engine;
