//! Which runs may have a sandbox. Namespaces take turns, so one team's burst cannot starve another.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use collider_api::RunPhase;
use parking_lot::Mutex;

use crate::{
    cache::{Cache, Key},
    digest::RunDigest,
    thresholds::PLACES_SHOWN,
};

pub struct Slots {
    limit: usize,
    namespace_limit: usize,
    /// Runs that have a slot, though the cache may still show them as `Pending`.
    granted: Mutex<BTreeSet<Key>>,
}

impl Slots {
    pub fn new(limit: usize, namespace_limit: usize) -> Self {
        Self {
            limit,
            namespace_limit,
            granted: Mutex::default(),
        }
    }

    /// Gives the run a slot, or says what it waits for.
    pub fn claim(&self, key: &Key, runs: &Cache<RunDigest>) -> Result<(), String> {
        let mut granted = self.granted.lock();
        let unfinished = runs.filter(|run| run.phase != RunPhase::Finished);
        granted.retain(|key| {
            runs.get(key)
                .is_some_and(|run| run.phase == RunPhase::Pending)
        });
        if !granted.contains(key) {
            self.admits(key, &Line::of(unfinished, &granted))?;
            granted.insert(key.clone());
        }
        Ok(())
    }

    fn admits(&self, key: &Key, line: &Line) -> Result<(), String> {
        let free = self.limit.saturating_sub(line.busy);
        let mut waiting = line.waiting.iter().enumerate();
        let found = waiting.find(|(_, (_, waiting))| waiting == key);
        let (place, turn) = found.map_or((usize::MAX, 0), |(place, (turn, _))| (place, *turn));
        // The line is in the order of the turns, so no run that its namespace holds back is ahead
        // of one that could start.
        let (ahead, setting, limit) = match (
            place.checked_sub(free),
            turn.checked_sub(self.namespace_limit),
        ) {
            (Some(ahead), _) if free == 0 || turn < self.namespace_limit => {
                (ahead, "maxConcurrentRuns", self.limit)
            }
            (_, Some(ahead)) => (ahead, "maxConcurrentRunsPerNamespace", self.namespace_limit),
            _ => return Ok(()),
        };
        let place = match ahead {
            ..PLACES_SHOWN => format!("number {} in the queue", ahead + 1),
            _ => format!("behind at least {PLACES_SHOWN} others in the queue"),
        };
        Err(format!("{place}; {setting} is {limit}"))
    }

    /// The runs whose slot or place may have changed since another run finished.
    pub fn front(&self, runs: &Cache<RunDigest>) -> Vec<Key> {
        let unfinished = runs.filter(|run| run.phase != RunPhase::Finished);
        let waiting = Line::of(unfinished, &self.granted.lock()).waiting;
        let front = waiting.into_iter().take(self.limit + PLACES_SHOWN * 2);
        front.map(|(_, key)| key).collect()
    }
}

struct Line {
    /// How many runs have a slot.
    busy: usize,
    /// The others, in order, each with how many runs of its namespace have a slot or are ahead of it.
    waiting: Vec<(usize, Key)>,
}

impl Line {
    fn of(unfinished: Vec<(Key, Arc<RunDigest>)>, granted: &BTreeSet<Key>) -> Self {
        let (busy, mut waiting): (Vec<_>, Vec<_>) = unfinished
            .into_iter()
            .partition(|(key, run)| run.phase != RunPhase::Pending || granted.contains(key));
        waiting.sort_by_key(|(_, run)| run.created);
        let mut turns = BTreeMap::<String, usize>::new();
        let mut next_turn = |key: &Key| {
            let turn = turns.entry(key.namespace.clone());
            *turn.and_modify(|turn| *turn += 1).or_default()
        };
        for (key, _) in &busy {
            next_turn(key);
        }
        let mut waiting: Vec<_> = waiting
            .into_iter()
            .map(|(key, _)| (next_turn(&key), key))
            .collect();
        waiting.sort_by_key(|(turn, _)| *turn);
        Self {
            busy: busy.len(),
            waiting,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, run, settings, spec};

    fn entry(namespace: &str, name: &str, created: i64, phase: RunPhase) -> (Key, Arc<RunDigest>) {
        let digest = RunDigest {
            created: at(created),
            phase,
            ..RunDigest::of(&run(spec())).unwrap()
        };
        (Key::new(namespace, name), Arc::new(digest))
    }

    #[test]
    fn namespaces_take_turns_and_each_goes_oldest_first() {
        let runs = vec![
            entry("busy", "running", 0, RunPhase::Running),
            entry("busy", "b", 2, RunPhase::Pending),
            entry("busy", "a", 1, RunPhase::Pending),
            entry("quiet", "x", 8, RunPhase::Pending),
            entry("quiet", "y", 9, RunPhase::Pending),
        ];
        let line = Line::of(runs, &BTreeSet::new());
        assert_eq!(line.busy, 1);
        let names: Vec<_> = line.waiting.iter().map(|(_, key)| &key.name).collect();
        assert_eq!(names, ["x", "a", "y", "b"]);
    }

    #[test]
    fn one_namespace_leaves_a_slot_for_another() {
        let runs = vec![
            entry("busy", "running", 0, RunPhase::Running),
            entry("busy", "a", 1, RunPhase::Pending),
            entry("busy", "b", 2, RunPhase::Pending),
            entry("quiet", "x", 9, RunPhase::Pending),
        ];
        let line = Line::of(runs, &BTreeSet::new());
        let admits = |namespace, name| Slots::new(9, 2).admits(&Key::new(namespace, name), &line);
        assert_eq!(admits("busy", "a"), Ok(()));
        assert_eq!(admits("quiet", "x"), Ok(()));
        let held_back = "number 1 in the queue; maxConcurrentRunsPerNamespace is 2";
        assert_eq!(admits("busy", "b").unwrap_err(), held_back);
    }

    #[test]
    fn by_default_a_namespace_may_have_all_slots_but_one() {
        for (flags, limit) in [
            ("", 3),
            ("--max-concurrent-runs=1", 1),
            ("--namespace=shop", 4),
            ("--max-concurrent-runs-per-namespace=2", 2),
        ] {
            assert_eq!(settings(flags).namespace_limit(), limit, "{flags}");
        }
    }

    #[test]
    fn a_granted_slot_is_busy_before_the_cache_shows_it() {
        let pending = entry("shop", "a", 0, RunPhase::Pending);
        let granted = BTreeSet::from([pending.0.clone()]);
        let line = Line::of(vec![pending], &granted);
        assert_eq!((line.busy, line.waiting), (1, vec![]));
    }
}
