//! A database and a broker as plain programs, started without Collider.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use collider_e2e::Local;
use collider_e2e::bare::{KAFKA, NATS, POSTGRES, RABBITMQ, Server};
use rdkafka::producer::{BaseProducer, Producer};

use crate::runs::LIMIT;

/// Starts both servers at once, and tells how long it was until both answered.
pub async fn start(kind: BrokerKind, local: &Local) -> Result<Duration> {
    let script = match kind {
        BrokerKind::RabbitMq => RABBITMQ,
        BrokerKind::Nats => NATS,
        BrokerKind::Kafka => KAFKA,
        other @ (BrokerKind::Sqs | BrokerKind::Redis | BrokerKind::Http) => {
            anyhow::bail!("{other} has no baseline")
        }
    };
    let database = Server::new(&local.subfolder()?)?;
    let broker = Server::new(&local.subfolder()?)?;
    let began = Instant::now();
    let answered = tokio::try_join!(
        database.start(POSTGRES, database_answers),
        broker.start(script, async |port| broker_answers(kind, port).await),
    );
    let took = began.elapsed();
    tokio::try_join!(database.stop(), broker.stop())?;
    answered.map(|_| took)
}

async fn database_answers(port: u16) -> Result<()> {
    let url = format!("postgresql://postgres@127.0.0.1:{port}/postgres");
    Ok(tokio_postgres::connect(&url, tokio_postgres::NoTls)
        .await
        .map(drop)?)
}

async fn broker_answers(broker: BrokerKind, port: u16) -> Result<()> {
    let address = format!("127.0.0.1:{port}");
    match broker {
        BrokerKind::RabbitMq => {
            let url = format!("amqp://guest:guest@{address}/%2F");
            let connection = lapin::Connection::connect(&url, Default::default()).await?;
            connection.close(200, "".into()).await?;
        }
        BrokerKind::Nats => async_nats::connect(address).await?.flush().await?,
        other @ (BrokerKind::Sqs | BrokerKind::Redis | BrokerKind::Http) => {
            anyhow::bail!("{other} has no baseline")
        }
        BrokerKind::Kafka => {
            let mut config = rdkafka::ClientConfig::new();
            let client: BaseProducer = config.set("bootstrap.servers", address).create()?;
            let brokers = move || {
                client
                    .client()
                    .fetch_metadata(None, LIMIT)
                    .map(|all| all.brokers().len())
            };
            ensure!(
                tokio::task::spawn_blocking(brokers).await?? > 0,
                "Kafka lists no broker"
            );
        }
    }
    Ok(())
}
