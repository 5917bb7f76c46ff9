//! The oracle's laws and allowances, on histories written by hand.

use collider_api::Allowance::{self, *};
use collider_api::{FaultKind, Guarantee, Mode, Verdict};
use collider_history::*;
use collider_judge::*;
use serde_json::{Map, Value, json};

use crate::script::{CHECK, INSERT, STARTED, Script};

/// A row as `column=value` words. `$` is the message's id, and `#` its number.
fn row(script: &Script, table: &str, text: &str) -> Option<Record> {
    let number = script.message.to_string();
    let cell = |word: &str| {
        let (column, value) = word.split_once('=').unwrap();
        let value = value.replace('#', &number).replace('$', "$(UUID)");
        (column.to_owned(), Value::from(value))
    };
    let digest = table.to_owned() + &text.replace(['$', '#'], &number);
    let cells = || Map::from_iter(text.split(' ').map(cell)).into();
    (!text.is_empty()).then(|| Record::new(digest, &cells()))
}

/// Commits `TABLE: OLD > NEW`. A table that ends in `~` is a Redis key with a time to live.
fn commit(script: &mut Script, change: &str) {
    let (table, rows) = change.split_once(':').unwrap();
    let (old, new) = rows.split_once('>').unwrap();
    let [old, new] = [old, new].map(|text| row(script, table, text.trim()));
    let id = new.as_ref().or(old.as_ref()).map(Record::value);
    let key = table.strip_suffix('~');
    let changes = vec![Change {
        collection: match key {
            Some(key) => Collection::Keys {
                to: "cache".into(),
                pattern: key.into(),
            },
            None => Collection::Table { name: table.into() },
        },
        key: (key.or(id.as_ref().and_then(|row| row["id"].as_str()))).map(String::from),
        messages: Vec::from_iter(rows.contains('$').then_some(script.message)),
        old,
        new,
        expires: key.is_some(),
    }];
    script.push(Event::Committed { changes });
}

/// The replica that has the message sends something.
fn send(script: &mut Script, collection: Collection, content: Value) {
    let holder = script.history.events().rev().find_map(|event| match event {
        Event::Delivered { process, .. } => Some(*process),
        _ => None,
    });
    let change = Change {
        messages: vec![script.message],
        new: Some(Record::new(
            format!("{}{content}", script.message),
            &content,
        )),
        ..Change::new(collection)
    };
    script.push(Event::Sent(Box::new(Sent {
        process: holder.unwrap(),
        request: None,
        looped: false,
        change,
    })));
}

fn mail(script: &mut Script) {
    let to = "smtp".into();
    send(
        script,
        Collection::Mail { to },
        json!({"subject": "Receipt $(UUID)"}),
    );
}

fn call(method: &'static str, content: Value) -> impl Fn(&mut Script) + Clone {
    move |script| {
        let (to, method, path) = ("psp".into(), method.into(), "/charges".into());
        send(
            script,
            Collection::Call { to, method, path },
            content.clone(),
        );
    }
}

/// Has learned a consumer that does `usual` for each message and `idle` by itself.
fn taught(usual: impl Fn(&mut Script), idle: &[&str]) -> Script {
    let mut script = Script::new(Mode::Idempotent);
    script.history.setup.effects.clear();
    for _ in 0..5 {
        let (message, position) = (script.publish().message, u64::from(script.message));
        script.push(Event::Located { message, position });
        usual(script.deliver(0).run(0, CHECK).run(0, INSERT).stored());
        script.ack(0);
    }
    script.push(Event::Idle);
    idle.iter().for_each(|change| commit(&mut script, change));
    script.learn();
    script
}

/// The first attempt loses its ack, and the second follows.
fn redelivered(
    script: &mut Script,
    first: impl Fn(&mut Script),
    second: impl Fn(&mut Script),
) -> Judgement {
    script.begin("disconnect-before-ack");
    let (message, position) = (script.message, u64::from(script.message));
    script.push(Event::Located { message, position });
    first(script.deliver(0).run(0, CHECK).run(0, INSERT));
    script.push(Event::Answered {
        message,
        process: 0,
        answer: Answer::Ack,
        indirect: false,
    });
    script
        .hold(ACK, Side::Before)
        .inject(FaultKind::Disconnect)
        .give_back();
    second(script.deliver(1).run(1, CHECK));
    script.ack(1).finish(1.0)
}

