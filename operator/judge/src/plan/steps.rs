//! Reads a consumer's steps from the fault-free part of a history.

use std::collections::{BTreeMap, BTreeSet};

use collider_api::Reason;

use collider_history::{
    ACK, Answer, Entry, Event, Finding, Learned, Observation, Occurrences, PeerError, Request,
    RequestId, Signature, Step, events,
};

use super::loops::middle_turns;

/// The most steps that are followed for one message. Beyond that, the middle turns of its loops are no steps.
pub const MAX_STEPS: usize = 100;
/// The most turns that a loop may have.
pub const MAX_TURNS: usize = 10_000;

/// One step as one message showed it.
struct Sighting<'a> {
    signature: Signature,
    occurrence: u32,
    label: &'a str,
    request: Option<RequestId>,
    errors: &'a [PeerError],
    after_ack: bool,
    /// From the delivery until it was over.
    done_us: u64,
}

/// The steps common to all fault-free messages in `entries`, less what the idle consumer does.
/// `entries` holds those messages one after the other, with a spell of [`Event::Idle`] among them.
///
/// A message that follows the spell keeps a warm-up from passing for a step, such as a pool that
/// sets up a connection during each of the first messages. Either the warm-up is over by then, or
/// the idle consumer was seen at it too.
pub fn learn(entries: &[Entry]) -> Result<Learned, Finding> {
    let is_publish = |entry: &Entry| matches!(entry.event, Event::Published { .. });
    let idle = entries.iter().rposition(|e| e.event == Event::Idle);
    let (before, rest) = entries.split_at(idle.unwrap_or(entries.len()));
    let (idle, after) = rest.split_at(rest.iter().position(is_publish).unwrap_or(rest.len()));
    let busy = || before.iter().chain(after);
    if busy().any(|entry| entry.event == Event::RequestsOmitted) {
        return Err(too_many_steps());
    }
    let background: BTreeSet<_> = requests(idle)
        .map(|request| Signature::of(request))
        .collect();
    let stored: BTreeSet<_> = busy()
        .filter_map(|entry| match entry.event {
            Event::Stored { request } => Some(request),
            _ => None,
        })
        .collect();
    let of_children: BTreeSet<_> = busy()
        .filter_map(|entry| match entry.event {
            Event::Observed(Observation::ByChild { request }) => Some(request),
            _ => None,
        })
        .collect();
    let windows: Vec<_> = (before.split(is_publish).chain(after.split(is_publish)))
        .filter_map(|window| sightings(window, &background))
        .collect();

    let mut learned = Learned::default();
    let by_turn = Vec::from_iter(windows.iter().map(|window| {
        BTreeMap::from_iter(
            window
                .iter()
                .map(|one| ((&one.signature, one.occurrence), one)),
        )
    }));
    let (mut names, mut numbers) = (BTreeSet::new(), BTreeMap::new());
    for sighting in windows.last().into_iter().flatten() {
        let turn = (&sighting.signature, sighting.occurrence);
        let all = Vec::from_iter(by_turn.iter().filter_map(|window| window.get(&turn)));
        let after_ack = all.iter().any(|seen| seen.after_ack);
        if all.len() < windows.len() {
            continue;
        }
        let slowest_us = all.iter().map(|seen| seen.done_us).max();
        let slowest_ms = slowest_us.unwrap_or(0).div_ceil(1000);
        let mut requests = all.iter().filter_map(|seen| seen.request);
        match &sighting.signature {
            Signature::Ack => learned.ack_ms = learned.ack_ms.max(slowest_ms),
            _ => learned.work_ms = learned.work_ms.max(slowest_ms),
        }
        let number = numbers.entry(sighting.label).or_insert(1);
        let name = free_name(sighting.label, number, |name| names.contains(name));
        names.insert(name.clone());
        learned.steps.push(Step {
            name,
            signature: sighting.signature.clone(),
            occurrence: sighting.occurrence,
            by_child: requests.clone().any(|id| of_children.contains(&id)),
            stores: requests.any(|id| stored.contains(&id)),
            after_ack,
            errors: (sighting.errors.iter())
                .filter(|error| all.iter().all(|seen| seen.errors.contains(error)))
                .cloned()
                .collect(),
        });
    }
    let is_endless = (learned.steps.iter()).any(|step| step.occurrence as usize > MAX_TURNS);
    if learned.steps.len() > MAX_STEPS {
        let middle =
            BTreeSet::from_iter(middle_turns(&learned.steps).into_iter().map(String::from));
        learned.steps.retain(|step| !middle.contains(&step.name));
    }
    if is_endless || learned.steps.len() > MAX_STEPS {
        return Err(too_many_steps());
    }
    put_ack_before_what_may_follow_it(&mut learned.steps);
    let seen = windows.iter().flatten();
    let routes = seen.filter_map(|seen| match &seen.signature {
        Signature::Publish { route } => Some(route.clone()),
        _ => None,
    });
    learned.routes = routes.collect::<BTreeSet<_>>().into_iter().collect();
    learned.background = background.into_iter().collect();
    Ok(learned)
}

