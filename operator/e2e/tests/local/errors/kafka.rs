//! A partition that has lost one of its two replicas.

use anyhow::{Result, anyhow, ensure};
use collider_e2e::bare::{KAFKA, Server};
use collider_e2e::{Local, until};
use collider_wire::kafka::Kafka;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};

use super::pump::Pump;
use super::{LIMIT, Source, compare, listens, with_server};

fn config(port: u16) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", format!("127.0.0.1:{port}"));
    config
}

/// A broker never asks for more replicas than a partition has, so it takes a second one.
fn second_broker(controller: u16) -> String {
    KAFKA
        .replace("node.id=1", "node.id=2")
        .replace("broker,controller", "broker")
        .replace(",CONTROLLER://127.0.0.1:$2", "")
        .replace("$2", &controller.to_string())
}

/// The offset, or the error.
async fn send(producer: &FutureProducer, topic: &str) -> String {
    let record = FutureRecord::<(), _>::to(topic).payload("a");
    match producer.send(record, LIMIT).await {
        Ok(delivery) => delivery.offset.to_string(),
        Err((error, _)) => format!("{:?}", error.rdkafka_error_code()),
    }
}

/// Makes topics that need two replicas and one, and leaves each with one.
async fn lose_a_replica(local: &Local, first: &Server) -> Result<()> {
    let admin: AdminClient<_> = config(first.ports[0]).create()?;
    let second = Server::new(&local.subfolder()?)?;
    let made = async {
        second
            .start(&second_broker(first.ports[1]), listens)
            .await?;
        until(LIMIT, async || {
            ensure!(admin.inner().fetch_metadata(None, LIMIT)?.brokers().len() == 2);
            Ok(())
        })
        .await?;
        let topics = [("strict", "2"), ("lax", "1")].map(|(name, least)| {
            NewTopic::new(name, 1, TopicReplication::Variable(&[&[1, 2]]))
                .set("min.insync.replicas", least)
        });
        for made in admin.create_topics(&topics, &AdminOptions::new()).await? {
            made.map_err(|error| anyhow!("{error:?}"))?;
        }
        anyhow::Ok(())
    };
    let made = made.await;
    second.stop().await?;
    made?;
    until(LIMIT, async || {
        let metadata = admin.inner().fetch_metadata(None, LIMIT)?;
        let partitions = metadata
            .topics()
            .iter()
            .flat_map(|topic| topic.partitions());
        ensure!(partitions.filter(|one| one.isr() == [1]).count() == 2);
        Ok(())
    })
    .await
}

pub async fn kafka(local: &Local) -> Result<()> {
    with_server(local, KAFKA, listens, async |server| {
        lose_a_replica(local, server).await?;
        let pump = Pump::start(Kafka::default(), server.ports[0]).await?;
        let direct: FutureProducer = config(server.ports[0]).create()?;
        let once: FutureProducer = config(pump.port).set("retries", "0").create()?;
        compare("NotEnoughReplicas) | (0, 0)", async |source| {
            let topic = match source {
                Source::Server => "strict",
                Source::Dialect => {
                    pump.arm("noreplicas").await;
                    "lax"
                }
            };
            let outcome = send(&once, topic).await;
            Ok(vec![
                outcome,
                format!("{:?}", direct.client().fetch_watermarks(topic, 0, LIMIT)?),
            ])
        })
        .await?;

        // An idempotent producer with batches in flight behind the refused one keeps their order.
        let mut idempotent = config(pump.port);
        idempotent
            .set("enable.idempotence", "true")
            .set("batch.num.messages", "1");
        let idempotent: FutureProducer = idempotent.create()?;
        pump.arm_after("noreplicas", 1).await;
        let offsets = futures::future::join_all([(); 5].map(|()| send(&idempotent, "lax"))).await;
        ensure!(
            pump.has_fired().await && offsets == ["0", "1", "2", "3", "4"],
            "{offsets:?}"
        );
        Ok(())
    })
    .await
}
