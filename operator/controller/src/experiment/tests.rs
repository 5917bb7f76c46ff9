//! The life of an experiment, played through the pure decisions.

use collider_api::{
    Bookmark, EffectStatus, Mode, Outcome, RunStatus, Trigger,
    Verdict::{Inconclusive, Verified, Violated},
    Warning, limits,
};

use super::*;
use crate::fixtures::{self, at, scenario, spec_with};

const HOUR: i64 = 3600;

struct Story {
    spec: ExperimentSpec,
    request: Option<&'static str>,
    status: ExperimentStatus,
    second: i64,
}

impl Story {
    fn hourly() -> Self {
        Self {
            spec: spec_with("schedule: '@hourly'"),
            request: None,
            status: ExperimentStatus::default(),
            second: 0,
        }
    }

    fn target(&self) -> Target {
        Target::resolve(self.spec.clone(), None).unwrap()
    }

    fn due(&self) -> Option<Trigger> {
        trigger::due(&self.target(), &self.status, self.request, at(self.second))
    }

    fn start(&mut self) -> CollisionRun {
        let target = self.target();
        let mut run = fixtures::run(target.template);
        run.spec.number = self.status.ledger.started + 1;
        run.spec.trigger = self.due().unwrap();
        run.spec.request = self.request.map(Into::into);
        run.spec.fingerprint = target.fingerprint;
        run.metadata.name = Some(format!("run-{}", run.spec.number));
        trigger::record_start(&mut self.status, &run, at(self.second));
        run
    }

    fn finish(
        &mut self,
        mut run: CollisionRun,
        verdict: Verdict,
        change: impl FnOnce(&mut RunStatus),
    ) {
        change(run.status.insert(RunStatus {
            phase: RunPhase::Finished,
            verdict: Some(verdict),
            scenarios: vec![scenario(Verified), scenario(verdict)],
            image_id: Some("shop@sha256:1".into()),
            ..RunStatus::default()
        }));
        let wanted = self.target().fingerprint;
        verdict::fold(&mut self.status, &run, Some(&wanted), at(self.second));
    }

    /// Plays the run that is due within the next hour.
    fn play_with(
        &mut self,
        verdict: Verdict,
        change: impl FnOnce(&mut RunStatus),
    ) -> (Verdict, bool) {
        self.second += HOUR;
        let run = self.start();
        self.finish(run, verdict, change);
        (self.status.verdict.unwrap(), self.status.regressed)
    }

    fn play(&mut self, verdict: Verdict) -> (Verdict, bool) {
        self.play_with(verdict, |_| {})
    }

    fn ship(&mut self, image: &str) {
        self.spec.consumer.image = Some(image.into());
    }

