//! The calls and responses of one connection.

use std::collections::VecDeque;

use super::body::Body;
use super::failure;
use super::flaw::{Flaw, MAX_BODY, MAX_PIPELINED};
use super::head::{RequestHead, ResponseHead};
use super::path::mask_path;
use crate::{Direction, Event, Frame, MAX_FRAME, MAX_KEPT, Outbound, Transient};

/// The longest body for which a call to a companion waits, so that it is one frame.
const SHORT_BODY: u64 = 64 << 10;
/// How much of a path a request's text has.
const LONGEST_PATH: usize = 200;

/// Who is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// It answers only whole calls, so each can be one frame.
    Stub,
    /// It may answer while a call still flows, so a long or chunked one passes as it comes.
    Companion,
}

#[derive(Debug)]
pub(crate) struct Conversation {
    callee: Callee,
    sending: Option<Sending>,
    /// The oldest first.
    unanswered: VecDeque<Asked>,
    receiving: Body,
    /// Whether what follows may be anything, as after an upgrade.
    astray: bool,
    /// Whether the newest call can be answered in the server's place.
    may_refuse: bool,
    /// What the last reply answers, and whether the server then closes.
    replied: Option<(Asked, bool)>,
    /// Whether an error has taken the place of the response that is under way.
    hides_response: bool,
}

/// A call that is under way.
#[derive(Debug)]
struct Sending {
    head: RequestHead,
    payload: Vec<u8>,
    /// How much of the buffer has been read, and is in no frame yet.
    read: usize,
    /// Whether its `Request` has been in a frame.
    announced: bool,
    /// Whether it has been answered in the server's place, so that the rest goes nowhere.
    refused: bool,
}

/// What a response's meaning depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Asked {
    Head,
    Tunnel,
    Upgrade,
    Other,
}

impl Conversation {
    pub fn new(callee: Callee) -> Self {
        Self {
            callee,
            sending: None,
            unanswered: VecDeque::new(),
            receiving: Body::NONE,
            astray: false,
            may_refuse: false,
            replied: None,
            hides_response: false,
        }
    }

    /// How many requests have had no reply.
    pub fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    pub fn is_between_calls(&self) -> bool {
        self.sending.is_none()
    }

    pub fn is_astray(&self) -> bool {
        self.astray
    }

    /// Reads the first frame. After a flaw, only [`Self::unanswered`] means anything.
    pub fn handle_bytes(
        &mut self,
        name: &str,
        direction: Direction,
        buffered: &[u8],
    ) -> Result<Option<Frame>, Flaw> {
        let bytes = &buffered[..buffered.len().min(MAX_FRAME)];
        let is_hidden = match direction {
            Direction::ToServer => self.sending.as_ref().is_some_and(|call| call.refused),
            Direction::ToClient => self.hides_response && self.receiving != Body::NONE,
        };
        let (len, events) = match direction {
            _ if self.astray => return Err(Flaw::Tunnel),
            Direction::ToServer => self.call(name, bytes)?,
            Direction::ToClient => self.response(bytes)?,
        };
        Ok((len > 0).then(|| match is_hidden {
            true => Frame::replace(&bytes[..len], Vec::new()),
            false => Frame::forward(len, events),
        }))
    }

    /// As [`Dialect::fail`](crate::Dialect::fail).
    pub fn fail(&mut self, frame: &[u8], error: Transient) -> Option<Frame> {
        if error.is_after {
            let (asked, closes) = self.replied.take().filter(|_| !self.astray)?;
            let response = failure::response(error, asked == Asked::Head, closes)?;
            self.hides_response = true;
            return Some(Frame::replace(frame, response));
        }
        let asked = *self.unanswered.back().filter(|_| self.may_refuse)?;
        let response = failure::response(error, asked == Asked::Head, false)?;
        self.unanswered.pop_back();
        self.may_refuse = false;
        if let Some(call) = &mut self.sending {
            call.refused = true;
        }
        let reply = Event::reply(Some(format!("HTTP {}", error.word)));
        Some(Frame::answer(frame, response, vec![reply]))
    }

