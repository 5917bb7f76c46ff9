//! The ways in which clients consume, beyond the reference consumer's defaults.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::{UNIQUE_PAYMENTS, lost_ack};
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

/// Enough messages to reach both partitions of a topic.
const HITS: usize = 4;

fn canary(broker: BrokerKind, options: &str) -> Experiment {
    Experiment::reference(broker, &format!("at-least-once {options}"))
        .set("consumer.mode", "AtLeastOnce")
        .set("message.headers", json!({"trace": "$(UUID)"}))
        .hits(lost_ack(), HITS)
}

async fn duplicates(local: &Local, experiment: Experiment) -> Result<()> {
    let run = local.run(&experiment).await?;
    run.counted(HITS, 2, 2)?;
    run.verified()
}

/// The retry comes back in a batch that the consumer compressed, and must still be recognized.
pub async fn compressed_retry(local: &Local, codec: &str) -> Result<()> {
    // A batch that compression does not shrink is sent as it is.
    let body = json!({"orderId": "$(UUID)", "cents": 500, "note": "paid ".repeat(200)});
    let experiment = Experiment::reference(Kafka, &format!("republish --compression {codec}"))
        .schema_with(UNIQUE_PAYMENTS)
        .alone()
        .set("message.body", body.to_string())
        .hits(
            json!({"kind": "DatabaseDisconnect", "at": "BeforeStore"}),
            1,
        );
    let run = local.run(&experiment).await?;
    run.counted(1, 1, 1)?;
    run.verified()?;
    ensure!(
        run.status.scenarios[0].outcome == Some(collider_api::Outcome::ExactlyOnce),
        "the retry was taken for a dead letter"
    );
    Ok(())
}

cases! {
    rabbitmq_polling_behind_a_declared_exchange => duplicates(
        canary(RabbitMq, "--poll").set("message.exchange", "shop").set("broker.topology", json!({
            "exchanges": [{"name": "shop", "type": "direct"}],
            "queues": [{"name": "payments", "durable": true}],
            "bindings": [{"exchange": "shop", "queue": "payments", "routingKey": "payments"}],
        }))
    );
    nats_push_from_a_declared_stream => duplicates(
        canary(Nats, "--push")
            .set("broker.topology.streams", json!([{"name": "PAYMENTS", "subjects": ["payments"]}]))
    );
    nats_double_ack => duplicates(canary(Nats, "--double-ack"));
    kafka_consumer_protocol_on_a_declared_topic => duplicates(
        canary(Kafka, "--group-protocol consumer")
            .set("broker.topology.topics", json!([{"name": "payments", "partitions": 3}]))
    );
    kafka_timed_commits_with_keys => duplicates(
        canary(Kafka, "--commit timed").set("message.key", "$(UUID)")
    );
    kafka_compressed_retry => compressed_retry("zstd");
}
