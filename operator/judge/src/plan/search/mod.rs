//! Plans scenarios of several faults, from the recoveries that the earlier ones show.
//!
//! Shorter schedules go first, and the search stops at the first violation. So the one that it finds
//! has no fault to spare.

mod marks;
mod pruning;
mod recovery;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use collider_api::{Bookmark, Coverage, ExperimentSpec, Fault, FaultKind, Verdict, hash};
use collider_history::{History, Injection, Learned, Scenario, Schedule, Setup, Workload};

use super::likelihood::position;
use super::loops::without_middle_turns;
use super::name::{THEN, describe, is_skipped};
use super::points::Points;
use super::steps::unique_name;
use crate::evidence::Evidence;
use crate::predict::{Hit, risk};
use marks::{Mark, Marks};
use pruning::Habits;
use recovery::Recovery;

/// How the candidates are chosen. All but the first are baselines for tests and benchmarks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// One of each class, the riskiest first.
    #[default]
    Pruned,
    /// All of them, the riskiest first.
    Full,
    /// All of them, in the order that this seed gives.
    Random(u64),
}

/// The state of a run's search.
pub struct Search {
    strategy: Strategy,
    kinds: Vec<FaultKind>,
    most_faults: usize,
    marks: Marks,
    coverage: Coverage,
    /// The scenarios of several faults that have passed, and how many of them for the first time.
    passed: Vec<String>,
    newly_passed: u32,
    /// Those that have not passed, or that a finished chapter has left.
    owed: Vec<String>,
    /// Whether any scenario has been violated.
    is_violated: bool,
    chapter: Frontier,
}

/// What holds for one chapter.
#[derive(Default)]
struct Frontier {
    habits: Habits,
    /// Scenarios that have passed, and have yet to be followed up.
    survivors: Vec<Survivor>,
    /// The fingerprints of the single faults that have been.
    followed: BTreeSet<String>,
    /// The names of all candidates so far.
    names: BTreeSet<String>,
    candidates: Vec<(Rank, Scenario)>,
}

struct Survivor {
    scenario: Scenario,
    hits: Vec<Hit>,
    recovery: Recovery,
}

/// The least goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    faults: usize,
    /// It was played by an earlier run, and is only to show its recovery again.
    is_known: bool,
    lot: String,
    /// No single fault has tested a step that only recovery takes.
    is_usual_step: bool,
    /// How many with the same kinds have gone before. Each series of kinds finds bugs of its own.
    turn: usize,
    risk: Reverse<usize>,
}

impl Search {
    /// The search that a spec asks for, going on from `resume`.
    pub fn new(
        spec: &ExperimentSpec,
        strategy: Strategy,
        resume: Option<&Bookmark>,
    ) -> Option<Self> {
        let listed: BTreeSet<_> = spec.faults.iter().map(|fault| fault.kind).collect();
        let mut kinds = match listed.is_empty() {
            true => [&FaultKind::SWEEP[..], &[FaultKind::ErrorReply]].concat(),
            false => Vec::from_iter(listed),
        };
        kinds.retain(|kind| kind.combines());
        Some(Self {
            strategy,
            kinds,
            most_faults: spec.search()?.faults() as usize,
            marks: resume.map(Marks::of).unwrap_or_default(),
            coverage: Coverage {
                earlier: resume.map_or(0, |bookmark| bookmark.passed),
                ..Coverage::default()
            },
            passed: Vec::new(),
            newly_passed: 0,
            owed: Vec::new(),
            is_violated: false,
            chapter: Frontier::default(),
        })
    }

