//! The brokers, modes and faults that the model knows.

use serde::Serialize;

/// Whose delivery rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Broker {
    /// A queue whose deliveries belong to the link that they were sent on.
    #[serde(rename = "RabbitMQ")]
    RabbitMq,
    /// A JetStream consumer, which takes an ack from any link at any time.
    #[serde(rename = "NATS")]
    Nats,
    /// A consumer group on a topic with two partitions.
    Kafka,
    /// A standard queue of SQS, which delivers in any order and may forget a deletion.
    #[serde(rename = "SQS")]
    Sqs,
    /// A FIFO queue of SQS with two message groups.
    #[serde(rename = "SQS-FIFO")]
    SqsFifo,
    /// A queue in Redis. What is taken back may come after newer messages, and a restart may undo an ack.
    Redis,
    /// A provider of webhooks, whose ack is the response on the connection of its delivery.
    #[serde(rename = "HTTP")]
    Http,
}

impl Broker {
    /// Every broker.
    pub const ALL: [Self; 7] = [
        Self::RabbitMq,
        Self::Nats,
        Self::Kafka,
        Self::Sqs,
        Self::SqsFifo,
        Self::Redis,
        Self::Http,
    ];
}

impl std::fmt::Display for Broker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::RabbitMq => "RabbitMQ",
            Self::Nats => "NATS",
            Self::Kafka => "Kafka",
            Self::Sqs => "SQS",
            Self::SqsFifo => "SQS-FIFO",
            Self::Redis => "Redis",
            Self::Http => "HTTP",
        })
    }
}

/// What a consumer claims to do with a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Mode {
    /// Guard and store in one atomic step, then ack.
    Idempotent,
    /// Store, then ack, with no guard.
    AtLeastOnce,
    /// Store and ack as two independent tasks.
    AsyncAck,
    /// Store and ack on a pulse that the workers synchronize on.
    PulseCoupled,
    /// Check, then store as a second step, then ack.
    CheckThenStore,
    /// Ack, then store.
    AtMostOnce,
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 6] = [
        Self::Idempotent,
        Self::AtLeastOnce,
        Self::AsyncAck,
        Self::PulseCoupled,
        Self::CheckThenStore,
        Self::AtMostOnce,
    ];
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// What can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Fault {
    /// A worker's broker link is cut; its attempt ends before the redelivery starts.
    Disconnect,
    /// A worker dies and a new one starts.
    Crash,
    /// The broker gives up on a live worker, and another one gets the redelivery.
    Overlap,
    /// A worker's database connection is reset.
    DatabaseDisconnect,
    /// A worker gets SIGTERM.
    Terminate,
    /// The producer sends a message again.
    DuplicatePublish,
    /// The broker restarts and keeps its data.
    BrokerRestart,
    /// A step gets a transient error on a live connection.
    ErrorReply,
    /// A step is slow, and nothing fails.
    Delay,
    /// The broker takes the work back from a worker whose link stays up.
    Revoke,
    /// The child process that is doing a step dies, and its parent keeps the broker link.
    KillChild,
    /// A worker dies on a partition that has never had a committed offset.
    FirstMessage,
    /// A call is never answered, and the worker times out.
    Hang,
    /// An unreadable message goes before this one.
    Poison,
}

impl Fault {
    /// Every fault.
    pub const ALL: [Self; 14] = [
        Self::Disconnect,
        Self::Crash,
        Self::Overlap,
        Self::DatabaseDisconnect,
        Self::Terminate,
        Self::DuplicatePublish,
        Self::BrokerRestart,
        Self::ErrorReply,
        Self::Delay,
        Self::Revoke,
        Self::KillChild,
        Self::FirstMessage,
        Self::Hang,
        Self::Poison,
    ];

    /// The faults that have actions of their own. The others reuse these actions, and add no state.
    pub const BASIC: [Self; 7] = [
        Self::Disconnect,
        Self::Crash,
        Self::Overlap,
        Self::DatabaseDisconnect,
        Self::Terminate,
        Self::DuplicatePublish,
        Self::BrokerRestart,
    ];
}
