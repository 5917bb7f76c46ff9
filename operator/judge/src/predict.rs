//! Puts a scenario to the model checker.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use collider_api::{BrokerKind, FaultKind, Mode, ModelSummary};
use collider_model::{self as model, AckStage, Position, StoreStage};

use crate::evidence::Evidence;
use collider_history::{MessageId, Setup, Workload};

/// A fault, and where the attempt stood when it struck.
pub(crate) type Hit = (FaultKind, Position);

/// What the checker says of the declared mode under every fault, for one message.
pub fn model_summary(setup: &Setup) -> Option<ModelSummary> {
    let (broker, mode, workers) = translate(setup, setup.mode);
    let report = model::check(&model::Config::new(broker, mode, 1, workers)).ok()?;
    Some(ModelSummary {
        holds: report.holds,
        states: report.states,
        depth: report.depth,
        counterexample: report.counterexample,
    })
}

/// The execution counts that the declared mode allows for one of a scenario's messages.
pub(crate) fn predict(evidence: &Evidence, message: Option<MessageId>) -> BTreeSet<u32> {
    let mut hits: Vec<Hit> = evidence.struck().into_iter().zip(evidence.hits()).collect();
    hits.truncate(hits.len().saturating_sub(evidence.deduplicated()));
    let anywhere: Vec<Hit> = hits.iter().map(|hit| (hit.0, Position::UNKNOWN)).collect();
    let is_batch = matches!(evidence.scenario.workload, Workload::Batch { .. });
    if is_batch || message != evidence.messages.first().copied() {
        hits.clone_from(&anywhere);
    }
    let setup = &evidence.history.setup;
    // An ack that gets no reply can be overtaken by the store that was sent after it. On the wire
    // the two are then as independent as those of `AsyncAck`.
    let overtaken = setup.mode == Mode::AtMostOnce
        && evidence.learned.stores().all(|store| store.after_ack)
        && (hits.iter()).any(|(_, at)| at.ack != AckStage::Done && at.store != StoreStage::Early);
    let mut counts = search(setup, setup.mode, &hits);
    // The model has one subscription. The others are untouched, or struck at an unknown point.
    if !evidence.subscriptions().is_empty() {
        counts.extend(search(setup, setup.mode, &anywhere));
        let is_copied = evidence.scenario.last_kind() == FaultKind::DuplicatePublish;
        counts.extend((!is_copied).then_some(1));
    }
    // A story may take effect once, whatever the consumer admits to.
    counts.extend(evidence.scenario.workload.is_joint().then_some(1));
    if overtaken {
        counts.extend(search(setup, Mode::AsyncAck, &hits));
    }
    counts
}

/// Whether the declared mode lets any redelivery become an execution.
pub(crate) fn tolerates_duplicates(setup: &Setup) -> bool {
    let finished = Position::new(StoreStage::Done, AckStage::Done);
    let hit = (FaultKind::DuplicatePublish, finished);
    !search(setup, setup.mode, &[hit]).contains(&1)
}

/// In how many of the model's modes the last of these hits changes what the others lead to.
pub(crate) fn risk(setup: &Setup, hits: &[Hit]) -> usize {
    let before = &hits[..hits.len().saturating_sub(1)];
    let matters = |mode: &&Mode| search(setup, **mode, hits) != search(setup, **mode, before);
    Mode::ALL.iter().filter(matters).count()
}

/// A run asks about the same few schedules again and again, so the answers are kept.
fn search(setup: &Setup, mode: Mode, hits: &[Hit]) -> BTreeSet<u32> {
    thread_local! {
        static KNOWN: RefCell<HashMap<model::Scenario, BTreeSet<u32>>> = RefCell::default();
    }
    let (broker, mode, workers) = translate(setup, mode);
    let hits = hits
        .iter()
        .filter_map(|(kind, at)| Some((in_the_model(*kind)?, *at)));
    let scenario = model::Scenario::new(broker, mode, workers, hits.collect());
    KNOWN.with_borrow_mut(|known| {
        let counts = known.entry(scenario).or_insert_with_key(model::predict);
        counts.clone()
    })
}

/// What a fault is to one message. Its neighbours are nothing to it.
fn in_the_model(kind: FaultKind) -> Option<model::Fault> {
    Some(match kind {
        FaultKind::Disconnect => model::Fault::Disconnect,
        FaultKind::Crash => model::Fault::Crash,
        FaultKind::Overlap => model::Fault::Overlap,
        FaultKind::DatabaseDisconnect | FaultKind::DatabaseOutage => {
            model::Fault::DatabaseDisconnect
        }
        FaultKind::Terminate => model::Fault::Terminate,
        FaultKind::DuplicatePublish | FaultKind::Replay | FaultKind::Burst => {
            model::Fault::DuplicatePublish
        }
        FaultKind::BrokerRestart => model::Fault::BrokerRestart,
        FaultKind::ErrorReply => model::Fault::ErrorReply,
        FaultKind::Delay => model::Fault::Delay,
        FaultKind::Revoke => model::Fault::Revoke,
        FaultKind::KillChild => model::Fault::KillChild,
        FaultKind::FirstMessage => model::Fault::FirstMessage,
        FaultKind::Hang => model::Fault::Hang,
        FaultKind::Poison => model::Fault::Poison,
        FaultKind::Race | FaultKind::Reorder => return None,
    })
}

fn translate(setup: &Setup, mode: Mode) -> (model::Broker, model::Mode, u8) {
    let broker = match setup.broker {
        BrokerKind::RabbitMq => model::Broker::RabbitMq,
        BrokerKind::Nats => model::Broker::Nats,
        BrokerKind::Kafka => model::Broker::Kafka,
        BrokerKind::Sqs if setup.fifo => model::Broker::SqsFifo,
        BrokerKind::Sqs => model::Broker::Sqs,
        BrokerKind::Redis => model::Broker::Redis,
        BrokerKind::Http => model::Broker::Http,
    };
    let mode = match mode {
        Mode::Idempotent => model::Mode::Idempotent,
        Mode::AtLeastOnce => model::Mode::AtLeastOnce,
        Mode::AsyncAck => model::Mode::AsyncAck,
        Mode::PulseCoupled => model::Mode::PulseCoupled,
        Mode::CheckThenStore => model::Mode::CheckThenStore,
        Mode::AtMostOnce => model::Mode::AtMostOnce,
    };
    // One message never occupies more workers than this.
    (broker, mode, setup.replicas.clamp(1, 3) as u8)
}
