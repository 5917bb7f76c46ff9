//! A repeat that the references themselves show, and that would else be learned as due.
//!
//! Pollers that start together stay in step, so two of them may send every row twice.

use collider_api::Guarantee;
use collider_history::{Event, History, Order};

use super::allow::{guarantee, is_background, is_ignored};
use super::delta::{Item, delta};
use super::diff::{Difference, How};
use super::oracle::Oracle;
use super::reference::GroupKey;
use super::repeat::is_recognizable;

impl Oracle {
    /// Where two processes have each sent the same thing for a fault-free message that was delivered once, with
    /// nothing by which the far side could tell.
    pub(crate) fn sent_by_two(&self, history: &History) -> Option<String> {
        let mut orders = [Order::Singly, Order::InOrder].into_iter();
        orders.find_map(|order| self.sent_by_two_in(history, order))
    }

    fn sent_by_two_in(&self, history: &History, order: Order) -> Option<String> {
        let (setup, attribution) = (&history.setup, &self.attribution);
        attribution.references(order).next()?;
        let laws = self.laws(history, order);
        let sent = |item: &Item| match &history.entries.get(item.at)?.event {
            Event::Sent(sent) => Some(&**sent),
            _ => None,
        };
        let sender = |item: &Item| Some(sent(item)?.process);
        // Two messages of a story may each send the same about their entity.
        let names_its_message = |item: &Item| {
            let text = sent(item).and_then(|one| Some(one.change.new.as_ref()?.text()));
            text.is_some_and(|text| text.contains("$(UUID") || text.contains("$(ID"))
        };
        let is_repeat = |first: &Item, second: &Item| {
            let group = laws.groups.get(&GroupKey::of(first))?;
            let slot = group.slots.get(&group.hash(first))?;
            let is_alike = |name: &String| {
                slot.due(name).is_fresh() || first.field(name).new == second.field(name).new
            };
            let difference = Difference {
                how: How::Extra(Vec::new()),
                item: Some(second),
                slot: Some(slot),
                subject: second,
                executions: None,
                alike: &[first],
            };
            let is_repeat = first.collection == second.collection
                && first.message == second.message
                && sender(first) != sender(second)
                && first
                    .fields
                    .keys()
                    .chain(second.fields.keys())
                    .all(is_alike)
                && !is_recognizable(setup, &difference);
            is_repeat.then(|| first.collection.name())
        };
        let counts = |item: &Item| {
            item.is_named
                && sender(item).is_some()
                && (order == Order::Singly || names_its_message(item))
                && !is_background(attribution, item)
                && !is_ignored(setup, &item.collection, None)
                && guarantee(setup, attribution, &item.collection) != Some(Guarantee::AtLeastOnce)
        };
        attribution.references(order).find_map(|episode| {
            let deliveries = history.events().filter(|event| {
                matches!(event, Event::Delivered { message, .. } if episode.messages.contains(message))
            });
            let mut items = delta(history, attribution, episode);
            items.retain(counts);
            let first = items.first().filter(|_| deliveries.count() == episode.messages.len())?;
            let (own, others): (Vec<_>, Vec<_>) = items.iter().partition(|one| sender(one) == sender(first));
            own.iter().find_map(|one| others.iter().find_map(|other| is_repeat(one, other)))
        })
    }
}
