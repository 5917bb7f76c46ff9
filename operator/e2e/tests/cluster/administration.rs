//! What a platform team does: stop the operator, uninstall it, and confine it to a namespace.

mod alone {
    use anyhow::{Result, ensure};
    use collider_api::{CollisionRun, ExperimentStatus, RunPhase, Verdict};
    use collider_e2e::{Namespace, Operator, Progress, command};
    use kube::ResourceExt;
    use serde_json::json;

    use crate::subjects::*;

    async fn deletion(kept: &Namespace, doomed: &Namespace, operator: &Operator) -> Result<()> {
        let experiment = small(SOUND).set("faults", endless());
        let first = Progress::start(kept, &experiment).await?;
        let second = Progress::start(doomed, &experiment).await?;
        first.mid_run(1).await?;
        second.mid_run(1).await?;
        operator.stop().await?;

        let delete = format!("delete namespace {} --timeout 2m", doomed.name());
        tokio::try_join!(kept.kubectl("delete cexp payments"), kept.kubectl(&delete))?;
        kept.holds_only(Vec::new()).await?;
        // The harness expects a namespace to delete.
        let create = format!("create namespace {}", doomed.name());
        kept.kubectl(&create).await?;
        doomed.holds_only(Vec::new()).await
    }

    /// Two runs and one slot.
    async fn queue(namespace: &Namespace) -> Result<()> {
        let slow = small(SOUND).set("faults", endless());
        let first = Progress::start_as(namespace, &slow, "first").await?;
        let admitted = |run: &CollisionRun| run.phase() != RunPhase::Pending;
        first.reaches(1, admitted).await?;
        let second = Progress::start_as(namespace, &small(FAULTY), "second").await?;
        let queued = |status: &ExperimentStatus| {
            let mut conditions = status.conditions.iter();
            conditions.any(|c| c.reason == "Queued" && c.message.contains("number 1 in the queue"))
        };
        second.status("its place in the queue", queued).await?;
        first.mid_run(1).await?;
        ensure!(second.reaches(1, |_| true).await?.phase() == RunPhase::Pending);
        let pods = "get pods --selector collider.dev/experiment=second --output name";
        ensure!(namespace.kubectl(pods).await?.is_empty());

        namespace.kubectl("delete cexp first").await?;
        duplicated(&second.finished(1).await?.0)
    }

    async fn confinement(team: &Namespace, other: &Namespace, operator: &Operator) -> Result<()> {
        let earlier = Progress::start(other, &small(SOUND).set("suspend", true)).await?;
        let status = earlier.status("a status", |_| true).await?;
        operator.uninstall().await?;
        ensure!(earlier.status("the kept experiment", |_| true).await? == status);
        earlier.request("unheard").await?;

        let helm = format!("helm --namespace {}", team.name());
        let install = format!(
            "{helm} install collider charts/collider --values - \
             --set namespaced=true,crds.install=false,maxConcurrentRuns=1,replicaCount=1"
        );
        command(&install, &operator.values).await?;
        let tested = async {
            let wide = team.kubectl("get clusterroles,clusterrolebindings -o name");
            ensure!(!wide.await?.contains("collider"), "there is a ClusterRole");
            queue(team).await?;
            earlier.was_triggered_by(&[]).await
        }
        .await;
        command(&format!("{helm} uninstall collider"), "").await?;
        tested?;
        let verdict = "get cexp second --output jsonpath={.status.verdict}";
        ensure!(team.kubectl(verdict).await? == "Violated");
        let runs = team.kubectl("get crun --output name").await?;
        ensure!(runs.contains("second"), "the run went with the chart");
        Ok(())
    }

    /// A later version's CRDs accept a broker that this version has never heard of.
    async fn unreadable(odd: &Namespace, plain: &Namespace, operator: &Operator) -> Result<()> {
        let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
        let template = format!("{spec}/properties/template");
        for (crd, path) in [("collisionexperiments", spec), ("collisionruns", &template)] {
            let path = format!("{path}/properties/broker/properties/kind/enum/-");
            let patch = json!([{"op": "add", "path": path, "value": "Pulsar"}]);
            let line = format!("patch crd {crd}.collider.dev --type json --patch {patch}");
            odd.kubectl(&line).await?;
        }
        let experiment = small(SOUND).set("broker.kind", "Pulsar");
        let run = json!({
            "apiVersion": "collider.dev/v1alpha1",
            "kind": "CollisionRun",
            "metadata": {"name": "payments-1"},
            "spec": {
                "experiment": "payments",
                "number": 1,
                "trigger": "Created",
                "fingerprint": "0",
                "template": experiment.document()["spec"],
            },
        });
        // The API server takes a moment to put a new schema into force.
        collider_e2e::until(std::time::Duration::from_secs(30), async || {
            odd.apply(experiment.document()).await?;
            odd.apply(&run).await
        })
        .await?;
        odd.kubectl("wait cexp/payments --for jsonpath={.status.reason}=InvalidSpec --timeout 1m")
            .await?;

        // A new operator meets both objects in its first listing.
        let former = operator.leader(None).await?;
        operator.stop().await?;
        operator.start().await?;
        ensure!(operator.leader(None).await?.uid() != former.uid());
        let payments = Progress::start(plain, &small(SOUND)).await?;
        ensure!(payments.finished(1).await?.1.verdict == Some(Verdict::Verified));
        Ok(())
    }

    async fn beside_another(
        namespace: &Namespace,
        test: impl AsyncFnOnce(&Namespace, &Namespace, &Operator) -> Result<()>,
    ) -> Result<()> {
        Operator::scope(async |operator| {
            Namespace::scope(async |other| test(namespace, other, operator).await).await
        })
        .await
    }

    cases! {
        deletion_needs_no_operator => beside_another(deletion);
        experiments_outlive_the_chart_and_a_namespaced_one_queues => beside_another(confinement);
        an_unreadable_object_stalls_no_other => beside_another(unreadable);
    }
}
