//! Plays one shard of a run in its sandbox of pods. The first shard's runner stores the verdict.

mod api;
mod authority;
mod dials;
mod gate;
mod host;
mod isolation;
mod meeting;
mod pods;
mod process;
mod report;
mod secrets;
mod spares;
mod unlisted;
mod waits;
mod watcher;

use std::net::IpAddr;

use anyhow::{Context, Result};
use collider_api::sandbox::{CONFIG_PATH, MEMORY_VARIABLE, RunnerConfig};
use collider_api::{Reason, Verdict};
use collider_engine::{Assignment, Authority, RecordLimit, Redactor, Run, Shard};
use collider_history::Finding;
use collider_sandbox::Logins;
use futures::TryFutureExt;
use kube::Api;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use host::PodHost;
use pods::Pods;
use process::Factory;
use report::Report;

// One thread: the relay's decisions are serial anyway, and a frame is not handed between cores.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,collider=info".into());
    tracing_subscriber::fmt()
        .json()
        .with_env_filter(filter)
        .init();
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [verb, runner] if verb == "watch" => watcher::run(runner.parse()?).await,
        _ => play().await,
    }
}

async fn play() -> Result<()> {
    collider_engine::raise_file_limit();

    let config =
        std::fs::read(CONFIG_PATH).with_context(|| format!("cannot read {CONFIG_PATH}"))?;
    let mut config: RunnerConfig =
        serde_json::from_slice(&config).context("cannot parse the config")?;
    let shard = meeting::own_shard()?;
    config.move_to_shard(shard);
    let ip: IpAddr = std::env::var("POD_IP")
        .context("POD_IP is not set")?
        .parse()?;
    let memory =
        std::env::var(MEMORY_VARIABLE).with_context(|| format!("{MEMORY_VARIABLE} is not set"))?;
    let record_limit = RecordLimit::within(memory.parse()?);
    let client = kube::Client::try_default().await?;
    let mut terminate = signal(SignalKind::terminate())?;
    let (missing, keeps) = (secrets::missing(&config.spec), config.keeps);
    let stop = async {
        if let Some(missing) = missing {
            return missing;
        }
        terminate.recv().await;
        let text = "the runner was stopped during the run";
        Finding::new(Reason::RunnerFailed, text)
    };

    let authority = Authority::new(&config.spec)?;
    authority::publish(&authority, shard, &mut config, client.clone()).await?;
    let assignment = Assignment {
        authority,
        spec: config.spec.clone(),
        logins: Logins {
            broker: config.broker_login.clone(),
            database: config.database_login.clone(),
            database_name: config.database_name.clone(),
        },
        secrets: secrets::values(),
        init_sql: config.init_sql.clone(),
    };
    let api = Api::namespaced(client.clone(), &config.namespace);
    let pods = Pods::watch(api, &config.run_uid);
    let startup = config.spec.timeouts.startup();
    if shard > 0 {
        let line = meeting::call(pods.clone(), startup).await?;
        let part = Shard::new(assignment);
        part.relay().set_record_limit(record_limit);
        let mut host = PodHost::new(Factory::new(config, ip, part.relay(), pods).await?);
        part.play(line, &mut host, stop).await;
        // A runner that exits before the verdict has ended the run.
        terminate.recv().await;
        return Ok(());
    }

    let redactor = Redactor::new(&assignment);
    let mut run = Run::new(assignment).resuming(config.resume.clone());
    run.relay().set_record_limit(record_limit);
    let report = Report::start(client, &config, run.progress());
    let meeting = meeting::host(run.take_lines(), ip, pods.clone(), startup);
    tokio::spawn(meeting.inspect_err(|error| tracing::error!("{error:#}")));
    let mut host = PodHost::new(Factory::new(config, ip, run.relay(), pods).await?);
    let mut finished = run.play(&mut host, stop).await;
    finished.status.isolation = host.isolation;
    if let Some(message) = &mut finished.status.message
        && finished.status.reason.as_deref() == Some(Reason::SandboxFailed.as_str())
    {
        *message += &redactor.quote_end(&host.failed_servers_log().await);
    }
    let passed = finished.status.verdict == Some(Verdict::Verified);
    report.finish(finished).await?;
    // The replicas reach their servers through the relay, and many would exit without it.
    if keeps && !passed {
        terminate.recv().await;
    }
    Ok(())
}
