//! What the reconcilers share, and the loop that runs them while this replica leads.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    cluster::Cluster,
    experiment,
    leader::Election,
    metrics::Metrics,
    queue::{Queue, Task},
    run::{self, Slots},
    settings::Settings,
    watch::Caches,
};

const CONCURRENT_RECONCILES: usize = 8;
const RECONCILE_TIMEOUT: Duration = Duration::from_secs(60);

/// A reconcile's result: when to look again even if nothing changes.
pub type Reconciled = anyhow::Result<Option<Duration>>;

pub struct Operator {
    pub settings: Settings,
    pub cluster: Cluster,
    pub caches: Caches,
    pub queue: Queue,
    pub slots: Slots,
    pub metrics: Metrics,
}

impl Operator {
    pub fn new(client: kube::Client, settings: Settings) -> anyhow::Result<Self> {
        Ok(Self {
            cluster: Cluster::new(client, &settings.identity),
            caches: Caches::default(),
            queue: Queue::default(),
            slots: Slots::new(settings.max_concurrent_runs.into()),
            metrics: Metrics::new()?,
            settings,
        })
    }

    /// Reconciles whenever this replica holds the Lease, until `stop`.
    pub async fn lead(&self, stop: &CancellationToken) {
        let mut election = Election::new(
            self.cluster.client.clone(),
            &self.settings.lease,
            &self.settings.identity,
        );
        while !stop.is_cancelled() {
            let campaign = async {
                self.caches.listed().await;
                election.win().await;
            };
            if stop.run_until_cancelled(campaign).await.is_none() {
                break;
            }
            tracing::info!("leading");
            self.metrics.leader.set(1);
            tokio::select! {
                () = self.work(stop) => {}
                () = election.hold() => tracing::warn!("lost the lease"),
            }
            self.queue.close();
            self.metrics.leader.set(0);
        }
        election.resign().await;
    }

    async fn work(&self, stop: &CancellationToken) {
        self.queue.open();
        for (key, _) in self.caches.runs.filter(|_| true) {
            self.queue.add(Task::Run(key));
        }
        for (key, _) in self.caches.experiments.filter(|_| true) {
            self.queue.add(Task::Experiment(key));
        }
        let mut running = FuturesUnordered::new();
        loop {
            tokio::select! {
                () = stop.cancelled() => break,
                Some(()) = running.next() => {}
                task = self.queue.next(), if running.len() < CONCURRENT_RECONCILES => {
                    running.push(self.reconcile(task));
                }
            }
        }
        while running.next().await.is_some() {}
    }

    async fn reconcile(&self, task: Task) {
        let (kind, key) = match &task {
            Task::Experiment(key) => ("experiment", key),
            Task::Run(key) => ("run", key),
        };
        let span = tracing::info_span!("reconcile", kind, object = %key);
        let reconcile = async {
            match &task {
                Task::Experiment(key) => Box::pin(experiment::reconcile(self, key)).await,
                Task::Run(key) => Box::pin(run::reconcile(self, key)).await,
            }
        };
        let started = Instant::now();
        let result =
            tokio::time::timeout(RECONCILE_TIMEOUT, reconcile.instrument(span.clone())).await;
        self.metrics.reconciled(kind, started.elapsed());
        match result.map_err(anyhow::Error::from).flatten() {
            Ok(again) => self.queue.succeeded(task, again),
            Err(error) => {
                if !is_race(&error) {
                    self.metrics.errors.with_label_values(&[kind]).inc();
                    tracing::warn!(parent: &span, error = format!("{error:#}"), "reconcile failed; will retry");
                }
                self.queue.failed(task);
            }
        }
    }
}

/// Someone else changed or deleted the object first. That is routine, and the next try sees it.
fn is_race(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found())
}

/// The time, as precisely as status stores it.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

/// How long it is until `time`.
pub fn until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now())
        .try_into()
        .unwrap_or_default()
}
