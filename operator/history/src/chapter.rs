//! A run tests each of `messages` in turn, and each turn has a history of its own.

use serde::{Deserialize, Serialize};

/// Where the message under test stands in its story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chapter {
    /// Its index in `messages`.
    pub index: usize,
    /// That of the last one. It is 0 for a lone message.
    pub last: usize,
    /// Whether the story's messages share an `$(ENTITY)` or an `$(ENTITY_ID)`.
    pub has_entity: bool,
    /// What follows it.
    pub sequel: Sequel,
}

/// The next message of a story. That of a lone message is a second one of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sequel {
    /// The broker may deliver it before, beside or after the first.
    #[default]
    Free,
    /// The broker keeps it behind the first.
    Ordered,
    /// Nothing tells it from the first.
    Alike,
    /// The story is over.
    None,
}

/// How the messages of a reference are sent. A reference has no fault, and shows what is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// The message, and then its sequel.
    InOrder,
    /// The sequel, and then the message.
    Reversed,
    /// Each on its own.
    Singly,
}

impl Chapter {
    /// What the names of its scenarios end in.
    pub fn suffix(self) -> String {
        match self.last {
            0 => String::new(),
            _ => format!("-of-message-{}", self.index + 1),
        }
    }
}
