//! Cuts one connection's bytes into frames.

use std::collections::VecDeque;
use std::mem;

use super::answers::{Answer, Turn};
use super::commands::{Commands, Expected};
use super::failure::Failure;
use super::login::{Login, Offer};
use super::packet::{FULL, HEADER, Status, length, malformed};
use super::victim;
use crate::sql::limits::{WHOLE_ANSWER, check_pipeline, stream, too_long};
use crate::{Direction, Event, Frame, Framed, Handling, MAX_FRAME, Reply, Unfollowable};

#[derive(Debug, Default)]
pub(super) struct Session {
    pub login: Login,
    commands: Commands,
    expected: VecDeque<Expected>,
    answer: Answer,
    /// How much of the server's buffer has gone into `answer`.
    scanned: usize,
    /// How much of a long packet of the server's has yet to pass.
    streaming: usize,
    /// Whether the server's next packet is more of the last one's payload.
    continues: bool,
    /// Whether the client's packets are a file, which an empty one ends.
    uploading: bool,
}

impl Session {
    pub fn read_login(&mut self, direction: Direction, buffered: &[u8], offer: &Offer) -> Framed {
        let Some(len) = length(buffered) else {
            return Ok(None);
        };
        // No packet of a login is longer.
        if len > WHOLE_ANSWER {
            return Err(malformed());
        }
        let Some(packet) = buffered.get(..HEADER + len) else {
            return Ok(None);
        };
        let handling = match direction {
            Direction::ToServer => self.login.read_client(packet, offer)?,
            Direction::ToClient => self.login.read_server(packet, offer.tls)?,
        };
        if let Some((_, status)) = Status::of_ok(&packet[HEADER..]).filter(|_| self.login.is_over())
        {
            self.commands.correct(status);
        }
        Ok(Some(Frame {
            len: packet.len(),
            events: Vec::new(),
            handling,
        }))
    }

    pub fn read_command(&mut self, buffered: &[u8]) -> Framed {
        let Some(len) = length(buffered) else {
            return Ok(None);
        };
        if HEADER + len > MAX_FRAME {
            return Err(too_long());
        }
        let Some(payload) = buffered.get(HEADER..HEADER + len) else {
            return Ok(None);
        };
        if self.uploading {
            self.uploading = len > 0;
            return Ok(Some(Frame::forward(HEADER + len, Vec::new())));
        }
        let has_attributes = self.login.has_query_attributes();
        let command = self.commands.read(payload, has_attributes);
        let (expected, request) = command.ok_or_else(malformed)?;
        match expected {
            Expected::Nothing => {}
            Expected::Login => self.login.repeat(),
            expected => {
                check_pipeline(self.expected.len())?;
                self.expected.push_back(expected);
            }
        }
        let events = Vec::from_iter(request.map(Event::Request));
        Ok(Some(Frame::forward(HEADER + len, events)))
    }

    /// Makes the command that was just read the victim of a deadlock.
    pub fn deadlock(&mut self, frame: &[u8]) -> Option<Frame> {
        let victim = self.commands.victim.take()?;
        let commands = victim.swap(frame, self.login.has_query_attributes())?;
        self.expected.pop_back()?;
        (self.expected).extend(commands.iter().skip(1).map(|_| Expected::Hidden));
        self.expected.push_back(Expected::Deadlock);
        self.commands.roll_back();
        Some(Frame::replace(frame, commands.concat()))
    }

    pub fn read_answer(&mut self, buffered: &[u8]) -> Framed {
        let is_hidden = matches!(self.expected.front(), Some(Expected::Hidden));
        let mut frame = self.scan_answer(buffered)?;
        if let Some(frame) = frame.as_mut().filter(|_| is_hidden) {
            frame.handling = Handling::Replace(Vec::new());
        }
        Ok(frame)
    }

    fn scan_answer(&mut self, buffered: &[u8]) -> Framed {
        if self.streaming > 0 {
            return Ok(stream(&mut self.streaming, buffered));
        }
        loop {
            let rest = buffered.get(self.scanned..).unwrap_or_default();
            let Some(len) = length(rest) else {
                return Ok(None);
            };
            if self.scanned > 0 && self.scanned + len > WHOLE_ANSWER {
                return Ok(Some(self.cut(Vec::new())));
            }
            let Some(payload) = rest.get(HEADER..HEADER + len.min(WHOLE_ANSWER)) else {
                return Ok(None);
            };
            let start = self.scanned;
            self.scanned += HEADER + payload.len();
            self.streaming = len - payload.len();
            let is_rest = mem::replace(&mut self.continues, len == FULL);
            // With nothing due, it says why the server is about to close.
            let Some(expected) = self.expected.front().filter(|_| !is_rest) else {
                return Ok(Some(self.cut(Vec::new())));
            };
            let is_victim = matches!(expected, Expected::Deadlock);
            let is_request =
                is_victim || matches!(expected, Expected::Results { is_request: true });
            let has_eof = self.login.has_eof();
            let turn = self.answer.follow(expected, payload, len, has_eof);
            let turn = turn.ok_or_else(malformed)?;
            self.uploading = turn == Turn::Upload;
            match turn {
                Turn::End if is_victim && self.answer.failure.is_none() => {
                    self.answer.failure = Some(Failure::read(victim::ERROR));
                    let reworded = victim::reword(buffered, start).ok_or_else(malformed)?;
                    let reply = Event::Reply(self.conclude()?);
                    return Ok(Some(Frame {
                        handling: Handling::Replace(reworded),
                        ..self.cut(vec![reply])
                    }));
                }
                Turn::End => {
                    let reply = Event::Reply(self.conclude()?);
                    return Ok(Some(self.cut(Vec::from_iter(is_request.then_some(reply)))));
                }
                Turn::More if is_request && self.streaming == 0 => {}
                Turn::More | Turn::Upload => return Ok(Some(self.cut(Vec::new()))),
            }
        }
    }

    fn cut(&mut self, events: Vec<Event>) -> Frame {
        Frame::forward(mem::take(&mut self.scanned), events)
    }

    fn conclude(&mut self) -> Result<Reply, Unfollowable> {
        let answer = mem::take(&mut self.answer);
        self.expected.pop_front();
        if let Some((id, statement)) = answer.prepared {
            self.commands.note_prepared(id, statement)?;
        }
        match (&answer.failure, answer.status) {
            _ if !self.expected.is_empty() => {}
            (Some(failure), _) if failure.ends_transaction() => self.commands.roll_back(),
            (_, Some(status)) => self.commands.correct(status),
            _ => {}
        }
        let (error, explanation) = answer.failure.map(|one| (one.code, one.message)).unzip();
        Ok(Reply {
            rows: answer.rows.filter(|_| error.is_none()),
            error,
            explanation,
            in_transaction: self.commands.in_transaction(),
        })
    }
}
