//! What the consumer does to the world. A row, a Redis key, a call, a mail and a publish all have
//! one shape: the collection that they belong to, and JSON.

use collider_api::schema::is_default;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::ids::MessageId;

/// Ends a text of which only the start is kept. A hash of the rest follows it.
pub const CUT: char = '…';

/// One item that is added, changed, removed or sent. With neither `old` nor `new` it is an order to
/// delete, whether or not anything was there: a `TRUNCATE`, or the `DEL` of a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Where it is.
    pub collection: Collection,
    /// What tells it from the other items there, if that is known: a primary key, or a key's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// The messages whose ids it holds. The placeholders stand in place of those of the first one's
    /// story: `$(UUID)` for the story's first message, and `$(UUID:2)` for its second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: Vec<MessageId>,
    /// The item before, unless it is new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old: Option<Record>,
    /// The item after, unless it is removed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<Record>,
    /// Whether it has a time to live.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: bool,
}

/// One version of an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// A hash of it as it was, with no placeholders, which ties a change to the one before.
    pub digest: String,
    /// It is kept as text, which takes a fraction of the memory of a tree.
    #[serde(rename = "value", serialize_with = "as_tree")]
    #[serde(deserialize_with = "from_tree")]
    json: Box<str>,
}

/// Where items are. It reads the same for every message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Collection {
    /// The number that the declared effect of this name reads.
    Measure { name: String },
    /// A table, with its schema unless that is the default one.
    Table { name: String },
    /// Keys in a Redis companion. In `pattern`, a part that looks like an id is `*`.
    Keys { to: String, pattern: String },
    /// HTTP requests to a stub or a companion. In `path`, a segment that looks like an id is `*`.
    Call {
        to: String,
        method: String,
        path: String,
    },
    /// Mail to a stub or a companion.
    Mail { to: String },
    /// Messages to the broker, or to a channel of Redis.
    Publish { route: String },
    /// Requests to a companion whose protocol is unknown.
    Exchange { to: String },
}

impl Change {
    /// One in this collection, with no content yet.
    pub fn new(collection: Collection) -> Self {
        Self {
            collection,
            key: None,
            messages: Vec::new(),
            old: None,
            new: None,
            expires: false,
        }
    }
}

impl Record {
    /// One with this content.
    pub fn new(digest: String, value: &Value) -> Self {
        let json = value.to_string().into();
        Self { digest, json }
    }

    /// Its content.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// The same, as JSON text.
    pub fn text(&self) -> &str {
        &self.json
    }
}

fn as_tree<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    let tree: Value = serde_json::from_str(json).map_err(serde::ser::Error::custom)?;
    tree.serialize(serializer)
}

fn from_tree<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<str>, D::Error> {
    Ok(Value::deserialize(deserializer)?.to_string().into())
}

impl Collection {
    /// What verdicts call it, which is also the entry of `ignore` that lists it.
    pub fn name(&self) -> String {
        match self {
            Self::Keys { to, pattern } => format!("{to}.{pattern}"),
            _ => self.place().to_owned(),
        }
    }

    /// The table, the stub, the companion or the destination.
    pub fn place(&self) -> &str {
        match self {
            Self::Measure { name } | Self::Table { name } => name,
            Self::Keys { to, .. }
            | Self::Call { to, .. }
            | Self::Mail { to }
            | Self::Exchange { to } => to,
            Self::Publish { route } => route,
        }
    }

    /// Every name that it goes by. A table's schema and a host's port may be left out, and a route is also known by
    /// its exchange and by its routing key.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.name(), self.place().to_owned()];
        match self {
            Self::Table { name } => names.push(match name.rsplit_once('.') {
                Some((_, bare)) => bare.to_owned(),
                None => format!("public.{name}"),
            }),
            Self::Publish { route } => {
                let parts = route.split_once('/').into_iter();
                names.extend(parts.flat_map(|(exchange, key)| [exchange.into(), key.into()]));
            }
            Self::Call { to, .. } | Self::Mail { to } => {
                names.extend(to.rsplit_once(':').map(|(host, _)| host.into()))
            }
            _ => {}
        }
        names
    }

    /// Whether it goes by this name.
    pub fn is_called(&self, name: &str) -> bool {
        self.names().iter().any(|own| own == name)
    }

    /// Whether its items leave for good, so that nothing can change them or take them back.
    pub fn is_outgoing(&self) -> bool {
        !matches!(
            self,
            Self::Measure { .. } | Self::Table { .. } | Self::Keys { .. }
        )
    }

    /// Whether its calls change nothing.
    pub fn is_read(&self) -> bool {
        const READS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];
        matches!(self, Self::Call { method, .. } if READS.contains(&method.as_str()))
    }
}
