//! Every case of the shop.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::{Case, shop};

#[test]
fn no_case_is_left_out() -> Result<()> {
    for case in Case::all()? {
        let call = format!("shop({:?})", case.name);
        ensure!(include_str!("shop.rs").contains(&call), "add {call}");
    }
    Ok(())
}

cases! {
    charge_without_key => shop("charge-without-key");
    refund_on_duplicate => shop("refund-on-duplicate");
    same_key_other_amount => shop("same-key-other-amount");
    protobuf_other_amount => shop("protobuf-other-amount");
    acks_failed_call => shop("acks-failed-call");
    check_mail_mark => shop("check-mail-mark");
    total_beside_declared_effect => shop("total-beside-declared-effect");
    wallet_upsert => shop("wallet-upsert");
    json_total => shop("json-total");
    json_append => shop("json-append");
    date_extended => shop("date-extended");
    mysql_json_doubled => shop("mysql-json-doubled");
    mysql_mediumint_doubled => shop("mysql-mediumint-doubled");
    redis_incrby => shop("redis-incrby");
    redis_counter_with_ttl => shop("redis-counter-with-ttl");
    eviction_skipped => shop("eviction-skipped");
    eviction_skipped_no_key => shop("eviction-skipped-no-key");
    reserve_work_release => shop("reserve-work-release");
    lock_row_left => shop("lock-row-left");
    wrong_parent => shop("wrong-parent");
    two_credits => shop("two-credits");
    long_text_differs => shop("long-text-differs");
    cancel_on_duplicate => shop("cancel-on-duplicate");
    half_dead_letter => shop("half-dead-letter");
    naks_duplicates => shop("naks-duplicates");
    truncate_on_duplicate => shop("truncate-on-duplicate");
    asynchronous_commit => shop("asynchronous-commit");
    one_asynchronous_commit => shop("one-asynchronous-commit");
    unlogged_table => shop("unlogged-table");
    second_database => shop("second-database");
    logical_message => shop("logical-message");
    optional_cache => shop("optional-cache");
    unknown_protocol => shop("unknown-protocol");
    protobuf_call => shop("protobuf-call");
    key_in_body => shop("key-in-body");
    key_as_reference => shop("key-as-reference");
    signed_call => shop("signed-call");
    oauth_token => shop("oauth-token");
    trace_headers => shop("trace-headers");
    otlp_export => shop("otlp-export");
    mark_then_mail => shop("mark-then-mail");
    mail_cut_short => shop("mail-cut-short");
    publication_with_columns => shop("publication-with-columns");
    publication_with_generated_column => shop("publication-with-generated-column");
    price_lookups => shop("price-lookups");
    late_table => shop("late-table");
    late_partitions => shop("late-partitions");
    collects_until_deadline => shop("collects-until-deadline");
    ledger => shop("ledger");
    row_version => shop("row-version");
    django_auto_now => shop("django-auto-now");
    ulid => shop("ulid");
    snowflake_id => shop("snowflake-id");
    outbox_marked => shop("outbox-marked");
    outbox_deleted => shop("outbox-deleted");
    worker_registry => shop("worker-registry");
    id_table => shop("id-table");
    mysql_json => shop("mysql-json");
    mysql_mediumint => shop("mysql-mediumint");
    cache_aside => shop("cache-aside");
    cache_warming => shop("cache-warming");
    redis_lock => shop("redis-lock");
}
