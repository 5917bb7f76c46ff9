//! PostgreSQL's frontend/backend protocol, version 3.
//!
//! `frontend` cuts what the consumer sends into round trips and queues what each will be answered
//! with; `backend` works that queue off.

mod backend;
mod conflict;
mod failure;
mod frontend;
mod message;
mod victim;

use std::collections::HashMap;

use crate::{ConnectionId, Dialect, Direction, Frame, Framed, ProcessId, Transient};
use backend::Backend;
use frontend::Frontend;

/// The dialect of a PostgreSQL database.
///
/// A [`Request`](crate::Request) is one frame, up to its `Sync`, `Flush` or the end of its `Query`.
/// Work that is flushed outside a transaction block is [`Inside`](crate::Role::Inside), and the
/// `Sync` that follows is its [`Commit`](crate::Role::Commit).
#[derive(Debug, Default)]
pub struct Postgres {
    connections: HashMap<ConnectionId, (Frontend, Backend)>,
    refusal: Option<String>,
    offers_tls: bool,
}

impl Dialect for Postgres {
    fn handle_open(&mut self, connection: ConnectionId, _: ProcessId) {
        self.connections.entry(connection).or_default().0.offers_tls = self.offers_tls;
    }

    fn offer_tls(&mut self) {
        self.offers_tls = true;
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let (frontend, backend) = self.connections.entry(id).or_default();
        match direction {
            Direction::ToServer => frontend.read(buffered, backend),
            Direction::ToClient => {
                let mut frame = backend.read(buffered)?;
                if let Some(frame) = &mut frame {
                    backend.reword(frame, buffered);
                }
                if let Some(in_block) = backend.status.take() {
                    frontend.correct(in_block, backend.is_aborted);
                }
                self.refusal = backend.refusal.take().or(self.refusal.take());
                Ok(frame)
            }
        }
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let (frontend, backend) = self.connections.get_mut(&id)?;
        let victim = (frontend.offered).take_if(|one| one.conflict.offered() == [error])?;
        let swapped = victim.swap(frame)?;
        backend.expect_conflict(victim.conflict)?;
        Some(Frame::replace(frame, swapped))
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }

    fn database(&self, connection: ConnectionId) -> Option<&str> {
        self.connections.get(&connection)?.0.database.as_deref()
    }

    fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }
}
