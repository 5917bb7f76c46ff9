//! Shapes of consumer from bug reports and real applications, which are easy to misjudge.

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::{Kafka, Nats, RabbitMq};
use collider_api::Verdict::{self, Violated};
use collider_api::{Cause, FaultKind};
use serde_json::{Value, json};

use super::subject::{keyed, plain};
use super::*;
use crate::{Experiment, Host, Run, has};

fn failed_store() -> Value {
    json!({"kind": "DatabaseDisconnect", "at": "BeforeStore"})
}

/// Checks that the one failed store is `Lost`.
async fn lost(host: &impl Host, experiment: Experiment, fault: Value) -> Result<Run> {
    let experiment = experiment
        .alone()
        .set("timeouts.scenario", SHORT_TIMEOUT)
        .hits(fault, 1);
    let run = host.run(&experiment).await?;
    run.ended(Violated, "Lost")?;
    ensure!(run.status.observed == Some(0.0), "the payment is there");
    Ok(run)
}

/// Checks that records with one key share a partition, as those of a real producer do.
pub async fn one_key_is_one_partition(host: &impl Host) -> Result<()> {
    let experiment = keyed("offset-per-key")
        .experiment(Kafka)
        .set("message.key", "account-7")
        .hits(lost_ack(), 4);
    let run = host.run(&experiment).await?;
    run.counted(4, 1, 1)?;
    run.verified()
}

/// Checks that it is a loss when only some fault-free messages take effect.
pub async fn lost_with_no_fault(host: &impl Host, declares: bool) -> Result<()> {
    let mut consumer = plain("offset-guard");
    consumer.declares = declares;
    let experiment = consumer.experiment(Kafka).hits(lost_ack(), 1);
    let run = host
        .run(&experiment.set("timeouts.scenario", SHORT_TIMEOUT))
        .await?;
    run.ended(Violated, "Lost")?;
    run.caused_by(Cause::LostWithNoFault)?;
    ensure!(
        run.status.scenarios.iter().all(|played| played.hits == 0),
        "it took a fault to show the loss"
    );
    Ok(())
}

/// Checks that a slow loop through a TTL queue is `Stuck`, with the error that repeats.
pub async fn retry_ring(host: &impl Host) -> Result<()> {
    let experiment = keyed("retry-ring --retry-delay 1s")
        .experiment(RabbitMq)
        .set("timeouts.scenario", SHORT_TIMEOUT)
        .hits(lost_ack(), 1);
    let run = host.run(&experiment).await?;
    run.ended(Violated, "Stuck")?;
    run.caused_by(Cause::DuplicateKeyRetried)?;
    has(run.message(), &["unique violation", "23505"])
}

/// Checks that a record which the next commit passes over is `Lost`.
pub async fn passed_over(host: &impl Host) -> Result<()> {
    let run = lost(host, keyed("no-seek").experiment(Kafka), failed_store()).await?;
    run.caused_by(Cause::AckedPast)?;
    ensure!(
        !run.message().contains("subscribe"),
        "it blames the subscription"
    );
    Ok(())
}

/// Checks that a message whose deliveries ran out, with nothing to record that, is `Lost`.
pub async fn deliveries_run_out(host: &impl Host) -> Result<()> {
    let mut fault = failed_store();
    fault["repeat"] = 5.into();
    let experiment = keyed("unique-key --max-deliver 5").experiment(Nats);
    let run = lost(host, experiment, fault).await?;
    run.caused_by(Cause::Discarded)?;
    run.counted(1, 1, 0)
}

/// Checks that the run's closing message, which makes this consumer catch up, excuses nothing.
pub async fn repaired_too_late(host: &impl Host, declares: bool) -> Result<()> {
    let mut consumer = keyed("catch-up-later");
    consumer.declares = declares;
    lost(host, consumer.experiment(Nats), failed_store())
        .await?
        .caused_by(Cause::ErrorIgnored)
}

/// Checks that an `Overlap` lasts for its `duration`, and so outlasts a long lease.
pub async fn outlasts_a_lease(host: &impl Host) -> Result<()> {
    let stall = json!({"kind": "Overlap", "at": "BeforeStore", "duration": "10s"});
    let experiment = plain("unfenced-lease --lease 8s").experiment(Kafka);
    let run = host.run(&experiment.hits(stall, 1)).await?;
    duplicated(&run)?;
    let took = run.scenario("overlap-before-store")?.duration_ms;
    ensure!(took >= 10_000, "the hold ended after {took} ms");
    run.caused_by(Cause::UnfencedLease)?;
    has(run.message(), &["Fence the write"])
}

