//! A consumer that gets each message through several subscriptions.
//!
//! The relay lets them have a fault-free message in turn, so what follows a delivery is the work
//! of its subscription. Each then has its own steps and its own scenarios.

use std::collections::BTreeSet;

use collider_history::{Entry, Event, Finding, Learned, Signature, Step, Subscription, events};

use crate::effects::Writes;
use crate::evidence::{deliveries, routes};
use crate::plan::steps::{learn, unique_name};

/// All that the fault-free `entries` teach: the steps, what the changes show of each, and the subscriptions.
pub fn learn_all(entries: &[Entry], writes: Writes, traceable: bool) -> Result<Learned, Finding> {
    let mut learned = learn(entries)?;
    for step in &learned.steps {
        if let Some(tables) = (writes.commits).get(&(step.signature.clone(), step.occurrence)) {
            learned.commits.insert(step.name.clone(), tables.clone());
        }
    }
    (learned.unheld, learned.traceable) = (writes.unheld, traceable);
    learn_subscriptions(entries, &mut learned)?;
    Ok(learned)
}

/// Gives `all`, which was learned from `entries`, the steps of each subscription that they show.
fn learn_subscriptions(entries: &[Entry], all: &mut Learned) -> Result<(), Finding> {
    let names: BTreeSet<_> = routes(entries).map(|(_, name)| name).collect();
    let mut parts = Vec::new();
    for name in names {
        let own = share(entries, name);
        parts.push((name, learn(&own)?.steps, own));
    }
    // Turns end early for a handler that waits on the broker, so a step may have changed hands.
    for step in all.steps.iter().filter(|s| s.signature != Signature::Ack) {
        let is_alike = |other: &&Step| other.signature == step.signature;
        let alike = |steps: &[Step]| steps.iter().filter(is_alike).count();
        let is_placed = parts.iter().map(|part| alike(&part.1)).sum::<usize>() >= alike(&all.steps);
        let mut takers = parts.iter_mut().filter(|part| shows(&part.2, step));
        if let Some((_, steps, _)) = takers.next().filter(|_| !is_placed) {
            let stray = Step {
                name: unique_name(&step.name, |name| steps.iter().any(|s| s.name == name)),
                occurrence: alike(steps) as u32 + 1,
                ..step.clone()
            };
            let ack = steps.iter().position(|s| s.signature == Signature::Ack);
            steps.insert(ack.unwrap_or(steps.len()), stray);
        }
    }
    let subscriptions = parts.into_iter().map(|(name, steps, _)| Subscription {
        name: name.to_owned(),
        learned: narrowed(all, steps),
    });
    all.subscriptions = subscriptions.collect();
    Ok(())
}

/// `all` with only these steps, which keep what is known of their statements.
fn narrowed(all: &Learned, mut steps: Vec<Step>) -> Learned {
    let mut own = all.clone();
    own.commits.clear();
    for step in &mut steps {
        for twin in all.steps.iter().filter(|s| s.signature == step.signature) {
            if let Some(tables) = all.commits.get(&twin.name) {
                let known = own.commits.entry(step.name.clone()).or_default();
                known.extend(tables.iter().cloned());
            }
        }
    }
    Learned { steps, ..own }
}

/// The entries as they would be if the consumer had only this subscription.
fn share(entries: &[Entry], name: &str) -> Vec<Entry> {
    let own: BTreeSet<_> = deliveries(entries, name).collect();
    let mut is_its_turn = false;
    let kept = entries.iter().enumerate().filter(|(index, entry)| {
        match &entry.event {
            Event::Published { .. } => is_its_turn = false,
            Event::Idle => is_its_turn = true,
            Event::Delivered { delivery, .. } => is_its_turn = own.contains(delivery),
            Event::Answered { .. } => {
                let settled = events(&entries[*index..]).find_map(|event| match event {
                    Event::Settled { delivery, .. } => Some(delivery),
                    _ => None,
                });
                return settled.is_some_and(|delivery| own.contains(delivery));
            }
            _ => {}
        }
        let is_common = matches!(
            entry.event,
            Event::Published { .. } | Event::Replied { .. } | Event::Stored { .. }
        );
        is_its_turn || is_common
    });
    kept.map(|(_, entry)| entry.clone()).collect()
}

fn shows(entries: &[Entry], step: &Step) -> bool {
    events(entries).any(|event| match (event, &step.signature) {
        (Event::Requested(request), signature) => Signature::of(request) == *signature,
        (Event::Republished { route, .. }, Signature::Publish { route: own }) => **route == *own,
        _ => false,
    })
}
