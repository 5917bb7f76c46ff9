//! Lists of tests that several suites share. Each suite has a macro `cases!` that makes its tests.

/// Like `cases!`, with a module of three tests for each line. The check gets the broker last.
#[macro_export]
macro_rules! on_each_broker {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        mod $name {
            use super::*;

            cases! {
                rabbitmq => $check($($argument,)* collider_resources::BrokerKind::RabbitMq);
                nats => $check($($argument,)* collider_resources::BrokerKind::Nats);
                kafka => $check($($argument,)* collider_resources::BrokerKind::Kafka);
            }
        }
    )+};
}

/// The sweep of each behaviour of the Rust consumer, on each broker where it can exist, but for
/// `redis-claim`, which needs a companion. The whole catalogue must be in scope.
#[macro_export]
macro_rules! every_behaviour {
    () => {
        $crate::on_each_broker! {
            finds_no_guard => finds(NO_GUARD);
            finds_upsert_and_total => finds(UPSERT_AND_TOTAL);
            finds_effect_then_marker => finds(EFFECT_THEN_MARKER);
            finds_marker_then_effect => finds(MARKER_THEN_EFFECT);
            finds_ack_first => finds(ACK_FIRST);
            finds_worker_pool => finds(WORKER_POOL);
            finds_swallow_errors => finds(SWALLOW_ERRORS);
            finds_blind_retry => finds(BLIND_RETRY);
            finds_retry_on_conflict => finds(RETRY_ON_CONFLICT);
            finds_never_resubscribes => finds(NEVER_RESUBSCRIBES);
            finds_close_database_first => finds(CLOSE_DATABASE_FIRST);
            finds_unguarded_inbox => finds(UNGUARDED_INBOX);
            finds_check_then_store => finds(CHECK_THEN_STORE);
            finds_memory_guard => finds(MEMORY_GUARD);
            finds_position_guard => finds(POSITION_GUARD);

            passes_inbox_row => passes(INBOX_ROW);
            passes_unique_key => passes(UNIQUE_KEY);
            passes_locked_check => passes(LOCKED_CHECK);
            passes_serializable => passes(SERIALIZABLE);
            passes_exit_on_error => passes(EXIT_ON_ERROR);
            passes_slow_handler => passes(SLOW);
            passes_pooled => passes(POOLED);
            passes_batched => passes(BATCHED);
            passes_republish => passes(REPUBLISH);
            passes_dead_letter => passes(DEAD_LETTER);
            passes_many_threads => passes(MANY_THREADS);
            passes_unique_inbox => passes(UNIQUE_INBOX);

            predicts_idempotent => as_predicted(collider_resources::Mode::Idempotent);
            predicts_at_least_once => as_predicted(collider_resources::Mode::AtLeastOnce);
            predicts_async_ack => as_predicted(collider_resources::Mode::AsyncAck);
            predicts_pulse_coupled => as_predicted(collider_resources::Mode::PulseCoupled);
            predicts_check_then_store => as_predicted(collider_resources::Mode::CheckThenStore);
            predicts_at_most_once => as_predicted(collider_resources::Mode::AtMostOnce);
        }

        cases! {
            finds_no_ack_on_rabbitmq => finds(NO_ACK, collider_resources::BrokerKind::RabbitMq);
            finds_no_ack_on_nats => finds(NO_ACK, collider_resources::BrokerKind::Nats);
            finds_timed_commit_on_kafka => finds(TIMED_COMMIT, collider_resources::BrokerKind::Kafka);
        }
    };
}
