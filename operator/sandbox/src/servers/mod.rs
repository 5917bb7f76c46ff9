//! Each server's settings, and how its official image takes them. A recipe relies only on what
//! that image documents.

pub mod elasticmq;
pub mod kafka;
pub mod mysql;
pub mod nats;
pub mod postgres;
pub mod rabbitmq;
mod recipe;
pub mod toxiproxy;

pub use recipe::{Recipe, Settings};

/// The connections that a database takes: pools of 100 in each of the most replicas, with room for
/// those of a process that is being replaced.
const CONNECTIONS: u32 = 100 * (collider_api::limits::REPLICAS + 2);

/// The bytes in a message that a broker takes: the largest body, with room for its headers.
const MESSAGE: usize = 2 * collider_api::limits::BODY;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_images_are_the_charts() {
        let values = include_str!("../../../../charts/collider/values.yaml");
        let images = [
            elasticmq::IMAGE,
            kafka::IMAGE,
            mysql::IMAGE,
            nats::IMAGE,
            postgres::IMAGE,
            rabbitmq::IMAGE,
            toxiproxy::IMAGE,
        ];
        for image in images {
            assert!(values.contains(&format!(": {image}\n")), "{image}");
        }
    }
}
