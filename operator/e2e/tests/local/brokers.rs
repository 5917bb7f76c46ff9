//! What only some brokers do: transactions, taking work back, and partitions with no offset.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{self, Kafka, RabbitMq};
use collider_api::Cause::{self, NeverResubscribes, OffsetOutsideTransaction, StartedAtEnd};
use collider_api::FaultKind::{self, FirstMessage, Revoke};
use collider_api::Outcome::{self, Duplicated, Lost, Stuck};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

async fn ends(local: &Local, experiment: Experiment, outcome: Outcome, cause: Cause) -> Result<()> {
    let run = local.run(&experiment).await?;
    run.violated()?;
    run.caused_by(cause)?;
    let found = Vec::from_iter(run.status.scenarios.iter().map(|one| one.outcome));
    ensure!(
        found.iter().all(|one| *one == Some(outcome)),
        "found {found:?}"
    );
    Ok(())
}

/// The crash leaves the fixed form's transaction open, with a shipment in it that must not count.
async fn offsets_in_the_transaction(local: &Local) -> Result<()> {
    let crash = json!({"kind": "Crash", "at": "BeforeAck"});
    let form = |form| {
        Ok::<_, anyhow::Error>(
            example("spring/transactions", form)?
                .set("consumer.replicas", 1)
                .hits(crash.clone(), 1),
        )
    };
    ends(local, form("wrong")?, Duplicated, OffsetOutsideTransaction).await?;
    local.run(&form("fixed")?).await?.verified()
}

/// A consumer that is right but for these flags, under one kind of fault.
fn flagged(broker: BrokerKind, flags: &str, kind: FaultKind) -> Experiment {
    let experiment = UNIQUE_KEY.experiment(broker).only(&[kind]);
    experiment.args(&format!("unique-key {flags}"))
}

async fn latest_offset(local: &Local) -> Result<()> {
    let experiment = flagged(Kafka, "--offset-reset latest", FirstMessage);
    ends(
        local,
        experiment.set("timeouts.scenario", SHORT_TIMEOUT),
        Lost,
        StartedAtEnd,
    )
    .await
}

/// With no guard, it would store every earlier message again that the partition still had.
async fn earliest_offset(local: &Local) -> Result<()> {
    let experiment =
        Experiment::reference(Kafka, "at-least-once").set("consumer.mode", "AtLeastOnce");
    let faults = json!([{"kind": "Crash", "at": "BeforeStore"}, {"kind": "FirstMessage"}, {"kind": "Crash", "at": "BeforeStore"}]);
    local
        .run(&experiment.set("faults", faults))
        .await?
        .verified()
}

async fn deaf(local: &Local, flag: &str, scenario: &str) -> Result<()> {
    let fault = json!({"kind": "Revoke", "scenario": scenario});
    let experiment = flagged(RabbitMq, flag, Revoke).hits(fault, 1);
    ends(
        local,
        experiment.set("timeouts.scenario", SHORT_TIMEOUT),
        Stuck,
        NeverResubscribes,
    )
    .await
}

/// Checks that a right consumer passes this many scenarios.
async fn survives(local: &Local, broker: BrokerKind, flags: &str, count: usize) -> Result<()> {
    let run = local.run(&flagged(broker, flags, Revoke)).await?;
    run.verified()?;
    let played = &run.status.scenarios;
    ensure!(
        played.len() == count,
        "{} scenarios were played",
        played.len()
    );
    let is_requeued = played.iter().all(|one| one.deliveries == 2);
    ensure!(
        is_requeued || broker == Kafka,
        "a message did not come again"
    );
    Ok(())
}

async fn framework_survives(local: &Local, path: &str, kinds: &[FaultKind]) -> Result<()> {
    local
        .run(&example(path, "fixed")?.only(kinds))
        .await?
        .verified()
}

cases! {
    ignoring_a_cancellation_leaves_a_replica_stuck => deaf("--ignore-cancel", "revoke-cancel-after-delivery");
    subscribing_again_survives_both_revocations => survives(RabbitMq, "", 4);
    starting_at_the_latest_offset_loses_a_first_message => latest_offset();
    starting_at_the_earliest_offset_loses_and_repeats_nothing => earliest_offset();
}

mod full {
    use super::*;

    cases! {
        a_closed_channel_must_be_opened_again => deaf("--never-resubscribe", "revoke-close-before-insert-payments");
        a_poller_can_only_lose_its_channel => survives(RabbitMq, "--poll", 2);
        a_cooperative_member_survives_a_rebalance => survives(Kafka, "--cooperative", 2);
        an_eager_member_survives_a_rebalance => survives(Kafka, "", 2);
        celery_survives => framework_survives("celery/experiment", &[Revoke]);
        node_survives => framework_survives("node/experiment", &[Revoke]);
        spring_survives => framework_survives("spring/experiment", &[Revoke, FirstMessage]);
        spring_sends_its_offsets_in_the_transaction => offsets_in_the_transaction();
    }
}
