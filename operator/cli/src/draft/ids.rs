//! Finds the ids in sample messages, and puts placeholders in their place. Nothing here does I/O.

use std::collections::BTreeMap;
use std::ops::Range;

use heck::ToSnakeCase;
use serde_json::Value;

/// What lasts beyond one message, and may well have several.
const ENTITIES: [&str; 14] = [
    "account",
    "customer",
    "user",
    "wallet",
    "member",
    "client",
    "subscriber",
    "buyer",
    "player",
    "device",
    "merchant",
    "tenant",
    "organization",
    "org",
];
/// What a message only refers to.
const REFERENCES: [&str; 12] = [
    "category",
    "country",
    "currency",
    "plan",
    "price",
    "product",
    "region",
    "schema",
    "sku",
    "template",
    "type",
    "warehouse",
];
const ID_WORDS: [&str; 6] = ["id", "uuid", "guid", "ulid", "ref", "reference"];
/// The first words of a field that says when the message was made.
const TIMES: [&str; 8] = [
    "created",
    "emitted",
    "occurred",
    "placed",
    "published",
    "sent",
    "time",
    "timestamp",
];

/// A value of a sample, and the nearest name above it.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// As it is written, with no quotes.
    pub value: String,
    is_number: bool,
    /// Whether it is in an object that is one of a list.
    is_in_list: bool,
}

/// A field, and what it becomes.
pub type Change = (Field, String);

/// Each scalar of a JSON text, also within a string that holds JSON. Of any other text, each UUID.
pub fn fields(text: &str) -> Vec<Field> {
    let mut all = Vec::new();
    match serde_json::from_str(text) {
        Ok(json) => walk(&json, "", false, &mut all),
        Err(_) => all.extend(uuids(text.as_bytes()).map(|at| field("a UUID", &text[at]))),
    }
    all
}

/// One that is outside the body, such as a header.
pub fn field(name: &str, value: &str) -> Field {
    Field {
        name: name.into(),
        value: value.into(),
        is_number: false,
        is_in_list: false,
    }
}

fn walk(json: &Value, name: &str, is_in_list: bool, all: &mut Vec<Field>) {
    match json {
        Value::Object(entries) => {
            for (key, value) in entries {
                // `customer.id` and Avro's `{"string": …}` go by the name above them.
                let is_bare = ["id", "string", "long"].contains(&&key[..]) && !name.is_empty();
                let name = if is_bare {
                    format!("{name}.{key}")
                } else {
                    key.clone()
                };
                walk(value, &name, is_in_list, all);
            }
        }
        Value::Array(items) => items.iter().for_each(|one| {
            walk(
                one,
                name,
                is_in_list || (one.is_object() && !name.is_empty()),
                all,
            )
        }),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => walk(&inner, "", is_in_list, all),
            _ => all.push(Field {
                is_in_list,
                ..field(name, text)
            }),
        },
        Value::Number(number) => all.push(Field {
            is_number: true,
            is_in_list,
            ..field(name, &number.to_string())
        }),
        _ => {}
    }
}

/// The place of each UUID.
pub fn uuids(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let starts = bytes
        .windows(36)
        .enumerate()
        .filter(|(_, window)| is_uuid(window));
    starts.map(|(start, _)| start..start + 36)
}

fn is_uuid(bytes: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| {
        if [8, 13, 18, 23].contains(&at) {
            *byte == b'-'
        } else {
            byte.is_ascii_hexdigit()
        }
    };
    bytes.len() == 36 && bytes.iter().enumerate().all(fits)
}

