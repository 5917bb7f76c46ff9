//! Each server's settings, and how its official image takes them. A recipe relies only on what
//! that image documents.

pub mod kafka;
pub mod nats;
pub mod postgres;
pub mod rabbitmq;
mod recipe;
pub mod toxiproxy;

pub use recipe::{Recipe, Settings};
