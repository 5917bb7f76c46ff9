//! The whole default run, from the command to its exit, and what slow habits add to it.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, Nats};
use collider_e2e::catalogue::Case;
use collider_e2e::{Experiment, Form, Local, Run};
use serde_json::json;

use crate::runs;
use crate::sweep::profile;
use crate::table::{Table, Target, time};
use crate::window;

pub const LIMIT: Duration = Duration::from_secs(900);

pub async fn measure(table: &mut Table) -> Result<()> {
    let timed = window::baseline().await?;
    Local::scope(Form::Command, async |local| {
        whole_runs(table, local, timed).await?;
        habits(table, local).await
    })
    .await
}

/// A run that must pass, and its time from the command's start to its exit.
pub async fn whole_run(local: &Local, experiment: &Experiment) -> Result<(Duration, Run)> {
    let running = local.invoke(experiment).start().await?;
    let ended = running.ended_within(LIMIT).await?;
    let run = ended.run()?;
    run.verified()?;
    eprintln!("{}: {}", time(ended.took()), profile(&run));
    Ok((ended.took(), run))
}

fn python(lookups: u32) -> Result<Experiment> {
    let env = json!([{"name": "LOOKUPS", "value": lookups.to_string()}]);
    let experiment = Case::named("price-lookups")?.experiment()?;
    Ok((experiment.set("consumer.env", env).without("timeouts")).by_default())
}

fn rust(broker: BrokerKind, args: &str) -> Experiment {
    runs::experiment(broker, args).no_effects().by_default()
}

async fn whole_runs(table: &mut Table, local: &Local, timed: Duration) -> Result<()> {
    let all = BrokerKind::ALL.map(|broker| {
        let tries = if broker == Nats { 1.0 } else { 2.0 };
        (
            format!("Rust on {broker}"),
            rust(broker, "idempotent"),
            tries,
        )
    });
    let mut on_nats = None;
    for (name, experiment, tries) in
        all.into_iter()
            .chain([("Python on NATS".into(), python(0)?, 2.0)])
    {
        let (took, run) = whole_run(local, &experiment).await?;
        let left = run.status.coverage.map(|coverage| coverage.left);
        ensure!(left == Some(0), "{name} has {left:?} left to search");
        let measure = format!(
            "The default run's {} scenarios, {name}",
            run.status.played()
        );
        table.as_long(
            &measure,
            took,
            ("one timed try", timed),
            Target::AtMost(tries),
        );
        if let Some(nats) = on_nats.filter(|_| name.ends_with("Redis") || name.ends_with("HTTP")) {
            table.as_long(&measure, took, ("Rust on NATS", nats), Target::AtMost(2.0));
        }
        on_nats = on_nats.or(name.ends_with("NATS").then_some(took));
    }
    Ok(())
}

/// The commit timer is librdkafka's, which Python's usual client wraps.
async fn habits(table: &mut Table, local: &Local) -> Result<()> {
    let single = async |experiment: Experiment| {
        anyhow::Ok(
            whole_run(local, &experiment.set("search.faults", 1))
                .await?
                .0,
        )
    };
    let plain = single(python(0)?).await?;
    let slow_start = json!(["sh", "-c", "sleep 4; exec consumer-shop price-lookups"]);
    for (habit, experiment, most) in [
        (
            "a start of 4 s",
            python(0)?.set("consumer.command", slow_start),
            2.0,
        ),
        ("60 lookups", python(60)?, 3.0),
        (
            "Kafka's default commit timer",
            rust(Kafka, "idempotent --stock-timers --commit timed"),
            5.0,
        ),
    ] {
        let measure = format!("All single faults, with {habit}");
        let took = single(experiment).await?;
        table.as_long(
            &measure,
            took,
            ("Python on NATS", plain),
            Target::AtMost(most),
        );
    }
    Ok(())
}
