//! Finds which messages a change is about, and makes it read the same for every message.

use collider_api::hash;
use collider_api::placeholders::MessageValues;
use collider_history::{Change, Collection, MessageId, Record};
use collider_judge::is_secret;
use serde_json::Value;
use uuid::Uuid;

use super::content::{shorten, unwrap};
use super::ids::{Id, Ids};
use crate::redact::Redactor;

/// A change as its server tells of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub collection: Collection,
    pub key: Option<String>,
    pub old: Option<Value>,
    pub new: Option<Value>,
    pub expires: bool,
}

pub struct Recorder {
    ids: Ids,
    pub redactor: Option<Redactor>,
    /// It is never stored, so that a secret cannot be guessed from its hash.
    salt: Uuid,
}

impl Item {
    /// An order to delete all of a collection, until it is given more.
    pub fn new(collection: Collection) -> Self {
        Self {
            collection,
            key: None,
            old: None,
            new: None,
            expires: false,
        }
    }

    /// A row of a table whose primary key has these columns, if it has one.
    pub fn row(name: String, keys: &[String], old: Option<Value>, new: Option<Value>) -> Self {
        let row = new.as_ref().or(old.as_ref()).filter(|_| !keys.is_empty());
        let key = row.map(|row| {
            let value = |column: &String| row[column].as_str().unwrap_or_default();
            Vec::from_iter(keys.iter().map(value)).join(", ")
        });
        Self {
            key,
            old,
            new,
            ..Self::new(Collection::Table { name })
        }
    }
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            ids: Ids::default(),
            redactor: None,
            salt: Uuid::new_v4(),
        }
    }

    /// Makes one of a message's values known, with its placeholder.
    pub fn introduce(&mut self, message: MessageId, values: &MessageValues, id: (&str, &str)) {
        self.ids.add(message, values, id);
    }

    /// The change as a history has it. The consumer has the messages `in_hand`.
    pub fn describe(&self, mut item: Item, in_hand: &[MessageId]) -> Change {
        item.old.iter_mut().chain(&mut item.new).for_each(unwrap);
        let text = |value: &Option<Value>| value.as_ref().map(Value::to_string).unwrap_or_default();
        let (old, new, place) = (text(&item.old), text(&item.new), item.collection.name());
        let key = item.key.as_deref().unwrap_or_default();
        let before = Vec::from_iter(self.ids.find(&old).into_iter().map(|one| one.1));
        let texts = [&new[..], key, &place].into_iter();
        let now = Vec::from_iter(texts.flat_map(|text| self.ids.find(text)).map(|one| one.1));
        // A row may list many messages. The one that this change has added says most.
        let is_added = |id: &&Id| !before.iter().any(|other| other.message == id.message);
        let mut named = latest_named(now.iter().copied().filter(is_added), in_hand);
        if named.is_empty() {
            let all = if new.is_empty() { &before } else { &now };
            named = latest_named(all.iter().copied(), in_hand);
        }
        let story = named.first().map(|id| id.story.as_str());
        let hides = item.collection.is_outgoing();
        let record = |value: Option<Value>, text: &str| {
            let digest = hash(&(self.salt.as_u128(), &place, text), 16);
            value.map(|value| Record::new(digest, &self.present(value, story, hides)))
        };
        let mut collection = item.collection.clone();
        match &mut collection {
            Collection::Table { name } => *name = self.mask(name, story),
            Collection::Keys { pattern: name, .. } | Collection::Publish { route: name } => {
                *name = pattern(&self.mask(name, story))
            }
            _ => {}
        }
        Change {
            collection,
            key: item.key.as_ref().map(|key| self.leaf(key, story)),
            messages: named.iter().map(|id| id.message).collect(),
            old: record(item.old, &old),
            new: record(item.new, &new),
            expires: item.expires,
        }
    }

    /// A host's name as a history has it, with `*` in place of any message's id.
    pub fn host(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while let Some((place, _)) = self.ids.find(&name).pop() {
            name.replace_range(place, "*");
        }
        self.leaf(&name, None)
    }

    /// With `hides`, a field that is named like a credential is kept only as a hash.
    fn present(&self, value: Value, story: Option<&str>, hides: bool) -> Value {
        match value {
            Value::String(text) => self.leaf(&text, story).into(),
            Value::Number(number) => match self.mask(&number.to_string(), story) {
                masked if masked.contains('$') => masked.into(),
                _ => number.into(),
            },
            Value::Array(all) => {
                Value::from_iter(all.into_iter().map(|one| self.present(one, story, hides)))
            }
            Value::Object(all) => {
                let fields = all.into_iter().map(|(name, value)| {
                    let mut value = self.present(value, story, hides);
                    if hides && is_secret(&name) {
                        self.hide(&mut value);
                    }
                    (self.leaf(&name, story), value)
                });
                Value::Object(fields.collect())
            }
            other => other,
        }
    }

    fn hide(&self, value: &mut Value) {
        match value {
            Value::Array(all) => all.iter_mut().for_each(|one| self.hide(one)),
            Value::Object(all) => all.values_mut().for_each(|one| self.hide(one)),
            Value::String(_) | Value::Number(_) => {
                let text = value.to_string();
                // What it held of the message is no secret, and may be its key.
                let mark = if text.contains("$(") { "$(…)" } else { "" };
                *value = format!("***{}{mark}", hash(&(self.salt.as_u128(), &text), 12)).into();
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn leaf(&self, text: &str, story: Option<&str>) -> String {
        let masked = self.mask(text, story);
        shorten(&match &self.redactor {
            Some(redactor) => redactor.value(&masked),
            None => masked,
        })
    }

    /// The text with placeholders for the ids of one story's messages.
    fn mask(&self, text: &str, story: Option<&str>) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (place, id) in self.ids.find(text) {
            if Some(id.story.as_str()) == story && place.start >= done {
                masked.extend([&text[done..place.start], &id.placeholder]);
                done = place.end;
            }
        }
        masked + &text[done..]
    }
}

/// One id of each message that is named, the latest first. Those in hand go before earlier ones,
/// which a row may well refer to. An entity stands for the latest message of its story.
fn latest_named<'a>(ids: impl Iterator<Item = &'a Id>, in_hand: &[MessageId]) -> Vec<&'a Id> {
    let mut ids = Vec::from_iter(ids);
    let rank = |id: &Id| (!in_hand.contains(&id.message), id.is_entity);
    ids.sort_by_key(|id| (rank(id), std::cmp::Reverse(id.message)));
    let best = ids.first().map(|id| rank(id));
    ids.retain(|id| Some(rank(id)) == best);
    ids.dedup_by(|one, other| {
        one.story == other.story && (one.is_entity || one.message == other.message)
    });
    ids
}

