//! The bugs that take two faults or two messages, and what `search` must show of each.

use anyhow::{Context, Result, ensure};
use collider_api::Cause::{self, *};
use collider_api::FaultKind::{self, *};
use collider_api::Outcome::{self, *};
use collider_api::{BrokerKind, ScenarioStatus};

use super::subject::{Consumer, Needs, SHORT_TIMEOUT, keyed, plain};
use crate::{Experiment, Host, Run};

/// A wrong consumer that the sweep passes.
#[derive(Clone, Copy)]
pub struct DeepBug {
    consumer: Consumer,
    /// Any of these will do.
    outcomes: &'static [Outcome],
    cause: Cause,
    /// The faults of a scenario that exposes it.
    faults: &'static [FaultKind],
}

const fn deep(
    consumer: Consumer,
    outcomes: &'static [Outcome],
    cause: Cause,
    faults: &'static [FaultKind],
) -> DeepBug {
    DeepBug {
        consumer,
        outcomes,
        cause,
        faults,
    }
}

const fn account(args: &'static str) -> Consumer {
    plain(args).needing(Needs::Account)
}

const fn opening(args: &'static str) -> Consumer {
    plain(args).needing(Needs::Opening)
}

pub const DROPS_REDELIVERED: DeepBug = deep(
    keyed("drops-redelivered"),
    &[Lost],
    ErrorIgnored,
    &[DatabaseDisconnect, DatabaseDisconnect],
);
pub const CARELESS_TAKEOVER: DeepBug = deep(
    plain("careless-takeover"),
    &[Duplicated],
    MarkAfterEffect,
    &[Crash, Crash],
);
pub const LAST_EVENT_ONLY: DeepBug = deep(
    account("last-event-only"),
    &[Duplicated],
    RepeatedWrite,
    &[Replay],
);
pub const OVERWRITE: DeepBug = deep(account("overwrite"), &[Diverged], StaleWrite, &[Replay]);
pub const READ_AND_WRITE: DeepBug = deep(
    account("read-and-write"),
    &[Diverged, Lost],
    LostUpdate,
    &[Race],
);
pub const DROPS_EARLY: DeepBug = deep(
    opening("drops-early"),
    &[Diverged, Lost],
    EarlyMessageDropped,
    &[Reorder],
);
/// On NATS, silence asks for a redelivery, so there it is right.
pub const GIVES_UP: DeepBug = deep(
    keyed("gives-up --connect-patience 0ms"),
    &[Stuck, Lost],
    NeverAnswers,
    &[DatabaseOutage],
);
pub const BURNS_RETRIES: DeepBug = deep(
    keyed("unique-key --connect-patience 0ms --max-deliver 5"),
    &[Lost],
    Discarded,
    &[DatabaseOutage],
);
pub const SKIPS_BATCH: DeepBug = deep(keyed("skips-batch"), &[Lost], BatchSkipped, &[Burst]);

pub const CAREFUL_TAKEOVER: Consumer = plain("careful-takeover");
pub const IMPATIENT: Consumer = keyed("unique-key --connect-patience 0ms");
pub const ATOMIC_INCREMENT: Consumer = account("atomic-increment");
pub const VERSION_CHECK: Consumer = account("version-check");
pub const OPTIMISTIC_LOCK: Consumer = account("optimistic-lock");
pub const FOR_UPDATE: Consumer = account("for-update");
pub const WAITS_FOR_OPENING: Consumer = opening("waits-for-opening");
/// These two are right only because Kafka orders a partition.
pub const KEYED_READ_AND_WRITE: Consumer = plain("read-and-write").needing(Needs::KeyedAccount);
pub const KEYED_DROPS_EARLY: Consumer = plain("drops-early").needing(Needs::KeyedOpening);

impl DeepBug {
    /// With no `effects`.
    pub const fn found(mut self) -> Self {
        self.consumer = self.consumer.found();
        self
    }

    /// With `effects`.
    pub const fn declared(mut self) -> Self {
        self.consumer = self.consumer.declared();
        self
    }

    /// Its search, with no hint but that `Reorder` is asked for.
    pub fn experiment(self, broker: BrokerKind) -> Experiment {
        let experiment = searching(self.consumer, broker).set("timeouts.scenario", SHORT_TIMEOUT);
        match self.faults {
            [Reorder] => experiment.only(self.faults),
            _ => experiment,
        }
    }

    /// With only its own kind of fault, and with pairs of that if it takes two.
    fn narrowly(self, broker: BrokerKind) -> Experiment {
        let experiment = self.experiment(broker).only(&self.faults[..1]);
        match self.faults {
            [_] => experiment,
            _ => experiment.set("search", serde_json::json!({})),
        }
    }

