//! Consumers whose child processes are killed, and one that only seems to have a child at work.

use anyhow::{Result, ensure};
use collider_api::{BrokerKind::RabbitMq, Cause::ChildIgnored, FaultKind::KillChild, Verdict};
use serde_json::json;

use super::example;
use crate::{Experiment, Host};

/// `KillChild` on `children.py`, which these words run with the libraries of the pika consumer.
pub fn with_children(python: &[String], args: &str) -> Experiment {
    let script = ["-c".into(), include_str!("children.py").into()];
    let schema = "create table payments (order_id text primary key, cents int)";
    Experiment::reference(RabbitMq, args)
        .no_effects()
        .alone()
        .only(&[KillChild])
        .set("consumer.image", "dev.test/consumer-pika:dev")
        .set("consumer.command", [python, &script].concat())
        .set("database.initSql", schema)
        .set("timeouts.scenario", "8s")
}

/// Checks that the death of a child tells the wrong form of a `shape` from the fixed one.
pub async fn kills_the_child(host: &impl Host, python: &[String], shape: &str) -> Result<()> {
    let form = |form| with_children(python, &format!("{shape} {form}"));
    let run = host.run(&form("wrong")).await?;
    run.ended(Verdict::Violated, "Lost")?;
    run.caused_by(ChildIgnored)?;
    let violated = Vec::from_iter(run.violations().map(|one| &one.name[..]));
    ensure!(violated == ["kill-child-before-insert-payments"]);
    let run = host.run(&form("fixed")).await?;
    run.verified()?;
    let deliveries = Vec::from_iter(run.status.scenarios.iter().map(|one| one.deliveries));
    ensure!(deliveries == [2, 2], "deliveries: {deliveries:?}");
    Ok(())
}

/// Checks that neither a wrapper, a thread nor an idle child makes a step a child's.
pub async fn finds_no_child(host: &impl Host, python: &[String]) -> Result<()> {
    let shell = ["sh", "-c", r#""$@"; exit"#, "sh"].map(String::from);
    let experiment = with_children(&[&shell, python].concat(), "bystander wrong");
    let run = host.run(&experiment).await?;
    run.inconclusive("PointNotFound", "none of the consumer's steps")
}

/// Checks that Celery loses the task of a killed worker process, unless it is told to hand that back.
pub async fn celery_loses_a_worker(host: &impl Host, form: &str) -> Result<()> {
    let experiment = example("celery/experiment", form)?
        .alone()
        .set("timeouts.scenario", "15s")
        .hits(json!({"kind": KillChild, "at": "BeforeStore"}), 1);
    let run = host.run(&experiment).await?;
    match form {
        "fixed" => run.verified(),
        _ => run
            .ended(Verdict::Violated, "Lost")
            .and(run.caused_by(ChildIgnored)),
    }
}
