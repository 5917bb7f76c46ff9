//! The engine's own connection to the broker, and all else that differs between brokers.

mod choice;
mod client;
mod kafka;
mod nats;
mod rabbitmq;
mod redis;
mod routes;
mod seam;
mod sqs;
mod webhooks;

pub use choice::{choose, through_exchange};
pub use client::BrokerClient;
pub use kafka::Kafka;
pub use nats::Nats;
pub use rabbitmq::RabbitMq;
pub use redis::Redis;
pub use routes::Route;
#[cfg(test)]
pub use routes::Routes;
pub use seam::{Accepted, Broker, Outgoing, Unready};
pub use sqs::Sqs;
pub use webhooks::Webhooks;
