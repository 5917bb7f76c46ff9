//! Moves bytes between sockets, as the relay's state directs.

use std::io;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use collider_wire::{ConnectionId, Direction, Handling, MAX_FRAME, ProcessId};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::consume_budget;
use tokio::time::{sleep, timeout};

use super::Relay;
use super::state::{Link, Next};

const READ_SIZE: usize = 16 << 10;
/// How long a server gets to act on what it has been sent, and close.
const FAREWELL: Duration = Duration::from_secs(2);
/// The pause before each delivery of a message that the consumer spins on.
const BRAKE: Duration = Duration::from_millis(100);

/// Relays the connections that one process makes on one link.
pub async fn listen(listener: TcpListener, relay: Relay, process: ProcessId, link: Link) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => {
                tokio::spawn(serve(client, relay.clone(), process, link.clone()));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(BRAKE).await;
            }
        }
    }
}

async fn serve(client: TcpStream, relay: Relay, process: ProcessId, link: Link) {
    let Some((id, address, cut)) = relay.update(|state| state.handle_open(process, &link)) else {
        return;
    };
    let mut up = Pump::new(&relay, id, Direction::ToServer);
    let mut down = Pump::new(&relay, id, Direction::ToClient);
    if let Some(Ok(mut server)) = cut.run_until_cancelled(TcpStream::connect(address)).await {
        let _ = (client.set_nodelay(true), server.set_nodelay(true));
        tokio::select! {
            _ = up.run(&client, &server) => {}
            _ = down.run(&server, &client) => {}
            () = cut.cancelled() => {}
        }
        relay.update(|state| state.cut(id));
        // Frames that the history has as sent must arrive. And only the server's own close shows
        // that it has acted on them, and has let go of this client's locks and messages.
        let farewell = async {
            flush(&mut up.unsent, &server).await?;
            server.shutdown().await?;
            down.overhear(&server).await
        };
        let _ = timeout(FAREWELL, farewell).await;
        let _ = timeout(FAREWELL, flush(&mut down.unsent, &client)).await;
    }
    if relay.update(|state| state.handle_server_close(id)) {
        tokio::select! {
            _ = up.overhear(&client) => {}
            () = relay.until(|state| !state.is_isolated(id)) => {}
        }
    }
    relay.update(|state| state.handle_close(id));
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
        }
    }

    async fn run(&mut self, from: &TcpStream, to: &TcpStream) -> io::Result<()> {
        let (relay, id, direction) = (self.relay, self.id, self.direction);
        loop {
            // A peer that never pauses must not starve the other connections, or the deadlines.
            consume_budget().await;
            let next = match self.unread.is_empty() {
                true => Next::Read,
                false => relay.update(|state| state.handle_bytes(id, direction, &self.unread)),
            };
            let (frame, handling) = match next {
                Next::Stop => return Ok(()),
                Next::Read => {
                    flush(&mut self.unsent, to).await?;
                    self.fill(from).await?;
                    continue;
                }
                Next::Thaw => {
                    flush(&mut self.unsent, to).await?;
                    relay.until(|state| !state.is_frozen(id)).await;
                    continue;
                }
                Next::Skip(len) => {
                    self.take(len);
                    continue;
                }
                Next::Send(len, handling) => (self.take(len), handling),
                Next::Hold {
                    len,
                    handling,
                    slowly,
                } => {
                    let frame = self.take(len);
                    flush(&mut self.unsent, to).await?;
                    if slowly {
                        sleep(BRAKE).await;
                    }
                    relay.until(|state| state.try_release(id, direction)).await;
                    (frame, handling)
                }
            };
            match handling {
                Handling::Forward => self.unsent.extend_from_slice(&frame),
                Handling::Replace(bytes) => self.unsent.extend_from_slice(&bytes),
                Handling::Answer(bytes) => flush(&mut BytesMut::from(&bytes[..]), from).await?,
            }
        }
    }

    /// Reads on to the end without passing anything.
    async fn overhear(&mut self, from: &TcpStream) -> io::Result<()> {
        let (relay, id, direction) = (self.relay, self.id, self.direction);
        loop {
            while let Some(len) = relay.update(|s| s.handle_unheard(id, direction, &self.unread)) {
                self.take(len);
                consume_budget().await;
            }
            consume_budget().await;
            self.fill(from).await?;
        }
    }

    fn take(&mut self, len: usize) -> BytesMut {
        self.unread.split_to(len.min(self.unread.len()))
    }

    async fn fill(&mut self, from: &TcpStream) -> io::Result<()> {
        if self.unread.len() > MAX_FRAME + READ_SIZE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A connection that once carried a large frame does not keep the room for it.
        if self.large && self.unread.is_empty() {
            (self.unread, self.unsent) = (BytesMut::new(), self.unsent.as_ref().into());
        }
        self.large = self.unread.len() > 4 * READ_SIZE || (self.large && !self.unread.is_empty());
        loop {
            from.readable().await?;
            self.unread.reserve(READ_SIZE);
            match from.try_read_buf(&mut self.unread) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(_) => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
    }
}

async fn flush(unsent: &mut BytesMut, to: &TcpStream) -> io::Result<()> {
    while !unsent.is_empty() {
        to.writable().await?;
        match to.try_write(unsent) {
            Ok(written) => unsent.advance(written),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
