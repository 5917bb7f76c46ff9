//! Which runs may have a sandbox. Namespaces take turns, so one team's burst cannot starve another.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use collider_resources::RunPhase;
use parking_lot::Mutex;

use crate::{
    cache::{Cache, Key},
    digest::RunDigest,
    thresholds::PLACES_SHOWN,
};

pub struct Slots {
    limit: usize,
    /// Runs that have a slot, though the cache may still show them as `Pending`.
    granted: Mutex<BTreeSet<Key>>,
}

impl Slots {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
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
        let (busy, line) = line_up(unfinished, &granted);
        let free = self.limit.saturating_sub(busy);
        let place = line
            .iter()
            .position(|waiting| waiting == key)
            .unwrap_or(usize::MAX);
        if place < free || granted.contains(key) {
            granted.insert(key.clone());
            return Ok(());
        }
        let place = match place - free {
            ahead if ahead < PLACES_SHOWN => format!("number {} in the queue", ahead + 1),
            _ => format!("behind at least {PLACES_SHOWN} others in the queue"),
        };
        Err(format!("{place}; maxConcurrentRuns is {}", self.limit))
    }

    /// The runs whose slot or place may have changed since another run finished.
    pub fn front(&self, runs: &Cache<RunDigest>) -> Vec<Key> {
        let (_, mut line) = line_up(
            runs.filter(|run| run.phase != RunPhase::Finished),
            &self.granted.lock(),
        );
        line.truncate(self.limit + PLACES_SHOWN * 2);
        line
    }
}

/// How many runs have a slot, and the others in the order of their turn.
fn line_up(unfinished: Vec<(Key, Arc<RunDigest>)>, granted: &BTreeSet<Key>) -> (usize, Vec<Key>) {
    let (busy, mut waiting): (Vec<_>, Vec<_>) = unfinished
        .into_iter()
        .partition(|(key, run)| run.phase != RunPhase::Pending || granted.contains(key));
    waiting.sort_by_key(|(_, run)| run.created);
    let mut turns = BTreeMap::<String, usize>::new();
    let mut next_turn = |key: &Key| {
        *turns
            .entry(key.namespace.clone())
            .and_modify(|turn| *turn += 1)
            .or_default()
    };
    for (key, _) in &busy {
        next_turn(key);
    }
    let mut line: Vec<_> = waiting
        .into_iter()
        .map(|(key, _)| (next_turn(&key), key))
        .collect();
    line.sort_by_key(|(turn, _)| *turn);
    (busy.len(), line.into_iter().map(|(_, key)| key).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, run, spec};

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
        let (busy, line) = line_up(runs, &BTreeSet::new());
        assert_eq!(busy, 1);
        assert_eq!(
            line.iter().map(|key| &key.name).collect::<Vec<_>>(),
            ["x", "a", "y", "b"]
        );
    }

    #[test]
    fn a_granted_slot_is_busy_before_the_cache_shows_it() {
        let pending = entry("shop", "a", 0, RunPhase::Pending);
        let granted = BTreeSet::from([pending.0.clone()]);
        assert_eq!(line_up(vec![pending], &granted), (1, vec![]));
    }
}
