//! What makes a local sweep slow: losses, Kafka's timers, and a handler that takes its time.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{Kafka, Nats};
use collider_api::{Timeouts, Verdict};
use collider_e2e::catalogue::{example, verdicts};
use collider_e2e::{Experiment, Form, Local, Run};
use serde_json::json;

use crate::local::timed;
use crate::runs::experiment;
use crate::table::{Table, Target};

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        losses(table, local).await?;
        librdkafka(table, local).await?;
        java(table, local).await?;
        shards(table, local, "idempotent").await?;
        shards(table, local, "idempotent --lookups 20").await
    })
    .await
}

async fn passing(local: &Local, experiment: &Experiment) -> Result<(Duration, Run)> {
    let (took, run) = timed(local, experiment).await?;
    run.verified()?;
    Ok((took, run))
}

/// The two have the same steps.
async fn losses(table: &mut Table, local: &Local) -> Result<()> {
    let of = |behaviour| {
        experiment(Nats, &format!("{behaviour} --lookups 5"))
            .schema_with("create unique index on payments (order_id)")
    };
    let (right, _) = passing(local, &of("unique-key")).await?;
    let (wrong, run) = timed(local, &of("swallow-errors")).await?;
    run.ended(Verdict::Violated, "Lost")?;
    let measure = format!("A sweep with {} losses", run.violations().count());
    let baseline = (
        "a right one and one timeout",
        right + Timeouts::default().scenario(),
    );
    table.as_long(&measure, wrong, baseline, Target::AtMost(1.0));
    Ok(())
}

async fn librdkafka(table: &mut Table, local: &Local) -> Result<()> {
    let (nats, _) = passing(local, &experiment(Nats, "idempotent")).await?;
    for (flags, what) in [
        ("", "commits by hand"),
        (" --commit timed", "commits on a timer"),
    ] {
        let stock = experiment(Kafka, &format!("idempotent --stock-timers{flags}"));
        let (kafka, _) = passing(local, &stock).await?;
        let measure = format!("A sweep on librdkafka's defaults, {what}");
        table.as_long(&measure, kafka, ("on NATS", nats), Target::AtMost(3.0));
    }
    Ok(())
}

/// That consumer cannot read NATS, so it is compared with itself.
async fn java(table: &mut Table, local: &Local) -> Result<()> {
    let beating = async |interval: &str| {
        let settings = [
            ("SPRING_KAFKA_LISTENER_CONCURRENCY", "1"),
            ("SPRING_KAFKA_CONSUMER_HEARTBEATINTERVAL", interval),
        ];
        let mut spring = example("spring/experiment", "fixed")?;
        for (name, value) in settings {
            spring = spring.push("consumer.env", json!({"name": name, "value": value}));
        }
        anyhow::Ok(passing(local, &spring).await?.0)
    };
    let (stock, tuned) = (beating("3s").await?, beating("100ms").await?);
    let baseline = ("with a heartbeat of 100 ms", tuned);
    table.as_long(
        "A sweep on Java's defaults",
        stock,
        baseline,
        Target::AtMost(3.0),
    );
    Ok(())
}

async fn shards(table: &mut Table, local: &Local, args: &str) -> Result<()> {
    let slow = experiment(Nats, &format!("{args} --work 1s"));
    let (one, alone) = passing(local, &slow).await?;
    let (four, shared) = passing(local, &slow.set("parallelism", 4)).await?;
    ensure!(
        verdicts(&shared) == verdicts(&alone),
        "the shards have played other scenarios"
    );
    let played = alone.status.played();
    let measure = format!("Four shards on {played} scenarios, with a handler that takes 1 s");
    table.faster(&measure, four, ("one", one), Target::AtLeast(3.0));
    Ok(())
}
