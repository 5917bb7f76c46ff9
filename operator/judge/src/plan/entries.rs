//! The schedules that a `faults` entry asks for, and those of an experiment that has none.

use std::collections::BTreeSet;

use collider_api::{Fault, FaultKind, Point};
use collider_history::{Chapter, Injection, Learned, Schedule, Setup, Side, Trigger, Workload};

use super::loops::without_middle_turns;
use super::name::{bare_name, name_in_subscription, split_name};
use super::points::{NAMED, Points};

/// A consumer, with all of its subscriptions.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub setup: &'a Setup,
    pub learned: &'a Learned,
}

impl Entries<'_> {
    /// What is played with no `faults`, before the search.
    pub fn by_default(&self) -> Vec<Schedule> {
        let mut all = Vec::new();
        for kind in FaultKind::SWEEP.into_iter().chain(FaultKind::FURTHER) {
            all.extend(match kind {
                FaultKind::BrokerRestart => Vec::from_iter(self.one_restart()),
                _ => self.usual(kind),
            });
            if kind == FaultKind::ErrorReply {
                all.extend(self.each(|points| points.in_batches()));
            }
        }
        all
    }

    /// Those of an entry, or none if it is about another message. One that cannot be played says why.
    pub fn of(&self, entry: &Fault) -> Vec<Schedule> {
        let (kind, chapter) = (entry.kind, self.setup.chapter);
        let (first, later) = entry.scenario.as_deref().map(split_name).unzip();
        let Some(name) = name_within(first, kind, chapter) else {
            return Vec::new();
        };
        let alone = |trigger| {
            vec![Schedule::new(
                Workload::Single,
                Injection::new(kind, trigger),
            )]
        };
        let found = match (
            self.whole().why_unplayable(kind),
            &entry.after,
            name,
            entry.at,
        ) {
            (Some(why), ..) => Err(why.to_owned()),
            (_, Some(after), ..) => {
                let after_ms = u64::try_from(after.get().as_millis()).unwrap_or(u64::MAX);
                self.on_the_clock(kind)
                    .map(|()| alone(Trigger::Clock { after_ms }))
            }
            (_, _, Some(name), _) => self.by_name(kind, name),
            (.., Some(point)) if point != Point::EveryStep => self.at_point(kind, point),
            (.., at) => self.at_every_step(kind, at.is_some()),
        };
        let mut all = match found {
            Ok(all) => all,
            Err(why) => return alone(Trigger::Missing(why)),
        };
        for schedule in &mut all {
            schedule.injections.extend(later.iter().flatten().cloned());
        }
        all
    }

    /// The consumer with no regard to its subscriptions.
    pub fn whole(&self) -> Points<'_> {
        Points {
            setup: self.setup,
            learned: self.learned,
        }
    }

    /// The schedules of each subscription. One that strikes no step is the same for all.
    fn each(&self, of: impl Fn(Points) -> Vec<Schedule>) -> Vec<Schedule> {
        if self.learned.subscriptions.is_empty() {
            return of(self.whole());
        }
        let mut all = Vec::new();
        for subscription in &self.learned.subscriptions {
            let (setup, learned) = (self.setup, &subscription.learned);
            for mut schedule in of(Points { setup, learned }) {
                schedule.subscription = schedule.point().map(|_| subscription.name.clone());
                if !all.contains(&schedule) {
                    all.push(schedule);
                }
            }
        }
        all
    }

    /// An outage outlasts a whole attempt, so one point will do.
    fn usual(&self, kind: FaultKind) -> Vec<Schedule> {
        self.each(|points| {
            let mut all = without_middle_turns(points.every_step(kind), points.learned);
            if kind == FaultKind::DatabaseOutage {
                all.truncate(1);
            }
            all
        })
    }

    /// A restart takes long, and what it finds is the same for each message and subscription. It tells
    /// most where the work is done and the ack is not.
    fn one_restart(&self) -> Option<Schedule> {
        let all = self.usual(FaultKind::BrokerRestart).into_iter();
        let mut early = all.filter(|one| one.point().is_some_and(|(_, side)| side == Side::Before));
        early.next_back().filter(|_| self.setup.chapter.index == 0)
    }

    fn on_the_clock(&self, kind: FaultKind) -> Result<(), String> {
        use FaultKind::*;
        match kind {
            ErrorReply | Revoke | KillChild | FirstMessage | Hang => {
                Err(format!("{kind} strikes at a step, and not on the clock"))
            }
            _ => Ok(()),
        }
    }

    fn at_every_step(&self, kind: FaultKind, is_explicit: bool) -> Result<Vec<Schedule>, String> {
        let mut all = match is_explicit {
            true => self.each(|points| points.every_step(kind)),
            false => self.usual(kind),
        };
        if kind == FaultKind::ErrorReply {
            all.extend(self.in_batches(kind));
        }
        match all.is_empty() {
            true => Err(format!(
                "none of the consumer's steps is one where {kind} applies"
            )),
            false => Ok(all),
        }
    }

    fn in_batches(&self, kind: FaultKind) -> Vec<Schedule> {
        let mut all = self.each(|points| points.in_batches());
        all.retain(|one| one.kind() == kind);
        all
    }

    fn at_point(&self, kind: FaultKind, point: Point) -> Result<Vec<Schedule>, String> {
        let all = self.each(|points| points.named(kind, point).unwrap_or_default());
        match all.is_empty() {
            true => self.whole().named(kind, point),
            false => Ok(all),
        }
    }

    /// A name with no subscription in it is for each that has its point.
    fn by_name(&self, kind: FaultKind, name: &str) -> Result<Vec<Schedule>, String> {
        let mut known = self.each(|points| points.every_step(kind));
        known.extend(
            NAMED
                .iter()
                .flat_map(|at| self.at_point(kind, *at).unwrap_or_default()),
        );
        known.extend(self.in_batches(kind));
        let mut names = BTreeSet::new();
        known.retain(|one| names.insert(name_in_subscription(one)));
        known.retain(|one| name == bare_name(one) || name == name_in_subscription(one));
        if known.is_empty() {
            let names = Vec::from_iter(names.into_iter().take(20)).join(", ");
            return Err(format!(
                "this consumer has no scenario {name}; it has {names}"
            ));
        }
        Ok(known)
    }
}

/// The `name` that an entry gives, less its message, or `None` if the entry is not about this chapter.
/// A lone message's second path gets only the entries that name it, and races.
fn name_within(name: Option<&str>, kind: FaultKind, own: Chapter) -> Option<Option<&str>> {
    let named = (0..=own.last).find_map(|index| {
        let suffix = Some(Chapter { index, ..own }.suffix()).filter(|one| !one.is_empty())?;
        Some((index, name?.strip_suffix(&suffix)?))
    });
    match named {
        Some((index, bare)) => (index == own.index).then_some(Some(bare)),
        None if own.repeats && own.index > 0 => {
            (kind == FaultKind::Race && name.is_none()).then_some(None)
        }
        None => Some(name),
    }
}
