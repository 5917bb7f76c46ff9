//! Holds the search to its time and its room.

use std::collections::BTreeMap;
use std::time::Duration;

use collider_api::{Bookmark, Coverage, ExperimentSpec, FaultKind, Verdict, limits};
use collider_history::{History, Scenario, Searched};
use collider_judge::{Search, Strategy};
use tokio::time::Instant;

use super::FORESIGHT;
use super::line::ChapterPlan;

pub struct Searching {
    search: Search,
    faults: u32,
    /// What is left of the budget, and how many more scenarios the run may have.
    time: Duration,
    room: usize,
    /// When it must stop, for the run to end within its own time.
    deadline: Instant,
    /// Of the consumer's image.
    digest: String,
    /// That of the first shard to begin each chapter.
    plans: BTreeMap<usize, ChapterPlan>,
    /// The one that is being searched.
    chapter: usize,
    /// The scenarios of later chapters that have been played already.
    early: Vec<(History, Option<Verdict>)>,
    lacks_room: bool,
    /// From the chapter's first draw.
    share: Option<Share>,
    /// Whether the last chapter has yet to end.
    is_cut_short: bool,
}

/// A chapter's part of what is left.
struct Share {
    began: Instant,
    time: Duration,
    room: usize,
    dealt: usize,
    has_advanced: bool,
}

impl Searching {
    /// `None` unless the spec asks for a search.
    pub fn new(
        spec: &ExperimentSpec,
        strategy: Strategy,
        resume: Option<Bookmark>,
        deadline: Instant,
        plan: ChapterPlan,
    ) -> Option<Self> {
        let asked = spec.search()?;
        let resume = resume.filter(|bookmark| bookmark.digest == plan.digest);
        Some(Self {
            search: Search::new(spec, strategy, resume.as_ref())?,
            faults: asked.faults(),
            time: asked.budget(),
            room: limits::SCENARIOS,
            deadline,
            digest: plan.digest.clone(),
            plans: [(0, plan)].into(),
            chapter: 0,
            early: Vec::new(),
            lacks_room: false,
            share: None,
            is_cut_short: true,
        })
    }

    pub fn learn(&mut self, plan: ChapterPlan) {
        self.plans.entry(plan.setup.chapter.index).or_insert(plan);
    }

    /// Takes in a scenario that has been played.
    pub fn note(&mut self, history: History, verdict: Option<Verdict>) {
        match history.setup.chapter.index > self.chapter {
            true => self.early.push((history, verdict)),
            false => self.search.note(&history, verdict),
        }
    }

    /// Leaves the rest of this chapter.
    pub fn exhaust(&mut self) {
        if let Some(share) = &mut self.share {
            share.room = 0;
        }
    }

    /// The next scenario that may be played. At least one of each chapter is new, so that runs which
    /// go on from each other come to an end.
    pub fn draw(&mut self, may_play: impl Fn(&Scenario) -> bool) -> Option<Scenario> {
        let plan = self.plans.get(&self.chapter)?;
        let (setup, now) = (&plan.setup, Instant::now());
        let shares = setup.chapter.last - setup.chapter.index + 1;
        let share = self.share.get_or_insert(Share {
            began: now,
            time: self.time.min(self.deadline - now) / shares as u32,
            room: self.room / shares,
            dealt: 0,
            has_advanced: false,
        });
        self.search.widen(setup, &plan.learned);
        let is_spent = now - share.began >= share.time || share.dealt >= share.room;
        let is_violated = (self.early.iter()).any(|one| one.1 == Some(Verdict::Violated));
        if is_violated || now >= self.deadline || (is_spent && share.has_advanced) {
            self.lacks_room |= share.dealt >= share.room;
            return None;
        }
        let mut scenario = self.search.next(may_play)?;
        share.has_advanced |= self.search.is_new(&scenario);
        scenario.place = plan.scenarios.len() + share.dealt;
        share.dealt += 1;
        Some(scenario)
    }

    /// The kinds of some of the faults that are left.
    pub fn upcoming(&self) -> Vec<FaultKind> {
        self.search.upcoming().take(FORESIGHT).collect()
    }

    pub fn coverage(&self) -> Coverage {
        self.search.coverage()
    }

    pub fn end_chapter(&mut self) -> Searched {
        if let Some(share) = self.share.take() {
            self.time = self.time.saturating_sub(share.began.elapsed());
            self.room = self.room.saturating_sub(share.dealt);
        }
        let is_before_last = |plan: &ChapterPlan| self.chapter < plan.setup.chapter.last;
        self.is_cut_short = self.plans.values().any(is_before_last);
        self.search.end_chapter();
        let searched = Searched {
            faults: self.faults,
            coverage: self.coverage(),
            lacks_room: self.lacks_room,
        };
        self.chapter += 1;
        for (history, verdict) in std::mem::take(&mut self.early) {
            self.note(history, verdict);
        }
        searched
    }

    /// Where a later run can go on.
    pub fn bookmark(self) -> Option<Bookmark> {
        (self.search.bookmark(self.digest)).filter(|_| !self.is_cut_short)
    }
}
