//! The front of a command in a run with no toxics: ports that can be closed and opened.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use collider_engine::{Link, Order, Relay};
use tokio::io::{self, copy};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::front::Front;
use crate::port::Port;
use crate::waits::POLL;

pub struct Ports(BTreeMap<Link, Listener>);

struct Listener {
    port: Port,
    relay: SocketAddr,
    /// It is told of a connection that cannot be taken.
    run: Relay,
    /// While it is open. The task owns the listener and every connection.
    task: Option<AbortOnDropHandle<()>>,
}

impl Ports {
    /// Leads each port to the relay's address for its link.
    pub async fn open(ways: Vec<(Link, Port, SocketAddr)>, run: &Relay) -> Result<Self> {
        let mut ports = BTreeMap::new();
        for (link, port, relay) in ways {
            let (run, task) = (run.clone(), None);
            let mut listener = Listener {
                port,
                relay,
                run,
                task,
            };
            listener.open().await?;
            ports.insert(link, listener);
        }
        Ok(Self(ports))
    }

    fn listener(&mut self, link: &Link) -> Result<&mut Listener> {
        self.0.get_mut(link).context("there is no such link")
    }
}

#[async_trait]
impl Front for Ports {
    async fn order(&mut self, order: &Order<'_>) -> Result<()> {
        match order {
            Order::Close(link) => self.listener(link)?.close().await,
            Order::Open(link) => self.listener(link)?.open().await?,
            Order::AddToxic(..) | Order::RemoveToxics => bail!("only Toxiproxy has toxics"),
            Order::Ping => {}
        }
        Ok(())
    }
}

impl Listener {
    async fn open(&mut self) -> Result<()> {
        if self.task.is_none() {
            let listener = self.port.listen().await;
            let listener =
                listener.with_context(|| format!("cannot listen on {}", self.port.address()))?;
            let task = tokio::spawn(admit(listener, self.relay, self.run.clone()));
            self.task = Some(AbortOnDropHandle::new(task));
        }
        Ok(())
    }

    async fn close(&mut self) {
        if let Some(task) = self.task.take() {
            task.abort();
            let _ = task.await;
        }
    }
}

async fn admit(listener: TcpListener, relay: SocketAddr, run: Relay) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((client, _)) => _ = connections.spawn(pass(client, relay, run.clone())),
            Err(error) => {
                run.note_failed_connection(&error);
                sleep(POLL).await;
            }
        }
        while connections.try_join_next().is_some() {}
    }
}

/// The end of either direction ends both, as it does in a pod's sidecar.
async fn pass(mut client: TcpStream, relay: SocketAddr, run: Relay) -> io::Result<u64> {
    let dialled = TcpStream::connect(relay).await;
    let mut relay = dialled.inspect_err(|error| run.note_failed_connection(error))?;
    client.set_nodelay(true)?;
    relay.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_relay, mut to_relay)) =
        (client.split(), relay.split());
    tokio::select! {
        ended = copy(&mut from_client, &mut to_relay) => ended,
        ended = copy(&mut from_relay, &mut to_client) => ended,
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_closed_listener_ends_its_connections_and_refuses_more_until_it_opens() {
        let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = Port::reserve().unwrap();
        let address = port.address();
        let ways = vec![(Link::Broker, port, relay.local_addr().unwrap())];
        let spec = collider_api::ExperimentSpec::default();
        let run = collider_engine::Shard::new(collider_engine::Assignment {
            authority: None,
            logins: collider_sandbox::Logins::of(&spec, |_| String::new()),
            secrets: Vec::new(),
            init_sql: Vec::new(),
            spec: collider_api::ExperimentSpec {
                messages: vec![Default::default()],
                ..spec
            },
        });
        let mut ports = Ports::open(ways, &run.relay()).await.unwrap();
        let twice = async {
            for _ in 0..2 {
                let mut client = TcpStream::connect(address).await.unwrap();
                let (mut behind, _) = relay.accept().await.unwrap();
                behind.write_u8(7).await.unwrap();
                assert_eq!(client.read_u8().await.unwrap(), 7);

                ports.order(&Order::Close(Link::Broker)).await.unwrap();
                assert!(client.read_u8().await.is_err());
                let refusal = TcpStream::connect(address).await.unwrap_err();
                assert_eq!(refusal.kind(), io::ErrorKind::ConnectionRefused);
                ports.order(&Order::Open(Link::Broker)).await.unwrap();
            }
        };
        let limit = std::time::Duration::from_secs(30);
        tokio::time::timeout(limit, twice).await.unwrap();
    }
}
