//! The faults that each host brings about in its own way: toxics and broker restarts.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use serde_json::json;

use crate::{Experiment, Host};

/// One unguarded replica that admits to duplicates.
pub fn canary(broker: BrokerKind, options: &str) -> Experiment {
    Experiment::reference(broker, &format!("at-least-once {options}"))
        .set("consumer.mode", "AtLeastOnce")
        .alone()
}

/// Checks that `repeat` and `toxics` take effect.
pub async fn repeat_and_toxics(host: &impl Host, broker: BrokerKind) -> Result<()> {
    let toxics = json!([
        {"link": "Database", "type": "latency", "attributes": {"latency": 500}},
        {"link": "Broker", "type": "slicer", "attributes": {"average_size": 8, "size_variation": 4, "delay": 10}},
    ]);
    let faults = json!([
        {"kind": "Disconnect", "at": "BeforeAck", "repeat": 3},
        {"kind": "Disconnect", "at": "BeforeAck", "toxics": toxics},
    ]);
    let run = host.run(&canary(broker, "").set("faults", faults)).await?;
    run.verified()?;
    let [repeated, slowed] = &run.status.scenarios[..] else {
        anyhow::bail!("expected two scenarios");
    };
    ensure!(
        repeated.predicted == [4] && repeated.observed == 4.0,
        "three lost acks make four rows"
    );
    ensure!(slowed.observed == 2.0, "one lost ack makes two rows");
    ensure!(
        slowed.duration_ms >= 1_000,
        "two inserts should each wait out the latency"
    );
    Ok(())
}

/// Checks that a message in hand outlives a restart of the broker.
pub async fn broker_restart(host: &impl Host, broker: BrokerKind) -> Result<()> {
    let fault = json!({"kind": "BrokerRestart", "at": "BeforeAck"});
    let run = host
        .run(&Experiment::reference(broker, "idempotent").hits(fault, 1))
        .await?;
    run.verified()?;
    ensure!(
        run.status.observed == Some(1.0),
        "the message should survive the restart, once"
    );
    // Collider cuts only the replica with the message. That the other lost the broker too shows the restart.
    let signs = [
        "lost the broker",
        "subscription lost",
        "cannot subscribe",
        "AllBrokersDown",
    ];
    let logs = run.status.logs.iter();
    let losses = logs.filter(|line| signs.iter().any(|sign| line.contains(sign)));
    let replicas: BTreeSet<_> = losses
        .filter_map(|line| Some(line.split_once(']')?.0))
        .collect();
    ensure!(replicas.len() == 2, "only {replicas:?} lost the broker");
    Ok(())
}
