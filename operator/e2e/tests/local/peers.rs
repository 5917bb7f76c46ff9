//! Peers that refuse or stall, batches, and a second message's own path. The recorded histories have
//! each of these too.

use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_e2e::catalogue::*;

cases! {
    a_status_is_ignored => tells_apart(IGNORES_STATUS, Nats);
    a_created_row_is_written_back => tells_apart(CREATE_THEN_WRITE, Nats);
    a_retry_comes_behind_later_messages => tells_apart(SKIPS_AHEAD, Kafka);
}

mod full {
    use super::*;

    cases! {
        a_call_has_no_timeout => tells_apart(WAITS_FOR_EVER, Kafka);
        an_unreadable_message_comes_for_ever => tells_apart(REQUEUES_MALFORMED, Kafka);
        a_batch_keeps_its_last_result => tells_apart(LAST_RESULT, RabbitMq);
    }
}
