//! Puts a message together from its method, header and body frames.

use super::frame::{Payload, malformed};
use crate::Unfollowable;

/// How much of a body is kept. No experiment is large enough to hold a longer one.
const MAX_BODY: usize = 8 << 20;

/// A message, and what its method frame said of it.
pub(super) struct Message<T> {
    pub method: T,
    pub properties: Vec<u8>,
    pub body: Vec<u8>,
}

/// The message that is under way in one direction of one channel.
pub(super) struct Assembly<T> {
    message: Option<Message<T>>,
    /// How much of the body is still to come, once the header has said.
    missing: Option<u64>,
}

impl<T> Assembly<T> {
    pub fn new() -> Self {
        Self {
            message: None,
            missing: None,
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.message.is_some()
    }

    pub fn begin(&mut self, method: T) -> Result<(), Unfollowable> {
        let earlier = self.message.replace(Message {
            method,
            properties: Vec::new(),
            body: Vec::new(),
        });
        earlier.map_or(Ok(()), |_| Err(malformed("method")))
    }

    /// Takes a header or body frame, and returns the message if that completes it.
    pub fn add(&mut self, payload: &Payload) -> Result<Option<Message<T>>, Unfollowable> {
        self.missing = match (payload, &mut self.message, self.missing) {
            (Payload::Header(body_size, properties), Some(message), None) => {
                message.properties = properties.to_vec();
                Some(*body_size)
            }
            (Payload::Body(part), Some(message), Some(missing)) if part.len() as u64 <= missing => {
                let kept = part.len().min(MAX_BODY - message.body.len());
                message.body.extend_from_slice(&part[..kept]);
                Some(missing - part.len() as u64)
            }
            // Some clients follow the header of an empty message with an empty body frame.
            (Payload::Body([]), None, _) => None,
            _ => return Err(malformed("content frame")),
        };
        let complete = self.missing.take_if(|missing| *missing == 0);
        Ok(complete.and_then(|_| self.message.take()))
    }
}
