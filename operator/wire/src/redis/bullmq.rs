//! BullMQ's scripts. Their texts change with each release, so each is known by the keys that it is given.

use std::collections::BTreeSet;

use super::library::{Command, Habits, Job, Operation, Source, fields};
use super::resp::{Value, number};
use crate::{Disposition, Fate};

/// The start of all its keys, unless a queue is given another.
const PREFIX: &[u8] = b"bull:";

pub(super) fn operations(command: &Command, habits: &mut Habits) -> Option<Vec<Operation>> {
    let takes = |source| Operation::Takes {
        source,
        is_repeat: false,
    };
    if command.verb == "BZPOPMIN" {
        return Some(vec![takes(source(
            command.key()?.strip_suffix(b"marker")?,
        )?)]);
    }
    let (keys, arguments) = command.script()?;
    let base = keys.iter().find_map(|key| key.strip_suffix(b"events"))?;
    let names = Vec::from_iter(keys.iter().filter_map(|key| key.strip_prefix(base)));
    let has = |name: &str| names.contains(&name.as_bytes());
    let source = source(base).filter(|_| has("meta") || has("waiting-children"))?;
    let mut operations = vec![Operation::Names(source.clone())];
    if has("stalled-check") {
        habits.most_stalls = number(arguments.first()?);
    } else if let (true, [head, data, _]) = (has("id"), arguments) {
        let is_delayed = !has("active");
        let job = added(head, data)?;
        operations.push(Operation::Publishes {
            source,
            job,
            is_delayed,
        });
    } else if has("active") && has("stalled") {
        // A script that moves one job is given its id, and the key of its hash.
        let is_id = |word: &&&[u8]| {
            (keys.iter().chain(arguments))
                .any(|key| !word.is_empty() && key.strip_prefix(base) == Some(word))
        };
        let id = arguments
            .iter()
            .take(4)
            .filter(|word| **word != base)
            .find(is_id);
        let disposition = match () {
            () if has("completed") => Disposition::Ack,
            () if has("failed") => Disposition::Reject(Fate::Parked),
            () => Disposition::Retry {
                delayed: names[0] != b"active" || has("waiting-children"),
            },
        };
        operations.extend(id.map(|id| Operation::Settles {
            source: Some(source.clone()),
            id: id.to_vec(),
            disposition,
        }));
        operations.push(takes(source));
    }
    Some(operations)
}

/// `base` is `PREFIX:NAME:`.
fn source(base: &[u8]) -> Option<Source> {
    let name = base
        .strip_suffix(b":")?
        .rsplit(|byte| *byte == b':')
        .next()?;
    Some(Source::new(name, base))
}

/// `head` is a list in MessagePack, with the job's own id and its name in the second and third place.
fn added(mut head: &[u8], data: &[u8]) -> Option<Job> {
    let head = rmpv::decode::read_value_with_max_depth(&mut head, 16).ok()?;
    let word = |place: usize| Some(head.as_array()?.get(place)?.as_str()?.as_bytes().to_vec());
    let id = word(1).unwrap_or_default();
    Some(Job {
        headers: vec![("name".into(), word(2)?), ("message-id".into(), id.clone())],
        id,
        body: data.into(),
        ..Job::default()
    })
}

pub(super) fn job(reply: &Value) -> Option<Job> {
    let [hash @ Value::List(_), Value::Text(id), ..] = reply.list() else {
        return None;
    };
    let hash = fields(&hash.texts());
    let field = |name| Some(&hash.iter().find(|(own, _)| own == name)?.1);
    Some(Job {
        id: id.to_vec(),
        headers: vec![
            ("jobId".into(), id.to_vec()),
            ("name".into(), field("name")?.clone()),
        ],
        body: field("data")?.clone(),
        is_repeat: field("ats").is_some_and(|starts| starts != b"1"),
        ..Job::default()
    })
}

pub(super) fn owns(key: &[u8], queues: &BTreeSet<Vec<u8>>) -> bool {
    key.starts_with(PREFIX) || queues.iter().any(|base| key.starts_with(base))
}
