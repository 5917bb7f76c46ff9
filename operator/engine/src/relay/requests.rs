//! Records round trips to the database and to companions.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use collider_history::{
    Event, Occurrences, PeerError, Request, RequestContent, RequestId, Role, Side, Signature,
};
use collider_judge::{MAX_STEPS, MAX_TURNS};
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
    /// Those that the history has.
    contents: BTreeSet<Arc<RequestContent>>,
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
    /// Those that belong to a message, each with whether it has been recorded.
    unanswered: VecDeque<Option<(Request, bool)>>,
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
        let mut content = RequestContent {
            companion,
            text: asked.text,
            label: asked.label,
            role,
            concludes,
            step: None,
            errors: peer_errors(asked.errors),
        };
        let signature = Signature::of(&content);
        content.step = steps.identify(&signature, &content.label);
        let most = if steps.is_learned() {
            MAX_STEPS
        } else {
            MAX_TURNS
        };
        let is_recorded = content.step.is_some()
            || (!steps.is_background(&signature) && self.has_room(&signature, most, journal));
        // The middle of a long loop is not recorded, but it is no silence either.
        let is_work = is_recorded || steps.is_usual(&signature);
        self.next += 1;
        let request = Request {
            request: self.next,
            process: process.0,
            content: (self.contents.get(&content).cloned()).unwrap_or_else(|| content.into()),
        };
        if is_recorded {
            self.contents.insert(request.content.clone());
            journal.record(Event::Requested(request.clone()));
        } else if is_work {
            journal.note_traffic();
        }
        let session = self.sessions.entry(connection).or_default();
        (session.unanswered).push_back(is_work.then(|| (request.clone(), is_recorded)));
        is_recorded.then_some(request)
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
        let (asked, is_recorded) = session.unanswered.pop_front()??;
        steps.handle_reply(ProcessId(asked.process), Signature::of(&asked));
        if !is_recorded {
            journal.note_traffic();
            return None;
        }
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
            error: reply.error.map(Into::into),
            rows: reply.rows,
        });
        asked.step.clone()
    }

    pub fn handle_close(&mut self, connection: ConnectionId) {
        self.sessions.remove(&connection);
    }

    /// The last request of a connection, if it is recorded and has no reply yet.
    pub fn latest(&self, connection: ConnectionId) -> Option<RequestId> {
        let last = self.sessions.get(&connection)?.unanswered.back()?;
        let (request, is_recorded) = last.as_ref()?;
        is_recorded.then_some(request.request)
    }

    /// The requests for a message that have no reply yet.
    pub fn in_flight(&self) -> impl Iterator<Item = &Request> {
        self.sessions
            .values()
            .flat_map(|session| session.unanswered.iter().flatten())
            .map(|(request, _)| request)
    }

    /// One more than the limit is let through, so that learning can tell when it is exceeded.
    fn has_room(&mut self, signature: &Signature, most: usize, journal: &mut Journal) -> bool {
        let Some(recorded) = &mut self.recorded else {
            return false;
        };
        if recorded.distinct() < MAX_DISTINCT {
            return recorded.next(signature) as usize <= most + 1;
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
