//! The error with which the broker has last closed a channel or a connection of each process.

use std::collections::BTreeMap;

use crate::{Missing, ProcessId, text_start};

/// Where the reply code is in a `channel.close` or a `connection.close`: after the frame's header, the
/// class and the method.
const CODE: usize = 11;
const SUCCESS: u16 = 200;

#[derive(Default)]
pub(super) struct Closings(BTreeMap<ProcessId, String>);

impl Closings {
    /// Takes in a whole frame of either method.
    pub fn handle(&mut self, process: ProcessId, frame: &[u8]) {
        if let Some([high, low, length, rest @ ..]) = frame.get(CODE..)
            && let Some(text) = rest.get(..usize::from(*length))
            && let code = u16::from_be_bytes([*high, *low])
            && code != SUCCESS
        {
            (self.0).insert(process, format!("{code} {}", text_start(text, text.len())));
        }
    }

    /// What those errors say does not exist. A name that begins with `amq.` is the broker's to give.
    pub fn not_found(&self) -> impl Iterator<Item = Missing> {
        self.0.values().filter_map(|error| {
            let (kind, rest) = error
                .strip_prefix("404 NOT_FOUND - no ")?
                .split_once(" '")?;
            let name = rest.rsplit_once("' in vhost")?.0.to_owned();
            match kind {
                _ if name.starts_with("amq.") => None,
                "queue" => Some(Missing::Queue(name)),
                "exchange" => Some(Missing::Exchange(name)),
                _ => None,
            }
        })
    }

    pub fn last(&self, process: ProcessId) -> Option<&str> {
        self.0.get(&process).map(String::as_str)
    }
}
