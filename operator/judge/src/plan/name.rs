//! The words that follow from a schedule. A name says all that a replay needs.

use collider_api::{Fault, FaultKind, Point, hash};
use collider_history::{
    Injection, Learned, Member, Scenario, Schedule, Setup, Side, Signature, Trigger, Workload,
};
use heck::ToKebabCase;

use super::points::{NAMED, Points};

pub(super) const THEN: &str = "-then-";

/// A consumer that asks the same more often than this is in a loop.
const MOST_ALIKE: u32 = 2;

/// A schedule with its name, its point and its replay entry.
pub(super) fn describe(
    schedule: Schedule,
    asked: Option<&Fault>,
    (setup, learned): (&Setup, &Learned),
) -> Scenario {
    let (chapter, kind) = (setup.chapter, schedule.kind());
    let learned = learned.within(schedule.subscription.as_deref());
    let (mut name, mut at) = match asked.filter(|_| schedule.why_missing().is_some()) {
        Some(entry) => as_asked(entry),
        None => (
            name_in_subscription(&schedule) + &chapter.suffix(),
            place(&schedule, asked, Points { setup, learned }),
        ),
    };
    if !chapter.suffix().is_empty() {
        at += &format!(", message {}", chapter.index + 1);
    }
    for later in schedule.injections.iter().skip(1) {
        name += &format!("{THEN}{}", injection_name(later));
        let (step, side) = later.point().unwrap_or(("", Side::Before));
        at += &format!(
            ", then {}{} {} {step}",
            later.fault,
            variant(later, " "),
            side.word()
        );
    }
    Scenario {
        replay: replay_entry(kind, asked, &name),
        schedule,
        asked: asked.cloned(),
        place: 0,
        name,
        at,
    }
}

/// That of a schedule's first fault and its workload.
pub(super) fn bare_name(schedule: &Schedule) -> String {
    let first = schedule.injections.first().map(injection_name);
    first.unwrap_or_default() + &workload_words(schedule.workload).0
}

pub(super) fn name_in_subscription(schedule: &Schedule) -> String {
    let within =
        (schedule.subscription.as_ref()).map(|name| format!("-in-{}", name.to_kebab_case()));
    bare_name(schedule) + &within.unwrap_or_default()
}

/// Whether an entry of `skip` is about a scenario: it names the whole, or one of its faults, or the
/// kind of one.
pub(super) fn is_skipped(entry: &str, scenario: &Scenario) -> bool {
    let mut later = scenario.injections.iter().skip(1);
    entry == scenario.name
        || entry == bare_name(scenario)
        || entry == name_in_subscription(scenario)
        || scenario.kinds().any(|kind| kind.as_str() == entry)
        || later.any(|injection| injection_name(injection) == entry)
}

fn injection_name(injection: &Injection) -> String {
    let point = match &injection.trigger {
        Trigger::Step {
            point: Some(point), ..
        } => format!("-{}", point.as_str().to_kebab_case()),
        Trigger::Step { step, side, .. } => format!("-{}-{step}", side.word()),
        Trigger::Clock { after_ms } => format!("-after-{after_ms}ms"),
        Trigger::Start | Trigger::Missing(_) => String::new(),
    };
    injection.fault.as_str().to_kebab_case() + &variant(injection, "-") + &point
}

fn variant(injection: &Injection, separator: &str) -> String {
    let word = injection.variant.as_ref();
    word.map(|word| format!("{separator}{word}"))
        .unwrap_or_default()
}

/// What a workload adds to a name, and to a point.
pub fn workload_words(workload: Workload) -> (String, String) {
    let (name, words) = match workload {
        Workload::Held => ("-held", ", held long"),
        Workload::Crowd => ("-crowded", ", more in flight"),
        Workload::Burst { settled: true } => ("-after-ack", ""),
        Workload::Batch { member, ordered } => {
            let member = match member {
                Member::First => "first",
                Member::Middle => "middle",
                Member::Last => "last",
            };
            let whole = if ordered { "group" } else { "batch" };
            return (
                format!("-{member}-of-{whole}"),
                format!(", {member} of a {whole}"),
            );
        }
        _ => ("", ""),
    };
    (name.into(), words.into())
}

