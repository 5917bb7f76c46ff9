//! The one repeat that no consumer can avoid: mail has no key, and no transaction covers it.

use std::ops::Range;

use collider_api::FaultKind;
use collider_history::{ACK, Answer, Change, Collection, Event, MessageId, ProcessId, events};

use super::diff::Difference;
use crate::evidence::Evidence;

/// Whether a mail went out again because its attempt was cut short while the one before was in
/// flight: that was the attempt's last mail, and nothing had been committed since.
pub fn was_in_flight(evidence: &Evidence, difference: &Difference) -> bool {
    let Some(item) = difference
        .item
        .filter(|item| matches!(item.collection, Collection::Mail { .. }))
    else {
        return false;
    };
    let times = || difference.alike.iter().map(|one| one.at);
    // The copy that fits best is taken for the one that is due, and need not be the first.
    let (first, second) = match times().filter(|at| *at < item.at).max() {
        Some(earlier) => (earlier, item.at),
        None => (
            item.at,
            times().filter(|at| *at > item.at).min().unwrap_or(item.at),
        ),
    };
    let entries = &evidence.history.entries;
    let (Event::Sent(mail), Event::Sent(repeat)) = (&entries[first].event, &entries[second].event)
    else {
        return false;
    };
    let (sender, message) = (mail.process, item.message);
    let Range { start, end } = evidence.span();
    let after = || events(entries.get(second..end).unwrap_or_default());
    let is_recorded = after().any(|event| commits_for(event, message, item.is_named));
    for event in events(entries.get(first + 1..second).unwrap_or_default()) {
        match event {
            _ if commits_for(event, message, item.is_named) => return false,
            Event::Sent(other)
                if other.process == sender
                    && other.change.collection == mail.change.collection
                    && other.change.messages == mail.change.messages =>
            {
                return false;
            }
            Event::Answered {
                process,
                answer,
                message: about,
                ..
            } if (*process, *about) == (sender, message) => match answer {
                Answer::Ack if !is_recorded => return false,
                Answer::Refuse(_) => return true,
                _ => {}
            },
            Event::Delivered { message: again, .. } if *again == message && !is_recorded => break,
            _ if cuts_short(event, sender) => return true,
            _ => {}
        }
    }
    // A process that has lost the broker, or is stopping, may drop its work. One that goes on to
    // commit has run to its end.
    let unsettles = |event: &Event| match *event {
        Event::Injected {
            fault: FaultKind::Disconnect | FaultKind::Terminate | FaultKind::Revoke,
            process,
        } => process == sender,
        Event::Injected { fault, .. } => fault == FaultKind::BrokerRestart,
        _ => false,
    };
    let is_next =
        |event: &&Event| matches!(event, Event::Delivered { process, .. } if *process == sender);
    let commits = |event: &Event| match event {
        Event::Requested(one) => {
            one.process == sender && one.companion.is_none() && one.role.commits()
        }
        _ => false,
    };
    let goes_on = repeat.process != sender && after().take_while(|one| !is_next(one)).any(commits);
    events(entries.get(start..second).unwrap_or_default()).any(unsettles) && !goes_on
}

fn commits_for(event: &Event, message: MessageId, is_named: bool) -> bool {
    let is_own = |change: &Change| !is_named || change.messages.contains(&message);
    matches!(event, Event::Committed { changes } if changes.iter().any(is_own))
}

fn cuts_short(event: &Event, sender: ProcessId) -> bool {
    match event {
        Event::ProcessEnded { process, .. }
        | Event::Injected {
            process,
            fault: FaultKind::DatabaseDisconnect | FaultKind::ErrorReply | FaultKind::KillChild,
        } => *process == sender,
        Event::Dropped { process, step, .. } => *process == sender && step != ACK,
        Event::Injected { fault, .. } => *fault == FaultKind::DatabaseOutage,
        _ => false,
    }
}
