//! Publisher confirms, and the nack with which the broker says that a queue has not taken a message.
//!
//! A publish is several frames, and one that has begun cannot be taken back. So on a channel in
//! confirm mode they reach the broker together, with the last. To refuse a message, the broker gets
//! one that goes nowhere. That takes the same sequence number, and its ack is turned into a nack.

use std::collections::{BTreeMap, BTreeSet};

use amq_protocol::protocol::{AMQPClass, basic};

use super::MAX_TRACKED;
use super::frame::{FRAME_END, Payload, Raw};
use crate::{Direction, Event, Fate, Frame, Handling, MAX_FRAME, Transient};

const NACK: Transient = Transient::before("nack");

/// The queue of the message that goes nowhere. No client may declare such a name.
const NOWHERE: &[u8] = b"amq.collider.nowhere";
/// A reply to this pseudo-queue passes no queue.
const DIRECT_REPLY: &str = "amq.rabbitmq.reply-to";

/// Those of one connection.
#[derive(Default)]
pub(super) struct Confirms {
    /// The channels in confirm mode.
    channels: BTreeMap<u16, Channel>,
    /// The size of all that they keep back.
    kept: usize,
    /// The channel on which the client's last frame has completed a publish that was kept back whole.
    completed: Option<u16>,
}

#[derive(Default)]
struct Channel {
    /// The last sequence number.
    published: u64,
    unconfirmed: BTreeSet<u64>,
    refused: BTreeSet<u64>,
    /// The frames of the publish that is under way.
    kept: Vec<u8>,
    /// How much of its body is still to come.
    missing: u64,
}

impl Confirms {
    /// Takes note of a frame with these `bytes`, and says what to pass on.
    pub fn read(&mut self, direction: Direction, raw: &Raw, bytes: &[u8]) -> Handling {
        match (direction, &raw.payload, self.channels.get_mut(&raw.channel)) {
            (Direction::ToServer, ..) => self.read_client(raw, bytes),
            (_, Payload::Method(AMQPClass::Basic(method)), Some(channel)) => match method {
                basic::AMQPMethod::Ack(ack) => channel.read_ack(raw.channel, ack),
                basic::AMQPMethod::Nack(nack) => {
                    channel.confirm(nack.delivery_tag, nack.multiple);
                    Handling::Forward
                }
                _ => Handling::Forward,
            },
            _ => Handling::Forward,
        }
    }

    /// Marks the publish among the events of the client's last frame. Only a queue refuses one.
    pub fn offer(&self, events: &mut [Event]) {
        if let [
            Event::Publish {
                route,
                fate,
                errors,
                ..
            },
        ] = events
            && self.completed.is_some()
            && !matches!(fate, Fate::Discarded | Fate::Missed)
            && !route.starts_with(DIRECT_REPLY)
        {
            *errors = &[NACK];
        }
    }

    /// As [`Dialect::fail`](crate::Dialect::fail).
    pub fn fail(&mut self, frame: &[u8], error: Transient) -> Option<Frame> {
        let number = self.completed.take_if(|_| error == NACK)?;
        let channel = self.channels.get_mut(&number)?;
        channel.refused.insert(channel.published);
        // To the default exchange, not mandatory, with no body and no properties.
        let publish = [&[0, 60, 0, 40, 0, 0, 0, NOWHERE.len() as u8], NOWHERE, &[0]].concat();
        let header = [&[0, 60][..], &[0; 12]].concat();
        let swapped = [encode(1, number, &publish), encode(2, number, &header)];
        Some(Frame::replace(frame, swapped.concat()))
    }

    fn read_client(&mut self, raw: &Raw, bytes: &[u8]) -> Handling {
        self.completed = None;
        if matches!(raw.payload, Payload::ConfirmSelect) {
            self.channels.entry(raw.channel).or_default();
        }
        let Some(channel) = self.channels.get_mut(&raw.channel) else {
            return Handling::Forward;
        };
        let (has_more, is_last) = match &raw.payload {
            Payload::Method(AMQPClass::Basic(basic::AMQPMethod::Publish(_))) => {
                channel.published += 1;
                channel.unconfirmed.insert(channel.published);
                if channel.unconfirmed.len() > MAX_TRACKED {
                    channel.unconfirmed.pop_first();
                }
                (true, false)
            }
            Payload::Header(size, _) if !channel.kept.is_empty() => {
                channel.missing = *size;
                (*size > 0, *size == 0)
            }
            Payload::Body(part) if !channel.kept.is_empty() => {
                channel.missing = channel.missing.saturating_sub(part.len() as u64);
                (channel.missing > 0, channel.missing == 0)
            }
            _ => (false, false),
        };
        if has_more && self.kept + bytes.len() <= MAX_FRAME {
            self.kept += bytes.len();
            channel.kept.extend(bytes);
            return Handling::Replace(Vec::new());
        }
        let kept = std::mem::take(&mut channel.kept);
        self.kept -= kept.len();
        self.completed = is_last.then_some(raw.channel);
        if matches!(raw.payload, Payload::ChannelOpen) {
            self.channels.remove(&raw.channel);
        }
        match kept.is_empty() {
            true => Handling::Forward,
            false => Handling::Replace([&kept, bytes].concat()),
        }
    }
}

impl Channel {
    /// The sequence numbers that a confirm covers, in order, and whether each has been refused.
    fn confirm(&mut self, tag: u64, multiple: bool) -> Vec<(u64, bool)> {
        let first = if multiple { 0 } else { tag };
        let covered = self.unconfirmed.extract_if(first..=tag, |_| true);
        covered
            .map(|one| (one, self.refused.remove(&one)))
            .collect()
    }

    /// Splits an ack around what has been refused. As with the broker's own confirms, no ack
    /// reaches past a nack that is still to come.
    fn read_ack(&mut self, number: u16, ack: &basic::Ack) -> Handling {
        let covered = self.confirm(ack.delivery_tag, ack.multiple);
        if covered.iter().all(|(_, is_refused)| !is_refused) {
            return Handling::Forward;
        }
        let runs = covered.chunk_by(|a, b| a.1 == b.1);
        let confirms = runs.filter_map(|run| {
            let (last, is_refused) = run.last()?;
            let method = [0, 60, 0, if *is_refused { 120 } else { 80 }];
            let multiple = [u8::from(run.len() > 1)];
            let payload = [&method[..], &last.to_be_bytes(), &multiple].concat();
            Some(encode(1, number, &payload))
        });
        Handling::Replace(confirms.flatten().collect())
    }
}

pub(super) fn encode(kind: u8, channel: u16, payload: &[u8]) -> Vec<u8> {
    let size = (payload.len() as u32).to_be_bytes();
    [
        &[kind][..],
        &channel.to_be_bytes(),
        &size,
        payload,
        &[FRAME_END],
    ]
    .concat()
}
