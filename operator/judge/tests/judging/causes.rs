//! Each cause is given where the history shows it, and its advice is not what the consumer does already.

use collider_api::BrokerKind::{self, Kafka, RabbitMq};
use collider_api::Cause::{self, *};
use collider_api::FaultKind::*;
use collider_api::Verdict;
use collider_history::{Member, Workload};
use collider_judge::Judgement;

use crate::lines::Lines;

const PAY: &str = "INSERT INTO payments VALUES (?)";
const CHECK: &str = "SELECT ? FROM payments WHERE id = ?";
const MARK: &str = "INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING";
const POLL: &str = "SELECT id FROM outbox WHERE NOT sent";

/// A consumer that has taught its `usual` lines, in which the words above stand for their statements.
fn consumer(broker: BrokerKind, usual: &str) -> Lines {
    let words = [
        ("PAY", PAY),
        ("CHECK", CHECK),
        ("MARK", MARK),
        ("POLL", POLL),
    ];
    Lines::taught(broker, &words, &[usual], "")
}

fn paying() -> Lines {
    consumer(RabbitMq, "0 runs PAY | +payments")
}

/// It writes an outbox, and a poller that runs `poll` mails from that.
fn polling(poll: &'static str) -> Lines {
    let usual = "0 runs INSERT INTO outbox VALUES (?) | +outbox; 0 runs POLL; 0 mails; 0 runs UPDATE outbox SET sent = ? | ~outbox";
    Lines::taught(
        RabbitMq,
        &[("POLL", poll)],
        &[usual],
        "0 runs POLL | rows=0",
    )
}

#[track_caller]
fn assert_cause(judgement: &Judgement, cause: Cause, said: &[&str], unsaid: &[&str]) {
    let message = &judgement.message;
    assert_eq!(
        (judgement.verdict, judgement.cause),
        (Verdict::Violated, Some(cause)),
        "{message}"
    );
    for words in said {
        assert!(message.contains(words), "{words}: {message}");
    }
    for words in unsaid {
        assert!(!message.contains(words), "{words}: {message}");
    }
}

#[test]
fn every_cause_has_its_entry_in_the_list_of_fixes() {
    let page = include_str!("../../../../docs/reference/fixes.md");
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let mut listed = Vec::from_iter(rows.map(|(word, _)| word.parse::<Cause>().unwrap()));
    listed.sort();
    assert_eq!(listed, Cause::ALL);
}

#[test]
fn a_consumer_with_no_check_is_not_told_that_a_check_does_not_lock() {
    let mut lines = consumer(
        RabbitMq,
        "0 runs SELECT price FROM products; 0 runs PAY | +payments",
    );
    let judgement = lines.play(Overlap, "before insert-payments").judge(
        "0 gets; 0 runs SELECT price FROM products; 0 asks PAY; fault 0; back; 1 gets
         1 runs SELECT price FROM products; 1 runs PAY | +payments; 1 acks; 0 hears | +payments",
    );
    assert_cause(
        &judgement,
        RepeatedWrite,
        &["Record the message's id"],
        &["check"],
    );
}

#[test]
fn a_consumer_with_no_mark_is_not_told_to_commit_it() {
    let usual = "0 runs PAY | +payments; 0 runs UPDATE workers SET busy = ?";
    let judgement = consumer(RabbitMq, usual)
        .play(Crash, "after insert-payments")
        .judge(
            "0 gets; 0 runs PAY | +payments; fault 0; 0 dies; back
         1 gets; 1 runs PAY | +payments; 1 runs UPDATE workers SET busy = ?; 1 acks",
        );
    assert_cause(&judgement, RepeatedWrite, &[], &["mark"]);
}

#[test]
fn a_consumer_with_an_outbox_is_not_told_to_use_one() {
    let judgement = polling(POLL).play(Crash, "after update-outbox").judge(
        "0 gets; 0 runs INSERT INTO outbox VALUES (?) | +outbox; 0 acks; 0 runs POLL
         0 runs UPDATE outbox SET sent = ? | ~outbox; fault 0; 0 dies",
    );
    assert_cause(
        &judgement,
        MarkedBeforeSent,
        &["never went through", "its row in outbox"],
        &["an outbox"],
    );
}

