//! When the controller ends a run itself, and with what verdict.

use std::{sync::Arc, time::Duration};

use collider_resources::{
    CollisionRun, ExperimentSpec, Reason, RunPhase, RunStatus, ScenarioStatus, Verdict,
};
use jiff::Timestamp;
use k8s_openapi::{api::batch::v1::Job, apimachinery::pkg::apis::meta::v1::Time};

use crate::{
    cause::Cause,
    digest::PodDigest,
    sandbox::{BROKER, DATABASE, RUNNER},
    thresholds::GRACE,
};

/// The operator makes only valid runs, but anyone with the right can make one by hand.
pub fn invalid(template: &ExperimentSpec) -> Option<Cause> {
    let unresolved = template.consumer.image.is_none();
    Cause::in_spec(template).or_else(|| {
        unresolved.then(|| Cause::invalid("spec.template.consumer.image: a run needs an image"))
    })
}

pub fn has_ended(job: &Job) -> bool {
    job.status
        .as_ref()
        .is_some_and(|status| status.failed.unwrap_or(0) + status.succeeded.unwrap_or(0) > 0)
}

/// Why a run in progress must end now, or else when that could change without an event.
pub fn examine(
    run: &CollisionRun,
    pods: &[Arc<PodDigest>],
    now: Timestamp,
) -> Result<Timestamp, Cause> {
    let started = run
        .status
        .as_ref()
        .and_then(|status| status.start_time.as_ref());
    let started = started
        .or(run.metadata.creation_timestamp.as_ref())
        .map_or(now, |time| time.0);
    let deadline = |reason, field, what, timeout: Duration| {
        let message = format!("{what} within timeouts.{field} ({}s)", timeout.as_secs());
        (
            Cause::new(reason, message),
            started
                .checked_add(timeout.saturating_add(GRACE))
                .unwrap_or(Timestamp::MAX),
        )
    };
    let timeouts = &run.spec.template.timeouts;
    let overall = deadline(
        Reason::DeadlineExceeded,
        "run",
        "the run did not finish",
        timeouts.run(),
    );
    // Past this time Kubernetes stops the pods, which would otherwise look like the cause.
    if overall.1 <= now {
        return Err(overall.0);
    }
    let mut ends: Vec<_> = pods.iter().filter_map(|pod| pod.obstacle.clone()).collect();
    ends.push(overall);
    if run.phase() == RunPhase::Provisioning {
        let what = "the sandbox's pods, whose events may say why, did not start";
        ends.push(deadline(
            Reason::StartupTimeout,
            "startup",
            what,
            timeouts.startup(),
        ));
        // A runner that has not seen these pods yet cannot tell that they are gone.
        let present = |role| pods.iter().any(|pod| pod.role == role);
        if let Some(lost) = [BROKER, DATABASE]
            .into_iter()
            .find(|role| present(RUNNER) && !present(role))
        {
            ends.push((
                Cause::new(
                    Reason::PodLost,
                    format!("the {lost} pod was deleted while the sandbox started"),
                ),
                now,
            ));
        }
    }
    match ends.into_iter().min_by_key(|(_, time)| *time) {
        Some((cause, time)) if time <= now => Err(cause),
        next => Ok(next.map_or(Timestamp::MAX, |(_, time)| time)),
    }
}

/// Finishes a run. A violation that it has already found outranks the cause.
pub fn end(status: &mut RunStatus, cause: Cause, now: Timestamp) {
    status.phase = RunPhase::Finished;
    status.finish_time = Some(Time(now));
    let Some(violation) = ScenarioStatus::worst(&status.scenarios)
        .filter(|scenario| scenario.verdict == Verdict::Violated)
    else {
        status.verdict = Some(Verdict::Inconclusive);
        status.reason = Some(cause.reason.to_string());
        status.message = Some(cause.message);
        return;
    };
    let found = violation
        .message
        .clone()
        .unwrap_or_else(|| format!("the scenario {} was violated.", violation.name));
    status.verdict = Some(Verdict::Violated);
    status.reason = violation.reason.clone().or(violation
        .outcome
        .map(|outcome| Reason::of_violation(outcome).to_string()));
    status.message = Some(format!("{found} The run ended early: {}", cause.message));
    status.show_worst();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cause::runner_lost;
    use crate::fixtures::{at, run, scenario, spec};

    fn started(phase: RunPhase) -> CollisionRun {
        let mut run = run(spec());
        run.status = Some(RunStatus {
            phase,
            start_time: Some(Time(at(0))),
            ..RunStatus::default()
        });
        run
    }

    #[test]
    fn each_phase_has_a_deadline() {
        for (phase, deadline, reason) in [
            (RunPhase::Provisioning, 330, Reason::StartupTimeout),
            (RunPhase::Running, 1830, Reason::DeadlineExceeded),
        ] {
            assert_eq!(
                examine(&started(phase), &[], at(deadline - 1)),
                Ok(at(deadline))
            );
            assert_eq!(
                examine(&started(phase), &[], at(deadline))
                    .unwrap_err()
                    .reason,
                reason
            );
        }
    }

    #[test]
    fn a_pod_that_is_deleted_during_startup_is_named() {
        let pods = [RUNNER, BROKER].map(|role| {
            Arc::new(PodDigest {
                role: role.into(),
                ..PodDigest::default()
            })
        });
        let cause = examine(&started(RunPhase::Provisioning), &pods, at(1)).unwrap_err();
        assert!(cause.message.contains("database pod"));
    }

    #[test]
    fn an_early_end_is_never_a_pass() {
        let mut status = RunStatus {
            scenarios: vec![scenario(Verdict::Verified)],
            ..RunStatus::default()
        };
        end(&mut status, runner_lost(), at(1));
        assert_eq!(status.verdict, Some(Verdict::Inconclusive));
        assert_eq!(status.reason.as_deref(), Some("RunnerFailed"));
    }

    #[test]
    fn an_early_end_keeps_a_violation() {
        let scenarios = [Verdict::Verified, Verdict::Violated, Verdict::Inconclusive]
            .map(scenario)
            .into();
        let mut status = RunStatus {
            scenarios,
            ..RunStatus::default()
        };
        end(&mut status, runner_lost(), at(1));
        assert_eq!(status.verdict, Some(Verdict::Violated));
        assert_eq!(status.observed, Some(2.0));
        assert!(status.message.unwrap().contains("runner"));
    }
}
