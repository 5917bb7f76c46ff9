//! The operator with no experiments, with 100 and with 1,000.
//!
//! A thousand sweeps would take hours. So one run keeps the only slot, and each queued run gets the
//! status of a real sweep, as its runner would write it. The operator does all the rest itself.

use std::io::{Read, Seek, SeekFrom};
use std::net::SocketAddr;
use std::ops::Range;
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use collider_api::{BrokerKind, CollisionExperiment, CollisionRun, RunPhase, RunStatus};
use collider_e2e::{Experiment, Namespace, Operator, Process, Progress, until};
use futures::TryStreamExt;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::http;
use crate::runs::{self, LIMIT};
use crate::table::{Table, Target, figure, median};

const FEW: usize = 100;
const MANY: usize = 1000;
const SCRAPES: usize = 51;
const IDLE: Duration = Duration::from_secs(60);

/// The operator at one number of experiments.
struct Sample {
    mib: f64,
    scrape: Duration,
    /// Since there were none.
    calls: usize,
}

pub async fn measure(table: &mut Table) -> Result<()> {
    Operator::scope(async |operator| {
        Namespace::scope(async |namespace| {
            let experiment = runs::experiment(BrokerKind::Nats, "idempotent");
            let sweep = namespace.run(&experiment).await?;
            sweep.verified()?;
            runs::drain(namespace).await?;

            // This also gives the operator new pods.
            operator.upgrade("--set maxConcurrentRuns=1").await?;
            let leader = Leader::find(operator).await?;
            let idle = leader.sample(0, &Audit::from_now()?).await?;
            memory(table, "Operator's memory, idle", idle.mib, 25.0);

            let audit = Audit::from_now()?;
            let experiment = experiment.set("schedule", "@yearly");
            grow(namespace, &experiment, &sweep.status, 0..FEW).await?;
            let few = leader.sample(FEW, &audit).await?;
            grow(namespace, &experiment, &sweep.status, FEW..MANY).await?;
            let many = leader.sample(MANY, &audit).await?;
            memory(table, "With 1,000 experiments", many.mib, 50.0);
            growth(table, &few, &many);

            let audit = Audit::from_now()?;
            sleep(IDLE).await;
            let (writes, renewals) = audit.writes()?;
            ensure!(renewals > 0, "the audit log misses the operator's calls");
            let measure = "API writes in an idle minute, besides the Lease";
            let goal = Target::AtMost(0.0).of(writes as f64, "");
            table.add([measure, &writes.to_string(), "", ""], goal);
            Ok(())
        })
        .await
    })
    .await
}

fn memory(table: &mut Table, measure: &str, mib: f64, most: f64) {
    let ours = format!("{} MiB", figure(mib));
    table.add(
        [measure, &ours, "", ""],
        Target::AtMost(most).of(mib, " MiB"),
    );
}

fn growth(table: &mut Table, few: &Sample, many: &Sample) {
    let ms = |sample: &Sample| sample.scrape.as_secs_f64() * 1e3;
    for (what, unit, few, many) in [
        ("Memory", " MiB", few.mib, many.mib),
        ("A scrape", " ms", ms(few), ms(many)),
        (
            "API calls to get there",
            "",
            few.calls as f64,
            many.calls as f64,
        ),
    ] {
        table.add(
            [
                &format!("{what}, 1,000 experiments"),
                &format!("{}{unit}", figure(many)),
                &format!("100: {}{unit}", figure(few)),
                &format!("{}×", figure(many / few)),
            ],
            Target::AtMost(10.0).of(many / few, "×"),
        );
    }
}

