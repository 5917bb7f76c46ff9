//! A run keeps to loopback, and to ports of its own.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Running, on_each_broker};
use serde_json::json;

use crate::leftovers::server;

const HITS: usize = 10;

/// The experiments have one name. Neither consumer starts before the other, so the runs overlap.
async fn side_by_side(local: &Local, broker: BrokerKind) -> Result<()> {
    let experiment = |own: &str, other: &str| {
        let script = format!(
            "touch {own}; until [ -e {other} ]; do sleep 0.1; done; exec reference-consumer {own}"
        );
        Experiment::reference(broker, "")
            .set("consumer.command", json!(["sh", "-c", script]))
            .hits(lost_ack(), HITS)
    };
    let (sound, faulty) = (experiment(SOUND, FAULTY), experiment(FAULTY, SOUND));
    let (sound, faulty) = tokio::try_join!(local.run(&sound), local.run(&faulty))?;
    ensure!(
        sound.name != faulty.name,
        "both runs are named {}",
        sound.name
    );
    GUARDED.check(&sound, HITS)?;
    UNGUARDED.check(&faulty, HITS)
}

/// The toxic brings Toxiproxy into the run.
async fn loopback(local: &Local, broker: BrokerKind) -> Result<()> {
    let mut faults = endless();
    faults[0]["toxics"] = json!([{"type": "latency", "attributes": {"latency": 10}}]);
    let experiment = Experiment::reference(broker, SOUND).set("faults", faults);
    let mut running = local.invoke(&experiment).start().await?;
    running.says(MID_RUN).await?;
    let of_every_part = async |run: &Running| {
        let listeners = run.footprint().listeners().await?;
        for part in ["collider", "postgres", "toxiproxy", server(broker)] {
            let listens = listeners.iter().any(|(name, _)| name.starts_with(part));
            ensure!(listens, "{part} is not among {listeners:?}");
        }
        Ok(listeners)
    };
    for (name, address) in running.until(of_every_part).await? {
        let private = address
            .parse()
            .is_ok_and(|bound: SocketAddr| bound.ip().to_canonical().is_loopback());
        ensure!(private, "{name} listens on {address}");
    }
    Stop::CtrlC.ends(running).await
}

on_each_broker! {
    two_runs_get_their_own_verdicts => side_by_side();
    nothing_listens_beyond_loopback => loopback();
}