/// A key or a route, with `*` for each part that is a number or looks like an id.
fn pattern(name: &str) -> String {
    let is_gap = |c: char| ":./{}".contains(c);
    let parts = name.split_inclusive(is_gap).map(|piece| {
        let part = piece.trim_end_matches(is_gap);
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        let is_id = !part.contains("$(")
            && !part.ends_with(')')
            && digits > 0
            && (part.len() >= 16 && digits >= 3
                || digits >= 5
                || (name.contains(':') && digits == part.len()));
        if is_id {
            piece.replacen(part, "*", 1)
        } else {
            piece.to_owned()
        }
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const IDS: [&str; 2] = [
        "123e4567-e89b-42d3-a456-426614174000",
        "00ff4567-e89b-42d3-a456-426614174abc",
    ];

    fn describe(item: Item, in_hand: &[MessageId]) -> Change {
        let mut recorder = Recorder::new();
        for (message, id) in (0..).zip(IDS) {
            let mut values = MessageValues::new(id.into(), 0, Default::default());
            values.entity = message.to_string();
            recorder.introduce(message, &values, (id, "$(UUID)"));
        }
        recorder.describe(item, in_hand)
    }

    #[test]
    fn only_the_message_in_hand_is_masked_however_its_id_is_spelt() {
        let row = json!({"id": IDS[0].replace('-', "").to_uppercase(), "previous": IDS[1]});
        let item = Item {
            new: Some(row),
            ..Item::new(Collection::Table { name: "t".into() })
        };
        let change = describe(item, &[0]);
        assert_eq!(change.messages, [0]);
        assert_eq!(
            change.new.unwrap().value(),
            json!({"id": "$(UUID)", "previous": IDS[1]})
        );
    }

    #[test]
    fn a_credential_in_a_call_is_kept_only_as_a_hash() {
        let headers = [
            ("authorization", "Bearer sk_live"),
            ("idempotency-key", "k1"),
        ];
        let headers = headers.map(|(name, value)| (name.into(), value.into()));
        let call = crate::record::call(
            "psp".into(),
            ("POST", "/a?api_key=sk_live"),
            &headers,
            br#"{"password": "sk_live"}"#,
        );
        let text = describe(call, &[]).new.unwrap().text().to_owned();
        assert!(!text.contains("sk_live") && text.contains("k1"), "{text}");
    }
}
