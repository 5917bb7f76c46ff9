//! The arrows of calls, mail and publishes.

use collider_judge::{Channel, ProcessId, Sent};

use super::{Builder, PublishEvent, RELEASED, arrow, server};
use crate::report::sendings;
use crate::report::sequence::Lane;
use crate::report::sequence::fold::Topic;
use crate::report::sequence::wording::repetition;
use crate::text::Tone;

impl<'a> Builder<'a> {
    /// Names the arrow of a call, a mail or a publish, or draws one if no other event has.
    pub(super) fn send(&mut self, sent: &'a Sent) {
        let channel = &sent.channel;
        if !sendings::acts(channel) || self.usual.is_background(channel, sent.message) {
            return;
        }
        let earlier = self.sent.entry((channel, sent.message)).or_default();
        let known = sent
            .identity
            .as_ref()
            .filter(|own| earlier.contains(&Some(*own)));
        earlier.push(sent.identity.as_ref());
        let repetition = repetition(earlier.len(), known);
        let what = match sent.message {
            Some(message) => self.about(message, &sendings::label(channel)),
            None => sendings::label(channel),
        };
        let index = match (channel, sendings::receiver(channel)) {
            (Channel::Publish { route }, _) => {
                self.publish(sent.process, route, PublishEvent::Sent)
            }
            (_, to) => self.call(sent.process, to.unwrap_or_default(), &what),
        };
        let row = &mut self.rows[index];
        let lead = if row.label.starts_with(RELEASED) {
            RELEASED
        } else {
            ""
        };
        row.label = format!("{lead}{what}{repetition}");
        row.detail = format!("{what}: {}", sent.detail);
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
