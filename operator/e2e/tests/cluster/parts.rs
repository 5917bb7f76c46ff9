//! The pods of MySQL, SQS and Redis, webhooks to a pod, and the authority's certificate in a consumer's.

use collider_e2e::catalogue::*;

cases! {
    boto3_on_sqs_and_mysql_over_tls => told_apart_over_tls(BOTO3, &[]);
    stripe_webhooks => told_apart(NODE_STRIPE);
}

mod full {
    use super::*;
    use collider_api::BrokerKind::{Http, Nats, Redis, Sqs};

    cases! {
        a_total_in_redis => finds(REDIS_TOTAL, Nats);
        passes_unique_key_on_sqs => passes(UNIQUE_KEY.found(), Sqs);
        bullmq => told_apart(BULLMQ);
        celery_on_redis => told_apart(CELERY_REDIS);
        passes_unique_key_on_streams => passes(UNIQUE_KEY.found(), Redis);
        passes_unique_key_on_http => passes(UNIQUE_KEY.found(), Http);
        streams_survive_a_restart => broker_restart(Redis);
        kafka_with_scram => told_apart_with_sasl("SCRAM-SHA-512");
    }
}
