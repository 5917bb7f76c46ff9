//! The NATS client protocol, and JetStream on top of it.
//!
//! API calls, replies, and key-value and object stores travel as ordinary messages. None of them
//! is reported as a delivery or a publish.

mod ack;
mod catalog;
mod failure;
mod op;
mod subject;
mod wanted;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use catalog::{AckPolicy, Catalog};
use op::{Message, Op};
use serde::Deserialize;
use subject::AckSubject;

use crate::{
    ConnectionId, Content, Delivery, Dialect, Direction, Event, Fate, Frame, Framed, Handling,
    Missing, ProcessId, Receipt, Transient, Unfollowable,
};

/// The most streams, consumers and subscriptions that are followed.
const MAX_TRACKED: usize = 1 << 16;
/// How many reply subjects, message ids and closed connections are remembered.
const RECENT: usize = 1024;

/// A connection, as the server names it in its `INFO`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ClientId {
    /// Changes when the server restarts.
    pub server_id: String,
    /// Counts that server's connections.
    pub client_id: u64,
}

struct Subscription {
    subject: String,
    received: u64,
    limit: Option<u64>,
}

struct Connection {
    process: ProcessId,
    id: Option<ClientId>,
    /// By the client's id for each.
    subscriptions: BTreeMap<String, Subscription>,
    /// Each `stream/consumer` that it has pulled from.
    pulled: BTreeSet<String>,
    /// Whether the server tells it when nobody gets its request.
    hears_no_responders: bool,
}

/// What all connections have shown.
#[derive(Default)]
struct Seen {
    catalog: Catalog,
    wanted: wanted::Wanted,
    /// Each `stream/consumer` that a replica has ever pulled from or had a message from.
    consumers: BTreeSet<String>,
    /// Each plain subject that a replica has ever subscribed to.
    subjects: BTreeSet<String>,
    /// The reply subject of each request, and whether it called the JetStream API.
    requests: VecDeque<(String, bool)>,
    /// The stream and `Nats-Msg-Id` of delivered messages.
    message_ids: VecDeque<(String, String)>,
}

/// The [`Dialect`] of NATS.
#[derive(Default)]
pub struct Nats {
    offers_tls: bool,
    seen: Seen,
    connections: BTreeMap<ConnectionId, Connection>,
    closed: VecDeque<(ProcessId, ClientId)>,
}

impl Nats {
    /// Notes the streams and consumers in a JetStream API reply that did not pass the relay.
    pub fn learn(&mut self, reply: &[u8]) {
        self.seen.catalog.learn(reply);
    }

    /// Each `stream/consumer` that a process pulls from or is pushed to, on an open connection.
    pub fn consumers_read_by(&self, process: ProcessId) -> BTreeSet<&str> {
        let pulled = self.connections_of(process).flat_map(|c| &c.pulled);
        let pushed = self
            .subscriptions_of(process)
            .flat_map(|subject| self.seen.catalog.pushing_to(subject));
        pulled.map(String::as_str).chain(pushed).collect()
    }

    /// The subjects that a process reads through JetStream. They may have wildcards.
    pub fn subjects_read_by(&self, process: ProcessId) -> Vec<&str> {
        let consumers = self.consumers_read_by(process).into_iter();
        consumers
            .flat_map(|source| self.seen.catalog.subjects_read(source))
            .collect()
    }

    /// What a process has asked for, and is not known to exist.
    pub fn missing(&self) -> BTreeSet<Missing> {
        self.seen.wanted.missing(&self.seen.catalog)
    }

    /// A stream has just been declared, so its client must show anew that it does not create its durables.
    pub fn note_supplied(&mut self, stream: &str) {
        self.seen.wanted.supplied.insert(stream.into());
        self.seen.wanted.durables.retain(|(own, _)| own != stream);
    }

    /// Whether a message on this subject can reach a process, through JetStream or without it.
    pub fn reaches(&self, subject: &str, process: ProcessId) -> bool {
        let consumers = self.consumers_read_by(process);
        let mut plain = self.subscriptions_of(process);
        let catalog = &self.seen.catalog;
        consumers.iter().any(|c| catalog.feeds(subject, c))
            || plain.any(|pattern| subject::matches(pattern, subject))
    }

    /// Whether a message on this subject comes to this `stream/consumer`.
    pub fn feeds(&self, subject: &str, source: &str) -> bool {
        self.seen.catalog.feeds(subject, source)
    }

    /// The stream behind a [`Delivery::source`], unless that is a plain subscription.
    pub fn stream_of(&self, source: &str) -> Option<&str> {
        self.seen.catalog.stream_of(source)
    }

