//! Decides what happens to each frame: pass, hold or drop.

use std::net::SocketAddr;

use collider_api::Reason;
use collider_history::{ACK, Event, Finding, MessageId, Side};
use collider_wire::{self as wire, ConnectionId, Direction, Disposition, Handling, ProcessId};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::interpret::Reading;
use super::state::{Barred, Catch, Connection, Held, State, Wait, Withheld};
use crate::link::{Link, SharedDialect};
use crate::waits::SPINNING;

const MAX_CONNECTIONS: usize = 2000;
/// The most bytes of unfinished frames, over all connections.
pub(super) const MAX_UNFINISHED: usize = 4 * wire::MAX_FRAME;

/// What a pump does next.
pub(super) enum Next {
    Read,
    /// Wait for [`State::is_frozen`] to end.
    Thaw,
    Stop,
    Skip(usize),
    Send(usize, Handling),
    /// Wait for [`State::try_release`], after a pause if `slowly`; then send.
    Hold {
        len: usize,
        slowly: bool,
    },
}

fn slot(direction: Direction) -> usize {
    usize::from(direction == Direction::ToClient)
}

impl State {
    /// Takes a new connection, unless its process is cut off.
    pub(super) fn handle_open(
        &mut self,
        process: ProcessId,
        link: &Link,
    ) -> Option<(ConnectionId, SocketAddr, CancellationToken)> {
        self.dials.entry(process).or_default().insert(link.clone());
        if self.fenced.contains(&process)
            || (*link == Link::Database
                && [Barred::All, Barred::One(process)].contains(&self.barred))
            || (*link == Link::Broker && self.isolated.contains_key(&process))
        {
            return None;
        }
        if self.connections.len() >= MAX_CONNECTIONS {
            let text = format!("the consumer has more than {MAX_CONNECTIONS} connections open");
            self.trouble
                .get_or_insert(Finding::new(Reason::TooMuchTraffic, text));
            return None;
        }
        let (address, dialect) = self.servers.get(link)?;
        self.next_connection += 1;
        let (id, cut) = (ConnectionId(self.next_connection), CancellationToken::new());
        dialect.lock().handle_open(id, process);
        if let (Link::Broker, Some(&port)) = (link, self.broker_ports.get(&process)) {
            dialect.lock().readvertise(id, *address, port);
        }
        let connection = Connection {
            process,
            link: link.clone(),
            ends: None,
            has_delivered: false,
            cut: cut.clone(),
            server_open: true,
            held: [None, None],
            unfinished: [0, 0],
            unused_since: (*link != Link::Broker).then(Instant::now),
            acking: None,
            unconfirmed: false,
        };
        self.connections.insert(id, connection);
        Some((id, *address, cut))
    }

