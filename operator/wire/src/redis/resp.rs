//! The values of RESP 2 and 3.

use crate::MAX_KEPT;

/// No line that gives a type and a length, a status or an error is longer.
const LONGEST_LINE: usize = 64 << 10;
/// No reply that delivers a message has more levels.
const DEEPEST: usize = 8;

/// What follows is not commands and their replies, in turn and of a size to be kept.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Astray;

/// A command or a reply. A map is the list of its keys and values in turn.
#[derive(Debug, PartialEq)]
pub(super) enum Value<'a> {
    /// A string or a number.
    Text(&'a [u8]),
    Error(&'a [u8]),
    Null,
    List(Vec<Self>),
}

/// A value with no parts, or the start of a list of this many.
enum Token<'a> {
    Whole(Value<'a>),
    Opening(usize),
}

/// The token that `bytes` start with and its length, once it is all there.
fn token(bytes: &[u8], most: usize) -> Result<Option<(Token<'_>, usize)>, Astray> {
    let Some(end) = memchr::memmem::find(&bytes[..bytes.len().min(LONGEST_LINE)], b"\r\n") else {
        return (bytes.len() < LONGEST_LINE).then_some(None).ok_or(Astray);
    };
    let ((kind, text), start) = (bytes[..end].split_first().ok_or(Astray)?, end + 2);
    let size = || number(text).filter(|size| *size <= most).ok_or(Astray);
    let token = match kind {
        b'_' => Token::Whole(Value::Null),
        b'$' | b'*' if text == b"-1" => Token::Whole(Value::Null),
        b'-' => Token::Whole(Value::Error(text)),
        b'+' | b':' | b'#' | b',' | b'(' => Token::Whole(Value::Text(text)),
        b'$' | b'!' | b'=' => {
            let end = start + size()?;
            let whole = if *kind == b'!' {
                Value::Error
            } else {
                Value::Text
            };
            let is_there = bytes.len() >= end + 2;
            return Ok(is_there.then(|| (Token::Whole(whole(&bytes[start..end])), end + 2)));
        }
        b'*' | b'~' | b'>' => Token::Opening(size()?),
        b'%' => Token::Opening(2 * size()?),
        b'|' => Token::Opening(2 * size()? + 1),
        _ => return Err(Astray),
    };
    Ok(Some((token, start)))
}

/// The length of the value that `bytes` start with, once it is all there. It may not exceed `most`.
pub(super) fn length(bytes: &[u8], most: usize) -> Result<Option<usize>, Astray> {
    let (mut at, mut due, mut parts) = (0, 1_usize, 0);
    while due > 0 {
        let Some((token, len)) = token(&bytes[at..], most - at)? else {
            return Ok(None);
        };
        (at, due) = (at + len, due - 1);
        if let Token::Opening(count) = token {
            (due, parts) = (due + count, parts + count);
        }
        if at > most || parts > MAX_KEPT {
            return Err(Astray);
        }
    }
    Ok(Some(at))
}

pub(super) fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

impl<'a> Value<'a> {
    /// The value of a whole frame.
    pub fn of(mut frame: &'a [u8]) -> Self {
        Self::take(&mut frame, DEEPEST).unwrap_or(Self::Null)
    }

    fn take(bytes: &mut &'a [u8], levels: usize) -> Option<Self> {
        let (token, len) = token(bytes, bytes.len()).ok()??;
        *bytes = &bytes[len..];
        match token {
            Token::Whole(value) => Some(value),
            Token::Opening(count) => {
                let below = levels.checked_sub(1)?;
                let parts = (0..count).map(|_| Self::take(bytes, below));
                parts.collect::<Option<_>>().map(Self::List)
            }
        }
    }

    pub fn text(&self) -> Option<&'a [u8]> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn list(&self) -> &[Self] {
        match self {
            Self::List(parts) => parts,
            _ => &[],
        }
    }

    /// The parts of a list that are texts.
    pub fn texts(&self) -> Vec<&'a [u8]> {
        self.list().iter().filter_map(Self::text).collect()
    }
}