/// Where the first fault strikes, for people.
fn place(schedule: &Schedule, asked: Option<&Fault>, points: Points) -> String {
    let after = asked.and_then(|entry| entry.after.as_ref());
    let mut words = match (schedule.point(), after) {
        (Some((step, side)), _) => {
            let is_here = |point: &Point| {
                (points.locate(*point)).is_some_and(|at| (&at.0.name[..], at.1) == (step, side))
            };
            let named = NAMED.into_iter().find(is_here);
            named.map_or(format!("{} {step}", side.word()), |point| point.to_string())
        }
        (_, Some(after)) => format!("after {after}"),
        _ if schedule.workload == (Workload::Burst { settled: true }) => {
            Point::AfterAck.to_string()
        }
        _ => "the start".into(),
    };
    words.extend(
        schedule
            .injections
            .first()
            .map(|first| variant(first, ", ")),
    );
    words += &workload_words(schedule.workload).1;
    words.extend((schedule.subscription.as_ref()).map(|name| format!(", in {name}")));
    words
}

/// The name and the point of an entry that has no schedule.
fn as_asked(entry: &Fault) -> (String, String) {
    let kind = entry.kind.as_str().to_kebab_case();
    match (&entry.scenario, entry.at.unwrap_or_default()) {
        (Some(name), _) => (name.clone(), name.clone()),
        (_, Point::EveryStep) if entry.kind.is_story() => (kind, "the start".into()),
        (_, at) => (
            format!("{kind}-{}", at.as_str().to_kebab_case()),
            at.to_string(),
        ),
    }
}

fn replay_entry(kind: FaultKind, asked: Option<&Fault>, name: &str) -> String {
    let entry = asked.cloned().unwrap_or_default();
    let mut fields = vec![format!("kind: {kind}")];
    fields.push(match &entry.after {
        Some(after) => format!("after: {after}"),
        None => format!("scenario: {name}"),
    });
    fields.extend(
        entry
            .duration
            .map(|duration| format!("duration: {duration}")),
    );
    fields.extend(entry.repeat.map(|repeat| format!("repeat: {repeat}")));
    if !entry.toxics.is_empty() {
        fields.extend(serde_json::to_string(&entry.toxics).map(|json| format!("toxics: {json}")));
    }
    format!("{{{}}}", fields.join(", "))
}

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
    let mut later = Vec::new();
    for (at, _) in name.rmatch_indices(THEN) {
        if let Some(injection) = first.get(at + THEN.len()..).and_then(parse) {
            later.insert(0, injection);
            first = &name[..at];
        }
    }
    (first, later)
}

fn parse(text: &str) -> Option<Injection> {
    let trigger = |text: &str| {
        let (word, step) = text.split_once('-')?;
        let mut sides = [Side::Before, Side::During, Side::After].into_iter();
        Some(Trigger::at(step, sides.find(|side| side.word() == word)?))
    };
    let mut kinds = FaultKind::ALL.into_iter().filter(|kind| kind.combines());
    kinds.find_map(|fault| {
        let rest = text
            .strip_prefix(&fault.as_str().to_kebab_case())?
            .strip_prefix('-')?;
        if !matches!(fault, FaultKind::ErrorReply | FaultKind::Revoke) {
            return Some(Injection::new(fault, trigger(rest)?));
        }
        let (variant, rest) = rest.split_once('-')?;
        Some(Injection {
            variant: Some(variant.into()),
            ..Injection::new(fault, trigger(rest)?)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_faults_back_even_where_a_table_is_called_then() {
        let name = "crash-after-insert-if-then-else-then-database-disconnect-before-update-then-x\
                    -then-overlap-during-commit-then-error-reply-504-after-psp-post";
        let (first, later) = split_name(name);
        assert_eq!(first, "crash-after-insert-if-then-else");
        let at = |fault, side, step| Injection::new(fault, Trigger::at(step, side));
        let expected = [
            at(FaultKind::DatabaseDisconnect, Side::Before, "update-then-x"),
            at(FaultKind::Overlap, Side::During, "commit"),
            Injection {
                variant: Some("504".into()),
                ..at(FaultKind::ErrorReply, Side::After, "psp-post")
            },
        ];
        assert_eq!(later, expected);
    }
}
