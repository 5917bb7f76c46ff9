//! The sidecar takes a stub's names and its port, and the runner takes every other name.

use collider_e2e::catalogue::{judges_unlisted_charges, reaches_stubs};

cases! {
    stubs_answer_under_their_names_on_low_ports => reaches_stubs();
    an_unlisted_host_is_judged => judges_unlisted_charges(true);
}
