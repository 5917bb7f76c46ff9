//! What the behaviours need of a broker.

mod kafka;
mod nats;
mod rabbitmq;

use anyhow::{Result, bail};
use async_trait::async_trait;

use crate::options::Options;

/// How many messages a behaviour that takes several at once may have in hand.
pub const PREFETCH: u16 = 8;

/// The supported brokers.
#[derive(Clone, Copy)]
pub enum Kind {
    RabbitMq,
    Nats,
    Kafka,
}

impl Kind {
    /// Tells the broker by its address. Kafka's has no scheme.
    pub fn of(url: &str) -> Result<Self> {
        match url.split_once("://") {
            Some(("amqp", _)) => Ok(Self::RabbitMq),
            Some(("nats", _)) => Ok(Self::Nats),
            None => Ok(Self::Kafka),
            Some((scheme, _)) => {
                bail!(
                    "BROKER_URL has the scheme {scheme}; use amqp://, nats://, or host:port for Kafka"
                )
            }
        }
    }
}

/// One delivery of a message.
pub struct Delivery {
    pub body: Vec<u8>,
    pub trace: Trace,
    pub receipt: Box<dyn Receipt>,
}

/// What the broker offers for recognizing a redelivery.
pub enum Trace {
    /// The message's place in the log.
    Position(String),
    /// Whether it may have been delivered before.
    Redelivered(bool),
}

/// A live subscription.
#[async_trait]
pub trait Subscription: Send {
    /// Waits for a delivery, and loses none if cancelled. An error ends the subscription.
    async fn next(&mut self) -> Result<Delivery>;
    /// Sends what is still buffered and leaves.
    async fn close(self: Box<Self>);
}

/// The ways to settle a delivery.
#[async_trait]
pub trait Receipt: Send + Sync {
    /// Marks the message as done.
    async fn ack(&self) -> Result<()>;
    /// Has the message delivered again.
    async fn redeliver(&self) -> Result<()>;
    /// Publishes `body` to the message's destination, and acks once the broker has the copy.
    async fn republish(&self, body: &[u8]) -> Result<()>;
    /// Moves the message to the dead letters.
    async fn dead_letter(&self, body: &[u8]) -> Result<()>;
}

/// Connects, declares what the consumer reads from, and subscribes.
pub async fn subscribe(options: &Options) -> Result<Box<dyn Subscription>> {
    match Kind::of(&options.broker_url)? {
        Kind::RabbitMq => rabbitmq::subscribe(options).await,
        Kind::Nats => nats::subscribe(options).await,
        Kind::Kafka => kafka::subscribe(options).await,
    }
}
