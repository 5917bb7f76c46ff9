//! Companions: any TCP protocol, read as nothing more than taking turns.

use std::collections::HashSet;

use crate::{
    ConnectionId, Dialect, Direction, Event, Frame, Handling, MAX_FRAME, ProcessId, Reply, Request,
    Role, Unfollowable,
};

const HTTP_METHODS: [&str; 7] = [
    "GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ",
];

/// No RESP command, and no count before one, is longer.
const LONGEST_WORD: usize = 32;

/// The dialect of a companion. What the consumer sends while it is owed no answer is a
/// [`Request`], and the first bytes that come back are the [`Reply`].
#[derive(Debug)]
pub struct Opaque {
    name: String,
    unanswered: HashSet<ConnectionId>,
}

impl Opaque {
    /// A dialect whose requests are labelled with the companion's name.
    pub fn new(companion_name: &str) -> Self {
        Self {
            name: companion_name.to_owned(),
            unanswered: HashSet::new(),
        }
    }

    fn request(&self, verb: &str) -> Event {
        Event::Request(Request {
            text: format!("{} {verb}", self.name),
            label: crate::label::join(&self.name, verb),
            role: Role::Atomic,
        })
    }
}

impl Dialect for Opaque {
    fn handle_open(&mut self, _: ConnectionId, _: ProcessId) {}

    fn handle_bytes(
        &mut self,
        connection: ConnectionId,
        direction: Direction,
        buffered: &[u8],
    ) -> Result<Option<Frame>, Unfollowable> {
        if buffered.is_empty() {
            return Ok(None);
        }
        let mut events = Vec::new();
        match direction {
            Direction::ToServer if !self.unanswered.contains(&connection) => {
                events.push(
                    match resp_command(buffered).or_else(|miss| match miss {
                        Miss::Other => http_method(buffered),
                        Miss::TooShort => Err(miss),
                    }) {
                        Ok(verb) => self.request(&verb),
                        Err(Miss::Other) => self.request("request"),
                        Err(Miss::TooShort) => return Ok(None),
                    },
                );
                self.unanswered.insert(connection);
            }
            Direction::ToClient if self.unanswered.remove(&connection) => {
                events.push(Event::Reply(Reply {
                    error: None,
                    rows: None,
                    in_transaction: false,
                }));
            }
            _ => {}
        }
        Ok(Some(Frame {
            len: buffered.len().min(MAX_FRAME),
            events,
            handling: Handling::Forward,
        }))
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.unanswered.remove(&connection);
    }
}

/// Why no verb was found.
#[derive(Clone, Copy)]
enum Miss {
    /// The bytes break off inside one.
    TooShort,
    /// They are of another protocol.
    Other,
}

fn http_method(bytes: &[u8]) -> Result<String, Miss> {
    for method in HTTP_METHODS {
        if bytes.starts_with(method.as_bytes()) {
            return Ok(method.trim_end().to_owned());
        }
        if method.as_bytes().starts_with(bytes) {
            return Err(Miss::TooShort);
        }
    }
    Err(Miss::Other)
}

fn resp_command(mut bytes: &[u8]) -> Result<String, Miss> {
    resp_line(&mut bytes, b"*", u8::is_ascii_digit)?;
    resp_line(&mut bytes, b"$", u8::is_ascii_digit)?;
    let command = resp_line(&mut bytes, b"", |byte| {
        byte.is_ascii_alphabetic() || b"._".contains(byte)
    })?;
    Ok(String::from_utf8_lossy(command).to_ascii_uppercase())
}

fn resp_line<'a>(
    bytes: &mut &'a [u8],
    marker: &[u8],
    allowed: fn(&u8) -> bool,
) -> Result<&'a [u8], Miss> {
    let line = after(bytes, marker)?;
    let len = line.iter().take(LONGEST_WORD).take_while(|b| allowed(b));
    let (word, rest) = line.split_at(len.count());
    *bytes = after(rest, b"\r\n")?;
    if word.is_empty() {
        return Err(Miss::Other);
    }
    Ok(word)
}

fn after<'a>(bytes: &'a [u8], prefix: &[u8]) -> Result<&'a [u8], Miss> {
    bytes
        .strip_prefix(prefix)
        .ok_or(if prefix.starts_with(bytes) {
            Miss::TooShort
        } else {
            Miss::Other
        })
}
