//! What only SQS has. `mysql::full` has the reference consumer's behaviours on it.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Sqs;
use collider_api::FaultKind::{Race, Reorder};
use collider_api::Outcome::DeadLettered;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

async fn redrives(local: &Local) -> Result<()> {
    let policy = json!({"deadLetterTargetArn": "arn:aws:sqs:eu-west-1:123456789012:dead", "maxReceiveCount": "2"});
    let queue = json!({"name": "payments", "arguments": {"RedrivePolicy": policy.to_string()}});
    let faults = ["DatabaseDisconnect", "Crash"]
        .map(|kind| json!({"kind": kind, "at": "BeforeStore", "repeat": 2}));
    let experiment = UNIQUE_KEY
        .experiment(Sqs)
        .set("broker.topology.queues", vec![queue])
        .set("faults", faults.to_vec());
    let run = local.run(&experiment).await?;
    run.verified()?;
    let mut scenarios = run.status.scenarios.iter();
    ensure!(
        scenarios.all(|one| one.outcome == Some(DeadLettered)),
        "each message should run out of deliveries"
    );
    Ok(())
}

/// The consumer is right only because one account's messages share a group.
async fn a_group_keeps_its_order(local: &Local) -> Result<()> {
    let experiment = KEYED_READ_AND_WRITE
        .experiment(Sqs)
        .set("message.destination", "payments.fifo")
        .args("read-and-write --destination payments.fifo")
        .only(&[Race, Reorder]);
    let run = local.run(&experiment).await?;
    run.verified()?;
    ensure!(
        run.said().contains("Reorder was not played"),
        "it does not say what it left out"
    );
    Ok(())
}

async fn hurries_a_back_off(local: &Local) -> Result<()> {
    let experiment = UNIQUE_KEY
        .experiment(Sqs)
        .args("delayed-retry --retry-delay 300s")
        .hits(
            json!({"kind": "DatabaseDisconnect", "at": "BeforeStore"}),
            1,
        );
    local.run(&experiment).await?.verified()
}

async fn names_the_queue_that_is_polled(local: &Local) -> Result<()> {
    let experiment = Experiment::reference(Sqs, "idempotent --destination orders")
        .set("timeouts.scenario", "3s");
    local
        .run(&experiment)
        .await?
        .inconclusive("Unroutable", "only orders")
}

/// The other replica is at the republished copy when the duplicate goes out, in some of the tries.
async fn awaits_the_duplicate(local: &Local) -> Result<()> {
    let name = "database-disconnect-before-insert-payments-then-duplicate-publish-after-ack";
    let fault = json!({"kind": "DatabaseDisconnect", "scenario": name});
    let experiment = REPUBLISH.experiment(Sqs).hits(fault, 25);
    local.run(&experiment).await?.verified()
}

cases! {
    an_earlier_copy_does_not_stand_for_a_duplicate => awaits_the_duplicate();
    finds_check_then_store => finds(CHECK_THEN_STORE, Sqs);
    a_message_that_runs_out_of_deliveries_is_a_dead_letter => redrives();
    a_fifo_group_does_not_race => a_group_keeps_its_order();
}

mod full {
    use super::*;

    cases! {
        a_standard_queue_races => betrays(READ_AND_WRITE, Sqs);
        a_standard_queue_reorders => betrays(DROPS_EARLY, Sqs);
        a_long_back_off_is_not_waited_for => hurries_a_back_off();
        another_queue_is_named => names_the_queue_that_is_polled();
        boto3_wrong => wrong(BOTO3);
        boto3_fixed => fixed(BOTO3);
        go_wrong => wrong(GO_SQS);
        go_fixed => fixed(GO_SQS);
        node_wrong => wrong(NODE_SQS);
        node_fixed => fixed(NODE_SQS);
    }
}
