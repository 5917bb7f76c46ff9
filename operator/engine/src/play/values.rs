//! Makes up the values of a story, and fills its messages in.

use collider_api::Message;
use collider_api::placeholders::{
    self, MessageValues, expand, expand_body, identifies, names_entity,
};
use uuid::Uuid;

use crate::broker::{BrokerClient, Outgoing};
use crate::waits::KEY_TRIES;

/// A message that is ready to be published.
#[derive(Clone)]
pub struct Filled {
    pub values: MessageValues,
    pub outgoing: Outgoing,
}

/// A message for each template, all of one fresh entity. Values are made up until each message's
/// key leads down its lane, unless the key is constant. The `subject` picks the entity.
pub fn story(
    templates: &[&Message],
    subject: usize,
    lane_of: impl Fn(usize) -> u8,
    broker: &BrokerClient,
) -> Result<Vec<Filled>, placeholders::Error> {
    let draw = |index: usize, entity: Option<&MessageValues>| {
        let once = || {
            let values = fresh_values(index, entity);
            fill(templates[index], &values, lane_of(index))
                .map(|outgoing| Filled { values, outgoing })
        };
        let mut filled = once()?;
        for _ in 0..KEY_TRIES {
            if broker.keeps_lane(&filled.outgoing) {
                break;
            }
            let earlier = std::mem::replace(&mut filled, once()?);
            if earlier.outgoing.key == filled.outgoing.key {
                break;
            }
        }
        Ok(filled)
    };
    let own = draw(subject, None)?;
    let each = (0..templates.len()).map(|index| match index == subject {
        true => Ok(own.clone()),
        false => draw(index, Some(&own.values)),
    });
    each.collect()
}

/// Whether a lone message's `given` is about that message, and so is due for its sequel too.
pub fn is_per_message(given: &str) -> bool {
    identifies(given) && !names_entity(given)
}

fn fresh_values(index: usize, of_entity: Option<&MessageValues>) -> MessageValues {
    let (uuid, id) = fresh_ids();
    let (entity, entity_id) =
        of_entity.map_or_else(fresh_ids, |one| (one.entity.clone(), one.entity_id));
    MessageValues {
        uuid,
        id,
        now: jiff::Timestamp::now(),
        entity,
        entity_id,
        seq: index as u32 + 1,
    }
}

fn fresh_ids() -> (String, u32) {
    // Ten digits, so that the number is not found by chance in other traffic.
    const LEAST: u32 = 1_000_000_000;
    let uuid = Uuid::new_v4();
    let id = LEAST + uuid.as_fields().0 % (i32::MAX as u32 - LEAST);
    (uuid.to_string(), id)
}

fn fill(
    message: &Message,
    values: &MessageValues,
    lane: u8,
) -> Result<Outgoing, placeholders::Error> {
    let text = |text: &String| expand(text, values);
    let entry = |(name, value): (&String, &String)| Ok((name.clone(), text(value)?));
    let headers = message.headers.iter().map(entry);
    let properties = message.properties.to_map();
    Ok(Outgoing {
        destination: text(&message.destination)?,
        exchange: message.exchange.as_ref().map(text).transpose()?,
        key: message.key.as_ref().map(text).transpose()?,
        headers: headers.collect::<Result<_, _>>()?,
        properties: properties.iter().map(entry).collect::<Result<_, _>>()?,
        body: expand_body(message, values)?,
        source: Vec::new(),
        lane,
    })
}
