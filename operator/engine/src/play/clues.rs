//! What the relay and the logs can add when a consumer does not get going.

use std::time::Duration;

use collider_api::Reason;
use collider_history::{Event, Finding, History, Role};
use collider_wire::ProcessId;

use super::remedies;
use super::supervisor::Supervisor;
use crate::broker::Unready;
use crate::link::Link;
use crate::relay::Relay;
use crate::waits::LULL;

/// What to do about a consumer that sits on a message.
pub const SHORTEN: &str = "if it collects messages into batches, shorten its window for the test";

/// Adds what a server or the consumer has said of the cause, and what to do about that. Quotes come
/// last in the message.
pub async fn add_clues(supervisor: &Supervisor<'_>, finding: &mut Finding) {
    let Ok(reason) = finding.reason.parse() else {
        return;
    };
    let (from_servers, remedy, from_log) = gather(supervisor, reason).await;
    let remedy = remedy.map(|remedy| format!("; {remedy}"));
    (finding.message).extend([from_servers, remedy.unwrap_or_default(), from_log]);
}

/// What the servers have said, the remedy for a cause that is shown, and what the log says.
async fn gather(
    supervisor: &Supervisor<'_>,
    reason: Reason,
) -> (String, Option<&'static str>, String) {
    let (relay, replicas) = (&supervisor.relay, &supervisor.replicas);
    let handler = handler(supervisor);
    let starting = replicas.live().find(|process| !process.was_ready);
    let (from_servers, from_log) = match reason {
        Reason::ConsumerExited => (refusals(relay), replicas.quote_end(None).await),
        Reason::ConsumerNotReady => (
            refusals(relay),
            replicas.quote_errors(starting.map(|one| one.id)).await,
        ),
        Reason::NotDelivered => (
            refusals(relay),
            replicas.quote_errors(replicas.ids().first().copied()).await,
        ),
        // Its answer to a webhook is the only word that the broker's link has of it.
        Reason::NotSettled if supervisor.broker.pushes() => (
            refusals(relay) + &mishaps(relay),
            replicas.quote_end(handler).await,
        ),
        Reason::NotSettled => (mishaps(relay), replicas.quote_end(handler).await),
        Reason::NoEffect => (mishaps(relay), replicas.quote_errors(handler).await),
        Reason::DeadlineExceeded => {
            return (
                supervisor.relay.ask(|_, history| lull(history)),
                None,
                String::new(),
            );
        }
        _ => return Default::default(),
    };
    let remedy = match has_changed_its_schema(relay) {
        true => None,
        false => (relay.last_failure())
            .and_then(|failure| remedies::for_statement(&failure.code))
            .or(remedies::for_log(&from_log, &replicas.logs().await)),
    };
    (from_servers, remedy, from_log)
}

/// What to check, as a clause to append, if nothing shows the cause of a finding with this `reason`.
pub async fn guess(supervisor: &Supervisor<'_>, reason: Reason, usual: &str) -> String {
    let (_, remedy, _) = gather(supervisor, reason).await;
    let processes = [
        supervisor.replicas.ids(),
        Vec::from_iter(handler(supervisor)),
    ]
    .concat();
    let links = supervisor.relay.dialled(&processes);
    match remedy {
        Some(_) => String::new(),
        None if links.contains(&(Link::Database, false)) => format!(
            "; it has not dialled the database: if it uses one, give it $(DATABASE_URL) in the \
             form that it expects, and see that no file such as .env overrides that; or else {usual}"
        ),
        None => format!("; {usual}"),
    }
}

/// Whether the consumer has taken no step, and neither a server nor its log tells of an error.
pub async fn is_silent(supervisor: &Supervisor<'_>) -> bool {
    let (from_servers, _, from_log) = gather(supervisor, Reason::NoEffect).await;
    let is_step = |event: &Event| matches!(event, Event::Requested(_));
    from_servers.is_empty()
        && from_log.is_empty()
        && !supervisor
            .relay
            .ask(|_, history| history.events().any(is_step))
}

fn handler(supervisor: &Supervisor<'_>) -> Option<ProcessId> {
    let last = supervisor.relay.ask(|_, history| last_delivery(history));
    last.map(|(_, process)| process)
}

fn is_failure(event: &Event) -> bool {
    matches!(event, Event::Replied { error: Some(_), .. })
}

/// Whether it has made what was missing, after the last request that failed.
fn has_changed_its_schema(relay: &Relay) -> bool {
    let changes = |label: &str| label.starts_with("create") || label.starts_with("alter");
    relay.last_failure().is_some()
        && relay.ask(|_, history| {
            let mut since = history
                .events()
                .rev()
                .take_while(|event| !is_failure(event));
            since.any(|event| matches!(event, Event::Requested(asked) if changes(&asked.label)))
        })
}

