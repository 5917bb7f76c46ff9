//! What went wrong, or went untested, without deciding the verdict. No text here holds a value.

use collider_api::{Outcome, Reason, Warning, limits};

use crate::counts::Source;
use crate::evidence::Evidence;
use crate::found::{Place, Reading, Shape, Survey};
use crate::history::{Event, Finding, History, Unseen};
use crate::tally::Tally;

/// Each different warning once, with the number of scenarios that showed it.
#[derive(Default)]
pub(crate) struct Warnings(Vec<(Warning, usize)>);

impl Warnings {
    /// Adds those that are about no one scenario.
    pub fn add_chapter(&mut self, history: &History, survey: &Survey) {
        for event in history.events() {
            match event {
                Event::Unseen {
                    what: Unseen::Changes(why),
                } => {
                    let text = format!(
                        "not all changes were followed, so effects that no query counts went \
                         unwatched: {why}"
                    );
                    self.add("", "", text);
                }
                Event::Unseen {
                    what: Unseen::Tables(tables),
                } => {
                    for table in tables.iter().filter(|t| !history.setup.ignores(t, None)) {
                        let text = format!(
                            "{table} is unlogged, so its changes cannot be seen and its commits \
                             cannot be held; make it logged in the test's schema"
                        );
                        self.add(table, "", text);
                    }
                }
                Event::Skipped { why } => self.add("", "", why.clone()),
                Event::Learned(learned)
                    if learned.baselines.iter().all(|one| *one == 0.0)
                        && !learned.baselines.is_empty() =>
                {
                    let text = format!(
                        "messages[{}] moves no entry of effects, so a repeat or a loss of it would \
                         not show; add one, or leave effects out",
                        history.setup.chapter.index
                    );
                    self.add("", "", text);
                }
                _ => {}
            }
        }
        for table in history.learned().iter().flat_map(|learned| &learned.unheld) {
            let text = format!(
                "commits to {table} could not be held, since the consumer has synchronous_commit \
                 off; a race inside one statement was not tested"
            );
            self.add(table, "", text);
        }
        let unjudged = history.setup.effects.is_empty() && history.learned().is_some();
        for name in survey.unsteady.iter().filter(|_| unjudged) {
            let text = format!(
                "{name} changes by different amounts with no fault, so it was not judged; count \
                 it in effects, or list it in ignore"
            );
            self.add(name, "", text);
        }
    }

    /// Adds those about one message of a scenario.
    pub fn observe(&mut self, evidence: &Evidence, tally: &Tally) {
        let scenario = &evidence.scenario.name;
        if tally.outcome == Some(Outcome::DeadLettered) {
            self.dead_letter(evidence);
        }
        if let Some(step) = evidence.unraced_step() {
            let text = format!(
                "a race inside {step} was not tested: the database lets no commit pass a held one, so \
                 the second attempt stopped at an earlier commit"
            );
            self.add("", scenario, text);
        }
        for reading in &tally.found {
            if let Some(what) = concern(evidence, tally, reading) {
                let name = reading.name();
                self.add(&name, scenario, format!("{name} {what}"));
            }
        }
    }

    pub fn dead_letter(&mut self, evidence: &Evidence) {
        let text = "the message was dead-lettered, and has no effect until someone replays it";
        self.add("", &evidence.scenario.name, text.into());
    }

    pub fn finish(self) -> Vec<Warning> {
        let worded = self.0.into_iter().map(|(mut warning, times)| {
            if times > 1 && !warning.scenario.is_empty() {
                warning.message += &format!(" (in {times} scenarios)");
            }
            warning
        });
        worded.take(limits::WARNINGS).collect()
    }

    pub fn add(&mut self, effect: &str, scenario: &str, message: String) {
        match (self.0.iter_mut()).find(|(known, _)| known.message == message) {
            Some((_, times)) => *times += 1,
            None => {
                let (effect, scenario) = (effect.into(), scenario.into());
                let warning = Warning {
                    effect,
                    scenario,
                    message,
                };
                self.0.push((warning, 1));
            }
        }
    }
}

/// Why a pass would prove nothing: a query stood still, and a table that it reads has a row twice.
pub(crate) fn blind_query(evidence: &Evidence, tally: &Tally) -> Option<Finding> {
    tally.counts.iter().find_map(|count| {
        let Source::Query(index) = count.source else {
            return None;
        };
        let copied = tally.found.iter().find(|reading| {
            reading.shape == Shape::Copies && is_queried(evidence, index, &reading.place)
        })?;
        let table = copied.name();
        let text = format!(
            "{table} got the same row again, and the query of the effect {}, which reads it, did \
             not show that; use count(*) with no exists, limit or distinct, or leave effects out, \
             or list {table} in ignore if copies there do no harm",
            count.name
        );
        (count.executions <= 1.0).then(|| Finding::new(Reason::BlindQuery, text))
    })
}

fn is_queried(evidence: &Evidence, index: usize, place: &Place) -> bool {
    evidence.history.events().any(|event| {
        matches!(event, Event::Queried { effect, tables }
            if *effect == index && tables.iter().any(|table| Some(&table[..]) == place.table()))
    })
}

/// What to say of a found effect, after its name.
fn concern(evidence: &Evidence, tally: &Tally, reading: &Reading) -> Option<String> {
    let is_judged = tally.counts.iter().any(|count| match &count.source {
        Source::Query(index) => {
            count.executions != 1.0 && is_queried(evidence, *index, &reading.place)
        }
        Source::Outlet(outlet) => {
            matches!(&reading.place, Place::Sent { channel, .. } if outlet.includes(channel))
        }
        Source::Found(_) => reading.executions != 1.0,
    });
    let count = reading.executions;
    let is_final = tally.outcome != Some(Outcome::DeadLettered) && evidence.finding().is_none();
    let what = match &reading.shape {
        _ if is_judged => return None,
        Shape::Ambiguous(what) => return Some(what.clone()),
        _ if count == 1.0 || tally.predicted.iter().any(|n| f64::from(*n) == count) => return None,
        _ if count > 1.0 => "was duplicated".to_owned(),
        _ if !is_final => return None,
        Shape::Unfinished(columns) => format!("has a row that was left unfinished in {columns}"),
        _ => "was lost, wholly or in part".to_owned(),
    };
    Some(format!(
        "{what}, and no entry of effects judges it; add one, or list it in ignore"
    ))
}
