//! What the consumer sends.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::backend::{Backend, Ending, Expected};
use super::conflict::Conflicts;
use super::message::{Header, malformed, take_string};
use super::victim::Victim;
use crate::sql::Syntax::Postgres;
use crate::sql::limits::{stream, too_long};
use crate::sql::round_trip::{RoundTrip, Transaction};
use crate::sql::statement::{self, Naming, Statement};
use crate::{Event, Frame, Framed, Handling, MAX_FRAME, TLS_HANDSHAKE, Unfollowable};

const SSL_REQUEST: u32 = 80_877_103;
const GSS_REQUEST: u32 = 80_877_104;
const CANCEL_REQUEST: u32 = 80_877_102;
/// The server's own limit.
const LONGEST_STARTUP: usize = 10_004;
/// The server ignores the rest of a name.
const LONGEST_NAME: usize = 63;
const MOST_NAMES: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Frontend {
    /// What the client is told when it asks for TLS.
    pub offers_tls: bool,
    /// The one that it has logged in to.
    pub database: Option<String>,
    /// That of the last round trip.
    pub offered: Option<Victim>,
    started: bool,
    /// How much of a `CopyData` message has yet to pass.
    streaming: usize,
    /// How much of the buffer has gone into `round_trip`.
    scanned: usize,
    /// How many of those messages the server will answer.
    answers: usize,
    round_trip: RoundTrip,
    transaction: Transaction,
    statements: Names,
    portals: Names,
    copies_ended: u64,
    conflicts: Conflicts,
    /// Where in the buffer the message is that is being followed.
    message: Range<usize>,
    /// That of `round_trip`.
    victim: Option<Victim>,
}

impl Frontend {
    pub fn read(&mut self, buffered: &[u8], backend: &mut Backend) -> Framed {
        if !self.started {
            return self.read_startup(buffered, backend);
        }
        if self.streaming > 0 {
            return Ok(stream(&mut self.streaming, buffered));
        }
        loop {
            let rest = buffered.get(self.scanned..).unwrap_or_default();
            let Some(header) = Header::read(rest)? else {
                return Ok(None);
            };
            match header.tag {
                b'P' | b'B' | b'D' | b'E' | b'C' | b'H' | b'S' => {}
                b'Q' | b'F' | b'd' | b'c' | b'f' | b'p' | b'X' if self.scanned > 0 => {
                    return self.finish(Ending::Answers(self.answers), backend);
                }
                b'Q' | b'F' => {}
                b'd' | b'c' | b'f' | b'p' | b'X' => {
                    self.copies_ended += u64::from(matches!(header.tag, b'c' | b'f'));
                    self.streaming = header.len;
                    return Ok(stream(&mut self.streaming, buffered));
                }
                _ => return Err(malformed()),
            }
            // The margin leaves room for the header that shows the next message to be too long.
            if self.scanned + header.len > MAX_FRAME - 8 {
                return Err(too_long());
            }
            let Some(body) = header.body(rest) else {
                return Ok(None);
            };
            self.message = self.scanned..self.scanned + header.len;
            self.scanned += header.len;
            if let Some(ending) = self.follow(header.tag, body)? {
                return self.finish(ending, backend);
            }
        }
    }

    /// Takes the server's word for the transaction's state, once it has answered everything.
    pub fn correct(&mut self, in_block: bool, is_aborted: bool) {
        if self.scanned == 0 {
            self.conflicts.correct(in_block, is_aborted);
            self.transaction = Transaction::reported(in_block);
            if !in_block {
                self.portals.0.clear();
            }
        }
    }

    fn read_startup(&mut self, buffered: &[u8], backend: &mut Backend) -> Framed {
        if buffered.first() == Some(&TLS_HANDSHAKE) {
            return Err(Unfollowable(
                "the consumer uses TLS to reach the database; set sslmode=disable, or database.tls"
                    .into(),
            ));
        }
        let Some(&[a, b, c, d, code @ ..]) = buffered.first_chunk::<8>() else {
            return Ok(None);
        };
        let len = u32::from_be_bytes([a, b, c, d]) as usize;
        if !(8..=LONGEST_STARTUP).contains(&len) {
            return Err(malformed());
        }
        if buffered.len() < len {
            return Ok(None);
        }
        let mut frame = Frame::forward(len, Vec::new());
        match u32::from_be_bytes(code) {
            SSL_REQUEST if self.offers_tls => frame.handling = Handling::Answer(b"S".to_vec()),
            SSL_REQUEST | GSS_REQUEST => frame.handling = Handling::Answer(b"N".to_vec()),
            CANCEL_REQUEST => {}
            version if version >> 16 == 3 => {
                self.started = true;
                self.database = database(&buffered[8..len]);
                self.conflicts.log_in(&buffered[8..len]);
                backend.expect(Expected::default())?;
            }
            _ => return Err(malformed()),
        }
        Ok(Some(frame))
    }

