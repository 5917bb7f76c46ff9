//! Says in one sentence how a violation came about, and what usually mends it. It names a cause
//! only where the history shows that shape.

use collider_api::{BrokerKind, FaultKind, Outcome};
use collider_model::AckStage;

use collider_history::{Answer, Ending, Event, Fate, Learned, Request, Signature, Workload};

use super::effects;
use super::fixes::{
    Diagnosis, GUARD, NEVER_DROP, NO_USUAL_CAUSE, OLDEST_FIRST, ONE_TRANSACTION, SAFE_RECOVERY,
    unique_key,
};
use super::quote::quote;
use super::stall::stuck;
use crate::assessment::Assessment;
use crate::effects::Oracle;
use crate::evidence::{Evidence, Hit};
use crate::trail::{Trail, writes};

/// The finding, the usual fix, and the `faults` entry that plays the scenario alone.
pub(crate) fn diagnose(
    evidence: &Evidence,
    oracle: &Oracle,
    assessment: &Assessment,
    has_passed_since: bool,
) -> String {
    let worst = assessment.worst.as_ref();
    let worst = worst.filter(|one| one.allowance.is_none());
    let learned = worst.and_then(|worst| effects::narrowed(evidence.learned, worst));
    let evidence = &Evidence {
        learned: learned.as_ref().unwrap_or(evidence.learned),
        ..evidence.clone()
    };
    let first_effect = || Some(assessment.effects().into_iter().next()?.name);
    let effect = worst.map(|one| one.effect.clone()).or_else(first_effect);
    let case = Case {
        evidence,
        assessment,
        effect: effect.unwrap_or_default(),
    };
    let (finding, fix) = match (evidence.ending(), worst.zip(assessment.outcome)) {
        (Some(Ending::Stuck(how)), _) if evidence.is_stuck() => stuck(evidence, how),
        (_, Some((_, Outcome::Lost))) if has_passed_since && evidence.is_deferred() => {
            return case.lost_later();
        }
        (_, Some((worst, _)))
            if let Some(diagnosis) = effects::diagnose(evidence, oracle, assessment, worst) =>
        {
            diagnosis
        }
        (_, Some((worst, Outcome::Duplicated))) => {
            case.duplicated(|| effects::guards_redeliveries(evidence, oracle, worst))
        }
        (_, Some((_, Outcome::Lost))) => case.lost(),
        (_, Some(_)) => case.partial(),
        (_, None) => case.misdeclared(),
    };
    let replay = &evidence.scenario.replay;
    format!("{finding}. {fix}. Replay it with the faults entry {replay}")
}

struct Case<'a> {
    evidence: &'a Evidence<'a>,
    assessment: &'a Assessment,
    effect: String,
}

