//! Kafka's protocol, as consumers and their producers speak it.
//!
//! This module frames messages and pairs responses with requests. `fetch`, `commit`, `group` and
//! `topic` each follow one family of them.

mod advertised;
mod api;
mod commit;
mod compression;
mod failure;
mod fetch;
mod group;
mod login;
mod reader;
mod readers;
mod readiness;
mod rebalance;
mod records;
mod topic;
mod transaction;

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;

use crate::{
    ConnectionId, Delivery, Dialect, Direction, Event, Frame, Framed, MAX_FRAME, ProcessId,
    Unfollowable,
};
use api::Api;
pub use group::Identity;
use reader::{Reader, Result, malformed, within_limit};
pub use readers::without_group;
pub use readiness::{Group, Roster, Waiting};

/// The dialect of a Kafka broker. It also knows who is in which group, and who fetches what.
#[derive(Debug, Default)]
pub struct Kafka {
    connections: HashMap<ConnectionId, Connection>,
    topics: topic::Topics,
    sessions: fetch::Sessions,
    groups: group::Groups,
    loser: Option<rebalance::Loser>,
    readers: readers::Readers,
    transactions: commit::Transactions,
    producers: transaction::Producers,
    /// Counts frames, to tell whether a fetch came after an assignment.
    clock: u64,
    refusal: Option<String>,
}

#[derive(Debug)]
struct Connection {
    process: ProcessId,
    /// The `client.id` of its latest request.
    client: Arc<str>,
    unanswered: VecDeque<Unanswered>,
    /// The sum of their weights.
    weight: usize,
    /// When each partition was last asked for.
    fetched: HashMap<topic::Partition, u64>,
    /// The offset that was last asked for, by scope.
    positions: HashMap<String, i64>,
    rewrite: Option<advertised::Rewrite>,
    /// How many of the broker's next messages are bare tokens of a login.
    bare_tokens: u8,
}

#[derive(Debug)]
struct Unanswered {
    key: i16,
    correlation: i32,
    version: i16,
    flexible: bool,
    asked: Asked,
}

/// What is needed of a request to make sense of its response.
#[derive(Debug)]
enum Asked {
    Other,
    ApiVersions,
    /// With the number of bare tokens that follow its success.
    Login(u8),
    Metadata,
    /// With the response that the client gets in the place of the broker's.
    Refused(Vec<u8>),
    Fetch(fetch::Fetch),
    Commit(Vec<crate::Coverage>),
    CommitInTransaction(commit::Transactional),
    /// With whether it commits.
    EndTransaction(commit::Transactional, bool),
    /// With the transactional id.
    Restart(Arc<str>),
    Join(group::Caller),
    Sync(group::Caller),
    /// That of the classic protocol.
    Beat(group::Caller),
    Heartbeat(group::Caller),
}

impl Asked {
    /// Stands for the memory that it takes.
    fn weight(&self) -> usize {
        1 + match self {
            Self::Fetch(fetch) => fetch.offsets.len(),
            Self::Commit(offsets) => offsets.len(),
            Self::CommitInTransaction(one) | Self::EndTransaction(one, _) => one.offsets.len(),
            _ => 0,
        }
    }
}

impl Dialect for Kafka {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let state = Connection {
            process,
            client: Arc::default(),
            unanswered: VecDeque::new(),
            weight: 0,
            fetched: HashMap::new(),
            positions: HashMap::new(),
            rewrite: None,
            bare_tokens: 0,
        };
        self.connections.insert(connection, state);
    }

    fn readvertise(&mut self, connection: ConnectionId, listed: SocketAddr, port: u16) {
        if let Some(state) = self.connections.get_mut(&connection) {
            state.rewrite = Some(advertised::Rewrite::new(listed, port));
        }
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(message) = first_message(buffered)? else {
            return Ok(None);
        };
        let Some(mut state) = self.connections.remove(&id) else {
            return Err(Unfollowable(
                "Kafka traffic came on a connection that is not open".into(),
            ));
        };
        self.clock += 1;
        let mut frame = Frame::forward(message.len(), Vec::new());
        let read = match direction {
            _ if state.bare_tokens > 0 => {
                state.bare_tokens -= u8::from(direction == Direction::ToClient);
                Ok(())
            }
            Direction::ToServer => self.read_request(&mut state, message, &mut frame),
            Direction::ToClient => self.read_response(&mut state, message, &mut frame),
        };
        self.connections.insert(id, state);
        read.map(|()| Some(frame))
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: crate::Transient) -> Option<Frame> {
        failure::fail(self.connections.get_mut(&id)?, frame, error)
    }

    fn revocations(&self, _: ConnectionId, _: &Delivery) -> &'static [&'static str] {
        self.ways_to_revoke()
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }

    fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }
}

impl Kafka {
    /// The topics that any process has fetched from.
    pub fn topics_read(&self) -> impl Iterator<Item = &str> {
        self.topics.fetched.iter().map(|name| &**name)
    }

    /// The topics that a process has asked about, and none has fetched from.
    pub fn topics_awaited(&self) -> Vec<String> {
        let unread = self.topics.asked.difference(&self.topics.fetched);
        unread.map(ToString::to_string).collect()
    }

