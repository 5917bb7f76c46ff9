//! `kubectl collider`: writes, checks, runs and explains experiments.

// It is a library only so that two programs can share it.
#![doc(hidden)]

mod cluster;
mod completion;
mod draft;
mod init;
mod input;
mod lint;
mod output;
mod predict;
mod report;
mod run;
mod text;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// The command could not do its work. It differs from every verdict's code, so that a gate can
/// tell a broken pipeline from a broken consumer.
const FAILED: u8 = 3;

/// Tests what a message consumer does when a message is delivered again
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    target: cluster::Target,
}

#[derive(Subcommand)]
enum Verb {
    /// Print a commented experiment to start from
    Init(Box<init::Options>),
    /// Check experiments, with no cluster
    Lint(lint::Options),
    /// Run an experiment, here or on a cluster: exits 0 if Verified, 1 if Violated, 2 if Inconclusive
    Run(Box<run::Options>),
    /// Explain a run, with a sequence diagram of the scenario that says most
    Report(report::Options),
    /// Ask the model checker whether a design takes effect exactly once, with no cluster
    Predict(predict::Options),
    /// Print a shell's completion script
    Completion(completion::Options),
}

/// The whole program, whose file is called `name`.
pub fn main(name: &'static str) -> ExitCode {
    collider_local::run_as_helper().unwrap_or_else(|| {
        collider_engine::raise_file_limit();
        dispatch(name).unwrap_or_else(|error| {
            output::remark(&format!("error: {error:#}"));
            let interrupted = error.downcast_ref().and_then(run::Interrupted::code);
            ExitCode::from(interrupted.unwrap_or(FAILED))
        })
    })
}

#[tokio::main(flavor = "current_thread")]
async fn dispatch(name: &'static str) -> Result<ExitCode> {
    // kubectl runs `kubectl-collider` for `kubectl collider`.
    let typed = name.replace('-', " ");
    let command = || Cli::command().name(name).bin_name(&typed);
    if let Some(words) = completion::asked_by_kubectl() {
        return completion::answer(command(), &words);
    }
    let parsed = (command().try_get_matches()).and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { verb, target } = match parsed {
        Ok(cli) => cli,
        Err(usage) => {
            usage.print()?;
            return Ok(ExitCode::from(if usage.use_stderr() { FAILED } else { 0 }));
        }
    };
    match verb {
        Verb::Init(options) => init::execute(*options, &target).await,
        Verb::Lint(options) => lint::execute(&options),
        Verb::Run(options) => run::execute(*options, &target, &typed).await,
        Verb::Report(options) => report::execute(options, &target).await,
        Verb::Predict(options) => predict::execute(&options),
        Verb::Completion(options) => completion::execute(&options, command()),
    }
}
