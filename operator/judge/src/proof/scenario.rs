//! Whether a scenario was played to its end, and did what its name says.

use collider_api::{FaultKind, Reason};
use collider_history::{Awaited, Ending, Event, Finding, MessageId, Observation, Workload, events};
use collider_model::AckStage;

use super::rival::{self, contested};
use super::signs::{MORE_TIME, observations, silence};
use super::{attempt, child, first_message, order, revocation, signal};
use crate::evidence::{Evidence, Hit};
use crate::ledger::Ledger;

impl Evidence<'_> {
    /// Why an end with no difference would prove nothing, if it would not.
    pub fn shortfall(&self) -> Option<Finding> {
        match self.ending() {
            None => {
                // A violation's message would else hide why.
                let why = match self.history.events().next_back() {
                    Some(Event::Aborted(finding)) => format!(": {finding}"),
                    _ => String::new(),
                };
                let text = format!("the run ended during this scenario{why}");
                return Some(Finding::new(Reason::Interrupted, text));
            }
            Some(Ending::Undecided(finding)) => return Some(finding.clone()),
            Some(Ending::Stuck(_)) if !self.is_stuck() => return Some(self.unproven_stall()),
            Some(Ending::Recovered | Ending::Stuck(_)) => {}
        }
        if self.victim().is_none() {
            let text = "the history shows no fault";
            return Some(Finding::new(Reason::FaultNotFired, text));
        }
        for &message in &self.messages {
            let progress = self.ledger.progress(message);
            if !progress.settled() || progress.deliveries == 0 {
                let text = "a delivery was due and was not seen";
                return Some(Finding::new(Reason::NoRedelivery, text));
            }
            if progress.settled_while_void {
                let text = "a later ack or commit covered the message before the broker could \
                            deliver it again, so the redelivery was not tested";
                return Some(Finding::new(Reason::NoRedelivery, text));
            }
        }
        if !self.is_counted() {
            let text = "the message's effects were not counted";
            return Some(Finding::new(Reason::Interrupted, text));
        }
        if self.scenario.kind() == FaultKind::Overlap && !self.overlapped() {
            let text = "no other replica got the message while the first was held";
            return Some(Finding::new(Reason::FaultNotFired, text));
        }
        self.unproven()
    }

    /// With the ack already in, there is no redelivery to overlap with, and nothing to prove.
    fn overlapped(&self) -> bool {
        let victim = self.victim();
        let mut during = self
            .events()
            .skip_while(|event| !matches!(event, Event::Injected { .. }))
            .take_while(|event| !matches!(event, Event::Released { .. }));
        let never_returned = |message: &MessageId| self.ledger.progress(*message).returns == 0;
        let had_it_before = |hit: &Hit| rival::had_it_before(self, hit);
        let is_taken =
            |e: &Event| matches!(e, Event::Delivered { process, .. } if Some(*process) != victim);
        self.messages.iter().all(never_returned)
            || contested(self).iter().any(had_it_before)
            || during.any(is_taken)
    }

    /// The step whose commit was held in vain, as the database kept the other attempt from it too.
    pub fn unraced_step(&self) -> Option<&str> {
        let hits = contested(self);
        hits.iter().find_map(|hit| rival::stopped_short(self, hit))
    }

    /// Why the scenario did less than its name says, if it did.
    fn unproven(&self) -> Option<Finding> {
        let what = toxics(self).or_else(|| linger(self)).or_else(|| {
            let mut hits = Hit::all(self.entries);
            hits.find_map(|hit| {
                restart(&hit)
                    .or_else(|| child::shortfall(&hit))
                    .or_else(|| first_message::shortfall(&hit))
                    .or_else(|| revocation::shortfall(&hit))
                    .or_else(|| order::shortfall(self, &hit))
                    .or_else(|| signal::shortfall(self, &hit))
                    .or_else(|| attempt::shortfall(self, &hit))
            })
        });
        let what = what.or_else(|| {
            let hits = contested(self);
            hits.iter().find_map(|hit| rival::shortfall(self, hit))
        });
        what.map(|what| Finding::new(Reason::Unproven, what))
    }
}

fn toxics(evidence: &Evidence) -> Option<String> {
    let on = observations(evidence.entries);
    let on = on.filter(|seen| matches!(seen, Observation::Toxics { .. }));
    let has_toxics = (evidence.scenario.asked.iter()).any(|entry| !entry.toxics.is_empty());
    (has_toxics && on.count() < evidence.history.setup.replicas as usize)
        .then(|| "the toxics were not on every replica's link".to_owned())
}

fn restart(hit: &Hit) -> Option<String> {
    let restarted = observations(hit.lasting()).any(|seen| *seen == Observation::BrokerRestarted);
    (hit.fault == FaultKind::BrokerRestart && !restarted).then(|| {
        "the broker kept its connections open, so it did not restart; check broker.image".to_owned()
    })
}

/// An ack that has overtaken the store with no fault must do so now, or be given up on patiently.
fn linger(evidence: &Evidence) -> Option<String> {
    let hit = Hit::all(evidence.entries).next()?;
    let subject = *evidence.messages.first()?;
    let first_store = evidence.learned.stores().next();
    let is_expected = first_store.is_some_and(|store| store.after_ack);
    let had_chance = !matches!(evidence.scenario.workload, Workload::Held | Workload::Crowd)
        || evidence.hits().first()?.ack == AckStage::Done
        || Ledger::of(events(hit.before)).progress(subject).settled()
        || silence(hit.before, Awaited::Ack).is_some_and(|end| end.patient || !is_expected);
    (!had_chance).then(|| {
        format!("the fault struck before an ack could overtake the held store; {MORE_TIME}")
    })
}
