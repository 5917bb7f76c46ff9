//! Each consumer that a count of rows cannot judge, once, under the faults that matter to it.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_api::FaultKind::*;
use collider_e2e::catalogue::*;

cases! {
    finds_guard_in_statement => exposes(GUARD_IN_STATEMENT, Nats);
    finds_guard_in_function => exposes(GUARD_IN_FUNCTION, Nats);
    finds_guard_in_trigger => exposes(GUARD_IN_TRIGGER, Nats);
    finds_working_mark => exposes(WORKING_MARK, Nats);
    finds_commit_then_publish => exposes(COMMIT_THEN_PUBLISH, Nats);
    finds_mail_before_guard => exposes(MAIL_BEFORE_GUARD, Nats);
    finds_call_before_guard => exposes(CALL_BEFORE_GUARD, Nats);
    finds_mail_list => exposes(MAIL_LIST.found(), Nats);
    finds_fresh_key => exposes(FRESH_KEY.found(), Nats);
    finds_retry_without_key => exposes(RETRY_WITHOUT_KEY.found(), Nats);
    finds_fresh_event_id => exposes(FRESH_EVENT_ID, Kafka);

    passes_outbox => withstands(OUTBOX.found(), &[Crash], Nats);
    passes_stable_key => withstands(STABLE_KEY.found(), &[Crash, DatabaseDisconnect], Nats);
    passes_count_attempts => withstands(COUNT_ATTEMPTS.found(), &[DatabaseDisconnect], Nats);
    passes_savepoint => withstands(SAVEPOINT.found(), &[Overlap], Nats);
    passes_fenced_lease => withstands(FENCED_LEASE.found(), &[Crash], Nats);
    passes_delayed_retry => withstands(DELAYED_RETRY.found(), &[DatabaseDisconnect], RabbitMq);
    passes_timer_retry => withstands(TIMER_RETRY.found(), &[DatabaseDisconnect], Nats);
    passes_generated_ids => withstands(GENERATED_IDS.found(), &[Disconnect], Nats);
    passes_heartbeat => withstands(HEARTBEAT.found(), &[Crash], Nats);
}
