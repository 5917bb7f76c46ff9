//! An experiment's conditions, in the conventions of kstatus.

use collider_api::{ExperimentStatus, Reason, Trigger, Verdict};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use super::{target::Target, trigger::is_requested};
use crate::{cause::Cause, digest::RunDigest};

/// Sets all four conditions. `active` is the run in progress.
pub fn update(
    status: &mut ExperimentStatus,
    target: Result<&Target, &Cause>,
    request: Option<&str>,
    active: Option<&RunDigest>,
    now: Timestamp,
) {
    // A scheduled run or a retry tests nothing new, so the verdict holds while it goes on.
    let awaited = |target: &Target, run: &RunDigest| {
        !matches!(run.trigger, Trigger::Scheduled | Trigger::Retry)
            || is_requested(status, request)
            || status.ledger.verdict_fingerprint != target.fingerprint
    };
    let flag = |holds| if holds { "True" } else { "False" };
    let (verified, progressing, reason, message) = match (target, active, status.verdict) {
        (Err(cause), ..) => ("False", false, cause.reason.as_str(), cause.message.clone()),
        (Ok(target), Some(run), _) if awaited(target, run) => {
            let name = status.active_run.as_deref().unwrap_or_default();
            let (reason, message) = match &run.waiting {
                Some(why) => (Reason::Queued, format!("the run {name} is {why}")),
                None => (Reason::RunInProgress, format!("waiting for the run {name}")),
            };
            ("Unknown", true, reason.as_str(), message)
        }
        (Ok(target), _, Some(verdict))
            if !target.suspended || status.ledger.started_fingerprint == target.fingerprint =>
        {
            let reason = match (verdict, &status.reason) {
                (Verdict::Inconclusive, Some(reason)) => reason.as_str(),
                _ => Reason::from(verdict).as_str(),
            };
            let message = status.message.clone().unwrap_or_default();
            (flag(verdict == Verdict::Verified), false, reason, message)
        }
        _ => (
            "Unknown",
            false,
            Reason::Suspended.as_str(),
            "spec.suspend holds back the run that would test this spec".into(),
        ),
    };
    let states = [
        ("Verified", verified),
        ("Ready", verified),
        ("Reconciling", flag(progressing)),
        ("Stalled", flag(verified == "False")),
    ];
    let condition = |(kind, state): (&str, &str)| {
        let mut old = status.conditions.iter();
        let unchanged = old.find(|old| old.type_ == kind && old.status == state);
        let explains = state == "True" || matches!(kind, "Verified" | "Ready");
        Condition {
            type_: kind.into(),
            status: state.into(),
            reason: reason.into(),
            message: if explains { &message } else { "" }.into(),
            observed_generation: status.observed_generation,
            last_transition_time: unchanged
                .map_or(Time(now), |old| old.last_transition_time.clone()),
        }
    };
    status.conditions = states.map(condition).into();
}
