//! Celery's lists, as its transport kombu keeps them. A worker pops a task, notes it in a hash, and
//! acknowledges it by deleting that note.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem;
use serde_json::{Value as Json, json};

use super::library::{Command, Habits, Job, Operation, Source};
use super::resp::Value;
use crate::Disposition;

/// The hash of the tasks that workers have in hand. Its index and its lock have names that start so.
pub const UNACKED: &[u8] = b"unacked";
/// What stands between a queue's name and a priority.
const PRIORITY: &[u8] = b"\x06\x16";
/// Parts of the names of bindings, of the workers' own talk, and of stored results.
const OWN: [&[u8]; 6] = [
    b"_kombu.",
    b".pidbox",
    b"celeryev",
    b"celery-task-meta-",
    b"celery-taskset-meta-",
    b"chord-unlock-",
];

pub(super) fn operations(command: &Command, habits: &mut Habits) -> Option<Vec<Operation>> {
    Some(match (command.verb, command.arguments) {
        ("BRPOP", [keys @ .., _]) => {
            let sources = BTreeSet::from_iter(keys.iter().map(|key| source(key)));
            let takes = |source| Operation::Takes {
                source,
                is_repeat: false,
            };
            sources.into_iter().map(takes).collect()
        }
        ("HSET", [key, ..]) if key.ends_with(UNACKED) => {
            habits.unacked_key = Some(key.to_vec());
            return None;
        }
        ("HDEL", [key, tag]) if key.ends_with(UNACKED) => vec![Operation::Settles {
            source: None,
            id: tag.to_vec(),
            disposition: Disposition::Ack,
        }],
        ("LPUSH" | "RPUSH", [key, envelope]) if !is_internal(key) => vec![Operation::Publishes {
            source: source(key),
            job: open(envelope)?,
            is_delayed: false,
        }],
        _ => return None,
    })
}

fn source(key: &[u8]) -> Source {
    let key = &key[..memmem::find(key, PRIORITY).unwrap_or(key.len())];
    Source::new(key, key)
}

fn is_internal(key: &[u8]) -> bool {
    let suffixes = [&b""[..], b"_index", b"_mutex"];
    let mut stems = suffixes.iter().filter_map(|end| key.strip_suffix(*end));
    stems.any(|stem| stem.ends_with(UNACKED))
        || OWN.iter().any(|part| memmem::find(key, part).is_some())
}

pub(super) fn owns(key: &[u8], queues: &BTreeSet<Vec<u8>>) -> bool {
    is_internal(key) || queues.contains(&source(key).key)
}

pub(super) fn job(from: &Source, reply: &Value) -> Option<Job> {
    let [key, envelope] = reply.texts()[..] else {
        return None;
    };
    (source(key).key == from.key && !is_internal(key)).then(|| open(envelope))?
}

fn open(stored: &[u8]) -> Option<Job> {
    let envelope: Json = serde_json::from_slice(stored).ok()?;
    let (properties, body) = (&envelope["properties"], envelope["body"].as_str()?);
    let named =
        ["correlation_id", "message_id"].map(|name| (name.replace('_', "-"), &properties[name]));
    let headers = envelope["headers"].as_object().into_iter().flatten();
    let headers = (headers.map(|(name, value)| (name.clone(), value))).chain(named);
    let texts = headers.filter_map(|(name, value)| match value {
        Json::Null => None,
        Json::String(text) => Some((name, text.clone().into())),
        other => Some((name, other.to_string().into())),
    });
    Some(Job {
        id: properties["delivery_tag"].as_str()?.into(),
        headers: texts.collect(),
        body: match properties["body_encoding"] == "base64" {
            true => STANDARD.decode(body).ok()?,
            false => body.into(),
        },
        is_repeat: envelope["headers"]["redelivered"] == true,
        stored: stored.into(),
    })
}

/// What a producer pushes onto `queue`. The properties have the names of `message.properties`.
pub fn envelope(
    (queue, tag): (&str, &str),
    headers: &BTreeMap<String, String>,
    properties: &BTreeMap<String, String>,
    body: &[u8],
) -> String {
    let property = |name| properties.get(name).map(String::as_str);
    let envelope = json!({
        "body": STANDARD.encode(body),
        "content-encoding": property("contentEncoding").unwrap_or("utf-8"),
        "content-type": property("contentType").unwrap_or("application/json"),
        "headers": headers,
        "properties": {
            "body_encoding": "base64",
            "correlation_id": property("correlationId"),
            "delivery_info": {"exchange": "", "routing_key": queue},
            "delivery_mode": 2,
            "delivery_tag": tag,
            "message_id": property("messageId"),
            "priority": 0,
            "reply_to": property("replyTo"),
        },
    });
    envelope.to_string()
}

/// The envelope as a worker puts it back.
pub fn restored(stored: &[u8]) -> Vec<u8> {
    let Ok(mut envelope) = serde_json::from_slice::<Json>(stored) else {
        return stored.into();
    };
    for place in ["/headers", "/properties/delivery_info"] {
        if let Some(Json::Object(fields)) = envelope.pointer_mut(place) {
            fields.insert("redelivered".into(), true.into());
        }
    }
    envelope.to_string().into()
}
