//! Starts an experiment's runs and folds their results into its status.
//!
//! A run's name follows from its number, and the number from the status. An operator that dies
//! between creating a run and recording it finds that run again, so each trigger gets exactly one.

mod claim;
mod conditions;
mod sql;
mod target;
#[cfg(test)]
mod tests;
mod trigger;
mod verdict;

use anyhow::Context;
use collider_api::{
    CollisionExperiment, CollisionRun, EXPERIMENT_LABEL, ExperimentSpec, ExperimentStatus,
    FAIL_FAST_ANNOTATION, KEEP_ANNOTATION, RUN_REQUEST_ANNOTATION, Reason, RunPhase, RunSpec,
    Trigger, Verdict, WorkloadKind,
};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, PostParams},
    runtime::events::EventType,
};
use serde::Deserialize;

use self::target::Target;
use crate::{
    belongings::Belongings,
    cache::Key,
    cause::Cause,
    clock::{now, until},
    cluster::{Cluster, owner, severity, write_status},
    digest::{DeploymentDigest, RunDigest, status_of},
    operator::{Operator, Reconciled},
    run,
    thresholds::{AFTER_REFUSAL, DEFAULT_HISTORY_LIMIT},
};

/// The cluster will not take the run object itself, so there is no run to carry the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
struct Refused(Cause);

fn kind() -> ApiResource {
    ApiResource::erase::<CollisionExperiment>(&())
}

pub async fn reconcile(operator: &Operator, key: &Key) -> Reconciled {
    let cluster = &operator.cluster;
    let api =
        Api::<DynamicObject>::namespaced_with(cluster.client.clone(), &key.namespace, &kind());
    let object = api.get_opt(&key.name).await?;
    let Some(object) = object.filter(|object| object.metadata.deletion_timestamp.is_none()) else {
        return Ok(None);
    };
    let old = status_of(&object).context("cannot read the status")?;
    let mut target = resolve(cluster, &object).await?;
    let prefix = trigger::run_prefix(&key.name, &object.uid().unwrap_or_default());
    let request = object.annotations().get(RUN_REQUEST_ANNOTATION);
    let (request, now) = (request.map(String::as_str), now());
    let mut pass = Pass {
        operator,
        object: &object,
        prefix: key.sibling(&prefix),
        request,
        status: ExperimentStatus {
            observed_generation: object.metadata.generation,
            ..old.clone()
        },
        events: Vec::new(),
        now,
    };
    if let Ok(target) = &mut target {
        let sql = sql::read(cluster, key, &target.template.database.init_sql_from).await?;
        sql::include(sql, &mut pass.status.ledger, target);
    }
    let mut refused = false;
    let active = match pass.advance(target.as_ref()).await {
        Ok(active) => active,
        Err(error) => {
            let Refused(cause) = error.downcast()?;
            verdict::block(&mut pass.status, &cause);
            (target, refused) = (Err(cause), true);
            None
        }
    };

    let status = &mut pass.status;
    let valid = target.as_ref().ok();
    let next_tick = valid.and_then(|target| trigger::next_tick(target, &status.ledger));
    status.next_run_time = next_tick.map(Time);
    conditions::update(status, target.as_ref(), request, active.as_ref(), now);
    if *status != old {
        write_status(&api, &object, &old, status).await?;
        pass.announce(&old, target.as_ref().err()).await;
    }
    pass.prune().await?;
    if refused {
        return Ok(Some(AFTER_REFUSAL));
    }

    // The end of a run in progress wakes its experiment, and so does the end of a suspension.
    let idle = active.is_none() && target.is_ok_and(|target| !target.suspended);
    let times = [pass.status.next_run_time, pass.status.ledger.retry_time];
    let waits = times.into_iter().flatten().map(|time| until(time.0));
    Ok(waits.min().filter(|_| idle))
}

