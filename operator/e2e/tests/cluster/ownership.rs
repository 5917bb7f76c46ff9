//! A run touches nothing that is not its own, whatever it is called.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::sandbox::{ROLE_LABEL, RUN_LABEL};
use collider_api::{CollisionRun, Verdict};
use collider_e2e::{Namespace, Progress, Run};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::subjects::*;

const LIMIT: Duration = Duration::from_secs(180);
const RUN: &str = "ledger";
/// The kind of each of a run's objects, and how its name ends.
const PARTS: [(&str, &str); 12] = [
    ("ConfigMap", "files"),
    ("ConfigMap", "history"),
    ("ConfigMap", "runner"),
    ("ServiceAccount", "runner"),
    ("Role", "runner"),
    ("RoleBinding", "runner"),
    ("NetworkPolicy", "runner"),
    ("NetworkPolicy", "sandbox"),
    ("Job", "runner"),
    ("Pod", "broker"),
    ("Pod", "database"),
    ("Pod", "consumer-0"),
];
/// They only look like a run's.
const LOOKALIKES: [(&str, &str); 2] = [("Secret", "runner"), ("Pod", "other")];

/// An object that nothing will change: its pods are never scheduled.
fn plant((kind, part): (&str, &str)) -> Value {
    let container = json!({
        "name": "own",
        "image": "dev.test/consumer-rust:dev",
        "securityContext": collider_e2e::Experiment::security_context(),
    });
    let pod = json!({
        "schedulingGates": [{"name": "example.com/never"}],
        "restartPolicy": "Never",
        "containers": [container],
    });
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "own"});
    let (version, mut object) = match kind {
        "Pod" => ("v1", json!({"spec": pod})),
        "Job" => (
            "batch/v1",
            json!({"spec": {"suspend": true, "template": {"spec": pod}}}),
        ),
        "Role" => ("rbac.authorization.k8s.io/v1", json!({})),
        "RoleBinding" => ("rbac.authorization.k8s.io/v1", json!({"roleRef": role})),
        "NetworkPolicy" => (
            "networking.k8s.io/v1",
            json!({"spec": {"podSelector": {"matchLabels": {"app": "own"}}}}),
        ),
        _ => ("v1", json!({})),
    };
    object["apiVersion"] = version.into();
    object["kind"] = kind.into();
    object["metadata"] = json!({
        "name": format!("{RUN}-{part}"),
        "labels": {"planted": "yes", RUN_LABEL: RUN, ROLE_LABEL: "runner"},
    });
    object
}

/// Each planted object, but for its status, which Kubernetes writes.
async fn planted(namespace: &Namespace) -> Result<Vec<Value>> {
    let kinds = "configmaps,secrets,serviceaccounts,roles,rolebindings,networkpolicies,jobs,pods";
    let line = format!("get {kinds} --selector planted --output json");
    let list: Value = serde_json::from_str(&namespace.kubectl(&line).await?)?;
    let mut objects = list["items"].as_array().cloned().unwrap_or_default();
    for object in &mut objects {
        object["status"].take();
        object["metadata"]["resourceVersion"].take();
    }
    Ok(objects)
}

/// Makes a run by hand among these objects, lets it end, deletes it, and checks that they are as they were.
async fn among(namespace: &Namespace, parts: &[(&str, &str)], behaviour: &str) -> Result<Run> {
    for part in parts {
        namespace.apply(&plant(*part)).await?;
    }
    let before = planted(namespace).await?;
    ensure!(before.len() == parts.len());
    let spec = json!({
        "experiment": RUN,
        "number": 1,
        "trigger": "Created",
        "fingerprint": "0",
        "template": small(behaviour).document()["spec"],
    });
    let run = json!({
        "apiVersion": "collider.dev/v1alpha1",
        "kind": "CollisionRun",
        "metadata": {"name": RUN},
        "spec": spec,
    });
    namespace.apply(&run).await?;
    let cleared = |run: &CollisionRun| run.status.iter().any(|status| status.sandbox_removed);
    let run = namespace.wait("the sandbox to go", LIMIT, cleared).await?;
    let delete = format!("delete crun {RUN} --cascade=foreground");
    namespace.kubectl(&delete).await?;
    let after = planted(namespace).await?;
    ensure!(after == before, "of {before:#?}, there is {after:#?}");
    Ok(Run {
        name: run.name_any(),
        status: run.status.unwrap_or_default(),
    })
}

async fn all_names_taken(namespace: &Namespace) -> Result<()> {
    let everything = [&PARTS[..], &LOOKALIKES].concat();
    let run = among(namespace, &everything, SOUND).await?;
    run.ended(Verdict::Inconclusive, "NameTaken")
}

async fn one_name_taken(namespace: &Namespace, parts: &[(&str, &str)]) -> Result<()> {
    for (kind, part) in parts {
        let run = among(namespace, &[(kind, part)], SOUND).await?;
        run.ended(Verdict::Inconclusive, "NameTaken")?;
        let object = format!("{kind} {RUN}-{part}");
        ensure!(run.message().contains(&object), "{}", run.message());
        namespace.kubectl(&format!("delete {object}")).await?;
        namespace.holds_only(Vec::new()).await?;
    }
    Ok(())
}

async fn no_name_taken(namespace: &Namespace) -> Result<()> {
    duplicated(&among(namespace, &LOOKALIKES, FAULTY).await?)
}

async fn service(namespace: &Namespace) -> Result<()> {
    let create = "create service clusterip payments --tcp 8080";
    namespace.kubectl(create).await?;
    let experiment = small(SOUND)
        .set("pods.labels", json!({"app": "payments"}))
        .set("faults", endless());
    let payments = Progress::start(namespace, &experiment).await?;
    let (run, _) = payments.finished(1).await?;
    run.ended(Verdict::Inconclusive, "SelectedByService")?;

    // A Service that comes during a run finds no pod that is ready.
    namespace.kubectl("delete service payments").await?;
    payments.request("again").await?;
    payments.mid_run(2).await?;
    let condition = |pod: &Pod, name: &str| {
        let conditions = pod.status.iter().flat_map(|status| &status.conditions);
        (conditions.flatten()).any(|found| found.type_ == name && found.status == "True")
    };
    let is_up = |pod: &Pod| condition(pod, "ContainersReady");
    let pod = namespace.wait("a pod that is up", LIMIT, is_up).await?;
    ensure!(!condition(&pod, "Ready"), "{} is ready", pod.name_any());
    Ok(())
}

cases! {
    a_run_among_objects_of_all_its_names => all_names_taken();
    a_run_whose_consumers_name_is_taken => one_name_taken(&[("Pod", "consumer-0")]);
    a_run_among_objects_that_look_like_its_own => no_name_taken();
    a_sandbox_goes_behind_no_service => service();
}

mod full {
    use super::*;

    cases! {
        a_run_with_each_name_taken_in_turn => one_name_taken(&PARTS);
    }
}
