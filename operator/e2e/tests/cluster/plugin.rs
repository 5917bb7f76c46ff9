//! `kubectl collider`, as a pipeline would use it.

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::CollisionExperiment;
use collider_e2e::{Experiment, Namespace, has};
use serde_json::{Value, json};

use crate::lost_ack;
use crate::shell::Shell;

cases! {
    the_gate_follows_a_consumer_from_right_to_wrong => right_then_wrong();
    an_undecided_run_exits_2 => undecided();
    what_cannot_run_exits_3 => errors();
    init_takes_no_value_from_a_deployment => init_from_deployment();
}

fn experiment(args: &str) -> Experiment {
    Experiment::reference(Nats, args)
        .alone()
        .hits(lost_ack(), 1)
}

fn guarded() -> Experiment {
    experiment("unique-key").schema_with("create unique index on payments (order_id);")
}

async fn right_then_wrong(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&guarded().set("historyLimit", 9))?;
    let progress = shell
        .collider("run -f experiment.json --junit junit.xml", 0)
        .await?;
    has(&progress, &["✓ disconnect-before-ack", "✓ Verified"])?;
    has(
        &shell.read("junit.xml")?,
        &[
            r#"failures="0" errors="0""#,
            r#"name="disconnect-before-ack""#,
        ],
    )?;

    // The experiment still says Verified when this starts.
    shell.write(&experiment("at-least-once"))?;
    let progress = shell
        .collider("run -f experiment.json --junit junit.xml", 1)
        .await?;
    has(&progress, &["✗ disconnect-before-ack", "✗ Violated"])?;
    has(
        &shell.read("junit.xml")?,
        &[r#"failures="1""#, r#"type="Duplicated""#],
    )?;
    let stored = namespace
        .api::<CollisionExperiment>()
        .get("payments")
        .await?;
    ensure!(
        stored.spec.history_limit.is_none(),
        "a field that left the file is still set"
    );

    let again = "run payments -o json --save saved.json --html run.html";
    let run: Value = serde_json::from_str(&shell.collider(again, 1).await?)?;
    ensure!(
        run["spec"]["number"] == 3,
        "it answered with {}",
        run["metadata"]["name"]
    );
    let name = run["metadata"]["name"]
        .as_str()
        .context("the run has no name")?;

    let report = shell.collider("report payments", 0).await?;
    has(
        &report,
        &[
            name,
            "lost ✗",
            "redeliver",
            "Observed   2: Duplicated",
            "✓ Verified",
        ],
    )?;
    ensure!(report == shell.collider(&format!("report {name}"), 0).await?);
    has(
        &shell.collider("report -f saved.json", 0).await?,
        &[name, "lost ✗", "Observed   2: Duplicated"],
    )?;
    has(&shell.read("run.html")?, &["<svg", name])?;
    shell
        .collider(&format!("report run/{name} --html report.html"), 0)
        .await?;
    has(&shell.read("report.html")?, &["<svg", "✓ Verified"])
}

async fn undecided(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    shell.write(&guarded().set("database.initSql", "create tabel payments"))?;
    has(
        &shell
            .collider("run -f experiment.json --junit junit.xml", 2)
            .await?,
        &["? Inconclusive"],
    )?;
    has(&shell.read("junit.xml")?, &[r#"errors="1""#, "tabel"])?;
    has(
        &shell.collider("report payments", 0).await?,
        &["? Inconclusive", "tabel"],
    )
}

async fn errors(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    has(
        &shell.collider("run absent", 3).await?,
        &["absent", "not found"],
    )?;
    has(
        &shell.collider("report absent", 3).await?,
        &["no experiment or run absent"],
    )?;
    has(
        &shell.collider("run absent --context nowhere", 3).await?,
        &["nowhere"],
    )?;

    shell.write(&guarded().set("schedule", "soon"))?;
    has(
        &shell.collider("run -f experiment.json", 3).await?,
        &["spec.schedule"],
    )?;
    ensure!(
        namespace
            .api::<CollisionExperiment>()
            .get_opt("payments")
            .await?
            .is_none()
    );

    shell.write(&guarded().set("consumer", json!({"deployment": {"name": "gone"}})))?;
    has(
        &shell.collider("run -f experiment.json", 3).await?,
        &["cannot run", "gone"],
    )?;
    has(
        &shell.collider("run payments --timeout 1s", 3).await?,
        &["did not end within 1s"],
    )
}

async fn init_from_deployment(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    namespace
        .kubectl("create deployment orders --image dev.test/consumer-rust:dev --replicas 0")
        .await?;
    has(
        &shell.collider("init --deployment orders", 3).await?,
        &["--broker"],
    )?;

    namespace
        .kubectl("set env deployment/orders BUS=nats://production API_KEY=production")
        .await?;
    let draft = shell.collider("init --deployment orders", 0).await?;
    has(
        &draft,
        &[
            "kind: NATS",
            "name: BUS\n        value: $(BROKER_URL)",
            "#   API_KEY",
        ],
    )?;
    ensure!(
        !draft.contains("production"),
        "a value was copied:\n{draft}"
    );
    std::fs::write(shell.folder.join("draft.yaml"), draft)?;
    shell.collider("lint draft.yaml", 0).await.map(drop)
}

/// Slow, since it compiles the plugin afresh; and it replaces the operator.
mod full {
    mod alone {
        use collider_e2e::{OPERATOR_NAMESPACE, command, install_plugin};

        use super::super::*;

        cases! {
            the_packaged_chart_and_the_installed_plugin_run_an_experiment => released();
        }

        async fn released(namespace: &Namespace) -> Result<()> {
            let shell = Shell::new(namespace)?;
            install_plugin(&shell.folder).await?;

            let folder = shell.folder.display();
            let packaged =
                command(&format!("helm package charts/collider -d {folder}"), "").await?;
            let archive = packaged
                .split_whitespace()
                .last()
                .context("helm named no archive")?;
            let helm = format!("helm --namespace {OPERATOR_NAMESPACE}");
            let values = command(&format!("{helm} get values collider --output yaml"), "").await?;
            command(
                &format!("{helm} uninstall collider --wait --cascade foreground"),
                "",
            )
            .await?;
            (command(
                &format!("{helm} install collider {archive} --wait --values -"),
                &values,
            )
            .await)
                .context("the archive does not install; `make up` restores the chart")?;

            shell.write(&experiment("at-least-once"))?;
            let plugin = shell.folder.join("bin/kubectl-collider");
            has(
                &shell.exits(&plugin, "run -f experiment.json", 1).await?,
                &["✗ Violated"],
            )
        }
    }
}
