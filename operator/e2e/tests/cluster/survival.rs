//! Runs come out right, once each, whatever happens to the operator and the API server.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use collider_api::Trigger;
use collider_e2e::{Namespace, OPERATOR_NAMESPACE, Operator, Process, Progress, until};
use kube::ResourceExt;
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::{lost_ack, subjects::*};

const SEED: u64 = 1;
const RUNS: u64 = 10;
const LIMIT: Duration = Duration::from_secs(120);

/// Pauses from 1 ms to 2 s. Each doubling is as likely as the next, because the operator does most
/// of its work within milliseconds of an event.
struct Moments(u64);

impl Moments {
    fn draw(&mut self) -> Duration {
        // Knuth's linear congruential generator.
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005))
            .wrapping_add(1_442_695_040_888_963_407);
        let fraction = f64::from((self.0 >> 32) as u32) / f64::from(u32::MAX);
        Duration::from_millis(1).mul_f64((11.0 * fraction).exp2())
    }
}

/// Kills the leader a random time after `event`.
async fn kill_after(
    operator: &Operator,
    moments: &mut Moments,
    event: impl Future<Output = Result<()>>,
) -> Result<()> {
    let leader = operator.leader(None).await?;
    let process = Process::of(&leader, "operator").await?;
    event.await?;
    let pause = moments.draw();
    tokio::time::sleep(pause).await;
    process.signal("KILL").await?;
    println!("killed {} after {pause:.0?}", leader.name_any());
    // This spares the wait for the kubelet's back-off and the Lease's expiry.
    let delete = format!(
        "delete pod/{} lease/collider --wait=false",
        leader.name_any()
    );
    operator.kubectl(&delete).await?;
    operator.leader(Some(&leader)).await.map(drop)
}

/// Two kills a run, where the operator has work to do: after the trigger, and after the verdict.
async fn kills(namespace: &Namespace) -> Result<()> {
    let seed = std::env::var("COLLIDER_E2E_SEED").map_or(Ok(SEED), |seed| seed.parse())?;
    println!("COLLIDER_E2E_SEED={seed}");
    let mut moments = Moments(seed);
    let experiment = small(SOUND).set("historyLimit", 100).set("suspend", true);
    let payments = Progress::start(namespace, &experiment).await?;
    Operator::scope(async |operator| {
        let mut triggers = Vec::new();
        for number in 1..=RUNS {
            let behaviour = [SOUND, FAULTY][((number - 1) / 2 % 2) as usize];
            let trigger = match number {
                1 => Trigger::Created,
                _ if number % 2 == 0 => Trigger::Requested,
                _ => Trigger::Changed,
            };
            let spec = json!({"suspend": false, "consumer": {"args": [behaviour]}});
            let start = async {
                match trigger {
                    Trigger::Requested => payments.request(&number.to_string()).await,
                    _ => payments.change(spec).await,
                }
            };
            kill_after(operator, &mut moments, start).await?;
            let end = async { payments.reaches(number, |_| false).await.map(drop) };
            kill_after(operator, &mut moments, end).await?;

            let (run, status) = payments.finished(number).await?;
            match behaviour {
                SOUND => run.verified()?,
                _ => duplicated(&run)?,
            }
            ensure!(status.verdict == run.status.verdict);
            ensure!(status.regressed == (behaviour == FAULTY));
            triggers.push(trigger);
        }
        payments.keeps_only_results().await?;
        payments.was_triggered_by(&triggers).await
    })
    .await
}

