//! The behaviours: how a payment is stored, and when its message is settled.

mod background;
mod handler;
mod pulse;
mod safe;
mod unsound;

use clap::ValueEnum;

pub use handler::Handler;

use crate::broker::PREFETCH;

/// What the consumer does with a message.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Behaviour {
    /// Guards and stores in one transaction, then acks.
    Idempotent,
    /// Stores with no guard, then acks.
    AtLeastOnce,
    /// Stores and acks as two independent tasks.
    AsyncAck,
    /// Stores and acks on a pulse that the replicas synchronize.
    PulseCoupled,
    /// Looks for the payment, inserts it in a second step, then acks.
    CheckThenStore,
    /// Acks, then stores.
    AtMostOnce,

    /// Wrong: upserts the payment, but adds to a total every time.
    UpsertAndTotal,
    /// Wrong: commits the payment, and then its marker.
    EffectThenMarker,
    /// Wrong: commits the marker, and then its payment.
    MarkerThenEffect,
    /// Wrong: has the broker expect no acks (RabbitMQ, NATS).
    NoAck,
    /// Wrong: commits offsets on a timer, handled or not (Kafka).
    TimedCommit,
    /// Wrong: handles messages side by side, and acks cumulatively.
    WorkerPool,
    /// Wrong: acks after a database error.
    SwallowErrors,
    /// Wrong: repeats a bare insert after a connection error.
    BlindRetry,
    /// Wrong: takes a unique violation for a passing error.
    RetryOnConflict,
    /// Wrong: stays alive, but does not come back after losing the broker.
    NeverResubscribes,
    /// Wrong: on SIGTERM, closes the database under the handler, and acks.
    CloseDatabaseFirst,
    /// Wrong: acks into an inbox that takes duplicates, and works it off later.
    UnguardedInbox,
    /// Wrong: claims the order in Redis first, and releases it on an error.
    RedisClaim,
    /// Wrong: remembers orders in memory.
    MemoryGuard,
    /// Wrong: guards on the offset, the sequence number or the redelivered flag.
    PositionGuard,
    /// Wrong: runs, but never subscribes.
    NeverSubscribes,

    /// Right: writes a marker in the payment's transaction.
    InboxRow,
    /// Right: relies on a unique key, with ON CONFLICT.
    UniqueKey,
    /// Right: checks under a row lock.
    LockedCheck,
    /// Right: checks in a serializable transaction, and retries conflicts.
    Serializable,
    /// Right: exits on any error.
    ExitOnError,
    /// Right: has a connection pool, health checks and a poller.
    Pooled,
    /// Right: writes in batches.
    Batched,
    /// Right: retries by publishing the message again.
    Republish,
    /// Right: dead-letters after a database error.
    DeadLetter,
    /// Right: acks into a unique inbox, and works it off later.
    UniqueInbox,
}

impl Behaviour {
    /// How many unsettled messages to ask the broker for.
    pub fn prefetch(self) -> u16 {
        match self {
            Self::WorkerPool | Self::Batched => PREFETCH,
            _ => 1,
        }
    }

    /// Whether a dropped link ends the subscription even where the client library would mend it.
    pub fn is_fragile(self) -> bool {
        matches!(self, Self::NeverResubscribes | Self::ExitOnError)
    }
}