/// The first attempt crashes before its insert, and the second follows.
fn crashed(usual: impl Fn(&mut Script)) -> Judgement {
    let mut script = taught(&usual, &[]);
    usual(
        script
            .begin("crash-before-insert-payments")
            .deliver(0)
            .run(0, CHECK),
    );
    script.ask(0, INSERT).hold("insert-payments", Side::Before);
    script.inject(FaultKind::Crash).push(Event::ProcessEnded {
        process: 0,
        exited: false,
    });
    usual(script.give_back().deliver(1).run(1, CHECK));
    script.run(1, INSERT).ack(1).finish(1.0)
}

fn all<'a>(changes: &'a [&str]) -> impl Fn(&mut Script) + 'a {
    |script| changes.iter().for_each(|change| commit(script, change))
}

/// The reason of a violation, or else the allowances of the pass.
type Outcome = Result<Vec<Allowance>, String>;

fn outcome(judgement: Judgement) -> Outcome {
    match judgement.verdict {
        Verdict::Verified => Ok(judgement.scenarios[0].allowances.clone()),
        _ => Err(judgement.reason),
    }
}

fn rows(usual: &[&str], first: &[&str], second: &[&str]) -> Outcome {
    outcome(redelivered(
        &mut taught(all(usual), &[]),
        all(first),
        all(second),
    ))
}

fn fails(reason: &str) -> Outcome {
    Err(reason.into())
}

const SAME: Outcome = Ok(Vec::new());
const PAY: &str = "payments: > id=$ serial=#0";
const TAKE: &str = "jobs: > id=$ state=working tries=1";
const FINISH: &str = "jobs: id=$ state=working tries=1 > id=$ state=done tries=1";

#[test]
fn rows_are_counted_net_of_those_that_are_replaced() {
    let add = ["lines: > order=$ serial=#0"];
    assert_eq!(rows(&add, &add, &[]), SAME);
    assert_eq!(rows(&add, &add, &add), fails("Duplicated"));
    assert_eq!(rows(&add, &[], &[]), fails("Lost"));
    let replace = ["payments: id=$ serial=#0 >", "payments: > id=$ serial=#1"];
    assert_eq!(rows(&[PAY], &[PAY], &replace), SAME);
    assert_eq!(rows(&[PAY], &[PAY], &replace[..1]), fails("Lost"));
}

#[test]
fn a_number_that_was_there_must_move_by_the_same_amount() {
    let add = ["totals: id=a cents=#100 > id=a cents=#150"];
    assert_eq!(rows(&add, &add, &[]), SAME);
    let again = ["totals: id=a cents=#150 > id=a cents=#200"];
    assert_eq!(rows(&add, &add, &again), fails("Duplicated"));
}

#[test]
fn a_transfer_is_an_effect_although_it_sums_to_nothing() {
    let both = [
        "accounts: id=a n=#50 > id=a n=#00",
        "accounts: id=b n=#00 > id=b n=#50",
    ];
    let again = [
        "accounts: id=a n=#00 > id=a n=550",
        "accounts: id=b n=#50 > id=b n=700",
    ];
    assert_eq!(rows(&both, &both, &[]), SAME);
    assert_eq!(rows(&both, &both, &again), fails("Duplicated"));
    assert_eq!(rows(&both, &both[1..], &[]), fails("Partial"));
}

#[test]
fn a_flag_that_each_message_flips_must_not_flip_back() {
    let flip = |script: &mut Script, turn: u32| {
        let is_on = (script.message + turn) % 2 == 1;
        commit(script, &format!("t: id=a on={is_on} > id=a on={}", !is_on));
    };
    let once = |script: &mut Script| flip(script, 0);
    assert_eq!(
        outcome(redelivered(&mut taught(once, &[]), once, |_| ())),
        SAME
    );
    let twice = redelivered(&mut taught(once, &[]), once, |script| flip(script, 1));
    assert_eq!(outcome(twice), fails("Duplicated"));
}

#[test]
fn a_long_text_that_grows_twice_is_no_pass() {
    let add = ["notes: id=a text=n# > id=a text=n#paid"];
    let [once, twice] = [
        "notes: id=a text=long…1 > id=a text=long…2",
        "notes: id=a text=long…2 > id=a text=long…3",
    ];
    assert_eq!(rows(&add, &[once], &[]), SAME);
    assert!(rows(&add, &[once], &[twice]).is_err());
}