/// How long the consumer left its first message alone, as a clause to append, if that was long.
fn lull(history: &History) -> String {
    let mut entries = history.entries.iter();
    let delivery = entries.find(|entry| matches!(entry.event, Event::Delivered { .. }));
    let step = entries.find(|entry| {
        matches!(
            entry.event,
            Event::Requested(_) | Event::Republished { .. } | Event::Sent(_)
        )
    });
    let lull = delivery
        .zip(step)
        .map(|(from, to)| Duration::from_micros(to.at_us.saturating_sub(from.at_us)));
    match lull.filter(|lull| *lull >= LULL) {
        Some(lull) => format!(
            "; the consumer took its first step {lull:.0?} after its first delivery: {SHORTEN}"
        ),
        None => String::new(),
    }
}

/// How far the consumer has come on its way to being ready, as a clause.
pub fn start_up(supervisor: &Supervisor<'_>, Unready { process, why, .. }: &Unready) -> String {
    let replicas = &supervisor.replicas;
    let processes = process.map_or_else(|| replicas.ids(), |id| vec![id]);
    let mut links = supervisor.relay.dialled(&processes);
    links.retain(|(link, _)| *link != Link::Broker || !supervisor.broker.pushes());
    let named = |wanted: bool| {
        let chosen = links.iter().filter(|(_, dialled)| *dialled == wanted);
        let names = chosen.map(|(link, _)| match link {
            Link::Broker if !wanted => "the broker at $(BROKER_URL)".to_owned(),
            Link::Database if !wanted => "the database at $(DATABASE_URL)".to_owned(),
            Link::Companion { name, port } => format!("{name}:{port}"),
            _ => link.to_string(),
        });
        names.collect::<Vec<_>>()
    };
    let dials = match (named(true).join(" and "), named(false).join(" or ")) {
        (done, left) if done.is_empty() => format!("has not dialled {left}"),
        (done, left) if left.is_empty() => format!("has dialled {done}"),
        (done, left) => format!("has dialled {done}, but not {left}"),
    };
    // The broker's advice is about where to subscribe, which is no help before it is reached.
    if process.is_none() && links.contains(&(Link::Broker, false)) {
        return format!("it {dials}, and so has not subscribed");
    }
    let replica = process.and_then(|id| replicas.number(id));
    let subject = replica.map(|number| format!("replica {number} "));
    format!("it {dials}; {}{why}", subject.unwrap_or_default())
}

/// Why the servers have turned the consumer away, as clauses to append.
pub fn refusals(relay: &Relay) -> String {
    let all = relay.refusals().into_iter();
    all.map(|refusal| format!("; {refusal}")).collect()
}

/// The same, and the last request that failed.
fn mishaps(relay: &Relay) -> String {
    let failure = relay.last_failure().map(|failure| {
        let (text, code) = (&failure.text, &failure.code);
        match &failure.explanation {
            Some(why) => format!("; `{text}` failed with SQLSTATE {code} ({why})"),
            None => format!("; `{text}` failed with {code}"),
        }
    });
    refusals(relay) + &failure.unwrap_or_default()
}

/// Where the latest delivery is in the history, and who got it.
fn last_delivery(history: &History) -> Option<(usize, ProcessId)> {
    let mut entries = history.entries.iter().enumerate().rev();
    entries.find_map(|(at, entry)| match entry.event {
        Event::Delivered { process, .. } => Some((at, ProcessId(process))),
        _ => None,
    })
}

/// Where the consumer stopped with the latest delivery and what to check, as clauses to append.
pub async fn last_step(supervisor: &Supervisor<'_>) -> String {
    const ELSEWHERE: &str =
        "if it waits for a service that the sandbox lacks, list that in stubs or companions";
    let (step, may_wait) = supervisor.relay.ask(|_, history| stop(history));
    let advice = match may_wait {
        true => {
            let usual = format!("{ELSEWHERE}; {SHORTEN}, or raise timeouts.scenario");
            guess(supervisor, Reason::NotSettled, &usual).await
        }
        false => String::new(),
    };
    format!("; {step}{advice}")
}

/// The last step after the latest delivery, and whether it leaves open what the consumer waits for.
fn stop(history: &History) -> (String, bool) {
    let step = last_delivery(history).and_then(|(at, ProcessId(holder))| {
        let since = || history.entries[at..].iter().map(|entry| &entry.event);
        let has_failed = |asked| {
            since().find_map(|event| match event {
                Event::Replied { request, error, .. } if *request == asked => Some(error.is_some()),
                _ => None,
            })
        };
        since().rev().find_map(|event| match event {
            Event::Requested(asked) if asked.process == holder => {
                let text = &asked.text;
                Some(match has_failed(asked.request) {
                    Some(true) => ("its last step failed".into(), false),
                    Some(false) if asked.role == Role::Rollback && since().any(is_failure) => {
                        ("it rolled back after a failure".into(), false)
                    }
                    Some(false) => (
                        format!("its last step was `{text}`, which was answered"),
                        true,
                    ),
                    None => (format!("its last step, `{text}`, has had no answer"), false),
                })
            }
            Event::Republished { process, route, .. } if *process == holder => {
                Some((format!("its last step was a publish to {route}"), true))
            }
            _ => None,
        })
    });
    step.unwrap_or_else(|| ("it took no step after the delivery".into(), true))
}
