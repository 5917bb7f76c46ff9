//! A local run: its sweep beside a timed try and the cluster's, and its start beside the servers' own.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::BrokerKind;
use collider_e2e::{Experiment, Form, Local, Namespace, Run};

use crate::runs::{self, BROKERS};
use crate::servers;
use crate::sweep::{self, profile};
use crate::table::{Table, Target, median, time};
use crate::window;

const REPEATS: usize = 3;

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        beside_a_timed_try(table, local).await?;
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
    let scenarios = local_run.status.scenarios.len();
    let measure = format!("A sweep's {scenarios} scenarios on the cluster, {broker}");
    table.as_long(&measure, theirs, ("locally", ours), Target::AtMost(2.0));
    eprintln!("on the cluster: {}", profile(&cluster_run));
    Ok(())
}

async fn local_sweep(local: &Local, broker: BrokerKind) -> Result<(Duration, Run)> {
    let (took, run) = timed(local, &runs::experiment(broker, "idempotent")).await?;
    run.verified()?;
    Ok((took, run))
}

/// From ready to the verdict. The plugin says that it is learning when the run turns `Running`.
pub async fn timed(local: &Local, experiment: &Experiment) -> Result<(Duration, Run)> {
    let ended = local.invoke(experiment).ended().await?;
    let run = ended.run()?;
    let verdict = run.status.verdict.context("the run has no verdict")?;
    let took =
        ended.time_of(&format!(" {verdict}"))? - ended.time_of("Learning the consumer's steps")?;
    eprintln!("{} locally: {}", time(took), profile(&run));
    Ok((took, run))
}

async fn beside_a_timed_try(table: &mut Table, local: &Local) -> Result<()> {
    let timed = window::baseline().await?;
    for broker in BrokerKind::ALL {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            times.push(local_sweep(local, broker).await?.0);
        }
        let target = Target::AtLeast(if broker == BrokerKind::Kafka {
            1.0
        } else {
            4.0
        });
        let measure = format!("A local sweep, {broker}");
        table.faster(&measure, median(times), ("one timed try", timed), target);
    }
    Ok(())
}

async fn starts(table: &mut Table, local: &Local, broker: BrokerKind) -> Result<()> {
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..REPEATS {
        bare.push(servers::start(broker, local).await?);
        let ended = local.invoke(&runs::lost_acks(broker, 1)).ended().await?;
        ended.run()?.verified()?;
        ours.push(ended.took());
    }
    let measure = format!("`collider run --local` to verdict, {broker}");
    let baseline = ("the servers' own start", median(bare));
    table.as_long(&measure, median(ours), baseline, Target::None);
    Ok(())
}
