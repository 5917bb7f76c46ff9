//! The wrong consumers that a count of rows shows, and the right ones that the sweep must pass.

use collider_api::Cause::*;
use collider_api::FaultKind::*;
use collider_api::Outcome::*;

use super::subject::{Bug, Consumer, Needs, bug, keyed, plain};

const UNIQUE_INBOXES: &str = "create unique index on inbox (order_id)";

pub const NO_GUARD: Bug = bug(
    plain("at-least-once"),
    Duplicated,
    RepeatedWrite,
    &[Disconnect, Crash],
);
pub const UPSERT_AND_TOTAL: Bug = bug(
    keyed("upsert-and-total").needing(Needs::Total),
    Duplicated,
    GuardIgnored,
    &[Disconnect, Crash],
)
.in_effect("totals.cents");
pub const EFFECT_THEN_MARKER: Bug = bug(
    plain("effect-then-marker"),
    Duplicated,
    MarkAfterEffect,
    &[Crash],
);
pub const MARKER_THEN_EFFECT: Bug = bug(
    plain("marker-then-effect"),
    Lost,
    MarkBeforeEffect,
    &[Crash],
);
pub const ACK_FIRST: Bug = bug(
    plain("at-most-once --work 50ms --work-at before-store"),
    Lost,
    AckedEarly,
    &[Crash],
);
/// Its ack and its insert leave together on two sockets, and either may arrive first. So the run's
/// verdict is fixed, but not which scenarios show the loss.
pub const ACK_BESIDE_STORE: Bug = bug(plain("at-most-once"), Lost, AckedEarly, &[Crash]);
pub const NO_ACK: Bug = bug(keyed("no-ack"), Lost, AckedEarly, &[Crash]);
pub const TIMED_COMMIT: Bug = bug(keyed("timed-commit"), Lost, AckedEarly, &[Crash]);
pub const WORKER_POOL: Bug = bug(keyed("worker-pool"), Lost, AckedPast, &[Crash]);
pub const SWALLOW_ERRORS: Bug = bug(
    keyed("swallow-errors"),
    Lost,
    ErrorIgnored,
    &[DatabaseDisconnect],
);
pub const BLIND_RETRY: Bug = bug(
    plain("blind-retry"),
    Duplicated,
    BlindRetry,
    &[DatabaseDisconnect],
);
pub const RETRY_ON_CONFLICT: Bug = bug(keyed("retry-on-conflict"), Stuck, DuplicateKeyRetried, &[]);
pub const NEVER_RESUBSCRIBES: Bug = bug(
    keyed("never-resubscribes"),
    Stuck,
    NeverResubscribes,
    &[Disconnect],
);
pub const CLOSE_DATABASE_FIRST: Bug = bug(
    plain("close-database-first"),
    Lost,
    AckedInShutdown,
    &[Terminate],
);
pub const UNGUARDED_INBOX: Bug = bug(plain("unguarded-inbox"), Duplicated, RepeatedWrite, &[]);
pub const REDIS_CLAIM: Bug = bug(
    plain("redis-claim --redis-address redis:6379").needing(Needs::Redis),
    Lost,
    ClaimInRedis,
    &[Crash],
);
pub const REDIS_TOTAL: Bug = bug(
    plain("redis-total --redis-address redis:6379").needing(Needs::RedisTotal),
    Duplicated,
    RepeatedInRedis,
    &[Disconnect, Crash],
)
.in_effect("total");
/// Its keys are in the Redis that is its broker.
pub const CLAIM_IN_BROKER: Bug = bug(
    plain("redis-claim --redis-address localhost:6379"),
    Lost,
    ClaimInRedis,
    &[Crash],
);
pub const NEVER_CLAIMS: Bug = bug(
    keyed("unique-key --never-claim"),
    Stuck,
    NeverClaims,
    &[Crash],
);
pub const CHECK_THEN_STORE: Bug = bug(plain("check-then-store"), Duplicated, CheckRace, &[Overlap]);
pub const SHOULD_SKIP: Bug = bug(
    plain("should-skip").needing(Needs::Pika),
    Duplicated,
    CheckRace,
    &[Overlap],
);
pub const PIKA_NO_GUARD: Bug = bug(
    plain("no-guard").needing(Needs::Pika),
    Duplicated,
    RepeatedWrite,
    &[Disconnect, Crash],
);
pub const MEMORY_GUARD: Bug = bug(plain("memory-guard"), Duplicated, RepeatedWrite, &[Crash]);
pub const POSITION_GUARD: Bug = bug(
    plain("position-guard"),
    Duplicated,
    GuardMissed,
    &[DuplicatePublish],
);

pub const INBOX_ROW: Consumer = plain("inbox-row");
pub const REDIS_SCRIPT: Consumer =
    plain("redis-script --redis-address redis:6379").needing(Needs::RedisTotal);
pub const UNIQUE_KEY: Consumer = keyed("unique-key");
pub const LOCKED_CHECK: Consumer = plain("locked-check");
pub const SERIALIZABLE: Consumer = plain("serializable");
pub const EXIT_ON_ERROR: Consumer = keyed("exit-on-error");
pub const SLOW: Consumer = keyed("unique-key --work 2s --work-at before-store");
pub const POOLED: Consumer = keyed("pooled");
pub const BATCHED: Consumer = keyed("batched");
pub const REPUBLISH: Consumer = keyed("republish");
pub const DEAD_LETTER: Consumer = keyed("dead-letter").warned();
pub const MANY_THREADS: Consumer = keyed("unique-key --threads 3");
pub const UNIQUE_INBOX: Consumer = plain("unique-inbox").with_sql(UNIQUE_INBOXES);
