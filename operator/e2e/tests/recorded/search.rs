//! The bugs that take two faults or two messages, and others that the sweep's list leaves out, each under
//! only its own kinds of fault.

use collider_api::BrokerKind::{Nats, RabbitMq};
use collider_e2e::catalogue::*;

cases! {
    drops_redelivered => reveals(DROPS_REDELIVERED.found(), Nats);
    careless_takeover => reveals(CARELESS_TAKEOVER.found(), Nats);
    last_event_only => reveals(LAST_EVENT_ONLY.found(), Nats);
    overwrite => reveals(OVERWRITE.found(), Nats);
    read_and_write => reveals(READ_AND_WRITE, Nats);
    drops_early => reveals(DROPS_EARLY.found(), Nats);
    gives_up => reveals(GIVES_UP.found(), RabbitMq);
    burns_retries => reveals(BURNS_RETRIES.found(), Nats);
    skips_batch => reveals(SKIPS_BATCH.found(), Nats);

    ack_first => exposes(ACK_FIRST, Nats);
    check_then_store => exposes(CHECK_THEN_STORE, Nats);
    redis_claim => exposes(REDIS_CLAIM, Nats);
    redis_total => exposes(REDIS_TOTAL, Nats);
}
