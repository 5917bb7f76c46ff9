//! The arrows of calls, mail and publishes.

use collider_history::{Collection, ProcessId, Sent};

use super::{Builder, PublishEvent, RELEASED, arrow, server};
use crate::report::changes::describe;
use crate::report::sequence::Lane;
use crate::report::sequence::fold::Topic;
use crate::report::sequence::wording::repetition;
use crate::text::Tone;

impl<'a> Builder<'a> {
    /// Names the arrow of a call, a mail or a publish, or draws one if no other event has.
    pub(super) fn send(&mut self, sent: &'a Sent) {
        let collection = &sent.change.collection;
        let message = sent.change.messages.first().copied();
        let label = match collection {
            // Replicas that talk among themselves, as Celery's do, may be too slow for the idle watch.
            _ if message.is_none() && sent.looped => return,
            _ if message.is_none() && self.chapter.background.contains(collection) => return,
            Collection::Call { method, path, .. } => format!("{method} {path}"),
            Collection::Mail { .. } => "mail".to_owned(),
            Collection::Publish { route } => format!("publish {route}"),
            _ => return,
        };
        let count = self.sent.entry((collection, message)).or_default();
        *count += 1;
        let repetition = repetition(*count);
        let what = message.map_or(label.clone(), |message| self.about(message, &label));
        let index = match collection {
            Collection::Publish { route } => self.publish(sent.process, route, PublishEvent::Sent),
            other => self.call(sent.process, other.place(), &what),
        };
        let row = &mut self.rows[index];
        let is_released = row.label.starts_with(RELEASED);
        let lead = if is_released { RELEASED } else { "" };
        row.label = format!("{lead}{what}{repetition}");
        row.detail = format!("{what}: {}", describe(&sent.change));
        if row.tone == Tone::Normal {
            row.tone = Tone::Strong;
        }
    }

    /// The row of a call or a mail that has gone out: that of its request, if it was recorded.
    fn call(&mut self, process: ProcessId, to: &str, what: &str) -> usize {
        let (replica, companion) = (self.lane(process), Lane::Companion(to.to_owned()));
        let pending = (self.requests.values().rev())
            .find(|(request, _)| request.process == process && server(request) == companion);
        let index = pending.map_or(self.rows.len(), |(_, index)| *index);
        if index == self.rows.len() {
            let shape = arrow(replica.clone(), companion.clone(), false);
            self.push(shape, String::new(), Tone::Normal);
        }
        let row = &mut self.rows[index];
        row.topic = (row.tone != Tone::Doubtful).then(|| Topic::Talk {
            replica,
            companion,
            sending: Some(what.to_owned()),
        });
        index
    }

    /// The row of a publish, which is drawn for the first event that tells of it.
    pub(super) fn publish(&mut self, process: ProcessId, route: &str, by: PublishEvent) -> usize {
        let shape = arrow(self.lane(process), Lane::Broker, false);
        let label = format!("publish {route}");
        if let Some((index, other)) = self.publishing.take()
            && other != by
            && index + 1 == self.rows.len()
            && self.rows[index].shape == shape
            && self.rows[index].label.starts_with(&label)
        {
            return index;
        }
        self.publishing = Some((self.rows.len(), by));
        self.push(shape, label, Tone::Normal);
        self.rows.len() - 1
    }
}
