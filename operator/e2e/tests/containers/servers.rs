//! A server is a container where its program is missing, or its image is set.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Local, on_each_broker};
use serde_json::json;

use crate::has_containers;

async fn without_programs(local: &Local, broker: BrokerKind, kind: &str) -> Result<()> {
    let experiment =
        Experiment::reference(broker, SOUND).hits(json!({"kind": kind, "at": "BeforeAck"}), 1);
    let mut running = local.invoke(&experiment).without_programs().start().await?;
    let image = broker.as_str().to_lowercase();
    has_containers(&mut running, &[&image, "postgres", "consumer-rust"]).await?;
    let run = running.ended().await?.run()?;
    run.verified()?;
    ensure!(
        run.status.observed == Some(1.0),
        "the message should take effect once"
    );
    Ok(())
}

async fn restarts(local: &Local, broker: BrokerKind) -> Result<()> {
    without_programs(local, broker, "BrokerRestart").await
}

async fn chosen_images(local: &Local) -> Result<()> {
    let experiment = small(FAULTY)
        .set("broker.image", "nats:2.14")
        .set("database.image", "postgres:17");
    let mut running = local
        .invoke(&experiment)
        .command(&["reference-consumer"])
        .start()
        .await?;
    has_containers(&mut running, &["nats", "postgres"]).await?;
    duplicated(&running.ended().await?.run()?)
}

async fn bad_setting(local: &Local) -> Result<()> {
    let experiment = small(SOUND).set("broker.config", json!({"no_such_option": "many"}));
    let running = local.invoke(&experiment).without_programs().start().await?;
    let run = running.ended_within(PROMPTLY).await?.run()?;
    run.inconclusive("SandboxFailed", "broker")?;
    run.inconclusive("SandboxFailed", "no_such_option")
}

cases! {
    rabbitmq => without_programs(RabbitMq, "Disconnect");
    kafka => without_programs(Kafka, "Disconnect");
    nats_and_its_restart => restarts(Nats);
    an_image_in_the_spec_wins_over_a_program => chosen_images();
    a_broker_that_cannot_start => bad_setting();
}

mod full {
    use super::*;

    on_each_broker! {
        a_message_survives_a_restart => restarts();
    }
}
