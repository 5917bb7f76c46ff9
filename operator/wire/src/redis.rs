//! RESP, the protocol of Redis and Valkey, to a companion.

use crate::{Direction, Event, Frame, MAX_KEPT, Outbound};

/// No line that gives a type and a length, a status or an error is longer.
const LONGEST_LINE: usize = 64 << 10;

/// After these, the server speaks unasked.
const LISTENING: [&str; 4] = ["SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR"];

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
                let request = Event::request_to(name, verb.ok_or(Astray)?);
                self.unanswered += 1;
                let bytes = bytes[..len].to_vec();
                vec![request, Event::Outbound(Outbound::Command { bytes })]
            }
            // A push answers nothing.
            Direction::ToClient if bytes.starts_with(b">") || self.unanswered == 0 => Vec::new(),
            Direction::ToClient => {
                self.unanswered -= 1;
                vec![Event::reply(None)]
            }
        };
        Ok(Some(Frame::forward(len, events)))
    }
}
