//! A replica that is a container, in a run that is not sealed. As in a pod, it shares its network with a Toxiproxy, so its
//! servers are on loopback at their usual ports, under all their aliases.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use collider_api::sandbox::{GATE_PORT, TOXIPROXY_PORT};
use collider_api::server::TOXIPROXY;
use collider_engine::toxiproxy::{forwards, populate, proxy_config, proxy_name};
use collider_engine::{Link, ProcessId, Program, Relay};
use collider_sandbox::PodNetwork;
use collider_sandbox::servers::toxiproxy;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::front::{Form, Relayed, Replica, part_name};
use super::sidecar::Sidecar;
use crate::containers::{Blueprint, Container, Network, Yard};
use crate::life::Runnable;
use crate::plan::Plan;
use crate::port::Port;
use crate::waits::WAY_BACK;

/// Where an engine in a virtual machine has this machine's loopback.
const OUTER_LOOPBACK: &str = "host.docker.internal";

pub struct Images {
    pub plan: Plan,
    pub image: String,
    pub relay: Relay,
    pub yard: Yard,
}

#[async_trait]
impl Form for Images {
    async fn prepare(&self, id: ProcessId, program: Program) -> Result<Replica> {
        let part = part_name(id, program);
        let (api, echo) = (Port::reserve()?, Port::reserve()?);
        let (api_address, echo_address) = (api.address(), echo.address());
        let mut toxiproxy = self.toxiproxy(&part, api_address, echo_address).await?;
        let life = self.yard.shared.life();
        (toxiproxy.start(life.clone()).await).context("cannot start Toxiproxy")?;
        let toxiproxy = Arc::new(toxiproxy);

        let (test, host) = way_back(toxiproxy.gateway().await?).await?;
        let here = test.local_addr()?;
        let relayed = Relayed::listen(&self.plan, &self.relay, id, here.ip()).await?;
        let upstream = |address: SocketAddr| format!("{host}:{}", address.port());
        let everywhere = (Ipv4Addr::UNSPECIFIED, GATE_PORT).into();
        let mut proxies = vec![proxy_config("echo", everywhere, upstream(here))];
        for (link, listen) in self.plan.links() {
            if link == Link::Broker {
                self.relay.readvertise(id, listen.port());
            }
            let relay = relayed.addresses.get(&link).copied().map(upstream);
            proxies.extend(relay.map(|relay| proxy_config(&proxy_name(&link), listen, relay)));
        }
        let ports = (api_address, vec![api, echo]);
        let front = Sidecar::configure(toxiproxy.clone(), life, ports, &proxies).await?;
        // Many engines give a container no IPv6.
        let _ = populate(api_address, &forwards(self.plan.spec())).await;

        // A consumer that could not reach the relay would be blamed for not subscribing.
        let _through = TcpStream::connect(echo_address).await?;
        timeout(WAY_BACK, test.accept()).await.ok().with_context(|| {
            format!(
                "containers cannot reach this machine at {host}, as happens with a firewall or a \
                 rootless engine; allow those connections, or give the consumer's command after \
                 --"
            )
        })??;

        let name = format!("{}-{part}", self.yard.run);
        let blueprint = self.plan.blueprint(program, &name, &self.image)?;
        let network = Network::Beside(toxiproxy);
        Ok(Replica {
            process: Box::new(self.yard.create(&part, &blueprint, network).await?),
            front: Box::new(front),
            gate: Default::default(),
            ways: Vec::new(),
            _relayed: relayed,
        })
    }
}

impl Images {
    async fn toxiproxy(&self, part: &str, api: SocketAddr, echo: SocketAddr) -> Result<Container> {
        let recipe = toxiproxy::recipe((Ipv4Addr::UNSPECIFIED, TOXIPROXY_PORT).into());
        let hosts = PodNetwork::of(self.plan.spec()).hosts.into_iter();
        let hosts = hosts.flat_map(|(ip, names)| names.into_iter().map(move |name| (name, ip)));
        let network = Network::Own {
            published: vec![(TOXIPROXY_PORT, api), (GATE_PORT, echo)],
            hosts: hosts.collect(),
        };
        let blueprint = Blueprint::of(TOXIPROXY.image, recipe);
        let part = format!("{part}-toxiproxy");
        self.yard.create(&part, &blueprint, network).await
    }
}

/// A listener on an address of this machine that containers can reach, and their name for it. That
/// is their gateway, unless the gateway is not on this machine.
async fn way_back(gateway: Option<IpAddr>) -> Result<(TcpListener, String)> {
    if let Some(gateway) = gateway
        && let Ok(listener) = TcpListener::bind((gateway, 0)).await
    {
        return Ok((listener, gateway.to_string()));
    }
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    Ok((listener, OUTER_LOOPBACK.into()))
}