impl Field {
    fn words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.name.to_snake_case().split('_').map(String::from));
        words.retain(|word| !word.is_empty() && word != "string" && word != "long");
        words
    }

    fn has(&self, signs: &[&str]) -> bool {
        self.words().iter().any(|word| signs.contains(&&word[..]))
    }

    fn is_id(&self) -> bool {
        let (words, value) = (self.words(), &self.value);
        let is_named = match &words[..] {
            [.., before, last] if last == "key" => {
                ["idempotency", "dedup", "deduplication"].contains(&&before[..])
            }
            [_, .., last] if last == "number" || last == "no" => self.has(&["order", "invoice"]),
            [.., last] => ID_WORDS.contains(&&last[..]),
            [] => false,
        };
        // A task's arguments have no names.
        let is_coded = (words.is_empty() || self.name == "args")
            && value.split_once(['_', '-']).is_some_and(|(word, rest)| {
                word.chars().all(char::is_alphabetic)
                    && rest.contains(char::is_numeric)
                    && rest.chars().all(char::is_alphanumeric)
            });
        let is_plain = !value.is_empty()
            && value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-:.|#".contains(c));
        let is_whole = !self.is_number || value.chars().all(|c| c.is_ascii_digit());
        is_plain && is_whole && (is_named || is_coded || is_uuid(value.as_bytes()))
    }

    /// Whether the schema's own rows may be what it refers to.
    fn is_seeded(&self, sql: &str) -> bool {
        let words = self.words();
        let stem = words
            .iter()
            .rev()
            .find(|word| !ID_WORDS.contains(&&word[..]));
        let mut inserts = sql
            .split("insert into")
            .skip(1)
            .chain(sql.split("\ncopy ").skip(1));
        match self.is_number {
            true => stem.is_some_and(|stem| {
                inserts.any(|rest| {
                    rest.split(['(', '\n'])
                        .next()
                        .is_some_and(|table| table.contains(stem.trim_end_matches('y')))
                })
            }),
            false => {
                ['\'', '\t', '\n']
                    .iter()
                    .any(|edge| sql.contains(&format!("{edge}{}", self.value.to_lowercase())))
                    && self.value.len() > 1
            }
        }
    }

    /// It keeps a prefix such as `ord_`, and the length of a long id, since a consumer may check those.
    fn with_placeholder(&self, uuid: &str, number: &str) -> String {
        let value = &self.value;
        let start = value
            .rfind(['_', '-', ':', '|', '#'])
            .map_or(0, |at| at + 1);
        match uuids(value.as_bytes()).next() {
            Some(at) => format!("{}{uuid}{}", &value[..at.start], &value[at.end..]),
            None if self.is_number => number.into(),
            None if value.len() - start >= 16 => format!("{}{number}", &value[..value.len() - 10]),
            None => format!(
                "{}{number}",
                value[..start].to_owned()
                    + value[start..]
                        .trim_end_matches(|c: char| !c.is_ascii_alphabetic())
                        .get(..)
                        .filter(|word| word.chars().all(char::is_alphabetic))
                        .unwrap_or_default()
            ),
        }
    }

    fn time(&self) -> Option<String> {
        let is_time = self
            .words()
            .first()
            .is_some_and(|word| TIMES.contains(&&word[..]));
        match self.is_number {
            true => (is_time && self.value.len() == 13).then(|| "$(NOW_MS)".into()),
            false => (is_time
                && self.value.ends_with('Z')
                && self.value.parse::<jiff::Timestamp>().is_ok())
            .then(|| "$(NOW)".into()),
        }
    }
}

/// The changes to each sample of a story, and the ids that stay because `sql` has their rows.
pub fn changes(samples: &[Vec<Field>], sql: &str) -> (Vec<Vec<Change>>, Vec<String>) {
    let (sql, mut seeded) = (sql.to_lowercase(), Vec::new());
    let is_shared = |field: &Field| {
        let has_it = |sample: &&Vec<Field>| {
            sample
                .iter()
                .any(|other| other.value == field.value && other.is_id())
        };
        samples.iter().filter(has_it).count() > 1
    };
    let mut all = Vec::new();
    for sample in samples {
        let (mut changes, mut items) = (Vec::new(), BTreeMap::new());
        let ids = sample
            .iter()
            .filter(|one| one.is_id() && !one.has(&REFERENCES));
        let (kept, ids): (Vec<_>, Vec<_>) = ids.partition(|one| one.is_seeded(&sql));
        seeded.extend(kept.iter().map(|one| one.name.clone()));
        let is_entity = |one: &Field| !one.is_in_list && (is_shared(one) || one.has(&ENTITIES));
        let has_own = ids.iter().any(|one| !is_entity(one) && !one.is_in_list);
        let mut entity = None;
        for id in ids {
            let next = items.len() + 1;
            let new = match id.is_in_list {
                true if id.is_number => continue,
                // Each item needs an id of its own.
                true => {
                    let item = *items.entry(id.value.clone()).or_insert(next);
                    id.with_placeholder(
                        &format!("{item:08x}-0000-4000-8000-00$(ID)"),
                        &format!("$(ID){item}"),
                    )
                }
                false if is_entity(id) && (has_own || samples.len() > 1) => {
                    // Two parties of one kind, as in a transfer, must not become one.
                    let first: &Field = entity.get_or_insert(id);
                    let kind = |one: &Field| ENTITIES.iter().position(|word| one.has(&[word]));
                    if first.value != id.value && kind(first) == kind(id) && !is_shared(id) {
                        continue;
                    }
                    id.with_placeholder("$(ENTITY)", "$(ENTITY_ID)")
                }
                false => id.with_placeholder("$(UUID)", "$(ID)"),
            };
            changes.push((id.clone(), new));
        }
        changes.extend(
            sample
                .iter()
                .filter_map(|one| Some((one.clone(), one.time()?))),
        );
        all.push(changes);
    }
    seeded.dedup();
    (all, seeded)
}

