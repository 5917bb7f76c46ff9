//! Prometheus metrics. An experiment's series are rebuilt from its status at each scrape.

mod series;

use std::time::Duration;

use collider_api::{RunPhase, Verdict};
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, Registry,
    Result, TextEncoder, core::Collector,
};

use crate::digest::{Caches, RunDigest};
use series::Series;

/// The series that belong to the process.
pub struct Metrics {
    registry: Registry,
    pub leader: IntGauge,
    pub errors: IntCounterVec,
    reconciles: IntCounterVec,
    reconcile_duration: HistogramVec,
    runs: IntCounterVec,
    run_duration: Histogram,
}

fn register<C: Collector + Clone + 'static>(
    registry: &Registry,
    collector: Result<C>,
) -> Result<C> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

fn gauge(registry: &Registry, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
    register(registry, GaugeVec::new(Opts::new(name, help), labels))
}

impl Metrics {
    pub fn new() -> Result<Self> {
        let registry = Registry::new();
        let counter = |name, help, label| {
            let counter = IntCounterVec::new(Opts::new(name, help), &[label]);
            register(&registry, counter)
        };
        let leader = IntGauge::new("collider_leader", "1 if this replica reconciles.");
        let help = "How long reconciles take.";
        let reconcile_duration = HistogramOpts::new("collider_reconcile_duration_seconds", help);
        let reconcile_duration = HistogramVec::new(reconcile_duration, &["kind"]);
        let help = "Time from leaving the queue to the verdict.";
        let buckets = vec![5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0];
        let run_duration =
            HistogramOpts::new("collider_run_duration_seconds", help).buckets(buckets);
        let help = "Always 1, with the operator's version.";
        gauge(&registry, "collider_build_info", help, &["version"])?
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1.0);
        let metrics = Self {
            leader: register(&registry, leader)?,
            errors: counter(
                "collider_reconcile_errors_total",
                "Reconciles that failed.",
                "kind",
            )?,
            reconciles: counter("collider_reconciles_total", "Reconciles.", "kind")?,
            reconcile_duration: register(&registry, reconcile_duration)?,
            runs: counter(
                "collider_runs_total",
                "Runs that this replica saw finish.",
                "verdict",
            )?,
            run_duration: register(&registry, Histogram::with_opts(run_duration))?,
            registry,
        };
        // A counter that first appears at 1 hides that increase from `rate`.
        for verdict in Verdict::ALL {
            metrics.runs.with_label_values(&[verdict.as_str()]);
        }
        for kind in ["experiment", "run"] {
            metrics.errors.with_label_values(&[kind]);
            metrics.reconciles.with_label_values(&[kind]);
        }
        Ok(metrics)
    }

    pub fn reconciled(&self, kind: &str, took: Duration) {
        self.reconciles.with_label_values(&[kind]).inc();
        self.reconcile_duration
            .with_label_values(&[kind])
            .observe(took.as_secs_f64());
    }

    pub fn run_finished(&self, run: &RunDigest) {
        if let Some(verdict) = run.verdict {
            self.runs.with_label_values(&[verdict.as_str()]).inc();
        }
        if let Some(took) = run.took {
            self.run_duration.observe(took.as_secs_f64());
        }
    }

    /// Every series, in the text format.
    pub fn render(&self, caches: &Caches, queue_depth: usize) -> Result<String> {
        let snapshot = Registry::new();
        let help = "Objects that are due for a reconcile.";
        let depth = prometheus::Gauge::new("collider_reconcile_queue_depth", help);
        register(&snapshot, depth)?.set(queue_depth as f64);
        let help = "Runs in each phase before Finished.";
        let unfinished = gauge(&snapshot, "collider_unfinished_runs", help, &["phase"])?;
        for phase in [RunPhase::Pending, RunPhase::Provisioning, RunPhase::Running] {
            unfinished
                .with_label_values(&[phase.as_str()])
                .set(caches.runs.filter(|run| run.phase == phase).len() as f64);
        }
        let families = [self.registry.gather(), snapshot.gather()].concat();
        let text = TextEncoder::new().encode_to_string(&families)?;
        Ok(text + &Series(&caches.experiments.filter(|_| true)).to_string())
    }
}
