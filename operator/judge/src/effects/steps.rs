//! Which requests make which changes, and how long that takes. A commit is answered only after the
//! engine has recorded it, so it lies between its request and the reply.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use collider_history::{
    Collection, Event, History, Occurrences, Order, Request, RequestId, Role, Signature,
};

use super::attribute::Episode;
use super::oracle::Oracle;

/// The commands of Redis that consumers use and that change nothing.
const REDIS_READS: &str = "GET MGET HGET HMGET HGETALL HEXISTS EXISTS SISMEMBER SMEMBERS ZSCORE LRANGE TTL PTTL \
                           PING HELLO AUTH SELECT CLIENT INFO SCRIPT WATCH UNWATCH MULTI";

/// What the fault-free messages' requests have written.
#[derive(Debug, Default)]
pub struct Writes {
    /// The tables that each step commits to, by its signature and its occurrence.
    pub commits: BTreeMap<(Signature, u32), BTreeSet<String>>,
    /// The requests that change an effect: a declared one if there are any, and a table before all else.
    pub stores: Vec<RequestId>,
    /// The tables whose commits were answered before they were recorded.
    pub unheld: BTreeSet<String>,
}

/// The same for one message.
#[derive(Default)]
struct Seen<'a> {
    commits: BTreeMap<(Signature, u32), (RequestId, BTreeSet<String>)>,
    /// Calls, mail, and commands that may write to Redis, each with its receiver.
    others: Vec<(RequestId, &'a str)>,
    unheld: BTreeSet<String>,
}

impl Oracle {
    /// Reads them from the fault-free part of a history.
    pub fn writes(&self, history: &History) -> Writes {
        let references = self.attribution.references(Order::Singly);
        let seen = Vec::from_iter(references.map(|episode| self.seen(history, episode)));
        let mut writes = Writes::default();
        let Some(last) = seen.last() else {
            return writes;
        };
        let is_common = |(step, _): &(&_, _)| seen.iter().all(|one| one.commits.contains_key(step));
        let commits = Vec::from_iter(last.commits.iter().filter(is_common));
        let effects = Vec::from_iter(self.effects(history).into_iter().map(|one| one.collection));
        let place = |one: &Collection| one.place().to_owned();
        let queried = self.attribution.queried.values().flatten().cloned();
        let declared = effects
            .iter()
            .filter(|one| one.is_outgoing() && history.setup.declared(one).is_some());
        let tables = effects
            .iter()
            .filter(|one| matches!(one, Collection::Table { .. }));
        let choices: [BTreeSet<_>; 4] = [
            queried.collect(),
            declared.map(place).collect(),
            tables.map(place).collect(),
            effects.iter().map(place).collect(),
        ];
        let stores = |places: BTreeSet<String>| {
            let commits = commits
                .iter()
                .filter(|(_, (_, tables))| !tables.is_disjoint(&places));
            let others = last.others.iter().filter(|(_, to)| places.contains(*to));
            Vec::from_iter(commits.map(|(_, one)| one.0).chain(others.map(|one| one.0)))
        };
        writes.stores = choices
            .into_iter()
            .map(stores)
            .find(|all| !all.is_empty())
            .unwrap_or_default();
        writes.commits = commits
            .iter()
            .map(|(step, one)| ((*step).clone(), one.1.clone()))
            .collect();
        let is_usual = |table: &&String| {
            seen.iter()
                .filter(|one| one.unheld.contains(*table))
                .count()
                * 2
                >= seen.len()
        };
        let is_effect = |table: &&String| effects.iter().any(|one| one.place() == *table);
        writes.unheld = seen
            .iter()
            .flat_map(|one| &one.unheld)
            .filter(is_usual)
            .filter(is_effect)
            .cloned()
            .collect();
        writes
    }

