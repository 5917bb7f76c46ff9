//! Which turns of a loop stand for the others.

use std::collections::{BTreeMap, BTreeSet};

use collider_history::{Learned, Schedule, Signature, Step};

/// Fewer turns than this may well be written out one by one, each with error handling of its own.
const LOOP: usize = 6;

/// The names of the steps that are turns in the middle of a loop. The first, the second and the last turn are not,
/// and neither is one that differs from the earlier ones in what it does or in the steps beside it.
pub(super) fn middle_turns(steps: &[Step]) -> BTreeSet<&str> {
    let mut turns = BTreeMap::<&Signature, Vec<usize>>::new();
    for (index, step) in steps.iter().enumerate() {
        turns.entry(&step.signature).or_default().push(index);
    }
    let signature = |index: Option<usize>| Some(&steps.get(index?)?.signature);
    let mut middle = BTreeSet::new();
    for places in turns.values().filter(|places| places.len() >= LOOP) {
        let mut known = BTreeSet::new();
        for (turn, &index) in places.iter().enumerate() {
            let (step, beside) = (&steps[index], [index.checked_sub(1), Some(index + 1)]);
            let is_new = known.insert((
                beside.map(signature),
                step.stores,
                step.after_ack,
                step.by_child,
            ));
            if !is_new && (2..places.len() - 1).contains(&turn) {
                middle.insert(&step.name[..]);
            }
        }
    }
    middle
}

/// Leaves out the schedules that strike such a turn.
pub(super) fn without_middle_turns(mut schedules: Vec<Schedule>, path: &Learned) -> Vec<Schedule> {
    let middle = middle_turns(&path.steps);
    schedules.retain(|one| one.point().is_none_or(|(step, _)| !middle.contains(step)));
    schedules
}