    /// The states of Verified, Ready, Reconciling and Stalled.
    fn conditions(&mut self, active: Option<&CollisionRun>) -> String {
        let (target, active) = (self.target(), active.and_then(RunDigest::of));
        conditions::update(
            &mut self.status,
            Ok(&target),
            self.request,
            active.as_ref(),
            at(self.second),
        );
        self.status
            .conditions
            .iter()
            .map(|condition| condition.status.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[test]
fn each_trigger_starts_one_run() {
    let mut story = Story::hourly();
    let expect = |story: &mut Story, trigger| {
        let run = story.start();
        assert_eq!(run.spec.trigger, trigger);
        story.finish(run, Verified, |_| {});
        assert_eq!(story.due(), None);
    };
    expect(&mut story, Trigger::Created);
    story.ship("next");
    expect(&mut story, Trigger::Changed);
    story.request = Some("now");
    expect(&mut story, Trigger::Requested);
    story.second += 10 * HOUR;
    expect(&mut story, Trigger::Scheduled);
    story.request = None;
    assert_eq!(story.due(), None);
}

#[test]
fn the_schedule_follows_its_time_zone() {
    let mut story = Story::hourly();
    story.spec = spec_with("{schedule: '0 12 * * *', timeZone: Asia/Tokyo}");
    story.start();
    assert_eq!(
        trigger::next_tick(&story.target(), &story.status.ledger),
        Some(at(3 * HOUR))
    );
}

#[test]
fn a_suspended_experiment_runs_only_on_request() {
    let mut story = Story::hourly();
    story.play(Verified);
    story.spec.suspend = true;
    story.second += 2 * HOUR;
    assert_eq!(story.conditions(None), "True True False False");
    story.ship("next");
    assert_eq!(story.due(), None);
    assert_eq!(story.conditions(None), "Unknown Unknown False False");
    story.request = Some("now");
    assert_eq!(story.due(), Some(Trigger::Requested));
}

#[test]
fn a_search_goes_on_only_in_a_scheduled_run_of_the_same_test() {
    let bookmark = Some(Bookmark {
        passed: 7,
        ..Bookmark::default()
    });
    let resumed = |story: &Story, trigger| trigger::resume(&story.status, &story.target(), trigger);
    let mut story = Story::hourly();
    story.play_with(Verified, |run| run.bookmark = bookmark.clone());
    assert_eq!(resumed(&story, Trigger::Scheduled), bookmark);
    assert_eq!(resumed(&story, Trigger::Requested), None);
    story.play(Inconclusive);
    assert_eq!(resumed(&story, Trigger::Retry), bookmark);
    story.play(Verified);
    assert_eq!(resumed(&story, Trigger::Scheduled), None, "it was complete");

    story.play_with(Verified, |run| run.bookmark = bookmark.clone());
    story.ship("next");
    assert_eq!(resumed(&story, Trigger::Scheduled), None);
    story.play(Inconclusive);
    assert_eq!(resumed(&story, Trigger::Retry), None);
}

#[test]
fn the_cause_is_that_of_the_standing_verdict() {
    let (mut story, cause) = (Story::hourly(), Some(collider_api::Cause::CheckRace));
    story.play_with(Violated, |run| run.cause = cause);
    story.play(Verified);
    assert_eq!(story.status.cause, cause, "a lucky run");
    story.ship("fixed");
    story.play(Verified);
    assert_eq!(story.status.cause, None);
}

#[test]
fn a_regression_lasts_until_the_consumer_is_verified_again() {
    let mut story = Story::hourly();
    assert_eq!(story.play(Verified), (Verified, false));
    story.ship("faulty");
    assert_eq!(story.play(Violated), (Violated, true));
    assert_eq!(story.status.faults[0].observed, 2.0);
    assert_eq!(story.play(Verified), (Violated, true), "a lucky run");
    assert_eq!(story.play(Inconclusive), (Violated, true));
    assert_eq!(story.status.verdict_run.as_deref(), Some("run-2"));
    assert_eq!(story.status.last_run.as_deref(), Some("run-4"));
    assert_eq!(story.status.last_verified.as_ref().unwrap().run, "run-1");
    story.ship("broken");
    assert_eq!(story.play(Inconclusive), (Inconclusive, true));
    story.ship("fixed");
    assert_eq!(story.play(Verified), (Verified, false));
}

#[test]
fn a_request_or_a_moved_tag_lets_a_violation_go() {
    let mut story = Story::hourly();
    story.play(Violated);
    let ran = |id: Option<&str>| {
        let id = id.map(Into::into);
        |result: &mut RunStatus| result.image_id = id
    };
    assert_eq!(story.play_with(Verified, ran(None)).0, Violated);
    assert_eq!(
        story.play_with(Verified, ran(Some("mirror@sha256:1"))).0,
        Violated
    );
    assert_eq!(
        story.play_with(Verified, ran(Some("shop@sha256:2"))).0,
        Verified
    );
    story.play(Violated);
    story.request = Some("now");
    assert_eq!(story.play(Verified).0, Verified);
}

#[test]
fn a_new_claim_or_a_better_consumer_is_no_regression() {
    let mut story = Story::hourly();
    story.play(Verified);
    let better = |result: &mut RunStatus| result.scenarios[1].outcome = Some(Outcome::ExactlyOnce);
    assert_eq!(story.play_with(Violated, better), (Violated, false));
    story.spec.consumer.mode = Mode::AtMostOnce;
    assert_eq!(story.play(Violated), (Violated, false));
}

#[test]
fn what_only_a_newer_oracle_finds_is_no_regression() {
    let newer = |result: &mut RunStatus| result.oracle += 1;
    let mut story = Story::hourly();
    story.play(Verified);
    assert_eq!(story.play_with(Violated, newer), (Violated, false));
    story.ship("fixed");
    assert_eq!(story.play_with(Verified, newer), (Verified, false));
    story.ship("faulty");
    assert_eq!(story.play_with(Violated, newer), (Violated, true));
}

#[test]
fn messages_that_are_lost_with_no_fault_are_a_regression() {
    let mut story = Story::hourly();
    story.play(Verified);
    story.ship("faulty");
    let unplayed = |result: &mut RunStatus| result.scenarios.clear();
    assert_eq!(story.play_with(Violated, unplayed), (Violated, true));
}

#[test]
fn ignoring_an_effect_lets_a_violation_go_and_heeding_it_again_is_no_regression() {
    let mut story = Story::hourly();
    story.spec.effects.clear();
    story.play(Violated);
    story.spec.ignore = vec!["delivery_log".into()];
    assert_eq!(story.due(), Some(Trigger::Changed));
    assert_eq!(story.play(Verified), (Verified, false));
    story.spec.ignore.clear();
    assert_eq!(story.play(Violated), (Violated, false));
}

fn warn(message: &str, times: usize) -> impl FnOnce(&mut RunStatus) {
    let warning = Warning {
        message: message.into(),
        ..Warning::default()
    };
    move |result| result.warnings = vec![warning; times]
}

#[test]
fn the_warnings_are_those_of_the_verdicts_run() {
    let mut story = Story::hourly();
    story.play_with(Verified, warn("first", 1000));
    assert_eq!(story.status.warnings.len(), limits::WARNINGS);
    story.play(Verified);
    assert_eq!(story.status.warnings, []);

    story.play_with(Violated, warn("standing", 1));
    story.play_with(Verified, warn("lucky", 2));
    verdict::block(&mut story.status, &Cause::invalid("bad"));
    let messages: Vec<_> = story.status.warnings.iter().map(|w| &w.message).collect();
    assert_eq!(messages, ["standing"]);

    story.ship("fixed");
    story.play_with(Verified, warn("withdrawn", 1));
    verdict::block(&mut story.status, &Cause::invalid("bad"));
    assert_eq!(story.status.warnings, []);
}

#[test]
fn a_runs_amounts_and_log_lines_stay_out_of_the_experiment() {
    let mut story = Story::hourly();
    story.play_with(Violated, |result| {
        result.logs = vec!["charged 4242".into()];
        result.scenarios[1].effects = vec![EffectStatus {
            name: "totals.cents".into(),
            baseline: 4242.0,
            delta: 4242.0,
        }];
    });
    story.conditions(None);
    let status = serde_json::to_string(&story.status).unwrap();
    assert!(
        status.contains("Violated") && !status.contains("4242"),
        "{status}"
    );
}

#[test]
fn a_superseded_run_leaves_the_verdict_alone() {
    let mut story = Story::hourly();
    story.play(Verified);
    story.ship("faulty");
    let run = story.start();
    story.ship("fixed");
    story.finish(run, Violated, |_| {});
    assert_eq!(
        (story.status.verdict, story.status.regressed),
        (Some(Verified), false)
    );
    story.ship("faulty");
    assert_eq!(story.due(), Some(Trigger::Changed));
}

#[test]
fn verified_is_unknown_only_while_something_new_is_tested() {
    let mut story = Story::hourly();
    let run = story.start();
    assert_eq!(story.conditions(Some(&run)), "Unknown Unknown True False");
    story.finish(run, Verified, |_| {});
    story.second += HOUR;
    let run = story.start();
    assert_eq!(story.conditions(Some(&run)), "True True False False");
    story.request = Some("now");
    assert_eq!(story.conditions(Some(&run)), "Unknown Unknown True False");
    story.finish(run, Verified, |_| {});
    story.play(Violated);
    assert_eq!(story.conditions(None), "False False False True");
}

#[test]
fn a_run_that_could_not_start_is_retried_less_and_less_often() {
    let mut story = Story::hourly();
    story.spec.schedule = None;
    for delay in [15, 30, 60, 120, 240, 480, 960, 1920, 3600, 3600] {
        let run = story.start();
        story.finish(run, Inconclusive, |result| {
            result.reason = Some("QuotaExceeded".into())
        });
        story.second += delay - 1;
        assert_eq!(story.due(), None);
        story.second += 1;
        assert_eq!(story.due(), Some(Trigger::Retry));
    }
    let run = story.start();
    story.finish(run, Inconclusive, |result| {
        result.reason = Some("NoEffect".into())
    });
    assert_eq!(story.status.ledger.retry_time, None);
}

#[test]
fn a_blocked_experiment_loses_a_pass_but_keeps_a_violation() {
    for (before, after) in [(Verified, Inconclusive), (Violated, Violated)] {
        let mut story = Story::hourly();
        story.play(before);
        verdict::block(&mut story.status, &Cause::invalid("bad"));
        assert_eq!(story.status.verdict, Some(after));
        assert_eq!(story.due(), Some(Trigger::Changed));
        assert_eq!(story.play(Verified).0, before);
    }
}

#[test]
fn a_cause_that_is_gone_leaves_the_status_when_a_run_starts() {
    let mut story = Story::hourly();
    verdict::block(&mut story.status, &Cause::invalid("bad"));
    story.start();
    assert_eq!((story.status.verdict, story.status.message), (None, None));
}

#[test]
fn the_history_limit_spares_the_latest_violation_and_the_active_run() {
    let verdicts = [
        Some(Violated),
        Some(Violated),
        Some(Verified),
        Some(Verified),
        None,
    ];
    let blank = RunDigest::of(&fixtures::run(fixtures::spec())).unwrap();
    let runs: Vec<_> = (1..)
        .zip(verdicts)
        .map(|(number, verdict)| RunDigest {
            number,
            verdict,
            ..blank.clone()
        })
        .collect();
    let mut status = ExperimentStatus::default();
    status.ledger.folded = 4;
    let named = ["1", "2", "3", "4", "5"].into_iter().zip(&runs).collect();
    assert_eq!(trigger::expired(named, &status, 1), ["3", "1"]);
}

#[test]
fn the_longest_name_leaves_room_for_the_job() {
    let prefix = trigger::run_prefix(&format!("{}.{}", "a".repeat(39), "b".repeat(23)), "uid");
    assert!(format!("{prefix}999999999-runner").len() <= 63);
    assert!(!prefix.contains('.'));
    assert_ne!(
        trigger::run_prefix("a", "one"),
        trigger::run_prefix("a", "two")
    );
}