/// Adds experiments, one at a time, each with a finished run.
async fn grow(
    namespace: &Namespace,
    experiment: &Experiment,
    finished: &RunStatus,
    numbers: Range<usize>,
) -> Result<()> {
    let holder = format!("holder-{}", numbers.start);
    Progress::start_as(namespace, &runs::endless(), &holder).await?;
    let holds =
        |run: &CollisionRun| run.spec.experiment == holder && run.phase() == RunPhase::Running;
    namespace.wait("the slot to be taken", LIMIT, holds).await?;

    let (experiments, runs) = (namespace.api(), namespace.api::<CollisionRun>());
    let mut changes = pin!(watcher(runs.clone(), Default::default()).applied_objects());
    let mut status = finished.clone();
    status.sandbox_removed = false;
    let (params, finish) = (
        PatchParams::default(),
        Patch::Merge(json!({"status": status})),
    );
    let mut copy: CollisionExperiment = serde_json::from_value(experiment.document().clone())?;
    for number in numbers {
        let name = format!("payments-{number}");
        copy.metadata.name = Some(name.clone());
        experiments.create(&PostParams::default(), &copy).await?;
        let queued = loop {
            let run = timeout(LIMIT, changes.try_next()).await??;
            let run = run.context("the watch ended")?;
            if run.spec.experiment == name && run.status.is_some() {
                break run.name_any();
            }
        };
        runs.patch_status(&queued, &params, &finish).await?;
    }
    let line = format!("delete collisionexperiment {holder} --cascade=foreground");
    namespace.kubectl(&line).await.map(drop)
}

struct Leader {
    process: Process,
    address: SocketAddr,
}

impl Leader {
    async fn find(operator: &Operator) -> Result<Self> {
        let pod = operator.leader(None).await?;
        Ok(Self {
            process: Process::of(&pod, "operator").await?,
            address: (runs::ip(&pod)?, 8080).into(),
        })
    }

    /// Waits until the operator has that many verdicts and nothing more to do.
    async fn sample(&self, experiments: usize, audit: &Audit) -> Result<Sample> {
        let scrape = || http::call(self.address, "GET", "/metrics", None);
        until(LIMIT, async || {
            let text = scrape().await?;
            let verdicts = text
                .lines()
                .filter(|line| line.starts_with("collider_experiment_verdict"));
            let verified = verdicts
                .filter(|line| line.ends_with("\"Verified\"} 1"))
                .count();
            ensure!(
                verified == experiments,
                "{verified} experiments are Verified"
            );
            let busy = !text.contains("collider_reconcile_queue_depth 0\n");
            ensure!(!busy, "reconciles are due");
            Ok(())
        })
        .await?;
        let mut times = Vec::new();
        for _ in 0..SCRAPES {
            let began = Instant::now();
            scrape().await?;
            times.push(began.elapsed());
        }
        Ok(Sample {
            mib: self.process.resident_mib()?,
            scrape: median(times),
            calls: audit.calls()?.iter().filter(|call| !is_lease(call)).count(),
        })
    }
}

/// The API server's record of the operator's calls, from some point on.
struct Audit(u64);

impl Audit {
    fn open() -> Result<std::fs::File> {
        let path = collider_e2e::state()?.join("logs/audit.log");
        std::fs::File::open(path).context("the cluster has no audit log: run `make down` first")
    }

    fn from_now() -> Result<Self> {
        Ok(Self(Self::open()?.metadata()?.len()))
    }

    fn calls(&self) -> Result<Vec<Value>> {
        let (mut log, mut text) = (Self::open()?, String::new());
        let rotated = log.metadata()?.len() < self.0;
        ensure!(!rotated, "the audit log was rotated; run this again");
        log.seek(SeekFrom::Start(self.0))?;
        log.read_to_string(&mut text)?;
        Ok(text.lines().flat_map(serde_json::from_str).collect())
    }

    /// Writes to other objects, and writes to the Lease.
    fn writes(&self) -> Result<(usize, usize)> {
        let mut calls = self.calls()?;
        calls.retain(|call| {
            ["get", "list", "watch"]
                .iter()
                .all(|verb| call["verb"] != *verb)
        });
        let renewals = calls.iter().filter(|call| is_lease(call)).count();
        Ok((calls.len() - renewals, renewals))
    }
}

fn is_lease(call: &Value) -> bool {
    call["objectRef"]["resource"] == "leases"
}
