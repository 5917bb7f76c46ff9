//! Every reference consumer, on each broker where it can exist, locally and on the cluster.

use collider_e2e::catalogue::*;
use collider_e2e::{every_behaviour, on_each_broker};
use collider_resources::BrokerKind::RabbitMq;

every_behaviour!();

// The suite `containers` plays the local halves of these, and must come first.
on_each_broker! {
    finds_redis_claim => finds(REDIS_CLAIM);
}

cases! {
    pika_no_guard => finds(PIKA_NO_GUARD, RabbitMq);
    pika_should_skip => finds(SHOULD_SKIP, RabbitMq);
    celery_wrong => wrong(CELERY);
    celery_fixed => fixed(CELERY);
    spring_wrong => wrong(SPRING);
    spring_fixed => fixed(SPRING);
    go_wrong => wrong(GO);
    go_fixed => fixed(GO);
    node_wrong => wrong(NODE);
    node_fixed => fixed(NODE);
}
