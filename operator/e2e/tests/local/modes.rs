//! The reference consumer of each mode stays within what the model predicts for it.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_api::Mode::*;
use collider_e2e::catalogue::disconnects;

cases! {
    idempotent_on_nats => disconnects(Idempotent, Nats);
    at_least_once_on_kafka => disconnects(AtLeastOnce, Kafka);
    async_ack_on_rabbitmq => disconnects(AsyncAck, RabbitMq);
    pulse_coupled_on_nats => disconnects(PulseCoupled, Nats);
    check_then_store_on_nats => disconnects(CheckThenStore, Nats);
    at_most_once_on_nats => disconnects(AtMostOnce, Nats);
}
