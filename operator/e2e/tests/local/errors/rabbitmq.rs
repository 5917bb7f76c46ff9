//! A queue that is full, and rejects what is published to it.

use anyhow::Result;
use collider_e2e::Local;
use collider_e2e::bare::RABBITMQ;
use collider_wire::amqp::Amqp;
use lapin::options::{BasicGetOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Connection};

use super::pump::Pump;
use super::{Source, compare, with_server};

async fn connect(port: u16) -> Result<Connection> {
    let url = format!("amqp://guest:guest@127.0.0.1:{port}/%2F");
    Ok(Connection::connect(&url, Default::default()).await?)
}

pub async fn rabbitmq(local: &Local) -> Result<()> {
    let answers = async |port| connect(port).await.map(drop);
    with_server(local, RABBITMQ, answers, async |server| {
        let pump = Pump::start(Amqp::default(), server.ports[0]).await?;
        let connection = connect(pump.port).await?;
        compare("Ack(None) | Nack(None) | Ack(None)", async |source| {
            let channel = connection.create_channel().await?;
            let mut full = FieldTable::default();
            full.insert("x-max-length".into(), AMQPValue::LongInt(0));
            full.insert(
                "x-overflow".into(),
                AMQPValue::LongString("reject-publish".into()),
            );
            for (queue, arguments) in [("open", FieldTable::default()), ("full", full)] {
                channel
                    .queue_declare(queue.into(), QueueDeclareOptions::durable(), arguments)
                    .await?;
            }
            channel.confirm_select(Default::default()).await?;
            if source == Source::Dialect {
                pump.arm_after("nack", 3).await;
            }
            // The broker confirms these together, once they are on its disk.
            let (persistent, mut pending) =
                (BasicProperties::default().with_delivery_mode(2), Vec::new());
            for number in 0..7 {
                let queue = if (number, source) == (3, Source::Server) {
                    "full"
                } else {
                    "open"
                };
                // It takes several frames.
                let body = vec![number; 200_000];
                let (options, properties) = (Default::default(), persistent.clone());
                pending.push(
                    channel
                        .basic_publish("".into(), queue.into(), options, &body, properties)
                        .await?,
                );
            }
            let mut seen = Vec::new();
            for confirm in pending {
                seen.push(format!("{:?}", confirm.await?));
            }
            for queue in ["open", "full"] {
                while let Some(kept) = channel
                    .basic_get(queue.into(), BasicGetOptions { no_ack: true })
                    .await?
                {
                    seen.push(format!("{:?} {}", kept.data.first(), kept.data.len()));
                }
            }
            Ok(seen)
        })
        .await
    })
    .await
}
