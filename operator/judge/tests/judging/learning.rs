//! Which traffic becomes a step.

use collider_api::Mode;
use collider_history::*;
use collider_judge::*;

use crate::script::{CHECK, INSERT, Script};

fn names(learned: &Learned) -> Vec<&str> {
    learned
        .steps
        .iter()
        .map(|step| step.name.as_str())
        .collect()
}

#[test]
fn a_step_is_what_every_message_does_and_the_idle_consumer_does_not() {
    let mut script = Script::new(Mode::Idempotent);
    script
        .publish()
        .deliver(0)
        .run(0, "SHOW ?")
        .run(1, "DELETE ?")
        .run(0, CHECK);
    script.run(0, INSERT).stored().run(0, CHECK).ack(0);
    script
        .publish()
        .deliver(1)
        .run(1, CHECK)
        .run(1, INSERT)
        .run(0, "DELETE ?");
    script.run(1, CHECK).run(1, "VACUUM ?").ack(1);
    script.push(Event::Idle).run(0, "DELETE ?");
    let learned = script.learn();
    assert_eq!(
        names(&learned),
        [
            "select-payments",
            "insert-payments",
            "select-payments-2",
            "ack"
        ]
    );
    assert_eq!(
        learned.stores().map(|step| &step.name).collect::<Vec<_>>(),
        ["insert-payments"]
    );
    assert!(!learned.works_after_ack());
}

#[test]
fn a_pool_that_fills_during_every_message_adds_no_step() {
    let own = "SET LOCAL lock_timeout = ?";
    let warm_ups = ["SET application_name = ?", "SELECT version()"];
    for (pools, after_ack) in warm_ups.into_iter().flat_map(|w| [(w, true), (w, false)]) {
        let mut script = Script::new(Mode::Idempotent);
        script.publish().deliver(0).run(0, pools);
        script.run(0, own).run(0, INSERT).stored().ack(0);
        script.publish().deliver(1).run(1, own).run(1, INSERT);
        match after_ack {
            true => script.ack(1).run(1, pools),
            false => script.run(0, pools).ack(1),
        };
        script.push(Event::Idle).publish().deliver(0);
        let learned = script.run(0, own).run(0, INSERT).ack(0).learn();
        assert_eq!(learned.steps.len(), 3, "{:?}", names(&learned));
        assert!(!learned.works_after_ack());
    }
}

#[test]
fn work_that_once_followed_the_ack_may_always() {
    let mut script = Script::new(Mode::Idempotent);
    script
        .publish()
        .deliver(0)
        .ask(0, INSERT)
        .ack(0)
        .reply(0)
        .stored();
    script
        .publish()
        .deliver(0)
        .run(0, INSERT)
        .ack(0)
        .push(Event::Idle);
    let learned = script.learn();
    assert!(learned.works_after_ack());
    assert_eq!(learned.steps[0].name, "ack");
}

#[test]
fn a_long_loop_keeps_three_turns_and_an_endless_one_is_refused() {
    let mut script = Script::new(Mode::Idempotent);
    script.publish().deliver(0);
    for _ in 0..MAX_TURNS {
        script.run(0, INSERT);
    }
    let steps = learn(&script.history.entries).unwrap().steps;
    let turns = Vec::from_iter(steps.iter().map(|step| step.occurrence as usize));
    assert_eq!(turns, [1, 2, MAX_TURNS]);
    script.run(0, INSERT);
    assert_eq!(
        learn(&script.history.entries).unwrap_err().reason,
        "TooManySteps"
    );
}
