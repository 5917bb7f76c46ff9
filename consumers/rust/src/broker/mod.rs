//! What the behaviours need of a broker.

mod kafka;
mod nats;
mod outlet;
mod rabbitmq;
mod sqs;
mod streams;
mod webhooks;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;

use crate::options::Options;
pub use outlet::Outlet;

/// How many messages a behaviour that takes several at once may have in hand.
pub const PREFETCH: u16 = 8;

/// The supported brokers.
#[derive(Clone, Copy)]
pub enum Kind {
    RabbitMq,
    Nats,
    Kafka,
    Sqs,
    Redis,
    Http,
}

impl Kind {
    /// Tells the broker by its address. Kafka's has no scheme, and webhooks have no address.
    pub fn of(url: &str) -> Result<Self> {
        match url.split_once("://") {
            Some(("amqp", _)) => Ok(Self::RabbitMq),
            Some(("nats", _)) => Ok(Self::Nats),
            Some(("http", _)) => Ok(Self::Sqs),
            Some(("redis", _)) => Ok(Self::Redis),
            None if url.is_empty() => Ok(Self::Http),
            None => Ok(Self::Kafka),
            Some((scheme, _)) => {
                bail!(
                    "BROKER_URL has the scheme {scheme}; use amqp://, nats://, http://, redis://, or host:port for Kafka"
                )
            }
        }
    }
}

/// One delivery of a message.
pub struct Delivery {
    pub body: Vec<u8>,
    pub trace: Trace,
    /// Whether the broker says that it has been delivered before. Kafka never does.
    pub is_repeat: bool,
    pub receipt: Box<dyn Receipt>,
}

/// What the broker offers for recognizing a redelivery.
pub enum Trace {
    /// The message's number in its stream.
    Sequence(u64),
    /// The id that the broker gave it.
    Id(String),
    /// Its place in a topic.
    Offset { partition: i32, offset: i64 },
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
    /// Has the message delivered again after `delay`.
    async fn postpone(&self, delay: Duration) -> Result<()>;
    /// Publishes `body` to the message's destination, and acks once the broker has the copy.
    async fn republish(&self, body: &[u8]) -> Result<()>;
    /// Moves the message to the dead letters.
    async fn dead_letter(&self, body: &[u8]) -> Result<()>;
}

/// A connection for publishing events.
#[async_trait]
trait Publisher: Send + Sync {
    /// Publishes `body` under the message id `id`, and waits until the broker has it.
    async fn publish(&self, id: Option<&str>, body: &[u8]) -> Result<()>;
    /// Whether it is still of use. A client that reconnects by itself always is.
    fn is_open(&self) -> bool {
        true
    }
}

/// Connects, and declares where the events go.
async fn publisher(options: &Options) -> Result<Box<dyn Publisher>> {
    match Kind::of(&options.broker_url)? {
        Kind::RabbitMq => rabbitmq::publisher(options).await,
        Kind::Nats => nats::publisher(options).await,
        Kind::Kafka => kafka::publisher(options).await,
        Kind::Sqs => sqs::publisher(options).await,
        Kind::Redis => streams::publisher(options).await,
        Kind::Http => bail!("with webhooks there is no broker to publish to"),
    }
}

/// Connects, declares what the consumer reads from, and subscribes.
pub async fn subscribe(options: &Options) -> Result<Box<dyn Subscription>> {
    match Kind::of(&options.broker_url)? {
        Kind::RabbitMq => rabbitmq::subscribe(options).await,
        Kind::Nats => nats::subscribe(options).await,
        Kind::Kafka => kafka::subscribe(options).await,
        Kind::Sqs => sqs::subscribe(options).await,
        Kind::Redis => streams::subscribe(options).await,
        Kind::Http => {
            webhooks::subscribe(
                options
                    .port
                    .context("set BROKER_URL, or PORT for webhooks")?,
            )
            .await
        }
    }
}
