//! `spec.faults`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    GoDuration, limits,
    schema::{is_default, names},
};

names! {
    /// What goes wrong.
    #[derive(Default)]
    FaultKind {
        /// The replica's broker link is cut until the broker gives the message up.
        #[default]
        Disconnect = "Disconnect",
        /// The process dies and a new one starts.
        Crash = "Crash",
        /// The first attempt stays held while another replica works on the redelivery.
        Overlap = "Overlap",
        /// The replica's database connection is reset.
        DatabaseDisconnect = "DatabaseDisconnect",
        /// The process gets SIGTERM with work in flight.
        Terminate = "Terminate",
        /// The producer sends the same message again.
        DuplicatePublish = "DuplicatePublish",
        /// The broker restarts and keeps its data.
        BrokerRestart = "BrokerRestart",
        /// A message comes again after the next one of its story.
        Replay = "Replay",
        /// The next message of the story is handled while the first is held.
        Race = "Race",
        /// The next message of the story comes first.
        Reorder = "Reorder",
        /// A message, its copy and several others are all waiting at once.
        Burst = "Burst",
        /// Every replica loses the database for `duration`.
        DatabaseOutage = "DatabaseOutage",
        /// A step is answered with an error that its server calls transient.
        ErrorReply = "ErrorReply",
        /// A commit or a call is slow, and all else runs on.
        Delay = "Delay",
        /// The broker takes the work back on a live connection.
        Revoke = "Revoke",
        /// Only the child process that is taking the step dies.
        KillChild = "KillChild",
        /// The process dies on a partition that has never settled a message.
        FirstMessage = "FirstMessage",
        /// A call is never answered.
        Hang = "Hang",
        /// An unreadable message comes before a good one.
        Poison = "Poison",
    }
}

impl FaultKind {
    /// The kinds that break a link, a process or a delivery, at every step. They are played first.
    pub const SWEEP: [Self; 6] = [
        Self::Disconnect,
        Self::Crash,
        Self::Overlap,
        Self::DatabaseDisconnect,
        Self::Terminate,
        Self::DuplicatePublish,
    ];

    /// What an experiment with no `faults` plays next. The kinds that are in neither list assume
    /// something about the producer, or are a matter of policy.
    pub const FURTHER: [Self; 10] = [
        Self::ErrorReply,
        Self::Delay,
        Self::Revoke,
        Self::KillChild,
        Self::FirstMessage,
        Self::Replay,
        Self::Race,
        Self::Burst,
        Self::DatabaseOutage,
        Self::BrokerRestart,
    ];

    /// Whether it can strike a consumer that is recovering from another fault.
    pub fn combines(self) -> bool {
        !self.is_story() && !matches!(self, Self::FirstMessage | Self::Poison)
    }

    /// Whether it plays several messages, and is judged by the state that they leave.
    pub fn is_story(self) -> bool {
        matches!(
            self,
            Self::Replay | Self::Race | Self::Reorder | Self::Burst
        )
    }
}

names! {
    /// Where in the handling of a message a fault strikes.
    #[derive(Default)]
    Point {
        /// At each learned step, before it and in place of its reply.
        #[default]
        EveryStep = "EveryStep",
        /// Holding the first commit that changes an effect.
        BeforeStore = "BeforeStore",
        /// Holding the reply to the last commit that changes an effect.
        AfterStore = "AfterStore",
        /// Holding the ack or the offset commit.
        BeforeAck = "BeforeAck",
        /// Once the broker has the ack.
        AfterAck = "AfterAck",
    }
}

/// One entry of the fault schedule.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(has(self.at) ? 1 : 0) + (has(self.after) ? 1 : 0) + (has(self.scenario) ? 1 : 0) <= 1",
    "message": "set at most one of at, after and scenario",
}]))]
pub struct Fault {
    /// What goes wrong.
    pub kind: FaultKind,
    /// The point at which it strikes. The default is every step but the middle turns of a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Point>,
    /// Strikes on the clock instead, this long after the publish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<GoDuration>,
    /// Replays one scenario of an earlier run instead, such as `disconnect-before-ack`.
    #[schemars(length(min = 1, max = 253))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The least time for which a link stays down, or a step is delayed. The default is `0s`, and `3s` for `DatabaseOutage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<GoDuration>,
    /// How many times the same message is hit. The default is 1.
    #[schemars(range(min = 1, max = limits::REPEAT))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    /// Toxiproxy toxics that apply for the length of the scenario.
    #[schemars(length(max = limits::TOXICS))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub toxics: Vec<Toxic>,
}

impl Fault {
    /// Whether it asks for every point, and names no single one.
    pub fn is_sweep(&self) -> bool {
        self.after.is_none()
            && self.scenario.is_none()
            && self.at.is_none_or(|at| at == Point::EveryStep)
    }

    /// Whether it is of this kind, or names a scenario with a later fault that is.
    pub fn includes(&self, kind: FaultKind) -> bool {
        let later = format!("then{kind}").to_lowercase();
        self.kind == kind
            || (self.scenario.iter()).any(|name| name.replace('-', "").contains(&later))
    }
}

names! {
    /// One of a replica's connections.
    #[derive(Default)]
    Link {
        /// To the broker.
        #[default]
        Broker = "Broker",
        /// To the database.
        Database = "Database",
    }
}

names! {
    /// A toxic, under Toxiproxy's name for it.
    ToxicType {
        /// Delays data.
        Latency = "latency",
        /// Throttles data.
        Bandwidth = "bandwidth",
        /// Splits data into small pieces.
        Slicer = "slicer",
        /// Postpones closing.
        SlowClose = "slow_close",
        /// Closes after so many bytes.
        LimitData = "limit_data",
        /// Discards data, and closes after a time.
        Timeout = "timeout",
        /// Resets the connection.
        ResetPeer = "reset_peer",
    }
}

impl ToxicType {
    /// The attributes that Toxiproxy reads for this toxic. It ignores others in silence.
    pub const fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Latency => &["latency", "jitter"],
            Self::Bandwidth => &["rate"],
            Self::Slicer => &["average_size", "size_variation", "delay"],
            Self::SlowClose => &["delay"],
            Self::LimitData => &["bytes"],
            Self::Timeout | Self::ResetPeer => &["timeout"],
        }
    }
}

names! {
    /// The direction in which a toxic acts.
    #[derive(Default)]
    ToxicStream {
        /// Towards the consumer.
        #[default]
        Downstream = "downstream",
        /// Away from the consumer.
        Upstream = "upstream",
    }
}

/// A Toxiproxy toxic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Toxic {
    /// The connection that it acts on.
    #[serde(default)]
    pub link: Link,
    /// Toxiproxy's name for the toxic.
    pub r#type: ToxicType,
    /// `downstream` acts on data towards the consumer, `upstream` on data from it.
    #[serde(default)]
    pub stream: ToxicStream,
    /// The chance that it applies to a connection.
    #[serde(default = "always")]
    #[schemars(range(min = 0, max = 1))]
    pub toxicity: f64,
    /// Toxiproxy's attributes for this type, such as `latency: 100`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attributes: BTreeMap<String, i64>,
}

fn always() -> f64 {
    1.0
}
