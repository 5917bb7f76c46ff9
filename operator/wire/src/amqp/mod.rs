//! AMQP 0-9-1, as RabbitMQ speaks it.
//!
//! A delivery or a publish is reported on the frame that completes its content. On a transactional
//! channel, settles and publishes are reported on the `tx.commit` that makes them count.

mod channel;
mod closing;
mod confirms;
mod content;
mod frame;
mod handshake;
mod revocation;
mod topology;
mod unsettled;

use std::collections::{BTreeMap, BTreeSet};

use channel::Channel;
use frame::{Payload, Raw};
use handshake::{Handshakes, Proposal};
use revocation::Treatment;
pub use topology::{Target, Topology, topic_matches};

use crate::{
    ConnectionId, Delivery, Dialect, Direction, Event, Frame, Framed, Goodbye, Handling, MAX_FRAME,
    Missing, ProcessId, Unfollowable,
};

/// The most declarations, and the most open items of one channel, that are followed.
const MAX_TRACKED: usize = 1 << 16;
/// A handshake has no more.
const MAX_PROPOSALS: usize = 3;
/// `connection.close` and `close-ok`. When a socket closes, RabbitMQ stops its channels ahead of
/// the acks that still wait in their mailboxes. This makes it work those off first.
const GOODBYE: Goodbye = Goodbye {
    request: &[
        1, 0, 0, 0, 0, 0, 11, 0, 10, 0, 50, 0, 200, 0, 0, 0, 0, 0, 0xCE,
    ],
    reply: &[1, 0, 0, 0, 0, 0, 4, 0, 10, 0, 51, 0xCE],
};

struct Connection {
    process: ProcessId,
    greeted: bool,
    /// What the broker has yet to agree to.
    proposals: Vec<Proposal>,
    /// The client has asked to close it.
    parting: bool,
    channels: BTreeMap<u16, Channel>,
    channels_opened: u64,
    polled: BTreeSet<String>,
    confirms: confirms::Confirms,
    revocations: revocation::Revocations,
}

/// The [`Dialect`] of RabbitMQ.
#[derive(Default)]
pub struct Amqp {
    topology: Topology,
    connections: BTreeMap<ConnectionId, Connection>,
    /// What each process polled on connections that it then closed in good order. Some pollers
    /// connect anew for every poll.
    polled_before: BTreeMap<ProcessId, BTreeSet<String>>,
    handshakes: Handshakes,
    closings: closing::Closings,
}

impl Amqp {
    /// For noting what is declared other than through the relay.
    pub fn topology_mut(&mut self) -> &mut Topology {
        &mut self.topology
    }

    /// What has been declared.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The queues and exchanges that a process has been refused for, and that nobody has declared since.
    pub fn missing(&self) -> BTreeSet<Missing> {
        (self.closings.not_found())
            .filter(|one| !self.topology.has(one))
            .collect()
    }

    /// The queues that a process has a confirmed consumer on, or polls.
    pub fn queues_read_by(&self, process: ProcessId) -> BTreeSet<&str> {
        let before = self.polled_before.get(&process).into_iter().flatten();
        let mut queues: BTreeSet<&str> = before.map(String::as_str).collect();
        let own = self.connections.values().filter(|c| c.process == process);
        for connection in own {
            queues.extend(connection.polled.iter().map(String::as_str));
            if !connection.parting {
                let open = connection.channels.values().filter(|c| !c.closing);
                queues.extend(open.flat_map(Channel::consumed));
            }
        }
        queues
    }

    /// The queues in which a message published now would come to rest.
    pub fn queues_reached<'a>(&'a self, exchange: &'a str, key: &'a str) -> BTreeSet<&'a str> {
        let ends = self.topology.ends(exchange, key, false);
        ends.into_iter().map(|(queue, _)| queue).collect()
    }

    /// Whether a replica has read this queue, and it is neither exclusive nor deleted with its
    /// last consumer.
    pub fn is_shared(&self, queue: &str) -> bool {
        self.topology.is_shared(queue)
    }

    /// How many consumers the open connections have on a queue, or have asked for.
    pub fn consumer_count(&self, queue: &str) -> usize {
        let channels = self.connections.values().flat_map(|c| c.channels.values());
        let queues = channels.flat_map(|channel| channel.consumed().chain(channel.requested()));
        queues.filter(|name| *name == queue).count()
    }

    /// The error with which the broker has last closed a channel or a connection of a process.
    pub fn last_error(&self, process: ProcessId) -> Option<&str> {
        self.closings.last(process)
    }

    /// Stops counting the polls that a process made on connections that are closed.
    pub fn forget_polls(&mut self, process: ProcessId) {
        self.polled_before.remove(&process);
    }
}