/// Disturbs a run whose crashes need the API server, and then asks for another.
async fn across(
    namespace: &Namespace,
    disturb: impl AsyncFnOnce(&Operator) -> Result<()>,
) -> Result<()> {
    let crash = json!({"kind": "Crash", "at": "BeforeAck"});
    let outage = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "25s"});
    let faults = json!([lost_ack(), crash, crash, crash, crash, outage, crash]);
    Operator::scope(async |operator| {
        let payments = Progress::start(namespace, &small(SOUND).set("faults", faults)).await?;
        payments.mid_run(1).await?;
        disturb(operator).await?;
        let (run, status) = payments.finished(1).await?;
        run.verified()?;
        run.counted(7, 1, 1)?;
        ensure!(status.verdict == run.status.verdict);

        let faulty = json!({"consumer": {"args": [FAULTY]}, "faults": [lost_ack()]});
        payments.change(faulty).await?;
        duplicated(&payments.finished(2).await?.0)?;
        payments.keeps_only_results().await?;
        let triggers = [Trigger::Created, Trigger::Changed];
        payments.was_triggered_by(&triggers).await
    })
    .await
}

/// The leader freezes until its Lease has expired, and wakes up to find itself replaced.
async fn frozen_leader(operator: &Operator) -> Result<()> {
    let former = operator.leader(None).await?;
    let process = Process::of(&former, "operator").await?;
    process.signal("STOP").await?;
    let replaced = operator.leader(Some(&former)).await;
    process.signal("CONT").await?;
    replaced?;
    let pod = format!("{OPERATOR_NAMESPACE}/pods/{}:8080", former.name_any());
    let metrics = format!("get --raw /api/v1/namespaces/{pod}/proxy/metrics");
    until(LIMIT, async || {
        let page = operator.kubectl(&metrics).await?;
        ensure!(page.contains("\ncollider_leader 0"), "two replicas lead");
        Ok(())
    })
    .await
}

async fn api_server_restart(operator: &Operator) -> Result<()> {
    let former = Process::api_server()?;
    former.signal("KILL").await?;
    until(LIMIT, async || {
        ensure!(Process::api_server()? != former, "it has not restarted");
        operator.kubectl("get --raw /readyz").await.map(drop)
    })
    .await
}

async fn helm_upgrade(operator: &Operator) -> Result<()> {
    let former = operator.leader(None).await?;
    let options = "--set maxConcurrentRuns=3,sandbox.runner.resources.requests.memory=65Mi";
    operator.upgrade(options).await?;
    operator.leader(Some(&former)).await.map(drop)
}

/// The next pods are deleted while they start, which the kubelet must survive too.
async fn forced_deletions(operator: &Operator) -> Result<()> {
    for _ in 0..10 {
        operator.kubectl("delete pods --all --force").await?;
        until(LIMIT, async || {
            let ips = "get pods --output jsonpath={.items[*].status.podIP}";
            ensure!(
                !operator.kubectl(ips).await?.is_empty(),
                "no pod has started"
            );
            Ok(())
        })
        .await?;
    }
    operator.leader(None).await.map(drop)
}

/// Keeps every core busy for twice as long as a Lease lasts.
async fn busy_cores(_: &Namespace) -> Result<()> {
    Operator::scope(async |operator| {
        operator.leader(None).await?;
        let term = "get lease collider --output jsonpath={.spec.holderIdentity}{.spec.acquireTime}";
        let restarts = "get pods --output jsonpath={..restartCount}";
        let state = async || tokio::try_join!(operator.kubectl(term), operator.kubectl(restarts));
        let before = state().await?;
        let end = Instant::now() + Duration::from_secs(30);
        let spin = move || while Instant::now() < end {};
        let threads = 16 * std::thread::available_parallelism()?.get();
        let spinning: Vec<_> = (0..threads).map(|_| spawn_blocking(spin)).collect();
        for thread in spinning {
            thread.await?;
        }
        let after = state().await?;
        ensure!(after == before, "{before:?} has become {after:?}");
        Ok(())
    })
    .await
}

mod full {
    mod alone {
        use super::super::*;

        cases! {
            twenty_kills_of_the_operator => kills();
            forced_deletions_of_the_operator => across(forced_deletions);
            the_leader_keeps_its_lease_on_busy_cores => busy_cores();
            a_change_of_leader => across(frozen_leader);
            a_restart_of_the_api_server => across(api_server_restart);
            a_helm_upgrade => across(helm_upgrade);
        }
    }
}
