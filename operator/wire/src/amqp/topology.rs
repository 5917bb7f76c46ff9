//! Exchanges, queues and bindings, and where they send a message.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use amq_protocol::types::FieldTable;

use super::frame::{integer, text};
use crate::{ConnectionId, Fate, Missing};

/// What RabbitMQ 4 gives a quorum queue that names no `x-delivery-limit`.
const DEFAULT_DELIVERY_LIMIT: i64 = 20;
const MOST_FORMER: usize = 256;

/// What a binding leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The queue of this name.
    Queue(String),
    /// The exchange of this name.
    Exchange(String),
}

#[derive(Debug)]
struct Exchange {
    kind: String,
    delays: bool,
    alternate: Option<String>,
}

#[derive(Debug, Default)]
struct Queue {
    dead_letter_exchange: Option<String>,
    dead_letter_key: Option<String>,
    expires_messages: bool,
    quorum: bool,
    delivery_limit: Option<i64>,
    /// It lasts only as long as its connection or its consumers.
    transient: bool,
    owner: Option<ConnectionId>,
    read: bool,
}

/// What has been declared to the broker. Policies are not on the wire, so they are not here.
#[derive(Debug, Default)]
pub struct Topology {
    /// The broker's major and minor version, once it has named them.
    pub(super) version: Option<(u32, u32)>,
    exchanges: BTreeMap<String, Exchange>,
    queues: BTreeMap<String, Queue>,
    /// The source exchange, the binding key and the target.
    bindings: BTreeSet<(String, String, Target)>,
    /// The latest exchanges and keys that led to a process's own queue, before that was deleted.
    former: VecDeque<(String, String)>,
}

impl Topology {
    /// Notes an exchange. As at the broker, the first declaration stands.
    pub fn declare_exchange(&mut self, name: &str, kind: &str, arguments: &FieldTable) {
        let delayed_kind = text(arguments, "x-delayed-type");
        self.exchanges.entry(name.into()).or_insert(Exchange {
            delays: kind == "x-delayed-message",
            kind: delayed_kind.unwrap_or_else(|| kind.into()),
            alternate: text(arguments, "alternate-exchange"),
        });
    }

    /// Notes a queue that the broker has accepted.
    pub fn declare_queue(&mut self, name: &str, arguments: &FieldTable) {
        let queue = self.queues.entry(name.into()).or_default();
        queue.dead_letter_exchange = text(arguments, "x-dead-letter-exchange");
        queue.dead_letter_key = text(arguments, "x-dead-letter-routing-key");
        queue.expires_messages = arguments.contains_key("x-message-ttl");
        queue.delivery_limit = integer(arguments, "x-delivery-limit");
        queue.quorum = text(arguments, "x-queue-type").as_deref() == Some("quorum");
    }

    /// Notes a binding.
    pub fn bind(&mut self, exchange: &str, key: &str, target: Target) {
        self.bindings.insert((exchange.into(), key.into(), target));
    }

    pub(super) fn unbind(&mut self, exchange: &str, key: &str, target: Target) {
        self.bindings.remove(&(exchange.into(), key.into(), target));
    }

    pub(super) fn delete(&mut self, target: &Target) {
        let bound = self
            .bindings
            .extract_if(.., |(_, _, bound)| bound == target);
        let mut routes = Vec::from_iter(bound.map(|(exchange, key, _)| (exchange, key)));
        match target {
            Target::Queue(name) => {
                if (self.queues.remove(name)).is_some_and(|queue| queue.is_of_one_process()) {
                    routes.push((String::new(), name.clone()));
                    self.former.extend(routes);
                    (self.former).drain(..self.former.len().saturating_sub(MOST_FORMER));
                }
            }
            Target::Exchange(name) => {
                self.exchanges.remove(name);
                self.bindings.retain(|(source, ..)| source != name);
            }
        }
    }

    pub(super) fn mark_present(&mut self, name: &str) {
        self.queues.entry(name.into()).or_default();
    }

    pub(super) fn mark_read(&mut self, name: &str) {
        self.queues.entry(name.into()).or_default().read = true;
    }

    pub(super) fn mark_transient(&mut self, name: &str, owner: Option<ConnectionId>) {
        let queue = self.queues.entry(name.into()).or_default();
        queue.transient = true;
        queue.owner = owner;
    }

