//! Shapes of consumer from bug reports and real applications, which are easy to misjudge.
//!
//! Those with a companion are in the suite `containers`.

use anyhow::{Result, ensure};
use collider_api::Allowance::Background;
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local};
use serde_json::json;

use crate::odd::odd;

/// No process lives long enough for its first beat until the delay.
async fn beats_slowly(local: &Local) -> Result<()> {
    let schema = "create table payments (order_id text primary key, cents int);
                  create table beats (at timestamptz)";
    let delay = json!([{"kind": "Delay", "at": "BeforeStore", "duration": "7s"}]);
    let experiment = (odd("slow-beat")?.set("database.initSql", schema))
        .set("timeouts.scenario", "60s")
        .set("faults", delay);
    let run = local.run(&experiment).await?;
    run.verified()?;
    let mut warnings = run.status.warnings.iter();
    ensure!(warnings.any(|one| one.allowance == Some(Background)));
    Ok(())
}

cases! {
    a_slow_timer_is_background => beats_slowly();
    an_offset_for_each_key_is_right => one_key_is_one_partition();
    an_offset_with_no_partition_loses_messages => lost_with_no_fault(true);
    a_ring_of_retries_is_stuck => retry_ring();
    a_record_with_no_seek_is_lost => passed_over();
    a_message_with_no_deliveries_left_is_lost => deliveries_run_out();
    the_closing_message_repairs_nothing => repaired_too_late(true);
    an_unfenced_lease_duplicates => outlasts_a_lease();
    a_deaf_client_is_told_to_subscribe => deaf_after_an_overlap();
    the_wrong_one_of_two_durables_is_blamed => two_durables();
}

mod full {
    use super::*;

    cases! {
        an_offset_with_no_partition_loses_found_rows => lost_with_no_fault(false);
        the_closing_message_repairs_no_found_row => repaired_too_late(false);
        two_right_durables_pass => two_right_durables();
        a_slow_start_is_not_stuck => slow_to_start();
    }
}
