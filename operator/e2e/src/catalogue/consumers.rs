//! The wrong consumers that the sweep must find, and the right ones that it must pass.

use anyhow::{Result, ensure};
use collider_resources::BrokerKind;
use collider_resources::FaultKind::{self, *};
use collider_resources::Outcome::{self, *};
use serde_json::json;

use crate::{Experiment, Host, Run};

pub const UNIQUE_PAYMENTS: &str = "create unique index on payments (order_id)";
const UNIQUE_INBOXES: &str = "create unique index on inbox (order_id)";

/// A behaviour of the reference consumer, and what it needs around it.
#[derive(Clone, Copy)]
pub struct Consumer {
    args: &'static str,
    needs: Needs,
}

#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Index(&'static str),
    Total,
    Redis,
    Pika,
}

/// A wrong consumer, and how the sweep shows it.
#[derive(Clone, Copy)]
pub struct Bug {
    consumer: Consumer,
    outcome: Outcome,
    /// Each of these exposes it. With none listed, any may.
    exposed_by: &'static [FaultKind],
}

const fn needing(args: &'static str, needs: Needs) -> Consumer {
    Consumer { args, needs }
}

const fn plain(args: &'static str) -> Consumer {
    needing(args, Needs::Nothing)
}

const fn keyed(args: &'static str) -> Consumer {
    needing(args, Needs::Index(UNIQUE_PAYMENTS))
}

const fn bug(consumer: Consumer, outcome: Outcome, exposed_by: &'static [FaultKind]) -> Bug {
    Bug {
        consumer,
        outcome,
        exposed_by,
    }
}

pub const NO_GUARD: Bug = bug(plain("at-least-once"), Duplicated, &[Disconnect, Crash]);
pub const UPSERT_AND_TOTAL: Bug = bug(
    needing("upsert-and-total", Needs::Total),
    Duplicated,
    &[Disconnect, Crash],
);
pub const EFFECT_THEN_MARKER: Bug = bug(plain("effect-then-marker"), Duplicated, &[Crash]);
pub const MARKER_THEN_EFFECT: Bug = bug(plain("marker-then-effect"), Lost, &[Crash]);
pub const ACK_FIRST: Bug = bug(plain("at-most-once"), Lost, &[Crash]);
pub const NO_ACK: Bug = bug(keyed("no-ack"), Lost, &[Crash]);
pub const TIMED_COMMIT: Bug = bug(keyed("timed-commit"), Lost, &[Crash]);
pub const WORKER_POOL: Bug = bug(keyed("worker-pool"), Lost, &[Crash]);
pub const SWALLOW_ERRORS: Bug = bug(keyed("swallow-errors"), Lost, &[DatabaseDisconnect]);
pub const BLIND_RETRY: Bug = bug(plain("blind-retry"), Duplicated, &[DatabaseDisconnect]);
pub const RETRY_ON_CONFLICT: Bug = bug(keyed("retry-on-conflict"), Stuck, &[]);
pub const NEVER_RESUBSCRIBES: Bug = bug(keyed("never-resubscribes"), Stuck, &[Disconnect]);
pub const CLOSE_DATABASE_FIRST: Bug = bug(plain("close-database-first"), Lost, &[Terminate]);
pub const UNGUARDED_INBOX: Bug = bug(plain("unguarded-inbox"), Duplicated, &[]);
pub const REDIS_CLAIM: Bug = bug(
    needing("redis-claim --redis-address redis:6379", Needs::Redis),
    Lost,
    &[Crash],
);
pub const CHECK_THEN_STORE: Bug = bug(plain("check-then-store"), Duplicated, &[Overlap]);
pub const SHOULD_SKIP: Bug = bug(needing("should-skip", Needs::Pika), Duplicated, &[Overlap]);
pub const PIKA_NO_GUARD: Bug = bug(
    needing("no-guard", Needs::Pika),
    Duplicated,
    &[Disconnect, Crash],
);
pub const MEMORY_GUARD: Bug = bug(plain("memory-guard"), Duplicated, &[Crash]);
pub const POSITION_GUARD: Bug = bug(plain("position-guard"), Duplicated, &[DuplicatePublish]);

