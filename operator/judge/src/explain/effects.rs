//! The violations that only rows, calls, mail and publishes can show, and what mends each.

use collider_api::{FaultKind, Outcome};
use collider_history::{Change, Collection, Event, Learned, Side, events, until};

use super::fixes::{Diagnosis, GUARD, OUTBOX, STABLE_ID, STABLE_KEY, unique_key};
use crate::assessment::Assessment;
use crate::effects::{Judged, Oracle};
use crate::evidence::Evidence;

/// How many fields are named as possible keys.
const CANDIDATES: usize = 4;

/// What happened and its fix, where the history shows one of these shapes.
pub(super) fn diagnose(
    evidence: &Evidence,
    oracle: &Oracle,
    assessment: &Assessment,
    worst: &Judged,
) -> Option<Diagnosis> {
    let (name, path, fault) = (&worst.effect, worst.path(), evidence.clause());
    let goes_out = worst.collection.is_outgoing();
    Some(match (worst.label, worst.executions) {
        (Outcome::Duplicated, _) if goes_out => {
            let (how, fix) = repeated(assessment, worst);
            (format!("{name} was repeated: {fault}, and {how}"), fix)
        }
        _ if evidence.scenario.workload.is_joint() => story(evidence, assessment, worst),
        (Outcome::Lost, _) if assessment.outcome == Some(Outcome::Partial) => (
            format!("the message was dead-lettered half done, without {name}: {fault}"),
            "Undo what it has done before parking it, or do all of its work in one transaction",
        ),
        (Outcome::Diverged, _) => {
            let what = match (worst.is_foreign, &worst.field) {
                (true, None) if goes_out => {
                    let sent = sending(worst);
                    format!("{sent} was sent, which no fault-free message does")
                }
                (true, _) => format!("{path} was changed, which no fault-free message does"),
                (false, _) => format!("{path} is not what it is with no fault"),
            };
            (
                format!("{what}: {fault}"),
                "Let a later attempt leave just what a first one does; the report has both values",
            )
        }
        (Outcome::Partial, None) => (
            format!("{path} was left unfinished: {fault}, and nothing took the work up again"),
            "Do the work and its mark in one transaction, or let a lease expire and take it over with a fenced write",
        ),
        (Outcome::Lost | Outcome::Partial, _)
            if goes_out || matches!(worst.collection, Collection::Keys { .. }) =>
        {
            unsent(evidence, assessment, worst)?
        }
        (Outcome::Duplicated, _)
            if raced_in_commit(evidence)
                && guards_redeliveries(evidence, oracle, worst) != Some(false) =>
        {
            let how = "another replica, which could not see that commit yet, made its own";
            let finding = format!("{name} was duplicated: {fault}, and {how}");
            (finding, unique_key(evidence))
        }
        (Outcome::Duplicated, _) if matches!(worst.collection, Collection::Keys { .. }) => (
            format!("{name} was changed again: {fault}"),
            "Mark the message and make the change in one Redis script, and skip both if the mark is there",
        ),
        _ => return None,
    })
}

/// The steps, with only those as stores that commit to the table of this difference.
pub(super) fn narrowed(learned: &Learned, difference: &Judged) -> Option<Learned> {
    let Collection::Table { name } = &difference.collection else {
        return None;
    };
    let mut narrow = learned.clone();
    for step in &mut narrow.steps {
        step.stores = (learned.commits.get(&step.name)).is_some_and(|to| to.contains(name));
    }
    Some(narrow)
}

/// Whether a plain redelivery leaves the effect alone, if the run has tried one. Where it does
/// not, there is no guard at all, and a subtler cause is beside the point.
pub(super) fn guards_redeliveries(
    evidence: &Evidence,
    oracle: &Oracle,
    difference: &Judged,
) -> Option<bool> {
    let all = evidence.history.scenarios();
    let mut plain = all
        .filter(|(scenario, _)| {
            scenario.kind() == FaultKind::Disconnect && scenario.injections.len() == 1
        })
        .peekable();
    plain.peek()?;
    Some(plain.all(|played| {
        let standing = oracle.standing(&Evidence::new(evidence.history, evidence.learned, played));
        let mut violations = standing.violations();
        !violations.any(|one| one.effect == difference.effect && one.label == Outcome::Duplicated)
    }))
}

fn sending(difference: &Judged) -> String {
    match &difference.collection {
        Collection::Call { to, method, path } => format!("{method} {path} to {to}"),
        Collection::Mail { to } => format!("a mail to {to}"),
        other => format!("a message to {}", other.name()),
    }
}

