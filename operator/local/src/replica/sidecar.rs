//! The front that is a Toxiproxy of the process's own.

use std::net::SocketAddr;

use anyhow::{Result, bail};
use async_trait::async_trait;
use collider_engine::{Order, toxiproxy};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::front::Front;
use crate::life::Life;
use crate::port::Port;
use crate::waits::{POLL, TOXIPROXY_START};

pub struct Sidecar {
    api: SocketAddr,
    life: Life,
    /// The Toxiproxy itself, and its ports.
    _kept: (Box<dyn Send + Sync>, Vec<Port>),
}

impl Sidecar {
    /// Waits for a Toxiproxy that has been started, and gives it its proxies.
    pub async fn configure(
        toxiproxy: impl Send + Sync + 'static,
        life: Life,
        (api, ports): (SocketAddr, Vec<Port>),
        proxies: &[Value],
    ) -> Result<Self> {
        let sidecar = Self {
            api,
            life,
            _kept: (Box::new(toxiproxy), ports),
        };
        let deadline = Instant::now() + TOXIPROXY_START;
        while let Err(error) = toxiproxy::send(api, &Order::Ping).await {
            match sidecar.failure() {
                Some(failure) => bail!("{failure}"),
                None if Instant::now() >= deadline => {
                    bail!("Toxiproxy does not answer at {api}: {error:#}")
                }
                None => sleep(POLL).await,
            }
        }
        toxiproxy::populate(api, proxies).await?;
        Ok(sidecar)
    }
}

#[async_trait]
impl Front for Sidecar {
    async fn order(&mut self, order: &Order<'_>) -> Result<()> {
        toxiproxy::send(self.api, order).await
    }

    fn failure(&self) -> Option<String> {
        let how = self.life.exit()?.how;
        let last = self.life.log().pop().map(|line| format!(": {line}"));
        let last = last.unwrap_or_default();
        Some(format!("a replica's Toxiproxy {how}{last}"))
    }
}