    /// Whether a [`Delivery::source`] is a consumer that outlasts the process that made it.
    pub fn is_durable(&self, source: &str) -> bool {
        self.seen.catalog.is_durable(source)
    }

    /// Whether `max_deliver` allows no delivery after the one with this [`Receipt::handle`].
    pub fn is_last_try(&self, handle: &str) -> bool {
        AckSubject::parse(handle)
            .is_some_and(|ack| self.seen.catalog.is_last_try(&ack.source, ack.deliveries))
    }

    /// The connections of a process that have closed lately.
    pub fn closed_by(&self, process: ProcessId) -> Vec<ClientId> {
        let own = self.closed.iter().filter(|(owner, _)| *owner == process);
        own.map(|(_, id)| id.clone()).collect()
    }

    fn connections_of(&self, process: ProcessId) -> impl Iterator<Item = &Connection> {
        let all = self.connections.values();
        all.filter(move |connection| connection.process == process)
    }

    fn subscriptions_of(&self, process: ProcessId) -> impl Iterator<Item = &str> {
        self.connections_of(process)
            .flat_map(|connection| connection.subscriptions.values())
            .map(|subscription| subscription.subject.as_str())
    }
}

/// A client starts TLS when the server's `INFO` asks for it.
fn requiring_tls(info: &str) -> Handling {
    let Ok(mut info) = serde_json::from_str::<serde_json::Map<_, _>>(info) else {
        return Handling::Forward;
    };
    info.insert("tls_required".into(), true.into());
    Handling::Replace(format!("INFO {}\r\n", serde_json::Value::from(info)).into())
}

impl Dialect for Nats {
    fn offer_tls(&mut self) {
        self.offers_tls = true;
    }

    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let state = Connection {
            process,
            id: None,
            subscriptions: BTreeMap::new(),
            pulled: BTreeSet::new(),
            hears_no_responders: false,
        };
        self.connections.insert(connection, state);
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(state) = self.connections.get_mut(&id) else {
            return Err(Unfollowable("bytes came on a closed connection".into()));
        };
        let Some((len, op)) = op::cut(direction, buffered)? else {
            return Ok(None);
        };
        let handling = match &op {
            Op::Info(json) if self.offers_tls => requiring_tls(json),
            _ => Handling::Forward,
        };
        let seen = &mut self.seen;
        let events = state.handle(direction, op, seen);
        let tracked = seen.catalog.len() + seen.consumers.len() + seen.subjects.len();
        if tracked + state.subscriptions.len() + state.pulled.len() > MAX_TRACKED {
            return Err(Unfollowable(format!(
                "the consumer uses more than {MAX_TRACKED} streams, consumers and subscriptions; \
                 make it reuse them"
            )));
        }
        Ok(Some(Frame {
            len,
            events,
            handling,
        }))
    }

    fn fail(&mut self, _: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let swapped = failure::swap(frame).filter(|_| error == failure::NO_RESPONDERS)?;
        Some(Frame::replace(frame, swapped))
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        if let Some(closed) = self.connections.remove(&connection)
            && let Some(id) = closed.id
        {
            remember(&mut self.closed, (closed.process, id));
        }
    }
}

impl Connection {
    fn handle(&mut self, direction: Direction, op: Op, seen: &mut Seen) -> Vec<Event> {
        match op {
            Op::Message(message) if direction == Direction::ToServer => {
                return self.sent(&message, seen);
            }
            Op::Message(message) => return Vec::from_iter(self.received(&message, seen)),
            Op::Info(json) => self.id = serde_json::from_str(json).ok().or(self.id.take()),
            Op::Connect(options) => self.hears_no_responders = failure::is_wanted(options),
            Op::Subscribe { subject, sid } => {
                if !subject::is_reserved(subject) {
                    seen.subjects.insert(subject.into());
                }
                let subscription = Subscription {
                    subject: subject.into(),
                    received: 0,
                    limit: None,
                };
                self.subscriptions.insert(sid.into(), subscription);
            }
            Op::Unsubscribe { sid, after } => {
                self.update(sid, |subscription| subscription.limit = after.or(Some(0)));
            }
            Op::Other => {}
        }
        Vec::new()
    }

    /// Changes a subscription, ends it if it has had its fill, and returns its subject.
    fn update(&mut self, sid: &str, change: impl FnOnce(&mut Subscription)) -> Option<String> {
        let subscription = self.subscriptions.get_mut(sid)?;
        change(subscription);
        let subject = subscription.subject.clone();
        if subscription.received >= subscription.limit.unwrap_or(u64::MAX) {
            self.subscriptions.remove(sid);
        }
        Some(subject)
    }

