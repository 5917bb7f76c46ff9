//! The search: how much it prunes, how long it takes, and how soon it finds a bug of two faults.

use std::time::Duration;

use anyhow::{Context, Result};
use collider_api::{BrokerKind, Coverage, ScenarioStatus, Search, Verdict};
use collider_e2e::catalogue::{CARELESS_TAKEOVER, DROPS_REDELIVERED, DeepBug};
use collider_e2e::{Form, Host, Local, Run};

use crate::runs::{self, BROKERS};
use crate::table::{Table, Target, figure, median, time};

const SEEDS: [&str; 3] = ["1", "2", "3"];
/// A search that has found nothing by then counts as having taken this long.
const PATIENCE: Duration = Duration::from_secs(40);

pub async fn measure(table: &mut Table) -> Result<()> {
    Local::scope(Form::Command, async |local| {
        pruning(table, local).await?;
        for broker in BROKERS {
            whole(table, local, broker).await?;
        }
        first_violation(table, local, "a dropped redelivery", DROPS_REDELIVERED).await?;
        first_violation(table, local, "a careless takeover", CARELESS_TAKEOVER).await
    })
    .await
}

async fn searched(local: &Local, broker: BrokerKind, args: &str) -> Result<(Run, Coverage)> {
    let run = local
        .run(&runs::experiment(broker, args).by_default())
        .await?;
    run.verified()?;
    let coverage = run.status.coverage.context("the run has no coverage")?;
    Ok((run, coverage))
}

fn pairs(run: &Run) -> impl Iterator<Item = &ScenarioStatus> {
    run.status
        .scenarios
        .iter()
        .filter(|one| one.faults.len() > 1)
}

fn spent<'a>(scenarios: impl Iterator<Item = &'a ScenarioStatus>) -> Duration {
    Duration::from_millis(scenarios.map(|one| one.duration_ms).sum())
}

async fn pruning(table: &mut Table, local: &Local) -> Result<()> {
    // Its other steps are a transaction of four, and the ack.
    let (run, coverage) = searched(local, BrokerKind::Nats, "idempotent --lookups 3").await?;
    let played = pairs(&run).count() as u32 + coverage.left;
    let all = played + coverage.pruned;
    let share = f64::from(played) / f64::from(all);
    table.add(
        [
            "Pairs played for 8 steps",
            &played.to_string(),
            &format!("all pairs: {all}"),
            &format!("{}×", figure(share)),
        ],
        Target::AtMost(0.25).of(share, "×"),
    );
    Ok(())
}

async fn whole(table: &mut Table, local: &Local, broker: BrokerKind) -> Result<()> {
    let (run, coverage) = searched(local, broker, "idempotent").await?;
    let measure = format!(
        "A search's {} pairs, with {} left, {broker}",
        pairs(&run).count(),
        coverage.left
    );
    let budget = ("the default budget", Search::default().budget());
    table.as_long(&measure, spent(pairs(&run)), budget, Target::AtMost(1.0));
    Ok(())
}

async fn first_violation(table: &mut Table, local: &Local, name: &str, bug: DeepBug) -> Result<()> {
    let experiment =
        (bug.experiment(BrokerKind::Nats)).set("search.budget", format!("{}s", PATIENCE.as_secs()));
    // The wait that proves a loss is the same in any order, so the violated scenario is left out.
    let until_violated = |run: &Run| {
        let passed = pairs(run).position(|one| one.verdict == Verdict::Violated);
        eprintln!("{name}: {passed:?} pairs passed before the first violation");
        passed.map_or(PATIENCE, |count| spent(pairs(run).take(count)))
    };
    let ours = local.run(&experiment).await?;
    bug.shown(&ours)?;
    let ours = until_violated(&ours);
    let mut random = Vec::new();
    for seed in SEEDS {
        let run = local
            .invoke(&experiment)
            .variable("COLLIDER_TEST_SEARCH", seed)
            .run()
            .await?;
        random.push(until_violated(&run));
    }
    eprintln!(
        "{name}, at random: {:?}",
        Vec::from_iter(random.iter().copied().map(time))
    );
    table.as_long(
        &format!("Pairs before {name} is struck"),
        ours,
        ("at random", median(random)),
        Target::None,
    );
    Ok(())
}
