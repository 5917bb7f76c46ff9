//! Whether Collider's own work grows in step with what a consumer writes.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_e2e::catalogue::lost_ack;
use collider_e2e::{Experiment, Form, Local};

use crate::default::whole_run;
use crate::table::{Table, Target, median};

const REPEATS: usize = 3;
const TARGET: Target = Target::AtMost(12.0);

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        let [few, many] = [cost(local, 300, 5).await?, cost(local, 3000, 5).await?];
        table.as_long(
            "CPU for a run with 3,000 rows in each message",
            many.0,
            ("300 rows", few.0),
            TARGET,
        );
        table.as_long("CPU for its `--html`", many.1, ("300 rows", few.1), TARGET);
        let [short, long] = [cost(local, 300, 6).await?, cost(local, 300, 60).await?];
        table.as_long(
            "CPU for the `--html` of 60 scenarios",
            long.1,
            ("6 scenarios", short.1),
            TARGET,
        );
        default_runs(table, local).await
    })
    .await
}

async fn default_runs(table: &mut Table, local: &Local) -> Result<()> {
    let looping =
        |turns| Experiment::reference(Nats, &format!("inbox-row --lookups {turns}")).no_effects();
    for (what, large, small) in [
        ("1,000 statements in a loop", looping(1000), looping(100)),
        ("10,000 rows in each message", adding(10_000), adding(1000)),
    ] {
        let (small, _) = whole_run(local, &small.by_default()).await?;
        let (large, _) = whole_run(local, &large.by_default()).await?;
        let measure = format!("The default run, with {what}");
        table.as_long(
            &measure,
            large,
            ("a tenth as many", small),
            Target::AtMost(10.0),
        );
    }
    Ok(())
}

/// A trigger adds the rows.
fn adding(rows: u32) -> Experiment {
    let sql = format!(
        "create table lines (id bigserial primary key, order_id text, line int, cents int, at timestamptz default now());
        create function add_lines() returns trigger language plpgsql as $$ begin
            insert into lines (order_id, line, cents) select new.order_id, n, n % 7 from generate_series(1, {rows}) n;
            return new;
        end $$;
        create trigger add_lines after insert on payments for each row execute function add_lines();"
    );
    let experiment = Experiment::reference(Nats, "inbox-row").no_effects();
    experiment.schema_with(&sql)
}

/// The median CPU time of a run, and that of its page.
async fn cost(local: &Local, rows: u32, scenarios: usize) -> Result<(Duration, Duration)> {
    let experiment = adding(rows).hits(lost_ack(), scenarios);
    let (mut runs, mut pages) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        let running = local.invoke(&experiment).start().await?;
        runs.push(running.process().cpu_at_its_end().await?);
        let ended = running.ended().await?;
        ended.run()?.verified()?;
        pages.push(page(&ended.saved()).await?);
    }
    Ok((median(runs), median(pages)))
}

/// The shell times it, since the kernel's own ticks are too coarse for a small page.
async fn page(saved: &Path) -> Result<Duration> {
    let script = r#"TIMEFORMAT='%3U %3S'; time collider report --html -f "$0" >/dev/null"#;
    let mut shell = tokio::process::Command::new("bash");
    let output = shell.args(["-c", script]).arg(saved).output().await?;
    let times = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "it made no page: {times}");
    let seconds: Result<f64, _> = times.split_whitespace().map(str::parse::<f64>).sum();
    Ok(Duration::from_secs_f64(seconds?))
}
