//! Queries and consumers that never stop.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::Verdict;
use serde_json::json;

use super::{SOUND, scripted, small};
use crate::{Experiment, Metered, Run, Usage, has};

/// A quarter of the runner's limit.
const MEMORY_MIB: u64 = 128;
const RUN_TIMEOUT: Duration = Duration::from_secs(40);
/// For the run to start, and for its verdict to arrive.
const SLACK: Duration = Duration::from_secs(20);

fn counting(query: &str) -> Experiment {
    small(SOUND).set("effects", json!([{"name": "odd", "query": query}]))
}

/// Checks that an effect query is refused, with its cause.
pub async fn refused(host: &impl Metered, query: &str, cause: &str) -> Result<()> {
    let experiment = counting(query).set("timeouts.scenario", "5s");
    let run = bounded(host, experiment).await?;
    run.inconclusive("EffectQueryFailed", "effects[0].query")?;
    run.inconclusive("EffectQueryFailed", cause)
}

/// Checks that the run ends by itself, in time and in little memory.
async fn bounded(host: &impl Metered, experiment: Experiment) -> Result<Run> {
    let experiment = experiment.set("timeouts.run", format!("{}s", RUN_TIMEOUT.as_secs()));
    let (run, Usage { peak_mib, took }) = host.metered(&experiment, RUN_TIMEOUT + SLACK).await?;
    println!("{peak_mib} MiB, {took:.1?}: {}", run.message());
    ensure!(peak_mib < MEMORY_MIB, "the run took {peak_mib} MiB");
    ensure!(took < RUN_TIMEOUT + SLACK, "the run took {took:?}");
    Ok(run)
}

/// Checks that `timeouts.run` ends a query.
pub async fn outlasts_the_run(host: &impl Metered) -> Result<()> {
    let experiment = counting("select 1 from pg_sleep(3600)").set("timeouts.scenario", "1h");
    let run = bounded(host, experiment).await?;
    run.inconclusive("DeadlineExceeded", "timeouts.run")
}

/// Checks that a flood of output harms neither the verdict nor the status.
pub async fn log_flood(host: &impl Metered) -> Result<()> {
    let script = "yes $(printf %01000d 0) | head -c 150M; head -c 5M /dev/zero | tr '\\0' x; echo";
    let experiment = small("").set("consumer.command", scripted(script));
    let run = bounded(host, experiment).await?;
    run.verified()?;
    let size = serde_json::to_vec(&run.status)?.len();
    ensure!(size < 32 << 10, "the status has {size} bytes");
    Ok(())
}

/// Checks that a flood of frames is not held against the consumer.
pub async fn relay_flood(host: &impl Metered) -> Result<()> {
    let script = r#"exec 3<>/dev/tcp/$BROKER_HOST/$BROKER_PORT
printf 'CONNECT {"verbose":false}\r\n' >&3
noise() { yes $'PUB noise 5\r\nhello\r'; }
{
  noise | head -n 200000 >&3
  printf 'PING\r\n' >&3
  grep -q PONG <&3 && echo the broker has had 100000 frames
  noise >&3
} &"#;
    let experiment = small("").set("consumer.command", scripted(script)).hits(
        json!({"kind": "DuplicatePublish", "at": "BeforeAck", "duration": "15s"}),
        1,
    );
    let run = bounded(host, experiment).await?;
    ensure!(
        run.status.verdict != Some(Verdict::Violated),
        "noise is no violation"
    );
    has(&run.status.logs.join("\n"), &["the broker has had"])?;
    let struck = run.scenario("duplicate-publish-before-ack")?;
    ensure!(
        struck.hits == 1 && struck.deliveries >= 2,
        "the fault did not strike"
    );
    Ok(())
}
