//! A local run: its sweep beside the cluster's, and its start beside the servers' own.

use std::time::Duration;

use anyhow::Result;
use collider_e2e::{Form, Local, Namespace, Run};
use collider_resources::BrokerKind;

use crate::runs::{self, BROKERS};
use crate::servers;
use crate::sweep::{self, profile};
use crate::table::{Table, Target, median};

const REPEATS: usize = 3;

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        for broker in BROKERS {
            Namespace::scope(async |namespace| sweeps(table, local, namespace, broker).await)
                .await?;
            starts(table, local, broker).await?;
        }
        Ok(())
    })
    .await
}

async fn sweeps(
    table: &mut Table,
    local: &Local,
    namespace: &Namespace,
    broker: BrokerKind,
) -> Result<()> {
    let (mut here, mut there) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        here.push(local_sweep(local, broker).await?);
        let (took, run, _) = sweep::sweep(namespace, broker).await?;
        there.push((took, run));
    }
    let [(ours, local_run), (theirs, cluster_run)] = [here, there].map(|mut sweeps| {
        sweeps.sort_by_key(|(took, _)| *took);
        sweeps.swap_remove(REPEATS / 2)
    });
    let target = match broker {
        BrokerKind::Kafka => Target::None,
        _ => Target::AtMost(0.5),
    };
    let scenarios = local_run.status.scenarios.len();
    let measure = format!("A local sweep's {scenarios} scenarios, {broker}");
    table.as_long(&measure, ours, ("on the cluster", theirs), target);
    eprintln!("locally: {}", profile(&local_run));
    eprintln!("on the cluster: {}", profile(&cluster_run));
    Ok(())
}

/// The plugin says that it is learning when the run turns `Running`.
async fn local_sweep(local: &Local, broker: BrokerKind) -> Result<(Duration, Run)> {
    let ended = local
        .invoke(&runs::experiment(broker, "idempotent"))
        .ended()
        .await?;
    let run = ended.run()?;
    run.verified()?;
    let began = ended.time_of("Learning the consumer's steps")?;
    Ok((ended.time_of("✓ Verified")? - began, run))
}

async fn starts(table: &mut Table, local: &Local, broker: BrokerKind) -> Result<()> {
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        bare.push(servers::start(broker, &local.subfolder()?).await?);
        let ended = local.invoke(&runs::lost_acks(broker, 1)).ended().await?;
        ended.run()?.verified()?;
        ours.push(ended.took());
    }
    let measure = format!("`collider run --local` to verdict, {broker}");
    let baseline = ("the servers' own start", median(bare));
    table.as_long(&measure, median(ours), baseline, Target::None);
    Ok(())
}
