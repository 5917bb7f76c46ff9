//! One process of the consumer, with the way from it to the relay.

mod direct;
mod front;
mod image;
mod ports;
mod sidecar;

pub use direct::Direct;
pub use front::{Form, Replica};
pub use image::Images;
