//! What makes a run quicker: shards, `--fail-fast`, one wait for all losses, head starts, and replicas that stand by.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{Kafka, Nats};
use collider_api::FaultKind::{Crash, DatabaseDisconnect, Disconnect};
use collider_api::Verdict::Violated;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, command, has};
use collider_history::Event;
use serde_json::json;

cases! {
    three_shards_say_what_one_says => sharded();
    each_shards_scenarios_are_in_one_report => reported();
    the_flag_fails_fast => fails_fast();
    losses_are_waited_for_together => waits_once();
    a_kafka_client_with_its_own_timers_is_caught => stock_timers();
    a_slow_start_is_begun_ahead_and_paused => is_paused("true");
    a_consumer_that_dies_of_the_pause_is_not_blamed => is_paused("exit 1");
}

async fn sharded(local: &Local) -> Result<()> {
    shards_agree(local, partly_violated(), 3).await.map(drop)
}

async fn reported(local: &Local) -> Result<()> {
    let slow = partly_violated().args(&format!("{FAULTY} --work 200ms"));
    let ended = local.invoke(&slow.set("parallelism", 2)).ended().await?;
    let history = ended.history()?;
    ensure!(history.shards.len() == 1);
    for sandbox in history.sandboxes() {
        let last = sandbox.scenarios().last().map(|(one, _)| &one.name);
        let name = last.ok_or_else(|| anyhow::anyhow!("a shard has played nothing"))?;
        let file = ended.saved();
        let line = format!("collider report -f {} --scenario {name}", file.display());
        let report = command(&line, "").await?;
        has(&report, &[name, "deliver"])?;
        ensure!(!report.contains("no diagram"), "{report}");
    }
    Ok(())
}

async fn fails_fast(local: &Local) -> Result<()> {
    let invocation = local.invoke(&partly_violated()).flags("--fail-fast");
    failed_fast(&invocation.run().await?)
}

async fn waits_once(local: &Local) -> Result<()> {
    let experiment = Experiment::reference(Nats, "swallow-errors --lookups 2")
        .schema_with("create unique index on payments (order_id)")
        .only(&[DatabaseDisconnect, Crash])
        .set("timeouts.scenario", SHORT_TIMEOUT);
    let ended = local.invoke(&experiment).ended().await?;
    let (run, history) = (ended.run()?, ended.history()?);
    run.ended(Violated, "Lost")?;
    let deferred = history
        .events()
        .filter(|one| matches!(one, Event::Deferred { .. }));
    let (deferred, lost) = (deferred.count(), run.violations().count());
    ensure!(
        deferred == lost && lost > 2,
        "{deferred} of {lost} losses were deferred"
    );
    Ok(())
}

async fn stock_timers(local: &Local) -> Result<()> {
    let experiment = |args: &str| Experiment::reference(Kafka, args).only(&[Crash, Disconnect]);
    let stock = local
        .run(&experiment(&format!("{FAULTY} --stock-timers")))
        .await?;
    stock.ended(Violated, "Duplicated")?;
    // Nobody stands by for a process with two members.
    let whole_group = local
        .run(&experiment(&format!("{FAULTY} --threads 2")))
        .await?;
    ensure!(
        verdicts(&stock) == verdicts(&whole_group),
        "{:?}",
        verdicts(&stock)
    );
    Ok(())
}

/// The first two processes start sooner than the others, so that the pause surely falls into a start.
async fn is_paused(local: &Local, reaction: &str) -> Result<()> {
    let script = format!(
        "trap 'touch resumed; {reaction}' CONT; mkdir one || mkdir two || sleep 2; sleep 1; \
         exec reference-consumer \"$@\""
    );
    let experiment = Experiment::reference(Nats, "idempotent")
        .set("consumer.command", ["sh", "-c", &script, "sh"])
        .hits(json!({"kind": "Crash", "at": "BeforeAck"}), 1)
        .without("parallelism");
    local.run(&experiment).await?.verified()?;
    local.read("resumed").map(drop)
}
