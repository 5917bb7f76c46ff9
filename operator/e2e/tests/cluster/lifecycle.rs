//! What a run leaves behind: a result, metrics, and after deletion nothing.

use std::time::Duration;

use anyhow::{Result, ensure};
use collider_api::BrokerKind::Nats;
use collider_api::{CollisionRun, RunPhase};
use collider_e2e::catalogue::{FAULTY, UNGUARDED, small};
use collider_e2e::{Experiment, Namespace, Progress, eventually, metrics};
use k8s_openapi::api::core::v1::Event;
use serde_json::json;

const LIMIT: Duration = Duration::from_secs(120);
const SANDBOX: &str =
    "pods,jobs,services,secrets,serviceaccounts,roles,rolebindings,networkpolicies";
const RESULTS: &str = "collisionexperiments,collisionruns,configmaps";

/// Waits until the namespace has no objects of these kinds but the ones that Kubernetes puts there.
async fn gone(namespace: &Namespace, kinds: &str) -> Result<()> {
    eventually(LIMIT, async || {
        let names = namespace
            .kubectl(&format!("get {kinds} --output name"))
            .await?;
        let given = ["serviceaccount/default", "configmap/kube-root-ca.crt"];
        let left: Vec<_> = names.lines().filter(|name| !given.contains(name)).collect();
        ensure!(left.is_empty(), "left behind: {left:?}");
        Ok(())
    })
    .await
}

/// The values of the namespace's series that begin with `metric` and have these labels.
fn series(page: &str, namespace: &Namespace, metric: &str, labels: &[(&str, &str)]) -> Vec<f64> {
    let own = [("namespace", namespace.name())];
    let labelled = |line: &&str| {
        own.iter()
            .chain(labels)
            .all(|(name, value)| line.contains(&format!("{name}=\"{value}\"")))
    };
    page.lines()
        .filter(|line| line.starts_with(metric))
        .filter(labelled)
        .filter_map(|line| line.rsplit(' ').next()?.parse().ok())
        .collect()
}

async fn finish_and_delete(namespace: &Namespace) -> Result<()> {
    let experiment = UNGUARDED.experiment(Nats)?;
    let run = namespace.run(&experiment).await?;
    UNGUARDED.check(&run, 1)?;
    let model = run.status.model.as_ref();
    ensure!(
        model.is_some_and(|model| model.holds && model.states > 0),
        "the model's summary is {model:?}"
    );

    let subject = [("experiment", experiment.name()), ("broker", "NATS")];
    let expected: [(_, &[_], _); 6] = [
        (
            "collider_experiment_verdict",
            &[("verdict", "Violated")],
            1.0,
        ),
        (
            "collider_experiment_verdict",
            &[("verdict", "Verified")],
            0.0,
        ),
        (
            "collider_experiment_verdict",
            &[("verdict", "Inconclusive")],
            0.0,
        ),
        (
            "collider_observed_executions",
            &[("fault", "Disconnect")],
            2.0,
        ),
        (
            "collider_predicted_executions",
            &[("fault", "Disconnect"), ("bound", "min")],
            1.0,
        ),
        (
            "collider_predicted_executions",
            &[("fault", "Disconnect"), ("bound", "max")],
            1.0,
        ),
    ];
    eventually(LIMIT, async || {
        let page = metrics().await?;
        for (metric, labels, value) in expected {
            let found = series(&page, namespace, metric, &[&subject, labels].concat());
            ensure!(
                found == [value],
                "{metric} {labels:?} is {found:?}, not {value}"
            );
        }
        Ok(())
    })
    .await?;

    let tells_the_verdict = |event: &Event| {
        let mut texts = event.reason.iter().chain(&event.message);
        event.involved_object.kind.as_deref() == Some("CollisionExperiment")
            && texts.any(|text| text.contains("Violated"))
    };
    namespace
        .wait("an event with the verdict", LIMIT, tells_the_verdict)
        .await?;

    gone(namespace, SANDBOX).await?;
    namespace.history(&run).await?;

    namespace
        .kubectl(&format!("delete collisionexperiment {}", experiment.name()))
        .await?;
    gone(namespace, RESULTS).await?;
    eventually(LIMIT, async || {
        let page = metrics().await?;
        for metric in [
            "collider_experiment_",
            "collider_observed_",
            "collider_predicted_",
        ] {
            ensure!(
                series(&page, namespace, metric, &[]).is_empty(),
                "{metric}* outlives the experiment"
            );
        }
        Ok(())
    })
    .await
}

async fn delete_mid_run(namespace: &Namespace) -> Result<()> {
    // The second scenario keeps the run going for longer than this test waits.
    let endless = json!({"kind": "Disconnect", "at": "BeforeAck", "duration": "10m"});
    let experiment = Experiment::reference(Nats, "idempotent")
        .set("faults", json!([crate::lost_ack(), endless]))
        .set("timeouts.scenario", "15m");
    namespace.apply(experiment.document()).await?;
    let under_way = |run: &CollisionRun| {
        run.phase() == RunPhase::Finished
            || run
                .status
                .as_ref()
                .is_some_and(|status| !status.scenarios.is_empty())
    };
    let run = namespace
        .wait("the first scenario", LIMIT, under_way)
        .await?;
    ensure!(
        run.phase() == RunPhase::Running,
        "the run is {} already",
        run.phase()
    );
    ensure!(
        !namespace
            .kubectl("get pods --output name")
            .await?
            .is_empty(),
        "the sandbox has no pods"
    );

    namespace
        .kubectl(&format!("delete collisionexperiment {}", experiment.name()))
        .await?;
    gone(namespace, &format!("{SANDBOX},{RESULTS}")).await
}

async fn repeated_event(namespace: &Namespace) -> Result<()> {
    let payments = Progress::start(namespace, &small(FAULTY)).await?;
    payments.finished(1).await?;
    payments.request("again").await?;
    let (run, _) = payments.finished(2).await?;
    let names_the_run = |event: &Event| {
        event.involved_object.kind.as_deref() == Some("CollisionExperiment")
            && event.reason.as_deref() == Some("Violated")
            && event.message.iter().any(|text| text.contains(&run.name))
    };
    let what = "an event with the second verdict";
    namespace.wait(what, LIMIT, names_the_run).await.map(drop)
}

cases! {
    a_repeated_event_has_the_latest_text => repeated_event();
    a_result_outlives_its_sandbox_and_goes_with_its_experiment => finish_and_delete();
    deleting_an_experiment_mid_run_leaves_nothing => delete_mid_run();
}
