//! The whole matrix and the repetitions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use collider_e2e::Namespace;
use collider_resources::BrokerKind::{self, Kafka, Nats, RabbitMq};
use collider_resources::Mode::{self, *};
use collider_resources::Verdict;

use crate::catalogue::*;
use crate::clients::compressed_retry;
use crate::collision::{AT_LEAST_ONCE, GUARDED, UNGUARDED, without_fast_forward};
use crate::faults::broker_restart;
use crate::modes::{self, disconnects};

/// Like `cases!`, with a module of three tests for each line. The check gets the broker last.
macro_rules! on_each_broker {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        mod $name {
            use super::*;

            cases! {
                rabbitmq => $check($($argument,)* RabbitMq);
                nats => $check($($argument,)* Nats);
                kafka => $check($($argument,)* Kafka);
            }
        }
    )+};
}

async fn as_predicted(namespace: &Namespace, mode: Mode, broker: BrokerKind) -> Result<()> {
    swept_clean(&namespace.run(&modes::experiment(mode, broker)).await?)
}

async fn not_idempotent(namespace: &Namespace, mode: Mode, broker: BrokerKind) -> Result<()> {
    let experiment = modes::experiment(mode, broker).set("consumer.mode", "Idempotent");
    namespace.run(&experiment).await?.violated().map(drop)
}

async fn replays(namespace: &Namespace, bug: Bug, broker: BrokerKind) -> Result<()> {
    let sweep = namespace.run(&bug.experiment(broker)).await?;
    let entry = sweep.violated()?;
    let original = sweep.scenario(entry["scenario"].as_str().unwrap_or_default())?;
    let replay = namespace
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

async fn under_load(namespace: &Namespace, broker: BrokerKind) -> Result<()> {
    let consumers = [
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
    let _load = Load::start()?;
    let mut verdicts = Vec::new();
    for consumer in consumers {
        // The history limit keeps every run for the report of a failure.
        let run = namespace
            .run(&consumer.experiment(broker).set("historyLimit", 10))
            .await?;
        if run.status.verdict == Some(Verdict::Verified) {
            passed(&run, consumer)?;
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

on_each_broker! {
    finds_no_guard => finds(NO_GUARD);
    finds_upsert_and_total => finds(UPSERT_AND_TOTAL);
    finds_effect_then_marker => finds(EFFECT_THEN_MARKER);
    finds_marker_then_effect => finds(MARKER_THEN_EFFECT);
    finds_ack_first => finds(ACK_FIRST);
    finds_worker_pool => finds(WORKER_POOL);
    finds_swallow_errors => finds(SWALLOW_ERRORS);
    finds_blind_retry => finds(BLIND_RETRY);
    finds_retry_on_conflict => finds(RETRY_ON_CONFLICT);
    finds_never_resubscribes => finds(NEVER_RESUBSCRIBES);
    finds_close_database_first => finds(CLOSE_DATABASE_FIRST);
    finds_unguarded_inbox => finds(UNGUARDED_INBOX);
    finds_redis_claim => finds(REDIS_CLAIM);
    finds_check_then_store => finds(CHECK_THEN_STORE);
    finds_memory_guard => finds(MEMORY_GUARD);
    finds_position_guard => finds(POSITION_GUARD);

    passes_inbox_row => passes(INBOX_ROW);
    passes_unique_key => passes(UNIQUE_KEY);
    passes_locked_check => passes(LOCKED_CHECK);
    passes_serializable => passes(SERIALIZABLE);
    passes_exit_on_error => passes(EXIT_ON_ERROR);
    passes_slow_handler => passes(SLOW);
    passes_pooled => passes(POOLED);
    passes_batched => passes(BATCHED);
    passes_republish => passes(REPUBLISH);
    passes_dead_letter => passes(DEAD_LETTER);
    passes_many_threads => passes(MANY_THREADS);
    passes_unique_inbox => passes(UNIQUE_INBOX);

    disconnects_idempotent => disconnects(Idempotent);
    disconnects_at_least_once => disconnects(AtLeastOnce);
    disconnects_async_ack => disconnects(AsyncAck);
    disconnects_pulse_coupled => disconnects(PulseCoupled);
    disconnects_check_then_store => disconnects(CheckThenStore);
    disconnects_at_most_once => disconnects(AtMostOnce);

    predicts_idempotent => as_predicted(Idempotent);
    predicts_at_least_once => as_predicted(AtLeastOnce);
    predicts_async_ack => as_predicted(AsyncAck);
    predicts_pulse_coupled => as_predicted(PulseCoupled);
    predicts_check_then_store => as_predicted(CheckThenStore);
    predicts_at_most_once => as_predicted(AtMostOnce);

    // The other three unsafe modes are finds_no_guard, finds_check_then_store and finds_ack_first.
    refutes_async_ack => not_idempotent(AsyncAck);
    refutes_pulse_coupled => not_idempotent(PulseCoupled);

    real_timeouts_at_least_once => without_fast_forward(AT_LEAST_ONCE);
    real_timeouts_guarded => without_fast_forward(GUARDED);
    real_timeouts_unguarded => without_fast_forward(UNGUARDED);

    ten_sweeps_under_load => under_load();
    survives_a_broker_restart => broker_restart();
    replays_an_overlap => replays(CHECK_THEN_STORE);
}

cases! {
    finds_no_ack_on_rabbitmq => finds(NO_ACK, RabbitMq);
    finds_no_ack_on_nats => finds(NO_ACK, Nats);
    finds_timed_commit_on_kafka => finds(TIMED_COMMIT, Kafka);
    replays_a_loss => replays(MARKER_THEN_EFFECT, Nats);
    follows_gzip => compressed_retry("gzip");
    follows_snappy => compressed_retry("snappy");
    follows_lz4 => compressed_retry("lz4");
}
