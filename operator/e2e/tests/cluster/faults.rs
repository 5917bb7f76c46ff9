//! The fault settings that the sweep does not use: clocks, repeats, toxics and broker restarts.

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace};
use collider_resources::BrokerKind::{self, Nats, RabbitMq};
use serde_json::json;

use crate::catalogue::UNIQUE_KEY;
use crate::collision::AT_LEAST_ONCE;

fn canary(broker: BrokerKind, options: &str) -> Experiment {
    Experiment::reference(broker, &format!("at-least-once {options}"))
        .set("consumer.mode", "AtLeastOnce")
        .set("consumer.replicas", 1)
}

async fn clock_misses(namespace: &Namespace) -> Result<()> {
    let experiment = AT_LEAST_ONCE
        .experiment(RabbitMq)?
        .hits(json!({"kind": "Disconnect", "after": "1s"}), 1);
    namespace
        .run(&experiment)
        .await?
        .inconclusive("WindowMissed", "settled")
}

async fn clock_hits(namespace: &Namespace) -> Result<()> {
    let fault = json!({"kind": "Disconnect", "after": "1s", "duration": "8s"});
    let run = namespace
        .run(&canary(RabbitMq, "--work 3s").hits(fault, 1))
        .await?;
    run.verified()?;
    let scenario = &run.status.scenarios[0];
    ensure!(
        scenario.observed == 2.0,
        "the payment should be stored twice"
    );
    ensure!(
        scenario.duration_ms >= 9_000,
        "the link came back before its 8 s were over"
    );
    Ok(())
}

async fn repeat_and_toxics(namespace: &Namespace) -> Result<()> {
    let toxics = json!([
        {"link": "Database", "type": "latency", "attributes": {"latency": 500}},
        {"link": "Broker", "type": "slicer", "attributes": {"average_size": 8, "size_variation": 4, "delay": 10}},
    ]);
    let faults = json!([
        {"kind": "Disconnect", "at": "BeforeAck", "repeat": 3},
        {"kind": "Disconnect", "at": "BeforeAck", "toxics": toxics},
    ]);
    let run = namespace
        .run(&canary(Nats, "").set("faults", faults))
        .await?;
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

/// However rough the network, a right consumer is neither blamed nor let off its fault.
async fn rough_network(namespace: &Namespace) -> Result<()> {
    let toxics = [
        json!({"type": "bandwidth", "attributes": {"rate": 1}}),
        json!({"type": "slow_close", "attributes": {"delay": 200}}),
        json!({"link": "Database", "type": "limit_data", "attributes": {"bytes": 1}}),
        json!({"link": "Database", "type": "timeout", "attributes": {"timeout": 0}}),
        json!({"link": "Database", "type": "reset_peer", "attributes": {"timeout": 0}}),
    ];
    let poisoned =
        toxics.map(|toxic| json!({"kind": "Disconnect", "at": "BeforeAck", "toxics": [toxic]}));
    let others = [
        json!({"kind": "DatabaseDisconnect", "at": "AfterStore", "duration": "2s"}),
        json!({"kind": "DuplicatePublish", "at": "AfterAck", "repeat": 2}),
        json!({"kind": "Crash", "at": "BeforeAck", "repeat": 2}),
    ];
    let experiment = UNIQUE_KEY
        .experiment(Nats)
        .set("timeouts.scenario", "15s")
        .set("faults", [&poisoned[..], &others].concat());
    let run = namespace.run(&experiment).await?;
    run.verified()?;
    let hits: Vec<_> = run
        .status
        .scenarios
        .iter()
        .map(|scenario| scenario.hits)
        .collect();
    ensure!(
        hits == [1, 1, 1, 1, 1, 1, 2, 2],
        "the faults struck {hits:?} times"
    );
    let outage = run.scenario("database-disconnect-after-store")?;
    ensure!(
        outage.duration_ms >= 2_000,
        "the database came back before its 2 s were over"
    );
    Ok(())
}

pub async fn broker_restart(namespace: &Namespace, broker: BrokerKind) -> Result<()> {
    let fault = json!({"kind": "BrokerRestart", "at": "BeforeAck"});
    let run = namespace
        .run(&Experiment::reference(broker, "idempotent").hits(fault, 1))
        .await?;
    run.verified()?;
    ensure!(
        run.status.observed == Some(1.0),
        "the message should survive the restart, once"
    );
    Ok(())
}

cases! {
    a_clock_misses_a_fast_consumer => clock_misses();
    a_clock_hits_a_slow_consumer => clock_hits();
    repeats_and_toxics_apply => repeat_and_toxics();
    other_toxics_and_outages_blame_nobody => rough_network();
    a_message_survives_a_nats_restart => broker_restart(Nats);
}