    pub(super) fn handle_bytes(
        &mut self,
        id: ConnectionId,
        direction: Direction,
        buffered: &[u8],
    ) -> Next {
        let Some(connection) = self.connections.get(&id).filter(|c| !c.cut.is_cancelled()) else {
            return Next::Stop;
        };
        let process = connection.process;
        if direction == Direction::ToServer && self.is_frozen(id) {
            return Next::Thaw;
        }
        let frame = match self.decode(id, direction, buffered) {
            Ok(Some(frame)) => frame,
            Ok(None) => return Next::Read,
            Err(finding) => {
                self.trouble.get_or_insert(finding);
                return Next::Stop;
            }
        };
        let (len, handling) = (frame.len, frame.handling);
        if let Some(answers) = self.receipts.stale_answers(&frame.events) {
            for disposition in answers {
                self.drop_answer(process, disposition);
            }
            return match self.dialect_of(id).and_then(|one| one.lock().stand_in(id)) {
                Some(answer) => Next::Send(len, Handling::Answer(answer)),
                None => Next::Skip(len),
            };
        }
        let mut reading = Reading::default();
        for event in frame.events {
            self.interpret((id, process), event, &mut reading);
        }
        let sprung = self.trap.take_if(|trap| reading.points.contains(trap));
        let slowly = reading
            .delivers
            .is_some_and(|m| self.journal.progress(m).deliveries >= SPINNING);
        let wait = match &sprung {
            // An ack that gets no reply has had its effect once it is passed on.
            Some((_, Side::After)) if direction == Direction::ToServer => None,
            Some(_) => Some(Wait::Trap),
            None if reading.revokes && self.revocation.keeps_notice => Some(Wait::Notice),
            None if reading.joins && !self.admit(process) => Some(Wait::Standby(Instant::now())),
            None if slowly || self.withholds(process, &reading.on_arrival) => Some(Wait::Delivery),
            None => self.await_examination(reading.request, (id, process)),
        };
        let next = match (wait, self.connections.get_mut(&id)) {
            (Some(wait), Some(connection)) => {
                let bytes = buffered.get(..len).filter(|_| wait == Wait::Trap);
                connection.held[slot(direction)] = Some(Held {
                    wait,
                    frame: bytes.unwrap_or_default().into(),
                    handling,
                    on_arrival: reading.on_arrival,
                });
                Next::Hold { len, slowly }
            }
            _ => {
                self.arrive((id, process), reading.on_arrival);
                Next::Send(len, handling)
            }
        };
        if let Some((step, side)) = sprung {
            self.journal.record(Event::Held {
                process: process.0,
                step: step.clone(),
                side,
            });
            // Around an ack, the next statement would race with the fault.
            let frozen = step == ACK || wait.is_none();
            self.catch = Some(Catch {
                process,
                frame: wait.map(|_| (id, step, side)),
                frozen,
            });
        }
        next
    }

    /// Reads a frame that will never be passed on, and returns its length. What a server says
    /// after a cut still tells what it did; what an isolated process says tells when it is done.
    pub(super) fn handle_unheard(
        &mut self,
        id: ConnectionId,
        direction: Direction,
        buffered: &[u8],
    ) -> Option<usize> {
        let process = self.connections.get(&id)?.process;
        let frame = self.decode(id, direction, buffered).unwrap_or(None)?;
        let mut reading = Reading::default();
        for event in frame.events {
            match (direction, event) {
                (Direction::ToClient, event) => self.interpret((id, process), event, &mut reading),
                (_, wire::Event::Settle(settle)) if self.isolated.get(&process) == Some(&false) => {
                    self.drop_answer(process, settle.disposition);
                    self.isolated
                        .insert(process, settle.disposition != Disposition::Extend);
                }
                _ => {}
            }
        }
        self.lose(process, reading.on_arrival);
        Some(frame.len)
    }

    pub(super) fn is_frozen(&self, id: ConnectionId) -> bool {
        let process = self.connections.get(&id).map(|one| one.process);
        let catch = self.catch.as_ref();
        catch.is_some_and(|catch| catch.frozen && Some(catch.process) == process)
    }

    /// What to send for the frame that was held, once it may be sent.
    pub(super) fn try_release(
        &mut self,
        id: ConnectionId,
        direction: Direction,
    ) -> Option<Handling> {
        let connection = self.connections.get(&id)?;
        let (process, held) = (
            connection.process,
            connection.held[slot(direction)].as_ref()?,
        );
        let may_go = match held.wait {
            Wait::Trap => self.held_frame().is_none_or(|frame| frame.0 != id),
            Wait::Notice => !self.revocation.keeps_notice,
            Wait::Standby(_) => self.admit(process),
            Wait::Examination(request) => self.is_examined(request),
            Wait::Delivery => !self.withholds(process, &held.on_arrival),
        };
        let connection = self.connections.get_mut(&id).filter(|_| may_go);
        let held = connection?.held[slot(direction)].take()?;
        self.arrive((id, process), held.on_arrival);
        Some(held.handling)
    }

