//! What finding the effects adds to a scenario, and what a large database does.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::BrokerKind::Nats;
use collider_e2e::catalogue::lost_ack;
use collider_e2e::{Experiment, Form, Local};
use collider_history::Event;

use crate::table::{Table, Target, median};

const REPEATS: usize = 5;
const LOST_ACKS: usize = 50;

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        let sweep = Experiment::reference(Nats, "inbox-row");
        let lost_acks = sweep.clone().hits(lost_ack(), LOST_ACKS);
        for (what, queried) in [
            ("A scenario of the sweep", &sweep),
            ("A lost ack", &lost_acks),
        ] {
            let (found, queried) = in_turn(local, &queried.clone().no_effects(), queried).await?;
            let measure = format!("{what}, with found effects");
            table.as_long(&measure, found, ("one query", queried), Target::AtMost(1.2));
        }

        let sized = |tables, rows| {
            let experiment = lost_acks.clone().no_effects();
            experiment.set("database.initSql", schema(tables, rows))
        };
        let (large, small) = in_turn(local, &sized(500, 1_000_000), &sized(5, 1000)).await?;
        let measure = "A lost ack, with 500 tables and a million rows";
        table.as_long(measure, large, ("5 tables", small), Target::AtMost(1.0));
        Ok(())
    })
    .await
}

/// Half of the rows are in `payments`, which the consumer writes. It also writes `processed`.
fn schema(tables: u32, rows: u32) -> String {
    let (others, half) = (tables - 2, rows / 2);
    let each = half.div_ceil(others);
    let mut sql = format!(
        "create table processed (id text primary key);
        create table payments (order_id text, cents int);
        insert into payments select 'order-' || n, n from generate_series(1, {half}) n;\n"
    );
    for table in 0..others {
        sql += &format!(
            "create table archive_{table} (id int primary key, note text);
            insert into archive_{table} select n, 'note' from generate_series(1, {each}) n;\n"
        );
    }
    sql + "analyze;"
}

/// The median time for a scenario of each.
async fn in_turn(
    local: &Local,
    one: &Experiment,
    other: &Experiment,
) -> Result<(Duration, Duration)> {
    let (mut ones, mut others) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        ones.push(per_scenario(local, one).await?);
        others.push(per_scenario(local, other).await?);
    }
    Ok((median(ones), median(others)))
}

/// It includes the time between scenarios and the final count, which `durationMs` leaves out.
async fn per_scenario(local: &Local, experiment: &Experiment) -> Result<Duration> {
    let ended = local.invoke(experiment).ended().await?;
    let run = ended.run()?;
    run.verified()?;
    let history = ended.history()?;
    let time_of = |wanted: fn(&Event) -> bool| {
        let entry = history.entries.iter().find(|entry| wanted(&entry.event));
        let entry = entry.context("the history is not whole")?;
        anyhow::Ok(Duration::from_micros(entry.at_us))
    };
    let began = time_of(|event| matches!(event, Event::ScenarioStarted(_)))?;
    let finished = time_of(|event| matches!(event, Event::Finished))?;
    Ok((finished - began) / u32::try_from(run.status.scenarios.len())?)
}
