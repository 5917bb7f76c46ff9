//! Moves bytes between sockets, as the relay's state directs.

use std::io;
use std::net::SocketAddr;

use bytes::BytesMut;
use collider_wire::{ConnectionId, Direction, Handling, MAX_FRAME, ProcessId};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::consume_budget;
use tokio::time::{sleep, timeout};

use super::frames::Next;
use super::shared::Relay;
use super::socket::{Socket, Stream};
use super::state::State;
use super::tls::{Start, Trust, is_hello};
use crate::host::Ends;
use crate::link::Link;
use crate::waits::{BRAKE, FAREWELL, POLL};

const READ_SIZE: usize = 16 << 10;

/// Relays the connections that one process makes on one link.
pub async fn listen(listener: TcpListener, relay: Relay, process: ProcessId, link: Link) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => {
                let _ = client.set_nodelay(true);
                let ends = Ends::of_accepted(&client);
                tokio::spawn(serve(client, ends, relay.clone(), process, link.clone()));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                relay.note_failed_connection(&error);
                sleep(BRAKE).await;
            }
        }
    }
}

/// Relays one connection, to its link's stub or server.
pub async fn serve(
    client: impl Stream + 'static,
    ends: Option<Ends>,
    relay: Relay,
    process: ProcessId,
    link: Link,
) {
    let stub = relay.read(|state| state.stubs.get(&link).cloned());
    let stub = stub.map(|stub| (stub, relay.clone()));
    let dial = async |address| -> io::Result<Box<dyn Stream>> {
        if let Some((stub, relay)) = stub {
            return Ok(Box::new(crate::stub::connect(stub, relay)) as Box<dyn Stream>);
        }
        let server = TcpStream::connect(address).await?;
        let _ = server.set_nodelay(true);
        Ok(Box::new(server))
    };
    carry(client, ends, relay, process, link, dial).await
}

/// Relays one connection, to the server that `dial` reaches.
pub async fn carry<S: Stream + 'static, F: Future<Output = io::Result<S>>>(
    client: impl Stream + 'static,
    ends: Option<Ends>,
    relay: Relay,
    process: ProcessId,
    link: Link,
    dial: impl FnOnce(SocketAddr) -> F,
) {
    let client = Socket::new(client);
    let opened = relay.update(|state| {
        let opened = state.handle_open(process, &link)?;
        state.connections.get_mut(&opened.0)?.ends = ends;
        Some(opened)
    });
    let Some((id, address, cut)) = opened else {
        return;
    };
    let mut up = Pump::new(&relay, id, Direction::ToServer);
    let mut down = Pump::new(&relay, id, Direction::ToClient);
    let dialled = cut.run_until_cancelled(dial(address)).await;
    if let Some(Err(error)) = &dialled {
        relay.note_failed_connection(error);
    }
    if let Some(Ok(server)) = dialled {
        let server = Socket::new(server);
        let passing = pass(&link, (&client, &mut up), (&server, &mut down));
        cut.run_until_cancelled(passing).await;
        relay.update(|state| state.cut(id));
        // Frames that the history has as sent must arrive. And only the server's own close shows
        // that it has acted on them, and has let go of this client's locks and messages.
        let farewell = async {
            server.flush(&mut up.unsent).await?;
            if let Some(goodbye) = relay.read(|state| state.goodbye(id)) {
                server.flush(&mut goodbye.request.into()).await?;
                down.overhear(&server, Some(goodbye.reply)).await?;
            }
            server.shutdown().await?;
            down.overhear(&server, None).await
        };
        let _ = timeout(FAREWELL, farewell).await;
        let _ = timeout(FAREWELL, client.flush(&mut down.unsent)).await;
    }
    if relay.update(|state| state.handle_server_close(id)) {
        tokio::select! {
            _ = up.overhear(&client, None) => {}
            () = relay.until(|state| !state.is_isolated(id)) => {}
        }
    }
    relay.update(|state| state.handle_close(id));
}

