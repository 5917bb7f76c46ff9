//! Effects that are found in the changes, on histories written by hand.

use collider_api::{FaultKind, Guarantee, Mode, Verdict};
use collider_judge::*;

use crate::script::{CHECK, INSERT, Script};

/// A row as `column=value` words. `$` is the message's mark, and `#` its number.
fn row(script: &Script, text: &str) -> Option<Row> {
    let number = script.message.to_string();
    let cell = |word: &str| {
        let (column, value) = word.split_once('=').unwrap();
        (column.to_owned(), value.replace('#', &number))
    };
    (!text.is_empty()).then(|| Row {
        digest: text.replace(['$', '#'], &number),
        cells: text.split(' ').map(cell).collect(),
    })
}

/// Commits `TABLE: OLD > NEW`.
fn commit(script: &mut Script, change: &str) {
    let (table, rows) = change.split_once(':').unwrap();
    let (old, new) = rows.split_once('>').unwrap();
    let changes = vec![Change {
        table: table.into(),
        message: rows.contains('$').then_some(script.message),
        old: row(script, old.trim()),
        new: row(script, new.trim()),
    }];
    script.push(Event::Committed { changes });
}

fn call(script: &mut Script, key: Option<&str>) {
    let sent = Sent {
        process: 0,
        message: Some(script.message),
        channel: Channel::Mail { to: "smtp".into() },
        identity: key.map(|key| Identity::Key(key.into())),
        looped: false,
        detail: "a receipt".into(),
    };
    script.push(Event::Sent(sent));
}

/// Has learned a consumer that does `usual` for each message and `idle` by itself.
fn taught(usual: impl Fn(&mut Script), idle: &[&str]) -> Script {
    let mut script = Script::new(Mode::Idempotent);
    script.history.setup.effects.clear();
    for _ in 0..4 {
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

fn begin(script: &mut Script, name: &str) {
    let sweep = plan(
        &[],
        &script.history.setup,
        script.history.learned().unwrap(),
    );
    let scenario = sweep.into_iter().find(|scenario| scenario.name == name);
    script.push(Event::Planned { scenarios: 1 });
    script
        .push(Event::ScenarioStarted(scenario.unwrap()))
        .publish();
    let (message, position) = (script.message, u64::from(script.message));
    script.push(Event::Located { message, position });
}

/// The first attempt loses its ack, and the second follows.
fn redelivered(
    script: &mut Script,
    first: impl Fn(&mut Script),
    second: impl Fn(&mut Script),
) -> Judgement {
    begin(script, "disconnect-before-ack");
    first(script.deliver(0).run(0, CHECK).run(0, INSERT));
    script
        .hold(ACK, Side::Before)
        .inject(FaultKind::Disconnect)
        .give_back();
    second(script.deliver(1).run(1, CHECK));
    script.ack(1).finish(1.0)
}

fn all<'a>(changes: &'a [&str]) -> impl Fn(&mut Script) + 'a {
    |script| changes.iter().for_each(|change| commit(script, change))
}

/// The reason, and the effects of the warnings.
fn verdict(usual: &[&str], first: &[&str], second: &[&str]) -> (String, Vec<String>) {
    let judgement = redelivered(&mut taught(all(usual), &[]), all(first), all(second));
    let warnings = judgement.warnings.into_iter().map(|warning| warning.effect);
    (judgement.reason, warnings.collect())
}

fn quietly(reason: &str) -> (String, Vec<String>) {
    (reason.into(), vec![])
}

fn warned(effect: &str) -> (String, Vec<String>) {
    ("AsPredicted".into(), vec![effect.into()])
}

const PAY: &str = "payments: > id=$ serial=#0";
const TAKE: &str = "jobs: > id=$ state=working tries=1";
const FINISH: &str = "jobs: id=$ state=working tries=1 > id=$ state=done tries=1";

#[test]
fn rows_are_counted_net_of_those_that_are_replaced() {
    assert_eq!(verdict(&[PAY], &[PAY], &[]), quietly("AsPredicted"));
    assert_eq!(verdict(&[PAY], &[PAY], &[PAY]), quietly("Duplicated"));
    assert_eq!(verdict(&[PAY], &[], &[]), quietly("Lost"));
    let replace = ["payments: id=$ serial=#0 >", "payments: > id=$ serial=#1"];
    assert_eq!(verdict(&[PAY], &[PAY], &replace), quietly("AsPredicted"));
    assert_eq!(verdict(&[PAY], &[PAY], &replace[..1]), quietly("Lost"));
}

#[test]
fn a_number_that_was_there_must_move_by_the_same_amount() {
    let add = ["totals: cents=#100 > cents=#150"];
    assert_eq!(verdict(&add, &add, &[]), quietly("AsPredicted"));
    assert_eq!(verdict(&add, &add, &add), quietly("Duplicated"));
}

