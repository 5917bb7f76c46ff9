//! An experiment that cannot work ends `Inconclusive`, soon, and names the cause.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace};
use collider_resources::BrokerKind::{Nats, RabbitMq};
use collider_resources::Verdict;
use serde_json::json;

use crate::{collision::UNGUARDED, lost_ack};

/// Room for a sandbox to start on a busy machine, and far below the default `timeouts.startup`.
const PROMPTLY: Duration = Duration::from_secs(120);

fn consumer(args: &str) -> Experiment {
    Experiment::reference(Nats, args)
        .set("consumer.replicas", 1)
        .hits(lost_ack(), 1)
}

fn sound() -> Experiment {
    consumer("idempotent")
}

async fn ends(
    namespace: &Namespace,
    experiment: Experiment,
    reason: &str,
    cause: &str,
) -> Result<()> {
    namespace
        .run_within(&experiment, PROMPTLY)
        .await?
        .inconclusive(reason, cause)
}

async fn missing_image(namespace: &Namespace) -> Result<()> {
    let image = "dev.test/no-such-consumer:1";
    let run = namespace
        .run_within(&sound().set("consumer.image", image), PROMPTLY)
        .await?;
    ensure!(
        run.status.verdict == Some(Verdict::Inconclusive),
        "expected Inconclusive"
    );
    ensure!(
        run.message().contains(image),
        "the message does not name the image"
    );
    Ok(())
}

async fn tls(namespace: &Namespace) -> Result<()> {
    let url = "amqps://$(BROKER_USER):$(BROKER_PASSWORD)@$(BROKER_HOST):$(BROKER_PORT)/";
    let experiment = UNGUARDED.experiment(RabbitMq)?.set(
        "consumer.env",
        json!([{"name": "BROKER_URL", "value": url}]),
    );
    ends(namespace, experiment, "UnsupportedTraffic", "TLS").await
}

cases! {
    an_image_that_does_not_exist => missing_image();
    a_consumer_that_never_subscribes => ends(
        consumer("never-subscribes").set("timeouts.startup", "40s"),
        "ConsumerNotReady",
        "subscri"
    );
    a_consumer_that_keeps_exiting => ends(consumer("no-such-behaviour"), "ConsumerExited", "exit");
    broken_init_sql => ends(
        sound().set("database.initSql", "create tabel payments ()"),
        "InitSqlFailed",
        "tabel"
    );
    a_broken_effect_query => ends(
        sound().set("effects", json!([{"name": "payments", "query": "select count(*) from paymnets"}])),
        "EffectQueryFailed",
        "paymnets"
    );
    a_message_with_no_effect => ends(
        sound().set("message.body", r#"{"order": "$(UUID)"}"#),
        "NoEffect",
        "payments"
    );
    a_destination_that_nothing_reads => ends(
        sound().set("message.destination", "refunds").set("timeouts.scenario", "8s"),
        "Unroutable",
        "refunds"
    );
    a_point_that_the_consumer_lacks => ends(
        consumer("no-ack").schema_with(crate::catalogue::UNIQUE_PAYMENTS),
        "PointNotFound",
        "acknowledge"
    );
    tls_to_the_broker => tls();
}
