//! What keeps the oracle from seeing an effect, or from knowing what is due. Any of it makes a run
//! `Inconclusive`.

use std::collections::BTreeSet;

use collider_api::Reason;
use collider_history::{Change, Collection, Event, Finding, History, Order};

use super::allow::is_ignored;
use super::attribute::{Episode, Purpose};
use super::bookkeeping::may_be_bookkeeping;
use super::delta::MEASURED;
use super::law::{Due, Law};
use super::names::is_telemetry;
use super::oracle::Oracle;
use super::reference::Slot;
use super::unlisted::unreached;

const UNKNOWN_PROTOCOL: &str =
    "Collider does not know its protocol, and reads only HTTP/1, SMTP and Redis";

impl Oracle {
    /// An effect that could not be seen, and the fix.
    pub fn unseen(&self, history: &History) -> Option<Finding> {
        let setup = &history.setup;
        let gap = history.events().find_map(|event| match event {
            Event::Unseen { name, why }
                if !is_ignored(setup, &Collection::Table { name: name.clone() }, None) =>
            {
                Some(Finding::unseen(name, why))
            }
            _ => None,
        });
        let mut episodes = self.attribution.episodes.iter();
        (gap.or_else(|| unreached(history, self)))
            .or_else(|| episodes.find_map(|episode| self.unreadable_or_refused(history, episode)))
            .or_else(|| self.opaque_body(history))
    }

    fn opaque_body(&self, history: &History) -> Option<Finding> {
        let mut slots = self.laws(history, Order::Singly).slots();
        let collection = slots.find_map(|slot| {
            let collection = &slot.example.collection;
            let is_listed = |field| is_ignored(&history.setup, collection, field);
            let is_judged =
                collection.is_outgoing() && !is_listed(None) && !is_listed(Some("body"));
            (is_judged && slot.due("body").is_opaque()).then_some(collection)
        })?;
        let name = collection.place();
        let text = format!(
            "the body of what the consumer sends to {name} differs for each message, and is not \
             text, JSON, a form or Protobuf, so a wrong value in it cannot be told from a fresh \
             one. To judge only how often it is sent, add `ignore: [{name}.body]`"
        );
        Some(Finding::new(Reason::ChangesUnavailable, text))
    }

    fn unreadable_or_refused(&self, history: &History, episode: &Episode) -> Option<Finding> {
        let refusal = |effect| self.attribution.refusal(history, effect);
        let mut own = (episode.own_changes(history, &self.attribution))
            .filter(|(_, change)| change.collection.is_outgoing());
        own.find_map(|(effect, Change { collection, .. })| {
            let name = collection.place();
            if is_telemetry(collection) || is_ignored(&history.setup, collection, None) {
                return None;
            }
            if matches!(collection, Collection::Exchange { .. }) {
                return Some(Finding::unseen(name, UNKNOWN_PROTOCOL));
            }
            let status = refusal(effect).filter(|_| episode.shows_what_is_due())?;
            let mut calls = episode.changes(history);
            let is_accepted =
                calls.any(|(call, one)| one.collection == *collection && refusal(call).is_none());
            let text = format!(
                "{name} answered a fault-free message's call with {status}, so the call had no \
                 effect, and the consumer settled the message all the same; have {name} answer \
                 with a success, and let the consumer hand a message back when a call fails"
            );
            (!is_accepted).then(|| Finding::new(Reason::CallRefused, text))
        })
    }

    /// Where runs with no fault disagree in what they do, and not just in fresh values.
    pub fn unsteady(&self, history: &History) -> Option<Finding> {
        let disagreement = [Order::Singly, Order::InOrder]
            .into_iter()
            .find_map(|order| {
                let laws = self.laws(history, order);
                let is_unsteady = |slot: &&Slot| {
                    let is_measure = matches!(slot.example.collection, Collection::Measure { .. });
                    slot.fewest < slot.most
                        || (is_measure
                            && !matches!(
                                slot.due(MEASURED).law(),
                                Law::Untouched | Law::MovesBy(_)
                            ))
                };
                let odd = self.if_missing(history, laws, laws.slots().filter(is_unsteady));
                let what = match order {
                    Order::Singly => "fault-free messages that differ only in their ids",
                    _ => "two runs of the story with no fault",
                };
                let names = BTreeSet::from_iter(odd.into_iter().map(|one| one.effect));
                (!names.is_empty()).then(|| {
                    format!(
                        "{what} did not do the same to {}",
                        Vec::from_iter(names).join(", ")
                    )
                })
            });
        let mut checks = self
            .attribution
            .episodes
            .iter()
            .filter(|one| one.purpose == Purpose::Check);
        let text = disagreement.or_else(|| {
            checks.find_map(|episode| {
                let odd = self
                    .compare(history, episode, None)
                    .violations()
                    .next()?
                    .path();
                Some(format!(
                    "the last fault-free message did not do to {odd} what the first ones did"
                ))
            })
        })?;
        let fix = "put $(UUID), $(ID) or $(ENTITY) in the message and in any query, so that each \
             message starts afresh, or list in ignore whatever is not an effect";
        Some(Finding::new(
            Reason::UnstableBaseline,
            format!("{text}, so nothing is known to be due there; {fix}"),
        ))
    }

    /// The fields that hold one of a few words, and not the same for every message. Any value passes there.
    pub(crate) fn unpredictable(&self, history: &History) -> Vec<String> {
        let slots = self.laws(history, Order::Singly).slots();
        let all = slots.flat_map(|slot| {
            let collection = &slot.example.collection;
            let is_choice = |(name, due): &(&String, &Due)| {
                matches!(due.law(), Law::Fresh(shape) if shape.is_choice)
                    && !is_ignored(&history.setup, collection, Some(name))
                    && !may_be_bookkeeping(name)
            };
            Vec::from_iter(
                slot.fields
                    .iter()
                    .filter(is_choice)
                    .map(|(name, _)| format!("{}.{name}", collection.name())),
            )
        });
        all.collect()
    }
}