    fn read_request(
        &mut self,
        connection: &mut Connection,
        message: &[u8],
        frame: &mut Frame,
    ) -> Result<()> {
        let (body, events) = (&mut Reader::new(message), &mut frame.events);
        body.skip(4)?;
        let (key, version, correlation) = (body.i16()?, body.i16()?, body.i32()?);
        let followed = api::identify(key, version)?;
        let flexible = followed.is_some_and(|(_, flexible)| flexible)
            || (key == login::AUTHENTICATE && version >= 2);
        if followed.is_some() {
            connection.client = body.name()?; // never compact
            body.begin(version, flexible)?;
        }
        let process = connection.process;
        let asked = match followed.map(|(api, _)| api) {
            None if key == api::API_VERSIONS => Asked::ApiVersions,
            None if key == login::HANDSHAKE => Asked::Login(login::bare_tokens(version, body)?),
            None if key == login::AUTHENTICATE => Asked::Login(0),
            None => {
                events.extend((key == api::LEAVE_GROUP).then_some(Event::Leaving));
                Asked::Other
            }
            Some(Api::Metadata) => {
                // Nothing that is judged rests on it, and librdkafka pads it in a way of its own.
                let _ = self.topics.read_metadata_request(body);
                Asked::Metadata
            }
            Some(Api::Produce) => {
                events.extend(self.producers.read_produce(process, body.clone())?);
                match self.topics.read_produce(body, events)? {
                    0 => return Ok(()),
                    _ => Asked::Other,
                }
            }
            Some(Api::Fetch) => {
                frame.handling = fetch::hurry(message, body.clone())?;
                Asked::Fetch(self.read_fetch(connection, body)?)
            }
            Some(Api::OffsetCommit) => {
                Asked::Commit(commit::read_request(body, &self.readers, events)?)
            }
            Some(Api::TxnOffsetCommit) => {
                let staging = commit::read_staging(body, &self.readers)?;
                self.producers.note_use(process, &staging.id);
                Asked::CommitInTransaction(staging)
            }
            Some(Api::EndTxn) => {
                let (ending, commits) = self.transactions.read_end(body, events)?;
                Asked::EndTransaction(ending, commits)
            }
            Some(Api::InitProducerId) => Asked::Restart(body.name()?),
            Some(Api::JoinGroup) => {
                let caller = self.groups.read_join(process, body)?;
                events.extend(caller.is_new().then_some(Event::Joining));
                events.extend(self.read_rejoin(&caller, body));
                Asked::Join(caller)
            }
            Some(Api::Heartbeat) => Asked::Beat(group::Caller::read_sync(process, body)?),
            Some(Api::SyncGroup) => Asked::Sync(group::Caller::read_sync(process, body)?),
            Some(Api::ConsumerGroupHeartbeat) => {
                Asked::Heartbeat(self.groups.read_heartbeat(process, body)?)
            }
        };
        if let Asked::Join(caller) | Asked::Heartbeat(caller) = &asked {
            (self.readers).note_client(process, &caller.group, &connection.client)?;
        }
        connection.weight += asked.weight();
        within_limit(connection.weight, "unanswered requests on one connection")?;
        connection.unanswered.push_back(Unanswered {
            key,
            correlation,
            version,
            flexible,
            asked,
        });
        Ok(())
    }

    fn read_response(
        &mut self,
        connection: &mut Connection,
        message: &[u8],
        frame: &mut Frame,
    ) -> Result<()> {
        let body = &mut Reader::new(message);
        body.skip(4)?;
        let request = connection.unanswered.pop_front().ok_or_else(malformed)?;
        connection.weight -= request.asked.weight();
        if body.i32()? != request.correlation {
            return Err(malformed());
        }
        body.begin(request.version, request.flexible)?;
        let rewrite = connection.rewrite.as_ref();
        if let Some(handling) = rewrite.and_then(|rewrite| rewrite.apply(request.key, message)) {
            frame.handling = handling;
        }
        let events = &mut frame.events;
        match request.asked {
            Asked::Other => Ok(()),
            Asked::Login(tokens) => {
                match login::refusal(body)? {
                    None => connection.bare_tokens = tokens,
                    refusal => self.refusal = refusal,
                }
                Ok(())
            }
            Asked::ApiVersions => api::clamp(message, body).map(|how| frame.handling = how),
            Asked::Refused(response) => {
                frame.handling = crate::Handling::Replace(response);
                Ok(())
            }
            Asked::Metadata => self.topics.read_metadata(body),
            Asked::Fetch(fetch) => self.read_fetched(connection, fetch, body, events),
            Asked::Commit(offsets) => commit::read_response(offsets, body, events),
            Asked::CommitInTransaction(staging) => self.transactions.read_staged(staging, body),
            Asked::EndTransaction(ending, commits) => {
                self.read_ended(ending, commits, body, events)
            }
            Asked::Restart(id) => self.read_restarted(connection.process, id, body, events),
            Asked::Join(caller) => self.groups.read_joined(caller, body),
            Asked::Sync(caller) => self.read_assigned(caller, message, body, frame),
            Asked::Beat(caller) => self.read_beat(&caller, body, events),
            Asked::Heartbeat(caller) => self.groups.read_heartbeat_reply(caller, body, self.clock),
        }
    }
}

/// The first message with its length, once all of it is there.
fn first_message(buffered: &[u8]) -> Result<Option<&[u8]>> {
    let length = match buffered.first_chunk::<4>() {
        None => return Ok(None),
        Some([0x16, 0x03, ..]) => {
            return Err(Unfollowable(
                "the consumer uses TLS to reach Kafka; set broker.tls, or set security.protocol to PLAINTEXT".into(),
            ));
        }
        Some(length) => u32::from_be_bytes(*length) as usize,
    };
    if length > MAX_FRAME - 4 {
        return Err(Unfollowable(format!(
            "a frame on Kafka's port is longer than {} MiB, or of another protocol; lower \
             fetch.max.bytes, and check which address the consumer uses for what",
            MAX_FRAME >> 20
        )));
    }
    Ok(buffered.get(..length + 4))
}