    fn seen<'a>(&self, history: &'a History, episode: &Episode) -> Seen<'a> {
        let (mut seen, mut occurrences) = (Seen::default(), Occurrences::default());
        let mut written = BTreeMap::<usize, BTreeSet<String>>::new();
        for (effect, change) in episode.own_changes(history, &self.attribution) {
            match &change.collection {
                Collection::Table { name } => {
                    _ = written.entry(effect.at).or_default().insert(name.clone())
                }
                other => seen.others.extend(
                    effect
                        .sent(history)
                        .and_then(|sent| Some((sent.request?, other.place()))),
                ),
            }
        }
        let mut in_flight: Vec<(&Request, u32)> = Vec::new();
        // The tables of each commit that has come while those were in flight.
        let mut commits: Vec<BTreeSet<String>> = Vec::new();
        let mut is_commit_missing = false;
        let since = history.events().enumerate().skip(episode.start + 1);
        let window = (since.skip_while(|(_, event)| !matches!(event, Event::Delivered { .. })))
            .take_while(|(_, event)| {
                !matches!(
                    event,
                    Event::Published { .. } | Event::Idle | Event::Preparing
                )
            });
        for (at, event) in window {
            match event {
                Event::Requested(request) => {
                    let occurrence = occurrences.next(&Signature::of(request));
                    let is_read = REDIS_READS
                        .split_whitespace()
                        .any(|verb| request.text.split(' ').nth(1) == Some(verb));
                    match &request.companion {
                        Some(to) if history.setup.redis.contains(to) && !is_read => {
                            seen.others.push((request.request, to))
                        }
                        None if request.role.commits() => in_flight.push((request, occurrence)),
                        _ => {}
                    }
                }
                Event::Replied { request, rows, .. } => {
                    let has_written = |(one, _): &(&Request, _)| {
                        one.request == *request && (one.role == Role::Commit || *rows > Some(0))
                    };
                    is_commit_missing |= commits.is_empty() && in_flight.iter().any(has_written);
                    in_flight.retain(|one| one.0.request != *request);
                    commits.retain(|_| !in_flight.is_empty());
                }
                _ => {}
            }
            let tables = written.remove(&at).unwrap_or_default();
            // A commit that did not wait is recorded late, at the latest just before one that does.
            commits.extend((!tables.is_empty()).then(|| tables.clone()));
            if commits.len() > in_flight.len() && (is_commit_missing || in_flight.is_empty()) {
                seen.unheld.extend(commits.remove(0));
            }
            for (request, occurrence) in in_flight.iter().filter(|_| !tables.is_empty()) {
                let entry = seen
                    .commits
                    .entry((Signature::of(request), *occurrence))
                    .or_default();
                entry.0 = request.request;
                entry.1.extend(tables.iter().cloned());
            }
        }
        seen
    }

    /// The longest time from a fault-free message's delivery to its last change, among those that
    /// followed its settling. It is zero for a consumer that acknowledges last.
    pub fn lag(&self, history: &History) -> Duration {
        let episodes = self.attribution.episodes.iter();
        let fault_free = episodes.filter(|one| one.shows_what_is_due());
        let each = fault_free.flat_map(|episode| {
            episode.messages.iter().filter_map(|message| {
                let mut own = episode.own_changes(history, &self.attribution);
                let (last, _) =
                    own.rfind(|(effect, _)| effect.message == *message && !effect.is_late)?;
                let (mut delivered_us, mut is_settled) = (0, false);
                for entry in history.entries.get(episode.start..last.at)? {
                    match entry.event {
                        Event::Delivered {
                            message: got,
                            needs_ack,
                            ..
                        } if got == *message => {
                            (delivered_us, is_settled) = (entry.at_us, is_settled || !needs_ack);
                        }
                        Event::Settled { message: got, .. } => is_settled |= got == *message,
                        _ => {}
                    }
                }
                is_settled.then(|| history.entries[last.at].at_us.saturating_sub(delivered_us))
            })
        });
        Duration::from_micros(each.max().unwrap_or(0))
    }
}
