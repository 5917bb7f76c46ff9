//! Cuts the NATS client protocol into operations.

use crate::{Direction, Headers, MAX_FRAME, TLS_HANDSHAKE, Unfollowable};

/// The server allows clients 4 KiB by default, but its own `INFO` may be longer.
const MAX_LINE: usize = 64 << 10;

/// A `PUB`, `HPUB`, `MSG` or `HMSG`.
pub(super) struct Message<'a> {
    pub subject: &'a str,
    /// The subscription that it is for. Empty on the way to the server.
    pub sid: &'a str,
    pub reply: Option<&'a str>,
    pub headers: &'a [u8],
    pub body: &'a [u8],
}

pub(super) enum Op<'a> {
    Info(&'a str),
    Connect(&'a str),
    Message(Message<'a>),
    Subscribe {
        subject: &'a str,
        sid: &'a str,
    },
    Unsubscribe {
        sid: &'a str,
        /// How many messages the subscription takes in all, if it does not end now.
        after: Option<u64>,
    },
    Other,
}

impl Message<'_> {
    /// Whether it is the server's own notice: a heartbeat, or the end of a pull request.
    pub fn is_status(&self) -> bool {
        let rest = self.headers.strip_prefix(b"NATS/1.0 ");
        self.body.is_empty() && rest.is_some_and(|r| r.first().is_some_and(u8::is_ascii_digit))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.fields()
            .find_map(|(key, value)| (key == name).then_some(value))
    }

    pub fn all_headers(&self) -> Headers {
        let owned = |(name, value): (&str, &str)| (name.into(), value.into());
        self.fields().map(owned).collect()
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.headers.split(|byte| *byte == b'\n');
        lines.filter_map(|line| {
            let (key, value) = str::from_utf8(line).ok()?.split_once(':')?;
            Some((key, value.trim()))
        })
    }
}

/// The first operation of `buffered` and its length, if it is all there.
pub(super) fn cut(
    direction: Direction,
    buffered: &[u8],
) -> Result<Option<(usize, Op<'_>)>, Unfollowable> {
    if buffered.first() == Some(&TLS_HANDSHAKE) {
        return Err(Unfollowable(
            "the consumer uses TLS to reach NATS; set broker.tls, or turn it off, with a nats:// address".into(),
        ));
    }
    let Some(end) = memchr::memchr(b'\n', &buffered[..buffered.len().min(MAX_LINE)]) else {
        return match buffered.len() < MAX_LINE {
            true => Ok(None),
            false => Err(malformed()),
        };
    };
    let (line, rest) = buffered.split_at(end + 1);
    let text = str::from_utf8(line).map_err(|_| malformed())?.trim_ascii();
    let (verb, arguments) = text.split_at(text.find([' ', '\t', '{']).unwrap_or(text.len()));
    let verb = verb.to_ascii_uppercase();
    let words: Vec<&str> = arguments.split_ascii_whitespace().collect();
    let op = match (direction, verb.as_str(), words.as_slice()) {
        (Direction::ToServer, "PUB" | "HPUB", &[subject, ref tail @ ..]) => {
            return message(line.len(), (subject, ""), verb == "HPUB", tail, rest);
        }
        (Direction::ToClient, "MSG" | "HMSG", &[subject, sid, ref tail @ ..]) => {
            return message(line.len(), (subject, sid), verb == "HMSG", tail, rest);
        }
        (Direction::ToServer, "SUB", &[subject, sid] | &[subject, _, sid]) => {
            Op::Subscribe { subject, sid }
        }
        (Direction::ToServer, "UNSUB", &[sid] | &[sid, _]) => Op::Unsubscribe {
            sid,
            after: words.get(1).and_then(|count| count.parse().ok()),
        },
        (Direction::ToClient, "INFO", _) => Op::Info(arguments),
        (Direction::ToServer, "CONNECT", _) => Op::Connect(arguments),
        (_, "PING" | "PONG" | "+OK" | "-ERR" | "", _) => Op::Other,
        _ => return Err(malformed()),
    };
    Ok(Some((line.len(), op)))
}

fn message<'a>(
    line_len: usize,
    (subject, sid): (&'a str, &'a str),
    has_headers: bool,
    tail: &[&'a str],
    rest: &'a [u8],
) -> Result<Option<(usize, Op<'a>)>, Unfollowable> {
    let (reply, header_len, total) = match (has_headers, tail) {
        (false, &[total]) => (None, "0", total),
        (false, &[reply, total]) => (Some(reply), "0", total),
        (true, &[header_len, total]) => (None, header_len, total),
        (true, &[reply, header_len, total]) => (Some(reply), header_len, total),
        _ => return Err(malformed()),
    };
    let (Ok(header_len), Ok(total)) = (header_len.parse(), total.parse::<usize>()) else {
        return Err(malformed());
    };
    if total > MAX_FRAME - line_len - 2 {
        return Err(Unfollowable(format!(
            "a NATS message of {total} bytes does not fit in {MAX_FRAME}; send smaller ones"
        )));
    }
    let Some(payload) = rest.get(..total + 2) else {
        return Ok(None);
    };
    let (headers, body) = payload
        .strip_suffix(b"\r\n")
        .and_then(|payload| payload.split_at_checked(header_len))
        .ok_or_else(malformed)?;
    let message = Message {
        subject,
        sid,
        reply,
        headers,
        body,
    };
    Ok(Some((line_len + total + 2, Op::Message(message))))
}

fn malformed() -> Unfollowable {
    Unfollowable(
        "the traffic on NATS's port is not the NATS client protocol; use a plain nats:// address"
            .into(),
    )
}
