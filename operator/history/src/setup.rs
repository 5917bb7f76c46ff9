//! What a run tests.

use collider_api::schema::is_default;
use collider_api::{BrokerKind, DatabaseKind, Guarantee, Mode};
use serde::{Deserialize, Serialize};

use crate::change::Collection;
use crate::chapter::Chapter;

/// The parts of an experiment that a verdict depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    /// The kind of broker.
    pub broker: BrokerKind,
    /// Whether the messages go to a FIFO queue of SQS.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fifo: bool,
    /// Whether a new reader chooses where to start, until it has settled a message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_positions: bool,
    /// The ways in which the broker can take a delivery back from this consumer, as its dialect names them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub revocations: Vec<String>,
    /// The kind of database.
    #[serde(default, skip_serializing_if = "is_default")]
    pub database: DatabaseKind,
    /// What the consumer claims.
    pub mode: Mode,
    /// How many replicas run at a time.
    pub replicas: u32,
    /// When the times of the entries begin, in microseconds since 1970.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started_us: i64,
    /// The declared effects.
    pub effects: Vec<EffectInfo>,
    /// The experiment's `ignore`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore: Vec<String>,
    /// Its `skip`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: Vec<String>,
    /// Its stubs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stubs: Vec<StubInfo>,
    /// The companions that have turned out to be Redis. Their requests are commits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub redis: Vec<String>,
    /// Whether the consumer could reach what is outside the run, unseen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsealed: bool,
    /// Whether the run finds out which steps child processes take.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sees_children: bool,
    /// Which message it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chapter: Chapter,
}

/// One of the experiment's effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EffectInfo {
    /// Its name.
    pub name: String,
    /// True if it is a number that cannot tell one message from another.
    pub shared: bool,
    /// How often it may happen, if that is not left to the prediction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guarantee: Option<Guarantee>,
    /// What the far side recognizes a repeat by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// What it is about, unless it reads a number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outlet: Option<Outlet>,
}

/// One of the experiment's stubs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StubInfo {
    /// Its name.
    pub name: String,
    /// How often anything may be sent to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guarantee: Option<Guarantee>,
    /// What it recognizes a repeat by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
}

/// The calls, the mail or the publishes that one of the experiment's effects is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of the experiment")]
pub enum Outlet {
    /// `effects[].http`, with its path masked as a collection's is.
    Call {
        to: String,
        method: Option<String>,
        path: Option<String>,
    },
    /// `effects[].mail`.
    Mail { to: String },
    /// `effects[].publish`.
    Publish { destination: String },
}

impl Setup {
    /// That of a consumer with nothing declared.
    pub fn new(broker: BrokerKind, mode: Mode, replicas: u32) -> Self {
        Self {
            broker,
            fifo: false,
            has_positions: false,
            revocations: Vec::new(),
            database: DatabaseKind::default(),
            mode,
            replicas,
            started_us: 0,
            effects: Vec::new(),
            ignore: Vec::new(),
            skip: Vec::new(),
            stubs: Vec::new(),
            redis: Vec::new(),
            unsealed: false,
            sees_children: false,
            chapter: Chapter::default(),
        }
    }

    /// The declared effect that is about a collection.
    pub fn declared(&self, collection: &Collection) -> Option<&EffectInfo> {
        (self.effects.iter()).find(|effect| match (&effect.outlet, collection) {
            (Some(outlet), _) => outlet.includes(collection),
            (None, Collection::Measure { name }) => *name == effect.name,
            (None, _) => false,
        })
    }

    /// The stub of this name.
    pub fn stub(&self, name: &str) -> Option<&StubInfo> {
        self.stubs.iter().find(|stub| stub.name == name)
    }
}

impl Outlet {
    fn includes(&self, collection: &Collection) -> bool {
        match (self, collection) {
            (
                Self::Call { to, method, path },
                Collection::Call {
                    method: used,
                    path: called,
                    ..
                },
            ) => {
                collection.is_called(to)
                    && (method.as_ref())
                        .map_or(!collection.is_read(), |m| m.eq_ignore_ascii_case(used))
                    && (path.as_ref()).is_none_or(|path| same_path(path, called))
            }
            (Self::Mail { to }, Collection::Mail { .. })
            | (Self::Publish { destination: to }, Collection::Publish { .. }) => {
                collection.is_called(to)
            }
            _ => false,
        }
    }
}

fn same_path(pattern: &str, path: &str) -> bool {
    let [pattern, path] = [pattern, path].map(|text| text.split('/'));
    pattern.clone().count() == path.clone().count()
        && (pattern.zip(path)).all(|(wanted, got)| wanted == "*" || wanted == got)
}
