//! A run's status while it is being written. All text in it has been through the [`Redactor`].

use collider_api::{Reason, RunPhase, RunStatus, ScenarioStatus};
use collider_history::{History, Setup};
use collider_judge::{ORACLE, judge, model_summary};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tokio::sync::watch;

use crate::redact::Redactor;

#[derive(Clone)]
pub struct Status {
    now: watch::Sender<RunStatus>,
    redactor: Redactor,
    setup: Setup,
}

impl Status {
    pub fn new(history: &History, redactor: Redactor) -> Self {
        let now = watch::Sender::new(RunStatus {
            phase: RunPhase::Provisioning,
            oracle: ORACLE,
            model: model_summary(&history.setup),
            ..RunStatus::default()
        });
        Self {
            now,
            redactor,
            setup: history.setup.clone(),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<RunStatus> {
        self.now.subscribe()
    }

    /// For the fields that hold no text from the sandbox.
    pub fn update(&self, change: impl FnOnce(&mut RunStatus)) {
        self.now.send_modify(change);
    }

    /// Says what the run is waiting for.
    pub fn set_wait(&self, text: &str) {
        let text = Some(self.redactor.message(text));
        (self.now)
            .send_if_modified(|now| std::mem::replace(&mut now.message, text.clone()) != text);
    }

    /// The text is replaced and not removed, as a merge patch would leave the old one standing.
    pub fn end_wait(&self) {
        if self.now.borrow().message.is_some() {
            self.set_wait("The consumer is ready.");
        }
    }

    /// One that is played again takes its own place.
    pub fn add_scenario(&self, scenario: ScenarioStatus) {
        let scenario = self.redacted(scenario);
        self.update(|status| {
            match (status.scenarios.iter_mut()).rfind(|one| one.name == scenario.name) {
                Some(earlier) => *earlier = scenario,
                None => status.scenarios.push(scenario),
            }
        });
    }

    /// What a shard has to add to the run's status.
    pub fn own_part(&self) -> RunStatus {
        RunStatus {
            logs: self.now.borrow().logs.clone(),
            ..RunStatus::default()
        }
    }

    /// The history of a run in which nothing has happened.
    pub fn blank_history(&self) -> History {
        History::new(self.setup.clone())
    }

    /// The last status of a run whose history is not all there.
    pub fn end_early(self, reason: Reason, cause: &str) -> RunStatus {
        let mut status = self.now.borrow().clone();
        status.end_early(reason, cause, jiff::Timestamp::now());
        status
    }

    pub fn has_logs(&self) -> bool {
        !self.now.borrow().logs.is_empty()
    }

    pub fn set_logs(&self, lines: &[String]) {
        let lines = lines.iter().map(|line| self.redactor.log_line(line));
        self.update(|status| status.logs = lines.collect());
    }

    /// Judges the history. Subscribers do not get this last status, so that whoever stores it can
    /// store the history first.
    pub fn finish(self, history: &mut History) -> RunStatus {
        let mut judgement = judge(history);
        history.comparisons = std::mem::take(&mut judgement.comparisons);
        let mut status = judgement.conclude(self.now.borrow().clone());
        let scenarios = status.scenarios.into_iter();
        status.scenarios = scenarios.map(|scenario| self.redacted(scenario)).collect();
        status.message = status.message.map(|text| self.redactor.message(&text));
        for warning in &mut status.warnings {
            warning.message = self.redactor.message(&warning.message);
        }
        status.finish_time = Some(Time(jiff::Timestamp::now()));
        status
    }

    fn redacted(&self, mut scenario: ScenarioStatus) -> ScenarioStatus {
        scenario.message = scenario.message.map(|text| self.redactor.message(&text));
        scenario
    }
}