    fn call(&mut self, name: &str, bytes: &[u8]) -> Result<(usize, Vec<Event>), Flaw> {
        if self.sending.is_none() {
            self.sending = self.begin(bytes)?;
        }
        let Some(mut call) = self.sending.take() else {
            return Ok((0, Vec::new()));
        };
        let is_stub = self.callee == Callee::Stub;
        // The client waits to be told to go on, and the stub acts only on the rest.
        let asks_first = call.head.has("expect") && call.head.body != Body::NONE;
        if is_stub && asks_first && call.head.len > 0 {
            return Ok(self.pass(call, Vec::new()));
        }
        let (kept, payload) = (if is_stub { MAX_BODY } else { MAX_KEPT }, &mut call.payload);
        let unread = bytes.get(call.read..).unwrap_or_default();
        call.read += call.head.body.read(unread, |part| {
            payload.extend_from_slice(&part[..part.len().min(kept - payload.len())]);
        })?;

        let left = match call.head.body {
            Body::Sized(left) | Body::Chunk(left) => left,
            _ => 0,
        };
        let size = left.saturating_add((call.read - call.head.len) as u64);
        if is_stub && size > MAX_BODY as u64 {
            return Err(Flaw::LongBody);
        }
        let is_short = matches!(call.head.body, Body::Sized(_)) && size <= SHORT_BODY;
        let waits = is_stub || (is_short && !asks_first && !call.announced);
        if waits && call.head.body != Body::NONE {
            self.sending = Some(call);
            return Ok((0, Vec::new()));
        }
        let mut events = Vec::new();
        if !std::mem::replace(&mut call.announced, true) {
            events.push(self.announce(name, &call.head, asks_first));
        }
        if call.head.body != Body::NONE {
            return Ok(self.pass(call, events));
        }
        events.push(Event::Outbound(Outbound::Call {
            method: call.head.method,
            target: call.head.target,
            headers: call.head.headers,
            body: call.payload,
        }));
        Ok((call.read, events))
    }

    fn begin(&self, bytes: &[u8]) -> Result<Option<Sending>, Flaw> {
        if self.unanswered.len() >= MAX_PIPELINED {
            return Err(Flaw::LongPipeline);
        }
        // What follows an offer to switch protocols may be in the new one. A stub takes no such offer.
        let may_switch = matches!(self.unanswered.back(), Some(Asked::Tunnel | Asked::Upgrade));
        let head = match (self.callee, RequestHead::parse(bytes)?) {
            (Callee::Companion, _) if may_switch => return Err(Flaw::Tunnel),
            (Callee::Stub, Some(head)) if head.method == "CONNECT" => return Err(Flaw::Tunnel),
            (_, head) => head,
        };
        Ok(head.map(|head| Sending {
            read: head.len,
            head,
            payload: Vec::new(),
            announced: false,
            refused: false,
        }))
    }

    /// Makes a frame of what has been read of an unfinished call.
    fn pass(&mut self, mut call: Sending, events: Vec<Event>) -> (usize, Vec<Event>) {
        let len = std::mem::take(&mut call.read);
        call.head.len = 0;
        self.sending = Some(call);
        (len, events)
    }

    fn announce(&mut self, name: &str, head: &RequestHead, asks_first: bool) -> Event {
        // An answer must not overtake an earlier one. And a stub already has the head of a call that
        // asks first, while a client that is refused at that point may send its body or not.
        self.may_refuse = self.unanswered.is_empty() && self.receiving == Body::NONE && !asks_first;
        let may_switch = self.callee == Callee::Companion && head.has("upgrade");
        self.unanswered.push_back(match head.method.as_str() {
            "HEAD" => Asked::Head,
            "CONNECT" => Asked::Tunnel,
            _ if head.has("upgrade") => Asked::Upgrade,
            _ => Asked::Other,
        });
        let path: String = mask_path(&head.target).chars().take(LONGEST_PATH).collect();
        let mut request = Event::request_to(name, &format!("{} {path}", head.method));
        request.offer(failure::offered(self.may_refuse, !may_switch));
        request
    }

    /// The reply is the final head, so holding it holds the whole response.
    fn response(&mut self, bytes: &[u8]) -> Result<(usize, Vec<Event>), Flaw> {
        if self.receiving != Body::NONE {
            return Ok((self.receiving.read(bytes, |_| {})?, Vec::new()));
        }
        self.hides_response = false;
        let Some(ResponseHead {
            len,
            status,
            body,
            closes,
        }) = ResponseHead::parse(bytes)?
        else {
            return Ok((0, Vec::new()));
        };
        if status < 200 && status != 101 {
            return Ok((len, Vec::new()));
        }
        let asked = self.unanswered.pop_front();
        self.replied = asked.map(|asked| (asked, closes));
        self.astray = match status {
            101 => true,
            ..300 => asked == Some(Asked::Tunnel),
            // A client that asked first and is refused may send its body, or may not.
            _ => (self.sending.as_ref()).is_some_and(|c| c.announced && c.head.has("expect")),
        };
        if asked != Some(Asked::Head) {
            self.receiving = body;
        }
        let failed = self.callee == Callee::Stub && status >= 400;
        let reply = asked.map(|_| Event::reply(failed.then(|| format!("HTTP {status}"))));
        Ok((len, Vec::from_iter(reply)))
    }
}