#[test]
fn what_no_reference_touches_must_stay_untouched() {
    for stray in [
        "refunds: > order=$",
        "refunds: > cents=250",
        "prices: id=a cents=1 > id=a cents=2",
        "prices: id=a cents=1 >",
        "prices: >",
    ] {
        assert_eq!(rows(&[PAY], &[PAY], &[stray]), fails("Diverged"), "{stray}");
    }
}

#[test]
fn a_time_keeps_pace_with_the_run() {
    let at = |days: i64| format!("sales: > id=$ due={}", STARTED + days * 86_400);
    let usual = |script: &mut Script| {
        let row = format!(
            "sales: > id=$ due={}.{}",
            STARTED + 30 * 86_400,
            script.message
        );
        commit(script, &row);
    };
    let left = |days| {
        outcome(redelivered(
            &mut taught(usual, &[]),
            all(&[&at(days)]),
            |_| (),
        ))
    };
    assert_eq!((left(30), left(60)), (SAME, fails("Diverged")));
    let (then, now) = (["log: > id=$ on=2026-01-02"], ["log: > id=$ on=2026-03-02"]);
    assert_eq!(rows(&then, &now, &[]), fails("Diverged"));
}

#[test]
fn a_reference_must_point_at_the_row_that_it_did() {
    let usual = [
        "invoices: > id=#0 order=$",
        "lines: > invoice_id=#0 order=$",
    ];
    assert_eq!(rows(&usual, &usual, &[]), SAME);
    let astray = [usual[0], "lines: > invoice_id=#1 order=$"];
    assert_eq!(rows(&usual, &astray, &[]), fails("Diverged"));
}

#[test]
fn a_row_that_is_left_on_its_way_is_partial() {
    let usual = [TAKE, PAY, FINISH];
    assert_eq!(rows(&usual, &[TAKE, PAY], &[]), fails("Partial"));
    let locked = ["locks: > id=$", PAY, "locks: id=$ >"];
    assert_eq!(rows(&locked, &locked[..2], &[]), fails("Partial"));
    assert_eq!(rows(&locked, &locked, &[locked[0], locked[2]]), SAME);
}

#[test]
fn bookkeeping_needs_both_the_name_and_the_behaviour() {
    for (column, value, expected) in [
        ("tries", 2, Ok(vec![Bookkeeping])),
        ("version", 2, Ok(vec![Bookkeeping])),
        ("tries", 9, fails("Duplicated")),
        ("version", 0, fails("Diverged")),
        ("quantity", 2, fails("Duplicated")),
    ] {
        let add = format!("jobs: > id=$ {column}=1");
        let again = format!("jobs: id=$ {column}=1 > id=$ {column}={value}");
        assert_eq!(
            rows(&[&add], &[&add], &[&again]),
            expected,
            "{column}={value}"
        );
    }
}

#[test]
fn only_a_number_that_counts_up_is_a_source_of_ids() {
    for (column, step, expected) in [
        ("next_val", 1, Ok(vec![Bookkeeping])),
        ("order_id", 1, Ok(vec![Bookkeeping])),
        ("owner_id", 0, fails("Diverged")),
    ] {
        let take = format!("t: id=a n=#0 {column}=0 > id=a n=#1 {column}={step}");
        let again = format!("t: id=a n=#1 {column}={step} > id=a n=#1 {column}=2");
        assert_eq!(
            rows(&[PAY, &take], &[PAY, &take], &[&again]),
            expected,
            "{column}"
        );
    }
}

#[test]
fn a_number_that_is_the_offset_is_a_position() {
    let store = |script: &mut Script, back: u32| {
        let (from, to) = (script.message - back, script.message);
        commit(script, &format!("offsets: id=a at={from} > id=a at={to}"));
    };
    let usual = |script: &mut Script| (store(script, 1), commit(script, PAY)).0;
    let jumped = |script: &mut Script| (store(script, 2), commit(script, PAY)).0;
    let judgement = redelivered(&mut taught(usual, &[]), jumped, |_| ());
    assert_eq!(outcome(judgement), Ok(vec![Bookkeeping]));
    let counted = all(&["offsets: id=a at=6 > id=a at=9"]);
    assert!(outcome(redelivered(&mut taught(usual, &[]), usual, counted)).is_err());
}

