//! The names of later faults and of their steps. A name says all that a replay needs.

use collider_api::{FaultKind, hash};
use heck::ToKebabCase;

use collider_history::{Injection, Learned, Scenario, Side, Signature};

pub(super) const THEN: &str = "-then-";

/// A consumer that asks the same more often than this is in a loop.
const MOST_ALIKE: u32 = 2;

/// The name of a step that no fault-free message takes, or takes so often. It is the same in every
/// run, whatever else the consumer says meanwhile.
pub fn detour_name(
    learned: &Learned,
    signature: &Signature,
    label: &str,
    occurrence: u32,
) -> Option<String> {
    let steps = learned.steps.iter();
    let usual = steps.filter(|step| step.signature == *signature);
    let beyond = occurrence.saturating_sub(usual.count() as u32);
    ((1..=MOST_ALIKE).contains(&beyond) && !learned.background.contains(signature))
        .then(|| format!("{label}-{}", hash(&(signature, occurrence), 4)))
}

/// The name of a scenario's first fault, and the faults that follow it.
pub fn split_name(name: &str) -> (&str, Vec<Injection>) {
    let mut first = name;
    let mut then = Vec::new();
    for (at, _) in name.rmatch_indices(THEN) {
        if let Some(injection) = first.get(at + THEN.len()..).and_then(parse) {
            then.insert(0, injection);
            first = &name[..at];
        }
    }
    (first, then)
}

fn parse(text: &str) -> Option<Injection> {
    let kinds = FaultKind::ALL.into_iter().filter(|kind| !kind.is_story());
    let sides = [Side::Before, Side::During, Side::After];
    let mut ends = kinds.flat_map(|kind| sides.map(|side| (kind, side)));
    ends.find_map(|(fault, side)| {
        let step = text.strip_prefix(&prefix(fault, side))?.to_owned();
        Some(Injection { fault, step, side })
    })
}

fn prefix(fault: FaultKind, side: Side) -> String {
    format!("{}-{}-", fault.as_str().to_kebab_case(), side.word())
}

/// Adds a fault to a scenario's end.
pub(crate) fn follow_with(scenario: &mut Scenario, injection: Injection) {
    let Injection { fault, step, side } = &injection;
    scenario.extend(
        &format!("{THEN}{}{step}", prefix(*fault, *side)),
        &format!(", then {fault} {} {step}", side.word()),
    );
    scenario.then.push(injection);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_faults_back_even_where_a_table_is_called_then() {
        let name = "crash-after-insert-if-then-else-then-database-disconnect-before-update-then-x\
                    -then-overlap-during-commit";
        let (first, then) = split_name(name);
        assert_eq!(first, "crash-after-insert-if-then-else");
        let then: Vec<_> = then
            .iter()
            .map(|b| (b.fault, b.side, &b.step[..]))
            .collect();
        let expected = [
            (FaultKind::DatabaseDisconnect, Side::Before, "update-then-x"),
            (FaultKind::Overlap, Side::During, "commit"),
        ];
        assert_eq!(then, expected);
    }
}
