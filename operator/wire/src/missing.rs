//! What a consumer asks a broker for, and does not get.

use std::fmt;

/// Something that somebody else was to declare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    /// A queue of RabbitMQ or SQS.
    Queue(String),
    /// An exchange of RabbitMQ.
    Exchange(String),
    /// A topic of Kafka.
    Topic(String),
    /// A stream of JetStream, or the subjects of one.
    Stream {
        /// Its name.
        name: String,
        /// Those that the consumer expects in it, if it has said.
        subjects: Vec<String>,
    },
    /// A durable consumer of JetStream.
    Durable {
        /// That of its stream.
        stream: String,
        /// Its own.
        name: String,
    },
    /// A consumer group of Redis.
    Group {
        /// The key of its stream.
        stream: String,
        /// Its own name.
        name: String,
    },
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queue(name) => write!(f, "the queue {name}"),
            Self::Exchange(name) => write!(f, "the topic exchange {name}"),
            Self::Topic(name) => write!(f, "the topic {name}"),
            Self::Stream { name, .. } => write!(f, "the stream {name}"),
            Self::Durable { name, .. } => write!(f, "the durable consumer {name}"),
            Self::Group { stream, name } => write!(f, "the group {name} of the stream {stream}"),
        }
    }
}
