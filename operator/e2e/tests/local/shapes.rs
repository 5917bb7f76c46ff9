//! Shapes of consumer from bug reports and real applications, which are easy to misjudge.
//!
//! Those with a companion are in the suite `containers`.

use collider_e2e::catalogue::*;

cases! {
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
