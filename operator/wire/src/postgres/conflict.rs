//! Follows a session's statements, to tell which of them could lose against another transaction.

use memchr::memmem;

use crate::Transient;
use crate::sql::locks::{DEADLOCK, Isolation, Locks};
use crate::sql::statement::{Effect, Statement, Weight};

const SERIALIZATION: Transient = Transient::before("serialization");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conflict {
    Deadlock,
    /// At `COMMIT`.
    Serialization,
}

impl Conflict {
    pub fn offered(self) -> &'static [Transient] {
        match self {
            Self::Deadlock => &[DEADLOCK],
            Self::Serialization => &[SERIALIZATION],
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Conflicts {
    /// Whether `SERIALIZABLE` was the default at the login.
    at_login: bool,
    /// Whether it is now.
    by_default: bool,
    block: Option<Block>,
    /// After an error, the server refuses all but the way out.
    is_aborted: bool,
}

#[derive(Debug)]
struct Block {
    is_serializable: bool,
    /// One that only reads can fail at a read, but never at its commit.
    has_written: bool,
}

impl Conflicts {
    /// The level may be a parameter of its own, or one of the `options`.
    pub fn log_in(&mut self, parameters: &[u8]) {
        let parameters = parameters.to_ascii_lowercase();
        self.at_login = ["=", "\0"].iter().any(|between| {
            let setting = format!("default_transaction_isolation{between}serializable");
            memmem::find(&parameters, setting.as_bytes()).is_some()
        });
        self.by_default = self.at_login;
    }

    /// Takes the server's word, once it has answered everything.
    pub fn correct(&mut self, in_block: bool, is_aborted: bool) {
        self.block.take_if(|_| !in_block);
        self.is_aborted = is_aborted;
    }

    /// Takes note of a statement, and says what it could run into.
    pub fn follow(&mut self, statement: &Statement) -> Option<Conflict> {
        let mut conflict = (statement.locks != Locks::Nothing).then_some(Conflict::Deadlock);
        let was_aborted = self.is_aborted;
        self.is_aborted &= matches!(statement.effect, Effect::Work | Effect::Begin);
        match (statement.effect, &mut self.block) {
            (Effect::Begin, None) => {
                self.block = Some(Block {
                    is_serializable: self.by_default,
                    has_written: false,
                });
            }
            (Effect::Work, Some(block)) => block.has_written |= statement.weight == Weight::Write,
            (Effect::Commit { chain } | Effect::Rollback { chain }, Some(block)) => {
                let commits = matches!(statement.effect, Effect::Commit { .. });
                let has_written = std::mem::take(&mut block.has_written);
                conflict = (commits && has_written && block.is_serializable)
                    .then_some(Conflict::Serialization);
                self.block.take_if(|_| !chain);
            }
            _ => {}
        }
        match (statement.isolation, &mut self.block) {
            (Some(Isolation::Transaction(is)), Some(block)) => block.is_serializable = is,
            (Some(Isolation::Session(is)), _) => self.by_default = is,
            (Some(Isolation::Reset), _) => self.by_default = self.at_login,
            _ => {}
        }
        conflict.filter(|_| !was_aborted)
    }
}
