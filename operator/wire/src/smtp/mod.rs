//! SMTP, to a stub or a companion.

mod failure;
mod mail;
mod reader;
mod session;

use std::collections::{HashMap, VecDeque};

pub(crate) use failure::{TRY_LATER, refuse_envelope};
pub(crate) use mail::sent;
pub use reader::{Reader, Said};
pub(crate) use session::Session;

use crate::{
    ConnectionId, Dialect, Direction, Event, Frame, Framed, MAX_FRAME, Transient, Unfollowable,
};

/// Mails on one connection that await their replies.
const MAX_PIPELINED: usize = 1024;

/// The dialect of an SMTP stub. The only request is the end of a mail's data: until that has passed,
/// nothing is sent.
#[derive(Debug)]
pub struct Smtp {
    name: String,
    offers_tls: bool,
    /// Each session, and its unanswered mails.
    sessions: HashMap<ConnectionId, (Session, VecDeque<Unanswered>)>,
}

#[derive(Debug)]
struct Unanswered {
    number: u64,
    is_refused: bool,
}

impl Smtp {
    /// A dialect whose requests are labelled with the stub's name.
    pub fn new(stub_name: &str) -> Self {
        Self {
            name: stub_name.to_owned(),
            offers_tls: false,
            sessions: HashMap::new(),
        }
    }
}

impl Dialect for Smtp {
    fn offer_tls(&mut self) {
        self.offers_tls = true;
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let (session, mails) = self.sessions.entry(id).or_default();
        let (name, bytes) = (&self.name, &buffered[..buffered.len().min(MAX_FRAME)]);
        let (len, events) = match direction {
            Direction::ToServer => match session.read_client(bytes) {
                (_, Some((_, Said::StartTls | Said::Handshake))) if !self.offers_tls => {
                    return Err(Unfollowable(format!(
                        "the consumer uses TLS to reach the stub {name}; turn off both SSL and \
                         STARTTLS in its mail settings, or set tls on the stub"
                    )));
                }
                _ if mails.len() >= MAX_PIPELINED => {
                    return Err(Unfollowable(format!(
                        "{MAX_PIPELINED} mails to the stub {name} await a reply on one connection; \
                         have the consumer read its replies"
                    )));
                }
                (len, Some((number, Said::Mail { recipients, data }))) => {
                    mails.push_back(Unanswered {
                        number,
                        is_refused: false,
                    });
                    let mut request = Event::request_to(name, "mail");
                    request.offer(&[TRY_LATER]);
                    (len, vec![request, sent(recipients, data)])
                }
                (len, _) => (len, Vec::new()),
            },
            Direction::ToClient => {
                let next = session.next_reply();
                let (len, reply) = session.read_server(bytes);
                if (mails.front()).is_some_and(|mail| mail.is_refused && mail.number == next) {
                    let mut frame = Frame::replace(&bytes[..len], Vec::new());
                    if reply.is_some() {
                        mails.pop_front();
                        frame = Frame::replace(&bytes[..len], failure::REPLY.into());
                        frame.events.push(failed(451));
                    }
                    return Ok((len > 0).then_some(frame));
                }
                let reply = reply.and_then(|(number, code)| {
                    mails.pop_front_if(|mail| mail.number <= number)?;
                    Some(if code >= 400 {
                        failed(code)
                    } else {
                        Event::reply(None)
                    })
                });
                (len, Vec::from_iter(reply))
            }
        };
        Ok((len > 0).then(|| Frame::forward(len, events)))
    }

    /// The stub keeps no mail, so it may hear this one to its end. Only its reply changes.
    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let (_, mails) = self.sessions.get_mut(&id).filter(|_| error == TRY_LATER)?;
        mails.back_mut()?.is_refused = true;
        Some(Frame::forward(frame.len(), Vec::new()))
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.sessions.remove(&connection);
    }
}

pub(crate) fn failed(code: u16) -> Event {
    Event::reply(Some(format!("SMTP {code}")))
}
