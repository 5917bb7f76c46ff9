//! The wrong consumers that a count of rows does not show, and the right ones that look like them.

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use collider_api::Cause::{self, *};
use collider_api::FaultKind::*;
use collider_api::Outcome::{self, *};
use serde_json::json;

use super::UNIQUE_KEY;
use super::subject::{Bug, Consumer, Needs, bug, keyed, plain};
use crate::{Host, Run};

const TRIGGER: &str = "create trigger skip_known before insert on payments for each row execute function skip_known_payment()";

const fn racing(consumer: Consumer) -> Bug {
    bug(consumer.found(), Duplicated, CheckRace, &[Overlap]).at("overlap-during-")
}

const fn publishing(args: &'static str) -> Consumer {
    keyed(args).needing(Needs::Events)
}

const fn calling(args: &'static str) -> Consumer {
    keyed(args).needing(Needs::Provider)
}

const fn mailing(args: &'static str) -> Consumer {
    keyed(args).needing(Needs::MailServer)
}

/// A lost ack is the plainest redelivery.
const fn repeating(consumer: Consumer, effect: &'static str, cause: Cause) -> Bug {
    bug(consumer.found(), Duplicated, cause, &[Disconnect]).in_effect(effect)
}

pub const GUARD_IN_STATEMENT: Bug = racing(plain("guard-in-statement"));
pub const GUARD_IN_FUNCTION: Bug = racing(plain("guard-in-function"));
pub const GUARD_IN_TRIGGER: Bug = racing(plain("guard-in-trigger").with_sql(TRIGGER));
pub const WORKING_MARK: Bug = bug(
    plain("working-mark").found(),
    Partial,
    MarkBeforeEffect,
    &[Crash],
)
.in_effect("jobs");
pub const COMMIT_THEN_PUBLISH: Bug = bug(
    publishing("commit-then-publish").found(),
    Lost,
    SkippedAfterCommit,
    &[Crash],
)
.in_effect("paid");
pub const MAIL_BEFORE_GUARD: Bug = repeating(mailing("mail-before-guard"), "smtp", RepeatedMail);
pub const CALL_BEFORE_GUARD: Bug = repeating(calling("call-before-guard"), "psp", NoKey);
pub const FRESH_EVENT_ID: Bug = repeating(publishing("fresh-event-id"), "paid", NewKey);
pub const MAIL_LIST: Bug =
    bug(mailing("mail-list"), Duplicated, RepeatedMail, &[Crash]).in_effect("smtp");
pub const FRESH_KEY: Bug = bug(calling("fresh-key"), Duplicated, NewKey, &[Crash])
    .in_effect("psp")
    .at("crash-after-psp-");
pub const RETRY_WITHOUT_KEY: Bug = bug(
    calling("retry-without-key"),
    Duplicated,
    NoKey,
    &[DatabaseDisconnect],
)
.in_effect("psp")
.at("database-disconnect-after-psp-");

/// On MySQL an insert locks what its select reads.
pub const LOCKING_STATEMENT: Consumer = plain("guard-in-statement").found();
pub const OUTBOX: Consumer = publishing("outbox");
pub const FORWARD: Consumer = publishing("forward");
pub const STABLE_KEY: Consumer = calling("stable-key");
pub const COUNT_ATTEMPTS: Consumer = plain("count-attempts").warned();
pub const SAVEPOINT: Consumer = keyed("savepoint").needing(Needs::Total);
pub const FENCED_LEASE: Consumer = plain("fenced-lease").warned();
pub const DELAYED_RETRY: Consumer = keyed("delayed-retry");
pub const TIMER_RETRY: Consumer = keyed("timer-retry");
pub const GENERATED_IDS: Consumer = plain("generated-ids").needing(Needs::Receipts);
pub const HEARTBEAT: Consumer = keyed("heartbeat");

/// Checks that holding the commit exposes a race 100 times of 100.
pub async fn races_every_time(host: &impl Host, bug: Bug, broker: BrokerKind) -> Result<()> {
    for run in hundred_held_commits(host, bug.consumer, Duplicated, broker).await? {
        ensure!(run.violations().count() == HALF, "a duplicate was excused");
    }
    Ok(())
}

/// Checks that `ON CONFLICT` withstands a held commit 100 times of 100.
pub async fn never_races(host: &impl Host, broker: BrokerKind) -> Result<()> {
    let runs = hundred_held_commits(host, UNIQUE_KEY.found(), ExactlyOnce, broker).await?;
    runs.iter().try_for_each(Run::verified)
}

/// `faults` takes fewer than 100 entries.
const HALF: usize = 50;

async fn hundred_held_commits(
    host: &impl Host,
    consumer: Consumer,
    outcome: Outcome,
    broker: BrokerKind,
) -> Result<[Run; 2]> {
    let held = json!({"kind": Overlap, "scenario": "overlap-during-insert-payments"});
    let experiment = consumer.experiment(broker).hits(held, HALF);
    let runs = [host.run(&experiment).await?, host.run(&experiment).await?];
    let scenarios = runs.iter().flat_map(|run| &run.status.scenarios);
    let times = scenarios
        .filter(|played| played.deliveries >= 2 && played.outcome == Some(outcome))
        .count();
    ensure!(times == 2 * HALF, "{outcome} only {times} times of 100");
    Ok(runs)
}
