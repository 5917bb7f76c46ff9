//! Which shard plays which of the planned scenarios.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::FaultKind;
use collider_history::Chapter;

use super::line::{ChapterPlan, Reply};

/// These leave the process alive and go through its error handling, where a leak shows only after several
/// faults. So one shard plays all scenarios of such a kind.
const KEPT_TOGETHER: [FaultKind; 2] = [FaultKind::DatabaseDisconnect, FaultKind::ErrorReply];

#[derive(Default)]
pub struct Claims {
    /// Each scenario that any shard has planned, and whether one has claimed it.
    planned: BTreeMap<String, bool>,
    /// The plan of each shard for each chapter.
    plans: BTreeMap<(usize, usize), (Chapter, BTreeSet<String>)>,
    /// The shard that has a kind of a chapter to itself.
    owners: BTreeMap<(usize, FaultKind), usize>,
    /// The kinds that the consumer has not recovered from, each with its chapter.
    stuck: BTreeSet<(usize, FaultKind)>,
}

impl Claims {
    /// Returns how many of its scenarios are new.
    pub fn add(&mut self, shard: usize, plan: &ChapterPlan) -> usize {
        let known = self.planned.len();
        for name in &plan.scenarios {
            self.planned.entry(name.clone()).or_default();
        }
        (self.plans).insert((shard, plan.setup.chapter.index), gist(plan));
        self.planned.len() - known
    }

    /// Whether another shard has made the same plan.
    pub fn is_known(&self, plan: &ChapterPlan) -> bool {
        let own = gist(plan);
        self.plans.values().any(|other| *other == own)
    }

    pub fn claim(&mut self, shard: usize, chapter: usize, name: String, kind: FaultKind) -> Reply {
        let has_planned = |owner: usize| {
            (self.plans.get(&(owner, chapter))).is_some_and(|(_, names)| names.contains(&name))
        };
        let is_reserved = (self.owners.get(&(chapter, kind)))
            .is_some_and(|owner| *owner != shard && has_planned(*owner));
        if is_reserved || self.planned.get(&name) == Some(&true) {
            return Reply::Taken(name);
        } else if self.is_given_up(chapter, kind) {
            return Reply::Spared;
        }
        if KEPT_TOGETHER.contains(&kind) {
            self.owners.entry((chapter, kind)).or_insert(shard);
        }
        self.planned.insert(name, true);
        Reply::Granted
    }

    /// No more scenarios of this kind are played.
    pub fn give_up(&mut self, chapter: usize, kind: FaultKind) {
        self.stuck.insert((chapter, kind));
    }

    pub fn is_given_up(&self, chapter: usize, kind: FaultKind) -> bool {
        self.stuck.contains(&(chapter, kind))
    }
}

fn gist(plan: &ChapterPlan) -> (Chapter, BTreeSet<String>) {
    (plan.setup.chapter, plan.scenarios.iter().cloned().collect())
}