impl Case<'_> {
    fn duplicated(&self, guards_redeliveries: impl Fn() -> Option<bool>) -> Diagnosis {
        let times = match self.assessment.observed {
            2.0 => "twice".to_owned(),
            count => format!("{count} times"),
        };
        let (store, fault) = (self.store(), self.evidence.clause());
        let (how, fix) = if let Some(culprit) = self.bystander() {
            (format!("{fault}, and {culprit}"), GUARD)
        } else if self.evidence.scenario.injections.len() > 1 {
            (format!("{fault}, and {}", self.delivered()), SAFE_RECOVERY)
        } else if !self.repeats_store() {
            (format!("{fault}, and {}", self.delivered()), NO_USUAL_CAUSE)
        } else if let Some(takeover) = self.takeover() {
            let fix = "Fence the write: commit it only where the lease is still this attempt's";
            (takeover, fix)
        } else if let Some(race) = self.check_race() {
            (race, unique_key(self.evidence))
        } else if self.deliveries() == 1 {
            let how = format!("{fault}, and it ran {store} again for the same delivery");
            let fix = "A commit can succeed unheard, so retry only writes that a unique key guards";
            (how, fix)
        } else if self.evidence.scenario.kind() == FaultKind::DuplicatePublish {
            let how = format!("{fault}, and {store} was committed for each copy");
            let by_id =
                "Guard on an id that the message carries, not on its offset or redelivered flag";
            match guards_redeliveries() {
                Some(true) => (how, by_id),
                _ => (how, GUARD),
            }
        } else if self.marker_follows_store() {
            let how = format!("{store} commits before the marker does; {fault}, and it ran again");
            (how, ONE_TRANSACTION)
        } else {
            let how = format!("{fault}, and {store} was committed for the redelivery as well");
            (how, GUARD)
        };
        (format!("{} was written {times}: {how}", self.effect), fix)
    }

    fn lost(&self) -> Diagnosis {
        let (store, fault) = (self.store(), self.evidence.clause());
        let answers = || {
            self.evidence.events().filter_map(|event| match *event {
                Event::Answered {
                    message,
                    answer,
                    indirect,
                    ..
                } if Some(message) == self.assessment.message => Some((answer, indirect)),
                _ => None,
            })
        };
        let is_subject = self.assessment.message == self.evidence.messages.first().copied();
        let hits = self.evidence.hits();
        let acked_first = hits.first().is_some_and(|hit| hit.ack == AckStage::Done);
        let discarded = self.evidence.events().any(|event| {
            matches!(*event, Event::Settled { message, answer: Answer::Refuse(Fate::Discarded), .. }
                if Some(message) == self.assessment.message)
        });
        let (how, fix) = if discarded && self.evidence.history.setup.broker == BrokerKind::Nats {
            let delivered = self.delivered();
            let how = format!("{fault}, and its deliveries ran out, as {delivered}");
            let fix =
                "Raise max_deliver, NAK with a delay, and publish a dead letter on the last try";
            (how, fix)
        } else if discarded {
            let how = format!("{fault}, and the message was rejected with nowhere to go");
            let fix = "Requeue on errors that pass, or give the queue a dead-letter exchange";
            (how, fix)
        } else if self.evidence.scenario.injections.len() > 1 {
            let how = format!("{fault}, and the message was settled without it");
            (how, NEVER_DROP)
        } else if answers().any(|(_, indirect)| indirect) && acked_first {
            let how = format!("a later message's ack covered it before {store}, and then {fault}");
            (how, OLDEST_FIRST)
        } else if is_subject && acked_first {
            let how = format!("the broker was done with it before {store} committed, and {fault}");
            let fix = "Acknowledge, or store the offset, only after the commit";
            (how, fix)
        } else if answers().next().is_some() && answers().all(|(_, indirect)| indirect) {
            let how = format!("{fault}, and a later message's ack or commit passed over it");
            let fix = match self.evidence.history.setup.broker {
                BrokerKind::Kafka => {
                    "After a failure, seek back to the record or retry it before reading on"
                }
                _ => OLDEST_FIRST,
            };
            (how, fix)
        } else if self.evidence.messages.len() == 1
            && self.stores_done() >= self.evidence.learned.stores().count().max(1)
        {
            let how = format!("{fault}, and {store} went through and left nothing");
            (how, NO_USUAL_CAUSE)
        } else if let Some(marker) = self.marker().filter(|_| self.deliveries() > 1) {
            let marker = quote(statement(marker));
            let how = format!("{fault}, and because of {marker} the redelivery skipped {store}");
            (how, ONE_TRANSACTION)
        } else if self.deliveries() > 1 {
            let how = format!("{fault}, and the redelivery was acknowledged without {store}");
            (how, NO_USUAL_CAUSE)
        } else {
            let how = format!("{fault}, and the message was acknowledged without {store}");
            let fix = match self.evidence.scenario.kind() {
                FaultKind::Terminate => {
                    "Stop consuming, and finish the work, before closing the pool"
                }
                FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage => {
                    "On an error let the message come back"
                }
                _ => NO_USUAL_CAUSE,
            };
            (how, fix)
        };
        (format!("{} was never written: {how}", self.effect), fix)
    }

    /// The run went on while the effect was missing, and the scenario passed when it was played alone.
    fn lost_later(&self) -> String {
        format!(
            "{} was never written: {}, the message was settled without it, and a later scenario \
             struck before the consumer had caught up. With nothing after it the same scenario passes, \
             so the loss takes two faults. Keep the message unacknowledged, or store it, until its work \
             is done.",
            self.effect,
            self.evidence.clause()
        )
    }

    fn partial(&self) -> Diagnosis {
        let (effect, observed) = (&self.effect, self.assessment.observed);
        let finding = format!(
            "the message was applied in part, with {effect} at {observed} times its due: {}",
            self.evidence.clause()
        );
        let steps = self.evidence.learned.steps.iter();
        let writing = steps.filter(|step| step.stores || writes(&step.signature));
        match writing.count() {
            0 | 1 => (finding, NO_USUAL_CAUSE),
            _ => (finding, ONE_TRANSACTION),
        }
    }

    fn misdeclared(&self) -> Diagnosis {
        let (effect, observed) = (&self.effect, self.assessment.observed);
        let allowed = Vec::from_iter(self.assessment.predicted.iter().map(u32::to_string));
        let finding = format!(
            "{effect} shows {observed} executions where {} predicts {}: {}",
            self.evidence.history.setup.mode,
            allowed.join(" or "),
            self.evidence.clause()
        );
        let fix = "Set consumer.mode to what the consumer really does";
        (finding, fix)
    }

    /// Two processes ran the same read before either one's store went through.
    fn check_race(&self) -> Option<String> {
        let succeeded = self.evidence.succeeded();
        let stores = succeeded.iter().filter(|r| self.is_store(r));
        let stores = Vec::from_iter(stores.map(|r| r.request));
        let early = self.evidence.events().take_while(
            |event| !matches!(event, Event::Replied { request, .. } if stores.contains(request)),
        );
        let reads: Vec<_> = early
            .filter_map(|event| match event {
                Event::Requested(read) if read.label.starts_with("select") => Some(read),
                _ => None,
            })
            .filter(|read| !self.is_store(read) && succeeded.contains(read))
            .collect();
        let (one, other) = reads.iter().find_map(|one| {
            let is_twin = |r: &&&Request| r.text == one.text && r.process != one.process;
            Some((one, reads.iter().find(is_twin)?))
        })?;
        let mut replicas = [one, other].map(|read| self.evidence.replica(read.process));
        replicas.sort_unstable();
        let concurrent = matches!(
            self.evidence.scenario.kind(),
            FaultKind::Overlap | FaultKind::DuplicatePublish
        );
        concurrent.then(|| {
            format!(
                "replicas {} and {} both ran {} before either had committed {}",
                replicas[0],
                replicas[1],
                quote(&one.text),
                self.store()
            )
        })
    }

    /// A fault that reaches every subscription does not show which of them writes the effect. Only
    /// their statements can.
    fn bystander(&self) -> Option<String> {
        let (scenario, all) = (self.evidence.scenario, self.evidence.subscriptions());
        let reaches_all =
            scenario.workload == Workload::Crowd || scenario.kind() == FaultKind::DuplicatePublish;
        if all.is_empty() || !reaches_all {
            return None;
        }
        // A found effect may be a column, which a statement names apart from its table.
        let table = self.effect.split('.').next()?;
        let mut writers = all.iter().filter_map(|one| {
            let mut texts = store_texts(&one.learned).into_iter();
            Some((&one.name, texts.find(|text| text.contains(table))?))
        });
        Some(match (writers.next(), writers.next()) {
            (Some((name, store)), None) => {
                format!("the subscription {name} committed {} again", quote(store))
            }
            _ => "one of the subscriptions did its work again".to_owned(),
        })
    }

    /// The victim had committed a claim, the rival asked until it got that too, and both stored.
    fn takeover(&self) -> Option<String> {
        let claim = self.marker()?;
        let hit = Hit::all(self.evidence.entries).next()?;
        let rival = Trail::of(hit.held(), |process| process != hit.victim);
        let taken = rival.0.iter().rfind(|trip| {
            let changed = trip.reply.is_some_and(|reply| reply.rows != Some(0));
            trip.signature == Signature::of(claim) && trip.succeeded() && changed
        })?;
        rival.polls(self.evidence.learned).then(|| {
            format!(
                "{}, replica {} waited and took over its claim with {}, and both committed {}",
                self.evidence.clause(),
                self.evidence.replica(taken.request.process),
                quote(statement(claim)),
                self.store()
            )
        })
    }

    /// The victim's first write that changes no effect, if it was committed in the attempt that
    /// the fault struck.
    fn marker(&self) -> Option<&Request> {
        let hit = Hit::all(self.evidence.entries).next()?;
        let own = Trail::of(hit.before, |process| process == hit.victim).0;
        let mut done = own.into_iter().filter(|trip| trip.succeeded());
        let marker = done.find(|trip| writes(&trip.signature) && !self.is_store(trip.request));
        marker.map(|trip| trip.request)
    }

    /// A write follows the store, and the first attempt had not committed it when the fault struck.
    fn marker_follows_store(&self) -> bool {
        let Some(hit) = Hit::all(self.evidence.entries).next() else {
            return false;
        };
        let before = Trail::of(hit.before, |_| true);
        let steps = self.evidence.learned.steps.iter();
        let mut later = steps.skip_while(|step| !step.stores);
        later.any(|step| {
            !step.stores && !step.after_ack && writes(&step.signature) && !before.has_done(step)
        })
    }

    /// How many stores went through.
    fn stores_done(&self) -> usize {
        let succeeded = self.evidence.succeeded();
        succeeded.into_iter().filter(|r| self.is_store(r)).count()
    }

    /// Whether more stores were sent than the messages need. Where none is known, a second
    /// delivery must do.
    fn repeats_store(&self) -> bool {
        let sent = self.evidence.requests().filter(|r| self.is_store(r));
        match self.evidence.learned.stores().count() {
            0 => self.deliveries() > 1,
            usual => sent.count() > usual,
        }
    }

    fn delivered(&self) -> String {
        match self.deliveries() {
            1 => "it was delivered once".to_owned(),
            many => format!("it was delivered {many} times"),
        }
    }

    fn is_store(&self, request: &Request) -> bool {
        let mut stores = self.evidence.learned.stores();
        stores.any(|step| step.signature == Signature::of(request))
    }

    fn deliveries(&self) -> u32 {
        (self.assessment.message).map_or(0, |message| self.evidence.own_deliveries(message))
    }

    /// The statement behind the effect: of several stores, the one that mentions it.
    fn store(&self) -> String {
        let texts = store_texts(self.evidence.learned);
        let telling = texts.iter().find(|text| text.contains(&self.effect));
        telling
            .or(texts.first())
            .map_or_else(|| "the store".to_owned(), |text| quote(text))
    }
}

fn store_texts(learned: &Learned) -> Vec<&String> {
    let texts = learned.stores().filter_map(|step| match &step.signature {
        Signature::Request {
            text, concludes, ..
        } => Some(concludes.as_ref().unwrap_or(text)),
        _ => None,
    });
    texts.collect()
}

fn statement(request: &Request) -> &str {
    request.concludes.as_ref().unwrap_or(&request.text)
}
