//! HTTP/1.x, to a stub or a companion, or from a provider of webhooks.

mod body;
mod conversation;
mod failure;
mod flaw;
mod head;
mod path;
mod webhooks;
pub(crate) mod whole;

use std::collections::HashMap;

pub(crate) use conversation::{Callee, Conversation};
pub use flaw::MAX_BODY;
pub use path::mask_path;
pub use webhooks::Webhooks;

use crate::{ConnectionId, Dialect, Direction, Frame, Framed, Transient};

/// The dialect of an HTTP stub. A whole call is one frame, but for the head of one that waits for
/// `100 Continue`, which goes ahead and means nothing.
#[derive(Debug)]
pub struct Http {
    name: String,
    conversations: HashMap<ConnectionId, Conversation>,
}

impl Http {
    /// A dialect whose requests are labelled with the stub's name.
    pub fn new(stub_name: &str) -> Self {
        Self {
            name: stub_name.to_owned(),
            conversations: HashMap::new(),
        }
    }
}

impl Dialect for Http {
    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let entry = self.conversations.entry(id);
        let conversation = entry.or_insert_with(|| Conversation::new(Callee::Stub));
        (conversation.handle_bytes(&self.name, direction, buffered))
            .map_err(|flaw| flaw.at_stub(&self.name))
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        self.conversations.get_mut(&id)?.fail(frame, error)
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.conversations.remove(&connection);
    }
}
