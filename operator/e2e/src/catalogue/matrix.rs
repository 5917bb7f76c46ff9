//! Lists of tests that several suites share. Each suite has a macro `cases!` that makes its tests.

/// Like `cases!`, with a module for each line that has a test for each broker. The check gets the broker last.
#[macro_export]
macro_rules! on_each_broker {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        mod $name {
            use super::*;

            cases! {
                rabbitmq => $check($($argument,)* collider_api::BrokerKind::RabbitMq);
                nats => $check($($argument,)* collider_api::BrokerKind::Nats);
                kafka => $check($($argument,)* collider_api::BrokerKind::Kafka);
                redis => $check($($argument,)* collider_api::BrokerKind::Redis);
            }
        }
    )+};
}

/// The sweep of each behaviour of the Rust consumer, with `effects` and with none, on each broker
/// where it can exist, but for `redis-claim`, which needs a companion. The whole catalogue must be
/// in scope.
#[macro_export]
macro_rules! every_behaviour {
    () => {
        $crate::both_ways!(declared);

        mod with_no_effects {
            use super::*;

            $crate::both_ways!(found);

            $crate::on_each_broker! {
                finds_guard_in_statement => finds(GUARD_IN_STATEMENT);
                finds_guard_in_function => finds(GUARD_IN_FUNCTION);
                finds_guard_in_trigger => finds(GUARD_IN_TRIGGER);
                finds_working_mark => finds(WORKING_MARK);
                finds_commit_then_publish => finds(COMMIT_THEN_PUBLISH);
                finds_mail_before_guard => finds(MAIL_BEFORE_GUARD);
                finds_call_before_guard => finds(CALL_BEFORE_GUARD);
                finds_fresh_event_id => finds(FRESH_EVENT_ID);
                finds_mail_list => finds(MAIL_LIST.found());
                finds_fresh_key => finds(FRESH_KEY.found());
                finds_retry_without_key => finds(RETRY_WITHOUT_KEY.found());
            }
        }

        $crate::on_each_broker! {
            finds_guard_in_statement => finds(GUARD_IN_STATEMENT.declared());

            predicts_idempotent => as_predicted(collider_api::Mode::Idempotent);
            predicts_at_least_once => as_predicted(collider_api::Mode::AtLeastOnce);
            predicts_async_ack => as_predicted(collider_api::Mode::AsyncAck);
            predicts_pulse_coupled => as_predicted(collider_api::Mode::PulseCoupled);
            predicts_check_then_store => as_predicted(collider_api::Mode::CheckThenStore);
            predicts_at_most_once => as_predicted(collider_api::Mode::AtMostOnce);
        }
    };
}

/// The part of [`every_behaviour`] that has one result whether its effects are `declared` or `found`.
#[macro_export]
macro_rules! both_ways {
    ($way:ident) => {
        $crate::anywhere!(on_each_broker, $way);
        cases! {
            finds_worker_pool_on_rabbitmq => finds(WORKER_POOL.$way(), collider_api::BrokerKind::RabbitMq);
            finds_worker_pool_on_nats => finds(WORKER_POOL.$way(), collider_api::BrokerKind::Nats);
            finds_worker_pool_on_kafka => finds(WORKER_POOL.$way(), collider_api::BrokerKind::Kafka);
            finds_no_ack_on_redis => finds(NO_ACK.$way(), collider_api::BrokerKind::Redis);
            finds_no_ack_on_rabbitmq => finds(NO_ACK.$way(), collider_api::BrokerKind::RabbitMq);
            finds_no_ack_on_nats => finds(NO_ACK.$way(), collider_api::BrokerKind::Nats);
            finds_timed_commit_on_kafka => finds(TIMED_COMMIT.$way(), collider_api::BrokerKind::Kafka);
        }
    };
}

/// The part of that which can exist on any broker and any database. `$on` makes the tests.
#[macro_export]
macro_rules! anywhere {
    ($on:ident, $way:ident) => {
        $crate::with_webhooks_too!($on, $way);
        $on! {
            finds_never_resubscribes => finds(NEVER_RESUBSCRIBES.$way());
            finds_position_guard => finds(POSITION_GUARD.$way());
            passes_republish => passes(REPUBLISH.$way());
            passes_dead_letter => passes(DEAD_LETTER.$way());
            passes_outbox => passes(OUTBOX.$way());
        }
    };
}

/// The part of that which needs no subscription, no position and nothing to publish to.
#[macro_export]
macro_rules! with_webhooks_too {
    ($on:ident, $way:ident) => {
        $on! {
            finds_no_guard => finds(NO_GUARD.$way());
            finds_upsert_and_total => finds(UPSERT_AND_TOTAL.$way());
            finds_effect_then_marker => finds(EFFECT_THEN_MARKER.$way());
            finds_marker_then_effect => finds(MARKER_THEN_EFFECT.$way());
            finds_ack_first => finds(ACK_FIRST.$way());
            finds_swallow_errors => finds(SWALLOW_ERRORS.$way());
            finds_blind_retry => finds(BLIND_RETRY.$way());
            finds_retry_on_conflict => finds(RETRY_ON_CONFLICT.$way());
            finds_close_database_first => finds(CLOSE_DATABASE_FIRST.$way());
            finds_unguarded_inbox => finds(UNGUARDED_INBOX.$way());
            finds_check_then_store => finds(CHECK_THEN_STORE.$way());
            finds_memory_guard => finds(MEMORY_GUARD.$way());

            passes_inbox_row => passes(INBOX_ROW.$way());
            passes_unique_key => passes(UNIQUE_KEY.$way());
            passes_locked_check => passes(LOCKED_CHECK.$way());
            passes_serializable => passes(SERIALIZABLE.$way());
            passes_exit_on_error => passes(EXIT_ON_ERROR.$way());
            passes_slow_handler => passes(SLOW.$way());
            passes_pooled => passes(POOLED.$way());
            passes_batched => passes(BATCHED.$way());
            passes_many_threads => passes(MANY_THREADS.$way());
            passes_unique_inbox => passes(UNIQUE_INBOX.$way());
            passes_stable_key => passes(STABLE_KEY.$way());
            passes_count_attempts => passes(COUNT_ATTEMPTS.$way());
            passes_savepoint => passes(SAVEPOINT.$way());
            passes_fenced_lease => passes(FENCED_LEASE.$way());
            passes_delayed_retry => passes(DELAYED_RETRY.$way());
            passes_timer_retry => passes(TIMER_RETRY.$way());
            passes_generated_ids => passes(GENERATED_IDS.$way());
            passes_heartbeat => passes(HEARTBEAT.$way());
        }
    };
}
