//! Topics: their ids, whether a replica reads them, and what the consumer publishes to them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::reader::{Reader, Result, within_limit};
use super::records::Batches;
use crate::{Event, Fate, Unfollowable};

/// The version from which `Fetch` and `Produce` give a topic's id in place of its name.
pub(super) const IDS_SINCE: i16 = 13;

/// How many of those that clients ask about are remembered.
const ASKED: usize = 64;

pub(super) type TopicId = [u8; 16];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Partition {
    pub topic: Arc<str>,
    pub index: i32,
}

impl Partition {
    /// Reads the index that starts a partition's entry under `topic`.
    pub fn read(topic: &Arc<str>, entry: &mut Reader) -> Result<Self> {
        Ok(Self {
            topic: topic.clone(),
            index: entry.i32()?,
        })
    }

    pub fn scope(&self) -> String {
        format!("{}/{}", self.topic, self.index)
    }
}

#[derive(Debug, Default)]
pub(super) struct Topics {
    names: HashMap<TopicId, Arc<str>>,
    pub fetched: HashSet<Arc<str>>,
    /// The first ones that a client has asked about by name.
    pub asked: HashSet<Arc<str>>,
}

impl Topics {
    pub fn name(&self, id: &TopicId) -> Option<&Arc<str>> {
        self.names.get(id)
    }

    /// Reads the name or the id that starts a topic's entry in a `Fetch` or a `Produce`.
    pub fn read_name(&self, entry: &mut Reader) -> Result<Arc<str>> {
        if entry.version < IDS_SINCE {
            return entry.name();
        }
        self.name(&entry.fixed()?).cloned().ok_or_else(|| {
            Unfollowable(
                "the consumer uses a topic id that Kafka never gave it through the relay; make \
                 BROKER_URL its only bootstrap server"
                    .into(),
            )
        })
    }

    pub fn note_fetched(&mut self, topic: &Arc<str>) -> Result<()> {
        self.fetched.insert(topic.clone());
        within_limit(self.fetched.len(), "topics")
    }

    pub fn read_metadata_request(&mut self, body: &mut Reader) -> Result<()> {
        body.structures(|topic| {
            topic.skip_since(10, size_of::<TopicId>())?;
            let name = topic.name()?;
            if !name.is_empty() && self.asked.len() < ASKED {
                self.asked.insert(name);
            }
            Ok(())
        })
    }

    pub fn read_metadata(&mut self, body: &mut Reader) -> Result<()> {
        if body.version < 10 {
            return Ok(());
        }
        body.skip(4)?; // throttle time
        body.structures(|broker| {
            broker.skip(4)?; // id
            broker.skip_string()?; // host
            broker.skip(4)?; // port
            broker.skip_string() // rack
        })?;
        body.skip_string()?; // cluster
        body.skip(4)?; // controller
        body.structures(|topic| {
            let (_error, name, id) = (topic.i16()?, topic.name()?, topic.fixed()?);
            if !name.is_empty() && id != TopicId::default() {
                self.names.insert(id, name);
            }
            topic.skip(1)?; // whether it is internal
            topic.structures(|partition| {
                partition.skip(14)?; // error, index, leader, leader's epoch
                (0..3).try_for_each(|_| partition.skip_i32_array()) // replicas: all, in sync, offline
            })?;
            topic.skip(4) // authorized operations
        })?;
        within_limit(self.names.len(), "topics")
    }

    /// Returns `acks`, of which 0 means that no response follows.
    pub fn read_produce(&self, body: &mut Reader, events: &mut Vec<Event>) -> Result<i16> {
        let errors = super::failure::offered(&mut body.clone())?;
        body.skip_string()?; // transaction
        let acks = body.i16()?;
        body.skip(4)?; // timeout
        let mut batches = Batches::default();
        body.structures(|entry| {
            let topic = self.read_name(entry)?;
            let fate = match self.fetched.contains(&topic) {
                true => Fate::Read,
                false => Fate::Parked,
            };
            entry.structures(|partition| {
                partition.skip(4)?; // index
                batches.read(partition.bytes()?, Vec::new(), |_, content, headers| {
                    events.push(Event::Publish {
                        errors,
                        route: topic.to_string(),
                        content,
                        fate,
                        headers,
                    });
                })
            })
        })?;
        Ok(acks)
    }
}
