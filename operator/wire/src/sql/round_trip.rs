//! Folds the statements of one round trip into a [`Request`].

use super::statement::{Effect, LONGEST_TEXT, Statement, Weight};
use crate::{Request, Role, Transient};

/// Where a connection will stand once the server has run all that was sent. It is predicted from
/// the statements, because a pipelining client does not wait to be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Transaction {
    #[default]
    None,
    /// Work outside a block, which the next `Sync` commits.
    Implicit,
    Block,
}

impl Transaction {
    pub fn reported(in_block: bool) -> Self {
        if in_block { Self::Block } else { Self::None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct RoundTrip {
    /// Each only once, so that the size of a batch does not show.
    texts: Vec<String>,
    most_telling: Option<(Weight, String)>,
    works: bool,
    pub commits: bool,
    abandons: bool,
    /// How many statements ask for the command tag `ROLLBACK`.
    pub rollbacks: usize,
}

impl RoundTrip {
    fn note(&mut self, statement: &Statement) {
        let length: usize = self.texts.iter().map(|text| text.chars().count()).sum();
        if length < LONGEST_TEXT && !self.texts.contains(&statement.text) {
            self.texts.push(statement.text.clone());
        }
        if (self.most_telling.as_ref()).is_none_or(|(weight, _)| statement.weight > *weight) {
            self.most_telling = Some((statement.weight, statement.label.clone()));
        }
    }

    /// MySQL's `SET autocommit`. Turning it back on `commits` what is open.
    pub fn switch_autocommit(
        &mut self,
        statement: &Statement,
        commits: bool,
        transaction: &mut Transaction,
    ) {
        self.note(statement);
        if commits && *transaction == Transaction::Block {
            (self.commits, *transaction) = (true, Transaction::None);
        }
    }

    pub fn add(&mut self, statement: &Statement, transaction: &mut Transaction) {
        self.note(statement);
        match statement.effect {
            Effect::Begin => *transaction = Transaction::Block,
            Effect::Commit { chain } => {
                self.commits = true;
                *transaction = Transaction::reported(chain);
            }
            Effect::Rollback { chain } => {
                self.abandons = true;
                self.rollbacks += 1;
                *transaction = Transaction::reported(chain);
            }
            Effect::RollbackToSavepoint => {
                self.works = true;
                self.rollbacks += 1;
            }
            Effect::PrepareTransaction => {
                self.works = true;
                *transaction = Transaction::None;
            }
            Effect::Work => {
                self.works = true;
                if *transaction == Transaction::None {
                    *transaction = Transaction::Implicit;
                }
            }
        }
    }

    /// A `Sync`, or the end of a `Query`.
    pub fn synchronize(&mut self, transaction: &mut Transaction) {
        if *transaction == Transaction::Implicit {
            *transaction = Transaction::None;
            self.commits = true;
            if self.most_telling.is_none() {
                self.texts.push("COMMIT (implicit)".into());
                self.most_telling = Some((Weight::End, "commit".into()));
            }
        }
    }

    /// `None` if nothing is executed.
    pub fn into_request(
        self,
        afterwards: Transaction,
        errors: &'static [Transient],
    ) -> Option<Request> {
        let role = match (self.works, self.commits) {
            (true, true) => Role::Atomic,
            (false, true) => Role::Commit,
            (true, false) if self.abandons && afterwards == Transaction::None => Role::Rollback,
            (true, false) => Role::Inside,
            (false, false) if self.abandons => Role::Rollback,
            (false, false) => Role::Begin,
        };
        Some(Request {
            errors,
            label: self.most_telling?.1,
            text: self.texts.join("; ").chars().take(LONGEST_TEXT).collect(),
            role,
        })
    }
}
