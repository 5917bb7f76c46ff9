//! A search that scheduled runs share.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::Trigger::{Created, Scheduled};
use collider_api::{CollisionExperiment, FaultKind};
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

/// A sandbox is built for the faults that its spec lists, and this one lists none.
async fn plays_the_further_kinds(namespace: &Namespace) -> Result<()> {
    let experiment = searching(UNIQUE_KEY.found(), Nats)
        .set("skip", json!(FaultKind::SWEEP))
        .set("search", json!({"faults": 1}));
    let run = namespace.run(&experiment).await?;
    run.verified()?;
    let played = BTreeSet::from_iter(run.status.scenarios.iter().map(|one| one.fault));
    let gaps = run.message().split_once("Not covered:").unwrap_or_default();
    for kind in FaultKind::FURTHER {
        use FaultKind::{FirstMessage, KillChild, Revoke};
        let is_unplayable = matches!(kind, Revoke | KillChild | FirstMessage);
        ensure!(played.contains(&kind) != is_unplayable, "{kind}");
        ensure!(gaps.1.contains(kind.as_str()) || !is_unplayable, "{gaps:?}");
    }
    Ok(())
}

cases! {
    no_faults_means_the_further_kinds_too => plays_the_further_kinds();
    scheduled_runs_go_on_with_a_search => three_runs_cover_one();
}

/// A sample of the right consumers that local runs search on every broker.
mod full {
    use collider_api::BrokerKind::{Kafka, RabbitMq};

    use super::*;

    cases! {
        a_unique_key_survives => survives(UNIQUE_KEY.found(), Nats);
        a_stable_key_survives => survives(STABLE_KEY.found(), RabbitMq);
        an_inbox_survives => survives(INBOX_ROW.found(), Kafka);
    }
}