    /// Exclusive queues go with their connection.
    pub(super) fn delete_owned(&mut self, owner: ConnectionId) {
        let owned = self.queues.iter().filter(|(_, q)| q.owner == Some(owner));
        let owned: Vec<_> = owned.map(|(name, _)| Target::Queue(name.clone())).collect();
        owned.iter().for_each(|queue| self.delete(queue));
    }

    /// The exchange and the key of each binding that leads to a queue by its routing key alone.
    pub fn bindings_of(&self, queue: &str) -> Vec<(&str, &str)> {
        let by_key = |name: &str| {
            (self.exchanges.get(name)).is_none_or(|known| {
                ["direct", "fanout", "topic"].contains(&&known.kind[..]) && !known.delays
            })
        };
        let own = self.bindings.iter().filter(|(exchange, _, target)| {
            matches!(target, Target::Queue(name) if name == queue) && by_key(exchange)
        });
        own.map(|(exchange, key, _)| (&exchange[..], &key[..]))
            .collect()
    }

    pub(super) fn has(&self, missing: &Missing) -> bool {
        match missing {
            Missing::Queue(name) => self.queues.contains_key(name),
            Missing::Exchange(name) => self.exchanges.contains_key(name),
            _ => false,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.exchanges.len() + self.queues.len() + self.bindings.len()
    }

    /// Whether replicas read this queue and it outlasts each of them.
    pub(super) fn is_shared(&self, name: &str) -> bool {
        self.queues
            .get(name)
            .is_some_and(|queue| queue.read && !queue.transient)
    }

    /// Whether a message that has been returned `returns` times may not be returned again.
    pub(super) fn is_last_try(&self, name: &str, returns: i64) -> bool {
        let has_default = self.version.is_none_or(|version| version >= (4, 0));
        let limit = self.queues.get(name).and_then(|queue| {
            let default = (queue.quorum && has_default).then_some(DEFAULT_DELIVERY_LIMIT);
            queue.delivery_limit.or(default)
        });
        limit.is_some_and(|limit| (0..=returns).contains(&limit))
    }

    /// Whether `basic.nack` counts toward a delivery limit, as `basic.reject` does.
    pub(super) fn counts_nacks(&self) -> bool {
        self.version.is_none_or(|version| version < (4, 3))
    }

    /// The fate of a published message. `expires` says that it has an `expiration`.
    pub(super) fn fate(&self, exchange: &str, key: &str, expires: bool) -> Fate {
        let ends = self.ends(exchange, key, expires);
        // A reply may come before the replica that has asked for it begins to read.
        let is_early = |(name, fate): &(&str, Fate)| {
            *fate == Fate::Parked && self.queues.get(*name).is_some_and(|queue| queue.transient)
        };
        if !ends.is_empty() && ends.iter().all(is_early) && self.has_led_to_replica(exchange) {
            return Fate::Missed;
        }
        [Fate::Read, Fate::Delayed, Fate::Parked]
            .into_iter()
            .find(|fate| ends.iter().any(|(_, end)| end == fate))
            .or(self.was_bound(exchange, key).then_some(Fate::Missed))
            .unwrap_or(Fate::Discarded)
    }

    /// Whether a process has read from this exchange through a queue of its own.
    fn has_led_to_replica(&self, exchange: &str) -> bool {
        let is_own = |target: &Target| {
            matches!(target, Target::Queue(name)
                if self.queues.get(name).is_some_and(Queue::is_of_one_process))
        };
        !exchange.is_empty()
            && (self.former.iter().any(|(source, _)| source == exchange)
                || (self.bindings.iter()).any(|(source, _, to)| source == exchange && is_own(to)))
    }

    fn was_bound(&self, exchange: &str, key: &str) -> bool {
        (self.former.iter())
            .any(|(source, pattern)| source == exchange && binds(self.kind(exchange), pattern, key))
    }

    /// The broker's own exchanges are named after their kind.
    fn kind<'a>(&'a self, exchange: &'a str) -> &'a str {
        match self.exchanges.get(exchange) {
            Some(known) => &known.kind,
            None if exchange.is_empty() => "direct",
            None => exchange.trim_start_matches("amq."),
        }
    }

    /// The fate of a message that is rejected from a queue.
    pub(super) fn dead_letter_fate(&self, queue: &str, key: &str) -> Fate {
        match self.queues.get(queue).and_then(|q| q.dead_letter(key)) {
            Some((exchange, key)) => self.fate(exchange, key, false),
            None => Fate::Discarded,
        }
    }

    /// The queues in which a published message comes to rest, each with the fate that it means.
    pub(super) fn ends<'a>(
        &'a self,
        exchange: &'a str,
        key: &'a str,
        expires: bool,
    ) -> Vec<(&'a str, Fate)> {
        let mut ends = Vec::new();
        let mut seen = BTreeSet::new();
        let mut hops = vec![(exchange, key, expires, false)];
        while let Some(hop @ (name, key, expires, delayed)) = hops.pop() {
            // Exchanges and dead-letter routes may form cycles.
            if !seen.insert(hop) {
                continue;
            }
            let exchange = self.exchanges.get(name);
            let delayed = delayed || exchange.is_some_and(|exchange| exchange.delays);
            let mut queues = Vec::from_iter(name.is_empty().then_some(key));
            let mut routed = false;
            for (source, pattern, target) in &self.bindings {
                if source == name && binds(self.kind(name), pattern, key) {
                    routed = true;
                    match target {
                        Target::Queue(queue) => queues.push(queue),
                        Target::Exchange(next) => hops.push((next, key, expires, delayed)),
                    }
                }
            }
            if !routed && let Some(next) = exchange.and_then(|known| known.alternate.as_ref()) {
                hops.push((next, key, expires, delayed));
            }
            for name in queues {
                let Some(queue) = self.queues.get(name) else {
                    continue;
                };
                match queue.dead_letter(key) {
                    _ if queue.read && delayed => ends.push((name, Fate::Delayed)),
                    _ if queue.read => ends.push((name, Fate::Read)),
                    // Dead-lettering strips the message's own expiration.
                    Some((next, key)) if expires || queue.expires_messages => {
                        hops.push((next, key, false, true));
                    }
                    _ => ends.push((name, Fate::Parked)),
                }
            }
        }
        ends
    }
}

