//! Restarts the broker, and looks for the signs that it did.

use anyhow::Result;
use collider_history::Observation;
use tokio::time::Instant;

use super::provision::connect_broker;
use super::supervisor::Supervisor;
use crate::waits::HOST_LAG;

/// Returns once the broker answers again. No connection outlives a real restart.
pub async fn restart_broker(supervisor: &mut Supervisor<'_>) -> Result<()> {
    let relay = supervisor.relay.clone();
    let before = relay.free_broker_connections();
    let deadline = Instant::now() + supervisor.waits().startup;
    supervisor.replicas.host.restart_broker(deadline).await?;
    connect_broker(supervisor, deadline).await?;
    let all_closed = || {
        let open = relay.free_broker_connections();
        !before.iter().any(|connection| open.contains(connection))
    };
    if supervisor.wait(HOST_LAG, all_closed).await? {
        relay.observe(Observation::BrokerRestarted);
    }
    Ok(())
}
