//! Redis as a broker. A command is either the queue's, or a request like those to a companion.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::conversation::Conversation;
use super::library::{Command, Library, Operation, Source, text};
use super::queues::{OVERHEAD, Outcome, Queues, Reader};
use super::resp::{Value, length, number};
use crate::{
    ConnectionId, Dialect, Direction, Event, Frame, Framed, MAX_FRAME, ProcessId, TLS_HANDSHAKE,
    Transient, Unfollowable,
};

/// What the server is called where it holds the consumer's own keys.
pub const NAME: &str = "redis";

/// These set a connection up, or ask about the server.
const PLUMBING: &str = "AUTH CLIENT CLUSTER COMMAND CONFIG DISCARD ECHO EXEC FUNCTION HELLO INFO MULTI PING \
    QUIT READONLY RESET ROLE SCRIPT SELECT TIME UNWATCH";
/// The most that is kept of all connections' unanswered commands, of the queues' names, and of messages in hand.
const MOST_BYTES: usize = 4 * MAX_FRAME;

/// The dialect of a Redis that holds the queues of one library.
#[derive(Debug)]
pub struct Redis {
    /// What the connections have shown of those.
    pub queues: Queues,
    sessions: BTreeMap<ConnectionId, Session>,
}

#[derive(Debug)]
struct Session {
    reader: Reader,
    database: u32,
    conversation: Conversation,
    /// The oldest first.
    unanswered: VecDeque<Asked>,
    /// The commands since `MULTI`, each with whether it is a request.
    transaction: Option<Vec<(bool, Vec<Operation>)>>,
    /// The bytes that each of those two counts for.
    kept: (usize, usize),
    /// Whether it has subscribed to a channel, so that the server speaks unasked.
    listens: bool,
}

/// A command that awaits its reply.
#[derive(Debug, Default)]
struct Asked {
    /// The bytes that it counts for.
    size: usize,
    is_request: bool,
    /// For `EXEC`, whose reply lists those of its commands.
    is_transaction: bool,
    /// Each with the place of its command in the transaction.
    outcomes: Vec<(usize, Outcome)>,
}

impl Redis {
    /// A dialect that has seen nothing.
    pub fn new(library: Library) -> Self {
        Self {
            queues: Queues::new(library),
            sessions: BTreeMap::new(),
        }
    }

    /// What a process reads on the connections that it has open.
    pub fn read_by(&self, process: ProcessId) -> BTreeSet<&Source> {
        let own = self
            .sessions
            .values()
            .filter(|one| one.reader.process == process);
        own.flat_map(|one| &one.reader.reads).collect()
    }
}

impl Session {
    fn command(&mut self, queues: &mut Queues, frame: &[u8]) -> Result<Vec<Event>, Unfollowable> {
        let words = Value::of(frame).texts();
        let (verb, arguments) = words.split_first().ok_or_else(not_redis)?;
        let verb = &text(&verb[..verb.len().min(32)]).to_ascii_uppercase();
        match (verb.as_str(), arguments) {
            ("MONITOR" | "PSYNC" | "SYNC", _) => return Err(refused(verb)),
            ("CLIENT", [word, ..]) if word.eq_ignore_ascii_case(b"REPLY") => {
                return Err(refused("CLIENT REPLY"));
            }
            ("SELECT", [database]) => self.database = number(database).unwrap_or_default(),
            (verb, _) if verb.ends_with("SUBSCRIBE") => {
                self.listens = true;
                return Ok(Vec::new());
            }
            _ => {}
        }
        let command = Command { verb, arguments };
        let operations = queues.operations(&command, self.database);
        let is_request = operations.is_empty()
            && !PLUMBING.split_whitespace().any(|one| one == verb)
            && !command.key().is_some_and(|key| queues.owns(key));
        let mut asked = Asked {
            is_request,
            ..Asked::default()
        };
        let commands = match (verb.as_str(), &mut self.transaction) {
            ("EXEC", transaction @ Some(_)) => {
                asked.is_transaction = true;
                transaction.take().unwrap_or_default()
            }
            ("MULTI" | "DISCARD" | "RESET", transaction) => {
                *transaction = (verb == "MULTI").then(Vec::new);
                Vec::new()
            }
            (_, Some(queued)) => {
                queued.push((is_request, operations));
                Vec::new()
            }
            _ => vec![(is_request, operations)],
        };
        asked.is_request |= commands.iter().any(|(is_request, _)| *is_request);
        let mut events = self.conversation.ask(NAME, verb, frame);
        events.retain(|_| asked.is_request);
        let numbered = commands.into_iter().enumerate();
        let operations =
            numbered.flat_map(|(place, (_, all))| all.into_iter().map(move |one| (place, one)));
        let is_alone = self.unanswered.is_empty() && !asked.is_transaction;
        let (more, outcomes) = queues.begin(
            &mut self.reader,
            operations.collect(),
            is_alone,
            self.conversation.offered(),
        );
        events.extend(more);
        asked.outcomes = outcomes;
        asked.size = frame.len() + OVERHEAD;
        match self.transaction {
            Some(_) => self.kept.1 += asked.size,
            None => asked.size += std::mem::take(&mut self.kept.1),
        }
        self.kept.0 += asked.size;
        self.unanswered.push_back(asked);
        Ok(events)
    }

