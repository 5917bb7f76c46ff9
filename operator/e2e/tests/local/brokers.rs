//! What only some brokers do: transactions, taking work back, and partitions with no offset.

use anyhow::{Result, ensure};
use collider_api::Outcome::{self, Duplicated};
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

async fn ends(local: &Local, experiment: Experiment, outcome: Outcome) -> Result<()> {
    let run = local.run(&experiment).await?;
    run.violated()?;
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
    ends(local, form("wrong")?, Duplicated).await?;
    local.run(&form("fixed")?).await?.verified()
}

mod full {
    use super::*;

    cases! {
        spring_sends_its_offsets_in_the_transaction => offsets_in_the_transaction();
    }
}
