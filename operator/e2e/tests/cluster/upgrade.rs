//! From release 0.2 to the working tree, by Helm. `dev/old-release` must have built 0.2.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionRun, ExperimentStatus, Trigger::*, Verdict};
use collider_e2e::catalogue::UNIQUE_PAYMENTS;
use collider_e2e::{Namespace, OPERATOR_NAMESPACE, Operator, Progress, command, until};
use serde_json::{Value, json};

use crate::subjects::*;

const OLD_TAG: &str = "0.2";
const CRDS: &str = "crd/collisionexperiments.collider.dev crd/collisionruns.collider.dev";

/// Where `dev/old-release` has left the chart, the image and the plugin.
fn old_release() -> Result<String> {
    let folder = collider_e2e::state()?.with_file_name("release-0.2");
    ensure!(
        folder.join("image.tar").exists(),
        "release 0.2 is not built: run dev/old-release"
    );
    Ok(folder.display().to_string())
}

/// Waits until all of the operator's pods have release 0.2, or until none has.
async fn await_pods(operator: &Operator, old: bool) -> Result<()> {
    until(Duration::from_secs(120), async || {
        let listing = "get pods --output jsonpath={.items[*].spec.containers[*].image}";
        let images = operator.kubectl(listing).await?;
        let as_wanted = |image: &str| image.ends_with(OLD_TAG) == old;
        ensure!(
            !images.is_empty() && images.split(' ').all(as_wanted),
            "the pods run {images}"
        );
        Ok(())
    })
    .await
}

async fn install(operator: &Operator, old: &str) -> Result<()> {
    command(
        &format!("ctr --namespace k8s.io images import {old}/image.tar"),
        "",
    )
    .await?;
    operator.uninstall().await?;
    // The CRDs outlive a release, and the upgrade must start from the old ones.
    operator.kubectl(&format!("delete {CRDS}")).await?;
    let install = format!(
        "helm --namespace {OPERATOR_NAMESPACE} install collider {old}/source/charts/collider \
                 --values {old}/source/dev/values.yaml --set-string image.tag={OLD_TAG} --wait"
    );
    command(&install, "").await?;
    await_pods(operator, true).await
}

/// What one experiment has to show.
struct Kept {
    status: ExperimentStatus,
    runs: Vec<CollisionRun>,
    report: String,
}

async fn kept(namespace: &Namespace, experiment: &Progress<'_>, plugin: &str) -> Result<Kept> {
    let mut status = experiment.status("a status", |_| true).await?;
    status.observed_generation = None;
    status
        .conditions
        .iter_mut()
        .for_each(|c| c.observed_generation = None);
    let run = status.verdict_run.as_ref().context("there is no verdict")?;
    let report = format!("{plugin} report run/{run} -n {} -o json", namespace.name());
    Ok(Kept {
        report: command(&report, "").await?,
        runs: experiment.runs().await?,
        status,
    })
}

async fn upgrade(namespace: &Namespace, operator: &Operator, old: &str) -> Result<()> {
    install(operator, old).await?;
    let faulty = json!({"consumer": {"args": [FAULTY]}});
    let sound = Progress::start_as(namespace, &small(SOUND), "sound").await?;
    let broken = Progress::start_as(namespace, &small(SOUND), "broken").await?;
    // It doubles a total that is not among its effects, which 0.2 passes.
    let doubling = small("upsert-and-total").schema_with(UNIQUE_PAYMENTS);
    let overlooked = Progress::start_as(namespace, &doubling, "overlooked").await?;
    overlooked.finished(1).await?.0.verified()?;
    sound.finished(1).await?.0.verified()?;
    broken.finished(1).await?.0.verified()?;
    broken.change(faulty.clone()).await?;
    ensure!(broken.finished(2).await?.1.regressed);

    let mut before = Vec::new();
    for (experiment, verdict) in [
        (&sound, Verdict::Verified),
        (&overlooked, Verdict::Verified),
        (&broken, Verdict::Violated),
    ] {
        until(Duration::from_secs(120), async || {
            let runs = experiment.runs().await?;
            let mut statuses = runs.iter().flat_map(|run| &run.status);
            ensure!(
                statuses.all(|status| status.sandbox_removed),
                "a sandbox is left"
            );
            Ok(())
        })
        .await?;
        let plugin = format!("{old}/stage/out/kubectl-collider");
        before.push((
            experiment,
            verdict,
            kept(namespace, experiment, &plugin).await?,
        ));
    }

    operator.upgrade("").await?;
    await_pods(operator, false).await?;

    for (experiment, verdict, old) in before {
        // Only the new operator can observe this change, which is no part of what is
        // tested. The reconcile that does so starts any run that it finds due.
        experiment.change(json!({"historyLimit": 9})).await?;
        let new = kept(namespace, experiment, "kubectl collider").await?;
        ensure!(new.runs == old.runs, "the runs changed: {:#?}", new.runs);
        ensure!(new.status.verdict == Some(verdict));
        ensure!(
            new.status == old.status,
            "{:#?} became {:#?}",
            old.status,
            new.status
        );

        let json = |report: &str| serde_json::from_str::<Value>(report);
        let upgraded = command("kubectl collider report -f - -o json", &old.report).await?;
        ensure!(
            json(&new.report)? == json(&upgraded)?
                && json(&new.report)?["run"] == json(&old.report)?["run"],
            "the stored report changed"
        );
        let text = command("kubectl collider report -f -", &old.report).await?;
        ensure!(
            text.contains(&format!(" {verdict} ")) && text.contains("─ redeliver"),
            "{text}"
        );
    }

    // An old bug that only this oracle finds is no regression.
    overlooked.request("again").await?;
    let (run, status) = overlooked.finished(2).await?;
    run.ended(Verdict::Violated, "Duplicated")?;
    ensure!(!status.regressed, "an old bug counts as a regression");

    // One from what this oracle has verified is.
    sound.request("again").await?;
    sound.finished(2).await?.0.verified()?;
    sound.change(faulty).await?;
    ensure!(sound.finished(3).await?.1.regressed);
    sound
        .was_triggered_by(&[Created, Requested, Changed])
        .await?;
    broken.was_triggered_by(&[Created, Changed]).await
}

async fn from_old_release(namespace: &Namespace) -> Result<()> {
    let old = old_release()?;
    Operator::scope(async |operator| upgrade(namespace, operator, &old).await).await
}

mod full {
    mod alone {
        use crate::upgrade::from_old_release;

        cases! {
            no_run_starts_and_verdicts_and_reports_stay => from_old_release();
        }
    }
}
