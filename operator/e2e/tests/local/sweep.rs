//! Sweeps that depend on how the engine holds, waits and restarts. The suite `recorded` has the rest.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_api::FaultKind::{Crash, DatabaseDisconnect};
use collider_e2e::catalogue::*;

cases! {
    finds_no_guard => finds(NO_GUARD, Nats);
    finds_ack_beside_store => finds(ACK_BESIDE_STORE.found(), Nats);
    finds_timed_commit => finds(TIMED_COMMIT, Kafka);
    finds_worker_pool => finds(WORKER_POOL.found(), RabbitMq);
    finds_never_resubscribes => finds(NEVER_RESUBSCRIBES, RabbitMq);
    finds_close_database_first => finds(CLOSE_DATABASE_FIRST.found(), Nats);
    finds_guard_in_statement_100_times => races_every_time(GUARD_IN_STATEMENT, Nats);
    names_commits_that_cannot_be_held => asynchronous_commits();

    passes_on_conflict_100_times => never_races(Nats);
    passes_unique_key => passes(UNIQUE_KEY.found(), RabbitMq);
    passes_batched => passes(BATCHED.found(), Nats);
    passes_many_threads => passes(MANY_THREADS.found(), Kafka);
    passes_outbox => withstands(OUTBOX.found(), &[Crash], Nats);
    passes_timer_retry => withstands(TIMER_RETRY.found(), &[DatabaseDisconnect], Nats);
}
