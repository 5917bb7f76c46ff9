//! The shop's cases that depend on what the engine records. The suite `recorded` judges all of them.

use collider_e2e::catalogue::shop;

cases! {
    redis_incrby => shop("redis-incrby");
    redis_counter_with_ttl => shop("redis-counter-with-ttl");
    eviction_skipped_no_key => shop("eviction-skipped-no-key");
    long_text_differs => shop("long-text-differs");
    cancel_on_duplicate => shop("cancel-on-duplicate");
    protobuf_other_amount => shop("protobuf-other-amount");
    acks_failed_call => shop("acks-failed-call");
    truncate_on_duplicate => shop("truncate-on-duplicate");
    one_asynchronous_commit => shop("one-asynchronous-commit");
    unlogged_table => shop("unlogged-table");
    second_database => shop("second-database");
    logical_message => shop("logical-message");
    unknown_protocol => shop("unknown-protocol");
    mysql_json_doubled => shop("mysql-json-doubled");
    mysql_mediumint_doubled => shop("mysql-mediumint-doubled");
    mysql_json => shop("mysql-json");
    mysql_mediumint => shop("mysql-mediumint");
    key_in_body => shop("key-in-body");
    oauth_token => shop("oauth-token");
    mail_cut_short => shop("mail-cut-short");
    publication_with_columns => shop("publication-with-columns");
    publication_with_generated_column => shop("publication-with-generated-column");
    late_table => shop("late-table");
    late_partitions => shop("late-partitions");
    collects_until_deadline => shop("collects-until-deadline");
    worker_registry => shop("worker-registry");
    redis_lock => shop("redis-lock");
}
