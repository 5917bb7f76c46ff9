//! How a consumer came to make no progress.

use std::collections::BTreeSet;

use collider_api::{BrokerKind, FaultKind};
use collider_history::{
    Ending, Entry, Event, Observation, ProcessId, Role, Scenario, Signature, Try, events,
};

use crate::evidence::{Evidence, Hit};
use crate::explain::case::{Case, Seen, reaches};
use crate::explain::quote::quote;
use crate::explain::statement::is_duplicate_key;
use crate::proof::Stall;

pub const SUBSCRIBE_AGAIN: &str =
    "Connect and subscribe again after an error, or exit and be restarted";

/// The engine's account of the deadline.
pub fn account<'a>(evidence: &Evidence<'a>) -> &'a str {
    match evidence.ending() {
        Some(Ending::Stuck(how)) => how,
        _ => "it made no progress",
    }
}

pub fn no_timeout(case: &Case) -> Seen {
    matches!(case.evidence.stall()?, Stall::Hung).then_some(())?;
    case.after_fault(
        account(case.evidence),
        "Give every call a timeout below timeouts.scenario, and hand the message back when it runs out",
    )
}

pub fn poison_kept(case: &Case) -> Seen {
    let progress = case.evidence.ledger.progress(case.evidence.unreadable?);
    if progress.settled() || progress.deliveries == 0 {
        return None;
    }
    case.after_fault(
        match progress.deliveries {
            1 => "it was delivered and never settled".to_owned(),
            many => format!("it was delivered {many} times and never set aside"),
        },
        "Dead-letter a message that cannot be read, and go on to the next",
    )
}

pub fn duplicate_key_retried(case: &Case) -> Seen {
    let fix = "A unique violation means that the work is done: acknowledge the message";
    failing(case, true, "a unique violation", fix)
}

pub fn error_loop(case: &Case) -> Seen {
    failing(
        case,
        false,
        "an error",
        "Dead-letter a message that fails every time",
    )
}

fn failing(case: &Case, is_duplicate: bool, what: &str, fix: &'static str) -> Seen {
    let Stall::Loop(Some(error)) = case.evidence.stall()? else {
        return None;
    };
    let (how, statement, code, times) = (
        account(case.evidence),
        quote(&error.request.text),
        error.code,
        error.times,
    );
    (is_duplicate_key(code) == is_duplicate).then_some(())?;
    case.after_fault(
        format!("{how}, with {statement} failing {times} times on {what} (SQLSTATE {code})"),
        fix,
    )
}

/// A process's last requests all met a transaction that had failed, and it ended none.
pub fn no_rollback(case: &Case) -> Seen {
    const ABORTED: &str = "25P02";
    let last = case
        .trips
        .iter()
        .rfind(|one| one.error() == Some(ABORTED))?;
    let own = case
        .trips
        .iter()
        .rev()
        .filter(|one| one.request.process == last.request.process && one.reply.is_some());
    let times = own
        .take_while(|one| one.error() == Some(ABORTED) && one.request.role != Role::Rollback)
        .count();
    (times > 2).then_some(())?;
    case.after_fault(
        format!(
            "{}, with the last {times} statements of replica {} failing in a transaction that had failed before (SQLSTATE {ABORTED})",
            account(case.evidence),
            case.replica(last.request)
        ),
        "Roll back after every error, before the connection is used again",
    )
}

pub fn never_reconnects(case: &Case) -> Seen {
    let all = cut_off(case)?;
    let told = all.iter().map(|(process, scenario)| {
        let replica = case.evidence.replica(*process);
        match scenario.name == case.evidence.scenario.name {
            true => format!("replica {replica} has sent the database nothing since"),
            false => format!("replica {replica} has sent the database nothing since it lost its connection in {}", scenario.name),
        }
    });
    case.after_fault(
        format!(
            "{}: {}",
            account(case.evidence),
            Vec::from_iter(told).join(", and ")
        ),
        "Open a new connection after one breaks, or exit and be restarted",
    )
}

/// Each process that gets the message in a loop, with the scenario that took its database connection, if
/// none of them has sent the database anything since.
pub fn cut_off<'a>(case: &Case<'a>) -> Option<Vec<(ProcessId, &'a Scenario)>> {
    let evidence = case.evidence;
    matches!(evidence.stall()?, Stall::Loop(None)).then_some(())?;
    let mut steps = evidence.learned.steps.iter();
    steps.find(|step| {
        matches!(
            step.signature,
            Signature::Request {
                companion: None,
                ..
            }
        )
    })?;
    let healed = evidence
        .entries
        .iter()
        .rposition(|one| one.event == Event::Healed)?;
    let looping = case.attempts.iter().filter(|one| one.start > healed);
    let so_far = &evidence.history.entries[..evidence.span().end];
    let cut = |process: ProcessId| {
        let asks = |entry: &Entry| matches!(&entry.event, Event::Requested(one) if one.process == process && one.companion.is_none());
        let since = so_far.iter().rposition(asks).unwrap_or(0);
        let (at, _) = Hit::all(so_far)
            .map(|hit| (hit.before.len(), hit))
            .find(|(at, hit)| {
                let is_cut = matches!(
                    hit.fault,
                    FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage
                );
                *at > since && is_cut && reaches(hit, process)
            })?;
        events(&so_far[..at]).rev().find_map(|event| match event {
            Event::ScenarioStarted(scenario) => Some((process, &**scenario)),
            _ => None,
        })
    };
    let processes = BTreeSet::from_iter(looping.map(|one| one.process));
    let all: Option<Vec<_>> = processes.into_iter().map(cut).collect();
    all.filter(|all| !all.is_empty())
}

pub fn never_resubscribes(case: &Case) -> Seen {
    matches!(case.evidence.stall()?, Stall::Unsubscribed).then_some(())?;
    case.after_fault(account(case.evidence), SUBSCRIBE_AGAIN)
}

/// The scenario before this one, if it struck the process that is not subscribed, and this one has neither
/// struck that process nor given it a message. On Kafka any fault can reach every member of the group.
pub fn deaf_since<'a>(evidence: &Evidence<'a>) -> Option<Try<'a>> {
    matches!(evidence.stall()?, Stall::Unsubscribed).then_some(())?;
    let deaf = evidence.events().find_map(|event| match event {
        Event::Observed(Observation::Deadline { unready }) => *unready,
        _ => None,
    })?;
    let is_struck = |entries| Hit::all(entries).any(|hit| reaches(&hit, deaf));
    let has_heard = (evidence.events())
        .any(|event| matches!(event, Event::Delivered { process, .. } if *process == deaf));
    if is_struck(evidence.entries)
        || has_heard
        || evidence.history.setup.broker == BrokerKind::Kafka
    {
        return None;
    }
    let history = evidence.history;
    let earlier = history
        .scenarios()
        .filter(|(_, entries)| history.index_of(entries) < evidence.span().start);
    let before = earlier.max_by_key(|(_, entries)| history.index_of(entries));
    before.filter(|(_, entries)| is_struck(entries))
}

pub fn never_answers(case: &Case) -> Seen {
    matches!(case.evidence.stall()?, Stall::Unanswered).then_some(())?;
    case.after_fault(
        account(case.evidence),
        "Answer every delivery, also after an error: acknowledge it, or hand it back",
    )
}

pub fn never_claims(case: &Case) -> Seen {
    matches!(case.evidence.stall()?, Stall::Unclaimed).then_some(())?;
    case.after_fault(
        account(case.evidence),
        "Redis never delivers a pending entry again by itself: run XAUTOCLAIM between reads",
    )
}
