//! Broker and database bytes in, events out. Nothing here touches a socket or a clock.
//!
//! Each protocol is one [`Dialect`]. The relay hands it the bytes of every connection of one
//! link, and gets them back cut into [`Frame`]s: the units that it may forward, hold or drop.

// Its items are public only for the other crates of this workspace.
#![doc(hidden)]

pub mod amqp;
mod event;
pub mod http;
pub mod kafka;
mod label;
mod missing;
pub mod mysql;
pub mod nats;
pub mod opaque;
pub mod postgres;
pub mod redis;
pub mod smtp;
pub mod sql;
pub mod sqs;

use std::net::SocketAddr;

pub use event::*;
pub use missing::Missing;

/// No frame is longer than this, which bounds what the relay buffers for one connection.
pub const MAX_FRAME: usize = 16 << 20;
/// How much is kept of a mail, and of what is sent to a companion.
pub const MAX_KEPT: usize = 1 << 20;
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 0x16;

/// One TCP connection through the relay. Never reused within a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId(pub u64);

/// One life of one consumer replica. A replacement is a new process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProcessId(pub u32);

/// Which way bytes travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the consumer to the broker, the database or a companion.
    ToServer,
    /// Back to the consumer.
    ToClient,
}

/// The first whole unit of a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// How many bytes of the buffer it takes. Never zero.
    pub len: usize,
    /// What it means. Empty for most frames.
    pub events: Vec<Event>,
    /// What to pass on.
    pub handling: Handling,
}

impl Frame {
    fn forward(len: usize, events: Vec<Event>) -> Self {
        Self {
            len,
            events,
            handling: Handling::Forward,
        }
    }

    /// The server gets `other` in the place of the frame, or the client does if it is a reply.
    fn replace(frame: &[u8], other: Vec<u8>) -> Self {
        Self {
            handling: Handling::Replace(other),
            ..Self::forward(frame.len(), Vec::new())
        }
    }

    /// The server hears nothing of the frame.
    fn answer(frame: &[u8], answer: Vec<u8>, events: Vec<Event>) -> Self {
        Self {
            handling: Handling::Answer(answer),
            ..Self::forward(frame.len(), events)
        }
    }
}

/// What the relay sends for a frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Handling {
    /// The bytes as they came.
    Forward,
    /// These bytes in their place. Only for negotiating what the dialect can follow, for keeping
    /// a client and its waits on the relay, and for errors. There may be none.
    Replace(Vec<u8>),
    /// Nothing; these bytes go back to the sender instead.
    Answer(Vec<u8>),
}

impl Handling {
    /// Passes `edited` on in the place of `original`.
    fn of_edit(original: &[u8], edited: Vec<u8>) -> Self {
        match edited == original {
            true => Self::Forward,
            false => Self::Replace(edited),
        }
    }
}

/// A last round trip, after which the server has acted on all that a connection has sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goodbye {
    /// What the relay sends in the client's name.
    pub request: &'static [u8],
    /// The frame that answers it. Neither the client nor the dialect is to see it.
    pub reply: &'static [u8],
}

/// Traffic whose meaning the dialect cannot tell, so that no verdict may rest on it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unfollowable(
    /// What was seen and what to change, as a clause: "the consumer uses TLS; turn it off".
    pub String,
);

/// The first frame of a buffer, or `None` if it is not all there yet.
pub type Framed = Result<Option<Frame>, Unfollowable>;

/// One protocol's view of every connection of one link, for the length of a run.
///
/// For each connection call `handle_open`, then `handle_bytes` any number of times, then
/// `handle_close`. Within a direction, bytes are offered in order; after a frame is returned, the
/// next call starts behind it. A frame is read before it is sent on, and may then be held for
/// long. If one is dropped, its connection is closed, unless it only settles a delivery whose
/// receipt is not [bound to the connection](Receipt::connection_bound).
pub trait Dialect: Send {
    /// A process has connected.
    fn handle_open(&mut self, _connection: ConnectionId, _process: ProcessId) {}

    /// The relay ends TLS on this link. A protocol that agrees on TLS in the clear is to agree, and to
    /// hide that from the server. The dialect sees nothing of the handshake itself.
    fn offer_tls(&mut self) {}

    /// Where the server tells this connection's client to find it at `listed`, the client is to
    /// hear `port` instead. Most protocols say no such thing.
    fn readvertise(&mut self, _connection: ConnectionId, _listed: SocketAddr, _port: u16) {}

    /// Reads the first frame of `buffered`, or returns `None` if it is not all there yet.
    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed;

    /// The frame just read only settles deliveries, and is dropped. This is what its sender is to hear
    /// in the server's place, if it waits for an answer.
    fn stand_in(&mut self, _connection: ConnectionId) -> Option<Vec<u8>> {
        None
    }

    /// Turns a held frame into an error, which the frame's [`Request`] or publish has offered. The
    /// frame is the last that was read in its direction: the request, or its reply if the error
    /// [comes after](Transient::is_after). The result has the same length, says what to send in its
    /// place, and has the events that still happen, such as the [`Reply`] if the dialect itself answers.
    fn fail(&mut self, _: ConnectionId, _frame: &[u8], _: Transient) -> Option<Frame> {
        None
    }

    /// The ways in which the broker could take back a delivery that has just been read, each as one
    /// word in lower case.
    fn revocations(&self, _: ConnectionId, _: &Delivery) -> &'static [&'static str] {
        &[]
    }

    /// What to send the broker, behind all that has been read from this client, so that it takes a
    /// delivery back in that way. `None` if nothing can be sent now. [`Event::Revoked`] follows.
    fn revoke(&mut self, _: ConnectionId, _: &Delivery, _way: &str) -> Option<Vec<u8>> {
        None
    }

    /// What to say before closing this connection, if a bare close could overtake a [`Settle`] that
    /// gets no reply.
    fn goodbye(&self, _connection: ConnectionId) -> Option<Goodbye> {
        None
    }

    /// The connection is gone.
    fn handle_close(&mut self, connection: ConnectionId);

    /// The database that a connection has logged in to, on a server whose databases have separate logs.
    fn database(&self, _: ConnectionId) -> Option<&str> {
        None
    }

    /// Why the server has last refused to let a client in, and what to change, as a clause.
    fn refusal(&self) -> Option<String> {
        None
    }
}

/// The first characters of some text from the wire.
fn text_start(bytes: &[u8], most: usize) -> String {
    String::from_utf8_lossy(bytes).chars().take(most).collect()
}
