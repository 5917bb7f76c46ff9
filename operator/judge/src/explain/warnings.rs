//! Each allowance that was used, and remarks. No text here holds a value.

use std::collections::BTreeSet;

use collider_api::{Allowance, Outcome, Warning, limits};
use collider_history::{Answer, Event, Fate, History};

use crate::assessment::{Assessment, Decision};
use crate::effects::{Oracle, remarks};
use crate::evidence::Evidence;

/// Each different warning once, with the number of scenarios that showed it.
#[derive(Default)]
pub(crate) struct Warnings(Vec<(Warning, usize)>);

impl Warnings {
    /// Adds those that are about no one scenario.
    pub fn add_chapter(&mut self, history: &History, oracle: &Oracle) {
        for event in history.events() {
            if let Event::Skipped { why: text } | Event::Remark { text } = event {
                self.add(None, "", "", text.clone());
            }
        }
        for (address, text) in remarks(history) {
            self.add(None, &address, "", text);
        }
        for path in oracle.unpredictable(history) {
            let text = format!(
                "{path} is not the same for every fault-free message, so any value passes there"
            );
            self.add(None, &path, "", text);
        }
    }

    pub fn add_scenario(&mut self, evidence: &Evidence, assessment: &Assessment) {
        let scenario = &evidence.scenario.name;
        let differences = assessment.standing.differences.iter();
        let used = differences.clone().filter_map(|one| match one.allowance? {
            Allowance::DeadLettered => None,
            allowance @ (Allowance::Bookkeeping | Allowance::Ignored) => {
                Some((allowance, one.path()))
            }
            allowance => Some((allowance, one.effect.clone())),
        });
        for (allowance, name) in BTreeSet::from_iter(used) {
            let text = format!("{allowance}: {name} {}", explanation(allowance));
            self.add(Some(allowance), &name, scenario, text);
        }
        let parked = Allowance::DeadLettered;
        let is_parked = differences.clone().any(|one| one.allowance == Some(parked));
        if is_parked || assessment.outcome == Some(Outcome::DeadLettered) {
            let text = format!("{parked}: the message {}", explanation(parked));
            self.add(Some(parked), "", scenario, text);
        }
        if let Some(step) = evidence.unraced_step() {
            let text = format!(
                "a race inside {step} was not tested: while Collider holds one commit, the \
                 database makes all later commits wait, so the second attempt stopped at an \
                 earlier commit"
            );
            self.add(None, "", scenario, text);
        }
        let dropped = Answer::Refuse(Fate::Discarded);
        let is_dropped =
            |event: &Event| matches!(event, Event::Settled { answer, .. } if *answer == dropped);
        if assessment.decision == Decision::Verified
            && assessment.outcome == Some(Outcome::ExactlyOnce)
            && evidence.events().any(is_dropped)
        {
            let text = "the consumer refused a message until the broker dropped it, although its work \
                 was done; acknowledge a duplicate instead";
            self.add(None, "", scenario, text.into());
        }
    }

    /// If there are too many, each kind keeps its first ones.
    pub fn finish(self) -> Vec<Warning> {
        let place = |index: usize| {
            let allowance = self.0[index].0.allowance;
            let earlier = self.0[..index].iter();
            earlier.filter(|one| one.0.allowance == allowance).count()
        };
        let mut kept = Vec::from_iter(0..self.0.len());
        kept.sort_by_cached_key(|index| place(*index));
        kept.truncate(limits::WARNINGS);
        kept.sort_unstable();
        let worded = kept.into_iter().map(|index| {
            let (mut warning, times) = self.0[index].clone();
            match times {
                _ if warning.scenario.is_empty() => {}
                1 => warning.message += " (in 1 scenario)",
                _ => warning.message += &format!(" (in {times} scenarios)"),
            }
            warning
        });
        worded.collect()
    }

    fn add(&mut self, allowance: Option<Allowance>, effect: &str, scenario: &str, message: String) {
        let is_full = self.0.len() >= limits::WARNINGS * limits::WARNINGS;
        match (self.0.iter_mut()).find(|(known, _)| known.message == message) {
            Some((_, times)) => *times += 1,
            None if is_full => {}
            None => {
                let warning = Warning {
                    allowance,
                    effect: effect.into(),
                    scenario: scenario.into(),
                    message,
                };
                self.0.push((warning, 1));
            }
        }
    }
}

/// It follows the name of what has differed.
fn explanation(allowance: Allowance) -> &'static str {
    match allowance {
        Allowance::Ignored => "differed, and ignore lists it",
        Allowance::Guaranteed => {
            "did not happen exactly once, which its guarantee or consumer.mode allows"
        }
        Allowance::Deduplicated => {
            "was sent again with the same key or the same bytes, which is safe if the far side checks them"
        }
        Allowance::Unavoidable => {
            "got a mail again that was in flight when its attempt was cut short"
        }
        Allowance::DeadLettered => "was dead-lettered, and waits for someone to replay it",
        Allowance::Background => "differed, and the consumer does the same with no message",
        Allowance::Bookkeeping => "differed, and records the handling rather than the business",
        Allowance::Expires => "differed only in whether it was there, and has a time to live",
    }
}
