//! Follows an attempt at a message through the learned steps.

use std::collections::BTreeMap;

use collider_history::{Learned, MessageId, Occurrences, Signature, Step};
use collider_judge::detour_name;
use collider_wire::ProcessId;

use super::receipts::{Receipts, Route};

#[derive(Default)]
pub struct Steps {
    learned: Option<Learned>,
    subject: Option<MessageId>,
    /// Whose attempts are followed, if the consumer has several subscriptions.
    pub subscription: Option<String>,
    /// `None` until the attempt begins. Counted over all processes, because a step may be taken
    /// by another replica than the one that got the message.
    seen: Option<Occurrences>,
    recovering: bool,
    /// Whether the request at hand is made for another subscription.
    is_foreign: bool,
    /// For how many other messages of a batch each step is taken first.
    skipped: u32,
    done: BTreeMap<(ProcessId, Signature), u32>,
}

impl Steps {
    pub fn learn(&mut self, learned: Learned) {
        self.learned = Some(learned);
    }

    pub fn is_learned(&self) -> bool {
        self.learned.is_some()
    }

    fn steps(&self) -> &[Step] {
        self.learned.as_ref().map_or(&[], |learned| &learned.steps)
    }

    /// Whether a delivery of this message to this subscription is an attempt that is followed.
    pub fn follows(&self, (message, subscription): &Route) -> bool {
        self.is_subject(*message)
            && (self.subscription.is_none() || self.subscription == *subscription)
    }

    pub fn is_background(&self, signature: &Signature) -> bool {
        self.learned
            .as_ref()
            .is_some_and(|learned| learned.background.contains(signature))
    }

    /// Whether a fault-free message takes such a step.
    pub fn is_usual(&self, signature: &Signature) -> bool {
        self.steps().iter().any(|step| step.signature == *signature)
    }

    pub fn is_subject(&self, message: MessageId) -> bool {
        self.subject == Some(message)
    }

    /// The next delivery of `message` begins an attempt.
    pub fn follow(&mut self, message: MessageId) {
        self.subject = Some(message);
        (self.seen, self.recovering, self.skipped) = (None, false, 0);
    }

    /// An attempt begins now.
    pub fn begin(&mut self) {
        self.seen = Some(Occurrences::default());
        self.done.clear();
    }

    /// An attempt begins once each step has been taken for this many other messages.
    pub fn begin_after(&mut self, turns: u32) {
        self.begin();
        self.skipped = turns;
    }

    /// An attempt begins now that may leave the learned path, with or without a delivery.
    pub fn begin_recovery(&mut self) {
        self.begin();
        self.recovering = true;
    }

    pub fn handle_delivery(&mut self, route: &Route) {
        if self.follows(route) && self.seen.is_none() {
            self.begin();
        }
    }

    /// What comes next is from `process`. A recovery begins with no delivery, so the first to work may
    /// be another subscription, whose steps are not this attempt's.
    pub fn listen_to(&mut self, process: ProcessId, receipts: &Receipts) {
        let followed = (self.subscription.as_deref()).filter(|_| self.recovering);
        self.is_foreign = followed.zip(self.subject).is_some_and(|(own, message)| {
            let held = || receipts.holders(message).filter(|one| one.0 == process);
            held().next().is_some() && held().all(|(_, name)| name != own)
        });
    }

    /// The name of the step that this is, if it is one.
    pub fn identify(&mut self, signature: &Signature, label: &str) -> Option<String> {
        let learned = self.learned.as_ref().filter(|_| !self.is_foreign)?;
        let steps = learned.steps.iter();
        let mut alike = steps.filter(|step| step.signature == *signature);
        if !self.recovering && alike.clone().next().is_none() {
            return None;
        }
        let turns = alike.clone().map(|step| step.occurrence).max().unwrap_or(0);
        let earlier = self.skipped * turns;
        let occurrence = self.seen.as_mut()?.next(signature).saturating_sub(earlier);
        match alike.find(|step| step.occurrence == occurrence) {
            Some(step) => Some(step.name.clone()),
            None if self.recovering && occurrence > turns && *signature != Signature::Ack => {
                detour_name(learned, signature, label, occurrence)
            }
            None => None,
        }
    }

    pub fn handle_reply(&mut self, process: ProcessId, signature: Signature) {
        if self.is_usual(&signature) {
            *self.done.entry((process, signature)).or_default() += 1;
        }
    }

    /// Whether the attempt has a publish that no process has come to yet.
    pub fn has_publish_ahead(&self) -> bool {
        self.steps().iter().any(|step| {
            matches!(step.signature, Signature::Publish { .. })
                && (self.seen.as_ref())
                    .is_some_and(|seen| seen.count(&step.signature) < step.occurrence)
        })
    }

    /// Whether `process` has had a reply to every request of the attempt.
    pub fn finished(&self, process: ProcessId) -> bool {
        let steps = self.steps().iter();
        let mut requests = steps.filter(|step| matches!(step.signature, Signature::Request { .. }));
        let done = |step: &Step| self.done.get(&(process, step.signature.clone())).copied();
        requests.all(|step| done(step) >= Some(step.occurrence))
    }
}
