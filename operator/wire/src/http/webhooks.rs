//! HTTP as a broker. The consumer is the server: a call to it is a delivery, and its status is the answer.

use std::collections::HashMap;

use super::head::ResponseHead;
use super::whole::Call;
use crate::{
    ConnectionId, Content, Coverage, Delivery, Dialect, Direction, Disposition, Event, Frame,
    Framed, MAX_FRAME, Receipt, Settle, Unfollowable,
};

/// The dialect of connections that carry one delivery each.
#[derive(Debug, Default)]
pub struct Webhooks {
    /// Whether each connection that has had its call has had a status too.
    answered: HashMap<ConnectionId, bool>,
    /// The path of the latest call.
    path: String,
    /// The latest status, if it was no success.
    failure: Option<u16>,
}

impl Webhooks {
    fn call(&mut self, id: ConnectionId, buffered: &[u8]) -> Framed {
        let unreadable =
            |_| Unfollowable("the message is no call of HTTP; check message.headers".into());
        let Some(call) = Call::parse(buffered).map_err(unreadable)? else {
            return Ok(None);
        };
        self.answered.insert(id, false);
        self.path = call.target.split('?').next().unwrap_or_default().into();
        let values = Vec::from_iter(call.headers.iter().map(|(_, value)| &value[..]));
        let delivery = Delivery {
            source: self.path.clone(),
            content: Content {
                body: call.body,
                metadata: format!("{}\n{}", call.target, values.join("\n")).into(),
            },
            receipt: Some(Receipt {
                scope: id.0.to_string(),
                position: 0,
                connection_bound: true,
                handle: None,
            }),
            redelivered: false,
        };
        Ok(Some(Frame::forward(
            call.len,
            vec![Event::Delivery(delivery)],
        )))
    }

    fn response(&mut self, id: ConnectionId, buffered: &[u8]) -> Framed {
        if self.answered.get(&id) == Some(&true) {
            return Ok(Some(Frame::forward(
                buffered.len().min(MAX_FRAME),
                Vec::new(),
            )));
        }
        let why = "what listens on consumer.port does not answer in plain HTTP/1; turn TLS off there, or name another port";
        let Some(head) = ResponseHead::parse(buffered).map_err(|_| Unfollowable(why.into()))?
        else {
            return Ok(None);
        };
        if head.status < 200 {
            return Ok(Some(Frame::forward(head.len, Vec::new())));
        }
        self.answered.insert(id, true);
        self.failure = (head.status >= 300).then_some(head.status);
        let settle = Settle {
            covers: Coverage {
                scope: id.0.to_string(),
                position: 0,
                cumulative: false,
            },
            disposition: match self.failure {
                None => Disposition::Ack,
                Some(_) => Disposition::Retry { delayed: false },
            },
            handle: None,
            awaits_reply: false,
        };
        Ok(Some(Frame::forward(head.len, vec![Event::Settle(settle)])))
    }
}

impl Dialect for Webhooks {
    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        match direction {
            _ if buffered.is_empty() => Ok(None),
            Direction::ToClient => self.call(id, buffered),
            Direction::ToServer => self.response(id, buffered),
        }
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.answered.remove(&connection);
    }

    fn refusal(&self) -> Option<String> {
        let (status, path) = (self.failure?, &self.path);
        let advice = match status {
            ..400 | 404 | 405 => ": check message.destination",
            400..500 => ": check broker.signature and the message",
            _ => "",
        };
        Some(format!(
            "the consumer answered POST {path} with {status}{advice}"
        ))
    }
}
