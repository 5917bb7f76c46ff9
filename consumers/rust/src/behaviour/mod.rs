//! The behaviours: how a payment is stored, and when its message is settled.

mod accounts;
mod background;
mod handler;
mod jobs;
mod lease;
mod offsets;
mod outbox;
mod outside;
mod pulse;
mod safe;
mod store;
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
    /// Wrong: adds to a total in Redis, with no guard.
    RedisTotal,
    /// Wrong: remembers orders in memory.
    MemoryGuard,
    /// Wrong: guards on the offset, the sequence number or the redelivered flag.
    PositionGuard,
    /// Wrong: runs, but never subscribes.
    NeverSubscribes,
    /// Wrong: checks and inserts in one statement, with no key or lock.
    GuardInStatement,
    /// Wrong: has a function check and insert.
    GuardInFunction,
    /// Right: logs each delivery in the inbox, and then lets the unique key decide.
    LoggedGuard,
    /// Wrong: inserts, and counts on a trigger that checks.
    GuardInTrigger,
    /// Wrong: marks its job as working, and skips any job that has a mark.
    WorkingMark,
    /// Wrong: commits, then publishes its event, and skips both for a duplicate.
    CommitThenPublish,
    /// Wrong: publishes its event for every delivery, with a new id.
    FreshEventId,
    /// Wrong: mails a receipt before its guard.
    MailBeforeGuard,
    /// Wrong: charges the card before its guard.
    CallBeforeGuard,
    /// Wrong: charges the card and publishes its event before its guard.
    AllBeforeGuard,
    /// Wrong: mails three people, and records only that it has mailed all.
    MailList,
    /// Wrong: charges the card with a new idempotency key in each attempt.
    FreshKey,
    /// Wrong: repeats a charge whose reply was lost, with no key.
    RetryWithoutKey,
    /// Wrong: takes over an expired lease, whose first holder can still write.
    UnfencedLease,
    /// Wrong: takes a unique violation for a passing error, and retries after a delay.
    RetryRing,
    /// Wrong: acks after a database error, and stores the payment when the next one comes.
    CatchUpLater,
    /// Wrong: guards on the offset, whatever the partition (Kafka).
    OffsetGuard,
    /// Wrong: reads on after a database error, so the next commit passes over the record (Kafka).
    NoSeek,

    /// Wrong: hands a message back after its first failure, and drops one that has come before.
    DropsRedelivered,
    /// Wrong: takes over unfinished work with less care than it does new work.
    CarelessTakeover,
    /// Wrong: remembers only the last payment of each account.
    LastEventOnly,
    /// Wrong: overwrites an account, however old the message is.
    Overwrite,
    /// Wrong unless the broker keeps an account's payments in order: reads a balance and writes it back.
    ReadAndWrite,
    /// Wrong unless it does so too: drops a payment whose account is not open yet.
    DropsEarly,
    /// Wrong: tries a few times at once, and then leaves the message unanswered.
    GivesUp,
    /// Wrong: skips a whole batch if it knows one of its payments.
    SkipsBatch,
    /// Wrong: takes any answer of the payment provider for a success.
    IgnoresStatus,
    /// Wrong: has no timeout on its call to the payment provider.
    WaitsForEver,
    /// Wrong: hands a message that it cannot read back, like any other that fails.
    RequeuesMalformed,
    /// Wrong: each replica's poller mails what is in the outbox, and claims nothing.
    UnclaimedMail,
    /// Wrong: stores a batch's payments one by one, and keeps only the last one's result.
    LastResult,
    /// Wrong: overwrites an account, and retries by publishing the message again, behind later ones.
    SkipsAhead,
    /// Wrong: creates an account if it is missing, and then reads its balance and writes it back.
    CreateThenWrite,
    /// Right: the same, with a lock on the account.
    CreateThenLock,
    /// Right: each replica's poller claims a row of the outbox, and mails it.
    ClaimedMail,
    /// Right: takes over unfinished work in one transaction.
    CarefulTakeover,
    /// Right: has the database add to the balance, behind a marker.
    AtomicIncrement,
    /// Right: overwrites an account only with a newer version.
    VersionCheck,
    /// Right: writes a balance back only if its version is unchanged, and else tries again.
    OptimisticLock,
    /// Right: locks the account before it reads the balance.
    ForUpdate,
    /// Right: hands back a payment whose account is not open yet.
    WaitsForOpening,
    /// Right: has one Redis script mark the order and add to the total.
    RedisScript,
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
    /// Right: writes its event to an outbox, which a poller publishes under stable ids.
    Outbox,
    /// Right: charges the card with the order as the idempotency key.
    StableKey,
    /// Right: counts its attempts and keeps its last error, on the job's row.
    CountAttempts,
    /// Right: catches a unique violation at a savepoint.
    Savepoint,
    /// Right: takes a lease, which a sweeper can take over, and fences its write.
    FencedLease,
    /// Right: has the broker retry after a delay; on RabbitMQ, through a queue with a TTL.
    DelayedRetry,
    /// Right: keeps the message, and retries on a timer of its own.
    TimerRetry,
    /// Right: stores a receipt with generated ids and timestamps.
    GeneratedIds,
    /// Right: also keeps a table of heartbeats.
    Heartbeat,
    /// Right if all records have one key: skips offsets that it has passed (Kafka).
    OffsetPerKey,
    /// Right if its readers can tell repeats by their bytes: publishes for every delivery, with no id.
    Forward,
}

impl Behaviour {
    /// How many unsettled messages to ask the broker for.
    pub fn prefetch(self) -> u16 {
        match self {
            Self::WorkerPool | Self::Batched | Self::SkipsBatch | Self::LastResult => PREFETCH,
            _ => 1,
        }
    }

    /// Whether it publishes events.
    pub fn publishes(self) -> bool {
        matches!(
            self,
            Self::CommitThenPublish
                | Self::FreshEventId
                | Self::AllBeforeGuard
                | Self::Outbox
                | Self::Forward
        )
    }
}
