//! How a finished run changes its experiment's verdict.

use backon::BackoffBuilder;
use collider_api::{
    CollisionRun, ExperimentStatus, FaultKind, FaultSummary, LastVerified, Outcome, Reason,
    RunStatus, ScenarioStatus, Trigger, Verdict, limits, secrecy::without_log,
};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use super::claim::claim;
use crate::{
    cause::{Cause, may_pass},
    thresholds::RUN_RETRY,
};

/// Takes in the active run, which has finished. `wanted` is the fingerprint of what is to be tested now.
pub fn fold(
    status: &mut ExperimentStatus,
    run: &CollisionRun,
    wanted: Option<&str>,
    now: Timestamp,
) {
    close(status);
    status.last_run = Some(run.name_any());
    let Some(result) = &run.status else { return };
    let Some(verdict) = result.verdict else {
        return;
    };
    let reason = result.reason.as_deref().and_then(|word| word.parse().ok());
    if wanted != Some(&run.spec.fingerprint) || reason == Some(Reason::Superseded) {
        // What it tested may be wanted again, and then needs a run of its own.
        status.ledger.started_fingerprint.clear();
        return;
    }

    // A run that broke off has searched nothing for sure, so an earlier bookmark of the same holds.
    let is_same = status.ledger.verdict_fingerprint == run.spec.fingerprint;
    if verdict != Verdict::Inconclusive || result.bookmark.is_some() || !is_same {
        status.ledger.bookmark = result.bookmark.clone();
    }
    let finished = result.finish_time.clone().unwrap_or(Time(now));
    if verdict != Verdict::Inconclusive {
        status.last_conclusive_time = Some(finished.clone());
    } else if reason.is_some_and(may_pass) {
        let ledger = &mut status.ledger;
        // The delay stops growing long before the count does.
        let delay = RUN_RETRY.build().nth(ledger.failed_starts.min(64) as usize);
        ledger.retry_time = delay
            .and_then(|delay| now.checked_add(delay).ok())
            .map(Time);
        ledger.failed_starts = ledger.failed_starts.saturating_add(1);
    }
    if verdict != Verdict::Violated && violation_stands(status, run, result) {
        return;
    }

    let template = &run.spec.template;
    status.verdict = Some(verdict);
    status.reason = result.reason.clone();
    status.cause = result.cause;
    status.message = result.message.as_deref().map(without_log);
    status.predicted = result.predicted.clone();
    status.observed = result.observed;
    status.image = template.consumer.image.clone();
    let known_id = status.image_id.take().filter(|_| is_same);
    status.image_id = result.image_id.clone().or(known_id);
    status.verdict_run = Some(run.name_any());
    status.faults = summarize(result);
    status.coverage = result.coverage;
    status.warnings = result.warnings.clone();
    status.warnings.truncate(limits::WARNINGS);
    status.ledger.verdict_fingerprint = run.spec.fingerprint.clone();

    let claim = claim(template, result.oracle);
    match verdict {
        Verdict::Verified => {
            status.regressed = false;
            status.last_verified = Some(LastVerified {
                run: run.name_any(),
                image: status.image.clone().unwrap_or_default(),
                time: finished,
                claim,
            });
        }
        Verdict::Violated => {
            let verified = status.last_verified.as_ref();
            status.regressed |=
                is_harmed(result) && verified.is_some_and(|last| last.claim == claim);
        }
        Verdict::Inconclusive => {}
    }
}

/// A consumer that is better than its declared mode violates the claim, but has not regressed. One
/// that is violated in no scenario has gone wrong with no fault at all.
fn is_harmed(violated: &RunStatus) -> bool {
    let scenarios = violated.scenarios.iter();
    let mut violations = scenarios
        .filter(|scenario| scenario.verdict == Verdict::Violated)
        .peekable();
    violations.peek().is_none()
        || violations.any(|scenario| scenario.outcome != Some(Outcome::ExactlyOnce))
}

/// Whether `run` could clear a regression by luck, because an inconclusive run has replaced the violation.
pub fn is_exposed(status: &ExperimentStatus, run: &CollisionRun) -> bool {
    status.regressed
        && status.verdict == Some(Verdict::Inconclusive)
        && run.spec.trigger == Trigger::Scheduled
}

/// Makes an earlier violation the verdict again, if it is of what is to be tested now.
pub fn reinstate(
    status: &mut ExperimentStatus,
    violating: &CollisionRun,
    wanted: Option<&str>,
    now: Timestamp,
) {
    if wanted == Some(&violating.spec.fingerprint) {
        let latest = status.last_conclusive_time.take();
        fold(status, violating, wanted, now);
        status.last_conclusive_time = latest;
    }
}

/// An intermittent race must not resolve its own alert.
fn violation_stands(status: &ExperimentStatus, run: &CollisionRun, result: &RunStatus) -> bool {
    // Nodes may know one digest under different repositories.
    let digest = |id: &Option<String>| Some(id.as_ref()?.rsplit('@').next()?.to_owned());
    let tag_moved = digest(&status.image_id)
        .zip(digest(&result.image_id))
        .is_some_and(|(old, new)| old != new);
    status.verdict == Some(Verdict::Violated)
        && status.ledger.verdict_fingerprint == run.spec.fingerprint
        && run.spec.trigger != Trigger::Requested
        && !tag_moved
}

fn summarize(result: &RunStatus) -> Vec<FaultSummary> {
    let summary = |fault| {
        let of_kind = result.scenarios.iter().filter(|one| one.fault == fault);
        let scenario = ScenarioStatus::worst(of_kind)?;
        Some(FaultSummary {
            fault,
            predicted: scenario.predicted.clone(),
            observed: scenario.observed,
        })
    };
    FaultKind::ALL.into_iter().filter_map(summary).collect()
}

fn close(status: &mut ExperimentStatus) {
    status.ledger.folded = status.ledger.started;
    status.active_run = None;
}

/// The active run was deleted before its result was taken in.
pub fn abandon(status: &mut ExperimentStatus) {
    let name = status.active_run.take().unwrap_or_default();
    close(status);
    let message = format!("the run {name} was deleted before it gave a verdict; request another");
    withdraw(status, &Cause::new(Reason::RunDeleted, message));
}

/// No run can start. One will as soon as the cause is gone.
pub fn block(status: &mut ExperimentStatus, cause: &Cause) {
    status.ledger.started_fingerprint.clear();
    withdraw(status, cause);
    status.ledger.retry_time = None;
}

/// Only a run may replace a violation.
fn withdraw(status: &mut ExperimentStatus, cause: &Cause) {
    if status.verdict == Some(Verdict::Violated) {
        return;
    }
    status.verdict = Some(Verdict::Inconclusive);
    status.reason = Some(cause.reason.to_string());
    status.message = Some(cause.message.clone());
    (status.predicted, status.observed, status.verdict_run) = (None, None, None);
    status.faults.clear();
    status.warnings.clear();
    status.coverage = None;
    if status.ledger.verdict_fingerprint != status.ledger.started_fingerprint {
        status.ledger.bookmark = None;
    }
    status.ledger.verdict_fingerprint = status.ledger.started_fingerprint.clone();
}
