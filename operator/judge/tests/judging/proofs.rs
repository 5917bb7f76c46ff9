//! A scenario counts only if the history shows what its name promises.

use collider_api::FaultKind::{Crash, Terminate};
use collider_api::Mode::Idempotent;
use collider_api::Verdict::*;
use collider_history::*;
use collider_judge::*;

use crate::script::{CHECK, INSERT, Script};
use crate::verdicts::{assert_ends, lost_ack, stalled};

/// Replica 1 gets the redelivery and does this much before replica 0 goes on.
fn overlapped(rival: fn(&mut Script) -> &mut Script) -> Script {
    let mut script = stalled();
    rival(script.deliver(1)).push(Event::Released { process: 0 });
    script.reply(0).ack(1);
    script
}

fn silence(awaited: Awaited, patient: bool) -> Observation {
    Observation::Silence { awaited, patient }
}

#[test]
fn a_rival_must_run_into_the_held_attempt_or_past_it() {
    type Attempt = fn(&mut Script) -> &mut Script;
    let arrivals: [Attempt; 5] = [
        |s| s.run(1, CHECK).run(1, INSERT),
        |s| s.run(1, CHECK).answer(1, Answer::Ack),
        |s| s.ask(1, CHECK).observe(Observation::Blocked),
        |s| s.ask(1, CHECK).fail(1, "55P03"),
        |s| s.run(1, CHECK).run(1, CHECK),
    ];
    for rival in arrivals {
        assert_ends(&overlapped(rival).finish(1.0), Verified, "AsPredicted");
    }
    let stragglers: [Attempt; 4] = [
        |s| s,
        |s| s.ask(1, CHECK),
        |s| s.answer(1, Answer::Extend),
        |s| s.run(1, CHECK).observe(silence(Awaited::Rival, true)),
    ];
    for rival in stragglers {
        assert_ends(&overlapped(rival).finish(1.0), Inconclusive, "Unproven");
    }
}

#[test]
fn a_delivery_that_is_taken_back_before_any_work_makes_no_rival() {
    let mut script = stalled();
    script.deliver(1).give_back();
    let rival = |script: &Script| {
        let playing = Playing::of(&script.history);
        playing.unwrap().rival()
    };
    assert_eq!(rival(&script), Rival::Absent);
    script.deliver(1).ask(1, CHECK).give_back();
    assert_eq!(rival(&script), Rival::Working);
}

#[test]
fn a_late_violation_of_a_weak_try_outranks_the_try_that_passed() {
    let mut script = overlapped(|script| script);
    let (scenario, _) = script.history.scenarios().next().unwrap();
    let again = Event::ScenarioStarted(scenario.clone().into());
    script.count(1.0).end(Ending::Recovered).push(again);
    script.publish().deliver(0).run(0, CHECK).ask(0, INSERT);
    script.inject(collider_api::FaultKind::Overlap);
    script.give_back().deliver(1).ack(1);
    assert_ends(&script.finish(1.0), Verified, "AsPredicted");
    script.push(Event::Counted {
        message: script.message - 1,
        deltas: [("payments".into(), 2.0)].into(),
    });
    let judgement = judge(&script.history);
    assert_ends(&judgement, Violated, "Duplicated");
    assert_eq!(judgement.scenarios.len(), 1);
}

#[test]
fn a_step_must_be_held_until_the_process_can_have_acted_on_sigterm() {
    let left = Observation::Left { process: 0 };
    for (seen, reason) in [
        (vec![], "Unproven"),
        (vec![left.clone()], "AsPredicted"),
        (vec![silence(Awaited::Reaction, false), left], "Unproven"),
    ] {
        let mut script = Script::playing(Idempotent, "terminate-before-insert-payments");
        script.deliver(0).run(0, CHECK).ask(0, INSERT);
        script.inject(Terminate);
        for seen in seen {
            script.observe(seen);
        }
        assert_eq!(script.reply(0).ack(0).finish(1.0).reason, reason);
    }
}

#[test]
fn toxics_must_be_on_every_replica() {
    for (replicas, reason) in [(1, "Unproven"), (2, "AsPredicted")] {
        let mut script = lost_ack(Idempotent);
        for entry in &mut script.history.entries {
            if let Event::ScenarioStarted(scenario) = &mut entry.event {
                scenario.asked =
                    serde_json::from_str(r#"{"kind": "Crash", "toxics": [{"type": "latency"}]}"#)
                        .ok();
            }
        }
        for process in 0..replicas {
            script.observe(Observation::Toxics { process });
        }
        assert_eq!(script.deliver(1).ack(1).finish(1.0).reason, reason);
    }
}

#[test]
fn stuck_is_not_taken_on_trust() {
    let judgement = lost_ack(Idempotent).give_up(None);
    assert_ends(&judgement, Inconclusive, "Unproven");
    let judgement = lost_ack(Idempotent).deliver(1).give_up(None);
    assert_ends(&judgement, Violated, "Stuck");
}

#[test]
fn nobody_is_stuck_while_a_replacement_has_yet_to_join() {
    for (has_joined, verdict) in [(false, Inconclusive), (true, Violated)] {
        let mut script = Script::playing(Idempotent, "crash-before-insert-payments");
        script.deliver(0).inject(Crash).give_back();
        script.push(Event::ProcessStarted {
            process: 2,
            replica: 0,
        });
        if has_joined {
            script.observe(Observation::Joined { process: 2 });
        }
        assert_eq!(script.give_up(Some(1)).verdict, verdict);
    }
}

#[test]
fn a_companion_that_hangs_is_named_and_the_consumer_is_not_blamed() {
    let mut script = lost_ack(Idempotent);
    script.deliver(1).ask(1, CHECK);
    for entry in &mut script.history.entries {
        let companion = match &mut entry.event {
            Event::Requested(request) if request.text == CHECK => {
                &mut std::sync::Arc::make_mut(&mut request.content).companion
            }
            Event::Learned(learned) => match &mut learned.steps[0].signature {
                Signature::Request { companion, .. } => companion,
                _ => continue,
            },
            _ => continue,
        };
        *companion = Some("cache".into());
    }
    script.observe(Observation::Deadline { unready: None });
    script.history.entries.last_mut().unwrap().at_us += 60_000_000;
    let judgement = script.give_up(None);
    assert_ends(&judgement, Inconclusive, "SandboxFailed");
    assert!(judgement.message.contains("the companion cache"));
}

#[test]
fn a_loss_or_a_half_done_message_stands_however_weak_its_try() {
    for (rows, reason) in [(0.0, "Lost"), (0.5, "Partial")] {
        assert_ends(&overlapped(|script| script).finish(rows), Violated, reason);
    }
}
