//! What keeps a sandbox from starting is named at once, and the experiment recovers without it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use collider_e2e::{Experiment, Namespace, Progress};
use collider_resources::{ExperimentStatus, Verdict};
use k8s_openapi::api::core::v1::ResourceQuota;
use serde_json::{Value, json};

use crate::subjects::*;

/// From the experiment's creation, so it includes starting the pods that show the cause.
const PROMPTLY: Duration = Duration::from_secs(60);

async fn recovers(
    namespace: &Namespace,
    experiment: Experiment,
    (reason, cause): (&str, &str),
    mend: impl AsyncFnOnce(&Progress) -> Result<()>,
) -> Result<()> {
    let began = Instant::now();
    let payments = Progress::start(namespace, &experiment).await?;
    let status = payments
        .status("a verdict", |status| status.verdict.is_some())
        .await?;
    let (took, message) = (began.elapsed(), status.message.unwrap_or_default());
    println!("after {took:.1?}, {:?}: {message}", status.reason);
    ensure!(status.verdict == Some(Verdict::Inconclusive));
    ensure!(status.reason.as_deref() == Some(reason), "not {reason}");
    ensure!(message.contains(cause), "{cause:?} is not named");
    ensure!(took < PROMPTLY, "that took {took:?}");

    mend(&payments).await?;
    let verified = |status: &ExperimentStatus| status.verdict == Some(Verdict::Verified);
    payments.status("the recovery", verified).await.map(drop)
}

/// The broker and the database take two pods, the runner the third, and the consumer the fourth.
async fn limit_pods(namespace: &Namespace, pods: u32) -> Result<()> {
    let create = format!("create quota budget --hard pods={pods}");
    namespace.kubectl(&create).await?;
    let counts = |quota: &ResourceQuota| quota.status.iter().any(|status| status.used.is_some());
    namespace
        .wait("the quota", PROMPTLY, counts)
        .await
        .map(drop)
}

async fn quota_without_spares(namespace: &Namespace) -> Result<()> {
    limit_pods(namespace, 4).await?;
    let crashes = small(SOUND).hits(json!({"kind": "Crash", "at": "BeforeAck"}), 2);
    let run = namespace.run(&crashes).await?;
    run.verified().and(run.counted(2, 1, 1))
}

/// The consumer asks for something that the node has only one of.
async fn node_without_spares(namespace: &Namespace) -> Result<()> {
    let resource = format!("example.com/{}", namespace.name());
    let offer = async |amount: Value| {
        let amounts = json!({&resource: amount});
        let patch = json!({"status": {"capacity": amounts, "allocatable": amounts}});
        let line = format!("patch node node --subresource status --type merge --patch {patch}");
        namespace.kubectl(&line).await.map(drop)
    };
    offer("1".into()).await?;
    // The first fault outlasts the time that the operator gives a pod to find a node.
    let crash = json!({"kind": "Crash", "at": "BeforeAck"});
    let long = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "12s"});
    let experiment = small(SOUND)
        .set("faults", json!([long, crash, crash]))
        .set("consumer.resources", json!({"limits": {&resource: "1"}}));
    let run = namespace.run(&experiment).await;
    offer(Value::Null).await?;
    run?.verified()
}

async fn quota(namespace: &Namespace, pods: u32) -> Result<()> {
    limit_pods(namespace, pods).await?;
    let mend = async |_: &Progress| namespace.kubectl("delete quota budget").await.map(drop);
    recovers(namespace, small(SOUND), ("QuotaExceeded", "budget"), mend).await
}

async fn unschedulable(namespace: &Namespace) -> Result<()> {
    let label = namespace.name();
    let experiment = small(SOUND).set("pods.nodeSelector", json!({label: "welcome"}));
    let relabel = async |change: &str| {
        let line = format!("label node node {label}{change}");
        namespace.kubectl(&line).await.map(drop)
    };
    let mend = async |_: &Progress| relabel("=welcome").await;
    let recovered = recovers(namespace, experiment, ("Unschedulable", "selector"), mend).await;
    recovered.and(relabel("-").await)
}

async fn admission(namespace: &Namespace) -> Result<()> {
    let experiment = small(SOUND).set("consumer.securityContext", json!({}));
    let relax = format!(
        "label namespace {} --overwrite pod-security.kubernetes.io/enforce=baseline",
        namespace.name()
    );
    let mend = async |_: &Progress| namespace.kubectl(&relax).await.map(drop);
    let cause = ("AdmissionRefused", "PodSecurity");
    recovers(namespace, experiment, cause, mend).await
}

async fn missing_script(namespace: &Namespace) -> Result<()> {
    let experiment = small(SOUND).set("database", from_schema());
    let mend = async |_: &Progress| schema(namespace, TABLE).await;
    recovers(namespace, experiment, ("ConfigMissing", "schema"), mend).await
}

async fn missing_environment(namespace: &Namespace, field: &str, kind: &str) -> Result<()> {
    let experiment = small(SOUND).set("consumer.envFrom", json!([{field: {"name": "settings"}}]));
    let create = format!("create {kind} settings");
    let mend = async |_: &Progress| namespace.kubectl(&create).await.map(drop);
    recovers(namespace, experiment, ("ConfigMissing", "settings"), mend).await
}

async fn missing_deployment(namespace: &Namespace) -> Result<()> {
    let experiment = following().args(SOUND);
    let deployment = deployment("dev.test/consumer-rust:dev");
    let mend = async |_: &Progress| namespace.apply(&deployment).await;
    let cause = ("DeploymentNotFound", "payments");
    recovers(namespace, experiment, cause, mend).await
}

async fn crash_at_start(namespace: &Namespace) -> Result<()> {
    let script = "echo reading the settings; echo ${REGION:?is not set}";
    namespace.kubectl("create configmap settings").await?;
    let settings: Value = json!([{"configMapRef": {"name": "settings"}}]);
    let experiment = small("")
        .set("consumer.command", scripted(script))
        .set("consumer.envFrom", settings);
    let mend = async |payments: &Progress| {
        let logs = payments.finished(1).await?.0.status.logs;
        let shown = |line: &String| line.contains("reading the settings");
        ensure!(logs.iter().any(shown), "status.logs is {logs:?}");
        namespace
            .kubectl(r#"patch configmap settings --patch {"data":{"REGION":"north"}}"#)
            .await
            .map(drop)
    };
    recovers(namespace, experiment, ("ConsumerExited", "REGION"), mend).await
}

cases! {
    a_quota_with_no_room_for_the_consumer => quota(3);
    a_quota_with_no_room_for_spares => quota_without_spares();
    a_missing_deployment => missing_deployment();
    a_consumer_that_crashes_at_start => crash_at_start();
}

mod full {
    use super::*;

    cases! {
        a_quota_with_no_room_at_all => quota(0);
        a_quota_with_no_room_for_the_runner => quota(2);
        a_node_with_no_room_for_spares => node_without_spares();
        a_pod_that_cannot_be_scheduled => unschedulable();
        a_refused_admission => admission();
        a_missing_script => missing_script();
        a_missing_config_map => missing_environment("configMapRef", "configmap");
        a_missing_secret => missing_environment("secretRef", "secret generic");
    }
}
