//! A finished run, and the checks that many tests share.

use anyhow::{Context, Result, ensure};
use collider_api::Allowance::{Background, Deduplicated, Ignored, Unavoidable};
use collider_api::{Cause, RunStatus, ScenarioStatus, Verdict, Warning};
use serde_json::{Value, json};

/// A finished `CollisionRun`.
#[derive(Debug)]
pub struct Run {
    /// Its name.
    pub name: String,
    /// Its status.
    pub status: RunStatus,
}

impl Run {
    /// The verdict's message.
    pub fn message(&self) -> &str {
        self.status.message.as_deref().unwrap_or_default()
    }

    /// The scenario of that name.
    pub fn scenario(&self, name: &str) -> Result<&ScenarioStatus> {
        let found = self
            .status
            .scenarios
            .iter()
            .find(|scenario| scenario.name == name);
        found.with_context(|| format!("no scenario is named {name}"))
    }

    /// The scenarios that were `Violated`.
    pub fn violations(&self) -> impl Iterator<Item = &ScenarioStatus> {
        self.status
            .scenarios
            .iter()
            .filter(|scenario| scenario.verdict == Verdict::Violated)
    }

    /// The warning about that effect.
    pub fn warning(&self, effect: &str) -> Result<&Warning> {
        let warnings = &self.status.warnings;
        let found = warnings.iter().find(|warning| warning.effect == effect);
        found.with_context(|| format!("no warning is about {effect}: {warnings:#?}"))
    }

    /// Checks that there is no remark, and no allowance but those that any right consumer may need.
    pub fn unwarned(&self) -> Result<()> {
        let is_usual =
            |one: &&Warning| matches!(one.allowance, Some(Deduplicated | Background | Ignored));
        let warnings = Vec::from_iter(self.status.warnings.iter().filter(|one| !is_usual(one)));
        ensure!(warnings.is_empty(), "it warns of {warnings:#?}");
        Ok(())
    }

    /// The verdict's message and the warnings, one to a line.
    pub fn said(&self) -> String {
        let warnings = self.status.warnings.iter().map(|w| w.message.as_str());
        let lines: Vec<_> = std::iter::once(self.message()).chain(warnings).collect();
        lines.join("\n")
    }

    /// Checks the verdict and its reason.
    pub fn ended(&self, verdict: Verdict, reason: &str) -> Result<()> {
        let found = (self.status.verdict, self.status.reason.as_deref());
        ensure!(
            found == (Some(verdict), Some(reason)),
            "expected {verdict} ({reason}), found {found:?}"
        );
        Ok(())
    }

    /// Checks the cause of the violation that does most harm.
    pub fn caused_by(&self, cause: Cause) -> Result<()> {
        let found = self.status.cause;
        ensure!(
            found == Some(cause),
            "expected the cause {cause}, found {found:?}"
        );
        Ok(())
    }

    /// Checks that the run is `Verified`, and that each scenario bears that out.
    pub fn verified(&self) -> Result<()> {
        self.ended(Verdict::Verified, "AsPredicted")?;
        ensure!(
            !self.status.scenarios.is_empty(),
            "Verified with no scenario"
        );
        for scenario in &self.status.scenarios {
            let name = &scenario.name;
            ensure!(
                scenario.verdict == Verdict::Verified,
                "{name} is {}",
                scenario.verdict
            );
            let predicted = scenario
                .predicted
                .iter()
                .any(|&count| f64::from(count) == scenario.observed);
            let is_repeated = scenario
                .allowances
                .iter()
                .any(|one| matches!(one, Deduplicated | Unavoidable));
            let dead = scenario.outcome == Some(collider_api::Outcome::DeadLettered);
            ensure!(
                predicted
                    || (dead && scenario.observed == 0.0)
                    || (is_repeated && scenario.observed > 1.0),
                "{name} is Verified outside its prediction"
            );
        }
        Ok(())
    }

    /// Checks that the run is `Violated`, and returns the `faults` entry that its message ends with.
    pub fn violated(&self) -> Result<Value> {
        let verdict = self.status.verdict;
        ensure!(
            verdict == Some(Verdict::Violated),
            "expected Violated, found {verdict:?}"
        );
        let is_named = |scenario: &&ScenarioStatus| {
            let entry = format!("{{kind: {}, scenario: {}}}", scenario.fault, scenario.name);
            self.message().ends_with(&entry)
        };
        let named = self
            .violations()
            .find(is_named)
            .context("the message does not end with the replay entry of a violation")?;
        Ok(json!({"kind": named.fault, "scenario": named.name}))
    }

    /// Checks that the run is `Inconclusive` for `reason`, with `cause` in its message.
    pub fn inconclusive(&self, reason: &str, cause: &str) -> Result<()> {
        self.ended(Verdict::Inconclusive, reason)?;
        ensure!(
            self.message().contains(cause),
            "the message does not mention {cause:?}"
        );
        Ok(())
    }

    /// Checks that there were `hits` scenarios, each with a redelivery and with these counts.
    pub fn counted(&self, hits: usize, predicted: u32, observed: u32) -> Result<()> {
        let played = self.status.scenarios.len();
        ensure!(played == hits, "expected {hits} scenarios, found {played}");
        for scenario in &self.status.scenarios {
            let name = &scenario.name;
            ensure!(scenario.deliveries >= 2, "{name} had no redelivery");
            ensure!(
                scenario.predicted == [predicted],
                "{name} should predict {predicted} alone"
            );
            ensure!(
                scenario.observed == f64::from(observed),
                "{name} should observe {observed}"
            );
        }
        Ok(())
    }
}

/// A run's status, for the output of a failed test.
pub(crate) fn describe(status: &RunStatus) -> String {
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let mut lines = vec![format!(
        "{} {:?} {}: {}",
        status.phase,
        status.verdict,
        text(&status.reason),
        text(&status.message)
    )];
    lines.extend(status.scenarios.iter().map(|scenario| {
        format!(
            "  {:<12} {} predicted={:?} observed={} outcome={:?} deliveries={} {}ms {}",
            scenario.verdict.to_string(),
            scenario.name,
            scenario.predicted,
            scenario.observed,
            scenario.outcome,
            scenario.deliveries,
            scenario.duration_ms,
            text(&scenario.message),
        )
    }));
    lines.extend(status.warnings.iter().map(|w| format!("  {w:?}")));
    lines.extend(status.logs.iter().map(|line| format!("  log: {line}")));
    lines.join("\n")
}
