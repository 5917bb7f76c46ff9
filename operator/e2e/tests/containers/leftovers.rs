//! However a run ends, no container is left. The harness checks that as the plugin ends.

use anyhow::{Result, ensure};
use collider_e2e::Local;
use collider_e2e::catalogue::Stop::{CtrlC, Kill};
use collider_e2e::catalogue::*;

use crate::has_containers;

/// What the harness later finds gone, it sees while the run is alive.
async fn mid_run(local: &Local, stop: Stop) -> Result<()> {
    let experiment = small(SOUND).set("faults", endless());
    let mut running = local.invoke(&experiment).without_programs().start().await?;
    running.says(MID_RUN).await?;
    has_containers(&mut running, &["nats", "postgres", "consumer-rust"]).await?;
    let remains = running.remains().await?;
    ensure!(
        remains.iter().any(|part| part.contains("container")),
        "the harness sees only {remains:?}"
    );
    for ports in running.containers("Ports").await? {
        let mut published = ports.split(", ").filter(|port| port.contains("->"));
        ensure!(
            published.all(|port| port.starts_with("127.")),
            "{ports} reaches beyond loopback"
        );
    }
    stop.ends(running).await
}

/// The signal comes as soon as there is a container, while others are being made.
async fn starting(local: &Local, stop: Stop) -> Result<()> {
    let invocation = local.invoke(&small("never-subscribes"));
    let mut running = invocation.without_programs().start().await?;
    has_containers(&mut running, &[""]).await?;
    stop.ends(running).await
}

cases! {
    ctrl_c => mid_run(CtrlC);
    sigkill => mid_run(Kill);
    ctrl_c_while_starting => starting(CtrlC);
    sigkill_while_starting => starting(Kill);
}
