//! The consumers on real frameworks, swept as their example experiments describe them.

use anyhow::{Context, Result, ensure};
use collider_resources::FaultKind::{self, Crash, DatabaseDisconnect, Disconnect};
use collider_resources::Outcome::{self, Duplicated, Lost};
use serde_json::Value;

use super::swept_clean;
use crate::{Experiment, Host};

/// A folder of `consumers/`, the fault that exposes its wrong form, and what then becomes of the message.
#[derive(Clone, Copy)]
pub struct Framework(&'static str, FaultKind, Outcome);

pub const CELERY: Framework = Framework("celery", Crash, Lost);
pub const SPRING: Framework = Framework("spring", Crash, Duplicated);
pub const GO: Framework = Framework("go", Disconnect, Duplicated);
pub const NODE: Framework = Framework("node", DatabaseDisconnect, Lost);

fn example(stack: &str, form: &str) -> Result<Experiment> {
    let experiment = Experiment::load(&format!("consumers/{stack}/experiment.yaml"))?;
    let args = experiment.document()["spec"]["consumer"]["args"].as_array();
    let mut args: Vec<Value> = args.context("the example has no args")?.clone();
    let chosen = args
        .iter_mut()
        .find(|arg| *arg == "wrong" || *arg == "fixed");
    *chosen.context("the example's args choose no form")? = form.into();
    Ok(experiment.set("consumer.args", args).restricted())
}

/// Checks that the sweep finds the bug of the wrong form.
pub async fn wrong(host: &impl Host, Framework(stack, fault, outcome): Framework) -> Result<()> {
    let mut experiment = example(stack, "wrong")?;
    if outcome == Lost {
        // A loss is known only once this has passed.
        experiment = experiment.set("timeouts.scenario", "15s");
    }
    let run = host.run(&experiment).await?;
    run.violated()?;
    let found = run
        .violations()
        .any(|found| found.fault == fault && found.outcome == Some(outcome));
    ensure!(found, "{fault} should end {outcome}");
    Ok(())
}

/// Checks that the sweep passes the fixed form.
pub async fn fixed(host: &impl Host, Framework(stack, ..): Framework) -> Result<()> {
    swept_clean(&host.run(&example(stack, "fixed")?).await?)
}

#[test]
fn the_examples_are_valid() -> Result<()> {
    for Framework(stack, ..) in [CELERY, SPRING, GO, NODE] {
        example(stack, "fixed")?.validate()?;
    }
    Ok(())
}
