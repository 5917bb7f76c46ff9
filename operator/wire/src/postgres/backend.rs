//! What the server answers.

use std::collections::VecDeque;
use std::mem;

use super::conflict::Conflict;
use super::failure::Failure;
use super::message::{Header, malformed, take_string};
use super::victim::Rewording;
use crate::sql::limits::{WHOLE_ANSWER, check_pipeline, stream};
use crate::{Event, Frame, Framed, Handling, Reply, Unfollowable};

/// Enough of any error to hold its severity and code, which come first.
const ERROR_PREFIX: usize = 256;
const IN_FAILED_TRANSACTION: &str = "25P02";

/// What ended a round trip, which decides what ends its answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Ending {
    /// A `Query`, a function call or the startup, answered up to `ReadyForQuery`.
    #[default]
    Query,
    /// Likewise, and the only thing that stops the server from skipping after an error.
    Sync,
    /// No `ReadyForQuery` is due: the answer ends once this many messages have had theirs.
    Answers(usize),
    /// The `Execute` of a `COPY FROM STDIN`, which shares the `ReadyForQuery` of a later `Sync`.
    CopyIn,
}

/// A round trip whose answer is due. The default is the startup.
#[derive(Debug, Default)]
pub(super) struct Expected {
    pub ending: Ending,
    pub is_request: bool,
    /// Any `ROLLBACK` tag beyond these is a `COMMIT` that failed.
    pub rollbacks: usize,
    /// The prediction, for answers that do not say.
    pub leaves_open: bool,
    /// How many copies the client had ended before it. During one the server ignores `Sync`.
    pub copies_ended: u64,
    /// What one of its statements has been swapped for.
    pub conflict: Option<Conflict>,
}

/// What has been heard of the oldest round trip.
#[derive(Debug, Default)]
struct Progress {
    error: Option<String>,
    explanation: Option<String>,
    rows: Option<u64>,
    data_rows: u64,
    answers: usize,
    rollbacks: usize,
    copying_in: bool,
    replicating: bool,
}

#[derive(Debug, Default)]
pub(super) struct Backend {
    expected: VecDeque<Expected>,
    progress: Progress,
    /// An extended message failed, so the server discards everything up to a `Sync`.
    skipping: bool,
    /// How much of the buffer has gone into `progress`.
    scanned: usize,
    /// How much of a long message has yet to pass.
    streaming: usize,
    /// Whether a transaction block is open, if the server has just answered all there was.
    pub status: Option<bool>,
    /// Whether that block has failed.
    pub is_aborted: bool,
    /// Of the frame that is being read.
    rewording: Option<Rewording>,
    /// Why the client was not let in, if the server has just said so.
    pub refusal: Option<String>,
}

impl Backend {
    pub fn expect(&mut self, expected: Expected) -> Result<(), Unfollowable> {
        check_pipeline(self.expected.len())?;
        self.expected.push_back(expected);
        Ok(())
    }

    /// The newest round trip is to fail.
    pub fn expect_conflict(&mut self, conflict: Conflict) -> Option<()> {
        let newest = self.expected.back_mut()?;
        newest.conflict = Some(conflict);
        // Only the error ends it now, however many answers come first.
        if let Ending::Answers(count) = &mut newest.ending {
            *count = usize::MAX;
        }
        Some(())
    }

    /// Puts the words of a conflict into the frame that was just read, if it has the error for one.
    pub fn reword(&mut self, frame: &mut Frame, buffered: &[u8]) {
        let rewording = self.rewording.take();
        if let Some(edited) = rewording.and_then(|one| one.apply(buffered.get(..frame.len)?)) {
            frame.handling = Handling::Replace(edited);
        }
    }

    pub fn read(&mut self, buffered: &[u8]) -> Framed {
        if self.streaming > 0 {
            return Ok(stream(&mut self.streaming, buffered));
        }
        loop {
            let rest = buffered.get(self.scanned..).unwrap_or_default();
            let Some(header) = Header::read(rest)? else {
                return Ok(None);
            };
            // ReadyForQuery stays with the CommandComplete before it.
            if self.scanned > 0 && self.scanned + header.len > WHOLE_ANSWER && header.tag != b'Z' {
                return Ok(Some(self.cut(Vec::new())));
            }
            if header.len > WHOLE_ANSWER {
                let prefix = Header {
                    len: ERROR_PREFIX,
                    ..header
                };
                let Some(body) = prefix.body(rest) else {
                    return Ok(None);
                };
                if header.tag == b'Z' {
                    return Err(malformed());
                }
                let events = self.follow(header.tag, body).unwrap_or_default();
                self.streaming = header.len - ERROR_PREFIX;
                return Ok(Some(Frame::forward(ERROR_PREFIX, events)));
            }
            let Some(mut body) = header.body(rest) else {
                return Ok(None);
            };
            if header.tag == b'E'
                && let Some(conflict) = self.expected.front().and_then(|oldest| oldest.conflict)
                && let Some(rewording) = Rewording::of(conflict, &buffered[..self.scanned], body)
            {
                body = self.rewording.insert(rewording).body;
            }
            // These can come at any time, even while the request is still held in the relay.
            let unprompted = self.scanned == 0 && matches!(header.tag, b'A' | b'N' | b'S');
            self.scanned += header.len;
            match self.follow(header.tag, body) {
                Some(events) => return Ok(Some(self.cut(events))),
                None if unprompted || !self.end_is_coming() => {
                    return Ok(Some(self.cut(Vec::new())));
                }
                None => {}
            }
        }
    }

