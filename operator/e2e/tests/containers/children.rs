//! `KillChild`, on an image.

mod full {
    use collider_e2e::catalogue::*;

    cases! {
        a_fork_for_each_message => kills_the_child(&["python".into()], "fork");
        an_inherited_connection => kills_the_child(&["python".into()], "inherited");
        a_wrapper_a_thread_and_an_idle_child_take_no_step => finds_no_child(&["python".into()]);
    }
}
