//! When the controller ends a run itself, and with what verdict.

use std::{sync::Arc, time::Duration};

use collider_api::{CollisionRun, ExperimentSpec, GoDuration, Reason, RunPhase, RunStatus};
use jiff::Timestamp;
use k8s_openapi::api::batch::v1::Job;

use crate::{
    cause::Cause,
    digest::PodDigest,
    sandbox::{BROKER, DATABASE, RUNNER},
    thresholds::{GRACE, HEAD_START},
};

/// The operator makes only valid runs, but anyone with the right can make one by hand.
pub fn invalid(template: &ExperimentSpec) -> Option<Cause> {
    let unresolved = template.consumer.image.is_none();
    Cause::in_spec(template).or_else(|| {
        unresolved.then(|| Cause::invalid("spec.template.consumer.image: a run needs an image"))
    })
}

/// Holds a run to the installation's ceiling, so that none keeps a slot for days.
pub fn limit(template: &mut ExperimentSpec, ceiling: &GoDuration) {
    if template.timeouts.run() > ceiling.get() {
        template.timeouts.run = Some(ceiling.clone());
    }
}

/// Says what a sandbox that is starting waits for. Later, only a spare pod would be waiting.
pub fn note_wait(status: &mut RunStatus, pods: &[Arc<PodDigest>]) {
    let reason = status.reason.as_deref().and_then(|word| word.parse().ok());
    let was_waiting = matches!(
        reason,
        Some(Reason::Unschedulable | Reason::ImagePullFailed)
    );
    let hindrance = pods.iter().find_map(|pod| pod.hindrance.as_ref());
    match hindrance.filter(|_| status.phase == RunPhase::Provisioning) {
        Some((cause, _)) => {
            status.reason = Some(cause.reason.to_string());
            let why = &cause.message;
            status.message = Some(format!("waiting up to timeouts.startup, as {why}"));
        }
        None if was_waiting => (status.reason, status.message) = (None, None),
        None => {}
    }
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
    let status = run.status.as_ref();
    let started = (status.and_then(|status| status.start_time.as_ref()))
        .or(run.metadata.creation_timestamp.as_ref())
        .map_or(now, |time| time.0);
    let deadline = |reason, field, what, timeout: Duration| {
        let message = format!("{what} within timeouts.{field} ({}s)", timeout.as_secs());
        let time = started.checked_add(timeout.saturating_add(GRACE));
        (Cause::new(reason, message), time.unwrap_or(Timestamp::MAX))
    };
    let timeouts = &run.spec.template.timeouts;
    let what = "the run did not finish";
    let overall = deadline(Reason::DeadlineExceeded, "run", what, timeouts.run());
    // Past this time Kubernetes stops the pods, which would otherwise look like the cause.
    if overall.1 <= now {
        return Err(overall.0);
    }
    if let Some(obstacle) = pods.iter().find_map(|pod| pod.obstacle.clone()) {
        return Err(obstacle);
    }
    let patience = timeouts.startup().saturating_sub(HEAD_START);
    let hindrances = pods.iter().filter_map(|pod| pod.hindrance.clone());
    let mut ends: Vec<_> = hindrances
        .map(|(cause, since)| {
            let since = match run.phase() {
                RunPhase::Provisioning => started,
                _ => since,
            };
            (cause, since.checked_add(patience).unwrap_or(Timestamp::MAX))
        })
        .collect();
    ends.push(overall);
    if run.phase() == RunPhase::Provisioning {
        let what = "the sandbox's pods, whose events may say why, did not start";
        let timeout = timeouts.startup();
        ends.push(deadline(Reason::StartupTimeout, "startup", what, timeout));
        // A runner that has not seen these pods yet cannot tell that they are gone.
        let present = |role| pods.iter().any(|pod| pod.role == role);
        let is_lost = |role: &&'static str| present(RUNNER) && !present(*role);
        let broker = run.spec.template.broker.kind.is_dialled().then_some(BROKER);
        if let Some(lost) = broker.into_iter().chain([DATABASE]).find(is_lost) {
            let message = format!("the {lost} pod was deleted while the sandbox started");
            ends.push((Cause::new(Reason::PodLost, message), now));
        }
    }
    match ends.into_iter().min_by_key(|(_, time)| *time) {
        Some((cause, time)) if time <= now => Err(cause),
        next => Ok(next.map_or(Timestamp::MAX, |(_, time)| time)),
    }
}

/// Finishes a run in its runner's place.
pub fn end(status: &mut RunStatus, cause: Cause, now: Timestamp) {
    status.end_early(cause.reason, &cause.message, now);
}

#[cfg(test)]
mod tests {
    use collider_api::Verdict;
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

    use super::*;
    use crate::cause::runner_lost;
    use crate::fixtures::{at, run, scenario, spec, spec_with};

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

    fn unplaced(since: i64) -> [Arc<PodDigest>; 1] {
        let cause = Cause::new(Reason::Unschedulable, "no node has room");
        [Arc::new(PodDigest {
            hindrance: Some((cause, at(since))),
            ..PodDigest::default()
        })]
    }

    #[test]
    fn a_hindered_pod_has_the_time_of_startup_and_is_named_before_the_runner_gives_up() {
        for (phase, deadline) in [(RunPhase::Provisioning, 298), (RunPhase::Running, 398)] {
            let examined = |now| examine(&started(phase), &unplaced(100), at(now));
            assert_eq!(examined(deadline - 1), Ok(at(deadline)));
            assert_eq!(
                examined(deadline).unwrap_err().reason,
                Reason::Unschedulable
            );
        }
    }

    #[test]
    fn a_wait_is_told_for_as_long_as_it_lasts() {
        let before = started(RunPhase::Provisioning).status.unwrap();
        let mut status = before.clone();
        note_wait(&mut status, &unplaced(0));
        assert!(
            status
                .message
                .as_ref()
                .unwrap()
                .ends_with("no node has room")
        );
        note_wait(&mut status, &[]);
        assert_eq!(status, before);
    }

    #[test]
    fn the_ceiling_shortens_only_a_longer_run() {
        for (asked, hours) in [("1000h", 4), ("1h", 1)] {
            let mut template = spec_with(&format!("timeouts: {{run: {asked}}}"));
            limit(&mut template, &"4h".parse().unwrap());
            assert_eq!(template.timeouts.run().as_secs(), hours * 3600);
        }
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