    /// Takes in the history's latest scenario. With no verdict, it was moot.
    pub fn note(&mut self, history: &History, verdict: Option<Verdict>) {
        let Some((learned, played)) = history.learned().zip(history.latest_to_its_end()) else {
            return;
        };
        let evidence = Evidence::new(history, learned, played);
        let scenario = evidence.scenario;
        let Some(verdict) = verdict else {
            self.coverage.pruned += 1;
            return self.marks.finish(&scenario.name);
        };
        self.coverage.played += 1;
        self.is_violated |= verdict == Verdict::Violated;
        if !self.is_part(scenario) {
            return;
        }
        let recovery = Recovery::of(&evidence);
        if let [only] = &scenario.injections[..] {
            self.chapter.habits.note(only, evidence.learned, &recovery);
        } else if verdict == Verdict::Verified {
            self.newly_passed += u32::from(self.is_new(scenario));
            self.marks.set(Mark::Open, &scenario.name);
            self.passed.push(scenario.name.clone());
        }
        if verdict != Verdict::Verified {
            self.owed.push(scenario.name.clone());
        } else if scenario.injections.len() < self.most_faults
            && leaves_a_recovery(scenario.last_kind())
        {
            self.chapter.survivors.push(Survivor {
                scenario: scenario.clone(),
                hits: evidence.struck().into_iter().zip(evidence.hits()).collect(),
                recovery,
            });
        }
    }

    /// Plans what follows from the scenarios so far. The single faults must be over.
    pub fn widen(&mut self, setup: &Setup, learned: &Learned) {
        // Which one stands for its class must not hang on which shard was quicker.
        self.chapter.survivors.sort_by_key(|one| one.scenario.place);
        for survivor in std::mem::take(&mut self.chapter.survivors) {
            self.follow_up(&survivor, setup, learned);
        }
    }

    /// Takes the next scenario of those that may be played.
    pub fn next(&mut self, may_play: impl Fn(&Scenario) -> bool) -> Option<Scenario> {
        let all = self.chapter.candidates.iter().enumerate();
        let playable = all.filter(|(_, (_, scenario))| !self.is_violated && may_play(scenario));
        let (index, _) = playable.min_by_key(|(_, (rank, _))| rank)?;
        let (_, next) = self.chapter.candidates.remove(index);
        for (rank, other) in &mut self.chapter.candidates {
            rank.turn += usize::from(other.kinds().eq(next.kinds()));
        }
        Some(next)
    }

    /// Whether a scenario is new to the search, and not only played for its recovery.
    pub fn is_new(&self, scenario: &Scenario) -> bool {
        !self.marks.has(Mark::Open, &scenario.name)
    }

    /// The kinds of the faults that are left to play in this chapter.
    pub fn upcoming(&self) -> impl Iterator<Item = FaultKind> {
        (self.chapter.candidates.iter()).flat_map(|(_, scenario)| scenario.kinds())
    }

    /// Leaves the rest of this chapter's scenarios.
    pub fn end_chapter(&mut self) {
        self.coverage = self.coverage();
        let left = std::mem::take(&mut self.chapter).candidates;
        self.owed
            .extend(left.into_iter().map(|(_, scenario)| scenario.name));
    }

    /// How far it has come.
    pub fn coverage(&self) -> Coverage {
        Coverage {
            left: self.coverage.left + self.chapter.candidates.len() as u32,
            ..self.coverage
        }
    }

    /// Where a later run of the image with this digest can go on, once every chapter has ended.
    pub fn bookmark(mut self, digest: String) -> Option<Bookmark> {
        for name in &self.passed {
            let longer = format!("{name}{THEN}");
            if !self.owed.iter().any(|other| other.starts_with(&longer)) {
                self.marks.finish(name);
            }
        }
        (self.coverage.left > 0).then(|| Bookmark {
            digest,
            passed: self.coverage.earlier.saturating_add(self.newly_passed),
            marks: self.marks.text(),
        })
    }

    /// A scenario that an entry names is played as it is, and so is one with repeats or toxics.
    fn is_part(&self, scenario: &Scenario) -> bool {
        let is_plain =
            |one: &Fault| one.scenario.is_none() && one.repeat.is_none() && one.toxics.is_empty();
        self.kinds.contains(&scenario.kind())
            && scenario.workload == Workload::Single
            && scenario.point().is_some()
            && scenario.asked.as_ref().is_none_or(is_plain)
    }

