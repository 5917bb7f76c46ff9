//! Redis as a broker. A command is either the queue's, or a request like those to a companion.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::conversation::Conversation;
use super::jobs::{Held, Jobs};
use super::library::{Command, Habits, Job, Library, Operation, Source, text};
use super::resp::{Value, length, number};
use crate::{
    ConnectionId, Coverage, Dialect, Direction, Disposition, Event, Fate, Frame, Framed, MAX_FRAME,
    Missing, ProcessId, Receipt, Settle, TLS_HANDSHAKE, Transient, Unfollowable,
};

/// What the server is called where it holds the consumer's own keys.
pub const NAME: &str = "redis";

/// These set a connection up, or ask about the server.
const PLUMBING: &str = "AUTH CLIENT CLUSTER COMMAND CONFIG DISCARD ECHO EXEC FUNCTION HELLO INFO MULTI PING \
    QUIT READONLY RESET ROLE SCRIPT SELECT TIME UNWATCH";
/// The most that is kept of all connections' unanswered commands, of the queues' names, and of messages in hand.
const MOST_BYTES: usize = 4 * MAX_FRAME;
/// What a command counts for beyond its own length.
const OVERHEAD: usize = 256;

/// The dialect of a Redis that holds the queues of one library.
#[derive(Debug)]
pub struct Redis {
    library: Library,
    /// What the consumer's commands have shown of its settings.
    pub habits: Habits,
    /// The groups that it has tried to read, and that did not exist.
    pub missing: BTreeMap<Source, Missing>,
    sessions: BTreeMap<ConnectionId, Session>,
    /// All that any process has read.
    sources: BTreeSet<Source>,
    /// Their keys, and those of the queues that are only published to.
    queues: BTreeSet<Vec<u8>>,
    jobs: Jobs,
    commands: u64,
    kept: usize,
}

#[derive(Debug)]
struct Session {
    process: ProcessId,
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
    reads: BTreeSet<Source>,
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

/// What the reply to a command decides.
#[derive(Debug)]
enum Outcome {
    Deliveries {
        source: Source,
        is_repeat: bool,
        needs_ack: bool,
    },
    /// With the handle of the delivery that it is about. The next may be read before this reply is.
    Settlement(Coverage, Disposition, Option<String>),
    /// The publish that has been staged under this name.
    Publish(String),
}

impl Redis {
    /// A dialect that has seen nothing.
    pub fn new(library: Library) -> Self {
        Self {
            library,
            habits: Habits::default(),
            missing: BTreeMap::new(),
            sessions: BTreeMap::new(),
            sources: BTreeSet::new(),
            queues: BTreeSet::new(),
            jobs: Jobs::default(),
            commands: 0,
            kept: 0,
        }
    }

    /// What a process reads on the connections that it has open.
    pub fn read_by(&self, process: ProcessId) -> BTreeSet<&Source> {
        let own = self.sessions.values().filter(|one| one.process == process);
        own.flat_map(|one| &one.reads).collect()
    }

    /// All that any process has ever read.
    pub fn sources(&self) -> &BTreeSet<Source> {
        &self.sources
    }

    /// Whether a key or a channel is the library's own, and so no effect.
    pub fn owns(&self, key: &[u8]) -> bool {
        self.library.owns(key, &self.queues)
    }

    /// Notes that a delivery is taken from its holder. Returns its message, unless that has moved on.
    pub fn take_back(&mut self, receipt: &Receipt) -> Option<Held> {
        self.jobs.hand_back(receipt.position, &receipt.handle)
    }

    /// Forgets the unacknowledged messages of a source, and returns them.
    pub fn drain(&mut self, source: &Source) -> Vec<Held> {
        self.jobs.drain(source)
    }

