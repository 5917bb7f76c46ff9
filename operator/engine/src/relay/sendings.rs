//! Records calls, mail and publishes, with what would let the far side recognize a repeat.

use collider_api::hash;
use collider_judge::{Channel, Event, Identity, MessageId, Outlet, Sent};
use collider_wire::{self as wire, ConnectionId, Content, Outbound, ProcessId};

use super::changes::RECORD;
use super::state::State;
use crate::link::Link;

/// Characters of one sending's description.
const SHOWN: usize = 160;

/// A sending, before it is known which message it is for.
struct Parcel<'a> {
    channel: Channel,
    identity: Option<Identity>,
    looped: bool,
    /// What goes before the body in its description.
    heading: String,
    body: &'a [u8],
    metadata: &'a [u8],
}

impl State {
    /// Records what a stub or a companion is handed.
    pub(super) fn handle_outbound(
        &mut self,
        (id, process): (ConnectionId, ProcessId),
        outbound: &Outbound,
    ) {
        let Some(Link::Companion { name, .. }) = self.connections.get(&id).map(|c| &c.link) else {
            return;
        };
        let to = name.clone();
        let metadata;
        let (channel, identity, heading, body) = match outbound {
            Outbound::Call {
                method,
                target,
                headers,
                body,
            } => {
                let values = headers.iter().map(|(_, value)| value.as_str());
                metadata = values
                    .chain([target.as_str()])
                    .collect::<Vec<_>>()
                    .join(" ");
                let channel = Channel::Call {
                    to,
                    method: method.clone(),
                    path: wire::http::mask_path(target),
                };
                if channel.is_read() && self.outlets_of(&channel).next().is_none() {
                    return;
                }
                let key = self.key_of(&channel, headers);
                let identity = match method.as_str() {
                    "PUT" | "DELETE" => Some(Identity::Bytes(hash(target, 16))),
                    _ => key.map(|key| Identity::Key(hash(&key, 16))),
                };
                let heading = key.map(|key| format!("key {key}: ")).unwrap_or_default();
                (channel, identity, heading, body)
            }
            Outbound::Mail {
                recipients,
                subject,
                text,
            } => {
                metadata = format!("{} {}", recipients.join(" "), String::from_utf8_lossy(text));
                let heading = format!("to {}: {subject}", recipients.join(", "));
                (Channel::Mail { to }, None, heading, &Vec::new())
            }
            Outbound::Exchange { bytes } => {
                metadata = String::new();
                let identity = Identity::Bytes(hash(bytes, 16));
                (
                    Channel::Exchange { to },
                    Some(identity),
                    String::new(),
                    bytes,
                )
            }
        };
        let parcel = Parcel {
            channel,
            identity,
            looped: false,
            heading,
            body,
            metadata: metadata.as_bytes(),
        };
        self.record_sent(process, &parcel);
    }

    /// Records what the broker is handed.
    pub(super) fn handle_published(&mut self, process: ProcessId, event: &wire::Event) {
        let wire::Event::Publish {
            route,
            content,
            fate,
            id,
        } = event
        else {
            return;
        };
        let parcel = Parcel {
            channel: Channel::Publish {
                route: route.clone(),
            },
            identity: Some(match id {
                Some(id) => Identity::Key(hash(id, 16)),
                None => Identity::Bytes(hash(&content.body, 16)),
            }),
            looped: matches!(fate, wire::Fate::Read | wire::Fate::Delayed),
            heading: (id.as_ref().map(|id| format!("id {id}: "))).unwrap_or_default(),
            body: &content.body,
            metadata: &content.metadata,
        };
        self.record_sent(process, &parcel);
    }

    /// The messages that these bytes name, or one `None`. Those in hand go before earlier ones,
    /// which a row may well refer to. An entity stands for the latest message of its story.
    pub(super) fn named_by(&self, body: &[u8], metadata: &[u8]) -> Vec<Option<MessageId>> {
        let (body, metadata) = (body.to_vec(), metadata.to_vec());
        let content = Content { body, metadata };
        let window = self.journal.traces().window();
        let among = |in_hand: bool| {
            let known = self.known.iter().rev();
            let known = known.filter(|matcher| window.contains(&matcher.message()) == in_hand);
            let mut named = Vec::from_iter(known.clone().filter(|one| one.is_named_in(&content)));
            if named.is_empty() {
                named.extend(known.filter(|one| one.has_entity_in(&content)).take(1));
            }
            (!named.is_empty()).then(|| named.iter().map(|one| Some(one.message())).collect())
        };
        (among(true).or_else(|| among(false))).unwrap_or(vec![None])
    }

    /// The start of a text, with the message's own values as placeholders, and no password.
    pub(super) fn show(&self, text: &str, message: Option<MessageId>, limit: usize) -> String {
        let start: String = text.chars().take(4 * limit).collect();
        let text = self.masked(&start, message);
        match &self.redactor {
            Some(redactor) => redactor.present(&text, limit),
            None => text,
        }
    }

    fn masked(&self, text: &str, message: Option<MessageId>) -> String {
        let matcher = self
            .known
            .iter()
            .rfind(|known| Some(known.message()) == message);
        matcher.map_or_else(|| text.to_owned(), |matcher| matcher.mask(text))
    }

    fn record_sent(&mut self, process: ProcessId, parcel: &Parcel) {
        if self.known.is_empty() {
            return;
        }
        let start = String::from_utf8_lossy(&parcel.body[..parcel.body.len().min(4 * SHOWN)]);
        let route = parcel.channel.name().as_bytes();
        for message in self.named_by(parcel.body, &[parcel.metadata, route].join(&b' ')) {
            let mut channel = parcel.channel.clone();
            if let Channel::Publish { route } = &mut channel {
                *route = self.masked(route, message);
            }
            let sent = Sent {
                process: process.0,
                message,
                channel,
                identity: parcel.identity.clone(),
                looped: parcel.looped,
                detail: self.show(&format!("{}{start}", parcel.heading), message, SHOWN),
            };
            if !self.journal.traces().is_chatter(&sent)
                && self.make_room(RECORD + sent.detail.len())
            {
                self.journal.record(Event::Sent(sent));
            }
        }
    }

    fn outlets_of(&self, channel: &Channel) -> impl Iterator<Item = &Outlet> {
        let effects = self.journal.history().setup.effects.iter();
        (effects.filter_map(|effect| effect.outlet.as_ref())).filter(|out| out.includes(channel))
    }

    /// The header that an effect names as the key, or else one that calls itself one.
    fn key_of<'a>(&self, channel: &Channel, headers: &'a [(String, String)]) -> Option<&'a str> {
        let declared = self.outlets_of(channel).find_map(|outlet| match outlet {
            Outlet::Call { key, .. } => key.as_ref(),
            _ => None,
        });
        let is_key = |name: &str| match declared {
            Some(key) => name.eq_ignore_ascii_case(key),
            None => name.ends_with("idempotency-key"),
        };
        let header = (headers.iter()).find(|(name, value)| is_key(name) && !value.is_empty());
        header.map(|(_, value)| value.as_str())
    }
}
