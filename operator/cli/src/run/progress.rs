//! Tells what is new in a run, in lines that suit a terminal and a CI log alike.

use std::collections::HashMap;

use collider_api::{Allowance, CollisionRun, RunPhase, RunStatus, ScenarioStatus, Verdict};

use crate::report::findings::is_same_bug;
use crate::report::{excuse, is_one_of_many, terminal};
use crate::text::{Palette, Tone, count, duration, either, fit, mark, number, paragraph, plain};

const PASSES_PER_LINE: usize = 25;

/// What has been told of one run.
pub struct Progress {
    palette: Palette,
    stage: Option<String>,
    /// The verdict and the count of each scenario, by its name.
    scenarios: HashMap<String, (Verdict, f64)>,
    /// How many of them have only been counted.
    passes: usize,
    /// The first violation of each bug.
    explained: Vec<ScenarioStatus>,
}

impl Progress {
    /// Nothing has been told yet.
    pub fn new(palette: Palette) -> Self {
        Self {
            palette,
            stage: None,
            scenarios: HashMap::new(),
            passes: 0,
            explained: Vec::new(),
        }
    }

    /// The lines that this state of the run adds.
    pub fn news(&mut self, run: &CollisionRun) -> String {
        let blank = RunStatus::default();
        let status = run.status.as_ref().unwrap_or(&blank);
        let mut text = String::new();
        if self.stage.is_none() {
            text += &terminal::title(run, self.palette);
        }
        let stage = stage(status);
        if self.stage.as_ref() != Some(&stage) && !stage.is_empty() {
            text += &paragraph("", &stage);
        }
        self.stage = Some(stage);

        for scenario in &status.scenarios {
            let result = (scenario.verdict, scenario.observed);
            let is_first = self.scenarios.is_empty();
            match self.scenarios.insert(scenario.name.clone(), result) {
                None if is_first => text += &(self.header() + &self.line(scenario)),
                None if is_one_of_many(scenario, status) => {
                    self.passes += 1;
                    if self.passes.is_multiple_of(PASSES_PER_LINE) {
                        let mark = self.palette.paint(Tone::Good, mark(scenario.verdict));
                        let passes = self.passes;
                        text +=
                            &format!("{mark} {passes} scenarios of several faults have passed\n");
                    }
                }
                None => text += &self.line(scenario),
                Some(told) if told != result => {
                    text += &format!("  On the final count:\n{}", self.line(scenario));
                }
                Some(_) => continue,
            }
            if status.phase != RunPhase::Finished {
                text += &self.explanation(scenario);
            }
        }

        if status.phase == RunPhase::Finished {
            text += &format!("\n{}", terminal::verdict(run, None, self.palette));
        }
        text
    }

    /// The diagnosis of a violation, unless that bug has had one. A run may go on for minutes after it.
    fn explanation(&mut self, scenario: &ScenarioStatus) -> String {
        if scenario.verdict != Verdict::Violated
            || self.explained.iter().any(|one| is_same_bug(one, scenario))
        {
            return String::new();
        }
        self.explained.push(scenario.clone());
        paragraph("    ", scenario.message.as_deref().unwrap_or_default())
    }

    fn header(&self) -> String {
        let header = format!("  {:<52} PREDICTED OBSERVED   TIME", "SCENARIO");
        format!("\n{}\n", self.palette.paint(Tone::Faint, &header))
    }

    /// A name too long for its column gets a line of its own, since a replay needs all of it.
    fn line(&self, scenario: &ScenarioStatus) -> String {
        let mut name = plain(&scenario.name);
        name = match name.chars().count() {
            ..=52 => fit(&name, 52),
            _ => format!("{name}\n{:54}", ""),
        };
        let (predicted, observed) = (either(&scenario.predicted), number(scenario.observed));
        let counts = format!("{predicted:>9} {observed:>8}");
        // A prediction explains its own count.
        let allowance = excuse(scenario).filter(|one| *one != Allowance::Guaranteed);
        let faint = |line: String| self.palette.paint(Tone::Faint, &line) + "\n";
        let allowed = allowance.map_or(String::new(), |one| faint(format!("    allowed: {one}")));
        let tone = Tone::of(scenario.verdict);
        let emphasis = if tone == Tone::Good {
            Tone::Normal
        } else {
            tone
        };
        format!(
            "{} {} {:>6}\n{allowed}",
            self.palette.paint(tone, mark(scenario.verdict)),
            self.palette.paint(emphasis, &format!("{name} {counts}")),
            duration(scenario.duration_ms)
        )
    }
}

fn stage(status: &RunStatus) -> String {
    let cause = |usual: &str| status.message.clone().unwrap_or_else(|| usual.to_owned());
    // The search stops at the first violation.
    let is_violated = (status.scenarios.iter()).any(|one| one.verdict == Verdict::Violated);
    match (status.phase, status.planned) {
        (RunPhase::Pending, _) => status.message.clone().unwrap_or_default(),
        (RunPhase::Provisioning, _) => cause("Starting the sandbox."),
        (RunPhase::Running, None) => "Learning the consumer's steps.".to_owned(),
        (RunPhase::Running, _) if status.coverage.is_some() && !is_violated => {
            "Searching: striking again while the consumer recovers.".to_owned()
        }
        (RunPhase::Running, Some(planned)) => format!("Playing {}.", count(planned, "scenario")),
        (RunPhase::Finished, _) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use collider_api::Cause::{AckedEarly, RepeatedWrite};

    use super::*;

    #[test]
    fn each_bug_is_explained_once_while_the_run_goes_on() {
        let mut progress = Progress::new(Palette { colour: false });
        let mut run = CollisionRun::new("payments-1", Default::default());
        for (name, cause, is_new) in [
            ("first", RepeatedWrite, true),
            ("second", RepeatedWrite, false),
            ("third", AckedEarly, true),
        ] {
            let status = run.status.get_or_insert_default();
            status.phase = RunPhase::Running;
            let scenario = serde_json::json!({
                "name": name, "fault": "Crash", "at": "", "predicted": [1], "observed": 2, "deliveries": 2,
                "hits": 1, "durationMs": 9, "verdict": "Violated", "cause": cause,
                "message": format!("The {name} diagnosis."),
            });
            (status.scenarios).push(serde_json::from_value(scenario).unwrap());
            let news = progress.news(&run);
            assert_eq!(
                news.matches("diagnosis").count(),
                usize::from(is_new),
                "{news}"
            );
            assert_eq!(
                news.contains(&format!("The {name} diagnosis")),
                is_new,
                "{news}"
            );
        }
    }
}
