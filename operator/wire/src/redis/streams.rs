//! Streams with consumer groups.

use super::library::{Command, Habits, Job, Operation, Source, fields, text};
use super::resp::{Value, number};
use crate::Disposition;

/// The field of an entry that is its body. The others are its headers.
const BODY: &str = "body";

pub(super) fn operations(command: &Command, habits: &mut Habits) -> Option<Vec<Operation>> {
    let takes = |key, group| Operation::Takes {
        source: source(key, Some(group)),
        is_repeat: true,
    };
    Some(match (command.verb, command.arguments) {
        ("XREADGROUP", [_, group, _, rest @ ..]) => read(group, rest, habits)?,
        ("XACK" | "XACKDEL", [key, group, rest @ ..]) => settle(key, group, rest, Disposition::Ack),
        ("XCLAIM", [key, group, _, _, rest @ ..]) if after(rest, "JUSTID").is_some() => {
            let idle = after(rest, "IDLE").and_then(|rest| number::<u64>(rest.first()?));
            // An entry that is made to look idle is handed back.
            let disposition = idle
                .filter(|idle| *idle > 0)
                .map_or(Disposition::Extend, |idle| {
                    let delayed = habits.claims_after.is_some_and(|least| idle < least);
                    Disposition::Retry { delayed }
                });
            settle(key, group, rest, disposition)
        }
        ("XCLAIM" | "XAUTOCLAIM", [key, group, _, least, ..]) => {
            habits.claims_after = number(least);
            vec![takes(key, group)]
        }
        ("XPENDING", [key, ..]) => {
            habits.claims_after.get_or_insert(0);
            vec![Operation::Names(source(key, None))]
        }
        ("XGROUP" | "XINFO", [_, key, ..]) => vec![Operation::Names(source(key, None))],
        ("XADD", [key, rest @ ..]) => vec![Operation::Publishes {
            source: source(key, None),
            job: entry(b"", added(rest)),
            is_delayed: false,
        }],
        _ => return None,
    })
}

fn source(key: &[u8], group: Option<&[u8]>) -> Source {
    Source {
        group: group.map(text),
        ..Source::new(key, key)
    }
}

/// The words behind an option.
fn after<'a>(words: &'a [&'a [u8]], option: &str) -> Option<&'a [&'a [u8]]> {
    let is_it = |word: &&[u8]| word.eq_ignore_ascii_case(option.as_bytes());
    Some(&words[words.iter().position(is_it)? + 1..])
}

fn read(group: &[u8], words: &[&[u8]], habits: &mut Habits) -> Option<Vec<Operation>> {
    let streams = after(words, "STREAMS")?;
    let options = &words[..words.len() - streams.len()];
    let value = |option| number::<u64>(after(options, option)?.first()?);
    habits.blocks_for_ever |= value("BLOCK") == Some(0);
    habits.claims_after = value("CLAIM").or(habits.claims_after);
    let (keys, positions) = streams.split_at(streams.len() / 2);
    let each = keys.iter().zip(positions).flat_map(|(key, position)| {
        let source = source(key, Some(group));
        // With NOACK, to take an entry is to settle it. No id is given for that.
        let unanswered = after(options, "NOACK").map(|_| Operation::Settles {
            source: Some(source.clone()),
            id: Vec::new(),
            disposition: Disposition::Ack,
        });
        let is_repeat = *position != b">";
        unanswered
            .into_iter()
            .chain([Operation::Takes { source, is_repeat }])
    });
    Some(each.collect())
}

fn settle(key: &[u8], group: &[u8], words: &[&[u8]], disposition: Disposition) -> Vec<Operation> {
    let ids = words.iter().filter(|word| word.contains(&b'-'));
    let each = ids.map(|id| Operation::Settles {
        source: Some(source(key, Some(group))),
        id: id.to_vec(),
        disposition,
    });
    [Operation::Names(source(key, None))]
        .into_iter()
        .chain(each)
        .collect()
}

/// The fields of an `XADD`, which follow its options and its id.
fn added<'a>(mut words: &'a [&'a [u8]]) -> &'a [&'a [u8]] {
    while let [word, rest @ ..] = words {
        let skipped = match (&word.to_ascii_uppercase()[..], rest.first()) {
            (b"NOMKSTREAM" | b"KEEPREF" | b"DELREF" | b"ACKED", _) => 0,
            (b"MAXLEN" | b"MINID", Some(&(b"~" | b"="))) => 2,
            (b"MAXLEN" | b"MINID" | b"LIMIT", _) => 1,
            _ => return rest,
        };
        words = rest.get(skipped..).unwrap_or_default();
    }
    words
}

/// An entry with no field `body` has a body all the same: its fields, as a JSON object.
fn entry(id: &[u8], words: &[&[u8]]) -> Job {
    let mut headers = fields(words);
    let body = match headers.iter().position(|(name, _)| name == BODY) {
        Some(place) => headers.remove(place).1,
        None => {
            let texts = headers
                .iter()
                .map(|(name, value)| (name.clone(), text(value)));
            serde_json::Value::from_iter(texts).to_string().into()
        }
    };
    Job {
        id: id.into(),
        headers,
        body,
        ..Job::default()
    }
}

pub(super) fn jobs(source: &Source, reply: &Value) -> Vec<Job> {
    let is_own = |name: &Value| name.text() == Some(&source.key);
    let parts = reply.list();
    // XREADGROUP has a map in RESP 3, and a list of pairs in RESP 2. XAUTOCLAIM has a cursor first.
    let mut pairs = parts.chunks(2).chain(parts.iter().map(Value::list));
    let entries = match (pairs.find(|pair| pair.first().is_some_and(is_own)), parts) {
        (Some([_, entries]), _) => entries.list(),
        (_, [Value::Text(cursor), entries, ..]) if is_id(cursor) => entries.list(),
        _ => parts,
    };
    let each = entries.iter().filter_map(|one| match one.list() {
        [Value::Text(id), fields @ Value::List(_), ..] if is_id(id) => {
            Some(entry(id, &fields.texts()))
        }
        _ => None,
    });
    each.collect()
}

fn is_id(word: &[u8]) -> bool {
    word.contains(&b'-') && (word.iter()).all(|byte| *byte == b'-' || byte.is_ascii_digit())
}