#[test]
fn a_consumer_that_looks_before_it_calls_is_told_to_send_a_key() {
    let mut lines = consumer(
        RabbitMq,
        "0 runs CHECK | rows=0; 0 calls; 0 runs PAY | +payments",
    );
    let judgement = lines.play(DatabaseDisconnect, "after psp-post").judge(
        "0 gets; 0 runs CHECK | rows=0; 0 calls; fault 0; 0 calls; 0 runs PAY | +payments; 0 acks",
    );
    let said = ["lost its connection to psp", "Send an idempotency key"];
    assert_cause(&judgement, NoKey, &said, &["database connection", "first,"]);
}

#[test]
fn a_redelivery_that_stops_is_told_what_stopped_it() {
    for (reply, said, unsaid) in [
        ("error=23505", "failed on a duplicate key", "changed no row"),
        ("rows=0", "changed no row", "duplicate key"),
    ] {
        let mut lines = consumer(RabbitMq, "0 runs PAY | +payments; 0 sends");
        let judgement = lines.play(Crash, "after insert-payments").judge(&format!(
            "0 gets; 0 runs PAY | +payments; fault 0; 0 dies; back; 1 gets; 1 runs PAY | {reply}; 1 acks"
        ));
        assert_cause(&judgement, SkippedAfterCommit, &[said, "outbox"], &[unsaid]);
    }
}

#[test]
fn the_write_that_is_quoted_is_the_one_to_the_table_that_is_named() {
    let work = |who| {
        format!(
            "{who} runs BEGIN; {who} runs PAY; {who} runs UPDATE workers SET busy = ?; {who} runs COMMIT | +payments"
        )
    };
    let mut lines = consumer(RabbitMq, &work(0));
    let scenario = format!(
        "0 gets; {}; fault 0; 0 dies; back; 1 gets; {}; 1 acks",
        work(0),
        work(1)
    );
    let judgement = lines.play(Crash, "before ack").judge(&scenario);
    assert_cause(&judgement, RepeatedWrite, &[PAY], &["workers"]);
}

#[test]
fn a_deaf_replica_is_put_down_to_the_scenario_that_struck_it() {
    let mut lines = paying();
    lines
        .play(Disconnect, "after ack")
        .pass("0 gets; 0 runs PAY | +payments; 0 acks; fault 0; healed");
    let judgement = (lines.play(DatabaseDisconnect, "after insert-payments")).stall(
        "1 gets; 1 runs PAY | +payments; fault 1; healed; 1 acks",
        Some(0),
    );
    let verdicts = Vec::from_iter(judgement.scenarios.iter().map(|one| one.verdict));
    assert_eq!(verdicts, [Verdict::Violated, Verdict::Inconclusive]);
    assert_cause(
        &judgement,
        NeverResubscribes,
        &["lost its broker link", "Disconnect-after-ack"],
        &["database"],
    );
}

#[test]
fn a_replica_that_is_deaf_after_its_own_fault_blames_no_other_scenario() {
    let mut lines = paying();
    lines
        .play(Disconnect, "after ack")
        .pass("0 gets; 0 runs PAY | +payments; 0 acks; fault 0; healed");
    let judgement = (lines.play(Disconnect, "after insert-payments")).stall(
        "0 gets; 0 runs PAY | +payments; 0 acks; fault 0; healed",
        Some(0),
    );
    assert_cause(
        &judgement,
        NeverResubscribes,
        &["after-insert-payments"],
        &["next scenario"],
    );
}

