//! Each wrong and each right consumer once, mostly on NATS, whose sandbox is the cheapest. Most have
//! no `effects`.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;

cases! {
    finds_no_guard => finds(NO_GUARD, Nats);
    finds_upsert_and_total => finds(UPSERT_AND_TOTAL.found(), Nats);
    finds_effect_then_marker => finds(EFFECT_THEN_MARKER, Nats);
    finds_marker_then_effect => finds(MARKER_THEN_EFFECT.found(), Nats);
    finds_ack_beside_store => finds(ACK_BESIDE_STORE.found(), Nats);
    finds_no_ack => finds(NO_ACK, RabbitMq);
    finds_timed_commit => finds(TIMED_COMMIT, Kafka);
    finds_worker_pool => finds(WORKER_POOL.found(), RabbitMq);
    finds_swallow_errors => finds(SWALLOW_ERRORS, Nats);
    finds_blind_retry => finds(BLIND_RETRY.found(), Nats);
    finds_retry_on_conflict => finds(RETRY_ON_CONFLICT.found(), Nats);
    finds_never_resubscribes => finds(NEVER_RESUBSCRIBES, RabbitMq);
    finds_close_database_first => finds(CLOSE_DATABASE_FIRST.found(), Nats);
    finds_unguarded_inbox => finds(UNGUARDED_INBOX.found(), Nats);
    finds_should_skip => finds(SHOULD_SKIP.found(), RabbitMq);
    finds_memory_guard => finds(MEMORY_GUARD, Nats);
    finds_position_guard => finds(POSITION_GUARD.found(), Kafka);

    passes_inbox_row => passes(INBOX_ROW.found(), Nats);
    passes_unique_key => passes(UNIQUE_KEY.found(), RabbitMq);
    passes_locked_check => passes(LOCKED_CHECK, Nats);
    passes_serializable => passes(SERIALIZABLE.found(), Nats);
    passes_exit_on_error => passes(EXIT_ON_ERROR, RabbitMq);
    passes_slow_handler => passes(SLOW, Nats);
    passes_pooled => passes(POOLED.found(), Nats);
    passes_batched => passes(BATCHED.found(), Nats);
    passes_republish => passes(REPUBLISH.found(), RabbitMq);
    passes_dead_letter => passes(DEAD_LETTER.found(), Nats);
    passes_many_threads => passes(MANY_THREADS.found(), Kafka);
    passes_unique_inbox => passes(UNIQUE_INBOX.found(), Nats);
}
