//! The lines and the files that a local run gives a person or a pipeline.

use anyhow::{Result, ensure};
use collider_e2e::catalogue::*;
use collider_e2e::{Local, command, has};

async fn lines(local: &Local) -> Result<()> {
    let invocation = local
        .invoke(&small(SOUND))
        .text()
        .flags("--junit junit.xml");
    let ended = invocation.ended().await?;
    ended.exited(0)?;
    has(
        ended.output(),
        &[
            "of payments",
            "Playing 1 scenario.",
            "✓ disconnect-before-ack",
            "✓ Verified",
        ],
    )?;
    ensure!(
        !ended.output().contains("note:"),
        "a note is on standard output"
    );
    has(
        &local.read("junit.xml")?,
        &[
            r#"failures="0" errors="0""#,
            r#"name="disconnect-before-ack""#,
        ],
    )
}

async fn violation(local: &Local) -> Result<()> {
    let invocation = local
        .invoke(&small(FAULTY))
        .flags("--junit junit.xml --html run.html");
    let ended = invocation.ended().await?;
    let run = ended.run()?;
    duplicated(&run)?;
    has(
        &ended.progress(),
        &["✗ disconnect-before-ack", "✗ Violated"],
    )?;
    has(
        &local.read("junit.xml")?,
        &[r#"failures="1""#, r#"type="Duplicated""#],
    )?;
    has(&local.read("run.html")?, &["<svg", &run.name, "✗ Violated"])?;

    let line = format!(
        "env KUBECONFIG=/dev/null collider report -f {}",
        ended.saved().display()
    );
    has(
        &command(&line, "").await?,
        &[&run.name, "lost ✗", "redeliver", "Observed   2: Duplicated"],
    )
}

async fn undecided(local: &Local) -> Result<()> {
    let experiment = small(SOUND).set("database.initSql", "create tabel payments");
    let ended = local
        .invoke(&experiment)
        .flags("--junit junit.xml")
        .ended()
        .await?;
    ended.run()?.inconclusive("InitSqlFailed", "tabel")?;
    has(&local.read("junit.xml")?, &[r#"errors="1""#, "tabel"])?;
    let line = format!(
        "env KUBECONFIG=/dev/null collider report -f {}",
        ended.saved().display()
    );
    has(&command(&line, "").await?, &["? Inconclusive", "tabel"])
}

async fn out_of_time(local: &Local) -> Result<()> {
    let experiment = small(SOUND).set("faults", endless());
    let invocation = local
        .invoke(&experiment)
        .flags("--timeout 3s --junit junit.xml");
    let ended = invocation.start().await?.ended_within(PROMPTLY).await?;
    ended.refused(&["did not end within 3s"])?;
    has(
        &local.read("junit.xml")?,
        &[r#"errors="1""#, "did not end within 3s"],
    )
}

/// `stop` ends it, or else `--timeout` does.
async fn cut_short(local: &Local, stop: Option<Stop>) -> Result<()> {
    let timeout = stop.map_or("--timeout 30s", |_| "");
    let flags = format!("--junit junit.xml --html page.html {timeout}");
    let invocation = local.invoke(&small(FAULTY).set("faults", endless()));
    let mut running = invocation.flags(&flags).start().await?;
    running.says("✗ disconnect-before-ack").await?;
    if let Some(stop) = stop {
        stop.send(&running).await?;
    }
    let ended = running.ended_within(PROMPTLY).await?;
    let run = ended.run()?;
    duplicated(&run)?;
    ensure!(!ended.history()?.comparisons.is_empty());
    has(&ended.progress(), &["Violated", "kind: Disconnect"])?;
    has(
        &local.read("junit.xml")?,
        &[r#"failures="1""#, r#"type="Duplicated""#],
    )?;
    has(&local.read("page.html")?, &["Duplicated", "<svg"])
}

async fn other_name(local: &Local) -> Result<()> {
    let invocation = local.invoke(&small(FAULTY)).program("kubectl-collider");
    duplicated(&invocation.run().await?)
}

cases! {
    a_pass_has_the_lines_of_a_cluster_run => lines();
    a_violation_is_saved_drawn_and_reported => violation();
    an_undecided_run_is_saved_and_reported => undecided();
    a_timeout_ends_the_run => out_of_time();
    a_violation_outlasts_a_timeout => cut_short(None);
    a_violation_outlasts_ctrl_c => cut_short(Some(Stop::CtrlC));
    a_violation_outlasts_sigterm => cut_short(Some(Stop::Term));
    the_plugins_name_runs_locally_too => other_name();
}
