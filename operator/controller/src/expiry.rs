//! Deletes the one-off runs that are left behind. No experiment prunes them, and the plugin, which
//! deletes its own, may be killed first.

use std::time::Duration;

use collider_api::{CollisionRun, ONE_OFF_LABEL, RunPhase};
use jiff::Timestamp;
use kube::{ResourceExt, api::DeleteParams};

use crate::{
    cache::Key,
    clock::until,
    operator::{Operator, Reconciled},
    run,
};

/// From a run's end. Its plugin has read it long before, and a person has time to.
const KEPT: Duration = Duration::from_secs(3600);

/// When the run is to be deleted, if it is a one-off run and has ended.
pub fn time_of(run: &CollisionRun) -> Option<Timestamp> {
    if run.phase() != RunPhase::Finished || !run.labels().contains_key(ONE_OFF_LABEL) {
        return None;
    }
    let ended = run.status.as_ref()?.finish_time.as_ref()?;
    ended.0.checked_add(KEPT + run.spec.keep()).ok()
}

/// Deletes a run whose time is up. Reconciles any other, and looks again by that time.
pub async fn reconcile(operator: &Operator, key: &Key) -> Reconciled {
    let expires = operator.caches.runs.get(key).and_then(|run| run.expires);
    if expires.is_some_and(|time| until(time).is_zero()) {
        let runs = operator.cluster.api::<CollisionRun>(&key.namespace);
        runs.delete(&key.name, &DeleteParams::background()).await?;
        tracing::info!("deleted a one-off run that was left behind");
        return Ok(None);
    }
    let again = run::reconcile(operator, key).await?;
    Ok(again.into_iter().chain(expires.map(until)).min())
}

#[cfg(test)]
mod tests {
    use collider_api::RunStatus;
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

    use super::*;
    use crate::{
        digest::RunDigest,
        fixtures::{at, run, spec},
    };

    #[test]
    fn only_a_finished_one_off_run_expires() {
        for (is_one_off, phase, expected) in [
            (true, RunPhase::Finished, Some(at(3610))),
            (true, RunPhase::Running, None),
            (false, RunPhase::Finished, None),
        ] {
            let mut run = run(spec());
            let label = is_one_off.then(|| (ONE_OFF_LABEL.into(), "payments".into()));
            run.labels_mut().extend(label);
            run.status = Some(RunStatus {
                phase,
                finish_time: Some(Time(at(10))),
                ..RunStatus::default()
            });
            assert_eq!(RunDigest::of(&run).unwrap().expires, expected);
        }
    }
}