    /// Whether a frame with these events has a delivery that must wait.
    fn withholds(&self, process: ProcessId, events: &[(Option<MessageId>, wire::Event)]) -> bool {
        let waits = |event: &(Option<MessageId>, wire::Event)| match (event, self.withheld) {
            ((Some(_), wire::Event::Delivery(_)), Withheld::All) => true,
            ((Some(message), wire::Event::Delivery(_)), Withheld::Copies) => {
                self.journal.progress(*message).republished
            }
            _ => false,
        };
        events.iter().any(waits) || self.is_out_of_turn(process, events)
    }

    /// Ends a connection's traffic, and drops what it holds.
    pub(super) fn cut(&mut self, id: ConnectionId) {
        let Some(connection) = self.connections.get_mut(&id) else {
            return;
        };
        connection.cut.cancel();
        let (process, held) = (connection.process, std::mem::take(&mut connection.held));
        let catch = self.catch.as_mut();
        if let Some((_, step, side)) = catch.and_then(|c| c.frame.take_if(|frame| frame.0 == id)) {
            self.journal.record(Event::Dropped {
                process: process.0,
                step,
                side,
            });
        }
        for held in held.into_iter().flatten() {
            self.lose(process, held.on_arrival);
        }
        self.receipts.handle_close(id, &mut self.journal);
    }

    /// What to say to the server before the connection is closed, if anything.
    pub(super) fn goodbye(&self, id: ConnectionId) -> Option<wire::Goodbye> {
        self.connections.get(&id).filter(|c| c.unconfirmed)?;
        self.dialect_of(id)?.lock().goodbye(id)
    }

    pub(super) fn dialect_of(&self, id: ConnectionId) -> Option<&SharedDialect> {
        Some(&self.servers.get(&self.connections.get(&id)?.link)?.1)
    }

    /// The server has closed its side. Returns whether the client is to be left in the dark.
    pub(super) fn handle_server_close(&mut self, id: ConnectionId) -> bool {
        self.requests.handle_close(id);
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.server_open = false;
        }
        self.is_isolated(id)
    }

    pub(super) fn is_isolated(&self, id: ConnectionId) -> bool {
        (self.connections.get(&id))
            .is_some_and(|c| c.link == Link::Broker && self.isolated.contains_key(&c.process))
    }

    pub(super) fn handle_close(&mut self, id: ConnectionId) {
        let Some(connection) = self.connections.remove(&id) else {
            return;
        };
        self.unfinished -= connection.unfinished.iter().sum::<usize>();
        if let Some((_, dialect)) = self.servers.get(&connection.link) {
            dialect.lock().handle_close(id);
        }
    }

    fn decode(
        &mut self,
        id: ConnectionId,
        direction: Direction,
        buffered: &[u8],
    ) -> Result<Option<wire::Frame>, Finding> {
        let connection = self.connections.get_mut(&id);
        let Some(connection) = connection.filter(|_| !buffered.is_empty()) else {
            return Ok(None);
        };
        let Some((_, dialect)) = self.servers.get(&connection.link) else {
            return Ok(None);
        };
        let frame = dialect.lock().handle_bytes(id, direction, buffered);
        let frame = frame
            .map_err(|unfollowable| Finding::new(Reason::UnsupportedTraffic, unfollowable.0))?;
        let now = if frame.is_none() { buffered.len() } else { 0 };
        let before = std::mem::replace(&mut connection.unfinished[slot(direction)], now);
        self.unfinished = self.unfinished - before + now;
        if self.unfinished > MAX_UNFINISHED {
            let text = format!(
                "the consumer has more than {} MiB of unfinished frames in flight",
                MAX_UNFINISHED >> 20
            );
            return Err(Finding::new(Reason::TooMuchTraffic, text));
        }
        Ok(frame)
    }

    fn drop_answer(&mut self, process: ProcessId, disposition: Disposition) {
        if disposition == Disposition::Ack {
            self.journal.record(Event::Dropped {
                process: process.0,
                step: ACK.to_owned(),
                side: Side::Before,
            });
        }
    }
}