/// An ack gets no reply, so it races with the consumer's next request, on another socket. Whichever
/// arrived first for the latest message, the order of the steps must be the same in every run.
fn put_ack_before_what_may_follow_it(steps: &mut [Step]) {
    let ack = steps.iter().position(|s| s.signature == Signature::Ack);
    let first_after = steps.iter().position(|step| step.after_ack);
    if let (Some(ack), Some(first_after)) = (ack, first_after)
        && first_after < ack
    {
        steps[first_after..=ack].rotate_right(1);
    }
}

/// `base`, or the first of `base-2`, `base-3`… that is free.
pub(crate) fn unique_name(base: &str, taken: impl Fn(&str) -> bool) -> String {
    free_name(base, &mut 1, taken)
}

/// The same, going on from `number`.
fn free_name(base: &str, number: &mut u32, taken: impl Fn(&str) -> bool) -> String {
    loop {
        let name = match *number {
            1 => base.to_owned(),
            number => format!("{base}-{number}"),
        };
        if !taken(&name) {
            return name;
        }
        *number += 1;
    }
}

fn too_many_steps() -> Finding {
    Finding::new(
        Reason::TooManySteps,
        format!(
            "one message takes the consumer more than {MAX_STEPS} different round trips, or a loop of \
             more than {MAX_TURNS} turns, which is the most that Collider follows; use a smaller message.body"
        ),
    )
}

fn requests(entries: &[Entry]) -> impl Iterator<Item = &Request> {
    entries.iter().filter_map(|entry| match &entry.event {
        Event::Requested(request) => Some(request),
        _ => None,
    })
}

/// What followed the first delivery in a window, or `None` if there was none.
fn sightings<'a>(
    window: &'a [Entry],
    background: &BTreeSet<Signature>,
) -> Option<Vec<Sighting<'a>>> {
    let (start, mut acked) = events(window)
        .enumerate()
        .find_map(|(at, event)| match event {
            Event::Delivered { needs_ack, .. } => Some((at, !needs_ack)),
            _ => None,
        })?;
    let delivered = &window[start];
    let mut occurrences = Occurrences::default();
    let mut seen: Vec<Sighting> = Vec::new();
    for entry in &window[start..] {
        let done_us = entry.at_us.saturating_sub(delivered.at_us);
        let (signature, label, request, errors) = match &entry.event {
            Event::Requested(one) => (
                Signature::of(one),
                one.label.as_str(),
                Some(one.request),
                &one.errors[..],
            ),
            Event::Republished { route, errors, .. } => {
                let route = route.to_string();
                (Signature::Publish { route }, "publish", None, &errors[..])
            }
            Event::Answered { answer, .. } if *answer == Answer::Ack => {
                (Signature::Ack, ACK, None, &[][..])
            }
            Event::Replied { request, .. } => {
                if let Some(asked) = seen.iter_mut().rfind(|s| s.request == Some(*request)) {
                    asked.done_us = done_us;
                    asked.after_ack = acked;
                }
                continue;
            }
            _ => continue,
        };
        if !background.contains(&signature) {
            let is_ack = signature == Signature::Ack;
            let occurrence = occurrences.next(&signature);
            let after_ack = acked && !is_ack;
            seen.push(Sighting {
                signature,
                occurrence,
                label,
                request,
                errors,
                after_ack,
                done_us,
            });
            acked |= is_ack;
        }
    }
    Some(seen)
}