/// The text with these changes, and otherwise as it is. A short value is changed only under its own name.
pub fn apply(text: &str, changes: &[Change]) -> String {
    let mut places = BTreeMap::new();
    for (field, new) in changes {
        let key = field.name.rsplit('.').next().unwrap_or_default();
        for (start, _) in text.match_indices(&field.value) {
            let (before, after) = (&text[..start], &text[start + field.value.len()..]);
            let is_inner = |c: char| c.is_alphanumeric() || (field.is_number && c == '.');
            let is_whole = !before.ends_with(is_inner) && !after.starts_with(is_inner);
            let lead = before.trim_end_matches(|c: char| c.is_whitespace() || "\\\":".contains(c));
            let is_distinct =
                !field.is_number && field.value.len() >= 5 && !new.starts_with("$(NOW");
            if is_whole
                && (is_distinct
                    || text == field.value
                    || (!key.is_empty()
                        && lead
                            .strip_suffix(key)
                            .is_some_and(|rest| rest.ends_with('"'))))
            {
                places
                    .entry(start)
                    .or_insert((start + field.value.len(), new));
            }
        }
    }
    let (mut result, mut done) = (String::new(), 0);
    for (start, (end, new)) in places {
        if start >= done {
            result.extend([&text[done..start].replace("$(", "$$("), &new[..]]);
            done = end;
        }
    }
    result + &text[done..].replace("$(", "$$(")
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str = "0b9c1c2e-5f0a-4c57-9d0e-3a6f4d2b7c11";
    const B: &str = "7d3e9a40-1b2c-4d5e-8f60-718293a4b5c6";

    fn changed(samples: &[&str], sql: &str) -> Vec<String> {
        let texts = Vec::from_iter(
            samples
                .iter()
                .map(|text| text.replace("<A>", A).replace("<B>", B)),
        );
        let (all, _) = changes(&Vec::from_iter(texts.iter().map(|text| fields(text))), sql);
        texts
            .iter()
            .zip(&all)
            .map(|(text, own)| apply(text, own))
            .collect()
    }

    #[test]
    fn ids_keep_their_form_and_all_else_stays_as_it_is_written() {
        for (sample, expected) in [
            (
                r#"{"id":"<A>", "customer": {"id": 7}, "quantity": 7, "total": 7.50, "productId": "<B>"}"#,
                format!(r#"{{"id":"$(UUID)", "customer": {{"id": $(ENTITY_ID)}}, "quantity": 7, "total": 7.50, "productId": "{B}"}}"#),
            ),
            (
                r#"{"order_id": "ord_8f2k1", "url": "/orders/ord_8f2k1", "note": "$(X)", "createdAt": "2026-01-02T03:04:05Z"}"#,
                r#"{"order_id": "ord_$(ID)", "url": "/orders/ord_$(ID)", "note": "$$(X)", "createdAt": "$(NOW)"}"#.into(),
            ),
            (r#"{"Message": "{\"userId\": 12}"}"#, r#"{"Message": "{\"userId\": $(ID)}"}"#.into()),
            (r#"{"id": 1, "lines": [{"id": "l-1"}, {"id": "l-2"}]}"#, r#"{"id": $(ID), "lines": [{"id": "l-$(ID)1"}, {"id": "l-$(ID)2"}]}"#.into()),
            ("<order id='<A>'/>", "<order id='$(UUID)'/>".into()),
        ] {
            assert_eq!(changed(&[sample], ""), [expected]);
        }
    }

    #[test]
    fn what_a_story_shares_is_its_entity_and_a_seeded_row_keeps_its_id() {
        let story = [
            r#"{"eventId": "<A>", "orderId": 5}"#,
            r#"{"eventId": "<B>", "orderId": 5}"#,
        ];
        assert_eq!(
            changed(&story, ""),
            [r#"{"eventId": "$(UUID)", "orderId": $(ENTITY_ID)}"#; 2]
        );
        let sample = [r#"{"id": "<A>", "customerId": 1, "accountId": "acc_1"}"#];
        let sql = "INSERT INTO customers (name) VALUES ('A'); insert into ledgers values ('acc_1')";
        assert_eq!(
            changed(&sample, sql),
            [r#"{"id": "$(UUID)", "customerId": 1, "accountId": "acc_1"}"#]
        );
    }
}