    /// Takes note of one message, and says how the round trip ends if it does so here.
    fn follow(&mut self, tag: u8, mut body: &[u8]) -> Result<Option<Ending>, Unfollowable> {
        match tag {
            b'Q' => {
                for statement in statement::parse(Postgres, take_string(&mut body)) {
                    self.execute(&statement)?;
                }
                return Ok(Some(Ending::Query));
            }
            b'F' => {
                let oid = body.first_chunk().map_or(0, |oid| u32::from_be_bytes(*oid));
                self.execute(&Statement::function_call(oid))?;
                return Ok(Some(Ending::Query));
            }
            b'S' => return Ok(Some(Ending::Sync)),
            b'H' => return Ok(Some(Ending::Answers(self.answers))),
            b'P' => {
                let name = take_string(&mut body);
                let parsed = statement::parse(Postgres, take_string(&mut body)).next();
                self.statements.insert(name, parsed.map(Arc::new))?;
            }
            b'B' => {
                let portal = take_string(&mut body);
                let statement = self.statements.get(take_string(&mut body));
                self.portals.insert(portal, statement)?;
            }
            b'C' => match body.split_first() {
                Some((b'S', mut name)) => self.statements.remove(take_string(&mut name)),
                Some((_, mut name)) => self.portals.remove(take_string(&mut name)),
                None => {}
            },
            b'E' => {
                if let Some(statement) = self.portals.get(take_string(&mut body)) {
                    self.execute(&statement)?;
                    // The client may now wait for CopyInResponse without a Flush or a Sync.
                    if statement.copies_in {
                        return Ok(Some(Ending::CopyIn));
                    }
                }
            }
            _ => {}
        }
        self.answers += 1;
        Ok(None)
    }

    fn execute(&mut self, statement: &Statement) -> Result<(), Unfollowable> {
        match &statement.naming {
            Naming::None => {}
            Naming::Prepare(name, body) => self.statements.insert(name, Some(body.clone()))?,
            Naming::Deallocate(name) => self.statements.remove(name),
            Naming::DeallocateAll => self.statements.0.clear(),
            Naming::Execute(name) => {
                if let Some(prepared) = self.statements.get(name) {
                    self.add(&prepared, statement.start);
                    return Ok(());
                }
            }
        }
        self.add(statement, statement.start);
        Ok(())
    }

    fn add(&mut self, statement: &Statement, start: usize) {
        let conflict = self.conflicts.follow(statement);
        // Behind a commit, an error would leave the request half done.
        if self.victim.is_none() && !self.round_trip.commits {
            self.victim = conflict.map(|conflict| Victim {
                conflict,
                message: self.message.clone(),
                start,
            });
        }
        self.round_trip.add(statement, &mut self.transaction);
    }

    fn finish(&mut self, ending: Ending, backend: &mut Backend) -> Framed {
        let mut round_trip = mem::take(&mut self.round_trip);
        if !matches!(ending, Ending::Answers(_)) {
            round_trip.synchronize(&mut self.transaction);
        }
        let rollbacks = round_trip.rollbacks;
        self.offered = self.victim.take();
        let errors = (self.offered.as_ref()).map_or(&[][..], |one| one.conflict.offered());
        let request = round_trip.into_request(self.transaction, errors);
        if ending != Ending::Answers(0) {
            backend.expect(Expected {
                ending,
                is_request: request.is_some(),
                rollbacks,
                leaves_open: self.transaction != Transaction::None,
                copies_ended: self.copies_ended,
                conflict: None,
            })?;
        }
        self.answers = 0;
        let events = request.into_iter().map(Event::Request).collect();
        Ok(Some(Frame::forward(mem::take(&mut self.scanned), events)))
    }
}

/// The one that a startup's parameters name. The default is the user's name.
fn database(parameters: &[u8]) -> Option<String> {
    let words = Vec::from_iter(parameters.split(|byte| *byte == 0));
    let value = |name: &[u8]| Some(words.chunks_exact(2).find(|pair| pair[0] == name)?[1]);
    let named = value(b"database").filter(|name| !name.is_empty());
    Some(String::from_utf8_lossy(named.or(value(b"user"))?).into())
}

/// Prepared statements or portals. `None` stands for an empty query.
#[derive(Debug, Default)]
struct Names(HashMap<Vec<u8>, Option<Arc<Statement>>>);

impl Names {
    fn insert(
        &mut self,
        name: &[u8],
        statement: Option<Arc<Statement>>,
    ) -> Result<(), Unfollowable> {
        if self.0.len() >= MOST_NAMES {
            return Err(Unfollowable(format!(
                "the consumer keeps {MOST_NAMES} prepared statements or portals on one database \
                 connection; make it close them"
            )));
        }
        self.0.insert(significant(name).to_vec(), statement);
        Ok(())
    }

    /// An unknown name may be a cursor that SQL declared, so it counts as work.
    fn get(&self, name: &[u8]) -> Option<Arc<Statement>> {
        match self.0.get(significant(name)) {
            Some(known) => known.clone(),
            None => Some(Arc::new(Statement::unknown())),
        }
    }

    fn remove(&mut self, name: &[u8]) {
        self.0.remove(significant(name));
    }
}

fn significant(name: &[u8]) -> &[u8] {
    name.get(..LONGEST_NAME).unwrap_or(name)
}
