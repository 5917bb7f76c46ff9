//! The pods of MySQL and SQS, and the authority's certificate in a consumer's.

use collider_e2e::catalogue::*;

cases! {
    boto3_on_sqs_and_mysql_over_tls => told_apart_over_tls(BOTO3, &[]);
}

mod full {
    use super::*;
    use collider_api::BrokerKind::{Nats, Sqs};

    cases! {
        a_total_in_redis => finds(REDIS_TOTAL, Nats);
        passes_unique_key_on_sqs => passes(UNIQUE_KEY.found(), Sqs);
        kafka_with_scram => told_apart_with_sasl("SCRAM-SHA-512");
    }
}
