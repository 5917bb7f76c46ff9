//! When a run starts, and which runs are kept.

use collider_api::{Bookmark, CollisionRun, ExperimentStatus, Ledger, Trigger, Verdict, hash};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use super::target::Target;
use crate::digest::RunDigest;

/// What the names of an experiment's runs start with. The uid keeps them apart from those of an
/// earlier experiment of the same name, and the whole leaves room for a number and the Job's suffix.
pub fn run_prefix(name: &str, uid: &str) -> String {
    let stem: String = name.chars().take(40).collect();
    let stem = stem.replace('.', "-");
    format!("{}-{}-", stem.trim_end_matches('-'), hash(&uid, 5))
}

/// The next tick. It lies in the past while a missed one waits, and all missed ticks count as that one.
pub fn next_tick(target: &Target, ledger: &Ledger) -> Option<Timestamp> {
    let schedule = target.schedule.as_ref().filter(|_| !target.suspended)?;
    schedule.next_after(ledger.started_time.as_ref()?.0)
}

pub fn is_requested(status: &ExperimentStatus, request: Option<&str>) -> bool {
    request.is_some() && request != status.last_handled_run_request.as_deref()
}

/// Why a run should start now, given that none is in progress.
pub fn due(
    target: &Target,
    status: &ExperimentStatus,
    request: Option<&str>,
    now: Timestamp,
) -> Option<Trigger> {
    let ledger = &status.ledger;
    if is_requested(status, request) {
        Some(Trigger::Requested)
    } else if target.suspended {
        None
    } else if ledger.started == 0 {
        Some(Trigger::Created)
    } else if ledger.started_fingerprint != target.fingerprint {
        Some(Trigger::Changed)
    } else if next_tick(target, ledger).is_some_and(|tick| tick <= now) {
        Some(Trigger::Scheduled)
    } else {
        (ledger.retry_time.as_ref()?.0 <= now).then_some(Trigger::Retry)
    }
}

/// Where a run goes on with the search. One that was asked for, or tests something new, starts over.
pub fn resume(status: &ExperimentStatus, target: &Target, trigger: Trigger) -> Option<Bookmark> {
    let goes_on = matches!(trigger, Trigger::Scheduled | Trigger::Retry)
        && status.ledger.verdict_fingerprint == target.fingerprint;
    status.ledger.bookmark.clone().filter(|_| goes_on)
}

/// Notes that a run exists. One run answers every trigger that was due when it was created.
pub fn record_start(status: &mut ExperimentStatus, run: &CollisionRun, now: Timestamp) {
    let ledger = &mut status.ledger;
    ledger.started = run.spec.number;
    ledger.started_fingerprint = run.spec.fingerprint.clone();
    // The creation time is on the API server's clock. If that is behind, the tick would be due again.
    ledger.started_time = Some(Time(now));
    ledger.retry_time = None;
    if run.spec.trigger != Trigger::Retry {
        ledger.failed_starts = 0;
    }
    status.active_run = Some(run.name_any());
    if status.verdict_run.is_none() {
        // This verdict said only that there was no run, which is no longer so.
        (status.verdict, status.reason, status.message) = (None, None, None);
    }
    if run.spec.request.is_some() {
        status.last_handled_run_request = run.spec.request.clone();
    }
}

/// The runs beyond `limit`, but never the latest violating one, nor the one that the verdict is from.
pub fn expired<'a>(
    mut runs: Vec<(&'a str, &RunDigest)>,
    status: &ExperimentStatus,
    limit: usize,
) -> Vec<&'a str> {
    runs.retain(|(_, run)| run.number <= status.ledger.folded);
    runs.sort_by_key(|(_, run)| std::cmp::Reverse(run.number));
    let violating = runs
        .iter()
        .find(|(_, run)| run.verdict == Some(Verdict::Violated))
        .map(|(name, _)| *name);
    let kept = [violating, status.verdict_run.as_deref()];
    runs.into_iter()
        .skip(limit)
        .map(|(name, _)| name)
        .filter(|name| !kept.contains(&Some(name)))
        .collect()
}