#[test]
fn a_connection_that_is_never_opened_again_names_each_scenario_that_broke_one() {
    let mut lines = paying();
    (lines.play(DatabaseDisconnect, "before insert-payments")).pass(
        "0 gets; 0 asks PAY; fault 0; healed; 0 nacks; 1 gets; 1 runs PAY | +payments; 1 acks",
    );
    let turns = "; 0 gets; 0 nacks; 1 gets; 1 nacks".repeat(3);
    let judgement = (lines.play(DatabaseDisconnect, "after insert-payments")).stall(
        &format!("1 gets; 1 runs PAY | +payments; fault 1; healed; 1 nacks{turns}"),
        None,
    );
    let said = [
        "replica 1 has sent the database nothing",
        "entries DatabaseDisconnect-before-insert-payments and",
    ];
    assert_cause(&judgement, NeverReconnects, &said, &[]);
}

#[test]
fn a_claim_in_redis_has_a_cause_unless_it_was_released() {
    for (release, cause) in [("", ClaimInRedis), ("0 runs cache DEL;", Unexplained)] {
        let mut lines = consumer(RabbitMq, "0 runs cache SETNX; 0 runs PAY | +payments");
        let judgement = lines.play(Crash, "before insert-payments").judge(&format!(
            "0 gets; 0 runs cache SETNX; {release} fault 0; 0 dies; back; 1 gets; 1 runs cache SETNX; 1 acks"
        ));
        assert_cause(&judgement, cause, &["payments was never written"], &[]);
    }
}

#[test]
fn the_headline_is_the_finding_that_does_most_harm() {
    let mut lines = paying();
    (lines.play(Crash, "before ack"))
        .pass("0 gets; 0 runs PAY | +payments; fault 0; 0 dies; back; 1 gets; 1 runs PAY | +payments; 1 acks");
    let judgement = (lines.play(DatabaseDisconnect, "before insert-payments"))
        .judge("1 gets; 1 asks PAY; fault 1; 1 acks");
    let causes = Vec::from_iter(judgement.scenarios.iter().map(|one| one.cause));
    assert_eq!(causes, [Some(RepeatedWrite), Some(ErrorIgnored)]);
    assert_cause(&judgement, ErrorIgnored, &["never written"], &[]);
}

#[test]
fn ignore_is_not_offered_for_the_main_table_whatever_its_name() {
    let write = "runs INSERT INTO audit_log VALUES (?) | +audit_log";
    let judgement = consumer(RabbitMq, &format!("0 {write}"))
        .play(Crash, "before ack")
        .judge(&format!(
            "0 gets; 0 {write}; fault 0; 0 dies; back; 1 gets; 1 {write}; 1 acks"
        ));
    assert_cause(&judgement, RepeatedWrite, &[], &["ignore"]);
}

#[test]
fn subscriptions_that_share_a_guard_are_violated_with_no_fault() {
    let both = |first: &str, rows| {
        format!(
            "fans out; 0 runs MARK | +seen; 0 runs INSERT INTO {first} VALUES (?) | +{first}; 0 acks; 0 gets; 0 runs MARK | rows={rows}"
        )
    };
    let judge = |usual: &[&str]| Lines::taught(RabbitMq, &[("MARK", MARK)], usual, "").end();
    let shared = judge(&[&both("charges", 0), &both("shipments", 0)]);
    assert_cause(
        &shared,
        SharedGuard,
        &["no fault", "different tables", "charges", "shipments"],
        &["Replay"],
    );
    // Both subscriptions may be meant to do the same work, once.
    assert_eq!(judge(&[&both("charges", 0)]).cause, None);
    // Messages that differ for another reason show nothing of a guard.
    assert_eq!(
        judge(&[&both("charges", 1), &both("shipments", 1)]).cause,
        None
    );
}

#[test]
fn a_refusal_that_is_taken_for_a_success() {
    for (usual, point, refused, said) in [
        (
            "0 calls",
            "before psp-post",
            "0 asks psp POST; fault 0; 0 hears | error=503",
            "Check the answer to each call",
        ),
        (
            "0 sends",
            "before publish",
            "fault 0",
            "each entry of a batch",
        ),
    ] {
        let mut lines = consumer(RabbitMq, &format!("{usual}; 0 runs PAY | +payments"));
        let judgement = lines.play(ErrorReply, point).judge(&format!(
            "0 gets; {refused}; 0 runs PAY | +payments; 0 acks"
        ));
        assert_cause(
            &judgement,
            RefusalIgnored,
            &["never went through", "got an error for", said],
            &[],
        );
    }
}