/// Passes frames both ways until either side ends, and takes a TLS handshake on the way.
async fn pass(
    link: &Link,
    (client, up): (&Socket, &mut Pump<'_>),
    (server, down): (&Socket, &mut Pump<'_>),
) {
    let relay = up.relay;
    if let Some((acceptor, start)) = relay.read(|state| state.tls.offer(link)) {
        up.awaits_hello = true;
        if start == Start::OnHello {
            tokio::select! {
                _ = up.run(client, server) => {}
                _ = down.run(server, client) => return,
            }
            if is_hello(&up.unread) != Some(true) {
                return;
            }
        }
        up.awaits_hello = false;
        let note = |trust| relay.update(|state| state.tls.note(link, trust));
        if let Err(error) = client.secure(&acceptor, up.unread.split()).await {
            relay.update(|state| state.record_distrust(up.id));
            return note(Trust::Doubtful(error.to_string()));
        }
        let why = "it sent nothing after the handshake";
        note(Trust::Doubtful(why.into()));
        tokio::select! {
            read = up.fill(client) => if read.is_ok() { note(Trust::Shown) } else { return },
            _ = down.run(server, client) => return,
        }
    }
    tokio::select! {
        _ = up.run(client, server) => {}
        _ = down.run(server, client) => {}
    }
}

/// One direction of one connection. Its buffers outlive a cancelled call.
struct Pump<'a> {
    relay: &'a Relay,
    id: ConnectionId,
    direction: Direction,
    unread: BytesMut,
    unsent: BytesMut,
    /// Whether the buffers have grown.
    large: bool,
    /// Whether [`Pump::run`] ends at the start of a TLS handshake.
    awaits_hello: bool,
}

impl<'a> Pump<'a> {
    fn new(relay: &'a Relay, id: ConnectionId, direction: Direction) -> Self {
        Self {
            relay,
            id,
            direction,
            unread: BytesMut::new(),
            unsent: BytesMut::new(),
            large: false,
            awaits_hello: false,
        }
    }

    async fn run(&mut self, from: &Socket, to: &Socket) -> io::Result<()> {
        let (relay, id, direction) = (self.relay, self.id, self.direction);
        loop {
            // A peer that never pauses must not starve the other connections, or the deadlines.
            consume_budget().await;
            let next = match (self.awaits_hello, is_hello(&self.unread)) {
                _ if self.unread.is_empty() => Next::Read,
                (true, None) => Next::Read,
                (true, Some(true)) => Next::Stop,
                _ => relay.update(|state| state.handle_bytes(id, direction, &self.unread)),
            };
            let (frame, handling) = match next {
                Next::Stop => return Ok(()),
                Next::Read => {
                    to.flush(&mut self.unsent).await?;
                    tokio::select! {
                        read = self.fill(from) => read?,
                        bytes = relay.interjection(id), if direction == Direction::ToServer => {
                            self.unsent.extend_from_slice(&bytes);
                        }
                    }
                    continue;
                }
                Next::Thaw => {
                    to.flush(&mut self.unsent).await?;
                    relay.until(|state| !state.is_frozen(id)).await;
                    continue;
                }
                Next::Skip(len) => {
                    self.take(len);
                    continue;
                }
                Next::Send(len, handling) => (self.take(len), handling),
                Next::Hold { len, slowly } => {
                    let frame = self.take(len);
                    to.flush(&mut self.unsent).await?;
                    if slowly {
                        sleep(BRAKE).await;
                    }
                    let released = || relay.once(|state| state.try_release(id, direction));
                    let handling = loop {
                        if !relay.read(State::has_turns) {
                            break released().await;
                        } else if let Ok(handling) = timeout(POLL, released()).await {
                            break handling;
                        }
                    };
                    (frame, handling)
                }
            };
            match handling {
                Handling::Forward => self.unsent.extend_from_slice(&frame),
                Handling::Replace(bytes) => self.unsent.extend_from_slice(&bytes),
                Handling::Answer(bytes) => from.flush(&mut BytesMut::from(&bytes[..])).await?,
            }
        }
    }

    /// Reads on without passing anything, to the end or to the frame that is the `last`.
    async fn overhear(&mut self, from: &Socket, last: Option<&[u8]>) -> io::Result<()> {
        let (relay, id, direction) = (self.relay, self.id, self.direction);
        loop {
            consume_budget().await;
            if let Some(last) = last.filter(|last| self.unread.starts_with(last)) {
                self.take(last.len());
                return Ok(());
            }
            match relay.update(|state| state.handle_unheard(id, direction, &self.unread)) {
                Some(len) => drop(self.take(len)),
                None => self.fill(from).await?,
            }
        }
    }

    fn take(&mut self, len: usize) -> BytesMut {
        self.unread.split_to(len.min(self.unread.len()))
    }

    async fn fill(&mut self, from: &Socket) -> io::Result<()> {
        if self.unread.len() > MAX_FRAME + READ_SIZE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A connection that once carried a large frame does not keep the room for it.
        if self.large && self.unread.is_empty() {
            (self.unread, self.unsent) = (BytesMut::new(), self.unsent.as_ref().into());
        }
        self.large = self.unread.len() > 4 * READ_SIZE || (self.large && !self.unread.is_empty());
        self.unread.reserve(READ_SIZE);
        from.read(&mut self.unread).await
    }
}