#[test]
fn a_transfer_is_an_effect_although_it_sums_to_nothing() {
    let [debit, credit] = [
        "accounts: id=a n=#50 > id=a n=#00",
        "accounts: id=b n=#00 > id=b n=#50",
    ];
    let again = [
        "accounts: id=a n=#00 > id=a n=450",
        "accounts: id=b n=#50 > id=b n=600",
    ];
    let both = [debit, credit];
    assert_eq!(verdict(&both, &both, &[]), quietly("AsPredicted"));
    assert_eq!(verdict(&both, &both, &again), quietly("Duplicated"));
    assert_eq!(verdict(&both, &[credit], &[]), quietly("Partial"));
}

#[test]
fn a_total_may_go_on_in_a_new_row_and_a_clock_in_seconds_is_no_total() {
    let add = ["totals: day=1 cents=#00 > day=1 cents=#50"];
    assert_eq!(
        verdict(&add, &["totals: > day=2 cents=50"], &[]),
        quietly("AsPredicted")
    );
    let bucket = |script: &mut Script| match script.message * 50 {
        ..=100 => commit(script, "totals: > day=# n=50"),
        n => commit(
            script,
            &format!("totals: day=2 n={} > day=2 n={}", n - 100, n - 50),
        ),
    };
    assert_eq!(
        redelivered(&mut taught(bucket, &[]), bucket, bucket).reason,
        "Duplicated"
    );
    let tick = [PAY, "state: at=17000000#0 > at=17000000#1"];
    assert_eq!(verdict(&tick, &tick, &tick[1..]), quietly("AsPredicted"));
}

#[test]
fn a_number_that_follows_the_offset_is_no_count() {
    let store = |script: &mut Script, from: u32| {
        commit(
            script,
            &format!("offsets: at={from} > at={}", script.message),
        );
    };
    let usual = |script: &mut Script| store(script, script.message - 1);
    let jumped = |script: &mut Script| store(script, script.message - 2);
    let judgement = redelivered(&mut taught(usual, &[]), jumped, |_| ());
    assert_eq!(judgement.verdict, Verdict::Verified);
    let counted = redelivered(
        &mut taught(usual, &[]),
        usual,
        all(&["offsets: at=5 > at=6"]),
    );
    assert_eq!(counted.reason, "Duplicated");
}

#[test]
fn a_row_that_is_left_on_its_way_is_partial_and_any_other_difference_a_warning() {
    let usual = [TAKE, PAY, FINISH];
    let again = "jobs: id=$ state=working tries=1 > id=$ state=working tries=2";
    assert_eq!(verdict(&usual, &[TAKE], &[]), quietly("Partial"));
    assert_eq!(verdict(&usual, &[TAKE], &[again]), quietly("Partial"));
    let done = "jobs: id=$ state=working tries=2 > id=$ state=done tries=2";
    assert_eq!(
        verdict(&usual, &[TAKE], &[again, PAY, done]),
        warned("jobs")
    );
}

#[test]
fn a_clock_that_happens_to_stand_still_is_still_a_clock() {
    let (then, now) = (["log: > id=$ on=2026-01-01"], ["log: > id=$ on=2026-01-02"]);
    assert_eq!(verdict(&then, &now, &[]), quietly("AsPredicted"));
}

#[test]
fn what_the_idle_consumer_does_too_is_no_effect() {
    let beat = "beats: > worker=a";
    let mut script = taught(all(&[PAY, beat]), &[beat]);
    let judgement = redelivered(&mut script, all(&[PAY, beat]), all(&[beat]));
    assert_eq!(
        (judgement.verdict, judgement.warnings),
        (Verdict::Verified, vec![])
    );
    assert_eq!(
        verdict(&[PAY, beat], &[PAY, beat], &[beat]),
        quietly("Duplicated")
    );
}

#[test]
fn a_row_of_another_kind_that_names_no_message_is_only_a_warning() {
    let (paid, started) = (["audit: > kind=paid"], ["audit: > kind=started"]);
    assert_eq!(verdict(&paid, &paid, &started), warned("audit"));
}

#[test]
fn a_table_that_is_emptied_again_decides_nothing() {
    let usual = [PAY, "outbox: > id=$", "outbox: id=$ >"];
    assert_eq!(verdict(&usual, &usual, &usual[1..]), warned("outbox"));
}

#[test]
fn an_outbox_that_is_filled_again_is_a_violation_however_late_it_is_drained() {
    let [fill, drain] = ["outbox: > id=$", "outbox: id=$ >"];
    let send = |script: &mut Script| (call(script, None), commit(script, drain)).0;
    let usual = |script: &mut Script| (commit(script, fill), send(script)).0;
    let twice = |script: &mut Script| (usual(script), send(script)).0;
    let judgement = redelivered(&mut taught(usual, &[]), all(&[fill]), twice);
    assert_eq!(judgement.reason, "Duplicated");
}

