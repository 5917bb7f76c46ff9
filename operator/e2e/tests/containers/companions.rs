//! A companion is a container, whether the consumer is one or not.

use std::time::Duration;

use anyhow::Result;
use collider_api::BrokerKind::{self, Nats};
use collider_api::Verdict::Violated;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Run, on_each_broker, record};
use serde_json::json;

/// Runs the Rust consumer as a command, and keeps the run for the comparison with the cluster.
struct AsCommand<'a>(&'a Local);

impl Host for AsCommand<'_> {
    async fn run_within(&self, experiment: &Experiment, limit: Duration) -> Result<Run> {
        let invocation = self.0.invoke(experiment).command(&["reference-consumer"]);
        let run = invocation.start().await?.ended_within(limit).await?.run()?;
        record(experiment, &run)?;
        Ok(run)
    }
}

async fn with_a_command(local: &Local, bug: Bug, broker: BrokerKind) -> Result<()> {
    finds(&AsCommand(local), bug, broker).await
}

/// The consumer finds Redis at its built-in address, and the claim outlives its crash.
async fn with_an_image(local: &Local) -> Result<()> {
    let experiment = REDIS_CLAIM
        .experiment(Nats)
        .args("redis-claim")
        .hits(json!({"kind": "Crash", "at": "BeforeStore"}), 1);
    let run = local.run(&experiment).await?;
    run.counted(1, 1, 0)?;
    run.ended(Violated, "Lost")
}

cases! {
    redis_claim_as_a_command => with_a_command(REDIS_CLAIM.found(), Nats);
    redis_claim_as_an_image => with_an_image();
    a_companion_that_hangs_is_named => hung_companion();
    repeats_to_a_companion_are_found => repeats_to_a_companion();
}

/// The local halves of the tests of the same names in the suite `cluster`.
mod full {
    mod parity {
        use super::super::*;

        on_each_broker! {
            finds_redis_claim => with_a_command(REDIS_CLAIM);
            finds_redis_claim_with_no_effects => with_a_command(REDIS_CLAIM.found());
        }
    }
}
