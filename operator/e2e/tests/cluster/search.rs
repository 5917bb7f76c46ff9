//! A search that scheduled runs share.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::CollisionExperiment;
use collider_api::Trigger::{Created, Scheduled};
use collider_e2e::catalogue::*;
use collider_e2e::{Namespace, Progress};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::{Patch, PatchParams};
use serde_json::json;

/// Its one first fault leaves a recovery with a few points for a second, and a run has time for one.
async fn three_runs_cover_one(namespace: &Namespace) -> Result<()> {
    let hour = (Timestamp::now().as_second() / 3600 + 12) % 24;
    let experiment = UNIQUE_KEY
        .experiment(Nats)
        .set("faults", json!([{"kind": "Disconnect", "at": "BeforeAck"}]))
        .set("search", json!({"budget": "1ms"}))
        .set("schedule", format!("0 {hour} * * *"));
    let payments = Progress::start(namespace, &experiment).await?;
    let mut covered = BTreeSet::new();
    let mut triggers = vec![Created];
    for number in 1.. {
        let (run, status) = payments.finished(number).await?;
        run.verified()?;
        let coverage = status.coverage.context("the experiment has no coverage")?;
        ensure!(
            u64::from(coverage.earlier) == number - 1,
            "run {number} has {coverage:?}"
        );
        ensure!((coverage.left > 0) == run.message().contains("ended early"));
        covered.extend(run.status.scenarios.into_iter().map(|one| one.name));
        if coverage.left == 0 {
            ensure!(
                number >= 3 && status.ledger.bookmark.is_none(),
                "run {number} ended the search"
            );
            break;
        }
        let missed = json!({"status": {"ledger": {"startedTime": Timestamp::now() - SignedDuration::from_hours(24)}}});
        (namespace.api::<CollisionExperiment>())
            .patch_status("payments", &PatchParams::default(), &Patch::Merge(missed))
            .await?;
        triggers.push(Scheduled);
    }
    payments.was_triggered_by(&triggers).await?;

    payments.change(json!({"search": {"budget": "5m"}})).await?;
    let (long, _) = payments.finished(triggers.len() as u64 + 1).await?;
    let whole: BTreeSet<_> = long
        .status
        .scenarios
        .into_iter()
        .map(|one| one.name)
        .collect();
    ensure!(covered == whole, "{covered:?} is not {whole:?}");
    Ok(())
}

cases! {
    scheduled_runs_go_on_with_a_search => three_runs_cover_one();
}
