//! What `effects`, `ignore` and `guarantee` do to a verdict, and the allowances that need none of them.

use collider_api::Allowance::{Bookkeeping, Deduplicated};
use collider_api::Guarantee::*;
use collider_api::Verdict::{Verified, Violated};
use collider_e2e::catalogue::*;

cases! {
    an_ignored_column => ignored(UPSERT_AND_TOTAL);
    an_ignored_stub => ignored(CALL_BEFORE_GUARD);
    an_ignored_destination => ignored(FRESH_EVENT_ID);
    ignoring_a_table_excuses_no_other => ignores_no_more();

    at_least_once_allows_a_second_mail => guaranteed(MAIL_BEFORE_GUARD, AtLeastOnce, Verified);
    at_most_once_forbids_a_second_mail => guaranteed(MAIL_BEFORE_GUARD, AtMostOnce, Violated);
    at_most_once_allows_a_lost_event => guaranteed(COMMIT_THEN_PUBLISH, AtMostOnce, Verified);

    exactly_once_forbids_a_second_mail => guaranteed(MAIL_BEFORE_GUARD, ExactlyOnce, Violated);
    exactly_once_forbids_a_lost_event => guaranteed(COMMIT_THEN_PUBLISH, ExactlyOnce, Violated);
    at_least_once_forbids_a_lost_event => guaranteed(COMMIT_THEN_PUBLISH, AtLeastOnce, Violated);

    an_undeclared_total => undeclared("upsert-and-total", &["totals.cents"]);
    an_undeclared_mail => undeclared("mail-before-guard", &["smtp"]);
    an_undeclared_call_and_event => undeclared("all-before-guard", &["psp", "paid"]);
    an_event_with_the_same_bytes => allowed(FORWARD.found(), "paid", Deduplicated);
    a_count_of_attempts => allowed(COUNT_ATTEMPTS.found(), "jobs.attempts", Bookkeeping);

    a_query_with_exists => blind("select exists(select from payments where order_id = '$(UUID)')::int");
    a_query_with_a_limit => blind("select 1 from payments where order_id = '$(UUID)' limit 1");
}
