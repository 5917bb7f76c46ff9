//! One consumer pod, with relay ports of its own so that its traffic needs no other name.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::Result;
use collider_resources::sandbox::{Brief, GATE_PORT, PROXIES_ANNOTATION};
use collider_wire::ProcessId;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use super::gate::Gate;
use super::pods::Pods;
use super::toxiproxy::{proxy_config, proxy_name};
use crate::relay::{self, Link, Relay};

pub struct Process {
    pub id: ProcessId,
    pub pod: String,
    pub gate: Gate,
    /// When it was let start.
    pub started: Instant,
    /// Whether it has ever been ready for a message.
    pub was_ready: bool,
    /// Whether the runner has asked Kubernetes to stop it.
    pub terminating: bool,
    listeners: JoinSet<()>,
}

impl Process {
    /// Creates the pod. Its consumer waits for [`Process::start`].
    pub async fn prepare(
        id: ProcessId,
        template: &Pod,
        (brief, runner_ip): (&Brief, IpAddr),
        relay: &Relay,
        pods: &Pods,
    ) -> Result<Self> {
        let mut listeners = JoinSet::new();
        let mut proxies = Vec::new();
        for (link, listen) in links(brief) {
            let listener = TcpListener::bind((runner_ip, 0)).await?;
            proxies.push(proxy_config(
                &proxy_name(&link),
                listen,
                listener.local_addr()?,
            ));
            listeners.spawn(relay::listen(listener, relay.clone(), id, link));
        }
        let (gate, listener) = (Gate::default(), TcpListener::bind((runner_ip, 0)).await?);
        let everywhere: IpAddr = match runner_ip {
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        proxies.push(proxy_config(
            "gate",
            (everywhere, GATE_PORT).into(),
            listener.local_addr()?,
        ));
        listeners.spawn(gate.clone().serve(listener));

        // A fixed name makes the call safe to repeat.
        let mut pod = template.clone();
        let name = format!(
            "{}{}",
            pod.metadata.generate_name.take().unwrap_or_default(),
            id.0
        );
        pod.metadata.name = Some(name.clone());
        pod.annotations_mut()
            .insert(PROXIES_ANNOTATION.into(), serde_json::to_string(&proxies)?);
        pods.create(&pod).await?;
        let started = Instant::now();
        Ok(Self {
            id,
            pod: name,
            gate,
            started,
            was_ready: false,
            terminating: false,
            listeners,
        })
    }

    pub fn start(&mut self) {
        self.started = Instant::now();
        self.gate.open();
    }

    /// Deletes the pod. The gate stays for the preStop hook, which would else fail with a warning.
    pub async fn remove(self, pods: &Pods) -> Result<()> {
        pods.delete(&self.pod, false).await?;
        let Self {
            gate, listeners, ..
        } = self;
        tokio::spawn(async move {
            let _ = timeout(Duration::from_secs(10), gate.stopping()).await;
            drop(listeners);
        });
        Ok(())
    }
}

/// Each link, and where the consumer finds it.
fn links(brief: &Brief) -> Vec<(Link, SocketAddr)> {
    let companions = brief.companions.iter().map(|companion| {
        (
            Link::Companion {
                name: companion.name.clone(),
                port: companion.port,
            },
            companion.listen,
        )
    });
    let servers = [
        (Link::Broker, brief.broker_listen),
        (Link::Database, brief.database_listen),
    ];
    servers.into_iter().chain(companions).collect()
}
