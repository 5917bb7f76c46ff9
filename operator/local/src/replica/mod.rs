//! One process of the consumer, with the way from it to the relay.

mod command;
mod front;
mod image;
mod ports;
mod sidecar;

pub use command::Commands;
pub use front::{Form, Replica};
pub use image::Images;
