//! A diagnosis gives a cause and a fix only where the history shows that shape.

use collider_api::BrokerKind;
use collider_api::Mode::Idempotent;
use collider_history::*;
use collider_judge::*;

use crate::script::{CHECK, INSERT};
use crate::verdicts::{failed_store, lost_ack, stalled};

#[track_caller]
fn assert_says(judgement: &Judgement, reason: &str, words: &[&str]) {
    assert_eq!(judgement.reason, reason, "{judgement:#?}");
    for words in words {
        assert!(judgement.message.contains(words), "{}", judgement.message);
    }
}

#[test]
fn a_loop_quotes_the_error_that_repeats() {
    let mut script = lost_ack(Idempotent);
    script.push(Event::Healed);
    for _ in 0..4 {
        script.deliver(1).ask(1, INSERT).fail(1, "23505");
        script.answer(1, Answer::Refuse(Fate::Delayed));
    }
    assert!(Playing::of(&script.history).unwrap().fails_for_good());
    let quoted = format!("`{INSERT}` failing 4 times on a unique violation");
    assert_says(&script.give_up(None), "Stuck", &[&quoted, "acknowledge"]);
}

#[test]
fn a_replica_that_never_subscribes_again_is_not_told_about_an_error_that_it_handled() {
    let mut script = stalled();
    script.deliver(1).run(1, CHECK).run(1, INSERT).ack(1);
    script.push(Event::Released { process: 0 }).fail(0, "23505");
    let judgement = script.push(Event::Healed).give_up(Some(0));
    assert_says(&judgement, "Stuck", &["subscribe again"]);
}

#[test]
fn a_replica_that_keeps_its_message_is_told_to_answer() {
    let judgement = failed_store().push(Event::Healed).give_up(None);
    assert_says(&judgement, "Stuck", &["Answer every delivery"]);
}

#[test]
fn a_record_that_the_next_commit_passes_over_is_lost() {
    let mut script = failed_store();
    script.history.setup.broker = BrokerKind::Kafka;
    // The next message's store is not this one's.
    script.run(0, INSERT).ack(0);
    for entry in script.history.entries.iter_mut().rev().take(2) {
        if let Event::Answered { indirect, .. } = &mut entry.event {
            *indirect = true;
        }
    }
    assert_says(&script.finish(0.0), "Lost", &["passed over", "seek back"]);
}

#[test]
fn deliveries_that_run_out_lose_the_message() {
    let mut script = failed_store();
    script.history.setup.broker = BrokerKind::Nats;
    script.answer(0, Answer::Refuse(Fate::Discarded));
    assert_says(&script.finish(0.0), "Lost", &["ran out", "max_deliver"]);
}

#[test]
fn no_cause_is_made_up() {
    const NONE: &str = "none of the usual causes";
    let mut skipped = failed_store();
    skipped.give_back().deliver(1).run(1, CHECK).ack(1);
    assert_says(&skipped.finish(0.0), "Lost", &[NONE]);
    let mut stored_once = lost_ack(Idempotent);
    stored_once.deliver(1).run(1, CHECK).ack(1);
    assert_says(&stored_once.finish(2.0), "Duplicated", &[NONE]);
}