    fn reply(&mut self, queues: &mut Queues, frame: &[u8]) -> Frame {
        let value = Value::of(frame);
        let is_unasked = frame.starts_with(b">") || (self.listens && is_news(&value));
        let Some(asked) = self.unanswered.pop_front_if(|_| !is_unasked) else {
            return Frame::forward(frame.len(), Vec::new());
        };
        self.kept.0 -= asked.size;
        let mut read = self.conversation.answer(frame);
        read.events.retain(|_| asked.is_request);
        for (place, outcome) in asked.outcomes {
            let reply = match asked.is_transaction {
                true => value.list().get(place),
                false => Some(&value),
            };
            read.events
                .extend(queues.conclude(&mut self.reader, outcome, reply));
        }
        read
    }

    fn read(&mut self, queues: &mut Queues, direction: Direction, buffered: &[u8]) -> Framed {
        if direction == Direction::ToServer && buffered.first() == Some(&TLS_HANDSHAKE) {
            let why = "the consumer speaks TLS to Redis; set broker.tls: true, or turn TLS off in the consumer";
            return Err(Unfollowable(why.into()));
        }
        let Some(len) = length(buffered, MAX_FRAME).map_err(|_| not_redis())? else {
            return Ok(None);
        };
        Ok(Some(match direction {
            Direction::ToServer => Frame::forward(len, self.command(queues, &buffered[..len])?),
            Direction::ToClient => self.reply(queues, &buffered[..len]),
        }))
    }
}

impl Dialect for Redis {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let session = Session {
            reader: Reader {
                process,
                reads: BTreeSet::new(),
            },
            database: 0,
            conversation: Conversation::default(),
            unanswered: VecDeque::new(),
            transaction: None,
            kept: (0, 0),
            listens: false,
        };
        self.sessions.insert(connection, session);
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(session) = self.sessions.get_mut(&id) else {
            return Ok(None);
        };
        let frame = session.read(&mut self.queues, direction, buffered);
        let unanswered: usize = self
            .sessions
            .values()
            .map(|one| one.kept.0 + one.kept.1)
            .sum();
        if unanswered + self.queues.size() > MOST_BYTES {
            let most = MOST_BYTES >> 20;
            return Err(Unfollowable(format!(
                "the consumer has more than {most} MiB of commands, queues and messages open on Redis; lower its prefetch"
            )));
        }
        frame
    }

    fn stand_in(&mut self, connection: ConnectionId) -> Option<Vec<u8>> {
        let session = self.sessions.get_mut(&connection)?;
        let asked = session.unanswered.pop_back()?;
        session.kept.0 -= asked.size;
        let reply = format!(":{}\r\n", asked.outcomes.len()).into_bytes();
        session.conversation.answer(&reply);
        Some(reply)
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        self.sessions.get_mut(&id)?.conversation.fail(frame, error)
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.sessions.remove(&connection);
    }
}

/// Whether a value of RESP 2 is a channel's message, or confirms a subscription.
fn is_news(value: &Value) -> bool {
    let kind = value.list().first().and_then(Value::text);
    kind.is_some_and(|kind| kind.ends_with(b"message") || kind.ends_with(b"subscribe"))
}

fn not_redis() -> Unfollowable {
    let most = MAX_FRAME >> 20;
    Unfollowable(format!(
        "the traffic to the broker is not that of Redis, or has a command or a reply of more than {most} MiB; check broker.kind"
    ))
}

fn refused(command: &str) -> Unfollowable {
    Unfollowable(format!(
        "the consumer sends Redis {command}, after which commands and replies no longer match; turn that off for the test"
    ))
}
