//! Has the server roll a whole transaction back at a statement, as InnoDB does to a deadlock's victim.

use super::packet::{HEADER, encode};

/// Whatever `completion_type` says.
const ROLLBACK: &[u8] = b"ROLLBACK AND NO CHAIN NO RELEASE";

/// The payload that the client gets in the place of the rollback's OK.
pub(super) const ERROR: &[u8] =
    b"\xff\xbd\x04#40001Deadlock found when trying to get lock; try restarting transaction";

/// The first statement of a command that can wait for a row.
#[derive(Clone, Copy, Debug)]
pub(super) enum Victim {
    /// With how much of the payload comes before it.
    Text(usize),
    Prepared,
}

impl Victim {
    /// The commands that the server gets in the place of the frame. The last ends with the rollback.
    pub fn swap(self, frame: &[u8], has_attributes: bool) -> Option<Vec<Vec<u8>>> {
        let start: &[u8] = if has_attributes { &[3, 0, 1] } else { &[3] };
        let query = |start: &[u8], sql: &[u8]| encode(0, &[start, sql].concat());
        Some(match self {
            Self::Text(at) => vec![query(frame.get(HEADER..HEADER + at)?, ROLLBACK)],
            // A client names its parameters' types only once, and may have sent long values ahead.
            // So the server must get the execution, but where it can change nothing.
            Self::Prepared => vec![
                query(start, ROLLBACK),
                query(start, b"START TRANSACTION READ ONLY"),
                frame.to_vec(),
                query(start, ROLLBACK),
            ],
        })
    }
}

/// `answer` with the error in the place of its last packet, which starts `at`.
pub(super) fn reword(answer: &[u8], at: usize) -> Option<Vec<u8>> {
    let sequence = *answer.get(at + HEADER - 1)?;
    Some([&answer[..at], &encode(sequence, ERROR)].concat())
}