#[test]
fn background_is_what_the_idle_consumer_does_and_no_more() {
    let with_idle = |idle, second| {
        let mut script = taught(all(&[PAY]), &[idle]);
        outcome(redelivered(&mut script, all(&[PAY]), all(&[second])))
    };
    let beat = "beats: > worker=a";
    assert_eq!(with_idle(beat, beat), Ok(vec![Background]));
    assert_eq!(with_idle(beat, "beats: > order=$"), fails("Diverged"));
    let poll = "refunds: id=a polled=1 > id=a polled=2";
    assert_eq!(with_idle(poll, "refunds: > cents=250"), fails("Diverged"));
}

#[test]
fn a_heartbeat_among_the_replicas_is_background_when_none_of_them_reads_it() {
    let beat = |looped| {
        move |script: &mut Script| {
            let route = "celeryev/worker.heartbeat".into();
            let new = Some(Record::new("beat".into(), &json!({"clock": 1})));
            let change = Change {
                new,
                ..Change::new(Collection::Publish { route })
            };
            script.push(Event::Sent(Box::new(Sent {
                process: 0,
                request: None,
                looped,
                change,
            })));
        }
    };
    for (beats_when_idle, due) in [(true, Ok(vec![Background])), (false, fails("Diverged"))] {
        let mut script = taught(all(&[PAY]), &[]);
        if beats_when_idle {
            beat(true)(script.push(Event::Idle));
        }
        assert_eq!(
            outcome(redelivered(&mut script, all(&[PAY]), beat(false))),
            due
        );
    }
}

#[test]
fn a_key_with_a_time_to_live_may_be_missing_but_not_doubled() {
    let cached = [PAY, "total~: > value=$"];
    assert_eq!(rows(&cached, &[PAY], &[]), Ok(vec![Expires]));
    let counted = [PAY, "spent~: value=#0 > value=#1"];
    let again = ["spent~: value=#1 > value=#2"];
    assert_eq!(rows(&counted, &counted, &again), fails("Duplicated"));
}

#[test]
fn ignore_covers_what_it_lists_and_nothing_beside() {
    for (listed, expected) in [
        ("payments.note", Ok(vec![Ignored])),
        ("payments", Ok(vec![Ignored])),
        ("payments.not", fails("Diverged")),
    ] {
        let usual = ["payments: > id=$ note=new", "orders: > id=$"];
        let mut script = taught(all(&usual), &[]);
        script.history.setup.ignore = vec![listed.into()];
        let again = ["payments: id=$ note=new > id=$ note=again"];
        assert_eq!(
            outcome(redelivered(&mut script, all(&usual), all(&again))),
            expected
        );
    }
}

#[test]
fn ignore_is_offered_only_for_what_may_well_be_bookkeeping() {
    let strays = ["delivery_errors: > order=$", "refunds: > order=$"];
    let judgement = redelivered(&mut taught(all(&[PAY]), &[]), all(&[PAY]), all(&strays));
    let Judgement { message, .. } = judgement;
    assert!(
        message.ends_with("`ignore: [delivery_errors]`"),
        "{message}"
    );
}

#[test]
fn a_repeated_call_passes_only_if_the_far_side_can_tell_it() {
    let charge = |key: &str, cents| json!({"headers": {key: "$(UUID)"}, "body": {"cents": cents}});
    for (method, header, cents, expected) in [
        ("POST", "idempotency-key", 250, Ok(vec![Deduplicated])),
        ("PUT", "x-order", 250, Ok(vec![Deduplicated])),
        ("POST", "idempotency-key", 500, fails("Diverged")),
        ("POST", "x-request-id", 250, fails("Duplicated")),
    ] {
        let usual = call(method, charge(header, 250));
        let again = call(method, charge(header, cents));
        let judgement = redelivered(&mut taught(&usual, &[]), &usual, again);
        assert_eq!(judgement.scenarios[0].effects[0].delta, 2.0);
        assert_eq!(outcome(judgement), expected, "{method} {header}");
    }
}

#[test]
fn a_binary_body_with_fresh_bytes_is_no_pass_unless_it_is_ignored() {
    let packed = |script: &mut Script| {
        let body = format!(r"\x01$(UUID)\xfa{}", script.history.entries.len());
        call("PUT", json!({"body": body}))(script)
    };
    let mut script = taught(packed, &[]);
    let judgement = redelivered(&mut script, packed, packed);
    assert!(judgement.message.contains("`ignore: [psp.body]`"));
    assert_eq!(outcome(judgement), fails("ChangesUnavailable"));
    script.history.setup.ignore.push("psp.body".into());
    assert_eq!(outcome(judge(&script.history)), Ok(vec![Deduplicated]));
}