fn repeated(assessment: &Assessment, worst: &Judged) -> (String, &'static str) {
    let has_key = worst.repeat.as_ref().is_some_and(|one| one.has_key);
    let (how, fix) = match &worst.collection {
        Collection::Mail { .. } if worst.guarantee.is_some() => {
            return (
                "the mail was sent again".into(),
                "Mail has no key, so it can only be `guarantee: AtLeastOnce`, or marked as sent before it goes out",
            );
        }
        Collection::Mail { .. } => return (
            "the mail was sent again, although it was not in flight when an attempt was cut short"
                .into(),
            "For each mail, insert a mark under a unique key, send the mail, and only then commit",
        ),
        Collection::Publish { .. } if has_key => {
            ("it was published again with a new id", STABLE_ID)
        }
        Collection::Publish { .. } => (
            "it was published again with other bytes and no id",
            STABLE_ID,
        ),
        _ if has_key => ("the call was made again with a new key", STABLE_KEY),
        _ if assessment.deliveries == 1 => (
            "the call was retried with no key, although the first had arrived",
            STABLE_KEY,
        ),
        _ => ("the call was made again with no key", STABLE_KEY),
    };
    let candidates = worst.repeat.iter().flat_map(|one| &one.candidates);
    let same = Vec::from_iter(candidates.take(CANDIDATES).map(String::as_str)).join(", ");
    if same.is_empty() {
        return (how.into(), fix);
    }
    let hint = "if the far side recognizes a repeat by one of these, name it in `key`";
    (format!("{how} (the same in both: {same}; {hint})"), fix)
}

/// What lies outside the database's transaction, and is missing.
fn unsent(evidence: &Evidence, assessment: &Assessment, worst: &Judged) -> Option<Diagnosis> {
    let (name, fault) = (&worst.effect, evidence.clause());
    let how = match (worst.collection.is_outgoing(), worst.label) {
        (true, Outcome::Lost) => "never went out",
        (true, _) => "went out only in part",
        (false, _) => "was not changed as it is with no fault",
    };
    let is_row = |collection: &Collection| matches!(collection, Collection::Table { .. });
    let mut changes = evidence.events().flat_map(Event::changes);
    let is_own = |change: &Change| {
        assessment
            .message
            .is_some_and(|own| change.messages.contains(&own))
    };
    let has_row = changes.any(|one| is_row(&one.collection) && is_own(one));
    Some(match (has_row, worst.collection.is_outgoing()) {
        (true, true) => (
            format!("{name} {how}, although its row was committed: {fault}"),
            OUTBOX,
        ),
        (true, false) => (
            format!("{name} {how}, although the message's row was committed: {fault}"),
            "Do that for a duplicate too, or from an outbox",
        ),
        (false, true) => (
            format!("{name} {how}: {fault}, and the message was settled without it"),
            "Acknowledge only once it has been accepted",
        ),
        (false, false) => return None,
    })
}

fn story(evidence: &Evidence, assessment: &Assessment, worst: &Judged) -> Diagnosis {
    let is_own = evidence.scenario.kind() == FaultKind::Burst && worst.message.is_some();
    let whose = match is_own {
        true => " for one of the messages",
        false => "",
    };
    let effects = assessment.effects();
    let moved = effects.iter().find(|one| one.name == worst.effect);
    let how = match moved.filter(|_| worst.executions.is_some()) {
        Some(one) => format!(
            "{} changed by {:+}{whose}, and with no fault it changes by {:+}",
            one.name, one.delta, one.baseline
        ),
        None => format!(
            "{} ended with another value than it does with no fault",
            worst.path()
        ),
    };
    let fix = match (evidence.scenario.kind(), worst.label) {
        (_, Outcome::Duplicated) => GUARD,
        (FaultKind::Replay, _) => {
            "Write only where the row is older than the message, or record each message's id"
        }
        _ if is_own => "Skip only the duplicate, and not the batch that it came in",
        (FaultKind::Race | FaultKind::Burst, _) => {
            "Let the database do the sum, lock the row before reading it, or write only where its version is unchanged"
        }
        _ => {
            "Hand back or keep a message that comes before its turn, and compare versions when writing"
        }
    };
    (format!("{how}: {}", evidence.clause()), fix)
}

/// Whether a second commit wrote to the same table while the first was held.
fn raced_in_commit(evidence: &Evidence) -> bool {
    let Some((step, Side::During)) = evidence.scenario.point() else {
        return false;
    };
    let held = until(evidence.entries, |event| {
        matches!(event, Event::Released { .. })
    });
    let meanwhile = events(held).skip_while(|event| !matches!(event, Event::Held { .. }));
    let tables = evidence.learned.commits.get(step);
    (meanwhile.flat_map(Event::changes))
        .any(|change| tables.is_some_and(|all| all.contains(change.collection.place())))
}
