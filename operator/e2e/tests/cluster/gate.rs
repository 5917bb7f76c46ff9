//! `run --image`: a run for a pull request, which leaves no mark.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionRun, Trigger::Created};
use collider_e2e::catalogue::PROMPTLY;
use collider_e2e::{Namespace, Progress, command, eventually, has, metrics};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::shell::Shell;
use crate::subjects::*;

const CONSUMER: &str = "dev.test/consumer-rust:dev";

cases! {
    a_violation_outlasts_a_signal => interrupted_after_a_violation();
    a_violation_leaves_the_experiment_its_events_and_its_metrics_alone => leaves_no_mark();
    the_pipelines_role_tests_what_the_operator_would_and_can_change_no_experiment => as_a_pipeline();
    a_file_with_the_longest_name_runs_and_is_not_stored => from_a_file();
    what_cannot_run_exits_3_and_creates_nothing => errors();
    ctrl_c_removes_the_run => interrupted("INT", 130);
    sigterm_removes_the_run => interrupted("TERM", 143);
    a_timeout_removes_the_run => timed_out();
    the_operator_removes_the_run_of_a_killed_plugin => killed();
}

/// All that anyone sees of the namespace's experiments.
async fn appearance(namespace: &Namespace) -> Result<String> {
    let objects = namespace.kubectl("get cexp --output yaml").await?;
    let events =
        "get events --field-selector involvedObject.kind=CollisionExperiment --output yaml";
    let events = namespace.kubectl(events).await?;
    let metrics = metrics().await?;
    let own = format!("namespace=\"{}\"", namespace.name());
    let own: Vec<_> = metrics.lines().filter(|line| line.contains(&own)).collect();
    has(&events, &["reason: Verified"])?;
    has(&own.concat(), &[r#"verdict="Verified"} 1"#])?;
    Ok(objects + &events + &own.join("\n"))
}

async fn leaves_no_mark(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    let deployed = image(namespace, "main", SOUND).await?;
    let proposed = image(namespace, "pr", FAULTY).await?;
    let experiment = small("").set("consumer.image", deployed);
    let payments = Progress::start(namespace, &experiment).await?;
    payments.finished(1).await?.0.verified()?;
    payments.keeps_only_results().await?;
    let before = collider_e2e::until(PROMPTLY, async || appearance(namespace).await).await?;

    let gate = format!("run payments --image {proposed} --save saved.json --junit junit.xml");
    let progress = shell.collider(&gate, 1).await?;
    has(&progress, &["✗ Violated", "report -f saved.json"])?;
    has(&shell.read("junit.xml")?, &[r#"failures="1""#])?;

    payments.was_triggered_by(&[Created]).await?;
    payments.keeps_only_results().await?;
    let after = appearance(namespace).await?;
    ensure!(after == before, "{before}\nbecame\n{after}");
    let report = shell.collider("report -f saved.json", 0).await?;
    has(&report, &[&proposed, "redeliver", "2: Duplicated"])
}

async fn as_a_pipeline(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    namespace.kubectl("apply -f manifests/ci/rbac.yaml").await?;
    let config = command("kubectl config view --minify --flatten --output json", "").await?;
    let mut config: Value = serde_json::from_str(&config)?;
    let account = format!("system:serviceaccount:{}:collider-gate", namespace.name());
    config["users"][0]["user"]["as"] = account.into();
    std::fs::write(shell.folder.join("kubeconfig"), config.to_string())?;

    // The image is sound by itself, so a violation shows that the arguments were borrowed.
    let image = image(namespace, "1", SOUND).await?;
    let mut followed = deployment(&image);
    followed["spec"]["template"]["spec"]["containers"][0]["args"] = json!([FAULTY]);
    namespace.apply(&followed).await?;
    let payments = Progress::start(namespace, &following().set("historyLimit", 3)).await?;
    let own = payments.reaches(1, |_| true).await?;

    let plain = "run payments --kubeconfig kubeconfig";
    let gate = format!("{plain} --image {image} --html run.html -o json");
    let run: CollisionRun = serde_json::from_str(&shell.collider(&gate, 1).await?)?;
    ensure!(
        run.spec.template == own.spec.template,
        "{:#?} is not {:#?}",
        run.spec.template,
        own.spec.template
    );
    has(&shell.read("run.html")?, &["<svg"])?;
    has(&shell.collider(plain, 3).await?, &["cannot patch"])?;
    duplicated(&payments.finished(1).await?.0)?;
    payments.was_triggered_by(&[Created]).await
}

async fn from_a_file(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    let absent = small(SOUND).set("consumer.image", "dev.test/absent:1");
    let mut document = absent.document().clone();
    document["metadata"]["name"] = format!("shop.{}", "p".repeat(58)).into();
    std::fs::write(shell.folder.join("long.json"), document.to_string())?;
    let gate = format!("run -f long.json --image {CONSUMER}");
    has(&shell.collider(&gate, 0).await?, &["✓ Verified"])?;
    namespace.holds_only(Vec::new()).await
}

async fn errors(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&following())?;
    for (arguments, causes) in [
        ("absent --image a:1", ["cannot run absent", "not found"]),
        ("absent --image a:", ["--image", "variable"]),
        (
            "-f experiment.json --image a:1",
            ["spec.consumer.deployment.name", "not found"],
        ),
    ] {
        let said = shell.collider(&format!("run {arguments}"), 3).await?;
        has(&said, &causes)?;
    }
    namespace.holds_only(Vec::new()).await
}

/// Starts the gate on the shell's file. kubectl becomes the plugin, so a signal reaches that.
fn start(shell: &Shell) -> Result<Child> {
    let gate = format!("collider run -f experiment.json --image {CONSUMER}");
    shell.start(Path::new("kubectl"), &gate)
}

async fn interrupted(namespace: &Namespace, signal: &str, code: i32) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&small(SOUND).set("faults", endless()))?;
    let plugin = start(&shell)?;
    namespace.pod("consumer").await?;
    let id = plugin.id().context("the plugin has ended")?;
    command(&format!("kill -s {signal} {id}"), "").await?;
    let ended = tokio::time::timeout(PROMPTLY, plugin.wait_with_output()).await??;
    ensure!(ended.status.code() == Some(code), "{ended:?}");
    namespace.holds_only(Vec::new()).await
}

async fn interrupted_after_a_violation(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&small(FAULTY).set("faults", endless()))?;
    let gate = "collider run -f experiment.json --junit junit.xml --save run.json --html run.html";
    let mut plugin = shell.start(Path::new("kubectl"), gate)?;
    let mut lines = BufReader::new(plugin.stdout.take().context("it has no output")?).lines();
    let mut until = async |part: &str| {
        while !(lines.next_line().await?.context("the plugin has ended")?).contains(part) {}
        anyhow::Ok(())
    };
    tokio::time::timeout(PROMPTLY, until("✗ disconnect-before-ack")).await??;
    let id = plugin.id().context("the plugin has ended")?;
    command(&format!("kill -s TERM {id}"), "").await?;
    tokio::time::timeout(PROMPTLY, until("payments was written twice")).await??;
    ensure!(plugin.wait().await?.code() == Some(1));
    has(&shell.read("junit.xml")?, &[r#"failures="1""#])?;
    has(&shell.read("run.html")?, &["payments was written twice"])?;
    has(
        &shell.collider("report -f run.json", 0).await?,
        &["✗ Violated"],
    )
}

async fn timed_out(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&small(SOUND).set("faults", endless()))?;
    let gate = format!("run -f experiment.json --image {CONSUMER} --timeout 10s");
    has(
        &shell.collider(&gate, 3).await?,
        &["did not end within 10s"],
    )?;
    // An Event outlives its object, and shows that there was a run to remove.
    let events = async || has(&namespace.kubectl("get events").await?, &["payments-once-"]);
    eventually(PROMPTLY, events).await?;
    namespace.holds_only(Vec::new()).await
}

async fn killed(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&small(SOUND))?;
    let mut plugin = start(&shell)?;
    let any = |_: &CollisionRun| true;
    let name = namespace.wait("the run", PROMPTLY, any).await?.name_any();
    plugin.kill().await?;

    let cleared = |run: &CollisionRun| run.status.iter().any(|status| status.sandbox_removed);
    namespace.wait("its end", PROMPTLY, cleared).await?;
    let report = shell.collider(&format!("report run/{name}"), 0).await?;
    has(&report, &["✓ Verified"])?;

    // The hour is nearly over, so it is the operator's timer that must end it.
    let ended = Timestamp::now() - SignedDuration::from_secs(3595);
    let patch = Patch::Merge(json!({"status": {"finishTime": ended}}));
    (namespace.api::<CollisionRun>())
        .patch_status(&name, &PatchParams::default(), &patch)
        .await?;
    namespace.holds_only(Vec::new()).await
}
