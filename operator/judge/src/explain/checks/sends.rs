//! How a call, a mail or a publish came to go out again, or too soon.

use collider_api::BrokerKind;
use std::collections::BTreeSet;

use collider_api::FaultKind;
use collider_history::{Collection, Event, Observation, Signature, events};

use super::repeats::MARK_EACH_MAIL;
use crate::evidence::Hit;
use crate::explain::case::{Case, Seen};
use crate::explain::quote::quote;
use crate::explain::statement::{has, locks, written};

/// How many fields are named as possible keys.
const CANDIDATES: usize = 4;

/// The message was delivered once and nothing failed. Two processes sent for it, neither had written
/// its polled table by then, and the poll neither locks nor writes.
pub fn unclaimed_row(case: &Case) -> Seen {
    // A mail that a fault has cut short is allowed, so one that is not has nothing to do with the fault.
    let is_mail = (case.difference).is_some_and(|one| {
        matches!(one.collection, Collection::Mail { .. }) && one.guarantee.is_none()
    });
    let table = case
        .polled_table()
        .filter(|_| is_mail || is_undisturbed(case))?;
    let polls = case.learned.background.iter().filter_map(|one| match one {
        Signature::Request { text, .. } => has(text, table).then_some(text),
        _ => None,
    });
    let polls = Vec::from_iter(polls);
    let claims = |text: &str| {
        locks(text) || (written(text).iter().any(|one| one == table) && has(text, "update"))
    };
    let senders = case.changes().filter_map(|(at, event, _)| {
        let Event::Sent(sent) = event else {
            return None;
        };
        let mut own = case
            .trips
            .iter()
            .filter(|one| one.request.process == sent.process && one.at < at);
        (!own.any(|one| claims(&one.request.text)))
            .then(|| case.evidence.replica(sent.process).to_string())
    });
    let replicas = Vec::from_iter(BTreeSet::from_iter(senders));
    if replicas.len() < 2 || polls.iter().any(|text| claims(text)) {
        return None;
    }
    case.after_fault(
        format!(
            "replicas {} each sent it; they poll with {}, which locks no row",
            replicas.join(" and "),
            quote(polls.first()?)
        ),
        "Read the row FOR UPDATE SKIP LOCKED, and keep that transaction open until the row is \
         sent and marked",
    )
}

/// Whether the message came once, and was only kept waiting.
fn is_undisturbed(case: &Case) -> bool {
    let only_waits = |(_, hit): &(usize, Hit)| {
        hit.fault.is_story() || matches!(hit.fault, FaultKind::Delay | FaultKind::Overlap)
    };
    case.own_attempts().len() == 1 && case.hits().iter().all(only_waits)
}

pub fn repeated_mail(case: &Case) -> Seen {
    let difference = case
        .difference
        .filter(|one| matches!(one.collection, Collection::Mail { .. }))?;
    match difference.guarantee {
 _ if is_undisturbed(case) => None,
        Some(_) => case.after_fault(
            "the mail was sent again",
            "Mail has no key, so it can only be `guarantee: AtLeastOnce`, or marked as sent before it goes out",
        ),
        None => case.after_fault(
            "a mail was sent again that was not in flight when an attempt was cut short",
            match case.polled_table() {
                Some(_) => "Give each mail a row of its own under a unique key, and mark each row as soon as its mail is sent",
                None => MARK_EACH_MAIL,
            },
        ),
    }
}

/// The one copy of the message came again after a transaction with its publish had been committed.
pub fn offset_outside_transaction(case: &Case) -> Seen {
    let (BrokerKind::Kafka, (sent, Event::Sent(first), _)) =
        (case.evidence.history.setup.broker, case.changes().next()?)
    else {
        return None;
    };
    let commit = Event::Observed(Observation::TransactionCommitted {
        process: first.process,
    });
    let mut later = case.evidence.events().enumerate().skip(sent);
    let (committed, _) = later
        .find(|(_, event)| !matches!(event, Event::Sent(_)))
        .filter(|(_, event)| **event == commit)?;
    case.own_attempts()
        .iter()
        .find(|one| one.start > committed && !case.is_copied())?;
    case.after_fault(
        "the message came again although the transaction with that publish had been committed",
        "Send the offset in that transaction, with sendOffsetsToTransaction, and commit it nowhere else",
    )
}

pub fn new_key(case: &Case) -> Seen {
    case.difference?.repeat.as_ref().filter(|one| one.has_key)?;
    repeated(case, "with a new id", "with a new key")
}

pub fn no_key(case: &Case) -> Seen {
    case.difference?
        .repeat
        .as_ref()
        .filter(|one| !one.has_key)?;
    repeated(case, "with other bytes and no id", "with no key")
}

fn repeated(case: &Case, published: &str, called: &str) -> Seen {
    let difference = case.difference?;
    let (mut how, fix) = match difference.collection {
        Collection::Publish { .. } => (
            format!("it was published again {published}"),
            "Give it a message id that is made from the incoming message's id",
        ),
        Collection::Call { .. } => (
            match case.own_attempts().len() {
                1 => format!("the call was made again {called}, although the first had arrived"),
                _ => format!("the call was made again {called}"),
            },
            "Send an idempotency key that is made from the message's id",
        ),
        _ => return None,
    };
    let candidates = difference.repeat.iter().flat_map(|one| &one.candidates);
    let same = Vec::from_iter(candidates.take(CANDIDATES).map(String::as_str)).join(", ");
    if !same.is_empty() {
        how += &format!(
            " (the same in both: {same}; if the far side recognizes a repeat by one of these, name it in `key`)"
        );
    }
    case.after_fault(how, fix)
}

/// The victim had published, its commit was slow, and what it had published was delivered meanwhile.
pub fn sent_before_commit(case: &Case) -> Seen {
    let (_, hit) = case
        .hits()
        .into_iter()
        .find(|(_, hit)| hit.fault == FaultKind::Delay)?;
    let step = case.evidence.learned.step(hit.step()?)?;
    let is_commit = matches!(step.signature, Signature::Request { companion: None, role, .. } if role.commits());
    let has_committed = case.trips.iter().any(|trip| {
        trip.signature == step.signature
            && trip.reply.is_some_and(|reply| reply.at < hit.before.len())
    });
    let (at, message, route) =
        events(hit.before)
            .enumerate()
            .find_map(|(at, event)| match event {
                Event::Republished {
                    message,
                    process,
                    route,
                    ..
                } if *process == hit.victim => Some((at, *message, route)),
                _ => None,
            })?;
    let released = hit.before.len() + hit.held().len();
    let mut meanwhile = case.evidence.events().take(released + 1).skip(at);
    let was_read = meanwhile
        .any(|event| matches!(event, Event::Delivered { message: one, .. } if *one == message));
    if !is_commit || has_committed || !was_read {
        return None;
    }
    case.after_fault(
        format!("what it had published to {route} was delivered before that commit could be seen"),
        "Publish only after the commit, from a row in an outbox that the same transaction writes",
    )
}
