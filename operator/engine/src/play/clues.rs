//! What the relay and the logs can add when a consumer does not get going.

use collider_api::Reason;
use collider_history::{Event, Finding, History};
use collider_wire::ProcessId;

use super::supervisor::Supervisor;
use crate::broker::Unready;
use crate::link::Link;
use crate::relay::State;

/// Adds what a server or the consumer has said of the cause. Quotes come last in the message.
pub async fn add_clues(supervisor: &Supervisor<'_>, finding: &mut Finding) {
    let (relay, replicas) = (&supervisor.relay, &supervisor.replicas);
    let handler = relay.read(|state| last_delivery(state.journal.history()));
    let handler = handler.map(|(_, process)| process);
    let starting = replicas.live().find(|process| !process.was_ready);
    let (from_servers, from_log) = match finding.reason.parse() {
        Ok(Reason::ConsumerExited) => (relay.read(refusals), replicas.quote_end(None).await),
        Ok(Reason::ConsumerNotReady) => (
            relay.read(refusals),
            replicas.quote_errors(starting.map(|one| one.id)).await,
        ),
        Ok(Reason::NotSettled) => (relay.read(mishaps), replicas.quote_end(handler).await),
        Ok(Reason::NoEffect) => (relay.read(mishaps), replicas.quote_errors(handler).await),
        _ => return,
    };
    finding.message.extend([from_servers, from_log]);
}

/// How far the consumer has come on its way to being ready, as a clause.
pub fn start_up(supervisor: &Supervisor<'_>, Unready { process, why, .. }: &Unready) -> String {
    let replicas = &supervisor.replicas;
    let processes = process.map_or_else(|| replicas.ids(), |id| vec![id]);
    let links = supervisor.relay.read(|state| state.dialled(&processes));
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
pub fn refusals(state: &State) -> String {
    let all = state.refusals().into_iter();
    all.map(|refusal| format!("; {refusal}")).collect()
}

/// The same, and the last request that failed.
fn mishaps(state: &State) -> String {
    let failure = state.last_failure().map(|failure| {
        let (text, code) = (&failure.text, &failure.code);
        match &failure.explanation {
            Some(why) => format!("; `{text}` failed with SQLSTATE {code} ({why})"),
            None => format!("; `{text}` failed with {code}"),
        }
    });
    refusals(state) + &failure.unwrap_or_default()
}

/// Where the latest delivery is in the history, and who got it.
fn last_delivery(history: &History) -> Option<(usize, ProcessId)> {
    let mut entries = history.entries.iter().enumerate().rev();
    entries.find_map(|(at, entry)| match entry.event {
        Event::Delivered { process, .. } => Some((at, ProcessId(process))),
        _ => None,
    })
}

/// Where the consumer stopped with the latest delivery, as a clause.
pub fn last_step(history: &History) -> String {
    const ELSEWHERE: &str =
        "if it waits for a service that the sandbox lacks, list that in stubs or companions";
    let Some((at, ProcessId(holder))) = last_delivery(history) else {
        return ELSEWHERE.to_owned();
    };
    let since = || history.entries[at..].iter().map(|entry| &entry.event);
    let is_answered = |asked| {
        since().any(|event| matches!(event, Event::Replied { request, .. } if *request == asked))
    };
    let step = since().rev().find_map(|event| match event {
        Event::Requested(asked) if asked.process == holder => {
            let text = &asked.text;
            Some(match is_answered(asked.request) {
                true => format!("its last step was `{text}`, which was answered; {ELSEWHERE}"),
                false => format!("its last step, `{text}`, has had no answer"),
            })
        }
        Event::Republished { process, route, .. } if *process == holder => Some(format!(
            "its last step was a publish to {route}; {ELSEWHERE}"
        )),
        _ => None,
    });
    step.unwrap_or_else(|| format!("it took no step after the delivery; {ELSEWHERE}"))
}
