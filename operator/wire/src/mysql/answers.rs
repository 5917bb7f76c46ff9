//! Finds the end of one answer.

use std::sync::Arc;

use super::commands::Expected;
use super::failure::Failure;
use super::packet::{EOF, ERROR, FULL, OK, Status, take_fixed, take_number};
use crate::sql::statement::Statement;

/// The server asks for a file of the client's.
const LOCAL_FILE: u8 = 0xfb;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Start,
    /// So many definitions are due, and then the end of a statement's layout.
    Layout(u64),
    /// So many definitions are due, and then rows.
    Columns(u64),
    /// The EOF packet behind them is.
    ColumnsEnd,
    Rows(u64),
}

/// What one packet leads to.
#[derive(PartialEq, Eq)]
pub(super) enum Turn {
    More,
    Upload,
    End,
}

/// What has been heard of the oldest command's answer.
#[derive(Debug, Default)]
pub(super) struct Answer {
    pub stage: Stage,
    /// How many the last statement returned or changed.
    pub rows: Option<u64>,
    pub status: Option<Status>,
    pub failure: Option<Failure>,
    pub prepared: Option<(u64, Arc<Statement>)>,
}

impl Answer {
    /// `payload` is at least the start of a payload of `len` bytes. `None` if it makes no sense here.
    pub fn follow(
        &mut self,
        expected: &Expected,
        payload: &[u8],
        len: usize,
        has_eof: bool,
    ) -> Option<Turn> {
        let first = *payload.first()?;
        if first == ERROR {
            self.failure = Some(Failure::read(payload));
            return Some(Turn::End);
        }
        self.stage = match (self.stage, expected) {
            (_, Expected::Log) => Stage::Start,
            (Stage::Start, Expected::Rows) => {
                self.stage = Stage::Rows(0);
                return self.follow(expected, payload, len, has_eof);
            }
            (Stage::Start, Expected::Prepared(statement)) => {
                let rest = &mut payload.get(1..)?;
                self.prepared = Some((take_fixed(rest, 4)?, statement.clone()));
                let packets = |count| count + u64::from(has_eof && count > 0);
                Stage::Layout(packets(take_fixed(rest, 2)?) + packets(take_fixed(rest, 2)?))
            }
            (Stage::Start, Expected::Results { .. } | Expected::Hidden | Expected::Deadlock) => {
                match first {
                    OK => {
                        let (rows, status) = Status::of_ok(payload)?;
                        return Some(self.end_result(rows, status));
                    }
                    LOCAL_FILE => return Some(Turn::Upload),
                    _ => Stage::Columns(take_number(&mut &*payload)?),
                }
            }
            (Stage::Start, _) => return Some(Turn::End),
            (Stage::Layout(left), _) => Stage::Layout(left - 1),
            (Stage::Columns(left @ 2..), _) => Stage::Columns(left - 1),
            (Stage::Columns(_), _) if has_eof => Stage::ColumnsEnd,
            (Stage::ColumnsEnd, _) if Status::of_eof(payload)?.has_cursor() => {
                return Some(Turn::End);
            }
            (Stage::Columns(_) | Stage::ColumnsEnd, _) => Stage::Rows(0),
            // A row that starts with this byte is longer than any one packet.
            (Stage::Rows(rows), _) if first == EOF && len < FULL => {
                let status = match has_eof {
                    true => Status::of_eof(payload)?,
                    false => Status::of_ok(payload)?.1,
                };
                return Some(self.end_result(rows, status));
            }
            (Stage::Rows(rows), _) => Stage::Rows(rows + 1),
        };
        match self.stage {
            Stage::Layout(0) => Some(Turn::End),
            _ => Some(Turn::More),
        }
    }

    fn end_result(&mut self, rows: u64, status: Status) -> Turn {
        (self.stage, self.rows, self.status) = (Stage::Start, Some(rows), Some(status));
        if status.has_more_results() {
            Turn::More
        } else {
            Turn::End
        }
    }
}