pub const INBOX_ROW: Consumer = plain("inbox-row");
pub const UNIQUE_KEY: Consumer = keyed("unique-key");
pub const LOCKED_CHECK: Consumer = plain("locked-check");
pub const SERIALIZABLE: Consumer = plain("serializable");
pub const EXIT_ON_ERROR: Consumer = keyed("exit-on-error");
pub const SLOW: Consumer = keyed("unique-key --work 2s --work-at before-store");
pub const POOLED: Consumer = keyed("pooled");
pub const BATCHED: Consumer = keyed("batched");
pub const REPUBLISH: Consumer = keyed("republish");
pub const DEAD_LETTER: Consumer = keyed("dead-letter");
pub const MANY_THREADS: Consumer = keyed("unique-key --threads 3");
pub const UNIQUE_INBOX: Consumer = needing("unique-inbox", Needs::Index(UNIQUE_INBOXES));

impl Consumer {
    /// Its default sweep.
    pub fn experiment(self, broker: BrokerKind) -> Experiment {
        let experiment = Experiment::reference(broker, self.args);
        match self.needs {
            Needs::Nothing => experiment,
            Needs::Index(sql) => experiment.schema_with(sql),
            Needs::Pika => experiment.set("consumer.image", "dev.test/consumer-pika:dev"),
            Needs::Total => {
                let rows = experiment.document()["spec"]["effects"][0].clone();
                let total = json!({"name": "total", "query": "select cents from totals"});
                experiment
                    .schema_with(UNIQUE_PAYMENTS)
                    .set("effects", vec![rows, total])
            }
            Needs::Redis => {
                let mut context = Experiment::security_context();
                context["runAsUser"] = 999.into();
                let redis = json!({
                    "name": "redis",
                    "image": "dev.test/redis:dev",
                    "ports": [6379],
                    "securityContext": context,
                });
                experiment.set("companions", vec![redis])
            }
        }
    }
}

impl Bug {
    /// Its default sweep. A loss or a stall is known only at the timeout, so that is short.
    pub fn experiment(self, broker: BrokerKind) -> Experiment {
        let experiment = self.consumer.experiment(broker);
        match self.outcome {
            Lost | Stuck => experiment.set("timeouts.scenario", "8s"),
            _ => experiment,
        }
    }
}

/// Checks that the sweep shows the bug, by the faults that should expose it.
pub async fn finds(host: &impl Host, bug: Bug, broker: BrokerKind) -> Result<()> {
    let run = host.run(&bug.experiment(broker)).await?;
    run.violated()?;
    let outcome = bug.outcome;
    let exposing: Vec<_> = run
        .violations()
        .filter(|found| found.outcome == Some(outcome))
        .map(|found| found.fault)
        .collect();
    ensure!(!exposing.is_empty(), "no violation is {outcome}");
    for kind in bug.exposed_by {
        ensure!(
            exposing.contains(kind),
            "{kind} should end {outcome}, but only {exposing:?} did"
        );
    }
    Ok(())
}

/// Checks that the sweep passes a right consumer.
pub async fn passes(host: &impl Host, consumer: Consumer, broker: BrokerKind) -> Result<()> {
    passed(&host.run(&consumer.experiment(broker)).await?, consumer)
}

/// Checks a right consumer's sweep.
pub fn passed(run: &Run, consumer: Consumer) -> Result<()> {
    swept_clean(run)?;
    let ends_as = |outcome| {
        run.status
            .scenarios
            .iter()
            .filter(|found| found.outcome == Some(outcome))
            .count()
    };
    let dead = ends_as(DeadLettered);
    ensure!(
        (dead > 0) == (consumer.args == DEAD_LETTER.args),
        "{dead} messages were dead-lettered"
    );
    ensure!(
        ends_as(ExactlyOnce) + dead == run.status.scenarios.len(),
        "not every message took effect once"
    );
    Ok(())
}

/// Checks that a sweep is `Verified`, and left out no kind of fault.
pub fn swept_clean(run: &Run) -> Result<()> {
    run.verified()?;
    for kind in FaultKind::SWEEP {
        ensure!(
            run.status
                .scenarios
                .iter()
                .any(|scenario| scenario.fault == kind),
            "the sweep played no {kind}"
        );
    }
    Ok(())
}

#[test]
fn every_kind_of_set_up_is_valid() {
    for bug in [NO_GUARD, NO_ACK, UPSERT_AND_TOTAL, REDIS_CLAIM, SHOULD_SKIP] {
        bug.experiment(BrokerKind::RabbitMq).validate().unwrap();
    }
}