    /// The first scenario that shows it.
    pub fn shown(self, run: &Run) -> Result<&ScenarioStatus> {
        run.violated()?;
        let shows = |one: &&ScenarioStatus| {
            one.faults == self.faults
                && self
                    .outcomes
                    .iter()
                    .any(|known| one.outcome == Some(*known))
        };
        let found = run.violations().find(shows);
        let found = found
            .with_context(|| format!("no violation by {:?} is {:?}", self.faults, self.outcomes))?;
        // Where the outcome depends on the broker, so does the cause.
        if found.outcome == self.outcomes.first().copied() || !self.outcomes.contains(&Stuck) {
            let mut alike = run.violations().filter(shows);
            ensure!(
                alike.any(|one| one.cause == Some(self.cause)),
                "its cause is {:?}, not {}",
                found.cause,
                self.cause
            );
        }
        Ok(found)
    }
}

/// A consumer's experiment with no `faults`.
pub fn searching(consumer: Consumer, broker: BrokerKind) -> Experiment {
    consumer.experiment(broker).by_default()
}

/// Checks that the search finds the bug, and that the entry which it gives reproduces it each time.
pub async fn uncovers(host: &impl Host, bug: DeepBug, broker: BrokerKind) -> Result<()> {
    reproduces(host, bug, bug.experiment(broker), 10).await
}

/// The same with only the bug's kinds of fault, and one replay.
pub async fn betrays(host: &impl Host, bug: DeepBug, broker: BrokerKind) -> Result<()> {
    reproduces(host, bug, bug.narrowly(broker), 1).await
}

/// Checks that only the bug's kinds of fault show it.
pub async fn reveals(host: &impl Host, bug: DeepBug, broker: BrokerKind) -> Result<()> {
    let run = host.run(&bug.narrowly(broker)).await?;
    bug.shown(&run).map(drop)
}

async fn reproduces(
    host: &impl Host,
    bug: DeepBug,
    experiment: Experiment,
    times: usize,
) -> Result<()> {
    let run = host.run(&experiment).await?;
    bug.shown(&run)?;
    let entry = run.violated()?;
    let original = run.scenario(entry["scenario"].as_str().unwrap_or_default())?;
    // A kind that leaves the consumer stuck is played only once in a run.
    let (runs, each) = if original.outcome == Some(Stuck) {
        (times, 1)
    } else {
        (1, times)
    };
    for _ in 0..runs {
        let replay = host
            .run(&experiment.clone().hits(entry.clone(), each))
            .await?;
        let same = (replay.violations())
            .filter(|again| (again.outcome, &again.faults) == (original.outcome, &original.faults));
        let same = same.count();
        ensure!(
            same == each,
            "{entry} reproduced its violation {same} times out of {each}"
        );
    }
    Ok(())
}

/// Checks that the search passes a right consumer, with every kind of story and with pairs.
pub async fn survives(host: &impl Host, consumer: Consumer, broker: BrokerKind) -> Result<()> {
    searched_clean(&host.run(&searching(consumer, broker)).await?)
}

pub(super) fn searched_clean(run: &Run) -> Result<()> {
    run.verified()?;
    let scenarios = &run.status.scenarios;
    for kind in [
        FaultKind::Replay,
        FaultKind::Race,
        FaultKind::Burst,
        FaultKind::DatabaseOutage,
    ] {
        ensure!(
            scenarios.iter().any(|one| one.fault == kind),
            "the search played no {kind}"
        );
    }
    ensure!(
        scenarios.iter().any(|one| one.hits == 2),
        "no two faults struck"
    );
    println!("{:?}", run.status.coverage);
    Ok(())
}

/// Checks that these kinds of story pass a right consumer, with no warning.
pub async fn keeps_its_state(
    host: &impl Host,
    consumer: Consumer,
    kinds: &[FaultKind],
    broker: BrokerKind,
) -> Result<()> {
    let run = host.run(&consumer.experiment(broker).only(kinds)).await?;
    run.verified()?;
    for kind in kinds {
        ensure!(
            run.status.scenarios.iter().any(|one| one.fault == *kind),
            "it played no {kind}"
        );
    }
    run.unwarned()
}

/// Checks that no scenario does to a partition what Kafka could not.
pub async fn relies_on_order(host: &impl Host, consumer: Consumer) -> Result<()> {
    let experiment = consumer
        .experiment(BrokerKind::Kafka)
        .only(&[Race, Reorder, Replay]);
    let run = host.run(&experiment).await?;
    run.verified()?;
    let plays = |kind| run.status.scenarios.iter().any(|one| one.fault == kind);
    ensure!(
        plays(Race) && !plays(Reorder),
        "it should play Race and no Reorder"
    );
    ensure!(
        run.said().contains("Reorder was not played"),
        "it does not say why: {}",
        run.said()
    );
    Ok(())
}
