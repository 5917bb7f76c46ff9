//! When runs start, which give way, and which are kept.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionExperiment, ExperimentStatus, Trigger::*, Verdict};
use collider_e2e::{Namespace, Progress, until};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::{lost_ack, subjects::*};

const DAY: SignedDuration = SignedDuration::from_hours(24);

fn verified_condition(status: &ExperimentStatus) -> (&str, &str) {
    let found = status.conditions.iter().find(|c| c.type_ == "Verified");
    found.map_or(("", ""), |c| (&c.status, &c.reason))
}

async fn schedule(namespace: &Namespace) -> Result<()> {
    // A daily tick about half a day away. India is 5:30 ahead of UTC all year.
    let hour = (Timestamp::now().as_second() / 3600 + 12) * 3600;
    let tick = Timestamp::from_second(hour)?;
    let line = format!("30 {} * * *", (hour / 3600 + 5) % 24);
    let experiment = small("")
        .set("consumer.image", image(namespace, "stable", FAULTY).await?)
        .set("schedule", line)
        .set("timeZone", "Asia/Kolkata")
        .set("suspend", true);
    let payments = Progress::start(namespace, &experiment).await?;
    let status = payments.status("a status", |_| true).await?;
    ensure!(verified_condition(&status) == ("Unknown", "Suspended"));
    payments.was_triggered_by(&[]).await?;

    payments.change(json!({"suspend": false})).await?;
    let (run, before) = payments.finished(1).await?;
    duplicated(&run)?;
    let next = before.next_run_time.map(|time| time.0);
    ensure!(next == Some(tick), "due at {next:?}, not {tick}");

    // Three ticks go by during a suspension, and the tag moves.
    payments.change(json!({"suspend": true})).await?;
    let unscheduled = |status: &ExperimentStatus| status.next_run_time.is_none();
    payments.status("the suspension", unscheduled).await?;
    let earlier = json!({"status": {"ledger": {"startedTime": Timestamp::now() - DAY * 3}}});
    (namespace.api::<CollisionExperiment>())
        .patch_status("payments", &PatchParams::default(), &Patch::Merge(earlier))
        .await?;
    image(namespace, "stable", SOUND).await?;
    // The operator has seen the missed ticks once it has seen a later change.
    payments.change(json!({"historyLimit": 9})).await?;
    payments.was_triggered_by(&[Created]).await?;

    payments.change(json!({"suspend": false})).await?;
    let (run, after) = payments.finished(2).await?;
    run.verified()?;
    ensure!(after.image_id.context("no digest")? != before.image_id.context("no digest")?);
    ensure!(
        after.verdict == Some(Verdict::Verified),
        "the violation stands, though the tag has moved"
    );
    ensure!(after.next_run_time.is_some_and(|time| time.0 == tick));
    payments.was_triggered_by(&[Created, Scheduled]).await
}

async fn supersession(namespace: &Namespace) -> Result<()> {
    let faulty = image(namespace, "1", FAULTY).await?;
    let guarded = image(namespace, "2", SOUND).await?;
    namespace.apply(&deployment(&faulty)).await?;
    let experiment = following().set("faults", endless()).set("historyLimit", 1);
    let payments = Progress::start(namespace, &experiment).await?;

    payments.mid_run(1).await?;
    namespace.apply(&deployment(&guarded)).await?;
    let (first, status) = payments.finished(1).await?;
    duplicated(&first)?;
    ensure!(status.verdict.is_none(), "a superseded run has a say");
    ensure!(verified_condition(&status).0 == "Unknown");

    let second = payments.reaches(2, |_| true).await?;
    ensure!(second.spec.template.consumer.image.as_ref() == Some(&guarded));
    // Until the next run has finished, this one is the latest and is kept.
    payments.change(json!({"faults": [lost_ack()]})).await?;
    let (second, _) = payments.finished(2).await?;
    second.ended(Verdict::Inconclusive, "Superseded")?;

    let (third, status) = payments.finished(3).await?;
    third.verified()?;
    ensure!(status.verdict == Some(Verdict::Verified) && status.image == Some(guarded));
    until(Duration::from_secs(60), async || {
        let runs = payments.runs().await?;
        let kept: Vec<_> = runs.iter().map(|run| run.spec.number).collect();
        ensure!(kept == [1, 3], "the runs {kept:?} are kept");
        Ok(())
    })
    .await?;
    payments.keeps_only_results().await
}

async fn stateful_set(namespace: &Namespace) -> Result<()> {
    let set = |image: &str| {
        let mut set = deployment(image);
        set["kind"] = "StatefulSet".into();
        set
    };
    let experiment = following().set("consumer.deployment.kind", "StatefulSet");
    let payments = Progress::start(namespace, &experiment).await?;
    let missing = |status: &ExperimentStatus| {
        (status.message.iter())
            .any(|message| message.contains("StatefulSet payments does not exist"))
    };
    payments.status("the missing StatefulSet", missing).await?;
    (namespace.apply(&set(&image(namespace, "1", SOUND).await?))).await?;
    payments.finished(1).await?.0.verified()?;
    (namespace.apply(&set(&image(namespace, "2", FAULTY).await?))).await?;
    duplicated(&payments.finished(2).await?.0)
}

async fn mended_schema(namespace: &Namespace) -> Result<()> {
    schema(namespace, TABLE).await?;
    let experiment = small(FAULTY).set("database", from_schema());
    let payments = Progress::start(namespace, &experiment).await?;
    duplicated(&payments.finished(1).await?.0)?;

    namespace
        .kubectl("label configmap schema team=shop")
        .await?;
    // The operator has seen the label once it has seen a later change.
    payments.change(json!({"historyLimit": 9})).await?;
    payments.was_triggered_by(&[Created]).await?;

    let guard = "create rule once as on insert to payments \
        where exists (select from payments old_one where old_one.order_id = new.order_id) do instead nothing";
    schema(namespace, &format!("{TABLE}{guard}")).await?;
    let (run, status) = payments.finished(2).await?;
    run.verified()?;
    ensure!(status.verdict == Some(Verdict::Verified));
    payments.was_triggered_by(&[Created, Changed]).await
}

cases! {
    a_mended_schema_ends_a_violation => mended_schema();
    a_stateful_set_is_followed => stateful_set();
    missed_ticks_fold_into_one_run_which_sees_a_moved_tag => schedule();
    a_newer_image_supersedes_a_run_whose_violation_is_kept => supersession();
}
