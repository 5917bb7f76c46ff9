//! Whether the cluster enforces the sandbox's NetworkPolicy.
//!
//! The policy lets a consumer's pod talk to the runner alone. So the pod's sidecar, which is there
//! before any of the user's code, is told to dial the database directly.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::sandbox::Confinement;
use collider_api::{Isolation, Reason};
use collider_engine::toxiproxy::{populate, proxy_config, switch};
use collider_history::Finding;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use crate::waits::{DROPPED, ISOLATION_POLL, KUBELET_LAG, POLICY_LAG};

const PROXY: &str = "isolation";
/// PostgreSQL's request for TLS, which it answers with one byte and needs no login for.
const GREETING: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

/// Waits until both ends are up, and tries the route. `route` fails if a part of the sandbox has,
/// and gives nothing while an end has no address.
pub async fn check(
    confinement: Confinement,
    deadline: Instant,
    route: impl Fn() -> Result<Option<Route>, Finding>,
) -> Result<Option<Isolation>, Finding> {
    let patience = match confinement {
        Confinement::None => return Ok(None),
        Confinement::Checked => Duration::ZERO,
        Confinement::Required => POLICY_LAG,
    };
    let mut why = "its pod has no address".to_owned();
    let mut open_since = None;
    while Instant::now() < deadline {
        if let Some(route) = route()? {
            match route.try_out().await {
                Ok(Isolation::NotEnforced)
                    if open_since.get_or_insert_with(Instant::now).elapsed() < patience => {}
                Ok(isolation) => return Ok(Some(isolation)),
                Err(error) => why = format!("{error:#}"),
            }
        }
        sleep(ISOLATION_POLL).await;
    }
    let text = format!(
        "the database or a consumer's sidecar was not ready within timeouts.startup: {why}"
    );
    let unready = Finding::new(Reason::SandboxNotReady, text);
    (open_since.map(|_| Some(Isolation::NotEnforced))).ok_or(unready)
}

/// Ends a run that must be isolated and is not.
pub fn require(confinement: Confinement, found: Option<Isolation>) -> Result<(), Finding> {
    if confinement == Confinement::Required && found != Some(Isolation::Enforced) {
        let text = format!(
            "{}. To run all the same, upgrade the chart with --set networkPolicy.required=false",
            Isolation::WARNING
        );
        return Err(Finding::new(Reason::NotIsolated, text));
    }
    Ok(())
}

/// The way from a sidecar to the database.
pub struct Route {
    /// The sidecar's API.
    pub api: SocketAddr,
    /// Where the sidecar is to listen for this check.
    pub entrance: SocketAddr,
    pub database: SocketAddr,
}

impl Route {
    /// An error means that the sidecar or the database is not up, so that silence would prove nothing.
    async fn try_out(&self) -> Result<Isolation> {
        greet(self.database).await?;
        let proxy = proxy_config(PROXY, self.entrance, self.database);
        (populate(self.api, &[proxy]).await).context("the sidecar")?;
        switch(self.api, PROXY, true).await?;
        let mut through = timeout(KUBELET_LAG, TcpStream::connect(self.entrance)).await??;
        let silence = async {
            // On a busy node, the time counts from when both ends have shown that they are awake.
            switch(self.api, PROXY, true).await?;
            greet(self.database).await?;
            sleep(DROPPED).await;
            anyhow::Ok(false)
        };
        let is_open = tokio::select! {
            answer = exchange(&mut through) => answer.is_ok(),
            silence = silence => silence?,
        };
        switch(self.api, PROXY, false).await?;
        Ok(match is_open {
            true => Isolation::NotEnforced,
            false => Isolation::Enforced,
        })
    }
}

async fn greet(database: SocketAddr) -> Result<()> {
    let greeting = async { exchange(&mut TcpStream::connect(database).await?).await };
    let answer = timeout(KUBELET_LAG, greeting)
        .await
        .context("the database is silent")?;
    answer.context("the database")
}

async fn exchange(stream: &mut TcpStream) -> std::io::Result<()> {
    stream.write_all(&GREETING).await?;
    stream.read_u8().await.map(drop)
}
