//! RESP, the protocol of Redis and Valkey, to a companion.

use std::collections::VecDeque;

use crate::{Direction, Event, Frame, MAX_KEPT, Outbound, Transient};

/// No line that gives a type and a length, a status or an error is longer.
const LONGEST_LINE: usize = 64 << 10;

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

/// What follows is not commands and their replies, in turn and of a size to be kept.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Astray;

/// The length of the value that `bytes` start with, once it is all there.
fn value_length(bytes: &[u8]) -> Result<Option<usize>, Astray> {
    let (mut at, mut due) = (0, 1_usize);
    while due > 0 {
        let rest = bytes.get(at..).unwrap_or_default();
        let Some(end) = memchr::memmem::find(&rest[..rest.len().min(LONGEST_LINE)], b"\r\n") else {
            return if rest.len() < LONGEST_LINE {
                Ok(None)
            } else {
                Err(Astray)
            };
        };
        let (kind, text) = rest[..end].split_first().ok_or(Astray)?;
        let size = || match text {
            b"-1" => Ok(None),
            _ => (str::from_utf8(text).ok().and_then(|text| text.parse().ok()))
                .filter(|size| *size <= MAX_KEPT)
                .map(Some)
                .ok_or(Astray),
        };
        (at, due) = (at + end + 2, due - 1);
        match kind {
            b'+' | b'-' | b':' | b'_' | b'#' | b',' | b'(' => {}
            b'$' | b'!' | b'=' => at += size()?.map_or(0, |len: usize| len + 2),
            b'*' | b'~' | b'>' => due += size()?.unwrap_or(0),
            b'%' => due += 2 * size()?.unwrap_or(0),
            b'|' => due += 2 * size()?.unwrap_or(0) + 1,
            _ => return Err(Astray),
        }
        if at > MAX_KEPT {
            return Err(Astray);
        }
    }
    Ok((at <= bytes.len()).then_some(at))
}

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
        let Some(len) = value_length(bytes)? else {
            return Ok(None);
        };
        let events = match direction {
            Direction::ToServer => {
                let verb = verb.filter(|verb| !LISTENING.contains(verb));
                let mut request = Event::request_to(name, verb.ok_or(Astray)?);
                self.offered = verb
                    .filter(|verb| !NEVER_BUSY.contains(verb))
                    .map(String::from);
                request.offer(self.offered.as_ref().map_or(&[], |_| &[BUSY]));
                self.unanswered += 1;
                let bytes = bytes[..len].to_vec();
                vec![request, Event::Outbound(Outbound::Command { bytes })]
            }
            // A push answers nothing.
            Direction::ToClient if bytes.starts_with(b">") || self.unanswered == 0 => Vec::new(),
            Direction::ToClient => {
                self.unanswered -= 1;
                self.answered += 1;
                if let Some((_, error)) = self.refused.pop_front_if(|one| one.0 == self.answered) {
                    let mut frame = Frame::replace(&bytes[..len], error.into());
                    frame.events.push(Event::reply(Some("BUSY".into())));
                    return Ok(Some(frame));
                }
                vec![Event::reply(None)]
            }
        };
        Ok(Some(Frame::forward(len, events)))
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
