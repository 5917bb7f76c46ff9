//! The consumers on real frameworks, swept as their example experiments describe them.

use anyhow::{Context, Result, ensure};
use collider_api::Cause::{self, *};
use collider_api::FaultKind::{self, Crash, DatabaseDisconnect, Disconnect};
use collider_api::Outcome::{self, Duplicated, Lost};
use serde_json::{Value, json};

use super::{search::searched_clean, swept_clean};
use crate::{Experiment, Host};

/// An experiment in `consumers/`, the fault that exposes its wrong form, what then becomes of the
/// message, and why.
#[derive(Clone, Copy)]
pub struct Framework(&'static str, FaultKind, Outcome, Cause);

pub const SPRING_TRANSACTIONS: Framework = Framework(
    "spring/transactions",
    Crash,
    Duplicated,
    OffsetOutsideTransaction,
);
pub const CELERY: Framework = Framework("celery/experiment", Crash, Lost, AckedEarly);
pub const SPRING: Framework = Framework("spring/experiment", Crash, Duplicated, MarkAfterEffect);
pub const GO: Framework = Framework("go/experiment", Disconnect, Duplicated, GuardIgnored);
pub const GO_OUTBOX: Framework = Framework("go/outbox", Crash, Lost, SkippedAfterCommit);
pub const NODE: Framework = Framework("node/experiment", DatabaseDisconnect, Lost, ErrorIgnored);
pub const NODE_CHARGE: Framework = Framework("node/charge", Crash, Duplicated, NewKey);

pub const BOTO3: Framework = Framework("boto3/experiment", Disconnect, Duplicated, GuardIgnored);
pub const GO_SQS: Framework = Framework("go/sqs", Disconnect, Duplicated, GuardIgnored);
pub const NODE_SQS: Framework = Framework("node/sqs", DatabaseDisconnect, Lost, ErrorIgnored);
pub const SPRING_MYSQL: Framework = Framework("spring/mysql", Crash, Duplicated, MarkAfterEffect);
pub const CELERY_REDIS: Framework = Framework("celery/redis", Crash, Lost, AckedEarly);
pub const BULLMQ: Framework = Framework("node/bullmq", Crash, Duplicated, RepeatedWrite);
pub const NODE_STRIPE: Framework = Framework("node/stripe", Disconnect, Duplicated, RepeatedWrite);
pub const FLASK: Framework = Framework(
    "flask/experiment",
    FaultKind::Overlap,
    Duplicated,
    CheckRace,
);

/// The `form` of a framework's example: `wrong` or `fixed`.
pub fn example(path: &str, form: &str) -> Result<Experiment> {
    let experiment = Experiment::load(&format!("consumers/{path}.yaml"))?;
    let args = experiment.document()["spec"]["consumer"]["args"].as_array();
    let mut args: Vec<Value> = args.context("the example has no args")?.clone();
    let chosen = args
        .iter_mut()
        .find(|arg| *arg == "wrong" || *arg == "fixed");
    *chosen.context("the example's args choose no form")? = form.into();
    Ok(experiment.set("consumer.args", args).restricted())
}

/// Checks that the sweep finds the bug of the wrong form.
pub async fn wrong(host: &impl Host, framework: Framework) -> Result<()> {
    exposed(host, example(framework.0, "wrong")?, framework).await
}

/// Checks that the one kind of fault that matters tells the wrong form from the fixed one.
pub async fn told_apart(host: &impl Host, framework: Framework) -> Result<()> {
    let Framework(path, fault, ..) = framework;
    exposed(host, example(path, "wrong")?.only(&[fault]), framework).await?;
    let fixed = example(path, "fixed")?.only(&[fault]);
    host.run(&fixed).await?.verified()
}

async fn exposed(
    host: &impl Host,
    mut experiment: Experiment,
    Framework(_, fault, outcome, cause): Framework,
) -> Result<()> {
    if outcome == Lost {
        // A loss is known only once this has passed.
        experiment = experiment.set("timeouts.scenario", "15s");
    }
    let run = host.run(&experiment).await?;
    run.violated()?;
    let found = run.violations().any(|found| {
        (found.fault, found.outcome, found.cause) == (fault, Some(outcome), Some(cause))
    });
    ensure!(found, "{fault} should end {outcome} by {cause}");
    Ok(())
}

/// Checks that a retry which is published after the ack is seen through in its own scenario.
pub async fn retries_after_its_ack(host: &impl Host) -> Result<()> {
    let lost_reply = json!({"kind": "DatabaseDisconnect", "at": "AfterStore"});
    let experiment = example(CELERY.0, "wrong")?.alone();
    host.run(&experiment.hits(lost_reply, 20)).await?.verified()
}

/// Checks that the sweep passes the fixed form.
pub async fn fixed(host: &impl Host, Framework(path, ..): Framework) -> Result<()> {
    swept_clean(&host.run(&example(path, "fixed")?).await?)
}

/// Checks that the search passes it too.
pub async fn fixed_survives(host: &impl Host, Framework(path, ..): Framework) -> Result<()> {
    let experiment = example(path, "fixed")?.by_default();
    searched_clean(&host.run(&experiment).await?)
}

#[test]
fn the_examples_are_valid() -> Result<()> {
    for Framework(path, ..) in [
        CELERY,
        SPRING,
        SPRING_TRANSACTIONS,
        GO,
        GO_OUTBOX,
        NODE,
        NODE_CHARGE,
        BOTO3,
        GO_SQS,
        NODE_SQS,
        SPRING_MYSQL,
        CELERY_REDIS,
        BULLMQ,
        NODE_STRIPE,
        FLASK,
    ] {
        example(path, "fixed")?.validate()?;
    }
    Ok(())
}
