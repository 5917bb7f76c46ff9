//! Each server's settings, and how its official image takes them. A recipe relies only on what
//! that image documents.

pub mod elasticmq;
pub mod kafka;
pub mod mysql;
pub mod nats;
pub mod postgres;
pub mod rabbitmq;
mod recipe;
pub mod redis;
pub mod toxiproxy;

use collider_api::{Broker, BrokerKind, DatabaseKind};

pub use recipe::{Recipe, Settings};

use crate::Logins;

/// The connections that a database takes: pools of 100 in each of the most replicas, with room for
/// those of a process that is being replaced.
const CONNECTIONS: u32 = 100 * (collider_api::limits::REPLICAS + 2);

/// The bytes in a message that a broker takes: the largest body, with room for its headers.
const MESSAGE: usize = 2 * collider_api::limits::BODY;

/// What a broker that tells its clients where to dial is to tell them.
pub struct Advertised<'a> {
    /// `HOST:PORT`, for consumers.
    pub consumer: &'a str,
    /// The host and the port, for the engine's own client.
    pub engine: (&'a str, u16),
}

/// How to run a broker's image.
pub fn broker_recipe(broker: &Broker, logins: &Logins, advertised: &Advertised) -> Recipe {
    match broker.kind {
        BrokerKind::RabbitMq => rabbitmq::recipe(broker, &logins.broker),
        BrokerKind::Nats => nats::recipe(broker),
        BrokerKind::Kafka => kafka::recipe(broker, &logins.broker, advertised),
        BrokerKind::Sqs => elasticmq::recipe(broker),
        BrokerKind::Redis => redis::recipe(broker, &logins.broker),
        BrokerKind::Http => Recipe::default(),
    }
}

/// How to run a database's image.
pub fn database_recipe(kind: DatabaseKind, logins: &Logins) -> Recipe {
    match kind {
        DatabaseKind::PostgreSql => postgres::recipe(logins),
        DatabaseKind::MySql => mysql::recipe(logins),
    }
}
