//! What Redis keys hold, as items.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use collider_history::Collection;
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::connection::{Connection, Frame, Words, texts};
use crate::record::{Item, text};

/// One key, as it was last read. Each member of a set, a list or a stream is an item of its own, so
/// that adding one does not record all the others again.
#[derive(Default)]
pub struct Content {
    /// By what tells each from the others, and which of its kind it is.
    items: BTreeMap<(String, usize), Value>,
    pub expiry: Option<Instant>,
}

impl Content {
    pub async fn read(connection: &mut Connection, key: &[u8]) -> Result<Self> {
        let kind = texts(connection.require(&[b"TYPE", key]).await?).concat();
        let (verb, range): (_, &[_]) = match &kind[..] {
            b"none" => return Ok(Self::default()),
            b"string" => ("GET", &[]),
            b"hash" => ("HGETALL", &[]),
            b"set" => ("SMEMBERS", &[]),
            b"zset" => ("ZRANGE", &["0", "-1", "WITHSCORES"]),
            b"list" => ("LRANGE", &["0", "-1"]),
            b"stream" => ("XRANGE", &["-", "+"]),
            _ => ("DUMP", &[]),
        };
        let words = [verb.as_bytes(), key]
            .into_iter()
            .chain(range.iter().map(|word| word.as_bytes()));
        // The key may be gone by now, or of another type. The stream then tells of it again.
        let reply = connection.ask(&Vec::from_iter(words)).await?;
        let expiry = match connection.require(&[b"PTTL", key]).await? {
            Frame::Integer(left @ 0..) => {
                Instant::now().checked_add(Duration::from_millis(left.unsigned_abs()))
            }
            _ => None,
        };
        let mut items = BTreeMap::new();
        for (name, mut fields) in parts(verb, reply) {
            fields["(key)"] = text(key).into();
            if expiry.is_some() {
                fields["(expires)"] = true.into();
            }
            let mut alike = items.range((name.clone(), 0)..=(name.clone(), usize::MAX));
            let number = alike.next_back().map_or(0, |((_, number), _)| number + 1);
            items.insert((name, number), fields);
        }
        Ok(Self { items, expiry })
    }

    /// How a key of the companion `to` has changed from this to `now`.
    pub fn changes(&self, now: &Self, to: &str, key: &[u8]) -> Vec<Item> {
        let gone = self.items.keys().filter(|id| !now.items.contains_key(*id));
        let all = now.items.keys().chain(gone);
        let changed = all.filter(|id| self.items.get(*id) != now.items.get(*id));
        let each = changed.map(|id| {
            let new = now.items.get(id).cloned();
            let whole = deletion(to, key);
            Item {
                key: whole
                    .key
                    .map(|key| format!("{key} {}", id.0).trim_end().into()),
                old: self.items.get(id).cloned(),
                expires: if new.is_some() { now } else { self }.expiry.is_some(),
                new,
                ..whole
            }
        });
        each.collect()
    }
}

/// The items in the reply to `verb`, each with its name within the key.
fn parts(verb: &str, reply: Frame) -> Vec<(String, Value)> {
    let pair = |pair: &[Vec<u8>]| (text(&pair[0]), Value::from(text(&pair[1])));
    let pairs = |words: Words| Vec::from_iter(words.chunks_exact(2).map(pair));
    match (verb, reply) {
        ("XRANGE", Frame::Array(entries)) => {
            let entry = |mut words: Words| {
                (!words.is_empty())
                    .then(|| (text(&words.remove(0)), Map::from_iter(pairs(words)).into()))
            };
            entries.into_iter().map(texts).filter_map(entry).collect()
        }
        ("HGETALL", reply) => {
            // A hash is one record, but for the fields that are ids, which make it an index.
            let is_id = |(name, _): &(String, Value)| collider_history::is_id_name(name);
            let (index, record): (Vec<_>, Vec<_>) =
                pairs(texts(reply)).into_iter().partition(is_id);
            let record =
                (!record.is_empty()).then(|| (String::new(), Map::from_iter(record).into()));
            let index = index
                .into_iter()
                .map(|(name, value)| (name.clone(), json!({"field": name, "value": value})));
            index.chain(record).collect()
        }
        ("ZRANGE", reply) => (pairs(texts(reply)).into_iter())
            .map(|(name, score)| (name.clone(), json!({"member": name, "score": score})))
            .collect(),
        ("SMEMBERS" | "LRANGE", reply) => (texts(reply).iter())
            .map(|one| (text(one), json!({"member": text(one)})))
            .collect(),
        (_, reply) => (texts(reply).iter())
            .map(|one| (String::new(), json!({"value": text(one)})))
            .collect(),
    }
}

/// The keys that a command orders to be deleted. If one is not there, the stream does not tell of it.
pub fn deletions(to: &str, words: &Words) -> Vec<Item> {
    let keys = words.split_first().filter(|(verb, _)| is_deletion(verb));
    (keys.into_iter().flat_map(|(_, keys)| keys))
        .map(|key| deletion(to, key))
        .collect()
}

pub fn is_deletion(verb: &[u8]) -> bool {
    verb.eq_ignore_ascii_case(b"DEL") || verb.eq_ignore_ascii_case(b"UNLINK")
}

pub fn deletion(to: &str, key: &[u8]) -> Item {
    let (to, pattern) = (to.into(), text(key));
    Item {
        key: Some(pattern.clone()),
        ..Item::new(Collection::Keys { to, pattern })
    }
}
