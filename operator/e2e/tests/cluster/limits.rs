//! Odd queries, the longest name, and consumers and queries that never stop.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace, Process, Progress, Run};
use collider_resources::{Verdict, limits};
use serde_json::json;

use crate::subjects::*;

/// A quarter of the runner's limit.
const MEMORY_MIB: u64 = 128;
const RUN_TIMEOUT: Duration = Duration::from_secs(40);
/// For the runner's pod to start, and for the verdict to reach the experiment.
const SLACK: Duration = Duration::from_secs(20);

fn counting(query: &str) -> Experiment {
    small(SOUND).set("effects", json!([{"name": "odd", "query": query}]))
}

async fn odd_but_valid(namespace: &Namespace) -> Result<()> {
    let rows = "from payments where order_id = '$(UUID)'";
    let effects = json!([
        {"name": "null", "query": format!("select sum(cents) {rows}")},
        {"name": "no-row", "query": format!("select count(*) {rows} group by order_id")},
        {"name": "pasted", "query": format!("select count(*)\r\n{rows};\r\n")},
    ]);
    let name = format!("{}.{}", "a".repeat(39), "b".repeat(limits::NAME - 40));
    let experiment = small(FAULTY).set("effects", effects);
    let longer = Progress::start_as(namespace, &experiment, &format!("{name}b")).await;
    let refusal = longer.err().map(|error| error.to_string());
    ensure!(refusal.is_some_and(|text| text.contains("metadata.name must be at most")));

    let longest = Progress::start_as(namespace, &experiment, &name).await?;
    let (run, _) = longest.finished(1).await?;
    duplicated(&run)?;
    let effects = run.status.scenarios.iter().flat_map(|s| &s.effects);
    let counts: Vec<_> = effects.map(|e| (e.baseline, e.delta)).collect();
    ensure!(
        counts == [(500.0, 1000.0), (1.0, 2.0), (1.0, 2.0)],
        "{counts:?}"
    );
    namespace.history(&run).await?;
    longest.keeps_only_results().await
}

async fn refused(namespace: &Namespace, query: &str, cause: &str) -> Result<()> {
    let experiment = counting(query).set("timeouts.scenario", "5s");
    let run = bounded(namespace, experiment).await?;
    run.inconclusive("EffectQueryFailed", "effects[0].query")?;
    run.inconclusive("EffectQueryFailed", cause)
}

/// Checks that the runner itself ends the run, in time and in little memory.
async fn bounded(namespace: &Namespace, experiment: Experiment) -> Result<Run> {
    let experiment = experiment.set("timeouts.run", format!("{}s", RUN_TIMEOUT.as_secs()));
    let began = Instant::now();
    let payments = Progress::start(namespace, &experiment).await?;
    let runner = Process::of(&namespace.pod("runner").await?, "runner").await?;
    let mut peak = 0;
    let mut samples = tokio::time::interval(Duration::from_millis(100));
    while let Ok(mib) = runner.peak_mib() {
        peak = mib;
        ensure!(began.elapsed() < RUN_TIMEOUT + SLACK, "the runner goes on");
        samples.tick().await;
    }
    let (run, _) = payments.finished(1).await?;
    let took = began.elapsed();
    println!("{peak} MiB, {took:.1?}: {}", run.message());
    ensure!(peak < MEMORY_MIB, "the runner took {peak} MiB");
    ensure!(took < RUN_TIMEOUT + SLACK, "the run took {took:?}");
    namespace.history(&run).await?;
    Ok(run)
}

async fn outlasts_the_run(namespace: &Namespace) -> Result<()> {
    let experiment = counting("select 1 from pg_sleep(3600)").set("timeouts.scenario", "1h");
    let run = bounded(namespace, experiment).await?;
    run.inconclusive("DeadlineExceeded", "timeouts.run")
}

async fn log_flood(namespace: &Namespace) -> Result<()> {
    let script = "yes $(printf %01000d 0) | head -c 150M; head -c 5M /dev/zero | tr '\\0' x; echo";
    let experiment = small("").set("consumer.command", scripted(script));
    let run = bounded(namespace, experiment).await?;
    run.verified()?;
    let size = serde_json::to_vec(&run.status)?.len();
    ensure!(size < 32 << 10, "the status has {size} bytes");
    Ok(())
}

async fn relay_flood(namespace: &Namespace) -> Result<()> {
    let script = r#"exec 3<>/dev/tcp/$BROKER_HOST/$BROKER_PORT
printf 'CONNECT {"verbose":false}\r\n' >&3
yes $'PUB noise 5\r\nhello\r' >&3 &"#;
    let experiment = small("").set("consumer.command", scripted(script)).hits(
        json!({"kind": "DuplicatePublish", "at": "BeforeAck", "duration": "15s"}),
        1,
    );
    let run = bounded(namespace, experiment).await?;
    ensure!(
        run.status.verdict != Some(Verdict::Violated),
        "noise is no violation"
    );
    Ok(())
}

cases! {
    null_and_no_row_count_as_zero_under_the_longest_name => odd_but_valid();
    a_query_that_returns_text => refused("select 'paid'", "the text \"paid\"");
    a_query_that_returns_rows_without_end => refused(
        "select generate_series(1, 1000000000000)",
        "several rows"
    );
    a_query_that_never_returns => refused("select 1 from pg_sleep(3600)", "timeout");
}

mod full {
    use super::*;

    cases! {
        a_query_that_would_outlast_the_run => outlasts_the_run();
        a_consumer_that_floods_its_log => log_flood();
        a_consumer_that_floods_the_relay => relay_flood();
    }
}
