//! An experiment has the same verdict locally and on the cluster, scenario by scenario.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;

cases! {
    finds_check_then_store_on_rabbitmq => finds(CHECK_THEN_STORE.found(), RabbitMq);
    finds_close_database_first_on_nats => finds(CLOSE_DATABASE_FIRST, Nats);
    finds_call_before_guard_on_nats => exposes(CALL_BEFORE_GUARD, Nats);
    finds_guard_in_statement_on_nats => exposes(GUARD_IN_STATEMENT, Nats);
    passes_unique_key_on_kafka => passes(UNIQUE_KEY, Kafka);
}
