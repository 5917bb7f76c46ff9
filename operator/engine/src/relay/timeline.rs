//! Which message a process may have been handling at an earlier moment.

use std::collections::BTreeMap;

use collider_history::{Entry, Event, MessageId, ProcessId};

/// Its times are those of the history's entries.
#[derive(Default)]
pub struct Timeline {
    /// Each change of the message that is being played.
    played: Vec<(u64, Option<MessageId>)>,
    first_deliveries: BTreeMap<ProcessId, u64>,
}

impl Timeline {
    /// Takes an entry in, and the message that is being played after it.
    pub fn handle(&mut self, entry: &Entry, message: Option<MessageId>) {
        if let Event::Delivered { process, .. } = entry.event {
            self.first_deliveries.entry(process).or_insert(entry.at_us);
        }
        if self.played.last().and_then(|(_, last)| *last) != message {
            self.played.push((entry.at_us, message));
        }
    }

    /// The message that was being played, unless the process had not had any.
    pub fn message_at(&self, process: ProcessId, at_us: u64) -> Option<MessageId> {
        let has_had_one = *self.first_deliveries.get(&process)? <= at_us;
        let (_, message) = self.played.iter().rfind(|(since, _)| *since <= at_us)?;
        message.filter(|_| has_had_one)
    }
}
