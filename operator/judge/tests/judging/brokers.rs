//! What only some brokers do.

use collider_api::FaultKind::{FirstMessage, Revoke};
use collider_api::Mode::Idempotent;
use collider_api::Verdict::*;
use collider_history::*;
use collider_judge::*;

use crate::script::{CHECK, INSERT, Script};
use crate::verdicts::assert_ends;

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

/// Up to the crash, and the number of the delivery that it has made void.
fn first_message(has_no_position: bool) -> (Script, DeliveryId) {
    let mut script = Script::learned(Idempotent);
    script.history.setup.has_positions = true;
    script.begin("first-message-before-insert-payments");
    if has_no_position {
        script.observe(Observation::NoPosition);
    }
    let delivery = script.history.entries.len() as DeliveryId;
    script.deliver(0).run(0, CHECK).ask(0, INSERT);
    script.hold("insert-payments", Side::Before);
    script.inject(FirstMessage).give_back();
    (script, delivery)
}

#[test]
fn a_first_message_needs_a_partition_with_no_position() {
    for (is_fresh, verdict, reason) in [
        (true, Verified, "AsPredicted"),
        (false, Inconclusive, "Unproven"),
    ] {
        let (mut script, _) = first_message(is_fresh);
        script.deliver(1).run(1, CHECK).run(1, INSERT).ack(1);
        assert_ends(&script.finish(1.0), verdict, reason);
    }
}

#[test]
fn a_message_that_does_not_come_again_is_lost_only_if_a_process_reads_beyond_it() {
    assert_ends(
        &first_message(true).0.finish(0.0),
        Inconclusive,
        "NoRedelivery",
    );
    let (mut script, delivery) = first_message(true);
    script.observe(Observation::PassedOver {
        message: script.message,
        delivery,
        process: 1,
    });
    assert_ends(&script.finish(0.0), Violated, "Lost");
}

fn revocable() -> Script {
    let mut script = Script::learned(Idempotent);
    script.history.setup.revocations = vec!["cancel".into(), "close".into()];
    script
}

#[test]
fn each_way_to_revoke_is_played_at_the_delivery_and_at_the_store() {
    let history = revocable().history;
    let plan = Planner::of(Vec::new(), false).next(&history.setup, history.learned().unwrap());
    let own = plan.scenarios.iter().filter(|one| one.kind() == Revoke);
    let expected = [
        "revoke-cancel-after-delivery",
        "revoke-close-after-delivery",
        "revoke-cancel-before-insert-payments",
        "revoke-close-before-insert-payments",
    ];
    assert_eq!(Vec::from_iter(own.map(|one| &one.name[..])), expected);
}

#[test]
fn the_victim_of_a_revocation_must_be_told_in_time() {
    let told = |process| Observation::Revoked { process };
    let waited = |patient| Observation::Silence {
        awaited: Awaited::Revocation,
        patient,
    };
    for (seen, verdict, reason) in [
        (vec![told(0)], Verified, "AsPredicted"),
        (vec![waited(true), told(0)], Verified, "AsPredicted"),
        (vec![waited(false), told(0)], Inconclusive, "Unproven"),
        (vec![told(1)], Inconclusive, "Unproven"),
        (vec![], Inconclusive, "Unproven"),
    ] {
        let mut script = revocable();
        script.begin("revoke-close-after-delivery");
        script.hold(DELIVERY, Side::After).inject(Revoke).deliver(0);
        seen.into_iter().for_each(|one| _ = script.observe(one));
        script.run(0, CHECK).run(0, INSERT).ack(0);
        assert_ends(&script.finish(1.0), verdict, reason);
    }
}
