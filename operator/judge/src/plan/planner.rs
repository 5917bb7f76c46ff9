//! Spreads an experiment's `faults` over the messages of its story.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::{ExperimentSpec, Fault, FaultKind};
use collider_history::{Chapter, Learned, Scenario, Sequel, Setup};

use super::batches::has_stories;
use super::entries::Entries;
use super::likelihood::likeliest_first;
use super::name::{THEN, describe, is_skipped, split_name};
use super::steps::unique_name;

/// What is played before any search, chapter by chapter.
pub struct Planner {
    faults: Vec<Fault>,
    fails_fast: bool,
    /// The entries that have had a scenario, by their index.
    served: BTreeSet<usize>,
    /// Those that some chapter could not play, each with the first reason why not.
    missing: BTreeMap<usize, Scenario>,
    /// The entries of `skip` that have left something out.
    used: BTreeSet<String>,
}

/// One chapter's part of it.
#[derive(Default)]
pub struct Plan {
    /// In the order of play.
    pub scenarios: Vec<Scenario>,
    /// How many of the first are the likeliest of their kinds, if the order goes by that.
    pub leading: usize,
    /// What is left out although it was asked for, and why.
    pub skipped: Vec<String>,
}

impl Planner {
    /// That of an experiment.
    pub fn new(spec: &ExperimentSpec) -> Self {
        Self::of(spec.faults.clone(), spec.fail_fast)
    }

    /// That of these entries.
    pub fn of(faults: Vec<Fault>, fails_fast: bool) -> Self {
        Self {
            faults,
            fails_fast,
            served: BTreeSet::new(),
            missing: BTreeMap::new(),
            used: BTreeSet::new(),
        }
    }

    /// Whether an entry names a scenario of a lone message's second path.
    pub fn names_second_path(&self) -> bool {
        let mut names = self.faults.iter().flat_map(|entry| &entry.scenario);
        names.any(|name| split_name(name).0.ends_with(Chapter::SECOND))
    }

    /// Whether that path is to be tested if it differs from the first.
    pub fn wants_second_path(&self, setup: &Setup) -> bool {
        let races = |entry: &Fault| entry.kind == FaultKind::Race && entry.is_sweep();
        (self.faults.is_empty() || self.faults.iter().any(races)) && has_stories(setup)
    }

    /// The scenarios of the next chapter. An entry need not have its point in each.
    pub fn next(&mut self, setup: &Setup, learned: &Learned) -> Plan {
        let (chapter, entries) = (setup.chapter, Entries { setup, learned });
        let mut next = Plan::default();
        if self.faults.is_empty() {
            let all = entries.by_default().into_iter();
            next.scenarios
                .extend(all.map(|one| describe(one, None, (setup, learned))));
            let why = entries.whole().why_unplayable(FaultKind::Burst);
            next.skipped
                .extend(why.map(|why| format!("no story was played: {why}")));
        }
        for (index, entry) in self.faults.iter().enumerate() {
            for schedule in entries.of(entry) {
                let scenario = describe(schedule, Some(entry), (setup, learned));
                let may_wait = chapter.last > 0 || entry.kind == FaultKind::Reorder;
                if scenario.why_missing().is_some() && may_wait {
                    self.missing.entry(index).or_insert(scenario);
                } else {
                    self.served.insert(index);
                    next.scenarios.push(scenario);
                }
            }
        }
        next.scenarios.retain(|scenario| {
            let mut skips = setup
                .skip
                .iter()
                .filter(|one| is_skipped(one, scenario))
                .peekable();
            let is_kept = skips.peek().is_none();
            self.used.extend(skips.cloned());
            is_kept
        });
        if chapter.index == chapter.last {
            self.report_missing(setup, &mut next);
        }
        let mut names = BTreeSet::new();
        for (place, scenario) in next.scenarios.iter_mut().enumerate() {
            scenario.name = unique_name(&scenario.name, |name| names.contains(name));
            names.insert(scenario.name.clone());
            scenario.place = place;
        }
        if self.fails_fast || self.faults.is_empty() {
            next.leading = likeliest_first(&mut next.scenarios, self.fails_fast, (setup, learned));
        }
        next
    }

    /// Tells of the entries that no chapter could play. A consumer may rely on its broker's order,
    /// so that is no doubt about it, unless nothing else was played.
    fn report_missing(&self, setup: &Setup, next: &mut Plan) {
        let unserved = self
            .missing
            .iter()
            .filter(|one| !self.served.contains(one.0));
        for (_, scenario) in unserved {
            let is_excused = scenario.kind() == FaultKind::Reorder
                && setup.chapter.sequel != Sequel::Alike
                && !self.served.is_empty();
            match scenario.why_missing().filter(|_| is_excused) {
                Some(why) => next.skipped.push(format!("Reorder was not played: {why}")),
                None => next.scenarios.push(scenario.clone()),
            }
        }
        let is_single =
            |name: &&String| name.starts_with(char::is_lowercase) && !name.contains(THEN);
        let unused = setup.skip.iter().filter(|name| !self.used.contains(*name));
        next.skipped.extend((unused.filter(is_single)).map(|name| {
            format!("skip lists {name}, and the run has planned no scenario of that name")
        }));
    }
}
