//! An experiment has the same verdict locally and on the cluster, scenario by scenario.

use collider_e2e::catalogue::*;
use collider_resources::BrokerKind::{Kafka, Nats, RabbitMq};

cases! {
    finds_check_then_store_on_rabbitmq => finds(CHECK_THEN_STORE, RabbitMq);
    finds_close_database_first_on_nats => finds(CLOSE_DATABASE_FIRST, Nats);
    passes_unique_key_on_kafka => passes(UNIQUE_KEY, Kafka);
}
