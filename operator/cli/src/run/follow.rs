//! Finds the run that answers a request, and follows it to its end.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use collider_api::{CollisionExperiment, CollisionRun, RUN_REQUEST_ANNOTATION, RunPhase};
use kube::ResourceExt;
use kube::api::ObjectMeta;

use super::request::Request;
use crate::cluster::{Cluster, explain};
use crate::output;

const PAUSE: Duration = Duration::from_millis(300);
/// Long enough for an API server to restart.
const OUTAGE_LIMIT: Duration = Duration::from_secs(60);
/// Long enough for another replica of the operator to take over.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(90);
/// A `Stalled` condition may date from before the request, so it gets time to clear.
const STALL_LIMIT: Duration = Duration::from_secs(10);
const FOLD_LIMIT: Duration = Duration::from_secs(5);

/// Shows each state of the request's run to `show`, and returns the finished run.
pub async fn follow(
    request: &Request,
    show: impl FnMut(&CollisionRun) -> Result<()>,
) -> Result<CollisionRun> {
    let run = until_finished(&request.cluster, find(request).await?, show).await?;
    // The verdict stands without this. It only lets a `report` that comes next see the same run.
    let _ = tokio::time::timeout(FOLD_LIMIT, until_folded(request, run.spec.number)).await;
    Ok(run)
}

/// Shows each state of a run to `show`, and returns the last.
pub async fn until_finished(
    cluster: &Cluster,
    mut run: CollisionRun,
    mut show: impl FnMut(&CollisionRun) -> Result<()>,
) -> Result<CollisionRun> {
    let (name, uid) = (run.name_any(), run.uid());
    let runs = cluster.api::<CollisionRun>();
    show(&run)?;
    while run.phase() != RunPhase::Finished {
        tokio::time::sleep(PAUSE).await;
        run = (patiently(async || runs.get_opt(&name).await).await?)
            .filter(|run| run.uid() == uid)
            .with_context(|| format!("the run {name} was deleted before it had a verdict"))?;
        show(&run)?;
    }
    run.metadata.managed_fields = None;
    Ok(run)
}

