//! The fault settings that the sweep does not use: clocks, repeats, toxics and broker restarts.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local, on_each_broker};
use serde_json::json;

async fn clock_misses(local: &Local) -> Result<()> {
    let experiment = AT_LEAST_ONCE
        .experiment(RabbitMq)?
        .hits(json!({"kind": "Disconnect", "after": "1s"}), 1);
    local
        .run(&experiment)
        .await?
        .inconclusive("WindowMissed", "settled")
}

async fn clock_hits(local: &Local) -> Result<()> {
    let fault = json!({"kind": "Disconnect", "after": "1s", "duration": "8s"});
    let run = local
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

/// However rough the network, a right consumer is neither blamed nor let off its fault.
async fn rough_network(local: &Local) -> Result<()> {
    let toxics = [
        json!({"type": "bandwidth", "attributes": {"rate": 1}}),
        json!({"link": "Database", "type": "limit_data", "attributes": {"bytes": 1}}),
        json!({"link": "Database", "type": "timeout", "attributes": {"timeout": 0}}),
        json!({"link": "Database", "type": "reset_peer", "attributes": {"timeout": 0}}),
    ];
    let poisoned =
        toxics.map(|toxic| json!({"kind": "Disconnect", "at": "BeforeAck", "toxics": [toxic]}));
    let slow_close =
        json!({"link": "Database", "type": "slow_close", "attributes": {"delay": 2000}});
    let others = [
        json!({"kind": "DatabaseDisconnect", "at": "BeforeStore", "toxics": [slow_close]}),
        json!({"kind": "DatabaseDisconnect", "at": "AfterStore", "duration": "2s"}),
        json!({"kind": "DuplicatePublish", "at": "AfterAck", "repeat": 2}),
        json!({"kind": "Crash", "at": "BeforeAck", "repeat": 2}),
    ];
    let body = json!({"orderId": "$(UUID)", "cents": 500, "note": "x".repeat(1000)});
    let experiment = UNIQUE_KEY
        .experiment(Nats)
        .set("timeouts.scenario", "15s")
        .set("message.body", body.to_string())
        .set("faults", [&poisoned[..], &others].concat());
    let run = local.run(&experiment).await?;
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
    // Two deliveries at a kilobyte a second; a database that is of no use until the toxics end, at
    // half of the timeout; and a close that is 2 s late. With no toxic, each takes a moment.
    let least = [2_000, 7_000, 7_000, 7_000, 2_000];
    for (scenario, least) in run.status.scenarios.iter().zip(least) {
        let (name, took) = (&scenario.name, scenario.duration_ms);
        ensure!(took >= least, "{name} took {took} ms, so it had no toxic");
    }
    let outage = run.scenario("database-disconnect-after-store")?;
    ensure!(
        outage.duration_ms >= 2_000,
        "the database came back before its 2 s were over"
    );
    Ok(())
}

cases! {
    a_clock_misses_a_fast_consumer => clock_misses();
    a_clock_hits_a_slow_consumer => clock_hits();
    other_toxics_and_outages_blame_nobody => rough_network();
}

on_each_broker! {
    repeats_and_toxics_apply => repeat_and_toxics();
    a_message_survives_a_restart => broker_restart();
}
