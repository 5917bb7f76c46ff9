//! The things that can happen in a run.

use std::collections::BTreeMap;

use collider_api::schema::is_default;
use collider_api::{Coverage, FaultKind};
use serde::{Deserialize, Serialize};

use crate::change::{Change, Collection};
use crate::chapter::Order;
use crate::dial::Dial;
use crate::finding::Finding;
use crate::ids::{DeliveryId, MessageId, ProcessId, RequestId};
use crate::observation::Observation;
use crate::request::Request;
use crate::scenario::{Ending, Scenario};
use crate::step::{Learned, PeerError, Side};

/// Something that happened. A run may keep a million, so none takes more than 48 bytes: the rest is boxed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Event {
    /// A consumer process was let start.
    ProcessStarted { process: ProcessId, replica: u32 },
    /// Nothing more of a process gets through. `exited` if it ended by itself.
    ProcessEnded { process: ProcessId, exited: bool },
    /// The runner sends a message, or a duplicate of one.
    Published { message: MessageId },
    /// The broker did not keep that copy: it was a known duplicate, or had nowhere to go.
    Withdrawn { message: MessageId },
    /// A process is handed a message. Without `needs_ack`, that settles it.
    Delivered {
        message: MessageId,
        delivery: DeliveryId,
        process: ProcessId,
        redelivered: bool,
        needs_ack: bool,
    },
    /// A process's answer to a delivery reaches the relay. `indirect` if it names a later message
    /// and covers this one too.
    Answered {
        message: MessageId,
        process: ProcessId,
        answer: Answer,
        indirect: bool,
    },
    /// The broker has that answer.
    Settled {
        message: MessageId,
        delivery: DeliveryId,
        process: ProcessId,
        answer: Answer,
    },
    /// The broker refused that answer.
    Refused {
        message: MessageId,
        process: ProcessId,
    },
    /// An unanswered delivery is void, and the broker owes another.
    Returned {
        message: MessageId,
        delivery: DeliveryId,
    },
    /// A process publishes something that names a message. `whole` if it carries the payload.
    /// `errors` are those that the broker could have answered with.
    Republished {
        message: MessageId,
        process: ProcessId,
        route: Box<str>,
        fate: Fate,
        whole: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        errors: Box<[PeerError]>,
    },
    /// A request reaches the relay.
    Requested(Request),
    /// Its reply does. `error` is an SQLSTATE.
    Replied {
        request: RequestId,
        process: ProcessId,
        error: Option<Box<str>>,
        rows: Option<u64>,
    },
    /// Further requests of this message are not recorded, as there are too many.
    RequestsOmitted,
    /// The database, or Redis, has committed these changes. Other sessions see them unless the commit is held.
    Committed { changes: Vec<Change> },
    /// A call, a mail or a publish has gone out.
    Sent(Box<Sent>),
    /// Changes are missing from the history, as `why` says: those to `name`, or any if that is empty.
    Unseen { name: String, why: Box<str> },
    /// A process has turned to an address that the spec does not list.
    Dialled(Box<Dial>),
    /// The offset or sequence number of a copy that is being delivered.
    Located { message: MessageId, position: u64 },
    /// While learning: the tables, or the companion, that a declared effect reads.
    Queried {
        effect: String,
        tables: Box<[String]>,
    },
    /// An effect of a settled message is missing, and the run goes on without it. Its scenario shows
    /// nothing until the message is [`Event::Overdue`].
    Deferred { message: MessageId },
    /// An effect of a settled message has had all its time, and is still missing.
    Overdue { message: MessageId },
    /// The same of a fault-free message, although others before and after it had that effect.
    Vanished { message: MessageId, effect: String },
    /// While learning: an effect changed with this request.
    Stored { request: RequestId },
    /// The relay stops a step on its way, or the step's reply.
    Held {
        process: ProcessId,
        step: String,
        side: Side,
    },
    /// What was held goes on.
    Released { process: ProcessId },
    /// A step, or its reply, never arrives.
    Dropped {
        process: ProcessId,
        step: String,
        side: Side,
    },
    /// The fault strikes. `process` has the message in hand.
    Injected {
        fault: FaultKind,
        process: ProcessId,
    },
    /// The fault is over.
    Healed,
    /// The engine notices something that no frame states.
    Observed(Observation),
    /// The history has all that a message has done so far, and the declared numbers have moved this
    /// far for it. A later count of one replaces an earlier one.
    Counted {
        message: MessageId,
        deltas: BTreeMap<String, f64>,
    },
    /// From here until the next publish or [`Event::Learned`], no message is in flight.
    Idle,
    /// Learning is over.
    Learned(Box<Learned>),
    /// From here until [`Event::Prepared`], `given` and a story's earlier messages prepare for a message.
    Preparing,
    /// That is done.
    Prepared,
    /// This many scenarios are to be played. A later count replaces an earlier one.
    Planned { scenarios: u32 },
    /// Another shard plays this one of them.
    Yielded { scenario: String },
    /// Something that was asked for cannot be played, as the text explains.
    Skipped { why: String },
    /// The engine has made a choice that the user should know of.
    Remark { text: String },
    /// A reference begins, after those that taught the steps.
    ReferenceStarted { order: Order },
    /// It is over, with or without its messages `settled`.
    ReferenceEnded { settled: bool },
    /// The search of this chapter is over.
    Searched(Searched),
    /// A scenario begins. Its first published message is its subject.
    ScenarioStarted(Box<Scenario>),
    /// It is over.
    ScenarioEnded { ending: Box<Ending> },
    /// All replicas were replaced and the queue was emptied, after the consumer got stuck.
    Reset,
    /// The run cannot go on.
    Aborted(Box<Finding>),
    /// Late effects were flushed out and everything was counted again.
    Finished,
}

impl Event {
    /// The stub or the companion that it shows to have been called.
    pub fn called(&self) -> Option<&str> {
        match self {
            Self::Requested(request) => request.companion.as_deref(),
            Self::Sent(sent) if !matches!(sent.change.collection, Collection::Publish { .. }) => {
                Some(sent.change.collection.place())
            }
            _ => None,
        }
    }

    /// The changes that it tells of.
    pub fn changes(&self) -> &[Change] {
        match self {
            Self::Committed { changes } => changes,
            Self::Sent(sent) => std::slice::from_ref(&sent.change),
            _ => &[],
        }
    }
}

/// A call, a mail or a publish that has been passed on to its far side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// Who sent it.
    pub process: ProcessId,
    /// The request that carried it, if that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<RequestId>,
    /// Whether it is a publish that the replicas themselves read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub looped: bool,
    /// Where it went, and what it holds.
    pub change: Change,
}

/// What a consumer tells the broker about a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// Done: an ack or an offset commit.
    Ack,
    /// Still working.
    Extend,
    /// Not done; the message meets this fate.
    Refuse(Fate),
}

/// Where a refused or republished message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// Back to the replicas.
    Read,
    /// Back to the replicas, after a pause.
    Delayed,
    /// Where no replica reads.
    Parked,
    /// Nowhere.
    Discarded,
}

/// How far a search has come, in all chapters so far.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Searched {
    /// The most that strike one message.
    pub faults: u32,
    /// In scenarios.
    pub coverage: Coverage,
    /// Whether it has stopped because the history had no room for more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lacks_room: bool,
}