async fn resolve(cluster: &Cluster, object: &DynamicObject) -> kube::Result<Result<Target, Cause>> {
    let spec = match ExperimentSpec::deserialize(&object.data["spec"]) {
        Ok(spec) => spec,
        Err(error) => return Ok(Err(Cause::invalid(format!("spec cannot be read: {error}")))),
    };
    let deployment = match &spec.consumer.deployment {
        Some(followed) if Cause::in_spec(&spec).is_none() => {
            let key = Key::of(object).sibling(&followed.name);
            match followed.kind {
                WorkloadKind::Deployment => cluster.get(&key).await?.map(DeploymentDigest::of),
                WorkloadKind::StatefulSet => {
                    (cluster.get(&key).await?).map(DeploymentDigest::of_stateful_set)
                }
            }
        }
        _ => None,
    };
    Ok(Target::resolve(spec, deployment))
}

/// One reconcile of one experiment.
struct Pass<'a> {
    operator: &'a Operator,
    object: &'a DynamicObject,
    prefix: Key,
    request: Option<&'a str>,
    status: ExperimentStatus,
    /// Recorded once the status is written, so that a conflict does not repeat them.
    events: Vec<(EventType, Reason, String)>,
    now: Timestamp,
}

impl Pass<'_> {
    fn run_key(&self, number: u64) -> Key {
        self.prefix
            .sibling(&format!("{}{number}", self.prefix.name))
    }

    /// Takes in finished runs and starts a due one. Returns the run that is then in progress.
    async fn advance(
        &mut self,
        target: Result<&Target, &Cause>,
    ) -> anyhow::Result<Option<RunDigest>> {
        let cluster = &self.operator.cluster;
        let wanted = target.ok().map(|target| target.fingerprint.as_str());
        loop {
            if let Some(active) = self.settle(wanted).await? {
                return Ok(Some(active));
            }
            let number = self.status.ledger.started + 1;
            let due = target.ok().and_then(|target| {
                trigger::due(target, &self.status, self.request, self.now).map(|why| (target, why))
            });
            let key = self.run_key(number);
            let unrecorded = if due.is_some() || self.operator.caches.runs.get(&key).is_some() {
                cluster.get(&key).await?
            } else {
                None
            };
            let run = match (unrecorded, due) {
                (Some(run), _) => run,
                (None, Some((target, trigger))) => {
                    let asked = |key| {
                        (self.object.annotations().get(key))
                            .filter(|_| trigger == Trigger::Requested)
                    };
                    let mut template = target.template.clone();
                    template.fail_fast |=
                        asked(FAIL_FAST_ANNOTATION).is_some_and(|it| it == "true");
                    let spec = RunSpec {
                        experiment: self.object.name_any(),
                        number,
                        trigger,
                        request: self.request.map(Into::into),
                        keep: asked(KEEP_ANNOTATION).and_then(|text| text.parse().ok()),
                        resume: trigger::resume(&self.status, target, trigger),
                        fingerprint: target.fingerprint.clone(),
                        template,
                    };
                    self.create(&key, spec).await?
                }
                (None, None) => break,
            };
            anyhow::ensure!(
                run.spec.number == number
                    && Belongings::of(cluster, self.object).include(&run.metadata),
                "the run {key} is in the way, since the experiment's next run needs that name: \
                 delete it"
            );
            trigger::record_start(&mut self.status, &run, self.now);
            let note = format!("started the run {} ({})", key.name, run.spec.trigger);
            self.events
                .push((EventType::Normal, Reason::RunStarted, note));
        }
        if let Err(cause) = target {
            verdict::block(&mut self.status, cause);
        }
        Ok(None)
    }

    /// Closes the latest run if it is over or no longer wanted, and otherwise returns it.
    async fn settle(&mut self, wanted: Option<&str>) -> anyhow::Result<Option<RunDigest>> {
        let (cluster, ledger) = (&self.operator.cluster, &self.status.ledger);
        if ledger.folded == ledger.started {
            return Ok(None);
        }
        let found: Option<CollisionRun> = cluster.get(&self.run_key(ledger.started)).await?;
        let can_end = |run: &CollisionRun| {
            run.phase() == RunPhase::Finished || run.metadata.deletion_timestamp.is_none()
        };
        let Some(mut run) = found.filter(can_end) else {
            verdict::abandon(&mut self.status);
            return Ok(None);
        };
        let is_wanted = wanted == Some(&run.spec.fingerprint);
        if run.phase() != RunPhase::Finished {
            if is_wanted {
                return Ok(RunDigest::of(&run));
            }
            let why = "the experiment's spec, image or SQL changed during the run";
            run = run::finish(cluster, &run, Cause::new(Reason::Superseded, why)).await?;
        }
        if verdict::is_exposed(&self.status, &run)
            && let Some(violating) = self.latest_violation().await?
        {
            verdict::reinstate(&mut self.status, &violating, wanted, self.now);
        }
        verdict::fold(&mut self.status, &run, wanted, self.now);
        let result = run.status.clone().unwrap_or_default();
        let note = format!("{}: {}", run.name_any(), result.message.unwrap_or_default());
        self.events.push(match result.verdict {
            Some(verdict) if is_wanted => (severity(verdict), verdict.into(), note),
            _ => (EventType::Normal, Reason::Superseded, note),
        });
        Ok(None)
    }

    /// The latest violating run among those that have been taken in.
    async fn latest_violation(&self) -> kube::Result<Option<CollisionRun>> {
        let runs = self.operator.caches.runs.with_prefix(&self.prefix);
        let numbers = runs
            .iter()
            .filter(|(_, run)| run.verdict == Some(Verdict::Violated))
            .map(|(_, run)| run.number)
            .filter(|number| *number <= self.status.ledger.folded);
        match numbers.max() {
            Some(number) => self.operator.cluster.get(&self.run_key(number)).await,
            None => Ok(None),
        }
    }

    async fn create(&self, key: &Key, spec: RunSpec) -> anyhow::Result<CollisionRun> {
        let mut run = CollisionRun::new(&key.name, spec);
        run.labels_mut()
            .insert(EXPERIMENT_LABEL.into(), self.object.name_any());
        run.owner_references_mut()
            .extend(owner(self.object, &kind()));
        let api = self.operator.cluster.api(&key.namespace);
        let created = api.create(&PostParams::default(), &run).await;
        created.map_err(|error| match run::refused(&error) {
            Some(cause) => Refused(cause).into(),
            None => anyhow::Error::new(error).context("cannot create a run"),
        })
    }

    async fn announce(&mut self, old: &ExperimentStatus, blocked: Option<&Cause>) {
        if self.status.regressed && !old.regressed {
            let image = self.status.image.as_deref().unwrap_or_default();
            let note = format!("{image} violates what an earlier run verified");
            self.events
                .push((EventType::Warning, Reason::Regressed, note));
        }
        self.events
            .extend(blocked.map(|cause| (EventType::Warning, cause.reason, cause.message.clone())));
        let (cluster, reference) = (&self.operator.cluster, self.object.object_ref(&kind()));
        for (severity, reason, note) in self.events.drain(..) {
            cluster.announce(&reference, severity, reason, &note).await;
        }
    }

    async fn prune(&self) -> kube::Result<()> {
        let limit = self.object.data["spec"]["historyLimit"]
            .as_u64()
            .unwrap_or(DEFAULT_HISTORY_LIMIT);
        let runs = self.operator.caches.runs.with_prefix(&self.prefix);
        let own = runs
            .iter()
            .filter(|(key, run)| *key == self.run_key(run.number))
            .map(|(key, run)| (key.name.as_str(), run.as_ref()));
        let limit = limit.try_into().unwrap_or(usize::MAX);
        for name in trigger::expired(own.collect(), &self.status, limit) {
            let own = Belongings::of(&self.operator.cluster, self.object);
            own.delete::<CollisionRun>(name).await?;
        }
        Ok(())
    }
}
