//! Stands in for the hosts that the spec does not list. The runner is the name server of the consumer's
//! pods, gives its own address for every name, and listens on the usual ports.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_engine::unlisted::{self, Lookup, MAIL_PORTS, OTHER_PORTS, answer_lookup};
use collider_engine::{ProcessId, Relay};
use collider_history::DialResult;
use k8s_openapi::api::core::v1::{Pod, PodDNSConfig};
use parking_lot::Mutex;
use tokio::net::{TcpListener, UdpSocket};
use tokio::time::{sleep, timeout};

use crate::pods::Pods;
use crate::waits::{KUBELET_LAG, RECONNECT};

const WEB_PORTS: [u16; 13] = [
    80, 443, 3000, 4318, 4566, 5000, 8000, 8080, 8081, 8126, 8443, 9000, 9200,
];

#[derive(Clone)]
pub struct Unlisted {
    ip: IpAddr,
    relay: Relay,
    pods: Pods,
    /// Each process's pod, and the last name that it has looked up.
    callers: Arc<Mutex<BTreeMap<ProcessId, (String, String)>>>,
}

impl Unlisted {
    pub async fn listen(ip: IpAddr, relay: Relay, pods: Pods) -> Result<Self> {
        let callers = Arc::default();
        let this = Self {
            ip,
            relay,
            pods,
            callers,
        };
        let socket = UdpSocket::bind((ip, 53)).await;
        tokio::spawn(
            this.clone()
                .answer_lookups(socket.context("cannot listen for lookups")?),
        );
        for &port in WEB_PORTS.iter().chain(&MAIL_PORTS).chain(&OTHER_PORTS) {
            let listener = TcpListener::bind((ip, port)).await;
            tokio::spawn(this.clone().accept(
                listener.with_context(|| format!("cannot listen on {port}"))?,
                port,
            ));
        }
        Ok(this)
    }

    /// Has a process's pod, which is yet to be created, turn to the runner.
    pub fn add(&self, process: ProcessId, pod: &mut Pod) {
        let name = pod.metadata.name.clone().unwrap_or_default();
        self.callers
            .lock()
            .insert(process, (name, self.ip.to_string()));
        pod.spec.get_or_insert_default().dns_config = Some(PodDNSConfig {
            nameservers: Some(vec![self.ip.to_string()]),
            ..PodDNSConfig::default()
        });
    }

    /// The latest process with this address. A pod can run before the kubelet has told of that.
    async fn process_at(&mut self, caller: SocketAddr) -> Option<ProcessId> {
        let found = async {
            loop {
                let is_there = |(_, (pod, _)): &(&ProcessId, &(String, String))| {
                    let state = self.pods.state(pod);
                    state.ip == Some(caller.ip()) && !state.gone
                };
                let process = self
                    .callers
                    .lock()
                    .iter()
                    .rfind(is_there)
                    .map(|(id, _)| *id);
                match process {
                    Some(process) => return process,
                    None => self.pods.changed().await,
                }
            }
        };
        timeout(KUBELET_LAG, found).await.ok()
    }

    async fn answer_lookups(self, socket: UdpSocket) {
        let (socket, mut bytes) = (Arc::new(socket), [0; 1500]);
        loop {
            let Ok((length, caller)) = socket.recv_from(&mut bytes).await else {
                sleep(RECONNECT).await;
                continue;
            };
            let (mut this, socket, query) =
                (self.clone(), socket.clone(), bytes[..length].to_vec());
            tokio::spawn(async move {
                let process = this.process_at(caller).await?;
                let reply = answer_lookup(&query, |lookup| this.resolve(process, lookup))?;
                socket.send_to(&reply, caller).await.ok()
            });
        }
    }

    fn resolve(&self, process: ProcessId, lookup: Lookup) -> Option<IpAddr> {
        (self.relay).record_dial(process, (&lookup.name, None), DialResult::LookedUp);
        self.callers.lock().get_mut(&process)?.1 = lookup.name;
        lookup.is_for_address.then_some(self.ip)
    }

    async fn accept(self, listener: TcpListener, port: u16) {
        loop {
            let Ok((client, caller)) = listener.accept().await else {
                sleep(RECONNECT).await;
                continue;
            };
            let mut this = self.clone();
            tokio::spawn(async move {
                let process = this.process_at(caller).await?;
                // HTTP and TLS name their host themselves. For the rest, this is the best guess.
                let host = this.callers.lock().get(&process)?.1.clone();
                unlisted::admit(client, this.relay, process, host, port).await;
                Some(())
            });
        }
    }
}
