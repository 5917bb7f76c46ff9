//! The consumers on real frameworks, swept as their example experiments describe them.

use anyhow::{Context, Result, ensure};
use collider_e2e::{Experiment, Namespace};
use collider_resources::FaultKind::{self, Crash, DatabaseDisconnect, Disconnect};
use collider_resources::Outcome::{self, Duplicated, Lost};
use serde_json::Value;

use crate::catalogue::{assert_valid, swept_clean};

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

async fn wrong(
    namespace: &Namespace,
    stack: &str,
    fault: FaultKind,
    outcome: Outcome,
) -> Result<()> {
    let mut experiment = example(stack, "wrong")?;
    if outcome == Lost {
        // A loss is known only once this has passed.
        experiment = experiment.set("timeouts.scenario", "15s");
    }
    let run = namespace.run(&experiment).await?;
    run.violated()?;
    let found = run
        .violations()
        .any(|found| found.fault == fault && found.outcome == Some(outcome));
    ensure!(found, "{fault} should end {outcome}");
    Ok(())
}

async fn fixed(namespace: &Namespace, stack: &str) -> Result<()> {
    swept_clean(&namespace.run(&example(stack, "fixed")?).await?)
}

cases! {
    celery_wrong => wrong("celery", Crash, Lost);
    spring_wrong => wrong("spring", Crash, Duplicated);
    go_wrong => wrong("go", Disconnect, Duplicated);
    go_fixed => fixed("go");
    node_wrong => wrong("node", DatabaseDisconnect, Lost);
    node_fixed => fixed("node");
}

/// These two start slowly, and a sweep starts them a dozen times.
mod full {
    use super::*;

    cases! {
        celery_fixed => fixed("celery");
        spring_fixed => fixed("spring");
    }
}

#[test]
fn the_examples_are_valid() -> Result<()> {
    for stack in ["celery", "spring", "go", "node"] {
        assert_valid(&example(stack, "fixed")?);
    }
    Ok(())
}
