//! The least of a relay: it passes frames through a dialect, and can have one of them fail.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_wire::Direction::{self, ToClient, ToServer};
use collider_wire::{ConnectionId, Dialect, Event, Frame, Handling, ProcessId, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;

#[derive(Clone)]
pub struct Pump {
    /// Where clients connect.
    pub port: u16,
    state: Arc<Mutex<State>>,
}

struct State {
    dialect: Box<dyn Dialect>,
    /// The word of the error to play, and how many offers of it pass first.
    armed: Option<(&'static str, usize)>,
}

impl Pump {
    pub async fn start(dialect: impl Dialect + 'static, server: u16) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (dialect, armed) = (Box::new(dialect), None);
        let pump = Self {
            port: listener.local_addr()?.port(),
            state: Arc::new(Mutex::new(State { dialect, armed })),
        };
        let (own, server) = (pump.clone(), SocketAddr::from(([127, 0, 0, 1], server)));
        tokio::spawn(async move {
            for id in (0..).map(ConnectionId) {
                let Ok((client, _)) = listener.accept().await else {
                    return;
                };
                let pump = own.clone();
                tokio::spawn(async move {
                    if let Err(error) = pump.carry(id, client, server).await {
                        eprintln!("a connection has ended: {error:#}");
                    }
                });
            }
        });
        Ok(pump)
    }

    /// The next frame that offers this error gets it.
    pub async fn arm(&self, word: &'static str) {
        self.arm_after(word, 0).await;
    }

    pub async fn arm_after(&self, word: &'static str, passing: usize) {
        self.state.lock().await.armed = Some((word, passing));
    }

    pub async fn has_fired(&self) -> bool {
        self.state.lock().await.armed.is_none()
    }

    async fn carry(&self, id: ConnectionId, client: TcpStream, address: SocketAddr) -> Result<()> {
        let server = TcpStream::connect(address).await?;
        server.set_nodelay(true).and(client.set_nodelay(true))?;
        let mut state = self.state.lock().await;
        state.dialect.handle_open(id, ProcessId(0));
        state.dialect.readvertise(id, address, self.port);
        drop(state);
        let (mut client, mut server, mut up, mut down) = (client, server, Vec::new(), Vec::new());
        loop {
            let (read, direction, unread, from, to) = tokio::select! {
                read = client.read_buf(&mut up) => (read?, ToServer, &mut up, &mut client, &mut server),
                read = server.read_buf(&mut down) => (read?, ToClient, &mut down, &mut server, &mut client),
            };
            if read == 0 {
                return Ok(());
            }
            while let Some(frame) = self.next(id, direction, unread).await? {
                let own = Vec::from_iter(unread.drain(..frame.len));
                match frame.handling {
                    Handling::Forward => to.write_all(&own).await?,
                    Handling::Replace(bytes) => to.write_all(&bytes).await?,
                    Handling::Answer(bytes) => from.write_all(&bytes).await?,
                }
            }
        }
    }

    async fn next(
        &self,
        id: ConnectionId,
        direction: Direction,
        unread: &[u8],
    ) -> Result<Option<Frame>> {
        let State { dialect, armed } = &mut *self.state.lock().await;
        let Some(frame) = dialect.handle_bytes(id, direction, unread)? else {
            return Ok(None);
        };
        let mut offered = frame.events.iter().flat_map(|event| match event {
            Event::Request(Request { errors, .. }) | Event::Publish { errors, .. } => *errors,
            _ => &[],
        });
        let error = offered.find(|error| armed.is_some_and(|(word, _)| word == error.word));
        match (error, &mut *armed) {
            (Some(_), Some((_, passing @ 1..))) => *passing -= 1,
            (Some(error), _) => {
                *armed = None;
                let failed = dialect.fail(id, &unread[..frame.len], *error);
                return failed
                    .context("the dialect does not play what it offers")
                    .map(Some);
            }
            (None, _) => {}
        }
        Ok(Some(frame))
    }
}
