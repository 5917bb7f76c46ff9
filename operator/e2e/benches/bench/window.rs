//! How often, and how quickly, a lost ack exposes an unguarded consumer.

use std::time::{Duration, Instant};

use anyhow::Result;
use collider_api::{BrokerKind, Outcome, ScenarioStatus, limits};
use collider_e2e::Namespace;
use futures::future::try_join_all;
use serde_json::json;
use tokio::time::sleep;
use uuid::Uuid;

use crate::plain::{Blueprint, Stack};
use crate::runs::{self, BROKERS};
use crate::table::{Table, Target, median};

const TRIES: usize = 100;
const TIMED_TRIES: usize = 3;
const RANDOM_TRIES: usize = 20;
const SCRIPT_TRIES: usize = 51;
/// The timed method's last wait, for a redelivery to be stored.
const SETTLE: Duration = Duration::from_secs(5);

/// The baselines that go by the clock, on one broker.
#[derive(Default)]
struct Blind {
    one_timed_try: Duration,
    timed_duplicates: usize,
    random_duplicates: usize,
}

pub async fn measure(table: &mut Table) -> Result<()> {
    // These mostly sleep, so the brokers go side by side.
    let baselines = try_join_all(BROKERS.map(blind)).await?;
    Namespace::scope(async |namespace| {
        for (broker, blind) in BROKERS.into_iter().zip(baselines) {
            let scenarios = collide(namespace, broker).await?;
            let is_exposed = |s: &&ScenarioStatus| s.outcome == Some(Outcome::Duplicated);
            let exposed = scenarios.iter().filter(is_exposed).count();
            let baseline = format!(
                "timed: {} of {TIMED_TRIES}; random cuts: {} of {RANDOM_TRIES}",
                blind.timed_duplicates, blind.random_duplicates
            );
            table.add(
                [
                    &format!("Duplicates exposed, {broker}"),
                    &format!("{exposed} of {}", scenarios.len()),
                    &baseline,
                    "",
                ],
                Some((format!("{TRIES} of {TRIES}"), exposed == TRIES)),
            );

            let measure = format!("One `Disconnect`, {broker}");
            let ours = median(
                scenarios
                    .iter()
                    .map(|s| Duration::from_millis(s.duration_ms)),
            );
            let target = Target::AtLeast(if broker == BrokerKind::Kafka {
                5.0
            } else {
                40.0
            });
            table.faster(&measure, ours, ("timed", blind.one_timed_try), target);
            if broker == BrokerKind::RabbitMq {
                let script = ("Toxiproxy script", script(namespace).await?);
                table.as_long(&measure, ours, script, Target::AtMost(3.0));
            }
        }
        Ok(())
    })
    .await
}

async fn collide(namespace: &Namespace, broker: BrokerKind) -> Result<Vec<ScenarioStatus>> {
    let mut scenarios = Vec::new();
    for tries in [limits::FAULTS, TRIES - limits::FAULTS] {
        let run = namespace.run(&runs::lost_acks(broker, tries)).await?;
        run.verified()?;
        scenarios.extend(run.status.scenarios);
        runs::drain(namespace).await?;
    }
    Ok(scenarios)
}

/// How long one timed try takes on NATS, in a namespace of its own that it leaves empty.
pub async fn baseline() -> Result<Duration> {
    let mut took = Duration::ZERO;
    Namespace::scope(async |namespace| {
        let blueprint = Blueprint::copy(namespace, BrokerKind::Nats).await?;
        (_, took) = timed_try(&blueprint.start_proxied(namespace).await?).await?;
        runs::drain(namespace).await
    })
    .await?;
    Ok(took)
}

/// One try of the timed method: its order, and how long it took.
async fn timed_try(stack: &Stack) -> Result<(String, Duration)> {
    let began = Instant::now();
    let order = stack.publish().await?;
    sleep(Duration::from_secs(1)).await;
    stack.cut(Duration::from_secs(8)).await?;
    sleep(SETTLE).await;
    stack.rows(&order).await?;
    Ok((order, began.elapsed()))
}

async fn blind(broker: BrokerKind) -> Result<Blind> {
    let mut found = Blind::default();
    Namespace::scope(async |namespace| {
        let blueprint = Blueprint::copy(namespace, broker).await?;
        let stack = blueprint.start_proxied(namespace).await?;
        let mut tries = Vec::new();
        for _ in 0..TIMED_TRIES {
            tries.push(timed_try(&stack).await?);
        }
        let (timed, times): (Vec<_>, Vec<_>) = tries.into_iter().unzip();
        let mut random = Vec::new();
        for _ in 0..RANDOM_TRIES {
            // The consumer must be back from the last cut.
            stack.await_rows(&stack.publish().await?, 1).await?;
            random.push(stack.publish().await?);
            let moment = Uuid::new_v4().as_u64_pair().1 % 100_000;
            sleep(Duration::from_micros(moment)).await;
            stack.cut(Duration::from_millis(1500)).await?;
        }
        sleep(SETTLE).await;
        found = Blind {
            one_timed_try: median(times),
            timed_duplicates: stack.duplicated(&timed).await?,
            random_duplicates: stack.duplicated(&random).await?,
        };
        runs::drain(namespace).await
    })
    .await?;
    Ok(found)
}

/// The median try of a script that black-holes the upstream, until it sees the second row.
async fn script(namespace: &Namespace) -> Result<Duration> {
    let blueprint = Blueprint::copy(namespace, BrokerKind::RabbitMq).await?;
    let stack = blueprint.start_proxied(namespace).await?;
    let hole = json!({"name": "hole", "type": "timeout", "stream": "upstream"});
    let mut times = Vec::new();
    for _ in 0..SCRIPT_TRIES {
        // A script cannot see the last try's ack pass, so it allows time. That is not counted.
        sleep(Duration::from_millis(100)).await;
        let began = Instant::now();
        stack
            .order("POST", "/broker/toxics", Some(hole.clone()))
            .await?;
        let order = stack.publish().await?;
        stack.await_rows(&order, 1).await?;
        stack.order("DELETE", "/broker/toxics/hole", None).await?;
        stack.await_rows(&order, 2).await?;
        times.push(began.elapsed());
    }
    runs::drain(namespace).await?;
    Ok(median(times))
}