/// Waits until a finished run's sandbox is gone.
pub async fn until_cleared(cluster: &Cluster, name: &str) -> kube::Result<()> {
    let runs = cluster.api::<CollisionRun>();
    while (runs.get(name).await?.status).is_some_and(|status| !status.sandbox_removed) {
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

/// What to say after [`SILENCE_LIMIT`] with no sign of the operator.
pub fn silence(experiment: &str, cluster: &Cluster) -> String {
    format!(
        "no run of {experiment} has started in {}s: see whether the operator is running and \
         watches the namespace {}",
        SILENCE_LIMIT.as_secs(),
        cluster.namespace
    )
}

async fn until_folded(request: &Request, number: u64) -> Result<()> {
    let folded = |now: CollisionExperiment| now.status.unwrap_or_default().ledger.folded;
    while folded(experiment(request).await?) < number {
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

async fn find(request: &Request) -> Result<CollisionRun> {
    let (cluster, stored) = (&request.cluster, &request.stored);
    let name = stored.name.as_deref().unwrap_or_default();
    let mut waiting = (Wait::Operator, Instant::now());
    loop {
        // The runs are read first: a spec that is unchanged afterwards is the one that they test.
        let runs = patiently(async || cluster.runs(name, stored.uid.as_deref()).await).await?;
        let now = experiment(request).await?;
        let wait = match answer(stored, &request.token, &now, runs)? {
            Ok(run) => return Ok(run),
            Err(wait) => wait,
        };
        if wait != waiting.0 {
            if let Wait::Run(earlier) = &wait {
                output::remark(&format!("Waiting for the earlier run {earlier} to end."));
            }
            waiting = (wait, Instant::now());
        }
        match (&waiting.0, waiting.1.elapsed()) {
            (Wait::Stalled(why), waited) if waited > STALL_LIMIT => {
                bail!("{name} cannot run: {why}")
            }
            (Wait::Replaced, waited) if waited > STALL_LIMIT => bail!(
                "something changed the annotation {RUN_REQUEST_ANNOTATION} of {name} before the \
                 operator saw this request: run it again"
            ),
            (Wait::Operator, waited) if waited > SILENCE_LIMIT => bail!(silence(name, cluster)),
            _ => tokio::time::sleep(PAUSE).await,
        }
    }
}

/// Why a request has no run yet.
#[derive(Debug, PartialEq)]
enum Wait {
    Operator,
    Run(String),
    Stalled(String),
    Replaced,
}

/// The first of `runs` that answers the request, or why there is none yet.
fn answer(
    stored: &ObjectMeta,
    token: &str,
    now: &CollisionExperiment,
    runs: Vec<CollisionRun>,
) -> Result<Result<CollisionRun, Wait>> {
    ensure!(
        (&now.metadata.uid, now.metadata.generation) == (&stored.uid, stored.generation),
        "something changed {} before its run was seen to start, so the verdict might be about \
         another spec: run it again",
        now.name_any()
    );
    let active = runs.iter().find(|run| run.phase() != RunPhase::Finished);
    let active = active.map(ResourceExt::name_any);
    let is_ours = |request: Option<&String>| request.is_some_and(|request| request == token);
    let answers = |run: &CollisionRun| is_ours(run.spec.request.as_ref());
    if let Some(run) = runs.into_iter().find(answers) {
        return Ok(Ok(run));
    }
    let conditions = now.status.iter().flat_map(|status| &status.conditions);
    let stalled = conditions
        .filter(|condition| condition.observed_generation == stored.generation)
        .find(|condition| condition.type_ == "Stalled" && condition.status == "True");
    Ok(Err(match (active, stalled) {
        _ if !is_ours(now.annotations().get(RUN_REQUEST_ANNOTATION)) => Wait::Replaced,
        (Some(run), _) => Wait::Run(run),
        (None, Some(stalled)) => Wait::Stalled(stalled.message.clone()),
        (None, None) => Wait::Operator,
    }))
}

async fn experiment(request: &Request) -> Result<CollisionExperiment> {
    let name = request.stored.name.as_deref().unwrap_or_default();
    let experiments = request.cluster.api::<CollisionExperiment>();
    (patiently(async || experiments.get_opt(name).await).await?)
        .with_context(|| format!("the experiment {name} was deleted"))
}

/// Repeats a read through an outage of the API server, but not after a refusal.
async fn patiently<T>(read: impl AsyncFn() -> kube::Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        let result = read().await;
        let may_pass = match &result {
            Err(kube::Error::Api(status)) => status.code == 429 || status.code >= 500,
            Err(kube::Error::Service(_) | kube::Error::HyperError(_)) => true,
            _ => false,
        };
        if !may_pass || started.elapsed() > OUTAGE_LIMIT {
            return result.map_err(explain);
        }
        tokio::time::sleep(PAUSE).await;
    }
}

#[cfg(test)]
mod tests {
    use collider_api::{ExperimentSpec, RunSpec, RunStatus};

    use super::*;

    fn experiment(token: &str, generation: i64) -> CollisionExperiment {
        let mut experiment = CollisionExperiment::new("payments", ExperimentSpec::default());
        experiment.metadata.generation = Some(generation);
        (experiment.annotations_mut()).insert(RUN_REQUEST_ANNOTATION.into(), token.into());
        experiment
    }

    fn run(name: &str, token: &str, phase: RunPhase) -> CollisionRun {
        let spec = RunSpec {
            request: Some(token.into()),
            ..RunSpec::default()
        };
        let mut run = CollisionRun::new(name, spec);
        run.status = Some(RunStatus {
            phase,
            ..RunStatus::default()
        });
        run
    }

    fn ask(now: &CollisionExperiment, runs: Vec<CollisionRun>) -> Result<Result<String, Wait>> {
        let answered = answer(&experiment("ours", 1).metadata, "ours", now, runs)?;
        Ok(answered.map(|run| run.name_any()))
    }

    #[test]
    fn an_earlier_run_is_no_answer() {
        let now = experiment("ours", 1);
        let finished = vec![run("a", "earlier", RunPhase::Finished)];
        assert_eq!(ask(&now, finished).unwrap(), Err(Wait::Operator));
        let running = vec![run("a", "earlier", RunPhase::Running)];
        assert_eq!(ask(&now, running).unwrap(), Err(Wait::Run("a".into())));
    }

    #[test]
    fn a_later_scheduled_run_does_not_displace_the_answer() {
        let runs = ["a", "b"].map(|name| run(name, "ours", RunPhase::Finished));
        assert_eq!(
            ask(&experiment("ours", 1), runs.into()).unwrap(),
            Ok("a".into())
        );
    }

    #[test]
    fn a_run_of_somebody_elses_spec_is_no_answer() {
        let runs = vec![run("a", "ours", RunPhase::Finished)];
        let error = ask(&experiment("ours", 2), runs).unwrap_err();
        assert!(error.to_string().contains("another spec"));
    }

    #[test]
    fn an_overwritten_request_is_noticed() {
        let runs = vec![run("a", "theirs", RunPhase::Finished)];
        assert_eq!(
            ask(&experiment("theirs", 1), runs).unwrap(),
            Err(Wait::Replaced)
        );
    }
}