/// Checks that a client which does not subscribe again is told so, though it also met a unique violation.
pub async fn deaf_after_an_overlap(host: &impl Host) -> Result<()> {
    let stall = json!({"kind": "Overlap", "scenario": "overlap-before-insert-payments"});
    let experiment = keyed("savepoint --never-resubscribe")
        .experiment(RabbitMq)
        .set("timeouts.scenario", SHORT_TIMEOUT)
        .hits(stall, 1);
    let run = host.run(&experiment).await?;
    run.ended(Violated, "Stuck")?;
    run.caused_by(Cause::NeverResubscribes)?;
    has(run.message(), &["subscribe again"])?;
    ensure!(
        !run.message().contains("unique violation"),
        "it blames an error that the consumer handled"
    );
    Ok(())
}

/// Checks that of two durables in one process, the wrong one is blamed, and that each replay does so again.
pub async fn two_durables(host: &impl Host) -> Result<()> {
    const REPLAYS: usize = 10;
    let experiment = plain("generated-ids --also at-least-once")
        .found()
        .experiment(Nats);
    let sweep = experiment.clone().only(&[FaultKind::Disconnect]);
    let sweep = host.run(&sweep).await?;
    sweep.scenario("disconnect-before-ack-in-reference-consumer")?;
    let replay = host
        .run(&experiment.hits(sweep.violated()?, REPLAYS))
        .await?;
    let times = replay.violations().count();
    ensure!(times == REPLAYS, "{times} replays of {REPLAYS} repeat it");
    for violation in sweep.violations().chain(replay.violations()) {
        has(&violation.name, &["-in-reference-consumer-also"])?;
        let off = violation.effects.iter().filter(|e| e.delta != e.baseline);
        let off: Vec<_> = off.map(|effect| effect.name.as_str()).collect();
        ensure!(off == ["payments"], "{} blames {off:?}", violation.name);
        let message = violation.message.as_ref().context("it has no message")?;
        has(message, &["INSERT INTO payments"])?;
    }
    Ok(())
}

/// Checks that the sweep passes two right durables in one process.
pub async fn two_right_durables(host: &impl Host) -> Result<()> {
    let consumer = keyed("generated-ids --also unique-key").found();
    passes(host, consumer, Nats).await
}

/// Checks that a replica which waits out a rebalance for a slow replacement is not `Stuck`.
pub async fn slow_to_start(host: &impl Host) -> Result<()> {
    let experiment = Experiment::reference(Kafka, "")
        .set("consumer.command", scripted("sleep 25"))
        .set("timeouts.scenario", "15s")
        .hits(json!({"kind": "Crash", "at": "BeforeAck"}), 1);
    let run = host.run(&experiment).await?;
    run.counted(1, 1, 1)?;
    run.verified()
}

/// A companion on `port` that runs a Python function `serve(link)` for each connection.
fn companion(name: &str, port: u16, serve: &str) -> Value {
    let script = format!(
        "import socketserver, time
{serve}
class Handler(socketserver.StreamRequestHandler):
    handle = serve
socketserver.ThreadingTCPServer(('', {port}), Handler).serve_forever()"
    );
    json!({
        "name": name,
        "image": "dev.test/consumer-pika:dev",
        "command": ["python", "-c", script],
        "ports": [port],
        "securityContext": Experiment::security_context(),
    })
}

/// Checks that a companion which stops answering is named, and the consumer not blamed.
pub async fn hung_companion(host: &impl Host) -> Result<()> {
    // It grants each claim as Redis would, and hangs on one that it has seen.
    let serve = r"seen = set()
def serve(link):
    claim = link.request.recv(4096)
    if claim and claim in seen:
        time.sleep(3600)
    seen.add(claim)
    link.wfile.write(b':1\r\n')";
    let experiment = small("redis-claim --redis-address claims:6379")
        .push("companions", companion("claims", 6379, serve))
        .set("timeouts.scenario", SHORT_TIMEOUT);
    let run = host.run(&experiment).await?;
    ensure!(
        run.status.verdict == Some(Verdict::Inconclusive),
        "expected Inconclusive"
    );
    has(run.message(), &["claims"])
}

/// Checks that a second mail to a companion is found.
pub async fn repeats_to_a_companion(host: &impl Host) -> Result<()> {
    let serve = r"def serve(link):
    link.wfile.write(b'220 ready\r\n')
    in_data = False
    for line in link.rfile:
        if in_data and line != b'.\r\n':
            continue
        in_data = line == b'DATA\r\n'
        code = b'354' if in_data else b'221' if line == b'QUIT\r\n' else b'250'
        link.wfile.write(code + b' ok\r\n')";
    let experiment = small("mail-before-guard --smtp-address mailer:2525")
        .schema_with(UNIQUE_PAYMENTS)
        .push("companions", companion("mailer", 2525, serve));
    let run = host.run(&experiment).await?;
    run.ended(Violated, "Duplicated")?;
    has(run.message(), &["mailer"])
}
