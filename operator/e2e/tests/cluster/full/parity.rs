//! Every reference consumer, on each broker where it can exist, locally and on the cluster.

use collider_api::BrokerKind::RabbitMq;
use collider_e2e::catalogue::*;
use collider_e2e::{every_behaviour, on_each_broker};

every_behaviour!();

// The suite `containers` plays the local halves of these, and must come first.
on_each_broker! {
    finds_redis_claim => finds(REDIS_CLAIM);
    finds_redis_claim_with_no_effects => finds(REDIS_CLAIM.found());
}

cases! {
    pika_no_guard => finds(PIKA_NO_GUARD, RabbitMq);
    pika_should_skip => finds(SHOULD_SKIP, RabbitMq);
    pika_no_guard_with_no_effects => finds(PIKA_NO_GUARD.found(), RabbitMq);
    pika_should_skip_with_no_effects => finds(SHOULD_SKIP.found(), RabbitMq);
    celery_wrong => wrong(CELERY);
    celery_fixed => fixed(CELERY);
    spring_wrong => wrong(SPRING);
    spring_fixed => fixed(SPRING);
    go_wrong => wrong(GO);
    go_fixed => fixed(GO);
    node_wrong => wrong(NODE);
    node_fixed => fixed(NODE);
    go_outbox_wrong => wrong(GO_OUTBOX);
    go_outbox_fixed => fixed(GO_OUTBOX);
    node_charge_wrong => wrong(NODE_CHARGE);
    node_charge_fixed => fixed(NODE_CHARGE);
}
