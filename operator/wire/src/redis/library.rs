//! What a command means to a library that keeps its queues in Redis.

use std::collections::BTreeSet;
use std::fmt;

use super::resp::{Value, number};
use super::{bullmq, celery, streams};
use crate::{Content, Disposition, Headers};

/// How the queues are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// As streams with consumer groups.
    Streams,
    /// As Celery's lists.
    Celery,
    /// By BullMQ's scripts.
    BullMq,
}

/// A queue, and the group that reads it if it has groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// What a producer calls it.
    pub name: String,
    /// Its key, or with BullMQ the start of all its keys.
    pub key: Vec<u8>,
    /// The consumer group.
    pub group: Option<String>,
    /// The number of its database.
    pub database: u32,
}

impl Source {
    pub(super) fn new(name: &[u8], key: &[u8]) -> Self {
        Self {
            name: text(name),
            key: key.into(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.group {
            Some(group) => write!(f, "{}/{group}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// The consumer's settings, as far as its commands have shown them.
#[derive(Clone, Debug, Default)]
pub struct Habits {
    /// Streams: after how many idle milliseconds it claims an entry, if it ever looks for one.
    pub claims_after: Option<u64>,
    /// Streams: whether it reads with no timeout.
    pub blocks_for_ever: bool,
    /// Celery: the hash of the tasks that workers have in hand.
    pub unacked_key: Option<Vec<u8>>,
    /// BullMQ: how often a job may stall.
    pub most_stalls: Option<u32>,
}

/// Something that a command does with a queue.
#[derive(Debug)]
pub(super) enum Operation {
    /// It only shows that this is a queue.
    Names(Source),
    /// Its reply may deliver messages.
    Takes { source: Source, is_repeat: bool },
    /// With no `source`, the id alone tells the message.
    Settles {
        source: Option<Source>,
        id: Vec<u8>,
        disposition: Disposition,
    },
    Publishes {
        source: Source,
        job: Job,
        is_delayed: bool,
    },
}

/// A message in a queue.
#[derive(Debug, Default)]
pub(super) struct Job {
    /// It is empty until the queue has given it one.
    pub id: Vec<u8>,
    pub headers: Headers,
    pub body: Vec<u8>,
    pub is_repeat: bool,
    /// What it takes to put it back, if the server does not keep that.
    pub stored: Vec<u8>,
}

impl Job {
    pub fn content(&self) -> Content {
        let values = Vec::from_iter(self.headers.iter().map(|(_, value)| &value[..]));
        Content {
            body: self.body.clone(),
            metadata: values.join(&b'\n'),
        }
    }
}

type Words<'a> = &'a [&'a [u8]];

/// A command, with its verb in upper case.
pub(super) struct Command<'a> {
    pub verb: &'a str,
    pub arguments: Words<'a>,
}

impl<'a> Command<'a> {
    /// The keys and the other arguments of a script.
    pub fn script(&self) -> Option<(Words<'a>, Words<'a>)> {
        let [_, count, rest @ ..] = self.arguments else {
            return None;
        };
        let is_script = self.verb.starts_with("EVAL") || self.verb.starts_with("FCALL");
        rest.split_at_checked(number(count).filter(|_| is_script)?)
    }

    /// Its first key or channel.
    pub fn key(&self) -> Option<&'a [u8]> {
        let keys = self.script().map_or(self.arguments, |(keys, _)| keys);
        keys.first().copied()
    }
}

impl Library {
    pub(super) fn operations(self, command: &Command, habits: &mut Habits) -> Vec<Operation> {
        let operations = match self {
            Self::Streams => streams::operations(command, habits),
            Self::Celery => celery::operations(command, habits),
            Self::BullMq => bullmq::operations(command, habits),
        };
        operations.unwrap_or_default()
    }

    /// The messages that a reply delivers from `source`.
    pub(super) fn jobs(self, source: &Source, reply: &Value) -> Vec<Job> {
        match self {
            Self::Streams => streams::jobs(source, reply),
            Self::Celery => celery::job(source, reply).into_iter().collect(),
            Self::BullMq => bullmq::job(reply).into_iter().collect(),
        }
    }

    /// Whether a key or a channel is the library's own. `queues` has the keys of all sources.
    pub(super) fn owns(self, key: &[u8], queues: &BTreeSet<Vec<u8>>) -> bool {
        match self {
            Self::Streams => queues.contains(key),
            Self::Celery => celery::owns(key, queues),
            Self::BullMq => bullmq::owns(key, queues),
        }
    }
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Names and values in turn.
pub(super) fn fields(words: &[&[u8]]) -> Headers {
    let pairs = words.chunks_exact(2);
    pairs.map(|two| (text(two[0]), two[1].to_vec())).collect()
}
