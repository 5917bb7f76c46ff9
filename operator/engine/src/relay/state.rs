//! All that the relay knows.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use collider_api::Stub;
use collider_history::{Dial, Finding, MessageId, RequestId, Setup, Side};
use collider_wire::{self as wire, ConnectionId, ProcessId};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use super::receipts::Receipts;
use super::recognize::MessageMatcher;
use super::record_limit::RecordLimit;
use super::requests::Requests;
use super::revocation::Revocation;
use super::steps::Steps;
use super::subscriptions::Subscriptions;
use super::tls::Tls;
use super::transactions::Staged;
use super::trap::Trap;
use crate::host::Ends;
use crate::link::{Link, SharedDialect};
use crate::record::Recorder;
use crate::redis::Words;

pub struct State {
    pub journal: Journal,
    pub recorder: Recorder,
    /// The database whose log is followed.
    pub database_name: String,
    /// Each link on which the consumer has spoken to Redis, with the command by which it has logged in.
    pub redis_logins: BTreeMap<Link, Option<Words>>,
    /// What has been recorded as unseen.
    pub(super) unseen: BTreeSet<String>,
    pub tls: Tls,
    /// For the history's rows and sendings.
    pub(super) record_limit: RecordLimit,
    pub(super) servers: BTreeMap<Link, (SocketAddr, SharedDialect)>,
    pub(super) stubs: BTreeMap<Link, Arc<Stub>>,
    /// Each host and port at which a consumer finds a link.
    pub listed: BTreeMap<(String, u16), Link>,
    /// The attempts to reach anything else that have been recorded.
    pub(super) unlisted: BTreeSet<Dial>,
    pub(super) connections: BTreeMap<ConnectionId, Connection>,
    /// The links on which each process has ever connected.
    pub(super) dials: BTreeMap<ProcessId, BTreeSet<Link>>,
    /// Where each process dials the broker, if not where the broker says that it is.
    pub(super) broker_ports: BTreeMap<ProcessId, u16>,
    pub(super) next_connection: u64,
    pub(super) unfinished: usize,
    pub(super) known: Vec<MessageMatcher>,
    pub(super) receipts: Receipts,
    pub(super) staged: Vec<Staged>,
    pub(super) requests: Requests,
    pub(super) steps: Steps,
    pub(super) subscriptions: Subscriptions,
    /// Where the message under test was first delivered from.
    pub(super) source: Option<String>,
    /// Where any of the engine's messages have been.
    pub(super) sources: Vec<String>,
    /// Processes that have been handed one of them.
    pub(super) served: BTreeSet<ProcessId>,
    pub(super) barred: Barred,
    /// Processes that are dead to everyone.
    pub(super) fenced: BTreeSet<ProcessId>,
    /// Processes that cannot reach the broker, and whether each has since tried to answer it.
    pub(super) isolated: BTreeMap<ProcessId, bool>,
    /// While newcomers to a group stand by: the processes that are in it.
    pub(super) admitted: Option<BTreeSet<ProcessId>>,
    pub(super) trap: Option<Trap>,
    /// The errors that the trap's step could get, as it was last taken.
    pub(super) offered: &'static [wire::Transient],
    /// Who has sent the step whose commit is to be held, until it is answered.
    pub(super) committing: Option<(ConnectionId, ProcessId)>,
    pub(super) catch: Option<Catch>,
    /// While the host is asked who sends each request: those that wait for its answer.
    pub(super) unexamined: Option<BTreeMap<RequestId, (ConnectionId, ProcessId)>>,
    pub(super) revocation: Revocation,
    pub(super) withheld: Withheld,
    pub(super) trouble: Option<Finding>,
}

/// Which deliveries of the engine's messages wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Withheld {
    Nothing,
    /// Those of messages that the consumer has published again.
    Copies,
    All,
}

/// Who cannot reach the database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Barred {
    None,
    One(ProcessId),
    All,
}

pub(super) struct Connection {
    pub process: ProcessId,
    pub link: Link,
    /// What its host knows it by.
    pub ends: Option<Ends>,
    /// Whether it has brought one of the engine's messages.
    pub has_delivered: bool,
    /// Ends the traffic, and closes the server's side.
    pub cut: CancellationToken,
    /// Whether the server has yet to see the close.
    pub server_open: bool,
    /// What waits, toward the server and toward the client.
    pub held: [Option<Held>; 2],
    /// How much of an unfinished frame is buffered, in the same order.
    pub unfinished: [usize; 2],
    /// When it was opened, until it carries a request.
    pub unused_since: Option<Instant>,
    /// The ack step whose reply is awaited.
    pub acking: Option<String>,
    /// Whether an answer has been passed on that nothing shows the broker to have acted on.
    pub unconfirmed: bool,
}

pub(super) struct Held {
    pub wait: Wait,
    /// Its bytes, if a trap holds it.
    pub frame: Vec<u8>,
    /// What is to be sent for it.
    pub handling: wire::Handling,
    /// Events that happen only when the frame arrives.
    pub on_arrival: Vec<(Option<MessageId>, wire::Event)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Trap,
    Delivery,
    /// It tells of a revocation, and the delivery is to arrive first.
    Notice,
    /// To join a group, since then.
    Standby(Instant),
    /// For the host to see who has sent this request.
    Examination(RequestId),
}

/// The process that a trap, or the clock, has stopped.
pub(super) struct Catch {
    pub process: ProcessId,
    /// The frame that is held, if one is.
    pub frame: Option<(ConnectionId, String, Side)>,
    /// Whether all else that the process sends waits too.
    pub frozen: bool,
}

impl State {
    pub fn new(setup: Setup) -> Self {
        Self {
            journal: Journal::new(setup),
            recorder: Recorder::new(),
            database_name: String::new(),
            redis_logins: BTreeMap::new(),
            unseen: BTreeSet::new(),
            tls: Tls::default(),
            record_limit: RecordLimit::default(),
            committing: None,
            servers: BTreeMap::new(),
            stubs: BTreeMap::new(),
            listed: BTreeMap::new(),
            unlisted: BTreeSet::new(),
            connections: BTreeMap::new(),
            dials: BTreeMap::new(),
            broker_ports: BTreeMap::new(),
            next_connection: 0,
            unfinished: 0,
            known: Vec::new(),
            receipts: Receipts::default(),
            staged: Vec::new(),
            requests: Requests::default(),
            steps: Steps::default(),
            subscriptions: Subscriptions::default(),
            source: None,
            sources: Vec::new(),
            served: BTreeSet::new(),
            barred: Barred::None,
            fenced: BTreeSet::new(),
            isolated: BTreeMap::new(),
            admitted: None,
            trap: None,
            offered: &[],
            catch: None,
            unexamined: None,
            revocation: Revocation::default(),
            withheld: Withheld::Nothing,
            trouble: None,
        }
    }
}
