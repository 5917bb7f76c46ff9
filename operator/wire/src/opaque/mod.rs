//! Companions: any TCP protocol. HTTP is read as calls, RESP as commands, and all else as taking turns.

mod verb;

use std::collections::HashMap;

use verb::{Miss, http_call, http_method, resp_command};

use crate::http::{Callee, Conversation};
use crate::redis;
use crate::smtp::{self, Said, Session};
use crate::{
    ConnectionId, Dialect, Direction, Event, Frame, Framed, MAX_FRAME, MAX_KEPT, Outbound,
    Transient,
};

const SMTP_GREETING: &[u8] = b"220";

/// The dialect of a companion. It refuses nothing. Where it knows no better, what the consumer sends
/// while it is owed no answer is a request, and the first bytes that come back are the reply.
#[derive(Debug)]
pub struct Opaque {
    name: String,
    connections: HashMap<ConnectionId, Connection>,
}

#[derive(Debug, Default)]
struct Connection {
    protocol: Protocol,
    /// How many requests the next bytes from the server answer.
    owed: usize,
    /// Whether the last frame to the server starts a mail, and can be answered in its place.
    may_refuse: bool,
}

#[derive(Debug, Default)]
enum Protocol {
    /// Neither side has spoken.
    #[default]
    Untold,
    Http(Conversation),
    Redis(redis::Conversation),
    /// It takes turns too, and its mails are overheard.
    Smtp(Session),
    Other,
}

impl Opaque {
    /// A dialect whose requests are labelled with the companion's name.
    pub fn new(companion_name: &str) -> Self {
        Self {
            name: companion_name.to_owned(),
            connections: HashMap::new(),
        }
    }
}

impl Dialect for Opaque {
    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        if buffered.is_empty() {
            return Ok(None);
        }
        let bytes = &buffered[..buffered.len().min(MAX_FRAME)];
        let connection = self.connections.entry(id).or_default();
        Ok(connection.handle_bytes(&self.name, direction, bytes))
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let connection = self.connections.get_mut(&id)?;
        match &mut connection.protocol {
            Protocol::Http(conversation) => conversation.fail(frame, error),
            Protocol::Redis(conversation) => conversation.fail(frame, error),
            Protocol::Smtp(_) if error == smtp::TRY_LATER && connection.may_refuse => {
                let replies = smtp::refuse_envelope(frame)?;
                connection.may_refuse = false;
                connection.answer(&replies);
                Some(Frame::answer(frame, replies, vec![smtp::failed(451)]))
            }
            _ => None,
        }
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }
}

impl Connection {
    fn handle_bytes(&mut self, name: &str, direction: Direction, bytes: &[u8]) -> Option<Frame> {
        if matches!(&self.protocol, Protocol::Http(conversation) if conversation.is_astray()) {
            self.leave_http();
        }
        let verb = resp_command(bytes);
        if let (Protocol::Untold, Direction::ToServer) = (&self.protocol, direction) {
            match verb {
                Ok(_) => self.protocol = Protocol::Redis(redis::Conversation::default()),
                Err(Miss::TooShort) => return None,
                Err(Miss::Other) => {}
            }
        }
        if let Protocol::Redis(conversation) = &mut self.protocol {
            match conversation.handle_bytes(name, direction, bytes, verb.ok().as_deref()) {
                Ok(frame) => return frame,
                Err(redis::Astray) => {
                    (self.owed, self.protocol) = (conversation.unanswered, Protocol::Other)
                }
            }
        }
        if direction == Direction::ToServer {
            self.recognize_call(bytes)?;
        }
        if let Protocol::Http(conversation) = &mut self.protocol {
            match conversation.handle_bytes(name, direction, bytes) {
                Ok(frame) => return frame,
                Err(_) => self.leave_http(),
            }
        }
        let events = match direction {
            Direction::ToServer => self.ask(name, bytes)?,
            Direction::ToClient => self.answer(bytes),
        };
        Some(Frame::forward(bytes.len(), events))
    }

    /// Where a request may start, decides whether it is HTTP. `None` if that takes more bytes.
    fn recognize_call(&mut self, bytes: &[u8]) -> Option<()> {
        let is_http = match &self.protocol {
            Protocol::Untold | Protocol::Other if self.owed == 0 => false,
            Protocol::Http(conversation) if conversation.is_between_calls() => true,
            _ => return Some(()),
        };
        match http_call(bytes) {
            Ok(()) if is_http => {}
            Ok(()) => self.protocol = Protocol::Http(Conversation::new(Callee::Companion)),
            Err(Miss::Other) => self.leave_http(),
            Err(Miss::TooShort) => return None,
        }
        Some(())
    }

    fn leave_http(&mut self) {
        if let Protocol::Http(conversation) = &self.protocol {
            self.owed = conversation.unanswered();
        }
        self.protocol = Protocol::Other;
    }

    fn ask(&mut self, name: &str, bytes: &[u8]) -> Option<Vec<Event>> {
        self.may_refuse = false;
        if self.owed > 0 {
            return Some(self.overhear(bytes));
        }
        let (verb, is_resp) = match (resp_command(bytes), http_method(bytes)) {
            (Ok(command), _) => (command, true),
            (_, Ok(method)) => (method, false),
            (Err(Miss::Other), Err(Miss::Other)) => ("request".into(), false),
            _ => return None,
        };
        self.owed = 1;
        let mut request = Event::request_to(name, &verb);
        if matches!(&self.protocol, Protocol::Smtp(session) if session.is_idle())
            && smtp::refuse_envelope(bytes).is_some()
        {
            self.may_refuse = true;
            request.offer(&[smtp::TRY_LATER]);
        }
        let mut events = vec![request];
        events.extend(self.overhear(bytes));
        if !is_resp && !matches!(self.protocol, Protocol::Smtp(_)) {
            let bytes = bytes[..bytes.len().min(MAX_KEPT)].to_vec();
            events.push(Event::Outbound(Outbound::Exchange { bytes }));
        }
        Some(events)
    }

    /// The mails that these bytes complete.
    fn overhear(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        let mut mails = Vec::new();
        while let Protocol::Smtp(session) = &mut self.protocol
            && !bytes.is_empty()
        {
            let (len, said) = session.read_client(bytes);
            bytes = &bytes[len..];
            match said {
                Some((_, Said::Mail { recipients, data })) => {
                    mails.push(smtp::sent(recipients, data));
                }
                Some((_, Said::Hello { .. })) => {}
                // FTP has the same greeting.
                Some((1, _) | (_, Said::Handshake)) => self.protocol = Protocol::Other,
                _ => {}
            }
        }
        mails
    }

    fn answer(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        if matches!(self.protocol, Protocol::Untold) {
            self.protocol = match bytes.iter().zip(SMTP_GREETING).all(|(a, b)| a == b) {
                true => Protocol::Smtp(Session::default()),
                false => Protocol::Other,
            };
        }
        while let Protocol::Smtp(session) = &mut self.protocol
            && !bytes.is_empty()
        {
            bytes = &bytes[session.read_server(bytes).0..];
        }
        vec![Event::reply(None); std::mem::take(&mut self.owed)]
    }
}
