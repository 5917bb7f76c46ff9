//! What keeps a sandbox from starting is named at once, and the experiment recovers without it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use collider_api::{CollisionRun, ExperimentStatus, Trigger, Verdict};
use collider_e2e::{Experiment, Namespace, Progress, has};
use k8s_openapi::api::core::v1::{Pod, ResourceQuota};
use kube::ResourceExt;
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
    let crash = json!({"kind": "Crash", "at": "BeforeAck"});
    let experiment = small(SOUND)
        .set("faults", json!([crash, crash]))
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

/// The node takes the sandbox's pods only once it has a label of the namespace's name.
async fn with_a_closed_node(
    namespace: &Namespace,
    test: impl AsyncFnOnce(Experiment) -> Result<()>,
) -> Result<()> {
    let selector = json!({namespace.name(): "welcome"});
    let tested = test(small(SOUND).set("pods.nodeSelector", selector)).await;
    tested.and(relabel(namespace, "-").await)
}

async fn relabel(namespace: &Namespace, change: &str) -> Result<()> {
    let line = format!("label node node {}{change}", namespace.name());
    namespace.kubectl(&line).await.map(drop)
}

async fn unschedulable(namespace: &Namespace) -> Result<()> {
    with_a_closed_node(namespace, async |experiment| {
        let experiment = experiment.set("timeouts.startup", "40s");
        let mend = async |_: &Progress| relabel(namespace, "=welcome").await;
        recovers(namespace, experiment, ("Unschedulable", "selector"), mend).await
    })
    .await
}

async fn late_node(namespace: &Namespace) -> Result<()> {
    with_a_closed_node(namespace, async |experiment| {
        let payments = Progress::start(namespace, &experiment).await?;
        let waits = |run: &CollisionRun| {
            (run.status.iter()).any(|status| status.reason.as_deref() == Some("Unschedulable"))
        };
        payments.reaches(1, waits).await?;
        // As long as an autoscaler takes.
        tokio::time::sleep(Duration::from_secs(60)).await;
        relabel(namespace, "=welcome").await?;
        payments.finished(1).await?.0.verified()
    })
    .await
}

/// The quota refuses a container with no limits, so the range must fill them in.
async fn quota_and_range(namespace: &Namespace) -> Result<()> {
    let hard = "requests.cpu=2,requests.memory=2Gi,limits.cpu=16,limits.memory=8Gi";
    let create = format!("create quota budget --hard {hard}");
    namespace.kubectl(&create).await?;
    let container = json!({"type": "Container", "default": {"cpu": "1", "memory": "512Mi"}});
    let range = json!({
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "usual"},
        "spec": {"limits": [container]},
    });
    namespace.apply(&range).await?;
    let crash = small(SOUND).hits(json!({"kind": "Crash", "at": "BeforeAck"}), 1);
    namespace.run(&crash).await?.verified()
}

async fn eviction(namespace: &Namespace, role: &str) -> Result<()> {
    let pause = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "10s"});
    let experiment = small(SOUND).set("faults", json!([crate::lost_ack(), pause]));
    let payments = Progress::start(namespace, &experiment).await?;
    let pod = namespace.pod(role).await?.name_any();
    payments.mid_run(1).await?;
    (namespace.api::<Pod>().evict(&pod, &Default::default())).await?;
    let (first, _) = payments.finished(1).await?;
    ensure!(first.status.verdict == Some(Verdict::Inconclusive));
    ensure!(first.message().contains(role), "{}", first.message());
    payments.finished(2).await?.0.verified()?;
    (payments.was_triggered_by(&[Trigger::Created, Trigger::Retry])).await
}

async fn failing_server(namespace: &Namespace) -> Result<()> {
    let companion = json!({
        "name": "cache",
        "image": "dev.test/consumer-rust:dev",
        "command": ["bash", "-c", "echo no licence file; exit 7"],
        "ports": [6379],
        "securityContext": Experiment::security_context(),
    });
    let experiment = small(SOUND).push("companions", companion);
    let run = namespace.run(&experiment).await?;
    run.ended(Verdict::Inconclusive, "SandboxFailed")?;
    has(run.message(), &["cache", "no licence file"])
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
        let (run, _) = payments.finished(1).await?;
        has(run.message(), &["REGION"])?;
        let logs = run.status.logs;
        let shown = |line: &String| line.contains("reading the settings");
        ensure!(logs.iter().any(shown), "status.logs is {logs:?}");
        namespace
            .kubectl(r#"patch configmap settings --patch {"data":{"REGION":"north"}}"#)
            .await
            .map(drop)
    };
    recovers(
        namespace,
        experiment,
        ("ConsumerExited", "quotes its log"),
        mend,
    )
    .await
}

cases! {
    a_quota_with_no_room_for_the_consumer => quota(3);
    a_quota_with_no_room_for_spares => quota_without_spares();
    a_quota_and_a_limit_range => quota_and_range();
    an_evicted_database => eviction("database");
    a_companion_that_fails_to_start => failing_server();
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
        a_node_that_comes_after_a_minute => late_node();
        an_evicted_consumer => eviction("consumer");
        an_evicted_runner => eviction("runner");
        a_refused_admission => admission();
        a_missing_script => missing_script();
        a_missing_config_map => missing_environment("configMapRef", "configmap");
        a_missing_secret => missing_environment("secretRef", "secret generic");
    }
}
