//! The consumer as its image, with the addresses and the paths that it has in a pod.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;
use collider_e2e::on_each_broker;

cases! {
    finds_no_guard => finds(NO_GUARD, Nats);
    passes_unique_key => passes(UNIQUE_KEY, Nats);
    aliases_credentials_config_maps_and_a_binary_body => hard_coded("db");
    usual_ports_on_rabbitmq => usual_ports(RabbitMq);
    usual_ports_on_kafka => usual_ports(Kafka);
    webhooks => told_apart(NODE_STRIPE);
    files_and_a_migration => migrated_in_the_image();
    volumes_are_mounted => mounted();
    the_pods_user_applies => pod_user();
    a_companion_has_files_and_every_server_a_log => configured_companion();
    repeats_and_toxics_apply => repeat_and_toxics(Nats);
    an_image_that_does_not_exist => missing_image();
}

mod full {
    use super::*;

    on_each_broker! {
        finds_close_database_first => finds(CLOSE_DATABASE_FIRST);
        passes_exit_on_error => passes(EXIT_ON_ERROR);
    }
}
