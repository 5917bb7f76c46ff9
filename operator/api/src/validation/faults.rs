//! `spec.faults`, `spec.skip` and `spec.search`.

use super::Check;
use crate::{ExperimentSpec, Fault, FaultKind, Point, Toxic, limits};

pub(super) fn faults(check: &mut Check, spec: &ExperimentSpec) {
    check.entries("faults", spec.faults.len(), limits::FAULTS);
    let overlaps = spec.faults.iter().any(|one| one.kind == FaultKind::Overlap);
    check.that(
        spec.consumer.replicas > 1 || !overlaps,
        "consumer.replicas",
        "Overlap needs at least two replicas",
    );
    for (i, fault) in spec.faults.iter().enumerate() {
        let field = format!("faults[{i}]");
        let whens = [
            fault.at.is_some(),
            fault.after.is_some(),
            fault.scenario.is_some(),
        ];
        check.that(
            whens.into_iter().filter(|set| *set).count() <= 1,
            &field,
            "set at most one of at, after and scenario",
        );
        check.filled_if_set(format_args!("{field}.scenario"), &fault.scenario);
        check.bytes_if_set(format_args!("{field}.scenario"), &fault.scenario, 253);
        for (name, time) in [("after", &fault.after), ("duration", &fault.duration)] {
            check.that(
                time.as_ref()
                    .is_none_or(|time| time.get() < spec.timeouts.run()),
                format_args!("{field}.{name}"),
                "must be shorter than timeouts.run",
            );
        }
        if let Some(repeat) = fault.repeat {
            check.range(format_args!("{field}.repeat"), repeat, limits::REPEAT);
        }
        check.that(
            spec.broker.kind.server().restarts || !fault.includes(FaultKind::BrokerRestart),
            format_args!("{field}.kind"),
            format_args!(
                "{} is never seen to restart; use Disconnect",
                spec.broker.kind
            ),
        );
        let toxics = &fault.toxics;
        check.entries(format!("{field}.toxics"), toxics.len(), limits::TOXICS);
        for (j, entry) in toxics.iter().enumerate() {
            toxic(check, &format!("{field}.toxics[{j}]"), entry);
        }
        if fault.kind.is_story() || fault.kind == FaultKind::Poison {
            story(check, &field, fault);
        }
    }
}

pub(super) fn skip(check: &mut Check, spec: &ExperimentSpec) {
    check.entries("skip", spec.skip.len(), limits::LIST);
    let is_plain = |c: char| c.is_lowercase() || c.is_numeric() || c == '-';
    for (i, entry) in spec.skip.iter().enumerate() {
        let is_kind = FaultKind::ALL.iter().any(|kind| kind.as_str() == entry);
        let is_name = (1..=253).contains(&entry.len()) && entry.chars().all(is_plain);
        check.that(
            is_kind || is_name,
            format_args!("skip[{i}]"),
            format_args!(
                "must be a scenario's name, such as overlap-during-commit, or one of {}",
                FaultKind::ALL.map(FaultKind::as_str).join(", ")
            ),
        );
    }
}

pub(super) fn search(check: &mut Check, spec: &ExperimentSpec) {
    let Some(search) = &spec.search else { return };
    check.range("search.faults", search.faults(), limits::SEARCH_FAULTS);
    check.that(
        search.budget.is_none() || search.budget() < spec.timeouts.run(),
        "search.budget",
        "must be shorter than timeouts.run; raise that too",
    );
}

/// Its messages are all that such a kind consists of. Only a race has a point.
fn story(check: &mut Check, field: &str, fault: &Fault) {
    let has_point = fault.at.is_some_and(|at| at != Point::EveryStep);
    for (name, is_set) in [
        ("at", has_point && fault.kind != FaultKind::Race),
        ("after", fault.after.is_some()),
        ("duration", fault.duration.is_some()),
        ("repeat", fault.repeat.is_some()),
        ("toxics", !fault.toxics.is_empty()),
    ] {
        check.that(
            !is_set,
            format_args!("{field}.{name}"),
            format_args!("does not apply to {}; leave it out", fault.kind),
        );
    }
}

fn toxic(check: &mut Check, field: &str, toxic: &Toxic) {
    check.that(
        (0.0..=1.0).contains(&toxic.toxicity),
        format_args!("{field}.toxicity"),
        "must be between 0 and 1",
    );
    let known = toxic.r#type.attributes();
    for (name, value) in &toxic.attributes {
        let field = format!("{field}.attributes.{name}");
        check.that(
            known.contains(&name.as_str()),
            &field,
            format_args!("{} takes only {}", toxic.r#type, known.join(", ")),
        );
        check.that(*value >= 0, &field, "must not be negative");
    }
}