impl Queue {
    fn is_of_one_process(&self) -> bool {
        self.transient && self.read
    }

    fn dead_letter<'a>(&'a self, key: &'a str) -> Option<(&'a str, &'a str)> {
        let exchange = self.dead_letter_exchange.as_deref()?;
        Some((exchange, self.dead_letter_key.as_deref().unwrap_or(key)))
    }
}

/// An exchange that routes by anything but the key is taken to use every binding: to wait for a
/// delivery that never comes is safer than to overlook one.
fn binds(kind: &str, pattern: &str, key: &str) -> bool {
    match kind {
        "direct" => pattern == key,
        "topic" => topic_matches(pattern, key),
        _ => true,
    }
}

/// Whether a routing key fits a binding of a topic exchange.
pub fn topic_matches(pattern: &str, key: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split('.').filter(move |_| !text.is_empty())
    }
    let key: Vec<&str> = words(key).collect();
    // `taken[n]`: the pattern so far can match the key's first n words. Backtracking instead
    // would take exponential time on a pattern with many `#`.
    let mut taken = vec![false; key.len() + 1];
    taken[0] = true;
    for word in words(pattern) {
        if word == "#" {
            (1..taken.len()).for_each(|n| taken[n] |= taken[n - 1]);
        } else {
            for n in (1..taken.len()).rev() {
                taken[n] = taken[n - 1] && (word == "*" || word == key[n - 1]);
            }
            taken[0] = false;
        }
    }
    taken[key.len()]
}

#[cfg(test)]
mod tests {
    use super::topic_matches;

    #[test]
    fn topic_patterns_match_whole_words() {
        for (pattern, key, expected) in [
            ("a.b", "a.b", true),
            ("a.*", "a.b", true),
            ("a.*", "a", false),
            ("a.*", "a.b.c", false),
            ("a.#", "a", true),
            ("#.c", "a.b.c", true),
            ("a.#.c", "a.c", true),
            ("a.#.c", "a.b.d", false),
            ("#", "", true),
            ("*", "", false),
        ] {
            assert_eq!(topic_matches(pattern, key), expected, "{pattern} on {key}");
        }
    }
}
