//! `kubectl collider`: writes, checks, runs and explains experiments.

mod cluster;
mod completion;
mod init;
mod lint;
mod output;
mod predict;
mod report;
mod run;
mod text;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// The command could not do its work. It differs from every verdict's code, so that a gate can
/// tell a broken pipeline from a broken consumer.
const FAILED: u8 = 3;

/// Tests what a message consumer does when a message is delivered again
#[derive(Parser)]
#[command(name = "kubectl-collider", bin_name = "kubectl collider", version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    target: cluster::Target,
}

#[derive(Subcommand)]
enum Verb {
    /// Print a commented experiment to start from
    Init(init::Options),
    /// Check experiments, with no cluster
    Lint(lint::Options),
    /// Start a run and wait for it: exits 0 if Verified, 1 if Violated, 2 if Inconclusive
    Run(run::Options),
    /// Explain a run, with a sequence diagram of the scenario that says most
    Report(report::Options),
    /// Ask the model checker whether a design takes effect exactly once, with no cluster
    Predict(predict::Options),
    /// Print a shell's completion script
    Completion(completion::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    dispatch().await.unwrap_or_else(|error| {
        output::remark(&format!("error: {error:#}"));
        ExitCode::from(FAILED)
    })
}

async fn dispatch() -> Result<ExitCode> {
    if let Some(words) = completion::asked_by_kubectl() {
        return completion::answer(Cli::command(), &words);
    }
    let Cli { verb, target } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            usage.print()?;
            return Ok(ExitCode::from(if usage.use_stderr() { FAILED } else { 0 }));
        }
    };
    match verb {
        Verb::Init(options) => init::execute(options, &target).await,
        Verb::Lint(options) => lint::execute(&options),
        Verb::Run(options) => run::execute(options, &target).await,
        Verb::Report(options) => report::execute(options, &target).await,
        Verb::Predict(options) => predict::execute(&options),
        Verb::Completion(options) => completion::execute(&options, Cli::command()),
    }
}