    fn sent(&mut self, message: &Message, seen: &mut Seen) -> Vec<Event> {
        if let Some(source) = subject::pulled(message.subject) {
            seen.consumers.insert(source.clone());
            self.pulled.insert(source);
            return Vec::new();
        }
        let call = subject::api_call(message.subject);
        if let Some(call) = call {
            seen.wanted.note(call, message.body);
        }
        if let Some(reply) = message.reply {
            remember(&mut seen.requests, (reply.into(), call.is_some()));
        }
        if let Some(names) = call.and_then(|call| call.strip_prefix("CONSUMER.DELETE.")) {
            let source = names.replacen('.', "/", 1);
            seen.catalog.forget_consumer(&source);
            seen.consumers.remove(&source);
            self.pulled.remove(&source);
        }
        if let Some(ack) = AckSubject::parse(message.subject) {
            return ack::settles(message, &ack, &seen.catalog);
        }
        if subject::is_reserved(message.subject) {
            return Vec::new();
        }
        // A plain subscriber counts as a responder.
        let may_fail = self.hears_no_responders
            && message.reply.is_some()
            && seen.catalog.stream_taking(message.subject).is_some()
            && !seen.is_subscribed(message.subject);
        vec![Event::Publish {
            errors: if may_fail {
                &[failure::NO_RESPONDERS]
            } else {
                &[]
            },
            route: message.subject.into(),
            content: content(message),
            fate: seen.fate(message),
            headers: message.all_headers(),
        }]
    }

    fn received(&mut self, message: &Message, seen: &mut Seen) -> Option<Event> {
        let subscribed = self.update(message.sid, |subscription| subscription.received += 1);
        if let Some(ack) = message.reply.and_then(AckSubject::parse) {
            let pushed = |to| seen.catalog.pushing_to(to).any(|name| name == ack.source);
            // A pull request outlives its connection if the client subscribes to its inbox again.
            if subscribed.as_deref().is_some_and(|to| !pushed(to)) {
                self.pulled.insert(ack.source.clone());
            }
            return (!subject::is_reserved(message.subject)).then(|| seen.delivery(message, ack));
        }
        if message.is_status() {
            return None;
        }
        // An inbox may have any prefix, so a reply is known by its request.
        if let Some((_, api)) = seen.requests.iter().find(|r| r.0 == message.subject) {
            if *api {
                seen.catalog.learn(message.body);
            }
            return None;
        }
        (!subject::is_reserved(message.subject)).then(|| {
            Event::Delivery(Delivery {
                source: subscribed.unwrap_or_else(|| message.subject.into()),
                content: content(message),
                receipt: None,
                redelivered: false,
            })
        })
    }
}

impl Seen {
    fn delivery(&mut self, message: &Message, ack: AckSubject) -> Event {
        self.consumers.insert(ack.source.clone());
        if let Some(id) = message.header("Nats-Msg-Id") {
            remember(&mut self.message_ids, (ack.stream, id.into()));
        }
        let acknowledged = self.catalog.ack_policy(&ack.source) != AckPolicy::None;
        Event::Delivery(Delivery {
            content: content(message),
            receipt: acknowledged.then(|| Receipt {
                scope: ack.source.clone(),
                position: ack.sequence,
                connection_bound: false,
                handle: message.reply.map(String::from),
            }),
            redelivered: ack.deliveries > 1,
            source: ack.source,
        })
    }

    fn is_subscribed(&self, subject: &str) -> bool {
        self.subjects.iter().any(|p| subject::matches(p, subject))
    }

    fn fate(&self, message: &Message) -> Fate {
        let subject = message.subject;
        if self.is_subscribed(subject) {
            return Fate::Read;
        }
        let Some(stream) = self.catalog.stream_taking(subject) else {
            return Fate::Discarded;
        };
        // A retry that copies the headers of its delivery is taken for a repeat of it.
        let is_repeat = message.header("Nats-Msg-Id").is_some_and(|id| {
            self.catalog.drops_repeats(stream)
                && self.message_ids.contains(&(stream.into(), id.into()))
        });
        let subjects = self.subjects.iter();
        let pushed = subjects.flat_map(|s| self.catalog.pushing_to(s));
        let mut read = self.consumers.iter().map(String::as_str).chain(pushed);
        let is_read = read.any(|source| self.catalog.feeds(subject, source));
        match (is_read, is_repeat) {
            (true, false) => Fate::Read,
            (true, true) => Fate::Deduplicated,
            (false, false) => Fate::Parked,
            (false, true) => Fate::Discarded,
        }
    }
}

fn content(message: &Message) -> Content {
    Content {
        body: message.body.to_vec(),
        metadata: [message.subject.as_bytes(), b"\n", message.headers].concat(),
    }
}

fn remember<T>(recent: &mut VecDeque<T>, item: T) {
    recent.push_front(item);
    recent.truncate(RECENT);
}
