//! Publishes to a plain broker.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::Result;
use collider_api::BrokerKind;
use collider_api::sandbox::KAFKA_RUNNER_PORT;
use rdkafka::producer::{FutureProducer, FutureRecord};

use crate::runs::LOGIN;

const DESTINATION: &str = "payments";

pub enum Publisher {
    RabbitMq {
        channel: lapin::Channel,
        _connection: Box<lapin::Connection>,
    },
    Nats(Box<async_nats::Client>),
    Kafka(FutureProducer),
}

/// Where a client outside the sandbox finds the broker.
pub fn url(kind: BrokerKind, host: &str) -> String {
    match kind {
        BrokerKind::RabbitMq => format!("amqp://{LOGIN}:{LOGIN}@{host}:5672/%2F"),
        BrokerKind::Kafka => format!("{host}:{KAFKA_RUNNER_PORT}"),
        _ => format!("{}{host}:{}", kind.server().schemes[0], kind.port()),
    }
}

impl Publisher {
    pub async fn connect(kind: BrokerKind, ip: IpAddr) -> Result<Self> {
        let url = url(kind, &ip.to_string());
        Ok(match kind {
            BrokerKind::RabbitMq => {
                let connection = lapin::Connection::connect(&url, Default::default()).await?;
                Self::RabbitMq {
                    channel: connection.create_channel().await?,
                    _connection: connection.into(),
                }
            }
            BrokerKind::Nats => Self::Nats(async_nats::connect(url).await?.into()),
            other @ (BrokerKind::Sqs | BrokerKind::Redis | BrokerKind::Http) => {
                anyhow::bail!("{other} has no baseline")
            }
            BrokerKind::Kafka => {
                let mut config = rdkafka::ClientConfig::new();
                config.set("bootstrap.servers", url).set("linger.ms", "0");
                let publisher = Self::Kafka(config.create()?);
                // A first record creates the topic, which a consumer would wait minutes to notice.
                publisher.publish("first").await?;
                publisher
            }
        })
    }

    pub async fn publish(&self, order: &str) -> Result<()> {
        let body = format!(r#"{{"orderId": "{order}", "cents": 500}}"#);
        match self {
            Self::RabbitMq { channel, .. } => {
                let (exchange, key) = ("".into(), DESTINATION.into());
                let (options, properties) = Default::default();
                let sent =
                    channel.basic_publish(exchange, key, options, body.as_bytes(), properties);
                sent.await?.await?;
            }
            Self::Nats(client) => {
                client.publish(DESTINATION, body.into()).await?;
                client.flush().await?;
            }
            Self::Kafka(producer) => {
                let record = FutureRecord::<(), _>::to(DESTINATION).payload(&body);
                let sent = producer.send(record, Duration::ZERO).await;
                sent.map_err(|(error, _)| error)?;
            }
        }
        Ok(())
    }
}
