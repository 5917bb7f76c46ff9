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
    /// Whether the story is a lone message that is tested twice, since the second of its kind takes
    /// other steps than the first.
    #[serde(default, skip_serializing_if = "collider_api::schema::is_default")]
    pub repeats: bool,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Order {
    /// The message, and then its sequel.
    InOrder,
    /// The sequel, and then the message.
    Reversed,
    /// Each on its own.
    Singly,
    /// As many as an ordered batch has, each after the one before.
    Series,
}

impl Chapter {
    /// What the names of scenarios end in if they are about a lone message's second path.
    pub const SECOND: &str = "-of-second-message";

    /// Whether the experiment has one message, and not a story of several.
    pub fn is_lone(self) -> bool {
        self.last == 0 || self.repeats
    }

    /// What the names of its scenarios end in.
    pub fn suffix(self) -> String {
        match (self.is_lone(), self.index) {
            (true, 0) => String::new(),
            (true, _) => Self::SECOND.into(),
            (false, index) => format!("-of-message-{}", index + 1),
        }
    }

    /// How many messages an ordered batch has. A poll that is waiting takes the first one alone, which
    /// leaves three. Of a story, only the next message is known to keep its place.
    pub fn series(self) -> usize {
        if self.is_lone() { 4 } else { 2 }
    }
}
