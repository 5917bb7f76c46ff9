//! Puts what was done to the consumer into words.

use collider_api::FaultKind;

use super::quote::quote;
use crate::evidence::Evidence;
use crate::evidence::Hit;
use collider_history::{ACK, DELIVERY, Injection, ProcessId, Side, Signature, Trigger, Workload};

impl Evidence<'_> {
    /// All faults of the scenario that have struck, as a clause.
    pub fn clause(&self) -> String {
        let struck = Hit::all(self.entries).zip(&self.scenario.injections);
        let clauses = struck.map(|(hit, injection)| {
            let when = match &injection.trigger {
                Trigger::Step { step, side, .. } => self.point(hit.fault, step, *side),
                Trigger::Start => String::new(),
                _ => format!(" {}", self.scenario.at),
            };
            self.harm(&hit, injection) + &when
        });
        match Vec::from_iter(clauses).join(", then ") {
            none if none.is_empty() => "no fault had struck yet".to_owned(),
            text => text,
        }
    }

    pub fn replica(&self, process: ProcessId) -> u32 {
        let mut all = self.history.replicas();
        all.find(|one| one.0 == process)
            .map_or(process, |one| one.1)
    }

    fn harm(&self, hit: &Hit, injection: &Injection) -> String {
        let replica = format!("replica {}", self.replica(hit.victim));
        match hit.fault {
            FaultKind::Disconnect => format!("{replica} lost its broker link"),
            FaultKind::Crash | FaultKind::FirstMessage => format!("{replica} crashed"),
            FaultKind::Overlap => format!("{replica} stalled"),
            FaultKind::DatabaseDisconnect => {
                match injection.step().and_then(|step| self.signature(step)) {
                    Some(Signature::Request {
                        companion: Some(name),
                        ..
                    }) => format!("{replica} lost its connection to {name}"),
                    _ => format!("{replica} lost its database connection"),
                }
            }
            FaultKind::Terminate => format!("{replica} got SIGTERM"),
            FaultKind::DuplicatePublish => "the message was published again".to_owned(),
            FaultKind::BrokerRestart => "the broker restarted".to_owned(),
            FaultKind::DatabaseOutage => "every replica lost the database".to_owned(),
            FaultKind::ErrorReply => match injection.variant.as_deref() {
                Some(word) if let Some(number) = word.strip_prefix("entry") => {
                    format!("{replica} got an error in entry {number} of the reply")
                }
                Some(word) => format!("{replica} got the error {word}"),
                None => format!("{replica} got an error"),
            },
            FaultKind::Delay => format!("{replica} was kept waiting"),
            FaultKind::Revoke => format!("the broker took the work back from {replica}"),
            FaultKind::KillChild => format!("a child process of {replica} was killed"),
            FaultKind::Hang => format!("{replica} never got an answer"),
            FaultKind::Poison => "an unreadable message came first".to_owned(),
            FaultKind::Replay => "a message came again after the next one".to_owned(),
            FaultKind::Race => format!("the next message came with {replica} held"),
            FaultKind::Reorder => "the later of two messages came first".to_owned(),
            FaultKind::Burst if self.scenario.workload == (Workload::Burst { settled: true }) => {
                "a copy of a handled message came among several new ones".to_owned()
            }
            FaultKind::Burst => "a message, its copy and several others came at once".to_owned(),
        }
    }

    fn signature(&self, step: &str) -> Option<Signature> {
        let learned = self.learned.step(step).map(|step| step.signature.clone());
        let mut alike = self
            .requests()
            .filter(|one| one.step.as_deref() == Some(step));
        learned.or_else(|| alike.next().map(|request| Signature::of(request)))
    }

    /// It begins with a space.
    fn point(&self, fault: FaultKind, step: &str, side: Side) -> String {
        let mut step = match self.signature(step) {
            Some(Signature::Request { text, .. }) => quote(&text),
            Some(Signature::Publish { route }) => format!("publishing to {route}"),
            Some(Signature::Ack) => format!("the {ACK}"),
            None if step == DELIVERY => "it was handed the message".to_owned(),
            None => format!("the step {step}"),
        };
        if let Some(name) = &self.scenario.subscription {
            step += &format!(" in the subscription {name}");
        }
        match side {
            Side::During => format!(" while {step} was committing"),
            Side::Before if fault == FaultKind::ErrorReply => format!(" for {step}"),
            _ => format!(" {} {step}", side.word()),
        }
    }
}
