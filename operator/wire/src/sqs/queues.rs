//! What the traffic has shown of the queues and their messages.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::protocol::number;
use crate::{Content, Coverage, Delivery, Disposition, Event, Fate, Headers, Receipt};

#[derive(Debug, Default)]
struct Queue {
    /// How long a receive waits unless it says otherwise.
    wait: u64,
    is_delayed: bool,
    /// The dead-letter queue, and after how many deliveries a message goes there.
    redrive: Option<(String, u64)>,
}

#[derive(Clone, Debug)]
struct Handle {
    queue: String,
    id: String,
    position: u64,
    /// Which delivery of its message it came with.
    delivery: u64,
}

#[derive(Debug, Default)]
pub(super) struct Queues {
    queues: BTreeMap<String, Queue>,
    /// Those that a replica has ever asked for a message.
    pub read: BTreeSet<String>,
    /// The position of each message in each queue, and how often it has been delivered.
    messages: HashMap<(String, String), (u64, u64)>,
    handles: HashMap<String, Handle>,
}

impl Queues {
    /// Stands for the memory that it takes.
    pub fn len(&self) -> usize {
        self.queues.len() + self.read.len() + self.handles.len()
    }

    pub fn configure(&mut self, name: &str, attributes: &Value) {
        let queue = self.queues.entry(name.into()).or_default();
        queue.wait = number(&attributes["ReceiveMessageWaitTimeSeconds"]).unwrap_or(queue.wait);
        queue.is_delayed =
            number(&attributes["DelaySeconds"]).map_or(queue.is_delayed, |delay| delay > 0);
        if let Some(policy) = attributes["RedrivePolicy"].as_str() {
            let policy: Value = serde_json::from_str(policy).unwrap_or_default();
            let arn = policy["deadLetterTargetArn"].as_str();
            let target = arn.and_then(|arn| arn.rsplit(':').next()).map(String::from);
            queue.redrive = target.zip(number(&policy["maxReceiveCount"]));
        }
    }

    pub fn wait(&self, name: &str) -> u64 {
        self.queues.get(name).map_or(0, |queue| queue.wait)
    }

    pub fn deliver(&mut self, queue: &str, message: &Value) -> Option<Event> {
        let id = message["MessageId"].as_str()?;
        let handle = message["ReceiptHandle"].as_str()?;
        let (key, next) = ((queue.into(), id.into()), self.messages.len() as u64 + 1);
        let (position, deliveries) = self.messages.entry(key).or_insert((next, 0));
        *deliveries += 1;
        let (position, delivery) = (*position, *deliveries);
        let known = Handle {
            queue: queue.into(),
            id: id.into(),
            position,
            delivery,
        };
        self.handles.insert(handle.into(), known);
        Some(Event::Delivery(Delivery {
            source: queue.into(),
            content: content(&message["Body"], message),
            receipt: Some(Receipt {
                scope: queue.into(),
                position,
                connection_bound: false,
                handle: Some(handle.into()),
            }),
            redelivered: delivery > 1,
        }))
    }

    pub fn publish(&self, queue: &str, entry: &Value) -> Event {
        let own = ["MessageDeduplicationId", "MessageGroupId"].into_iter();
        let own = own.filter_map(|name| Some((name, entry[name].as_str()?)));
        let headers = own
            .chain(attributes(entry))
            .map(|(name, value)| (name.into(), value.into()));
        let is_delayed = number(&entry["DelaySeconds"]).map(|delay| delay > 0);
        Event::Publish {
            errors: &[],
            route: queue.into(),
            content: content(&entry["MessageBody"], entry),
            fate: self.fate(queue, is_delayed),
            headers: Headers::from_iter(headers),
        }
    }

    /// The delivery that came with a receipt handle.
    pub fn covered(&self, handle: &str) -> Option<Coverage> {
        let known = self.handles.get(handle)?;
        Some(Coverage {
            scope: known.queue.clone(),
            position: known.position,
            cumulative: false,
        })
    }

    /// What a new visibility timeout says of a delivery. The server ignores one whose message has come again.
    pub fn disposition(&self, handle: &str, timeout: u64) -> Option<Disposition> {
        let known = self.handles.get(handle)?;
        let key = (known.queue.clone(), known.id.clone());
        let (_, deliveries) = self.messages.get(&key)?;
        (*deliveries == known.delivery).then(|| match (timeout, self.last_try(handle)) {
            (1.., _) => Disposition::Extend,
            (0, Some(fate)) => Disposition::Reject(fate),
            (0, None) => Disposition::Retry { delayed: false },
        })
    }

    pub fn last_try(&self, handle: &str) -> Option<Fate> {
        let known = self.handles.get(handle)?;
        let (target, most) = self.queues.get(&known.queue)?.redrive.as_ref()?;
        (known.delivery >= *most).then(|| self.fate(target, Some(false)))
    }

    fn fate(&self, queue: &str, is_delayed: Option<bool>) -> Fate {
        let by_default = self.queues.get(queue).is_some_and(|known| known.is_delayed);
        match (self.read.contains(queue), is_delayed.unwrap_or(by_default)) {
            (false, _) => Fate::Parked,
            (true, true) => Fate::Delayed,
            (true, false) => Fate::Read,
        }
    }
}

fn attributes(message: &Value) -> impl Iterator<Item = (&str, &str)> {
    let all = message["MessageAttributes"].as_object().into_iter();
    all.flatten()
        .filter_map(|(name, value)| Some((name.as_str(), value["StringValue"].as_str()?)))
}

fn content(body: &Value, message: &Value) -> Content {
    let values = Vec::from_iter(attributes(message).map(|(_, value)| value));
    Content {
        body: body.as_str().unwrap_or_default().into(),
        metadata: values.join("\n").into(),
    }
}
