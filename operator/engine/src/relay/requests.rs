//! Records round trips to the database and to companions.

use std::collections::{BTreeMap, VecDeque};

use collider_history::{Event, Occurrences, PeerError, Request, RequestId, Role, Side, Signature};
use collider_judge::MAX_STEPS;
use collider_wire::{self as wire, ConnectionId, ProcessId};

use super::journal::Journal;
use super::steps::Steps;

/// The most different requests that are recorded between two publishes.
const MAX_DISTINCT: usize = 1000;
/// The SQLSTATE of whatever follows an error in its transaction.
const IN_FAILED_TRANSACTION: &str = "25P02";

#[derive(Default)]
pub struct Requests {
    next: RequestId,
    sessions: BTreeMap<ConnectionId, Session>,
    /// What was recorded since the last publish. `None` before the first, so that a consumer's
    /// start-up stays out of the history.
    recorded: Option<Occurrences>,
    omitted: bool,
    pub last_failure: Option<Failure>,
}

/// A recorded request that has failed.
#[derive(Clone)]
pub struct Failure {
    pub text: String,
    /// An SQLSTATE, or a stub's status.
    pub code: String,
    /// The database's own words.
    pub explanation: Option<String>,
}

#[derive(Default)]
struct Session {
    unanswered: VecDeque<Option<Request>>,
    /// The open transaction's last write, or else its first read.
    telling: Option<String>,
}

impl Requests {
    /// Makes room for another message's requests.
    pub fn start_recording(&mut self) {
        self.recorded = Some(Occurrences::default());
        self.omitted = false;
    }

    /// Returns the request as recorded, or `None` for one that belongs to no message.
    pub fn handle_request(
        &mut self,
        (connection, process): (ConnectionId, ProcessId),
        companion: Option<String>,
        asked: wire::Request,
        steps: &mut Steps,
        journal: &mut Journal,
    ) -> Option<Request> {
        let role = role(asked.role);
        let session = self.sessions.entry(connection).or_default();
        // An export comes on a timer, so it would be a step in one run and none in the next.
        let path = asked
            .text
            .rsplit(' ')
            .next()
            .filter(|last| last.starts_with('/'));
        if (companion.as_ref().zip(path))
            .is_some_and(|(to, path)| collider_judge::is_telemetry_call(to, path))
        {
            session.unanswered.push_back(None);
            return None;
        }
        let concludes = match role {
            Role::Commit | Role::Rollback => session.telling.take(),
            Role::Inside => {
                if session.telling.is_none() || !asked.label.starts_with("select") {
                    session.telling = Some(asked.text.clone());
                }
                None
            }
            Role::Begin | Role::Atomic => {
                session.telling = None;
                None
            }
        };
        self.next += 1;
        let mut request = Request {
            request: self.next,
            process: process.0,
            companion,
            text: asked.text,
            label: asked.label,
            role,
            concludes,
            step: None,
            errors: peer_errors(asked.errors),
        };
        let signature = Signature::of(&request);
        request.step = steps.identify(&signature, &request.label);
        let worth_recording = request.step.is_some()
            || (!steps.is_background(&signature) && self.has_room(&signature, journal));
        let request = worth_recording.then_some(request);
        if let Some(request) = &request {
            journal.record(Event::Requested(request.clone()));
        }
        let session = self.sessions.entry(connection).or_default();
        session.unanswered.push_back(request.clone());
        request
    }

    /// Returns the name of the step that this answers.
    pub fn handle_reply(
        &mut self,
        connection: ConnectionId,
        reply: wire::Reply,
        steps: &mut Steps,
        journal: &mut Journal,
    ) -> Option<String> {
        let session = self.sessions.get_mut(&connection)?;
        let asked = session.unanswered.pop_front()??;
        steps.handle_reply(ProcessId(asked.process), Signature::of(&asked));
        let is_cause = |code: &&String| *code != IN_FAILED_TRANSACTION;
        if let Some(code) = reply.error.as_ref().filter(is_cause) {
            self.last_failure = Some(Failure {
                text: asked.text.clone(),
                code: code.clone(),
                explanation: reply.explanation,
            });
        }
        journal.record(Event::Replied {
            request: asked.request,
            process: asked.process,
            error: reply.error,
            rows: reply.rows,
        });
        asked.step
    }

    pub fn handle_close(&mut self, connection: ConnectionId) {
        self.sessions.remove(&connection);
    }

    /// The last request of a connection, if it is recorded and has no reply yet.
    pub fn latest(&self, connection: ConnectionId) -> Option<RequestId> {
        let last = self.sessions.get(&connection)?.unanswered.back()?;
        Some(last.as_ref()?.request)
    }

    /// The recorded requests that have no reply yet.
    pub fn in_flight(&self) -> impl Iterator<Item = &Request> {
        self.sessions
            .values()
            .flat_map(|session| session.unanswered.iter().flatten())
    }

    /// One more than the limit is let through, so that learning can tell when it is exceeded.
    fn has_room(&mut self, signature: &Signature, journal: &mut Journal) -> bool {
        let Some(recorded) = &mut self.recorded else {
            return false;
        };
        if recorded.distinct() < MAX_DISTINCT {
            return recorded.next(signature) as usize <= MAX_STEPS + 1;
        }
        if !std::mem::replace(&mut self.omitted, true) {
            journal.record(Event::RequestsOmitted);
        }
        false
    }
}

pub fn peer_errors(errors: &[wire::Transient]) -> Vec<PeerError> {
    let side = |is_after| if is_after { Side::After } else { Side::Before };
    let all = errors.iter();
    all.map(|one| (one.word.into(), side(one.is_after)))
        .collect()
}

fn role(role: wire::Role) -> Role {
    match role {
        wire::Role::Begin => Role::Begin,
        wire::Role::Inside => Role::Inside,
        wire::Role::Commit => Role::Commit,
        wire::Role::Rollback => Role::Rollback,
        wire::Role::Atomic => Role::Atomic,
    }
}