#[test]
fn only_the_failed_statement_is_retried_after_a_rollback() {
    let start = "0 runs BEGIN; 0 runs PAY; 0 runs MARK";
    for (retry, cause) in [
        ("0 runs MARK; 0 runs COMMIT | +seen", StatementRetried),
        ("0 runs ROLLBACK", ErrorIgnored),
    ] {
        let mut lines = consumer(
            RabbitMq,
            &format!("{start}; 0 runs COMMIT | +payments +seen"),
        );
        let judgement = lines.play(ErrorReply, "before insert-seen").judge(&format!(
            "0 gets; 0 runs BEGIN; 0 runs PAY; 0 asks MARK; fault 0; 0 hears | error=40001/1213; {retry}; 0 acks"
        ));
        assert_cause(&judgement, cause, &[PAY], &[]);
    }
}

#[test]
fn a_transaction_that_is_never_rolled_back() {
    let turns = "; 0 nacks; 0 gets; 0 runs PAY | error=25P02".repeat(4);
    let judgement = (paying().play(ErrorReply, "before insert-payments")).stall(
        &format!("0 gets; 0 asks PAY; fault 0; 0 hears | error=40P01; healed{turns}"),
        None,
    );
    assert_cause(&judgement, NoRollback, &["25P02"], &[]);
}

#[test]
fn a_statement_that_always_fails() {
    let turns = "; 0 nacks; 0 gets; 0 runs PAY | error=22003".repeat(4);
    let judgement = (paying().play(Disconnect, "before insert-payments"))
        .stall(&format!("0 gets; fault 0; healed{turns}"), None);
    assert_cause(&judgement, ErrorLoop, &["22003"], &["unique"]);
}

#[test]
fn a_failed_member_that_is_acknowledged_with_its_batch() {
    let workload = Workload::Batch {
        member: Member::First,
        ordered: false,
    };
    let judgement = paying()
        .play_on(workload, ErrorReply, "before insert-payments")
        .judge(
            "publish; 0 gets 0; 0 gets 1; 0 asks PAY; fault 0; 0 hears | error=40P01
         0 runs PAY | +payments; 0 acks 0; 0 acks 1",
        );
    assert_cause(
        &judgement,
        FailedMemberAcked,
        &["each of the 2 messages"],
        &[],
    );
}

#[test]
fn a_message_that_wrote_nothing_has_not_lost_its_write_to_two_others() {
    let workload = Workload::Batch {
        member: Member::Middle,
        ordered: false,
    };
    let apart = "2 gets; 2 acks; fault 2; publish; 0 gets; 0 runs CHECK | rows=0
         publish; 1 gets; 1 runs CHECK | rows=0; 1 runs PAY | +payments; 1 acks
         0 runs PAY | +payments for=1; 0 acks 1";
    // The lost message is the last that one of the two writers was handed.
    let in_one_process = "publish; publish; 0 gets 1; 0 gets 0; 0 acks 0; 0 runs CHECK | rows=0
         1 gets 2; 1 runs CHECK | rows=0; 1 runs PAY | +payments; 1 acks 2
         0 runs PAY | +payments for=1; 0 acks 1; fault 0";
    for story in [apart, in_one_process] {
        let judgement = consumer(RabbitMq, "0 runs CHECK | rows=0; 0 runs PAY | +payments")
            .play_on(workload, Crash, "before insert-payments")
            .judge(story);
        assert_cause(&judgement, AckedEarly, &[PAY], &["over it"]);
    }
}