    fn cut(&mut self, events: Vec<Event>) -> Frame {
        Frame::forward(mem::take(&mut self.scanned), events)
    }

    /// Whether a reply will come without the client doing anything more.
    fn end_is_coming(&self) -> bool {
        self.expected.front().is_some_and(|oldest| {
            let needs_sync = self.skipping || oldest.ending == Ending::CopyIn;
            oldest.is_request
                && !self.progress.replicating
                && (!needs_sync || self.next_sync().is_some())
        })
    }

    /// The position of the first `Sync` that the server will act on.
    fn next_sync(&self) -> Option<usize> {
        let copy = self.expected.front().filter(|_| self.progress.copying_in);
        self.expected.iter().position(|later| {
            later.ending == Ending::Sync
                && copy.is_none_or(|copy| later.copies_ended > copy.copies_ended)
        })
    }

    /// Takes note of one message, and returns events, perhaps none, if the frame must end here.
    fn follow(&mut self, tag: u8, body: &[u8]) -> Option<Vec<Event>> {
        let progress = &mut self.progress;
        match tag {
            b'Z' => {
                self.is_aborted = body.first() == Some(&b'E');
                return Some(self.ready(body.first() != Some(&b'I')));
            }
            b'E' => return self.fail(body),
            b'G' | b'W' => {
                progress.copying_in = true;
                progress.replicating = tag == b'W';
                return Some(Vec::new());
            }
            b'D' => {
                progress.data_rows += 1;
                return None;
            }
            b'C' => self.complete(body),
            b's' => progress.rows = Some(mem::take(&mut progress.data_rows)),
            b'1' | b'2' | b'3' | b'T' | b'n' | b'I' => {}
            _ => return None,
        }
        self.progress.answers += 1;
        let oldest = self.expected.front()?;
        let leaves_open = oldest.leaves_open;
        (oldest.ending == Ending::Answers(self.progress.answers))
            .then(|| self.answer(1, leaves_open))
    }

    fn complete(&mut self, mut body: &[u8]) {
        let tag = String::from_utf8_lossy(take_string(&mut body));
        let progress = &mut self.progress;
        progress.data_rows = 0;
        if let Some(rows) = tag.rsplit(' ').next().and_then(|last| last.parse().ok()) {
            progress.rows = Some(rows);
        }
        if tag == "ROLLBACK" {
            progress.rollbacks += 1;
            if (self.expected.front()).is_some_and(|oldest| progress.rollbacks > oldest.rollbacks) {
                progress.error = Some(IN_FAILED_TRANSACTION.into());
            }
        }
    }

    fn fail(&mut self, body: &[u8]) -> Option<Vec<Event>> {
        let failure = Failure::read(body);
        if failure.fatal {
            self.refusal = failure.refusal();
            // The connection ends here, and whether the request had its effect is unknown.
            return Some(Vec::new());
        }
        let oldest = self.expected.front()?;
        (self.progress.error, self.progress.explanation) = (Some(failure.code), failure.message);
        self.skipping = oldest.ending != Ending::Query;
        matches!(oldest.ending, Ending::Answers(_)).then(|| self.answer(1, true))
    }

    fn ready(&mut self, in_block: bool) -> Vec<Event> {
        let own = |oldest: &Expected| matches!(oldest.ending, Ending::Query | Ending::Sync);
        let count = if !self.skipping && self.expected.front().is_some_and(own) {
            1
        } else {
            self.next_sync().map_or(self.expected.len(), |at| at + 1)
        };
        if mem::take(&mut self.skipping) {
            (self.progress.error).get_or_insert_with(|| IN_FAILED_TRANSACTION.into());
        }
        let events = self.answer(count, in_block);
        if self.expected.is_empty() {
            self.status = Some(in_block);
        }
        events
    }

    /// Ends the answers to the oldest round trips, which share one outcome.
    fn answer(&mut self, count: usize, in_transaction: bool) -> Vec<Event> {
        let heard = mem::take(&mut self.progress);
        let reply = Reply {
            rows: heard.rows.filter(|_| heard.error.is_none()),
            error: heard.error,
            explanation: heard.explanation,
            in_transaction,
        };
        (self.expected.drain(..count))
            .filter(|answered| answered.is_request)
            .map(|_| Event::Reply(reply.clone()))
            .collect()
    }
}
