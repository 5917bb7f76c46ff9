//! The whole default sweep: its time, the share of predictions in it, and its size.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use collider_api::{BrokerKind, CollisionRun, RunPhase};
use collider_e2e::{Namespace, Run};
use collider_history::History;
use collider_judge::{judge, model_summary};

use crate::runs::{self, BROKERS, LIMIT};
use crate::table::{Table, Target, figure, time};
use crate::window;

const REPEATS: usize = 3;

pub async fn measure(table: &mut Table) -> Result<()> {
    let timed = window::baseline().await?;
    Namespace::scope(async |namespace| {
        for broker in BROKERS {
            let mut sweeps = Vec::new();
            for _ in 0..REPEATS {
                sweeps.push(sweep(namespace, broker).await?);
            }
            sweeps.sort_by_key(|(took, ..)| *took);
            let (took, run, history) = sweeps.swap_remove(REPEATS / 2);
            let target = match broker {
                BrokerKind::Kafka => Target::None,
                _ => Target::AtMost(1.0),
            };
            let scenarios = run.status.scenarios.len();
            let measure = format!("The sweep's {scenarios} scenarios, {broker}");
            table.as_long(&measure, took, ("one timed try", timed), target);
            eprintln!("{}", profile(&run));
            if broker == BrokerKind::Nats {
                predictions(table, &history, took);
            }
        }
        growth(table, namespace).await
    })
    .await
}

/// A run turns `Running` just before its first publish.
pub async fn sweep(namespace: &Namespace, broker: BrokerKind) -> Result<(Duration, Run, History)> {
    let started = async {
        let running = |run: &CollisionRun| run.phase() == RunPhase::Running;
        namespace.wait("the first publish", LIMIT, running).await?;
        Ok(Instant::now())
    };
    let experiment = runs::experiment(broker, "idempotent");
    let (started, run) = tokio::try_join!(started, namespace.run(&experiment))?;
    let took = started.elapsed();
    run.verified()?;
    let history = namespace.history(&run).await?;
    runs::drain(namespace).await?;
    Ok((took, run, history))
}

/// Where a sweep's time went.
pub fn profile(run: &Run) -> String {
    let mut times = BTreeMap::<String, Vec<u64>>::new();
    for scenario in &run.status.scenarios {
        let kind = match scenario.faults.len() {
            ..=1 => scenario.fault.to_string(),
            _ => "pairs".into(),
        };
        times.entry(kind).or_default().push(scenario.duration_ms);
    }
    let shares = times.iter().map(|(kind, times)| {
        let total = Duration::from_millis(times.iter().sum());
        format!("{} {kind}: {}", times.len(), time(total))
    });
    Vec::from_iter(shares).join("; ")
}

/// The runner predicts each scenario before its count, after it, and at the end. Judging the whole
/// history three times does all that and more.
fn predictions(table: &mut Table, history: &History, run: Duration) {
    let began = Instant::now();
    black_box(model_summary(&history.setup));
    for _ in 0..3 {
        black_box(judge(black_box(history)));
    }
    let took = began.elapsed();
    let percent = 100.0 * took.div_duration_f64(run);
    table.add(
        [
            "That sweep's predictions",
            &time(took),
            &format!("the sweep: {}", time(run)),
            &format!("{}%", figure(percent)),
        ],
        Target::AtMost(1.0).of(percent, "%"),
    );
}

async fn growth(table: &mut Table, namespace: &Namespace) -> Result<()> {
    let (few, many) = (planned(namespace, 5).await?, planned(namespace, 50).await?);
    let ratio = f64::from(many) / f64::from(few);
    table.add(
        [
            "Scenarios for 50 steps",
            &many.to_string(),
            &format!("for 5 steps: {few}"),
            &format!("{}×", figure(ratio)),
        ],
        Target::AtMost(10.0).of(ratio, "×"),
    );
    Ok(())
}

/// How many scenarios the sweep plans for a consumer with this many steps.
async fn planned(namespace: &Namespace, steps: usize) -> Result<u32> {
    // The other two are the store and the ack.
    let args = format!("unique-key --lookups {}", steps - 2);
    let experiment = runs::experiment(BrokerKind::Nats, &args)
        .schema_with("create unique index on payments (order_id)");
    let one = serde_json::json!({"kind": "Disconnect", "at": "BeforeAck"});
    let run = namespace.run(&experiment.clone().hits(one, 1)).await?;
    let history = namespace.history(&run).await?;
    let learned = history
        .learned()
        .context("the run learned nothing")?
        .steps
        .len();
    ensure!(
        learned == steps,
        "{learned} steps were learned, not {steps}"
    );
    runs::drain(namespace).await?;

    namespace.apply(experiment.document()).await?;
    let planned = |run: &CollisionRun| run.status.as_ref()?.planned;
    let has_plan = |run: &CollisionRun| planned(run).is_some();
    let run = namespace.wait("the plan", LIMIT, has_plan).await?;
    runs::drain(namespace).await?;
    planned(&run).context("the run has no plan")
}
