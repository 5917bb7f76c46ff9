//! `run --image` on a cluster: a run that no experiment owns, and that goes when the command ends.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use collider_api::{CollisionRun, GoDuration, WorkloadKind};
use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use kube::api::{ApiResource, DeleteParams, DynamicObject};
use kube::{Api, ResourceExt};
use serde_json::Value;

use super::draft::Draft;
use crate::cluster::{Cluster, Target, explain};
use crate::lint::{Review, name_of};
use crate::output;
use crate::report::Report;
use crate::run::follow::{self, SILENCE_LIMIT};
use crate::run::interrupt::Interrupts;
use crate::run::screen::Screen;
use crate::run::{Wishes, request};

/// How long a finished run waits for the operator to take its sandbox down. The operator removes
/// the pods before the policy that confines them, where a deletion removes all at once.
const CLEARING_LIMIT: Duration = Duration::from_secs(10);

/// Where the experiments come from.
pub enum Source<'a> {
    /// One that is in the cluster.
    Name(&'a str),
    /// Those of some files. They need not be in the cluster, and are not stored there.
    Files(Review),
}

/// One-off runs of an image.
pub struct OneOff<'a> {
    /// The image to test.
    pub image: &'a str,
    /// For all of the runs together.
    pub timeout: Option<&'a GoDuration>,
    /// The operator deletes a run whose sandbox has been kept.
    pub(in crate::run) wishes: &'a Wishes,
    /// Whether the reports hold the histories, which takes the right to read ConfigMaps.
    pub with_history: bool,
}

impl OneOff<'_> {
    /// Runs each experiment in turn, and adds its report to `reports`.
    pub async fn run_all(
        &self,
        source: Source<'_>,
        target: &Target,
        screen: &mut Screen,
        reports: &mut Vec<Report>,
    ) -> Result<()> {
        let interrupts = Interrupts::listen(self.timeout.cloned())?;
        for (cluster, draft) in interrupts.during(self.drafts(source, target)).await? {
            // An interrupt waits for this, since only the answer names the run to delete.
            let run = (create(&cluster, &draft, self.wishes.keep.as_ref()).await)
                .with_context(|| cannot_run(&draft.experiment, &cluster))?;
            let name = run.name_any();
            let followed = self.follow(&cluster, &draft, run, screen);
            let report = interrupts.during(followed).await;
            match report.as_ref().map(|report| report.run().kept_until()) {
                Ok(Some(_)) => {}
                Ok(None) => {
                    let cleared = follow::until_cleared(&cluster, &name);
                    let _ = tokio::time::timeout(CLEARING_LIMIT, cleared).await;
                    delete(&cluster, &name).await;
                }
                Err(_) => delete(&cluster, &name).await,
            }
            reports.push(report?);
        }
        Ok(())
    }

    /// All are made before the first run starts, so that a mistake in the last costs no wait.
    async fn drafts(&self, source: Source<'_>, target: &Target) -> Result<Vec<(Cluster, Draft)>> {
        let experiments = match source {
            Source::Files(review) => super::place(&review, target).await?,
            Source::Name(name) => {
                let (name, cluster) = (request::name_in(name)?, target.connect().await?);
                let stored = (request::untyped(&cluster).get(name).await)
                    .map_err(explain)
                    .with_context(|| cannot_run(name, &cluster))?;
                vec![(cluster, serde_json::to_value(stored)?)]
            }
        };
        let mut drafts = Vec::new();
        for (cluster, experiment) in experiments {
            let draft = (self.draft(&cluster, &experiment).await)
                .with_context(|| cannot_run(name_of(&experiment), &cluster))?;
            drafts.push((cluster, draft));
        }
        Ok(drafts)
    }

    async fn draft(&self, cluster: &Cluster, experiment: &Value) -> Result<Draft> {
        let mut draft = Draft::new(name_of(experiment), &experiment["spec"], self.image)?;
        if self.wishes.fail_fast {
            draft.fail_fast();
        }
        if let Some(followed) = draft.followed.clone() {
            let name = &followed.name;
            let template = match followed.kind {
                WorkloadKind::Deployment => (cluster.api::<Deployment>().get(name).await)
                    .map(|found| found.spec.unwrap_or_default().template),
                WorkloadKind::StatefulSet => (cluster.api::<StatefulSet>().get(name).await)
                    .map(|found| found.spec.unwrap_or_default().template),
            };
            let template = (template.map_err(explain)).context("spec.consumer.deployment.name")?;
            draft.borrow(&followed, &template.spec.unwrap_or_default())?;
        }
        Ok(draft)
    }

    async fn follow(
        &self,
        cluster: &Cluster,
        draft: &Draft,
        run: DynamicObject,
        screen: &mut Screen,
    ) -> Result<Report> {
        let run: CollisionRun = run.try_parse()?;
        ensure!(
            run.spec.template == draft.spec()?,
            "the cluster stored another spec for {} than was sent: \
             see whether its CRDs are older than this plugin",
            run.name_any()
        );
        let created = Instant::now();
        let show = |run: &CollisionRun| {
            if run.status.is_none() && created.elapsed() > SILENCE_LIMIT {
                bail!(follow::silence(&draft.experiment, cluster));
            }
            screen.show(run)
        };
        let run = follow::until_finished(cluster, run, show).await?;
        let history = match self.with_history {
            true => cluster.history(&run.name_any()).await?,
            false => None,
        };
        Ok(Report::new(run, history))
    }
}

fn cannot_run(experiment: &str, cluster: &Cluster) -> String {
    format!("cannot run {experiment} in {}", cluster.namespace)
}

async fn create(
    cluster: &Cluster,
    draft: &Draft,
    keep: Option<&GoDuration>,
) -> Result<DynamicObject> {
    let kind = ApiResource::erase::<CollisionRun>(&());
    let runs = Api::namespaced_with(cluster.client.clone(), &cluster.namespace, &kind);
    let mut object: DynamicObject = serde_json::from_value(draft.object()?)?;
    if let Some(keep) = keep {
        object.data["spec"]["keep"] = keep.to_string().into();
    }
    (runs.create(&request::as_manager(), &object).await).map_err(explain)
}

/// A failure changes no verdict, since the operator deletes the run in the end.
async fn delete(cluster: &Cluster, name: &str) {
    let runs = cluster.api::<CollisionRun>();
    match runs.delete(name, &DeleteParams::background()).await {
        Ok(_) => {}
        Err(kube::Error::Api(status)) if status.is_not_found() => {}
        Err(error) => output::remark(&format!(
            "warning: the run {name} is left for the operator to delete: {}",
            explain(error)
        )),
    }
}
