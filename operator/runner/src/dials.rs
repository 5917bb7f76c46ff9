//! Takes what one pod's watcher reports, and records the attempts that are the consumer's own.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use collider_api::Reason;
use collider_api::sandbox::{RunnerConfig, WATCHER_CONTAINER};
use collider_engine::{Link, ProcessId, Relay};
use collider_history::Finding;
use k8s_openapi::api::core::v1::{Container, Pod};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use crate::pods::Pods;
use crate::watcher::{Attempt, BLIND};

/// The pod's watcher, if it has one.
pub fn watcher_of(pod: &mut Pod) -> Option<&mut Container> {
    let mut sidecars = pod.spec.as_mut()?.init_containers.iter_mut().flatten();
    sidecars.find(|one| one.name == WATCHER_CONTAINER)
}

#[derive(Clone)]
pub struct Dials {
    process: ProcessId,
    relay: Relay,
    pods: Pods,
    runner: IpAddr,
    database_pod: String,
    links: Vec<SocketAddr>,
    has_closed_a_link: Arc<AtomicBool>,
}

/// What the run itself has to do with a pod's failed connections.
struct Known<'a> {
    /// The runner, which records a lookup itself, and the database, which the check of the isolation dials.
    pods: &'a [IpAddr],
    /// Where Toxiproxy listens, unless a fault has closed the link.
    links: &'a [SocketAddr],
    /// Whether a fault has ever done that in this pod.
    has_closed_a_link: bool,
}

impl Known<'_> {
    /// The host and the port to record, if the attempt counts.
    fn unlisted(&self, peer: SocketAddr) -> Option<(String, Option<u16>)> {
        let ip = match peer.ip() {
            IpAddr::V6(Ipv6Addr::LOCALHOST) => Ipv4Addr::LOCALHOST.into(),
            ip => ip,
        };
        let port = Some(peer.port()).filter(|port| *port != 0);
        let may_be = |link: &SocketAddr| {
            link.ip() == ip && port.map_or(self.has_closed_a_link, |port| port == link.port())
        };
        let host = match ip == Ipv4Addr::LOCALHOST {
            true => "localhost".into(),
            false => ip.to_string(),
        };
        (!self.pods.contains(&ip) && !self.links.iter().any(may_be)).then_some((host, port))
    }
}

impl Dials {
    pub fn new(
        process: ProcessId,
        config: &RunnerConfig,
        runner: IpAddr,
        relay: Relay,
        pods: Pods,
    ) -> Self {
        let links = Link::all(&config.spec).into_iter();
        Self {
            process,
            relay,
            pods,
            runner,
            database_pod: config.database_pod.clone(),
            links: links.map(|(_, listen)| listen).collect(),
            has_closed_a_link: Arc::default(),
        }
    }

    /// Call it before a fault closes one of the pod's links.
    pub fn note_closed_link(&self) {
        self.has_closed_a_link.store(true, Ordering::Relaxed);
    }

    /// Waits until the watcher is ready, and from then on runs `gate` too. So no consumer starts unwatched.
    pub async fn serve(self, listener: TcpListener, gate: impl Future<Output = ()>) {
        let greeting = async {
            let mut lines = BufReader::new(listener.accept().await?.0).lines();
            let first = lines.next_line().await?;
            anyhow::Ok((first, lines))
        };
        let mut lines = match greeting.await {
            Ok((Some(first), lines)) => {
                if first == BLIND {
                    self.relay.unseal();
                }
                lines
            }
            // Its pod has gone, or it has restarted. The host sees either.
            Ok((None, _)) => return,
            Err(error) => {
                let text = format!("cannot hear the watcher of a consumer's pod: {error:#}");
                return self.relay.fail(Finding::new(Reason::SandboxFailed, text));
            }
        };
        let reports = async {
            while let Ok(Some(line)) = lines.next_line().await {
                if let Some(attempt) = Attempt::parse(&line) {
                    self.record(attempt);
                }
            }
        };
        tokio::join!(gate, reports);
    }

    fn record(&self, attempt: Attempt) {
        let database = self.pods.state(&self.database_pod).ip;
        let known = Known {
            pods: &Vec::from_iter(database.into_iter().chain([self.runner])),
            links: &self.links,
            has_closed_a_link: self.has_closed_a_link.load(Ordering::Relaxed),
        };
        if let Some((host, port)) = known.unlisted(attempt.peer) {
            (self.relay).record_past_refusal(self.process, (&host, port), attempt.age);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_run_has_refused_itself_does_not_count() {
        for (peer, has_closed_a_link, expected) in [
            ("127.0.0.1:5432", true, None),
            ("[::1]:5432", true, None),
            ("127.0.0.1:0", true, None),
            ("10.0.0.2:7000", false, None),
            ("127.0.0.1:0", false, Some(("localhost", None))),
            ("[::1]:6379", true, Some(("localhost", Some(6379)))),
            ("192.0.2.1:5432", true, Some(("192.0.2.1", Some(5432)))),
            ("192.0.2.1:0", true, Some(("192.0.2.1", None))),
        ] {
            let known = Known {
                pods: &[[10, 0, 0, 2].into()],
                links: &[([127, 0, 0, 1], 5432).into()],
                has_closed_a_link,
            };
            let found = known.unlisted(peer.parse().unwrap());
            let found = found.as_ref().map(|(host, port)| (&host[..], *port));
            assert_eq!(found, expected, "{peer}");
        }
    }
}
