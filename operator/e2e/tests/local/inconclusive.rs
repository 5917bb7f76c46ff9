//! An experiment that cannot work ends `Inconclusive`, soon, and names the cause.

use anyhow::Result;
use collider_api::BrokerKind::{Nats, RabbitMq};
use collider_e2e::catalogue::{PROMPTLY, UNGUARDED, UNIQUE_PAYMENTS, lost_ack};
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

fn consumer(args: &str) -> Experiment {
    Experiment::reference(Nats, args)
        .alone()
        .hits(lost_ack(), 1)
}

fn sound() -> Experiment {
    consumer("idempotent")
}

async fn ends(local: &Local, experiment: Experiment, reason: &str, cause: &str) -> Result<()> {
    local
        .run_within(&experiment, PROMPTLY)
        .await?
        .inconclusive(reason, cause)
}

async fn tls(local: &Local) -> Result<()> {
    let url = "amqps://$(BROKER_USER):$(BROKER_PASSWORD)@$(BROKER_HOST):$(BROKER_PORT)/";
    let experiment = UNGUARDED.experiment(RabbitMq)?.set(
        "consumer.env",
        json!([{"name": "BROKER_URL", "value": url}]),
    );
    ends(local, experiment, "UnsupportedTraffic", "TLS").await
}

cases! {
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
        sound().set("message.body", r#"{"order": "$(UUID)"}"#).set("timeouts.scenario", "8s"),
        "NoEffect",
        "payments"
    );
    a_destination_that_nothing_reads => ends(
        sound().set("message.destination", "refunds").set("timeouts.scenario", "8s"),
        "Unroutable",
        "refunds"
    );
    a_point_that_the_consumer_lacks => ends(
        consumer("no-ack").schema_with(UNIQUE_PAYMENTS),
        "PointNotFound",
        "acknowledge"
    );
    tls_to_the_broker => tls();
}
