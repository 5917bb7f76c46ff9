//! Shards as the pods of an Indexed Job, and `run --fail-fast`.

use anyhow::{Context, Result, ensure};
use collider_api::FaultKind::Disconnect;
use collider_api::{CollisionExperiment, Verdict};
use collider_e2e::catalogue::*;
use collider_e2e::{Namespace, Process, Progress};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;

use crate::shell::Shell;

cases! {
    two_shards_leave_one_history_and_nothing_else => sharded();
    a_lost_shard_is_no_pass => loses_a_shard();
    the_flag_fails_fast_and_changes_no_experiment => fails_fast();
}

async fn sharded(namespace: &Namespace) -> Result<()> {
    let experiment = partly_violated().only(&[Disconnect]).set("parallelism", 2);
    let payments = Progress::start(namespace, &experiment).await?;
    let (run, _) = payments.finished(1).await?;
    run.ended(Verdict::Violated, "Duplicated")?;
    ensure!(run.status.planned == Some(run.status.scenarios.len() as u32));
    let history = namespace.history(&run).await?;
    ensure!(
        history
            .sandboxes()
            .filter(|one| one.learned().is_some())
            .count()
            == 2
    );
    payments.keeps_only_results().await
}

async fn loses_a_shard(namespace: &Namespace) -> Result<()> {
    let experiment = small(&format!("{SOUND} --work 500ms"))
        .hits(json!({"kind": "Disconnect", "at": "BeforeAck"}), 64)
        .set("parallelism", 2);
    let payments = Progress::start(namespace, &experiment).await?;
    payments.mid_run(1).await?;
    let is_second = |pod: &Pod| {
        let running = pod
            .status
            .as_ref()
            .and_then(|status| status.phase.as_deref());
        pod.name_any().contains("-runner-1-") && running == Some("Running")
    };
    let second = namespace
        .wait("the second runner", PROMPTLY, is_second)
        .await?;
    Process::of(&second, "runner").await?.signal("KILL").await?;
    let (run, _) = payments.finished(1).await?;
    run.ended(Verdict::Inconclusive, "RunnerFailed")?;
    payments.keeps_only_results().await
}

async fn fails_fast(namespace: &Namespace) -> Result<()> {
    let shell = Shell::new(namespace)?;
    let payments = Progress::start(namespace, &partly_violated().set("suspend", true)).await?;
    shell.collider("run payments --fail-fast", 1).await?;
    failed_fast(&payments.finished(1).await?.0)?;
    let stored = namespace
        .api::<CollisionExperiment>()
        .get("payments")
        .await?;
    let status = stored.status.context("the experiment has no status")?;
    ensure!(!stored.spec.fail_fast && status.verdict == Some(Verdict::Violated));
    Ok(())
}
