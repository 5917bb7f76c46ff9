//! The streams, subjects and durable consumers that a client has asked JetStream about.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::catalog::Catalog;
use super::subject::source;
use crate::Missing;

/// No more of each are remembered.
const MOST: usize = 64;

#[derive(Default)]
pub(super) struct Wanted {
    /// Each with the subjects that a consumer of it filters on.
    streams: BTreeMap<String, BTreeSet<String>>,
    /// Those whose stream has been looked up.
    subjects: BTreeSet<String>,
    /// The streams that Collider has declared.
    pub supplied: BTreeSet<String>,
    /// By their stream and their name.
    pub durables: BTreeSet<(String, String)>,
}

impl Wanted {
    /// Takes in a call of the JetStream API.
    pub fn note(&mut self, call: &str, body: &[u8]) {
        if self
            .streams
            .len()
            .max(self.subjects.len())
            .max(self.durables.len())
            >= MOST
        {
            return;
        }
        let body = || serde_json::from_slice::<Value>(body).unwrap_or_default();
        match Vec::from_iter(call.split('.'))[..] {
            ["STREAM", "NAMES"] => self
                .subjects
                .extend(body()["subject"].as_str().map(String::from)),
            [_, _, stream, ..] if stream.starts_with("KV_") || stream.starts_with("OBJ_") => {}
            ["STREAM", "INFO", stream] => _ = self.streams.entry(stream.into()).or_default(),
            ["CONSUMER", "INFO", stream, name] => {
                self.streams.entry(stream.into()).or_default();
                self.durables.insert((stream.into(), name.into()));
            }
            ["CONSUMER", "CREATE", stream, ..] | ["CONSUMER", "DURABLE", "CREATE", stream, ..] => {
                let config = &body()["config"];
                let several = config["filter_subjects"].as_array().into_iter().flatten();
                let filters = several
                    .chain([&config["filter_subject"]])
                    .filter_map(Value::as_str);
                let known = self.streams.entry(stream.into()).or_default();
                let room = MOST.saturating_sub(known.len());
                known.extend(
                    filters
                        .filter(|one| !one.is_empty())
                        .take(room)
                        .map(String::from),
                );
            }
            _ => {}
        }
    }

    /// A durable counts only once its stream exists, since its client may then create it.
    pub fn missing(&self, catalog: &Catalog) -> BTreeSet<Missing> {
        let streams =
            self.streams
                .iter()
                .filter(|(name, filters)| match catalog.subjects_of(name) {
                    None => true,
                    // It was declared before the consumer had said all that it expects there.
                    Some(_) => {
                        self.supplied.contains(*name)
                            && (filters.iter()).any(|one| catalog.stream_taking(one).is_none())
                    }
                });
        let streams = streams.map(|(name, filters)| Missing::Stream {
            name: name.clone(),
            subjects: filters.iter().cloned().collect(),
        });
        let subjects = self
            .subjects
            .iter()
            .filter(|one| catalog.stream_taking(one).is_none());
        let subjects = subjects.map(|subject| Missing::Stream {
            name: subject
                .to_uppercase()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            subjects: vec![subject.clone()],
        });
        let durables = self.durables.iter().filter(|(stream, name)| {
            catalog.subjects_of(stream).is_some()
                && catalog.stream_of(&source(stream, name)).is_none()
        });
        let durables = durables
            .cloned()
            .map(|(stream, name)| Missing::Durable { stream, name });
        streams.chain(subjects).chain(durables).collect()
    }
}
