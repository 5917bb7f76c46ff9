//! Puts what was done to the consumer into words.

use collider_api::FaultKind;

use super::quote::quote;
use crate::evidence::Evidence;
use crate::evidence::Hit;
use collider_history::{ACK, Prelude, ProcessId, Side, Signature, Trigger};

impl Evidence<'_> {
    /// All faults of the scenario that have struck, as a clause.
    pub fn clause(&self) -> String {
        let mut hits = Hit::all(self.entries);
        let Some(first) = hits.next() else {
            return "no fault had struck yet".to_owned();
        };
        let mut text = self.harm(&first);
        match &self.scenario.trigger {
            Trigger::Step { step, side } => text += &self.point(step, *side),
            Trigger::Start => {}
            _ => text += &format!(" {}", self.scenario.at),
        }
        for (hit, injection) in hits.zip(&self.scenario.then) {
            let point = self.point(&injection.step, injection.side);
            text += &format!(", then {}{point}", self.harm(&hit));
        }
        text
    }

    pub fn replica(&self, process: ProcessId) -> u32 {
        let mut all = self.history.replicas();
        all.find(|one| one.0 == process)
            .map_or(process, |one| one.1)
    }

    fn harm(&self, hit: &Hit) -> String {
        let replica = format!("replica {}", self.replica(hit.victim));
        match hit.fault {
            FaultKind::Disconnect => format!("{replica} lost its broker link"),
            FaultKind::Crash => format!("{replica} crashed"),
            FaultKind::Overlap => format!("{replica} stalled"),
            FaultKind::DatabaseDisconnect => format!("{replica} lost its database connection"),
            FaultKind::Terminate => format!("{replica} got SIGTERM"),
            FaultKind::DuplicatePublish => "the message was published again".to_owned(),
            FaultKind::BrokerRestart => "the broker restarted".to_owned(),
            FaultKind::DatabaseOutage => "every replica lost the database".to_owned(),
            FaultKind::Replay => "a message came again after the next one".to_owned(),
            FaultKind::Race => format!("the next message came with {replica} held"),
            FaultKind::Reorder => "the later of two messages came first".to_owned(),
            FaultKind::Burst if self.scenario.prelude == Prelude::Settle => {
                "a copy of a handled message came among several new ones".to_owned()
            }
            FaultKind::Burst => "a message, its copy and several others came at once".to_owned(),
        }
    }

    /// It begins with a space.
    fn point(&self, step: &str, side: Side) -> String {
        let learned = self.learned.step(step).map(|step| step.signature.clone());
        let mut alike = self
            .requests()
            .filter(|one| one.step.as_deref() == Some(step));
        let mut step = match learned.or_else(|| alike.next().map(Signature::of)) {
            Some(Signature::Request { text, .. }) => quote(&text),
            Some(Signature::Publish { route }) => format!("publishing to {route}"),
            Some(Signature::Ack) => format!("the {ACK}"),
            None => format!("the step {step}"),
        };
        if let Some(name) = &self.scenario.subscription {
            step += &format!(" in the subscription {name}");
        }
        match side {
            Side::During => format!(" while {step} was committing"),
            _ => format!(" {} {step}", side.word()),
        }
    }
}
