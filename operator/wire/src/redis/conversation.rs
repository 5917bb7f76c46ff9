//! The commands and replies of one connection, as requests.

use std::collections::VecDeque;

use super::resp::{Astray, length};
use crate::{Direction, Event, Frame, MAX_KEPT, Outbound, Transient};

/// After these, the server speaks unasked.
const LISTENING: [&str; 4] = ["SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR"];

/// What all other clients hear while one client's script runs long.
const BUSY: Transient = Transient::before("busy");
const BUSY_TEXT: &str =
    "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.";

/// A busy server still takes these, or they only set a connection up.
const NEVER_BUSY: [&str; 15] = [
    "AUTH", "CLIENT", "DISCARD", "FUNCTION", "HELLO", "MULTI", "PING", "QUIT", "REPLCONF", "RESET",
    "SCRIPT", "SELECT", "SHUTDOWN", "UNWATCH", "WATCH",
];

/// One connection. Each command is a request, also in a pipeline or behind `MULTI`.
#[derive(Debug, Default)]
pub(crate) struct Conversation {
    pub unanswered: usize,
    /// How many commands have had their replies.
    answered: usize,
    /// The verb of the last command, if the server could be too busy for it.
    offered: Option<String>,
    /// The numbers of the commands that have been refused, and what the client is to hear.
    refused: VecDeque<(usize, String)>,
}

impl Conversation {
    /// `verb` is that of a command that `bytes` start with.
    pub fn handle_bytes(
        &mut self,
        name: &str,
        direction: Direction,
        bytes: &[u8],
        verb: Option<&str>,
    ) -> Result<Option<Frame>, Astray> {
        let Some(len) = length(bytes, MAX_KEPT)? else {
            return Ok(None);
        };
        Ok(Some(match direction {
            Direction::ToServer => {
                let verb = verb.filter(|verb| !LISTENING.contains(verb));
                Frame::forward(len, self.ask(name, verb.ok_or(Astray)?, &bytes[..len]))
            }
            // A push answers nothing.
            Direction::ToClient if bytes.starts_with(b">") || self.unanswered == 0 => {
                Frame::forward(len, Vec::new())
            }
            Direction::ToClient => self.answer(&bytes[..len]),
        }))
    }

    pub(super) fn ask(&mut self, name: &str, verb: &str, frame: &[u8]) -> Vec<Event> {
        let mut request = Event::request_to(name, verb);
        self.offered = (!NEVER_BUSY.contains(&verb)).then(|| verb.into());
        request.offer(self.offered());
        self.unanswered += 1;
        let bytes = frame.to_vec();
        vec![request, Event::Outbound(Outbound::Command { bytes })]
    }

    /// The errors that the last command could get.
    pub(super) fn offered(&self) -> &'static [Transient] {
        self.offered.as_ref().map_or(&[], |_| &[BUSY])
    }

    /// `frame` is the reply to the oldest unanswered command.
    pub(super) fn answer(&mut self, frame: &[u8]) -> Frame {
        self.unanswered -= 1;
        self.answered += 1;
        match self.refused.pop_front_if(|one| one.0 == self.answered) {
            Some((_, error)) => Frame {
                events: vec![Event::reply(Some("BUSY".into()))],
                ..Frame::replace(frame, error.into())
            },
            None => Frame::forward(frame.len(), vec![Event::reply(None)]),
        }
    }

    /// As [`Dialect::fail`](crate::Dialect::fail). The server refuses an unknown command in the same
    /// way as one that it is too busy for: in turn, and so that an open `MULTI` is doomed.
    pub fn fail(&mut self, frame: &[u8], error: Transient) -> Option<Frame> {
        let (command, prefix) = match self.offered.take_if(|_| error == BUSY)?.as_str() {
            "EXEC" => ("DISCARD", "EXECABORT Transaction discarded because of: "),
            _ => ("COLLIDER.BUSY", ""),
        };
        let number = self.answered + self.unanswered;
        (self.refused).push_back((number, format!("-{prefix}{BUSY_TEXT}\r\n")));
        let swapped = format!("*1\r\n${}\r\n{command}\r\n", command.len());
        Some(Frame::replace(frame, swapped.into()))
    }
}