    fn command(&mut self, session: &mut Session, frame: &[u8]) -> Result<Vec<Event>, Unfollowable> {
        let words = Value::of(frame).texts();
        let (verb, arguments) = words.split_first().ok_or_else(not_redis)?;
        let verb = &text(&verb[..verb.len().min(32)]).to_ascii_uppercase();
        match (verb.as_str(), arguments) {
            ("MONITOR" | "PSYNC" | "SYNC", _) => return Err(refused(verb)),
            ("CLIENT", [word, ..]) if word.eq_ignore_ascii_case(b"REPLY") => {
                return Err(refused("CLIENT REPLY"));
            }
            ("SELECT", [database]) => session.database = number(database).unwrap_or_default(),
            (verb, _) if verb.ends_with("SUBSCRIBE") => {
                session.listens = true;
                return Ok(Vec::new());
            }
            _ => {}
        }
        let command = Command { verb, arguments };
        let mut operations = self.library.operations(&command, &mut self.habits);
        for operation in &mut operations {
            self.locate(operation, session.database);
        }
        let is_request = operations.is_empty()
            && !PLUMBING.split_whitespace().any(|one| one == verb)
            && !command.key().is_some_and(|key| self.owns(key));
        let mut asked = Asked {
            is_request,
            ..Asked::default()
        };
        let commands = match (verb.as_str(), &mut session.transaction) {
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
        let mut events = session.conversation.ask(NAME, verb, frame);
        events.retain(|_| asked.is_request);
        let numbered = commands.into_iter().enumerate();
        let operations =
            numbered.flat_map(|(place, (_, all))| all.into_iter().map(move |one| (place, one)));
        events.extend(self.begin(session, operations.collect(), &mut asked));
        asked.size = frame.len() + OVERHEAD;
        match session.transaction {
            Some(_) => session.kept.1 += asked.size,
            None => asked.size += std::mem::take(&mut session.kept.1),
        }
        session.kept.0 += asked.size;
        session.unanswered.push_back(asked);
        Ok(events)
    }

    fn locate(&mut self, operation: &mut Operation, database: u32) {
        let source = match operation {
            Operation::Settles { source, .. } => source.as_mut(),
            Operation::Names(source)
            | Operation::Takes { source, .. }
            | Operation::Publishes { source, .. } => Some(source),
        };
        if let Some(source) = source {
            source.database = database;
            if self.queues.insert(source.key.clone()) {
                self.kept += source.key.len() + OVERHEAD;
            }
        }
    }

    /// The events of operations that the server is about to carry out as one.
    fn begin(
        &mut self,
        session: &mut Session,
        mut operations: Vec<(usize, Operation)>,
        asked: &mut Asked,
    ) -> Vec<Event> {
        join_requeues(&mut operations);
        let (mut events, mut needs_ack) = (Vec::new(), true);
        for (place, operation) in operations {
            let outcome = match operation {
                Operation::Names(_) => None,
                Operation::Takes { source, is_repeat } => {
                    session.reads.insert(source.clone());
                    if self.sources.insert(source.clone()) {
                        self.kept += source.to_string().len() + OVERHEAD;
                    }
                    Some(Outcome::Deliveries {
                        source,
                        is_repeat,
                        needs_ack,
                    })
                }
                Operation::Settles { id, .. } if id.is_empty() => {
                    needs_ack = false;
                    None
                }
                Operation::Settles {
                    source,
                    id,
                    disposition,
                } => {
                    let is_alone = session.unanswered.is_empty() && !asked.is_transaction;
                    let settle =
                        self.settle(session.process, source.as_ref(), &id, disposition, is_alone);
                    events.extend(settle.clone().map(Event::Settle));
                    settle.map(|Settle { covers, .. }| {
                        let handle = self.jobs.handle(covers.position);
                        Outcome::Settlement(covers, disposition, handle)
                    })
                }
                Operation::Publishes {
                    source,
                    job,
                    is_delayed,
                } => {
                    self.commands += 1;
                    let transaction = self.commands.to_string();
                    let mut publish = self.publish(source, job, is_delayed);
                    publish.offer(session.conversation.offered());
                    let outcome = Outcome::Publish(transaction.clone());
                    events.extend([Event::Staged { transaction }, publish]);
                    Some(outcome)
                }
            };
            asked
                .outcomes
                .extend(outcome.map(|outcome| (place, outcome)));
        }
        events
    }

    /// An answer that `is_alone` on its connection could be dropped, with no other reply out of turn.
    fn settle(
        &self,
        process: ProcessId,
        source: Option<&Source>,
        id: &[u8],
        disposition: Disposition,
        is_alone: bool,
    ) -> Option<Settle> {
        let (position, held) = self.jobs.find(source, id)?;
        let is_holder = held.holder == Some(process);
        let counts = match (self.library, disposition) {
            // An entry stays pending until anyone acknowledges it.
            (Library::Streams, Disposition::Ack) => true,
            // Any worker puts back a task that has been in hand for too long.
            (Library::Celery, Disposition::Retry { .. }) => held.holder.is_some(),
            _ => is_holder,
        };
        let may_drop =
            is_alone && self.library == Library::Streams && (is_holder || held.holder.is_none());
        counts.then(|| Settle {
            covers: held.coverage(position),
            disposition,
            handle: held.handle().filter(|_| may_drop),
            awaits_reply: disposition == Disposition::Ack,
        })
    }

    fn publish(&self, source: Source, job: Job, is_delayed: bool) -> Event {
        let is_it = |read: &Source| (&read.key, read.database) == (&source.key, source.database);
        let is_known =
            self.library == Library::BullMq && self.jobs.find(Some(&source), &job.id).is_some();
        Event::Publish {
            fate: match self.sources.iter().any(is_it) {
                false => Fate::Parked,
                true if is_known => Fate::Deduplicated,
                true if is_delayed => Fate::Delayed,
                true => Fate::Read,
            },
            route: source.name,
            content: job.content(),
            headers: job.headers,
            errors: &[],
        }
    }

    fn reply(&mut self, session: &mut Session, frame: &[u8]) -> Frame {
        let value = Value::of(frame);
        let is_unasked = frame.starts_with(b">") || (session.listens && is_news(&value));
        let Some(asked) = session.unanswered.pop_front_if(|_| !is_unasked) else {
            return Frame::forward(frame.len(), Vec::new());
        };
        session.kept.0 -= asked.size;
        let mut read = session.conversation.answer(frame);
        read.events.retain(|_| asked.is_request);
        for (place, outcome) in asked.outcomes {
            let reply = match asked.is_transaction {
                true => value.list().get(place),
                false => Some(&value),
            };
            read.events.extend(self.conclude(session, outcome, reply));
        }
        read
    }

    /// There is no `reply` to a command of a transaction that was not carried out.
    fn conclude(
        &mut self,
        session: &mut Session,
        outcome: Outcome,
        reply: Option<&Value>,
    ) -> Vec<Event> {
        // BullMQ's scripts fail with a negative number.
        let has_failed = matches!(
            reply,
            None | Some(Value::Error(_) | Value::Text([b'-', ..]))
        );
        match (outcome, reply) {
            (Outcome::Publish(transaction), _) => vec![Event::Concluded {
                transaction,
                committed: !has_failed,
            }],
            (Outcome::Settlement(covers, disposition, handle), _) => {
                match disposition {
                    _ if has_failed => {}
                    Disposition::Ack | Disposition::Reject(_) => self.jobs.remove(covers.position),
                    Disposition::Retry { .. } => {
                        drop(self.jobs.hand_back(covers.position, &handle))
                    }
                    Disposition::Extend => {}
                }
                let accepted = !has_failed;
                Vec::from_iter(
                    (disposition == Disposition::Ack)
                        .then_some(Event::SettleReply { covers, accepted }),
                )
            }
            (Outcome::Deliveries { source, .. }, Some(Value::Error(error)))
                if error.starts_with(b"NOGROUP") =>
            {
                session.reads.remove(&source);
                let (stream, name) = (
                    source.name.clone(),
                    source.group.clone().unwrap_or_default(),
                );
                self.missing.insert(source, Missing::Group { stream, name });
                Vec::new()
            }
            (
                Outcome::Deliveries {
                    source,
                    is_repeat,
                    needs_ack,
                },
                reply,
            ) => {
                let jobs = reply.map(|reply| self.library.jobs(&source, reply));
                let each = jobs.into_iter().flatten().map(|mut job| {
                    job.is_repeat |= is_repeat;
                    let mut delivery = self.jobs.deliver(&source, job, session.process);
                    if let Some(receipt) = delivery.receipt.take_if(|_| !needs_ack) {
                        self.jobs.remove(receipt.position);
                    }
                    Event::Delivery(delivery)
                });
                each.collect()
            }
        }
    }

    fn read(&mut self, session: &mut Session, direction: Direction, buffered: &[u8]) -> Framed {
        if direction == Direction::ToServer && buffered.first() == Some(&TLS_HANDSHAKE) {
            let why = "the consumer speaks TLS to Redis; set broker.tls: true, or turn TLS off in the consumer";
            return Err(Unfollowable(why.into()));
        }
        let Some(len) = length(buffered, MAX_FRAME).map_err(|_| not_redis())? else {
            return Ok(None);
        };
        Ok(Some(match direction {
            Direction::ToServer => Frame::forward(len, self.command(session, &buffered[..len])?),
            Direction::ToClient => self.reply(session, &buffered[..len]),
        }))
    }
}

impl Dialect for Redis {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let session = Session {
            process,
            database: 0,
            conversation: Conversation::default(),
            unanswered: VecDeque::new(),
            transaction: None,
            kept: (0, 0),
            listens: false,
            reads: BTreeSet::new(),
        };
        self.sessions.insert(connection, session);
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(mut session) = self.sessions.remove(&id) else {
            return Ok(None);
        };
        let frame = self.read(&mut session, direction, buffered);
        self.sessions.insert(id, session);
        let unanswered: usize = self
            .sessions
            .values()
            .map(|one| one.kept.0 + one.kept.1)
            .sum();
        if unanswered + self.kept + self.jobs.size() > MOST_BYTES {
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

/// To acknowledge a message and push that very one again is to hand it back.
fn join_requeues(operations: &mut Vec<(usize, Operation)>) {
    let ids = |pick: fn(&Operation) -> Option<&Vec<u8>>| {
        BTreeSet::from_iter(operations.iter().filter_map(|(_, one)| pick(one)).cloned())
    };
    let pushed = ids(|one| match one {
        Operation::Publishes { job, .. } if !job.stored.is_empty() => Some(&job.id),
        _ => None,
    });
    let settled = ids(|one| match one {
        Operation::Settles { id, .. } => Some(id),
        _ => None,
    });
    let both = &pushed & &settled;
    operations.retain_mut(|(_, operation)| match operation {
        Operation::Publishes { job, .. } => !both.contains(&job.id),
        Operation::Settles {
            id, disposition, ..
        } if both.contains(id) => {
            *disposition = Disposition::Retry { delayed: false };
            true
        }
        _ => true,
    });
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
