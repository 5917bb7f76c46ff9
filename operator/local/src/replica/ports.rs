//! The front of a command in a run with no toxics: ports that can be closed and opened.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use collider_engine::{Link, Order};
use tokio::net::TcpListener;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::front::Front;
use crate::port::Port;
use crate::waits::POLL;
use crate::way::Way;

pub struct Ports(BTreeMap<Link, Listener>);

struct Listener {
    port: Port,
    way: Way,
    /// While it is open: its socket, and the task that accepts on it.
    serving: Option<(Arc<TcpListener>, AbortOnDropHandle<()>)>,
}

impl Ports {
    /// Leads each port along its link's way.
    pub async fn open(ways: Vec<(Link, Port, Way)>) -> Result<Self> {
        let mut ports = BTreeMap::new();
        for (link, port, way) in ways {
            let serving = None;
            let mut listener = Listener { port, way, serving };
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
        if self.serving.is_none() {
            let listener = self.port.listen().await;
            let listener =
                listener.with_context(|| format!("cannot listen on {}", self.port.address()))?;
            self.way.open();
            let listener = Arc::new(listener);
            let task = tokio::spawn(admit(listener.clone(), self.way.clone()));
            self.serving = Some((listener, AbortOnDropHandle::new(task)));
        }
        Ok(())
    }

    async fn close(&mut self) {
        self.way.close();
        if let Some((listener, task)) = self.serving.take() {
            task.abort();
            let _ = task.await;
            // A process that another sandbox is starting has a copy of every socket until its exec,
            // and that copy would go on listening. Only Linux allows this call on a listener.
            let _ = rustix::net::shutdown(&listener, rustix::net::Shutdown::Read);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.way.close();
    }
}

async fn admit(listener: Arc<TcpListener>, way: Way) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => {
                if let Ok(passage) = way.enter().await {
                    tokio::spawn(passage.carry(client));
                }
            }
            Err(error) => {
                (way.report)(&error);
                sleep(POLL).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    use super::*;

    #[tokio::test]
    async fn a_closed_listener_ends_its_connections_and_refuses_more_until_it_opens() {
        let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = Port::reserve().unwrap();
        let address = port.address();
        let ways = vec![(
            Link::Broker,
            port,
            Way::new(relay.local_addr().unwrap(), |_| ()),
        )];
        let mut ports = Ports::open(ways).await.unwrap();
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

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_copy_of_the_socket_in_a_new_process_does_not_keep_the_port() {
        use std::os::fd::AsFd;

        let port = Port::reserve().unwrap();
        let way = Way::new(port.address(), |_| ());
        let mut ports = Ports::open(vec![(Link::Broker, port, way)]).await.unwrap();
        let (socket, _) = ports.0[&Link::Broker].serving.as_ref().unwrap();
        let _inherited = socket.as_fd().try_clone_to_owned().unwrap();
        ports.order(&Order::Close(Link::Broker)).await.unwrap();
        ports.order(&Order::Open(Link::Broker)).await.unwrap();
    }
}
