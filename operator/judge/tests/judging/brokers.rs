//! What only some brokers do.

use collider_api::Mode::Idempotent;
use collider_history::*;
use collider_judge::*;

use crate::script::Script;

#[test]
fn a_copy_that_is_rolled_back_is_neither_owed_nor_parked() {
    for fate in [Fate::Read, Fate::Parked] {
        let mut script = Script::new(Idempotent);
        script
            .publish()
            .deliver(0)
            .republish("other", fate, true)
            .ack(0);
        let is_plainly_done = |script: &Script| {
            let ledger = Ledger::of(script.history.events());
            let progress = ledger.progress(script.message);
            progress.settled() && !progress.dead_lettered(&[])
        };
        assert!(!is_plainly_done(&script));
        script.observe(Observation::RolledBack {
            message: script.message,
            process: 0,
            route: "other".into(),
            fate,
            whole: true,
        });
        assert!(is_plainly_done(&script));
    }
}
