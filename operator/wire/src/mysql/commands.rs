//! What the consumer sends once it is logged in.

use std::collections::HashMap;
use std::sync::Arc;

use super::packet::{Status, take_counted, take_fixed, take_number};
use super::victim::Victim;
use crate::sql::Syntax;
use crate::sql::locks::{DEADLOCK, Locks};
use crate::sql::round_trip::{RoundTrip, Transaction};
use crate::sql::statement::{self, Statement};
use crate::{Request, Unfollowable};

/// The server's own limit, for all connections together.
const MOST_PREPARED: usize = 16_382;

/// MariaDB's id for the statement that was prepared last, whose real id need not have come yet.
const LATEST: u64 = 0xffff_ffff;

/// What a command is answered with.
#[derive(Debug)]
pub(super) enum Expected {
    Nothing,
    /// One packet.
    Packet,
    /// Results, one after the other.
    Results {
        is_request: bool,
    },
    /// Results that the client has not asked for.
    Hidden,
    /// Results whose last is that of a rollback, which the client is to take for a deadlock.
    Deadlock,
    /// The id and the layout of this statement.
    Prepared(Arc<Statement>),
    /// Rows, up to their end.
    Rows,
    /// A new login.
    Login,
    /// The binary log, for ever.
    Log,
}

#[derive(Debug, Default)]
pub(super) struct Commands {
    prepared: HashMap<u64, Arc<Statement>>,
    /// Whether `autocommit` is off.
    is_manual: bool,
    transaction: Transaction,
    /// That of the last command.
    pub victim: Option<Victim>,
}

impl Commands {
    pub fn read(
        &mut self,
        payload: &[u8],
        has_attributes: bool,
    ) -> Option<(Expected, Option<Request>)> {
        let (command, mut rest) = payload.split_first()?;
        let mut round_trip = RoundTrip::default();
        self.victim = None;
        let expected = match command {
            0x03 => {
                if has_attributes {
                    skip_attributes(&mut rest)?;
                }
                for statement in statement::parse(Syntax::MySql, rest) {
                    let place = Victim::Text(payload.len() - rest.len() + statement.start);
                    self.execute(&statement, place, &mut round_trip);
                }
                return Some(self.request(round_trip));
            }
            // The second is MariaDB's, with many rows of parameters.
            0x17 | 0xfa => {
                let known = self.prepared.get(&take_fixed(&mut rest, 4)?).cloned();
                let statement = known.unwrap_or_else(|| Statement::unknown().into());
                self.execute(&statement, Victim::Prepared, &mut round_trip);
                return Some(self.request(round_trip));
            }
            0x16 => {
                let parsed = statement::parse(Syntax::MySql, rest).next();
                let statement = Arc::new(parsed.unwrap_or_else(Statement::unknown));
                self.prepared.insert(LATEST, statement.clone());
                Expected::Prepared(statement)
            }
            0x19 => {
                self.prepared.remove(&take_fixed(&mut rest, 4)?);
                Expected::Nothing
            }
            // Quit, and a long parameter.
            0x01 | 0x18 => Expected::Nothing,
            // A table's columns, and a cursor's rows.
            0x04 | 0x1c => Expected::Rows,
            0x11 => {
                *self = Self::default();
                Expected::Login
            }
            0x1f => {
                *self = Self::default();
                Expected::Packet
            }
            0x12 | 0x1e => Expected::Log,
            _ => Expected::Packet,
        };
        Some((expected, None))
    }

    pub fn note_prepared(
        &mut self,
        id: u64,
        statement: Arc<Statement>,
    ) -> Result<(), Unfollowable> {
        self.prepared.insert(id, statement);
        match self.prepared.len() > MOST_PREPARED {
            true => Err(Unfollowable(format!(
                "the consumer keeps {MOST_PREPARED} prepared statements on one database connection; \
                 make it close them"
            ))),
            false => Ok(()),
        }
    }

    /// Takes the server's word for where the session stands, once it has answered everything.
    pub fn correct(&mut self, status: Status) {
        self.is_manual = !status.autocommits();
        self.transaction = Transaction::reported(status.in_transaction());
    }

    pub fn roll_back(&mut self) {
        self.transaction = Transaction::None;
    }

    pub fn in_transaction(&self) -> bool {
        self.transaction == Transaction::Block
    }

    fn execute(&mut self, statement: &Statement, place: Victim, round_trip: &mut RoundTrip) {
        // Behind a commit, an error would leave the request half done.
        if statement.locks == Locks::Rows && !round_trip.commits {
            self.victim.get_or_insert(place);
        }
        if let Some(is_on) = statement.autocommit {
            round_trip.switch_autocommit(statement, is_on && self.is_manual, &mut self.transaction);
            self.is_manual = !is_on;
            return;
        }
        round_trip.add(statement, &mut self.transaction);
        if self.is_manual && self.transaction == Transaction::Implicit {
            self.transaction = Transaction::Block;
        }
        // A procedure may commit, whatever transaction it is called in.
        round_trip.commits |= statement.label.starts_with("call");
    }

    fn request(&mut self, mut round_trip: RoundTrip) -> (Expected, Option<Request>) {
        round_trip.synchronize(&mut self.transaction);
        let errors = self.victim.map_or(&[][..], |_| &[DEADLOCK]);
        let request = round_trip.into_request(self.transaction, errors);
        let is_request = request.is_some();
        (Expected::Results { is_request }, request)
    }
}

/// Skips the named values that may come before a query's text.
fn skip_attributes(rest: &mut &[u8]) -> Option<()> {
    let count = usize::try_from(take_number(rest)?).ok()?;
    let _sets = take_number(rest)?;
    if count == 0 {
        return Some(());
    }
    // A flag that says that types follow, which they always do, comes after the nulls.
    let nulls = rest.split_off(..count.div_ceil(8) + 1)?;
    let types = (0..count).map(|_| {
        let kind = take_fixed(rest, 2)? as u8;
        take_counted(rest).map(|_name| kind)
    });
    for (index, kind) in types.collect::<Option<Vec<_>>>()?.into_iter().enumerate() {
        match kind {
            _ if nulls[index / 8] >> (index % 8) & 1 == 1 => {}
            6 => {}
            1 => _ = take_fixed(rest, 1)?,
            2 | 13 => _ = take_fixed(rest, 2)?,
            3 | 4 | 9 => _ = take_fixed(rest, 4)?,
            5 | 8 => _ = take_fixed(rest, 8)?,
            _ => _ = take_counted(rest)?,
        }
    }
    Some(())
}
