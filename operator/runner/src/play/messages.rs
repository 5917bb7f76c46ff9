//! Makes the runner's messages and publishes them.

use anyhow::{Context, Result};
use collider_judge::{Doubt, Event, MessageId};
use collider_resources::Message;
use collider_resources::Reason;
use collider_resources::placeholders::{self, MessageValues, expand, expand_body};
use uuid::Uuid;

use super::rig::Rig;
use crate::broker::{Accepted, Outgoing};
use crate::relay::Likeness;

/// A message, from the moment that it is made.
pub struct Sent {
    pub values: MessageValues,
    outgoing: Outgoing,
    /// What each effect's query returned before it was published.
    pub before: Vec<f64>,
}

impl Rig {
    /// A fresh message, not yet published.
    pub(super) async fn compose(&mut self, lane: u8) -> Result<MessageId> {
        let values = fresh_values();
        let outgoing = fill(&self.brief.spec.message, &values, lane)
            .map_err(|error| Doubt::new(Reason::InvalidSpec, format!("message: {error}")))?;
        let message = self.sent.len() as MessageId;
        self.relay
            .update(|state| state.introduce(Likeness::of(message, &values, &outgoing)));
        let before = self.starting_values(&values).await?;
        self.sent.push(Sent {
            values,
            outgoing,
            before,
        });
        Ok(message)
    }

    pub(super) fn sent(&self, message: MessageId) -> Result<&Sent> {
        self.sent.get(message as usize).context("no such message")
    }

    /// The history has the publish first, because the delivery can outrun the broker's confirm.
    pub(super) async fn offer(&mut self, message: MessageId) -> Result<Accepted> {
        self.relay.update(|state| state.record_publish(message));
        let accepted = self
            .ask_broker(self.broker.publish(&self.sent(message)?.outgoing))
            .await?;
        if accepted != Accepted::Stored {
            self.relay.record(Event::Withdrawn { message });
        }
        Ok(accepted)
    }

    /// Publishes a fresh message, which the broker must take.
    pub(super) async fn publish(&mut self, message: MessageId) -> Result<()> {
        Ok(insist(self.offer(message).await?)?)
    }
}

pub fn insist(accepted: Accepted) -> Result<(), Doubt> {
    match accepted {
        Accepted::Stored => Ok(()),
        Accepted::Unroutable(why) => Err(Doubt::new(Reason::Unroutable, why)),
        Accepted::Deduplicated => Err(Doubt::new(
            Reason::Unroutable,
            "the broker takes each message for a duplicate of the first; put $(UUID) in the id \
             that message.headers gives it",
        )),
    }
}

fn fresh_values() -> MessageValues {
    // Ten digits, so that the number is not found by chance in other traffic.
    const LEAST: u32 = 1_000_000_000;
    let uuid = Uuid::new_v4();
    let id = LEAST + uuid.as_fields().0 % (i32::MAX as u32 - LEAST);
    MessageValues {
        uuid: uuid.to_string(),
        id,
        now: jiff::Timestamp::now(),
    }
}

fn fill(
    message: &Message,
    values: &MessageValues,
    lane: u8,
) -> Result<Outgoing, placeholders::Error> {
    let text = |text: &String| expand(text, values);
    let entry = |(name, value): (&String, &String)| Ok((name.clone(), text(value)?));
    Ok(Outgoing {
        destination: text(&message.destination)?,
        exchange: message.exchange.as_ref().map(text).transpose()?,
        key: message.key.as_ref().map(text).transpose()?,
        headers: message
            .headers
            .iter()
            .map(entry)
            .collect::<Result<_, _>>()?,
        properties: message
            .properties
            .to_map()
            .iter()
            .map(entry)
            .collect::<Result<_, _>>()?,
        body: expand_body(message, values)?,
        lane,
    })
}