#[test]
fn a_fresh_protobuf_field_may_be_zero_or_look_like_a_message() {
    let usual = |script: &mut Script| {
        let fresh = script.history.entries.len();
        let body = json!({"#1": 250, "#2": fresh, "#3": format!(r"\xfa{fresh}")});
        call("PUT", json!({"body": body}))(script)
    };
    for (cents, expected) in [(250, Ok(vec![Deduplicated])), (500, fails("Diverged"))] {
        let again = call("PUT", json!({"body": {"#1": cents, "#3": {"#9": 1}}}));
        assert_eq!(
            outcome(redelivered(&mut taught(usual, &[]), usual, again)),
            expected
        );
    }
}

#[test]
fn the_row_that_is_removed_must_be_the_one_that_is_due() {
    let hold = ["holds: order=$ seat=window >"];
    assert_eq!(rows(&hold, &hold, &[]), SAME);
    assert_eq!(
        rows(&hold, &["holds: order=$ seat=aisle >"], &[]),
        fails("Diverged")
    );
}

#[test]
fn a_call_for_several_messages_counts_for_each_of_them() {
    let charge = call("POST", json!({"body": {"orders": ["$(UUID)"]}}));
    let refund = call("PATCH", json!({"body": {"orders": ["$(UUID)"]}}));
    for (calls, is_same) in [
        (&[&charge][..], true),
        (&[&charge, &charge], false),
        (&[&charge, &refund], false),
    ] {
        let mut script = taught(&charge, &[]);
        script.begin("burst").deliver(0).publish().deliver(0);
        for send in calls {
            send(&mut script);
            if let Event::Sent(sent) = &mut script.history.entries.last_mut().unwrap().event {
                sent.change.messages.push(script.message - 1);
            }
        }
        assert_eq!(
            script.finish(1.0).comparisons["burst"]
                .differences
                .is_empty(),
            is_same
        );
    }
}

#[test]
fn a_call_for_several_messages_is_held_to_what_is_the_same_for_each() {
    let line = |cents| json!({"order": "$(UUID)", "cents": cents});
    let bulk = |lines: &[Value], total: u32, currency: &str| {
        let title = format!("{} orders", lines.len());
        let body = json!({"lines": lines, "total": total, "currency": currency, "title": title});
        call("POST", json!({"body": body}))
    };
    for (send, is_same) in [
        (bulk(&[line(250), line(250)], 500, "EUR"), true),
        (bulk(&[line(250), line(0)], 500, "EUR"), false),
        (bulk(&[line(250), line(250)], 750, "EUR"), false),
        (bulk(&[line(250), line(250)], 500, "USD"), false),
        (bulk(&[line(250), line(250), line(250)], 500, "EUR"), false),
    ] {
        let mut script = taught(bulk(&[line(250)], 250, "EUR"), &[]);
        script.begin("burst").deliver(0).publish().deliver(0);
        send(&mut script);
        if let Event::Sent(sent) = &mut script.history.entries.last_mut().unwrap().event {
            sent.change.messages.push(script.message - 1);
        }
        let differences = &script.finish(1.0).comparisons["burst"].differences;
        assert_eq!(differences.is_empty(), is_same, "{differences:?}");
    }
}

#[test]
fn only_a_mail_that_was_cut_short_may_go_out_again() {
    let finished = redelivered(&mut taught(mail, &[]), mail, mail);
    assert_eq!(outcome(finished), fails("Duplicated"));
    assert_eq!(crashed(mail).scenarios[0].observed, 2.0);
    assert_eq!(outcome(crashed(mail)), Ok(vec![Unavoidable]));
    let charge = call("POST", json!({"body": {"order": "$(UUID)"}}));
    assert_eq!(outcome(crashed(charge)), fails("Duplicated"));
}

