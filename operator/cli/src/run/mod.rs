//! `run`: asks for a run, follows it, and exits with its verdict.

mod follow;
mod junit;
mod progress;
mod request;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use collider_resources::{CollisionRun, GoDuration, Verdict};
use serde_json::json;

use crate::cluster::{Cluster, Target};
use crate::output::{self, Format};
use crate::{lint, text};
use progress::Progress;
use request::Request;

/// The flags of `run`.
#[derive(clap::Args)]
pub struct Options {
    /// An experiment that is in the cluster
    #[arg(required_unless_present = "filename", conflicts_with = "filename")]
    name: Option<String>,
    /// Create or replace the experiments in a file, a folder, or - for standard input
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// Write JUnit XML, with a test case for each scenario
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Stop waiting after this long, such as 10m; the run goes on
    #[arg(long, value_name = "DURATION")]
    timeout: Option<GoDuration>,
    /// The output's format; with json, progress goes to standard error
    #[arg(short, long, default_value = "text")]
    output: Format,
}

/// Runs the experiments, and exits with the worst verdict.
pub async fn execute(options: Options, target: &Target) -> Result<ExitCode> {
    if let Some(path) = &options.junit {
        ensure!(
            path.as_os_str() != "-",
            "--junit takes a file, not standard output"
        );
        // A bad path fails now, and an earlier pass does not outlive an interrupted command.
        output::save(
            path,
            &junit::render(&[], Some("the command did not finish"))?,
        )?;
    }
    let mut runs = Vec::new();
    let work = run_all(&options, target, &mut runs);
    let ended = match &options.timeout {
        None => work.await,
        Some(limit) => (tokio::time::timeout(limit.get(), work).await)
            .unwrap_or_else(|_| bail!("no verdict within {limit}; the run goes on in the cluster")),
    };
    if let Some(path) = &options.junit {
        let error = ended.as_ref().err().map(|error| format!("{error:#}"));
        output::save(path, &junit::render(&runs, error.as_deref())?)?;
    }
    ended?;
    if options.output == Format::Json {
        match runs.as_slice() {
            [run] => output::print_json(run)?,
            _ => output::print_json(&json!({"apiVersion": "v1", "kind": "List", "items": runs}))?,
        }
    }
    let worst = runs.iter().map(verdict_of).max();
    Ok(ExitCode::from(match worst.context("nothing was run")? {
        Verdict::Verified => 0,
        Verdict::Violated => 1,
        Verdict::Inconclusive => 2,
    }))
}

async fn run_all(options: &Options, target: &Target, runs: &mut Vec<CollisionRun>) -> Result<()> {
    let requests = match &options.name {
        Some(name) => vec![request::by_name(target.connect().await?, name).await?],
        None => request_files(&options.filename, target).await?,
    };
    let (palette, show): (_, fn(&str) -> Result<()>) = match options.output {
        Format::Text => (output::palette(&std::io::stdout()), output::print),
        Format::Json => (output::palette(&std::io::stderr()), |text| {
            output::print_aside(text);
            Ok(())
        }),
    };
    for request in &requests {
        if !runs.is_empty() {
            show("\n")?;
        }
        let mut progress = Progress::new(palette);
        runs.push(follow::follow(request, |run| show(&progress.news(run))).await?);
    }
    Ok(())
}

async fn request_files(paths: &[PathBuf], target: &Target) -> Result<Vec<Request>> {
    let review = lint::review(paths)?;
    for finding in &review.findings {
        output::remark(&finding.to_string());
    }
    let problems = review.findings.len();
    ensure!(
        problems == 0,
        "{}; nothing was run",
        text::count(problems, "problem")
    );
    for other in &review.others {
        output::remark(&format!(
            "warning: {other} is no experiment, and is not applied: use kubectl apply"
        ));
    }
    let default = target.connect().await?;
    let mut placed = Vec::new();
    for experiment in &review.experiments {
        let own = experiment["metadata"]["namespace"].as_str();
        if let Some((own, flag)) = own.zip(target.namespace.as_deref()) {
            let name = lint::name_of(experiment);
            ensure!(
                own == flag,
                "{name} has the namespace {own}, but --namespace says {flag}"
            );
        }
        let cluster = Cluster {
            namespace: own.unwrap_or(&default.namespace).to_owned(),
            client: default.client.clone(),
        };
        placed.push((cluster, experiment));
    }
    let mut requests = Vec::new();
    for (cluster, experiment) in placed {
        requests.push(request::with_manifest(cluster, experiment).await?);
    }
    Ok(requests)
}

/// A run's verdict. Having none is never a pass.
fn verdict_of(run: &CollisionRun) -> Verdict {
    let verdict = run.status.as_ref().and_then(|status| status.verdict);
    verdict.unwrap_or(Verdict::Inconclusive)
}
