//! Has RabbitMQ take a channel's deliveries back, and tells the client as the broker itself would.
//!
//! To close a channel, the broker gets an ack for a delivery that it never made. That raises the same
//! exception as the consumer timeout does, and only its text is changed. To cancel a consumer, it gets
//! `basic.cancel` and `basic.recover`, and the client hears the first as the broker's own.

use std::collections::{BTreeMap, BTreeSet};

use amq_protocol::protocol::{AMQPClass, basic::AMQPMethod as Basic};

use super::channel::Channel;
use super::confirms::encode;
use super::frame::{Payload, Raw};
use super::handshake::Proposal;
use super::{Amqp, Connection};
use crate::{ConnectionId, Delivery, Direction};

const CANCEL: &str = "cancel";
const CLOSE: &str = "close";

/// An entry of the client's capabilities, with the value true.
const HEARS_CANCEL: &[u8] = b"\x16consumer_cancel_notifyt\x01";
const PRECONDITION_FAILED: u16 = 406;

/// Those of one connection.
#[derive(Default)]
pub(super) struct Revocations {
    hears_cancel: bool,
    channels: BTreeMap<u16, Progress>,
}

#[derive(Default)]
struct Progress {
    last_tag: u64,
    /// The broker is about to close the channel.
    is_closing: bool,
    /// The consumers whose `cancel-ok` is still to come.
    cancelling: BTreeSet<String>,
    /// `recover-ok` is.
    is_recovering: bool,
    /// The last tag that it has taken back.
    stale: u64,
}

/// What becomes of a frame.
pub(super) enum Treatment {
    Usual,
    /// It is passed on, and the broker will not act on it.
    Ignored,
    /// It is not passed on, and means nothing.
    Dropped,
    /// It is not passed on, and means what it says.
    Hidden,
    /// The client gets this frame instead.
    Notice(Vec<u8>),
}

impl Revocations {
    pub fn read(&mut self, direction: Direction, raw: &Raw, bytes: &[u8]) -> Treatment {
        match raw.payload {
            Payload::Proposal(Proposal::Login(_)) => {
                self.hears_cancel = bytes
                    .windows(HEARS_CANCEL.len())
                    .any(|one| one == HEARS_CANCEL);
            }
            Payload::ChannelOpen => _ = self.channels.insert(raw.channel, Progress::default()),
            _ => {}
        }
        match (self.channels.get_mut(&raw.channel), direction) {
            (None, _) => Treatment::Usual,
            (Some(channel), Direction::ToServer) => channel.read_client(&raw.payload),
            (Some(channel), Direction::ToClient) => channel.read_broker(raw),
        }
    }
}

impl Progress {
    /// A broker that has itself cancelled a consumer takes its late answers in silence.
    fn read_client(&self, payload: &Payload) -> Treatment {
        let tag = match payload {
            Payload::ChannelClose | Payload::ChannelCloseOk => return Treatment::Usual,
            _ if self.is_closing => return Treatment::Ignored,
            Payload::Method(AMQPClass::Basic(Basic::Ack(one))) => one.delivery_tag,
            Payload::Method(AMQPClass::Basic(Basic::Nack(one))) => one.delivery_tag,
            Payload::Method(AMQPClass::Basic(Basic::Reject(one))) => one.delivery_tag,
            _ => return Treatment::Usual,
        };
        match self.is_recovering || (1..=self.stale).contains(&tag) {
            true => Treatment::Dropped,
            false => Treatment::Usual,
        }
    }

