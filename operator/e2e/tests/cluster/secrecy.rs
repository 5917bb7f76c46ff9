//! Production stays out of the sandbox, and the sandbox's passwords stay in it.

use anyhow::{Context, Result, ensure};
use collider_api::BrokerKind::RabbitMq;
use collider_e2e::catalogue::PROMPTLY;
use collider_e2e::{Namespace, OPERATOR_NAMESPACE, Progress, command, has, until};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::subjects::*;

/// Prints its passwords as a careless consumer would, and waits until the test has looked around.
const SCRIPT: &str = "echo connecting to $BROKER_URL and $DATABASE_URL
echo with $BROKER_PASSWORD and $DATABASE_PASSWORD
case $HOSTNAME in *-consumer-0) until [ -e /dev/shm/go ]; do sleep 0.2; done; esac";

/// A Deployment with the word `production` in everything that it must keep to itself.
fn production() -> Value {
    let mut deployment = deployment("dev.test/consumer-rust:dev");
    let template = &mut deployment["spec"]["template"];
    template["metadata"]["annotations"] = json!({"vault": "production"});
    let pod = &mut template["spec"];
    pod["serviceAccountName"] = "production".into();
    pod["imagePullSecrets"] = json!([{"name": "registry"}]);
    pod["volumes"] = json!([{"name": "production", "secret": {"secretName": "production"}}]);
    pod["initContainers"] = json!([{"name": "production", "image": "production"}]);
    let container = &mut pod["containers"][0];
    container["command"] = scripted(SCRIPT);
    container["env"] = json!([{"name": "DATABASE_URL", "value": "postgresql://production"}]);
    container["envFrom"] = json!([{"secretRef": {"name": "production"}}]);
    container["volumeMounts"] = json!([{"name": "production", "mountPath": "/production"}]);
    deployment
}

async fn nothing_crosses(namespace: &Namespace) -> Result<()> {
    namespace.apply(&production()).await?;
    let experiment = following().set("broker", json!({"kind": RabbitMq}));
    let payments = Progress::start(namespace, &experiment).await?;
    let consumer = namespace.pod("consumer").await?;
    let runner = namespace.pod("runner").await?.name_any();

    let inside = async |line: &str| {
        let exec = format!("exec {} --container consumer --", consumer.name_any());
        namespace.kubectl(&format!("{exec} {line}")).await
    };
    let environment = inside("env").await?;
    let mounts = inside("cat /proc/mounts").await?;
    let kinds = "pods,jobs,configmaps,serviceaccounts,rolebindings,networkpolicies,collisionruns";
    let objects = namespace.kubectl(&format!("get {kinds} -o json")).await?;
    for text in [&environment, &mounts, &objects] {
        let leak = text.lines().find(|line| line.contains("production"));
        ensure!(leak.is_none(), "the sandbox has {leak:?}");
    }
    let lent = consumer.spec.iter().flat_map(|s| &s.image_pull_secrets);
    ensure!(lent.flatten().any(|secret| secret.name == "registry"));
    for role in ["consumer", "broker", "database"] {
        let spec = namespace.pod(role).await?.spec.unwrap_or_default();
        let has_token = spec.volumes.iter().flatten().any(|v| v.projected.is_some());
        ensure!(!has_token, "the {role} pod has an API token");
    }

    let follow = format!("logs --follow {runner}");
    let (runner_log, released) =
        tokio::join!(namespace.kubectl(&follow), inside("touch /dev/shm/go"));
    let (runner_log, _) = (runner_log?, released?);
    let (run, _) = payments.finished(1).await?;
    run.verified()?;
    ensure!(runner_log.contains("the run is over"), "{runner_log}");
    let shown = |line: &String| line.contains("connecting to amqp://");
    ensure!(run.status.logs.iter().any(shown), "the log is missing");

    let logs = format!("kubectl -n {OPERATOR_NAMESPACE} logs deploy/collider --all-pods --tail -1");
    let history = serde_json::to_string(&namespace.history(&run).await?)?;
    let results = namespace.kubectl("get cexp,crun,events -o json").await?;
    let places = [
        ("the history", history),
        ("a status or an event", results),
        ("the runner's log", runner_log),
        ("the operator's log", command(&logs, "").await?),
    ];
    for name in ["BROKER_PASSWORD=", "DATABASE_PASSWORD="] {
        let password = environment.lines().find_map(|line| line.strip_prefix(name));
        let password = password.with_context(|| format!("the consumer has no {name}"))?;
        for (place, text) in &places {
            ensure!(!text.contains(password), "{place} has the {name}");
        }
    }
    Ok(())
}

async fn logged_secret(namespace: &Namespace) -> Result<()> {
    for secret in [
        "whole --from-literal TOKEN=tangerine",
        "part --from-literal key=marmalade",
    ] {
        namespace
            .kubectl(&format!("create secret generic {secret}"))
            .await?;
    }
    let key = json!({"secretKeyRef": {"name": "part", "key": "key"}});
    let experiment = small("")
        .set(
            "consumer.command",
            scripted("echo error: $TOKEN and $KEY are refused; exit 3"),
        )
        .set(
            "consumer.envFrom",
            json!([{"secretRef": {"name": "whole"}}]),
        )
        .push("consumer.env", json!({"name": "KEY", "valueFrom": key}));
    let run = namespace.run(&experiment).await?;
    has(run.message(), &["error: *** and *** are refused"])?;
    let events = until(PROMPTLY, async || {
        let events = namespace.kubectl("get events -o json").await?;
        has(&events, &["quotes its log"]).map(|()| events)
    });
    let logs = format!("kubectl -n {OPERATOR_NAMESPACE} logs deploy/collider --all-pods --tail -1");
    let status = "get cexp -o jsonpath={.items[*].status}";
    for (place, text) in [
        ("an event", events.await?),
        ("the experiment", namespace.kubectl(status).await?),
        ("the operator's log", command(&logs, "").await?),
    ] {
        ensure!(!text.contains("*** are refused"), "{place} has the line");
    }
    Ok(())
}

cases! {
    a_logged_secret_is_hidden_and_its_line_stays_on_the_run => logged_secret();
    production_stays_out_and_passwords_stay_in => nothing_crosses();
}