#[test]
fn an_effect_that_a_slow_poller_reveals_counts_once_it_has_been_waited_for() {
    for (is_awaited, reason) in [(false, "AsPredicted"), (true, "Lost")] {
        let mut script = taught(all(&[PAY]), &[]);
        redelivered(&mut script, all(&[PAY]), |_| ());
        for message in 1..=4 {
            script.message = message;
            call(&mut script, None);
        }
        if is_awaited {
            script.push(Event::Surveyed);
        }
        assert_eq!(judge(&script.history).reason, reason);
    }
}

#[test]
fn a_later_message_does_not_make_up_for_a_loss_or_a_duplicate() {
    let overdue = |script: &mut Script| _ = script.push(Event::Overdue { message: 5 });
    let mut script = taught(all(&[PAY]), &[]);
    redelivered(&mut script, |_| (), overdue);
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
    script.history.format = 1;
    assert_eq!(judge(&script.history).reason, "AsPredicted");
}

#[test]
fn a_repeat_is_a_violation_after_a_finished_attempt_and_a_warning_after_one_cut_short() {
    let mail = |script: &mut Script| call(script, None);
    assert_eq!(
        redelivered(&mut taught(mail, &[]), mail, mail).reason,
        "Duplicated"
    );
    let keyed = |script: &mut Script| call(script, Some("k"));
    assert_eq!(
        redelivered(&mut taught(keyed, &[]), keyed, keyed).reason,
        "AsPredicted"
    );

    let both = |script: &mut Script| (mail(script), commit(script, PAY)).0;
    let judgement = redelivered(&mut taught(both, &[]), mail, both);
    assert_eq!(judgement.verdict, Verdict::Verified);
    assert_eq!(judgement.warnings[0].effect, "smtp");
}

#[test]
fn an_attempt_that_gives_the_message_back_after_a_hold_was_cut_short() {
    let mail = |script: &mut Script| call(script, None);
    let mut script = taught(mail, &[]);
    begin(&mut script, "terminate-before-insert-payments");
    (script.deliver(0).run(0, CHECK).ask(0, INSERT))
        .hold("insert-payments", Side::Before)
        .inject(FaultKind::Terminate)
        .observe(Observation::Left { process: 0 })
        .push(Event::Released { process: 0 });
    mail(script.reply(0));
    script.answer(0, Answer::Refuse(Fate::Read));
    mail(script.deliver(1).run(1, CHECK).run(1, INSERT));
    let judgement = script.ack(1).finish(1.0);
    assert_eq!(
        judgement.verdict,
        Verdict::Verified,
        "{}",
        judgement.message
    );
    assert_eq!(judgement.warnings[0].effect, "smtp");
}

fn declared(guarantee: Option<Guarantee>, delta: f64) -> Verdict {
    let mut script = Script::playing(Mode::Idempotent, "disconnect-before-ack");
    script.history.setup.effects[0].guarantee = guarantee;
    script
        .lose_the_ack()
        .deliver(1)
        .run(1, CHECK)
        .ack(1)
        .finish(delta)
        .verdict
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
        assert_eq!(
            [0.0, 1.0, 2.0].map(|n| declared(Some(guarantee), n)),
            verdicts
        );
    }
}

#[test]
fn a_query_that_misses_a_copy_in_its_own_table_earns_no_pass() {
    for (table, reason) in [("payments", "BlindQuery"), ("orders", "AsPredicted")] {
        let mut script = taught(all(&[PAY]), &[]);
        script.history.setup.effects = Script::new(Mode::Idempotent).history.setup.effects;
        let (effect, tables) = (0, vec![table.into()]);
        script.push(Event::Queried { effect, tables });
        let judgement = redelivered(&mut script, all(&[PAY]), all(&[PAY]));
        assert_eq!(judgement.reason, reason);
        assert_eq!(judgement.warnings[0].effect, "payments");
    }
}

#[test]
fn a_comparison_puts_what_differs_first() {
    let usual = [TAKE, FINISH, PAY];
    let mut script = taught(all(&usual), &[]);
    redelivered(&mut script, all(&usual), all(&[PAY]));
    let compared = compare(&script.history, "disconnect-before-ack");
    let names: Vec<_> = compared.iter().map(|c| (&c.name[..], c.differs)).collect();
    assert_eq!(names, [("payments", true), ("jobs", false)]);
    assert_eq!(compared[0].usual, ["id=$, serial=40"]);
    assert_eq!(compared[0].seen, ["id=$, serial=50", "id=$, serial=50"]);
}