#[test]
fn two_pollers_send_one_row_only_if_neither_locks_it() {
    for (poll, cause) in [
        (POLL, UnclaimedRow),
        ("SELECT id FROM outbox FOR UPDATE", Unexplained),
    ] {
        let judgement = polling(poll).play(Delay, "before update-outbox").judge(
            "0 gets; 0 runs INSERT INTO outbox VALUES (?) | +outbox; 0 acks; 0 runs POLL; 0 mails
             fault 0; 1 runs POLL; 1 mails; 1 runs UPDATE outbox SET sent = ? | ~outbox; healed",
        );
        assert_cause(&judgement, cause, &["smtp was repeated"], &[]);
    }
}

#[test]
fn a_publish_that_is_handled_before_its_commit() {
    let ship = "1 runs INSERT INTO shipments VALUES (?) | +shipments";
    let usual = format!("0 forwards; 0 runs PAY | +payments; 0 acks; 1 gets; 1 runs CHECK; {ship}");
    let judgement = consumer(RabbitMq, &usual)
        .play(Delay, "before insert-payments")
        .judge(
            "0 gets; 0 forwards; 0 asks PAY; fault 0; 1 gets; 1 runs CHECK | rows=0; 1 acks
         healed; 0 hears | +payments; 0 acks",
        );
    assert_cause(
        &judgement,
        SentBeforeCommit,
        &["shipments was never written"],
        &[],
    );
}

#[test]
fn a_call_with_no_timeout() {
    let judgement = (consumer(RabbitMq, "0 calls").play(Hang, "after psp-post"))
        .stall("0 gets; 0 calls; fault 0; 0 hangs", None);
    assert_cause(&judgement, NoTimeout, &["timeout"], &[]);
}

#[test]
fn an_unreadable_message_that_keeps_coming_back() {
    let turns = "; 0 gets; 0 nacks".repeat(4);
    let judgement = (paying().play_on(Workload::Poisoned, Poison, "before ack"))
        .stall(&format!("poison; fault 0; healed{turns}"), None);
    assert_cause(&judgement, PoisonKept, &["delivered 4 times"], &[]);
}

#[test]
fn a_delivery_that_needs_no_ack_is_early_even_after_the_signal_to_stop() {
    let judgement =
        (paying().play(Terminate, "before insert-payments")).judge("fault 0; 0 takes; 0 dies");
    assert_cause(&judgement, AckedEarly, &[PAY], &[]);
}

#[test]
fn an_ack_with_no_work_is_put_down_to_the_fault_that_came_just_before_it() {
    for (fault, cause) in [
        (KillChild, ChildIgnored),
        (Revoke, AckedOnRevoke),
        (Terminate, AckedInShutdown),
    ] {
        let judge = |lines| paying().play(fault, "before insert-payments").judge(lines);
        assert_cause(&judge("0 gets; fault 0; 0 acks"), cause, &[PAY], &[]);
        assert_cause(&judge("0 gets; 0 acks; fault 0"), AckedEarly, &[PAY], &[]);
        assert_cause(
            &judge("0 gets; fault 0; healed; 0 nacks; 1 gets; 1 acks"),
            Unexplained,
            &["delivered 2 times"],
            &[],
        );
    }
}

#[test]
fn a_restart_that_begins_at_the_end_of_the_partition() {
    let mut lines = consumer(Kafka, "0 runs PAY | +payments");
    let judgement = lines
        .play(FirstMessage, "before insert-payments")
        .judge("0 gets; fault 0; 0 dies; back; 1 covers");
    assert_cause(&judgement, StartedAtEnd, &["auto.offset.reset"], &[]);
}

#[test]
fn an_offset_is_outside_a_transaction_only_if_there_is_one() {
    for (commit, cause) in [("0 commits", OffsetOutsideTransaction), ("", NoKey)] {
        let judgement = (consumer(Kafka, "0 stamps").play(Crash, "before ack")).judge(&format!(
            "0 gets; 0 stamps; {commit}; fault 0; 0 dies; back; 1 gets; 1 stamps; 1 acks"
        ));
        assert_cause(&judgement, cause, &["paid was repeated"], &[]);
    }
}
