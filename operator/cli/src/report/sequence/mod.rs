//! What a sequence diagram shows, apart from how it is drawn.

mod builder;
mod fold;
mod wording;

use crate::text::Tone;
pub use builder::build;

/// Whose lifeline it is. They are drawn in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Broker,
    Replica(u32),
    Database,
    Companion(String),
}

/// How far an arrow gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Arrives,
    Held,
    Lost,
}

/// What a row looks like.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Traffic. A reply is drawn more lightly.
    Arrow {
        from: Lane,
        to: Lane,
        reach: Reach,
        is_reply: bool,
    },
    /// Something that happens to one party.
    Note(Lane),
    /// Something that concerns them all.
    Banner,
}

/// One row. Its texts are untrusted.
#[derive(Clone, Debug)]
pub struct Row {
    /// Microseconds from the first row.
    pub at_us: u64,
    pub shape: Shape,
    pub label: String,
    /// The whole statement of a request, or what a call holds.
    pub detail: String,
    pub tone: Tone,
    /// What it can be folded away with.
    topic: Option<fold::Topic>,
}

/// A sequence diagram, yet to be drawn.
pub struct Sequence {
    /// The parties, each with its name.
    pub lanes: Vec<(Lane, String)>,
    pub rows: Vec<Row>,
}

impl Sequence {
    /// A lane's place from the left.
    pub fn index(&self, lane: &Lane) -> usize {
        let found = self.lanes.iter().position(|(known, _)| known == lane);
        found.unwrap_or(0)
    }
}

impl Row {
    fn new(at_us: u64, shape: Shape, label: String, tone: Tone) -> Self {
        Self {
            at_us,
            shape,
            label,
            detail: String::new(),
            tone,
            topic: None,
        }
    }

    /// Its time, in milliseconds below ten seconds.
    pub fn time(&self) -> String {
        match self.at_us / 1000 {
            ms @ ..10_000 => format!("{ms}ms"),
            ms @ ..1_000_000 => format!("{}.{}s", ms / 1000, ms % 1000 / 100),
            ms => format!("{}m", ms / 60_000),
        }
    }

    /// Marks the row as one that a fault has caught, and so is never folded away.
    fn reach(&mut self, new: Reach) {
        self.topic = None;
        if let Shape::Arrow { reach, .. } = &mut self.shape {
            *reach = new;
        }
        self.tone = match new {
            Reach::Arrives | Reach::Held => Tone::Doubtful,
            Reach::Lost => Tone::Bad,
        };
    }
}
