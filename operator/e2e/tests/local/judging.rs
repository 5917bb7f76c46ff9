//! What `effects`, `ignore` and `guarantee` do to a verdict, and what is only warned of.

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

    an_undeclared_total_is_a_warning => undeclared("upsert-and-total", &["totals.cents"]);
    an_undeclared_mail_is_a_warning => undeclared("mail-before-guard", &["smtp"]);
    an_undeclared_call_and_event_are_warnings => undeclared("all-before-guard", &["psp", "paid"]);
    an_event_with_the_same_bytes_is_a_warning => undeclared("forward", &["paid"]);
    a_call_repeated_after_a_crash_is_a_warning => unavoidable(FRESH_KEY);
    a_count_of_attempts_is_a_warning => counted_attempts();

    a_query_with_exists => blind("select exists(select from payments where order_id = '$(UUID)')::int");
    a_query_with_a_limit => blind("select 1 from payments where order_id = '$(UUID)' limit 1");
    an_unlogged_table_is_named => unlogged();
    commits_that_cannot_be_held_are_named => asynchronous_commits();
}

mod full {
    use super::*;

    cases! {
        exactly_once_forbids_a_second_mail => guaranteed(MAIL_BEFORE_GUARD, ExactlyOnce, Violated);
        exactly_once_forbids_a_lost_event => guaranteed(COMMIT_THEN_PUBLISH, ExactlyOnce, Violated);
        at_least_once_forbids_a_lost_event => guaranteed(COMMIT_THEN_PUBLISH, AtLeastOnce, Violated);
        a_list_mailed_again_after_a_crash_is_a_warning => unavoidable(MAIL_LIST);
        a_call_repeated_after_a_lost_reply_is_a_warning => unavoidable(RETRY_WITHOUT_KEY);
    }
}