#[test]
fn what_two_replicas_both_send_with_no_fault_is_not_learned_as_due() {
    let keyless = call("POST", json!({"body": {"order": "$(UUID)"}}));
    let keyed = call("POST", json!({"headers": {"idempotency-key": "$(UUID)"}}));
    for (send, second, is_violated) in [
        (&keyless, 1, true),
        (&keyless, 0, false),
        (&keyed, 1, false),
    ] {
        let twice = |script: &mut Script| {
            send(script);
            send(script);
            if let Event::Sent(sent) = &mut script.history.entries.last_mut().unwrap().event {
                sent.process = second;
            }
        };
        let cause = judge(&taught(twice, &[]).history).cause;
        assert_eq!(
            cause,
            is_violated.then_some(collider_api::Cause::UnclaimedRow)
        );
    }
}

#[test]
fn nor_is_what_they_both_send_for_one_message_of_a_story() {
    let about_the_order = call("POST", json!({"body": {"order": "$(UUID)"}}));
    let about_the_account = call("POST", json!({"body": {"account": "$(ENTITY)"}}));
    for (send, is_violated) in [(&about_the_order, true), (&about_the_account, false)] {
        let mut script = taught(send, &[]);
        for _ in 0..2 {
            let order = collider_history::Order::InOrder;
            script.push(Event::ReferenceStarted { order });
            script.publish().deliver(0);
            for process in [0, 1] {
                send(&mut script);
                if let Event::Sent(sent) = &mut script.history.entries.last_mut().unwrap().event {
                    sent.process = process;
                }
            }
            script.ack(0).push(Event::ReferenceEnded { settled: true });
        }
        assert_eq!(
            judge(&script.history).cause,
            is_violated.then_some(collider_api::Cause::UnclaimedRow)
        );
    }
}

#[test]
fn references_that_disagree_are_a_finding_of_their_own() {
    let moody = |script: &mut Script| {
        commit(script, PAY);
        (script.message % 2 == 1).then(|| commit(script, "bonuses: > id=$"));
    };
    let judgement = redelivered(&mut taught(moody, &[]), all(&[PAY]), |_| ());
    assert_eq!(outcome(judgement), fails("UnstableBaseline"));
}

#[test]
fn what_could_not_be_seen_is_no_pass() {
    let unseen = |script: &mut Script| {
        let (name, why) = ("picks".into(), "it is unlogged".into());
        script.push(Event::Unseen { name, why });
    };
    let judgement = redelivered(&mut taught(all(&[PAY]), &[]), all(&[PAY]), unseen);
    assert_eq!(judgement.verdict, Verdict::Inconclusive);
    assert!(judgement.message.contains("picks"), "{}", judgement.message);
}

#[test]
fn a_later_message_does_not_make_up_for_a_loss_or_a_duplicate() {
    let mut script = taught(all(&[PAY]), &[]);
    redelivered(&mut script, |_| (), |_| ());
    commit(&mut script, PAY);
    assert_eq!(judge(&script.history).reason, "Lost");

    let mut script = Script::playing(Mode::Idempotent, "disconnect-before-ack");
    script
        .lose_the_ack()
        .deliver(1)
        .run(1, CHECK)
        .ack(1)
        .finish(2.0);
    assert_eq!(judge(&script.count(1.0).history).reason, "Duplicated");
}

#[test]
fn a_guarantee_takes_the_place_of_the_prediction() {
    use Guarantee::*;
    use Verdict::{Verified as Yes, Violated as No};
    for (guarantee, verdicts) in [
        (ExactlyOnce, [No, Yes, No]),
        (AtLeastOnce, [No, Yes, Yes]),
        (AtMostOnce, [Yes, Yes, No]),
    ] {
        let declared = |delta| {
            let mut script = Script::playing(Mode::Idempotent, "disconnect-before-ack");
            script.history.setup.effects[0].guarantee = Some(guarantee);
            script
                .lose_the_ack()
                .deliver(1)
                .run(1, CHECK)
                .ack(1)
                .finish(delta)
                .verdict
        };
        assert_eq!([0.0, 1.0, 2.0].map(declared), verdicts);
    }
}

#[test]
fn a_comparison_has_what_was_due_and_what_was_left() {
    let usual = [TAKE, FINISH, PAY];
    let judgement = redelivered(&mut taught(all(&usual), &[]), all(&[TAKE, PAY]), |_| ());
    let [shown] = &judgement.comparisons["disconnect-before-ack"].differences[..] else {
        panic!("{:?}", judgement.comparisons);
    };
    assert_eq!(
        [&shown.path, &shown.due, &shown.left],
        ["jobs.state", "done", "working"]
    );
}
