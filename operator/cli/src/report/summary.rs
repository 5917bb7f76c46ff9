//! The facts and sentences that the terminal and the page share.

use collider_api::{
    Allowance, CollisionRun, Coverage, Outcome, RunStatus, ScenarioStatus, Trigger, Verdict,
};
use jiff::Timestamp;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use crate::text::{Tone, count, duration, mark, number, plain};

/// A line in the list of an experiment's runs.
#[derive(Serialize, Deserialize)]
pub struct PastRun {
    pub name: String,
    pub created: Option<Timestamp>,
    pub trigger: Trigger,
    pub verdict: Option<Verdict>,
    pub reason: Option<String>,
    pub image: Option<String>,
}

impl PastRun {
    /// Sums a run up.
    pub fn of(run: &CollisionRun) -> Self {
        let status = run.status.clone().unwrap_or_default();
        Self {
            name: run.name_any(),
            created: run.creation_timestamp().map(|time| time.0),
            trigger: run.spec.trigger,
            verdict: status.verdict,
            reason: status.reason,
            image: image(run),
        }
    }

    /// When it was created, in UTC.
    pub fn time(&self) -> String {
        let format = |time: Timestamp| time.strftime("%Y-%m-%d %H:%M").to_string();
        self.created.map(format).unwrap_or_default()
    }
}

/// A run's verdict. Having none is never a pass.
pub fn verdict_of(run: &CollisionRun) -> Verdict {
    let verdict = run.status.as_ref().and_then(|status| status.verdict);
    verdict.unwrap_or(Verdict::Inconclusive)
}

/// A verdict with its sign.
pub fn badge(verdict: Option<Verdict>) -> (Tone, String) {
    match verdict {
        Some(verdict) => (Tone::of(verdict), format!("{} {verdict}", mark(verdict))),
        None => (Tone::Faint, "… Unfinished".to_owned()),
    }
}

/// The consumer's image.
pub fn image(run: &CollisionRun) -> Option<String> {
    let recorded = run.status.as_ref().and_then(|status| status.image.clone());
    recorded.or_else(|| run.spec.template.consumer.image.clone())
}

/// `Idempotent on Kafka, 2 replicas`.
pub fn claim(run: &CollisionRun) -> String {
    let spec = &run.spec.template;
    let replicas = count(spec.consumer.replicas, "replica");
    format!("{} on {}, {replicas}", spec.consumer.mode, spec.broker.kind)
}

/// `33 scenarios in 41.0s: 5 violated, 28 verified`.
pub fn tally(status: &RunStatus) -> String {
    let mut text = count(status.played(), "scenario");
    if let Some(planned) = status.planned.filter(|n| *n as usize > status.played()) {
        text += &format!(" of {planned}");
    }
    if let Some((start, finish)) = status.start_time.as_ref().zip(status.finish_time.as_ref()) {
        let elapsed = finish.0.duration_since(start.0).as_millis();
        let elapsed = duration(elapsed.try_into().unwrap_or(0)).replace(".0s", "s");
        text += &format!(" in {elapsed}");
    }
    if status.verdict == Some(Verdict::Violated) {
        match status.scenarios.iter().map(|s| s.verdict).max() {
            Some(Verdict::Violated) => {}
            Some(_) => return format!("outside its {text}"),
            None => return "before any fault".to_owned(),
        }
    }
    let part = |verdict: Verdict| {
        let all = status.played_to(verdict);
        (all > 0).then(|| format!("{all} {}", verdict.as_str().to_lowercase()))
    };
    let parts: Vec<_> = Verdict::ALL.into_iter().rev().filter_map(part).collect();
    match (parts.is_empty(), status.played() - status.scenarios.len()) {
        (true, _) => text,
        (false, 0) => format!("{text}: {}", parts.join(", ")),
        (false, unlisted) => format!("{text}: {}; {unlisted} are not listed", parts.join(", ")),
    }
}

/// `Search: 120 played, 840 pruned, 0 left.`
pub fn search(status: &RunStatus) -> Option<String> {
    let Coverage {
        played,
        pruned,
        left,
        earlier,
    } = status.coverage?;
    let earlier = (earlier > 0).then(|| format!(", and {earlier} passed in earlier runs"));
    Some(format!(
        "Search: {played} played, {pruned} pruned, {left} left{}.",
        earlier.unwrap_or_default()
    ))
}

/// Whether a scenario is one of a search's many passes, which are only counted.
pub fn is_one_of_many(scenario: &ScenarioStatus, status: &RunStatus) -> bool {
    status.coverage.is_some() && scenario.faults.len() > 1 && scenario.verdict == Verdict::Verified
}

/// What became of a scenario's message. `ExactlyOnce` never stands alone where there is more to say.
pub fn outcome(scenario: &ScenarioStatus) -> Option<String> {
    Some(match scenario.outcome? {
        Outcome::ExactlyOnce if scenario.verdict != Verdict::Verified => {
            (scenario.reason.clone()).unwrap_or_else(|| scenario.verdict.to_string())
        }
        outcome if let Some(allowance) = excuse(scenario) => format!("{outcome} ({allowance})"),
        outcome => outcome.to_string(),
    })
}

/// The allowance by which a scenario has passed although it did not take effect just once.
pub fn excuse(scenario: &ScenarioStatus) -> Option<Allowance> {
    use Allowance::*;
    let is_used = |one: &Allowance| scenario.allowances.contains(one);
    let mut all = [Unavoidable, Guaranteed, Deduplicated].into_iter();
    all.find(is_used)
        .filter(|_| scenario.verdict == Verdict::Verified)
}

/// How each effect moved, beside what one message does.
pub fn effects(scenario: &ScenarioStatus) -> Vec<String> {
    let signed = |value: f64| format!("{}{}", if value < 0.0 { "" } else { "+" }, number(value));
    let effects = scenario.effects.iter().map(|effect| {
        let (delta, baseline) = (signed(effect.delta), signed(effect.baseline));
        format!("{} {delta} (baseline {baseline})", plain(&effect.name))
    });
    effects.collect()
}

/// What the model checker says of the declared mode, and its counterexample if it has one.
/// That the model holds would read as a pass, so it is said only of a run that is a clean one.
pub fn model(run: &CollisionRun) -> Option<(String, &[String])> {
    let status = run.status.as_ref()?;
    let is_clean = status.verdict == Some(Verdict::Verified) && status.warnings.is_empty();
    let model = (status.model.as_ref()).filter(|model| is_clean || !model.holds)?;
    let finding = match model.holds {
        true => "takes effect exactly once under every fault",
        false => "does not always take effect exactly once",
    };
    let spec = &run.spec.template;
    let sentence = format!(
        "In the model, {} on {} {finding} ({}, depth {}).",
        spec.consumer.mode,
        spec.broker.kind,
        count(model.states, "state"),
        model.depth
    );
    Some((sentence, &model.counterexample))
}
