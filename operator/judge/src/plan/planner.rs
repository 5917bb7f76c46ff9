//! Spreads an experiment's `faults` over the messages of its story.

use std::collections::BTreeSet;

use collider_api::{ExperimentSpec, Fault, FaultKind};

use crate::plan::likelihood::likeliest_first;
use crate::plan::scenarios::plain_fault;
use crate::plan::search::{follow_with, split_name};
use crate::plan::steps::unique_name;
use crate::plan::subscriptions::plan;
use collider_history::{Chapter, Learned, Scenario, Sequel, Setup, Trigger};

/// What is played before any search, chapter by chapter.
pub struct Planner {
    faults: Vec<Fault>,
    searches: bool,
    fails_fast: bool,
    /// The entries that have had a scenario.
    served: BTreeSet<usize>,
    /// Those that some chapter could not play, each with the first reason why not.
    missing: Vec<Scenario>,
}

/// One chapter's part of it.
#[derive(Default)]
pub struct Plan {
    /// In the order of play.
    pub scenarios: Vec<Scenario>,
    /// What is left out although it was asked for, and why.
    pub skipped: Vec<String>,
}

impl Planner {
    /// That of an experiment.
    pub fn new(spec: &ExperimentSpec) -> Self {
        Self {
            faults: spec.faults.clone(),
            searches: spec.search.is_some(),
            fails_fast: spec.fail_fast,
            served: BTreeSet::new(),
            missing: Vec::new(),
        }
    }

    /// The scenarios of the next chapter. An entry need not have its point in each.
    pub fn next(&mut self, setup: &Setup, learned: &Learned) -> Plan {
        let chapter = setup.chapter;
        let (mut next, mut names) = (Plan::default(), BTreeSet::new());
        let planned = match self.faults.is_empty() {
            true => self.by_default(setup, learned, &mut next.skipped),
            false => self.listed(setup, learned),
        };
        for mut scenario in planned {
            if chapter.last > 0 {
                let words = format!(", message {}", chapter.index + 1);
                scenario.extend(&chapter.suffix(), &words);
            }
            let entry = scenario.entry.map(|entry| &self.faults[entry]);
            let named = entry.and_then(|fault| fault.scenario.as_ref());
            for injection in named.map_or_else(Vec::new, |name| split_name(name).1) {
                follow_with(&mut scenario, injection);
            }
            if !scenario.can_be_played()
                && (chapter.last > 0 || scenario.fault == FaultKind::Reorder)
            {
                let is_new = self.missing.iter().all(|one| one.entry != scenario.entry);
                self.missing.extend(is_new.then_some(scenario));
                continue;
            }
            scenario.name = unique_name(&scenario.name, |name| names.contains(name));
            names.insert(scenario.name.clone());
            self.served.extend(scenario.entry);
            next.scenarios.push(scenario);
        }
        if chapter.index == chapter.last {
            self.report_missing(setup, &mut next);
        }
        for (place, scenario) in next.scenarios.iter_mut().enumerate() {
            scenario.place = place;
        }
        if self.fails_fast {
            likeliest_first(&mut next.scenarios, setup, learned);
        }
        next
    }

    fn listed(&self, setup: &Setup, learned: &Learned) -> Vec<Scenario> {
        let entries = self.faults.iter().enumerate();
        let own = entries.filter_map(|(index, fault)| Some((index, within(fault, setup.chapter)?)));
        let each = own.flat_map(|(index, fault)| {
            let all = plan(&[fault], setup, learned).into_iter();
            all.map(move |one| Scenario {
                entry: Some(index),
                ..one
            })
        });
        each.collect()
    }

    fn by_default(
        &self,
        setup: &Setup,
        learned: &Learned,
        skipped: &mut Vec<String>,
    ) -> Vec<Scenario> {
        let mut all = plan(&[], setup, learned);
        for kind in FaultKind::SEARCHED.into_iter().filter(|_| self.searches) {
            for one in plan(&[plain_fault(kind)], setup, learned) {
                match &one.trigger {
                    Trigger::Missing(why)
                        if kind.is_story() && setup.chapter.sequel == Sequel::Alike =>
                    {
                        skipped.push(format!("no story was played: {why}"));
                    }
                    Trigger::Missing(_) => {}
                    _ => all.push(Scenario { entry: None, ..one }),
                }
            }
        }
        all
    }

    /// Tells of the entries that no chapter could play. A consumer may rely on its broker's order,
    /// so that is no doubt about it, unless nothing else was played.
    fn report_missing(&self, setup: &Setup, next: &mut Plan) {
        let is_served =
            |one: &Scenario| one.entry.is_some_and(|entry| self.served.contains(&entry));
        for scenario in self.missing.iter().filter(|one| !is_served(one)) {
            let is_excused = scenario.fault == FaultKind::Reorder
                && setup.chapter.sequel != Sequel::Alike
                && !self.served.is_empty();
            match &scenario.trigger {
                Trigger::Missing(why) if is_excused => {
                    next.skipped.push(format!("Reorder was not played: {why}"));
                }
                _ => next.scenarios.push(scenario.clone()),
            }
        }
    }
}

/// An entry with only the first fault of the scenario that it names, unless that is of another
/// chapter.
fn within(fault: &Fault, own: Chapter) -> Option<Fault> {
    let Some(name) = &fault.scenario else {
        return Some(fault.clone());
    };
    let first = split_name(name).0;
    let bare_in = |index| first.strip_suffix(&Chapter { index, ..own }.suffix());
    let is_for_all = (0..=own.last).all(|index| bare_in(index).is_none());
    let bare = bare_in(own.index).or(is_for_all.then_some(first))?;
    Some(Fault {
        scenario: Some(bare.to_owned()),
        ..fault.clone()
    })
}