    fn read_broker(&mut self, raw: &Raw) -> Treatment {
        let method = match &raw.payload {
            Payload::ChannelClose if self.is_closing => {
                return Treatment::Notice(timed_out(raw.channel));
            }
            Payload::Method(AMQPClass::Basic(method)) => method,
            _ => return Treatment::Usual,
        };
        match method {
            Basic::Deliver(one) => self.last_tag = one.delivery_tag,
            Basic::GetOk(one) => self.last_tag = one.delivery_tag,
            Basic::CancelOk(one) if self.cancelling.remove(one.consumer_tag.as_str()) => {
                return Treatment::Notice(cancel(raw.channel, one.consumer_tag.as_str(), true));
            }
            Basic::RecoverOk(_) if self.is_recovering => {
                (self.is_recovering, self.stale) = (false, self.last_tag);
                return Treatment::Hidden;
            }
            _ => {}
        }
        Treatment::Usual
    }
}

impl Connection {
    fn channel_of(&self, delivery: &Delivery) -> Option<(u16, &Channel)> {
        let mut all = self.channels.iter();
        let found = all.find(|(_, channel)| match &delivery.receipt {
            Some(receipt) => channel.scope() == receipt.scope,
            None => channel.consumed().any(|queue| queue == delivery.source),
        });
        found.map(|(number, channel)| (*number, channel))
    }
}

impl Amqp {
    /// Only what awaits an ack can time out. A transaction would keep the deliveries from going back.
    pub(super) fn ways_to_revoke(
        &self,
        id: ConnectionId,
        delivery: &Delivery,
    ) -> &'static [&'static str] {
        let can_cancel = self.connections.get(&id).is_some_and(|connection| {
            connection.revocations.hears_cancel
                && connection.channel_of(delivery).is_some_and(|(_, channel)| {
                    !channel.is_transactional() && !channel.tags_on(&delivery.source).is_empty()
                })
        });
        match (
            can_cancel && self.is_shared(&delivery.source),
            delivery.receipt.is_some(),
        ) {
            (true, true) => &[CANCEL, CLOSE],
            (true, false) => &[CANCEL],
            (false, true) => &[CLOSE],
            (false, false) => &[],
        }
    }

    pub(super) fn begin_revocation(
        &mut self,
        id: ConnectionId,
        delivery: &Delivery,
        way: &str,
    ) -> Option<Vec<u8>> {
        let topology = &self.topology;
        let connection = self.connections.get_mut(&id)?;
        let (number, channel) = connection.channel_of(delivery)?;
        if channel.is_publishing() || channel.closing {
            return None;
        }
        // A node that fails takes all of its queues along, and `basic.recover` is for the whole channel.
        let queues = BTreeSet::from_iter(channel.consumed().filter(|one| topology.is_shared(one)));
        let tags = Vec::from_iter(queues.into_iter().flat_map(|one| channel.tags_on(one)));
        let progress = connection.revocations.channels.get_mut(&number)?;
        match way {
            CLOSE => {
                progress.is_closing = true;
                let never_given = i64::MAX.to_be_bytes();
                Some(encode(
                    1,
                    number,
                    &[&[0, 60, 0, 80][..], &never_given, &[0]].concat(),
                ))
            }
            CANCEL if !tags.is_empty() => {
                let cancels = tags.iter().flat_map(|tag| cancel(number, tag, false));
                let bytes = cancels
                    .chain(encode(1, number, &[0, 60, 0, 110, 1]))
                    .collect();
                progress.cancelling.extend(tags);
                progress.is_recovering = true;
                Some(bytes)
            }
            _ => None,
        }
    }
}

fn cancel(channel: u16, tag: &str, no_wait: bool) -> Vec<u8> {
    let payload = [&[0, 60, 0, 30][..], &short(tag), &[no_wait.into()]].concat();
    encode(1, channel, &payload)
}

/// The `channel.close` of the consumer timeout, which blames no method.
fn timed_out(channel: u16) -> Vec<u8> {
    let text =
        format!("PRECONDITION_FAILED - delivery acknowledgement on channel {channel} timed out");
    let code = PRECONDITION_FAILED.to_be_bytes();
    let payload = [&[0, 20, 0, 40][..], &code, &short(&text), &[0; 4]].concat();
    encode(1, channel, &payload)
}

fn short(text: &str) -> Vec<u8> {
    [&[text.len() as u8], text.as_bytes()].concat()
}
