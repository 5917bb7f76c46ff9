//! The client/server protocol of MySQL and MariaDB.
//!
//! `login` follows the start of a connection. After that `commands` reads what the consumer sends and
//! queues what each will be answered with, and `answers` works that queue off.

mod answers;
mod commands;
mod failure;
mod login;
mod packet;
mod session;
mod victim;

use std::collections::HashMap;

use crate::sql::locks::DEADLOCK;
use crate::{ConnectionId, Dialect, Direction, Frame, Framed, Transient};
use login::Offer;
use session::Session;

/// The dialect of a MySQL or MariaDB database. A [`Request`](crate::Request) is a query, or the
/// execution of a prepared statement.
#[derive(Debug, Default)]
pub struct MySql {
    sessions: HashMap<ConnectionId, Session>,
    refusal: Option<String>,
    offer: Offer,
}

impl MySql {
    /// Has a client that knows only `mysql_native_password` log in as `twin` when it names `user`.
    pub fn offer_twin(&mut self, user: &str, twin: &str) {
        self.offer.twin = Some([user, twin].map(|name| [name.as_bytes(), &[0]].concat()));
    }
}

impl Dialect for MySql {
    fn offer_tls(&mut self) {
        self.offer.tls = true;
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let session = self.sessions.entry(id).or_default();
        if !session.login.is_over() {
            let frame = session.read_login(direction, buffered, &self.offer);
            self.refusal = session.login.refusal.take().or(self.refusal.take());
            return frame;
        }
        match direction {
            Direction::ToServer => session.read_command(buffered),
            Direction::ToClient => session.read_answer(buffered),
        }
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let session = self.sessions.get_mut(&id).filter(|_| error == DEADLOCK)?;
        session.deadlock(frame)
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.sessions.remove(&connection);
    }

    fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }
}
