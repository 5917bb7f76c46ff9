//! Containers on a Docker or Podman engine.

mod container;
mod context;
mod engine;
mod links;
mod sealed;

pub use container::{Blueprint, Container, Network, Yard};
pub use engine::Engine;
