//! `run --keep`: the sandbox of a run that does not pass stays up, and then goes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use collider_api::CollisionRun;
use collider_e2e::{Namespace, Progress, command, has};
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use crate::shell::Shell;
use crate::subjects::*;

cases! {
    each_command_that_it_names_works => as_told();
    a_one_off_runs_sandbox_goes_at_the_stated_time => expires();
}

/// What a violated run says on standard error.
async fn advice(shell: &Shell<'_>, arguments: &str) -> Result<String> {
    let plugin = shell.start(Path::new("collider"), arguments)?;
    let output = plugin.wait_with_output().await?;
    let said = String::from_utf8(output.stderr)?;
    ensure!(output.status.code() == Some(1), "{}: {said}", output.status);
    Ok(said)
}

async fn as_told(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    let payments = Progress::start(namespace, &small(FAULTY).set("suspend", true)).await?;
    let said = advice(&shell, "run payments --keep --timeout 5m").await?;
    let paste = async |label: &str, typed: &str| {
        let line = said.lines().find_map(|line| line.split_once(label));
        let line = line.with_context(|| format!("no {label} in {said}"))?.1;
        command("bash", &format!("{line} <<<'{typed}'")).await
    };
    payments.finished(1).await?;
    let pods = paste("Its pods:", "").await?;
    for part in ["broker", "database", "runner", "consumer"] {
        let runs = |line: &str| line.contains(part) && line.contains("Running");
        ensure!(pods.lines().any(runs), "no {part} runs: {pods}");
    }
    has(
        &paste("Their logs:", "").await?,
        &["-database/", "-consumer-"],
    )?;
    let twice = "select max(n) * 21 from (select count(*) n from payments group by order_id) t";
    has(&paste("Its database:", twice).await?, &["42"])?;
    paste("To end it:", "").await?;
    payments.keeps_only_results().await?;

    shell.collider("run payments", 1).await?;
    payments.keeps_only_results().await?;
    payments
        .change(json!({"consumer": {"args": [SOUND]}}))
        .await?;
    shell.collider("run payments --keep", 0).await?;
    payments.keeps_only_results().await
}

async fn expires(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&small(FAULTY))?;
    let arguments =
        "run -f experiment.json --image dev.test/consumer-rust:dev --keep=20s --timeout 5m";
    let said = advice(&shell, arguments).await?;
    let removed = |run: &CollisionRun| run.status.iter().any(|status| status.sandbox_removed);
    let limit = collider_e2e::catalogue::PROMPTLY;
    let run = namespace.wait("the sandbox to go", limit, removed).await?;
    let until = run.kept_until().context("the run keeps nothing")?;
    ensure!(Timestamp::now() >= until, "the sandbox went early");
    has(&said, &[&until.strftime("%H:%M:%S UTC").to_string()])
}
