//! The demo's experiments: a lost ack, on each broker, many times over.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::{AT_LEAST_ONCE, GUARDED, Row, UNGUARDED, lost_ack};
use collider_e2e::{Host, Local};
use collider_history::{ACK, Event};

async fn twenty_hits(local: &Local, row: Row, broker: BrokerKind) -> Result<()> {
    let run = local
        .run(&row.experiment(broker)?.hits(lost_ack(), 20))
        .await?;
    row.check(&run, 20)
}

async fn fifty_hits_with_evidence(local: &Local) -> Result<()> {
    let experiment = AT_LEAST_ONCE.experiment(RabbitMq)?.hits(lost_ack(), 50);
    let ended = local.invoke(&experiment).ended().await?;
    AT_LEAST_ONCE.check(&ended.run()?, 50)?;
    let history = ended.history()?;
    ensure!(
        history.scenarios().count() == 50,
        "the history lacks scenarios"
    );
    for (scenario, entries) in history.scenarios() {
        let name = &scenario.name;
        let mut events = entries.iter().map(|entry| &entry.event);
        let dropped =
            events.any(|event| matches!(event, Event::Dropped { step, .. } if step == ACK));
        ensure!(dropped, "the history of {name} shows no dropped ack");
        let again = events.any(|event| {
            matches!(
                event,
                Event::Delivered {
                    redelivered: true,
                    ..
                }
            )
        });
        ensure!(
            again,
            "the history of {name} shows no redelivery after the dropped ack"
        );
    }
    Ok(())
}

/// The broker's own timeout brings the redelivery, so the consumer asks for a short one.
pub async fn without_fast_forward(local: &Local, row: Row, broker: BrokerKind) -> Result<()> {
    let mut experiment = row.experiment(broker)?.set("fastForward", false);
    let (option, seconds) = match broker {
        RabbitMq | BrokerKind::Sqs | BrokerKind::Http => (None, 0),
        Nats | BrokerKind::Redis => (Some("--ack-wait"), 2),
        Kafka => (Some("--session-timeout"), 6),
    };
    if let Some(option) = option {
        let behaviour = experiment.document()["spec"]["consumer"]["args"][0].clone();
        let args = serde_json::json!([behaviour, option, format!("{seconds}s")]);
        experiment = experiment.set("consumer.args", args);
    }
    let run = local.run(&experiment).await?;
    row.check(&run, 1)?;
    // A Kafka session runs from the last heartbeat, which may precede the publish.
    let took = run.scenario("disconnect-before-ack")?.duration_ms;
    ensure!(
        took >= seconds * 900,
        "{took} ms is too soon for the broker's own timeout"
    );
    Ok(())
}

cases! {
    rabbitmq_at_least_once_fifty_times_with_history => fifty_hits_with_evidence();
    rabbitmq_guarded => twenty_hits(GUARDED, RabbitMq);
    rabbitmq_unguarded => twenty_hits(UNGUARDED, RabbitMq);
    nats_at_least_once => twenty_hits(AT_LEAST_ONCE, Nats);
    nats_guarded => twenty_hits(GUARDED, Nats);
    nats_unguarded => twenty_hits(UNGUARDED, Nats);
    kafka_at_least_once => twenty_hits(AT_LEAST_ONCE, Kafka);
    kafka_guarded => twenty_hits(GUARDED, Kafka);
    kafka_unguarded => twenty_hits(UNGUARDED, Kafka);
    nats_at_least_once_without_fast_forward => without_fast_forward(AT_LEAST_ONCE, Nats);
    nats_guarded_without_fast_forward => without_fast_forward(GUARDED, Nats);
    kafka_unguarded_without_fast_forward => without_fast_forward(UNGUARDED, Kafka);
}
