//! The model checker beside TLC: one process and one thread for each configuration, on both sides.

#[allow(dead_code, reason = "the model's tests use the rest")]
#[path = "../../../model/tests/support/mod.rs"]
mod tlc;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use collider_e2e::command;
use collider_model::{Broker, Config, Mode};
use serde_json::Value;

use crate::table::{Table, Target};

const MODES: [Mode; 4] = [
    Mode::AtLeastOnce,
    Mode::Idempotent,
    Mode::AsyncAck,
    Mode::PulseCoupled,
];

struct Timing {
    states: u64,
    ours: Duration,
    tlc: Duration,
}

pub async fn measure(table: &mut Table) -> Result<()> {
    let mut timings = Vec::new();
    for (broker, mode) in MODES.into_iter().flat_map(|m| Broker::ALL.map(|b| (b, m))) {
        for (messages, workers) in (1..=3).flat_map(|m| (1..=3).map(move |w| (m, w))) {
            let config = Config::new(broker, mode, messages, workers);
            timings.push(compare(&config).await?);
        }
    }
    let ours = timings.iter().map(|timing| timing.ours).sum();
    let tlc = timings.iter().map(|timing| timing.tlc).sum();
    let measure = format!("The model's {} configurations", timings.len());
    table.faster(&measure, ours, ("TLC", tlc), Target::AtLeast(10.0));

    // Here the start of Java counts least.
    let largest = timings.iter().max_by_key(|timing| timing.states);
    let Timing { states, ours, tlc } = largest.context("there is no configuration")?;
    let measure = format!("The largest, of {states} states");
    table.faster(&measure, *ours, ("TLC", *tlc), Target::None);
    Ok(())
}

async fn compare(config: &Config) -> Result<Timing> {
    let line = format!(
        "kubectl-collider predict --broker {} --mode {} --messages {} --workers {} -o json",
        config.broker, config.mode, config.messages, config.workers
    );
    let began = Instant::now();
    let report = command(&line, "").await?;
    let ours = began.elapsed();

    let began = Instant::now();
    let findings = tlc::Specification::new().and_then(|spec| spec.check(config, 1));
    let tlc = began.elapsed();
    let states = findings.map_err(|error| anyhow!("{error}"))?.states;
    let report: Value = serde_json::from_str(&report)?;
    ensure!(report["states"] == states, "TLC disagrees on {config:?}");
    Ok(Timing { states, ours, tlc })
}
