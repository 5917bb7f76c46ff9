//! XA transactions. The log has their rows when they are prepared, which is before it is known whether
//! they commit.

use std::collections::HashMap;

use crate::database::seam::Commit;

#[derive(Default)]
pub struct Prepared {
    /// The id of the transaction whose rows came last.
    ended: String,
    undecided: HashMap<String, Commit>,
}

impl Prepared {
    /// Takes a statement of the log in, and returns the rows that it commits.
    pub fn follow(&mut self, statement: &str) -> Option<Commit> {
        let (verb, id) = statement.strip_prefix("XA ")?.split_once(' ')?;
        match verb {
            "END" => self.ended = id.into(),
            "ROLLBACK" => _ = self.undecided.remove(id),
            "COMMIT" => return self.undecided.remove(id),
            _ => {}
        }
        None
    }

    /// Keeps the rows of the transaction that has just been prepared.
    pub fn keep(&mut self, rows: Commit) {
        self.undecided.insert(std::mem::take(&mut self.ended), rows);
    }
}
