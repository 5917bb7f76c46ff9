//! Streams and consumers, as the JetStream API's replies describe them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::subject::{self, matches};

/// A duplicate window this long outlasts a scenario, so a repeat within one is dropped.
const LONG_WINDOW_NANOS: u64 = 60_000_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum AckPolicy {
    None,
    All,
    #[default]
    #[serde(other)]
    Explicit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConsumerConfig {
    durable_name: Option<String>,
    deliver_subject: Option<String>,
    ack_policy: AckPolicy,
    max_deliver: i64,
    filter_subject: Option<String>,
    filter_subjects: Option<Vec<String>>,
}

impl ConsumerConfig {
    fn filters(&self) -> impl Iterator<Item = &str> {
        let all = self
            .filter_subjects
            .iter()
            .flatten()
            .chain(&self.filter_subject);
        all.map(String::as_str).filter(|filter| !filter.is_empty())
    }
}

#[derive(Deserialize)]
struct Consumer {
    stream_name: String,
    name: String,
    config: ConsumerConfig,
}

#[derive(Deserialize)]
struct Stream {
    name: String,
    subjects: Option<Vec<String>>,
    mirror: Option<Origin>,
    sources: Option<Vec<Origin>>,
    #[serde(default)]
    duplicate_window: u64,
}

#[derive(Deserialize)]
struct Origin {
    name: String,
}

/// Outlives connections: a client that reconnects does not ask again.
#[derive(Default)]
pub(super) struct Catalog {
    streams: BTreeMap<String, Stream>,
    /// By `stream/consumer`.
    consumers: BTreeMap<String, Consumer>,
}

impl Catalog {
    /// Takes in whatever streams and consumers a reply describes. Errors describe none.
    pub fn learn(&mut self, reply: &[u8]) {
        let Ok(reply) = serde_json::from_slice::<Value>(reply) else {
            return;
        };
        let listed = ["streams", "consumers"]
            .into_iter()
            .filter_map(|list| reply.get(list)?.as_array())
            .flatten();
        for info in listed.chain([&reply]) {
            if let Ok(consumer) = Consumer::deserialize(info) {
                let source = subject::source(&consumer.stream_name, &consumer.name);
                self.consumers.insert(source, consumer);
            } else if info.get("state").is_some()
                && let Some(Ok(stream)) = info.get("config").map(Stream::deserialize)
            {
                self.streams.insert(stream.name.clone(), stream);
            }
        }
    }

    pub fn forget_consumer(&mut self, source: &str) {
        self.consumers.remove(source);
    }

    pub fn len(&self) -> usize {
        self.streams.len() + self.consumers.len()
    }

    /// The stream that listens on a subject. The server lets no two overlap.
    pub fn stream_taking(&self, subject: &str) -> Option<&str> {
        let takes = |s: &&Stream| s.subjects.iter().flatten().any(|p| matches(p, subject));
        self.streams.values().find(takes).map(|s| s.name.as_str())
    }

    /// Those of a stream, if it exists.
    pub fn subjects_of(&self, stream: &str) -> Option<&[String]> {
        Some(
            self.streams
                .get(stream)?
                .subjects
                .as_deref()
                .unwrap_or_default(),
        )
    }

    /// The filters of a consumer, or with none the subjects of its stream.
    pub fn subjects_read(&self, source: &str) -> Vec<&str> {
        let filters = Vec::from_iter(
            self.config(source)
                .into_iter()
                .flat_map(ConsumerConfig::filters),
        );
        let all = self
            .stream_of(source)
            .and_then(|stream| self.subjects_of(stream));
        match filters.is_empty() {
            true => all.into_iter().flatten().map(String::as_str).collect(),
            false => filters,
        }
    }

    pub fn drops_repeats(&self, stream: &str) -> bool {
        let stream = self.streams.get(stream);
        stream.is_some_and(|stream| stream.duplicate_window >= LONG_WINDOW_NANOS)
    }

    pub fn stream_of(&self, source: &str) -> Option<&str> {
        Some(&self.consumers.get(source)?.stream_name)
    }

    /// Whether a message on this subject comes to this consumer.
    pub fn feeds(&self, subject: &str, source: &str) -> bool {
        let (Some(entry), Some(consumer)) =
            (self.stream_taking(subject), self.consumers.get(source))
        else {
            return false;
        };
        let copies = self.streams.get(&consumer.stream_name).is_some_and(|own| {
            let mut origins = own.mirror.iter().chain(own.sources.iter().flatten());
            origins.any(|origin| origin.name == entry)
        });
        let mut filters = consumer.config.filters().peekable();
        (consumer.stream_name == entry || copies)
            && (filters.peek().is_none() || filters.any(|filter| matches(filter, subject)))
    }

    /// The push consumers that deliver to this subject.
    pub fn pushing_to<'a>(&'a self, subject: &'a str) -> impl Iterator<Item = &'a str> {
        self.consumers
            .iter()
            .filter(move |(_, c)| c.config.deliver_subject.as_deref() == Some(subject))
            .map(|(source, _)| source.as_str())
    }

    pub fn is_durable(&self, source: &str) -> bool {
        let name = self.config(source).and_then(|c| c.durable_name.as_ref());
        name.is_some_and(|name| !name.is_empty())
    }

    pub fn ack_policy(&self, source: &str) -> AckPolicy {
        let config = self.config(source);
        config.map(|config| config.ack_policy).unwrap_or_default()
    }

    pub fn is_last_try(&self, source: &str, deliveries: u64) -> bool {
        let limit = self.config(source).map_or(0, |config| config.max_deliver);
        limit > 0 && deliveries >= limit.unsigned_abs()
    }

    fn config(&self, source: &str) -> Option<&ConsumerConfig> {
        self.consumers.get(source).map(|consumer| &consumer.config)
    }
}