impl Dialect for Amqp {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let state = Connection {
            process,
            greeted: false,
            proposals: Vec::new(),
            parting: false,
            channels: BTreeMap::new(),
            channels_opened: 0,
            polled: BTreeSet::new(),
            confirms: confirms::Confirms::default(),
            revocations: revocation::Revocations::default(),
        };
        self.connections.insert(connection, state);
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(state) = self.connections.get_mut(&id) else {
            return Err(Unfollowable("bytes came on a closed connection".into()));
        };
        if direction == Direction::ToServer && !state.greeted {
            let len = frame::greeting(buffered)?;
            state.greeted = len.is_some();
            return Ok(len.map(|len| Frame::forward(len, Vec::new())));
        }
        let Some(raw) = frame::cut(buffered)? else {
            return Ok(None);
        };
        let len = raw.len;
        match &raw.payload {
            Payload::Proposal(next) if state.proposals.len() < MAX_PROPOSALS => {
                state.proposals.push(next.clone());
            }
            Payload::ChannelClose | Payload::ConnectionClose
                if direction == Direction::ToClient =>
            {
                self.closings.handle(state.process, &buffered[..len]);
            }
            Payload::Agreement => self.handshakes.accept(std::mem::take(&mut state.proposals)),
            _ => {}
        }
        let handling = state.confirms.read(direction, &raw, &buffered[..len]);
        let treatment = state.revocations.read(direction, &raw, &buffered[..len]);
        let mut handle = |raw: Raw| state.handle(id, direction, raw, &mut self.topology);
        let (mut events, handling) = match treatment {
            Treatment::Usual => (handle(raw)?, handling),
            Treatment::Ignored => (Vec::new(), handling),
            Treatment::Dropped => (Vec::new(), Handling::Replace(Vec::new())),
            Treatment::Hidden => (handle(raw)?, Handling::Replace(Vec::new())),
            Treatment::Notice(notice) => {
                let mut events = frame::cut(&notice)?.map_or(Ok(Vec::new()), handle)?;
                events.push(Event::Revoked);
                (events, Handling::Replace(notice))
            }
        };
        state.confirms.offer(&mut events);
        Ok(Some(Frame {
            len,
            events,
            handling,
        }))
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: crate::Transient) -> Option<Frame> {
        self.connections.get_mut(&id)?.confirms.fail(frame, error)
    }

    fn revocations(&self, id: ConnectionId, delivery: &Delivery) -> &'static [&'static str] {
        self.ways_to_revoke(id, delivery)
    }

    fn revoke(&mut self, id: ConnectionId, delivery: &Delivery, way: &str) -> Option<Vec<u8>> {
        self.begin_revocation(id, delivery, way)
    }

    fn goodbye(&self, connection: ConnectionId) -> Option<Goodbye> {
        (!self.connections.get(&connection)?.parting).then_some(GOODBYE)
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.topology.delete_owned(connection);
        let Some(closed) = self.connections.remove(&connection) else {
            return;
        };
        self.handshakes.abandon(closed.proposals);
        if closed.parting {
            let before = self.polled_before.entry(closed.process).or_default();
            before.extend(closed.polled);
        } else if closed.greeted {
            self.forget_polls(closed.process);
        }
    }

    fn refusal(&self) -> Option<String> {
        self.handshakes.refusal()
    }
}

impl Connection {
    fn handle(
        &mut self,
        id: ConnectionId,
        direction: Direction,
        raw: Raw,
        topology: &mut Topology,
    ) -> Result<Vec<Event>, Unfollowable> {
        let number = raw.channel;
        match (raw.payload, direction) {
            (Payload::Version(major, minor), Direction::ToClient) => {
                topology.version = Some((major, minor));
            }
            (Payload::ConnectionClose, Direction::ToServer) => self.parting = true,
            (Payload::ConnectionClose, Direction::ToClient) => {
                self.polled.clear();
                return Ok(self.release_all());
            }
            (Payload::ConnectionCloseOk, Direction::ToClient) => return Ok(self.release_all()),
            (Payload::ChannelOpen, Direction::ToServer) => {
                self.channels_opened += 1;
                let scope = format!("{}/{number}/{}", id.0, self.channels_opened);
                self.channels.insert(number, Channel::new(id, scope));
            }
            (Payload::ChannelClose, Direction::ToServer) => {
                self.channels.entry(number).and_modify(|c| c.closing = true);
            }
            // The broker's own frame marks the end, because deliveries may cross the client's.
            // When both sides close at once, its close-ok may follow the number's next opening.
            (end @ (Payload::ChannelClose | Payload::ChannelCloseOk), Direction::ToClient) => {
                let forced = matches!(end, Payload::ChannelClose);
                let ended = self
                    .channels
                    .extract_if(number..=number, |_, channel| forced || channel.closing);
                return Ok(ended.map(|(_, channel)| channel.released()).collect());
            }
            // The broker ignores what is sent on a channel that it has closed.
            (payload, _) => {
                if let Some(channel) = self.channels.get_mut(&number) {
                    let events = channel.handle(direction, payload, topology)?;
                    self.polled.extend(std::mem::take(&mut channel.polled));
                    let most = channel.len().max(topology.len()).max(self.polled.len());
                    if most > MAX_TRACKED || channel.held_bytes() > MAX_FRAME {
                        return Err(too_much());
                    }
                    return Ok(events);
                }
            }
        }
        Ok(Vec::new())
    }

    fn release_all(&mut self) -> Vec<Event> {
        let channels = std::mem::take(&mut self.channels);
        channels.values().map(Channel::released).collect()
    }
}

fn too_much() -> Unfollowable {
    Unfollowable(format!(
        "the consumer has more than {MAX_TRACKED} declarations, requests or deliveries open, or \
         more than {MAX_FRAME} bytes in one transaction; make it finish what it starts"
    ))
}
