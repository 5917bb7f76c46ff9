//! The reference consumer of each mode stays within what the model predicts for it.

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace};
use collider_resources::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_resources::Mode::{self, *};
use serde_json::json;

/// The sweep of the consumer that implements `mode`, which is declared as such.
pub fn experiment(mode: Mode, broker: BrokerKind) -> Experiment {
    let behaviour = match mode {
        Idempotent => "idempotent",
        AtLeastOnce => "at-least-once",
        AsyncAck => "async-ack",
        PulseCoupled => "pulse-coupled",
        CheckThenStore => "check-then-store",
        AtMostOnce => "at-most-once",
    };
    let experiment = Experiment::reference(broker, behaviour).set("consumer.mode", json!(mode));
    match mode {
        // A loss is known only once this has passed.
        AsyncAck | AtMostOnce => experiment.set("timeouts.scenario", "15s"),
        _ => experiment,
    }
}

pub async fn disconnects(namespace: &Namespace, mode: Mode, broker: BrokerKind) -> Result<()> {
    let faults = ["BeforeStore", "AfterStore", "BeforeAck", "AfterAck"]
        .map(|at| json!({"kind": "Disconnect", "at": at}));
    let run = namespace
        .run(&experiment(mode, broker).set("faults", faults.to_vec()))
        .await?;
    run.verified()?;
    ensure!(
        run.status.scenarios.len() == faults.len(),
        "expected a scenario for each point"
    );
    // In the other two, the store races with the ack or with its failure.
    if !matches!(mode, AsyncAck | AtMostOnce) {
        for name in ["disconnect-before-ack", "disconnect-after-ack"] {
            ensure!(
                run.scenario(name)?.predicted.len() == 1,
                "{name} leaves no race, so it has one result"
            );
        }
    }
    Ok(())
}

cases! {
    idempotent_on_nats => disconnects(Idempotent, Nats);
    at_least_once_on_kafka => disconnects(AtLeastOnce, Kafka);
    async_ack_on_rabbitmq => disconnects(AsyncAck, RabbitMq);
    pulse_coupled_on_nats => disconnects(PulseCoupled, Nats);
    check_then_store_on_nats => disconnects(CheckThenStore, Nats);
    at_most_once_on_nats => disconnects(AtMostOnce, Nats);
}
