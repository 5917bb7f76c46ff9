//! Plays one run's scenarios in its sandbox, and reports the verdict.

mod broker;
mod play;
mod relay;
mod sandbox;

use collider_resources::Reason;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use collider_judge::{Doubt, Event};
use collider_resources::sandbox::{BRIEF_PATH, Brief};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use play::Rig;
use sandbox::report::Report;

/// What the runner keeps of `timeouts.run` for storing its history before Kubernetes ends it.
const TIME_TO_REPORT: Duration = Duration::from_secs(10);

// One thread: the relay's decisions are serial anyway, and a frame is not handed between cores.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,collider=info".into());
    tracing_subscriber::fmt()
        .json()
        .with_env_filter(filter)
        .init();

    let brief = std::fs::read(BRIEF_PATH).with_context(|| format!("cannot read {BRIEF_PATH}"))?;
    let brief: Brief = serde_json::from_slice(&brief).context("cannot parse the brief")?;
    let ip: IpAddr = std::env::var("POD_IP")
        .context("POD_IP is not set")?
        .parse()?;
    let client = kube::Client::try_default().await?;
    let mut stop = signal(SignalKind::terminate())?;

    let limit = brief.spec.timeouts.run();
    let limit = limit - TIME_TO_REPORT.min(limit / 4);
    let report = Report::new(client.clone(), &brief);
    let mut rig = Rig::new(client, brief, ip);
    let outcome = tokio::select! {
        outcome = play::run(&mut rig, &report) => outcome,
        () = tokio::time::sleep(limit) => {
            let text = "the run was not over within timeouts.run; raise that, or list fewer faults";
            Err(Doubt::new(Reason::DeadlineExceeded, text).into())
        }
        _ = stop.recv() => Err(Doubt::new(Reason::RunnerFailed, "the runner was stopped during the run").into()),
    };
    if let Err(error) = outcome {
        let doubt = rig.explain(error).await;
        rig.relay.record(Event::Aborted(doubt));
        let logs = rig.consumer_logs().await;
        report.update(|status| {
            if status.logs.is_empty() {
                status.logs = logs;
            }
        });
    }
    report
        .finish(&rig.relay.read(|state| state.journal.history().clone()))
        .await
}
