//! Has the server abort at a statement, and gives its error the words of a real conflict.
//!
//! The statement is swapped for the use of a name that does not exist. So the abort, the skipping
//! up to `Sync`, the status and each later `25P02` are the server's own.

use std::ops::Range;

use memchr::memmem;

use super::conflict::Conflict;
use super::message::{HEADER, encode};

/// Names no statement and no portal. The server repeats it in its error, in any language.
const MISSING: &str = "collider_conflict";

/// The first statement of a round trip that could run into a conflict.
#[derive(Debug)]
pub(super) struct Victim {
    pub conflict: Conflict,
    /// Where its `Query` or `Execute` is in the frame.
    pub message: Range<usize>,
    /// How much of a `Query`'s text comes before it.
    pub start: usize,
}

impl Victim {
    /// What the server gets in the place of the frame.
    pub fn swap(&self, frame: &[u8]) -> Option<Vec<u8>> {
        let message = frame.get(self.message.clone())?;
        // A commit that fails also ends its transaction.
        let rolls_back = self.conflict == Conflict::Serialization;
        let swapped = if message.starts_with(b"Q") {
            let earlier = message.get(HEADER..HEADER + self.start)?;
            let rollback = if rolls_back { "ROLLBACK;" } else { "" };
            let failing = format!("{rollback}EXECUTE {MISSING}\0");
            encode(b'Q', &[earlier, failing.as_bytes()].concat())
        } else {
            let rollback = if rolls_back { rollback() } else { Vec::new() };
            [rollback, execute(MISSING)].concat()
        };
        let (before, after) = (&frame[..self.message.start], &frame[self.message.end..]);
        Some([before, &swapped, after].concat())
    }
}

/// It has names of its own, as the client may still need the unnamed statement.
fn rollback() -> Vec<u8> {
    let name = "collider_rollback";
    [
        encode(b'P', format!("{name}\0ROLLBACK\0\0\0").as_bytes()),
        encode(b'B', format!("{name}\0{name}\0\0\0\0\0\0\0").as_bytes()),
        execute(name),
        encode(b'C', format!("S{name}\0").as_bytes()),
    ]
    .concat()
}

fn execute(portal: &str) -> Vec<u8> {
    encode(b'E', format!("{portal}\0\0\0\0\0").as_bytes())
}

/// The server's error for a swapped statement, and what the client is to get for it.
#[derive(Debug)]
pub(super) struct Rewording {
    /// Of the frame.
    replaced: Range<usize>,
    pub body: &'static [u8],
}

impl Rewording {
    /// `earlier` is the frame up to an error with this `body`. `None` if something else has failed.
    pub fn of(conflict: Conflict, earlier: &[u8], body: &[u8]) -> Option<Self> {
        memmem::find(body, MISSING.as_bytes())?;
        let mut kept = earlier;
        if conflict == Conflict::Serialization {
            let done = encode(b'C', b"ROLLBACK\0");
            let [parsed, bound, closed] = [b'1', b'2', b'3'].map(|tag| encode(tag, &[]));
            let extended = [parsed, bound, done.clone(), closed].concat();
            let without = |answers: &[u8]| earlier.strip_suffix(answers);
            kept = without(&extended).or(without(&done)).unwrap_or(earlier);
        }
        Some(Self {
            replaced: kept.len()..earlier.len() + HEADER + body.len(),
            body: match conflict {
                Conflict::Deadlock => {
                    b"SERROR\0VERROR\0C40P01\0Mdeadlock detected\0\
                      HSee server log for query details.\0Fdeadlock.c\0RDeadLockReport\0\0"
                }
                Conflict::Serialization => {
                    b"SERROR\0VERROR\0C40001\0\
                      Mcould not serialize access due to read/write dependencies among transactions\0\
                      DReason code: Canceled on identification as a pivot, during commit attempt.\0\
                      HThe transaction might succeed if retried.\0\
                      Fpredicate.c\0RPreCommit_CheckForSerializationFailure\0\0"
                }
            },
        })
    }

    pub fn apply(&self, frame: &[u8]) -> Option<Vec<u8>> {
        let (before, after) = (
            frame.get(..self.replaced.start)?,
            frame.get(self.replaced.end..)?,
        );
        Some([before, &encode(b'E', self.body), after].concat())
    }
}
