//! The queues of one library, and what each operation on them amounts to.

use std::collections::{BTreeMap, BTreeSet};

use super::jobs::{Held, Jobs};
use super::library::{Command, Habits, Job, Library, Operation, Source};
use super::resp::Value;
use crate::{Coverage, Disposition, Event, Fate, Missing, ProcessId, Receipt, Settle, Transient};

/// What a name or a command that is kept counts for beyond its own length.
pub(super) const OVERHEAD: usize = 256;

/// What all connections have shown of the queues.
#[derive(Debug)]
pub struct Queues {
    library: Library,
    /// What the consumer's commands have shown of its settings.
    pub habits: Habits,
    /// The groups that it has tried to read, and that did not exist.
    pub missing: BTreeMap<Source, Missing>,
    /// All that any process has read.
    sources: BTreeSet<Source>,
    /// Their keys, and those of the queues that are only published to.
    keys: BTreeSet<Vec<u8>>,
    jobs: Jobs,
    publishes: u64,
    /// The bytes that the sources and the keys count for.
    kept: usize,
}

/// Whose one connection is, and what it has read.
#[derive(Debug)]
pub(super) struct Reader {
    pub process: ProcessId,
    pub reads: BTreeSet<Source>,
}

/// What the reply to a command decides.
#[derive(Debug)]
pub(super) enum Outcome {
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

impl Queues {
    pub(super) fn new(library: Library) -> Self {
        Self {
            library,
            habits: Habits::default(),
            missing: BTreeMap::new(),
            sources: BTreeSet::new(),
            keys: BTreeSet::new(),
            jobs: Jobs::default(),
            publishes: 0,
            kept: 0,
        }
    }

    /// All that any process has ever read.
    pub fn sources(&self) -> &BTreeSet<Source> {
        &self.sources
    }

    /// Whether a key or a channel is the library's own, and so no effect.
    pub fn owns(&self, key: &[u8]) -> bool {
        self.library.owns(key, &self.keys)
    }

    /// Notes that a delivery is taken from its holder. Returns its message, unless that has moved on.
    pub fn take_back(&mut self, receipt: &Receipt) -> Option<Held> {
        self.jobs.hand_back(receipt.position, &receipt.handle)
    }

    /// Forgets the unacknowledged messages of a source, and returns them.
    pub fn drain(&mut self, source: &Source) -> Vec<Held> {
        self.jobs.drain(source)
    }

    /// The bytes that it takes, more or less.
    pub(super) fn size(&self) -> usize {
        self.kept + self.jobs.size()
    }

    /// What a command to this database does with the queues.
    pub(super) fn operations(&mut self, command: &Command, database: u32) -> Vec<Operation> {
        let mut operations = self.library.operations(command, &mut self.habits);
        for operation in &mut operations {
            self.locate(operation, database);
        }
        operations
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
            if self.keys.insert(source.key.clone()) {
                self.kept += source.key.len() + OVERHEAD;
            }
        }
    }

    /// The events of operations that the server is about to carry out as one, and what its reply will decide.
    /// Each operation comes with the place of its command in the transaction.
    pub(super) fn begin(
        &mut self,
        reader: &mut Reader,
        mut operations: Vec<(usize, Operation)>,
        is_alone: bool,
        offered: &'static [Transient],
    ) -> (Vec<Event>, Vec<(usize, Outcome)>) {
        join_requeues(&mut operations);
        let (mut events, mut outcomes, mut needs_ack) = (Vec::new(), Vec::new(), true);
        for (place, operation) in operations {
            let outcome = match operation {
                Operation::Names(_) => None,
                Operation::Takes { source, is_repeat } => {
                    reader.reads.insert(source.clone());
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
                    let settle =
                        self.settle(reader.process, source.as_ref(), &id, disposition, is_alone);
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
                    self.publishes += 1;
                    let transaction = self.publishes.to_string();
                    let mut publish = self.publish(source, job, is_delayed);
                    publish.offer(offered);
                    let outcome = Outcome::Publish(transaction.clone());
                    events.extend([Event::Staged { transaction }, publish]);
                    Some(outcome)
                }
            };
            outcomes.extend(outcome.map(|outcome| (place, outcome)));
        }
        (events, outcomes)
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

    /// There is no `reply` to a command of a transaction that was not carried out.
    pub(super) fn conclude(
        &mut self,
        reader: &mut Reader,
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
                reader.reads.remove(&source);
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
                    let mut delivery = self.jobs.deliver(&source, job, reader.process);
                    if let Some(receipt) = delivery.receipt.take_if(|_| !needs_ack) {
                        self.jobs.remove(receipt.position);
                    }
                    Event::Delivery(delivery)
                });
                each.collect()
            }
        }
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
