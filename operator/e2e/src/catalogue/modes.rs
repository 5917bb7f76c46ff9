//! The reference consumer of each mode stays within what the model predicts for it.

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use collider_api::Mode::{self, *};
use serde_json::json;

use super::swept_clean;
use crate::{Experiment, Host};

/// The sweep of the consumer that implements `mode`, which is declared as such.
fn declared(mode: Mode, broker: BrokerKind) -> Experiment {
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

/// Checks a `Disconnect` at each of the four named points.
pub async fn disconnects(host: &impl Host, mode: Mode, broker: BrokerKind) -> Result<()> {
    let faults = ["BeforeStore", "AfterStore", "BeforeAck", "AfterAck"]
        .map(|at| json!({"kind": "Disconnect", "at": at}));
    let run = host
        .run(&declared(mode, broker).set("faults", faults.to_vec()))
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

/// Checks that the mode's whole sweep lies within the predictions.
pub async fn as_predicted(host: &impl Host, mode: Mode, broker: BrokerKind) -> Result<()> {
    swept_clean(&host.run(&declared(mode, broker)).await?)
}

/// Checks that an unsafe mode's consumer is caught when it claims to be `Idempotent`.
pub async fn not_idempotent(host: &impl Host, mode: Mode, broker: BrokerKind) -> Result<()> {
    let experiment = declared(mode, broker).set("consumer.mode", "Idempotent");
    host.run(&experiment).await?.violated().map(drop)
}
