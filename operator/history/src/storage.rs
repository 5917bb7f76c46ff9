//! The stored form of a history: gzipped JSON.

use std::io::{self, BufWriter, Read};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::event::Event;
use crate::history::{FORMAT, History};
use crate::upgrade;

/// A ConfigMap holds 1 MiB.
const MAX_STORED: usize = 900 << 10;
/// How many scenarios that did not pass keep their traffic, however late they came.
const KEPT_WHOLE: usize = 16;
const MAX_UNPACKED: u64 = 256 << 20;

/// Why stored bytes are not a history.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// Not gzip.
    #[error("the history cannot be unpacked: {0}")]
    Unpack(io::Error),
    /// Not the JSON of a history.
    #[error(transparent)]
    Parse(#[from] serde_json::Error),
    /// From a later release.
    #[error("the history has format {0} and this program reads up to {FORMAT}; upgrade it")]
    Newer(u32),
}

/// Reads JSON that is a history, or that has one in its field `history`, as a saved report does. It
/// may be from any release up to this one.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, DecodeError> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<u32>,
        history: Option<Box<Version>>,
    }
    let Version { format, history } = serde_json::from_slice(json)?;
    let pointer = if format.is_some() { "" } else { "/history" };
    match format.or(history.and_then(|inner| inner.format)) {
        Some(newer) if newer > FORMAT => Err(DecodeError::Newer(newer)),
        Some(..FORMAT) => {
            let mut tree: Value = serde_json::from_slice(json)?;
            tree.pointer_mut(pointer).map(upgrade::to_format_3);
            Ok(serde_json::from_value(tree)?)
        }
        _ => Ok(serde_json::from_slice(json)?),
    }
}

impl History {
    /// The bytes to store. If they would not fit in a ConfigMap, the latest traffic is left out
    /// and [`History::truncated`] says how much.
    pub fn encode(&self) -> io::Result<Vec<u8>> {
        self.encode_within(MAX_STORED)
    }

    /// Reads what [`History::encode`] wrote, in this release or an earlier one.
    pub fn decode(stored: &[u8]) -> Result<Self, DecodeError> {
        let mut json = Vec::new();
        GzDecoder::new(stored)
            .take(MAX_UNPACKED)
            .read_to_end(&mut json)
            .map_err(DecodeError::Unpack)?;
        from_json(&json)
    }

    fn encode_within(&self, limit: usize) -> io::Result<Vec<u8>> {
        let mut stored = self.pack()?;
        if stored.len() <= limit {
            return Ok(stored);
        }
        let failed = self.comparisons.iter().filter(|(_, one)| !one.passed);
        let mut failed = Vec::from_iter(failed.map(|(name, one)| (one.started_us, name.clone())));
        failed.sort();
        let mut failed = Vec::from_iter(failed.into_iter().map(|(_, name)| name));
        let mut keep = (self.chapters().map(|one| one.entries.len()).max()).unwrap_or(0);
        // The status tells of the other scenarios too, so their outline goes before any that failed.
        let has_outline = self.with_traffic_up_to(0, &[], true).pack()?.len() <= limit / 2;
        while stored.len() > limit && (keep > 0 || !failed.is_empty()) {
            keep /= 2;
            let most = if keep == 0 {
                failed.len() / 2
            } else {
                KEPT_WHOLE
            };
            failed.truncate(most);
            stored = (self.with_traffic_up_to(keep, &failed, has_outline)).pack()?;
        }
        Ok(stored)
    }

    /// Each chapter keeps its first entries, those of the `failed` scenarios, and with `has_outline`
    /// the start, the end and the counts of all others.
    fn with_traffic_up_to(&self, keep: usize, failed: &[String], has_outline: bool) -> Self {
        let mut short = Self::new(self.setup.clone());
        let mut is_failed = false;
        let kept = self.entries.iter().enumerate().filter(|(index, entry)| {
            if let Event::ScenarioStarted(scenario) = &entry.event {
                is_failed = failed.contains(&scenario.name);
            }
            match entry.event {
                _ if *index < keep || is_failed => true,
                Event::Learned(_) | Event::Vanished { .. } | Event::Aborted(_) => true,
                Event::ScenarioStarted(_)
                | Event::ScenarioEnded { .. }
                | Event::Counted { .. }
                | Event::Overdue { .. } => has_outline,
                _ => false,
            }
        });
        short.entries = kept.map(|(_, entry)| entry.clone()).collect();
        short.truncated = self.truncated + (self.entries.len() - short.entries.len()) as u64;
        let is_kept = |(name, _): &(&String, _)| failed.contains(name);
        short.comparisons = (self.comparisons.iter().filter(is_kept))
            .map(|(name, one)| (name.clone(), one.clone()))
            .collect();
        let shorten = |one: &Self| one.with_traffic_up_to(keep, failed, has_outline);
        short.earlier = self.earlier.iter().map(shorten).collect();
        short.shards = self.shards.iter().map(shorten).collect();
        short
    }

    fn pack(&self) -> io::Result<Vec<u8>> {
        let mut packer = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
        serde_json::to_writer(&mut packer, self)?;
        packer.into_inner()?.finish()
    }
}

#[cfg(test)]
mod tests {
    use collider_api::{BrokerKind, Mode};

    use super::*;
    use crate::{Ending, Entry, Setup};

    fn long_history() -> History {
        let mut history = History::new(Setup::new(BrokerKind::Nats, Mode::Idempotent, 1));
        let published = (0..2000).map(|message| Event::Published { message });
        let events = published.chain([Event::ScenarioEnded {
            ending: Ending::Recovered.into(),
        }]);
        history.entries = events.map(|event| Entry { at_us: 7, event }).collect();
        history
    }

    #[test]
    fn a_history_comes_back_whole() {
        let history = long_history();
        assert_eq!(
            History::decode(&history.encode().unwrap()).unwrap(),
            history
        );
    }

    #[test]
    fn one_that_does_not_fit_is_cut_and_says_so() {
        let history = long_history();
        let stored = history.encode_within(1000).unwrap();
        let short = History::decode(&stored).unwrap();
        assert!(stored.len() <= 1000);
        assert!(short.truncated > 0);
        assert_eq!(short.entries.len() as u64 + short.truncated, 2001);
        assert_eq!(short.entries.last(), history.entries.last());
    }

    #[test]
    fn a_later_format_is_refused_by_number() {
        for json in [r#"{"format": 4}"#, r#"{"history": {"format": 4}}"#] {
            let error = from_json::<History>(json.as_bytes()).unwrap_err();
            assert!(matches!(error, DecodeError::Newer(4)), "{json}");
        }
    }
}