    fn follow_up(&mut self, survivor: &Survivor, setup: &Setup, learned: &Learned) {
        let (scenario, recovery) = (&survivor.scenario, &survivor.recovery);
        let usual = learned.within(scenario.subscription.as_deref());
        let longer = |injection: &Injection| {
            let mut schedule = scenario.schedule.clone();
            schedule.injections.push(injection.clone());
            describe(schedule, scenario.asked.as_ref(), (setup, learned))
        };
        let mut all = self.injections(recovery, setup);
        all.retain(|one| {
            !setup
                .skip
                .iter()
                .any(|entry| is_skipped(entry, &longer(one)))
        });
        let needed = match self.strategy {
            Strategy::Full | Strategy::Random(_) => all.clone(),
            Strategy::Pruned => match self.is_first_of_its_class(survivor, setup) {
                true => self.chapter.habits.thin_out(&all, recovery, usual, setup),
                false => Vec::new(),
            },
        };
        self.coverage.pruned += (all.len() - needed.len()) as u32;
        for injection in needed {
            let mut hits = survivor.hits.clone();
            hits.push((injection.fault, position(&recovery.path, &injection)));
            let is_usual_step = injection.step().and_then(|step| usual.step(step)).is_some();
            let mut longer = longer(&injection);
            longer.name = unique_name(&longer.name, |name| self.chapter.names.contains(name));
            self.chapter.names.insert(longer.name.clone());
            if self.marks.has(Mark::Done, &longer.name) {
                continue;
            }
            let is_known = !self.is_new(&longer);
            let rank = Rank {
                faults: hits.len() + usize::from(is_known),
                is_known,
                lot: match self.strategy {
                    Strategy::Random(seed) => hash(&(seed, &longer.name), 8),
                    _ => String::new(),
                },
                is_usual_step,
                turn: 0,
                risk: Reverse(risk(setup, &hits)),
            };
            self.chapter.candidates.push((rank, longer));
        }
    }

    /// Every run plays the single faults. Of the others, an earlier run's first stays the first.
    fn is_first_of_its_class(&mut self, survivor: &Survivor, setup: &Setup) -> bool {
        let (name, fingerprint) = (&survivor.scenario.name, &survivor.recovery.fingerprint);
        if survivor.scenario.injections.len() == 1 {
            return self.chapter.followed.insert(fingerprint.clone());
        }
        let class = format!("{fingerprint}{}", setup.chapter.suffix());
        let is_first =
            self.marks.has(Mark::Followed, name) || !self.marks.has(Mark::Followed, &class);
        if is_first {
            self.marks.set(Mark::Followed, name);
            self.marks.set(Mark::Followed, &class);
        }
        is_first
    }

    /// The sweep of a recovery's steps.
    fn injections(&self, recovery: &Recovery, setup: &Setup) -> Vec<Injection> {
        let learned = &recovery.path;
        let sweep = self
            .kinds
            .iter()
            .flat_map(|kind| Points { setup, learned }.every_step(*kind));
        let sweep = without_middle_turns(sweep.collect(), learned).into_iter();
        let singles = sweep.filter(|one: &Schedule| one.workload == Workload::Single);
        let injections = singles.flat_map(|schedule| schedule.injections);
        // A process that is starting has no message to lose, only its life.
        let can_strike = |injection: &Injection| {
            injection.fault == FaultKind::Crash
                || injection
                    .step()
                    .is_none_or(|step| !recovery.at_start.contains(step))
        };
        injections.filter(can_strike).collect()
    }
}

/// With these, any second attempt runs beside the first, and is over when the fault is.
fn leaves_a_recovery(kind: FaultKind) -> bool {
    !matches!(
        kind,
        FaultKind::Overlap | FaultKind::DuplicatePublish | FaultKind::Delay
    )
}
