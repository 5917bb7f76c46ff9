//! The whole matrix and the repetitions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Nats};
use collider_api::Mode::*;
use collider_api::Verdict;
use collider_e2e::catalogue::*;
use collider_e2e::{Host, Local, every_behaviour, on_each_broker};

use crate::clients::compressed_retry;
use crate::collision::without_fast_forward;

async fn replays(local: &Local, bug: Bug, broker: BrokerKind) -> Result<()> {
    let sweep = local.run(&bug.experiment(broker)).await?;
    let entry = sweep.violated()?;
    let original = sweep.scenario(entry["scenario"].as_str().unwrap_or_default())?;
    let replay = local
        .run(&bug.experiment(broker).hits(entry.clone(), 10))
        .await?;
    let same = replay
        .violations()
        .filter(|again| again.outcome == original.outcome)
        .count();
    ensure!(
        same == 10,
        "{entry} reproduced its violation {same} times out of 10"
    );
    Ok(())
}

/// Keeps every core busy until it is dropped.
struct Load(Arc<AtomicBool>);

impl Load {
    fn start() -> Result<Self> {
        let running = Arc::new(AtomicBool::new(true));
        for _ in 0..std::thread::available_parallelism()?.get() {
            let running = Arc::clone(&running);
            std::thread::spawn(move || {
                while running.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        Ok(Self(running))
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

const COUNTED: [Consumer; 10] = [
    INBOX_ROW,
    UNIQUE_KEY,
    LOCKED_CHECK,
    SERIALIZABLE,
    EXIT_ON_ERROR,
    POOLED,
    BATCHED,
    REPUBLISH,
    MANY_THREADS,
    UNIQUE_INBOX,
];

/// Those whose effects are hardest to find: late, generated, or beside other work.
const INTRICATE: [Consumer; 10] = [
    OUTBOX,
    STABLE_KEY,
    COUNT_ATTEMPTS,
    SAVEPOINT,
    FENCED_LEASE,
    DELAYED_RETRY,
    GENERATED_IDS,
    HEARTBEAT,
    BATCHED,
    UNIQUE_INBOX,
];

async fn under_load(local: &Local, consumers: [Consumer; 10], broker: BrokerKind) -> Result<()> {
    let _load = Load::start()?;
    let mut verdicts = Vec::new();
    for consumer in consumers {
        let run = local.run(&consumer.experiment(broker)).await?;
        if run.status.verdict == Some(Verdict::Verified) {
            passed(&run, consumer)?;
        } else {
            println!("{consumer:?}: {}", run.message());
        }
        verdicts.push(run.status.verdict);
    }
    let [verified, inconclusive, violated] =
        [Verdict::Verified, Verdict::Inconclusive, Verdict::Violated].map(|verdict| {
            verdicts
                .iter()
                .filter(|found| **found == Some(verdict))
                .count()
        });
    let tally = format!("{verified} Verified, {inconclusive} Inconclusive, {violated} Violated");
    println!("{broker}: {tally}");
    ensure!(verified == consumers.len(), "{tally}");
    Ok(())
}

every_behaviour!();

on_each_broker! {
    disconnects_idempotent => disconnects(Idempotent);
    disconnects_at_least_once => disconnects(AtLeastOnce);
    disconnects_async_ack => disconnects(AsyncAck);
    disconnects_pulse_coupled => disconnects(PulseCoupled);
    disconnects_check_then_store => disconnects(CheckThenStore);
    disconnects_at_most_once => disconnects(AtMostOnce);

    // The other three unsafe modes are finds_no_guard, finds_check_then_store and finds_ack_first.
    refutes_async_ack => not_idempotent(AsyncAck);
    refutes_pulse_coupled => not_idempotent(PulseCoupled);

    real_timeouts_at_least_once => without_fast_forward(AT_LEAST_ONCE);
    real_timeouts_guarded => without_fast_forward(GUARDED);
    real_timeouts_unguarded => without_fast_forward(UNGUARDED);

    ten_sweeps_under_load => under_load(COUNTED);
    ten_sweeps_under_load_with_no_effects => under_load(INTRICATE.map(Consumer::found));
    replays_an_overlap => replays(CHECK_THEN_STORE);
    races_inside_a_statement => races_every_time(GUARD_IN_STATEMENT);
    on_conflict_never_races => never_races();
}

cases! {
    replays_a_loss => replays(MARKER_THEN_EFFECT, Nats);
    follows_gzip => compressed_retry("gzip");
    follows_snappy => compressed_retry("snappy");
    follows_lz4 => compressed_retry("lz4");
}
