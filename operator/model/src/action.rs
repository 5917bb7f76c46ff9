//! The steps of the model, and how they read in a counterexample.

use crate::state::State;
use crate::vocabulary::{Fault, Mode};

/// One step. Workers, copies and messages are indices from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Deliver { worker: usize, copy: u8 },
    Pulse,
    Work(usize, Step),
    Strike(usize, Injection),
    DuplicatePublish { message: u8 },
    BrokerRestart { forgets: Option<usize> },
}

/// What a busy worker does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Check,
    /// Makes the outside call, and hears its reply.
    Call,
    /// The guard finds the message stored, so there is no call to make.
    SkipCall,
    Store,
    Ack,
    /// An ack that never counts, because the link has dropped since the delivery.
    LostAck,
    /// After a database error, starts the attempt's database work again.
    Retry,
    /// After a database error, hands the delivery back: a nack or a seek.
    GiveUp,
    /// Exits, on SIGTERM or on losing the link.
    Quit,
}

/// A fault that strikes one busy worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Injection {
    Disconnect,
    Crash,
    Overlap,
    DatabaseDisconnect,
    /// The database link drops between a commit and its reply.
    CommitUnheard,
    /// The link to the far side drops between a call and its reply.
    CallUnheard,
    Terminate,
}

impl Action {
    pub fn fault(self) -> Option<Fault> {
        Some(match self {
            Self::Deliver { .. } | Self::Pulse | Self::Work(..) => return None,
            Self::Strike(_, Injection::Disconnect) => Fault::Disconnect,
            Self::Strike(_, Injection::Crash) => Fault::Crash,
            Self::Strike(_, Injection::Overlap) => Fault::Overlap,
            Self::Strike(
                _,
                Injection::DatabaseDisconnect | Injection::CommitUnheard | Injection::CallUnheard,
            ) => Fault::DatabaseDisconnect,
            Self::Strike(_, Injection::Terminate) => Fault::Terminate,
            Self::DuplicatePublish { .. } => Fault::DuplicatePublish,
            Self::BrokerRestart { .. } => Fault::BrokerRestart,
        })
    }

    /// Whether fairness covers this step. Nothing may rely on a fault or an exit.
    pub fn is_progress(self) -> bool {
        self.fault().is_none() && !matches!(self, Self::Work(_, Step::Quit))
    }

    /// A sentence for this step, counting workers and messages from 1.
    pub fn describe(self, mode: Mode, before: &State, after: &State) -> String {
        let message_at = |copy: usize| before.log[copy].message + 1;
        let message_of = |worker: usize| {
            let attempt = before.workers[worker].attempt;
            attempt.map_or(0, |attempt| before.message_of(attempt))
        };
        match self {
            Self::Deliver { worker, copy } => {
                let copy = usize::from(copy);
                let duplicate = copy >= before.executions.len();
                let which = if duplicate { "a duplicate of " } else { "" };
                let (message, worker) = (message_at(copy), worker + 1);
                format!("The broker delivers {which}message {message} to worker {worker}.")
            }
            Self::Pulse => describe_pulse(after),
            Self::Work(worker, step) => {
                let what = describe_step(step, mode, message_of(worker), before, after);
                format!("Worker {} {what}.", worker + 1)
            }
            Self::Strike(worker, injection) => {
                describe_injection(injection, worker + 1, message_of(worker) + 1)
            }
            Self::DuplicatePublish { message } => {
                format!("The producer publishes message {} again.", message + 1)
            }
            Self::BrokerRestart { forgets } => match forgets.map(message_at) {
                None => "The broker restarts.".to_owned(),
                Some(message) => {
                    format!("The broker restarts and forgets the ack of message {message}.")
                }
            },
        }
    }
}

fn describe_pulse(after: &State) -> String {
    let fired: Vec<String> = (after.workers.iter().zip(1..))
        .filter(|(worker, _)| worker.phase == 0)
        .map(|(_, number): (_, usize)| number.to_string())
        .collect();
    match fired.as_slice() {
        [some @ .., last] if !some.is_empty() => {
            format!("Workers {} and {last} fire together.", some.join(", "))
        }
        _ => format!("Worker {} fires.", fired.concat()),
    }
}

fn describe_step(step: Step, mode: Mode, index: usize, before: &State, after: &State) -> String {
    let message = index + 1;
    let seen = before.is_executed(index);
    match step {
        Step::Check if seen => format!("checks, finds message {message} stored, and skips it"),
        Step::Check => format!("checks, and finds message {message} not stored yet"),
        Step::Call if !before.is_called(index) => format!("makes the call for message {message}"),
        Step::Call if before.calls == after.calls => {
            format!("repeats the call for message {message}, and the far side knows its key")
        }
        Step::Call => format!(
            "repeats the call for message {message}, and the far side has now carried it out {} times",
            after.calls[index]
        ),
        Step::SkipCall => format!("finds message {message} stored, and skips the call"),
        Step::Store if seen && mode == Mode::Idempotent => {
            format!("tries to store message {message}, and the guard refuses")
        }
        Step::Store if seen => format!(
            "stores message {message} again, which makes {} executions",
            after.executions[index]
        ),
        Step::Store => format!("stores message {message}"),
        Step::Ack => format!("acks message {message}"),
        Step::LostAck => format!("acks message {message}, but the ack does not count"),
        Step::Retry => format!("sees a database error and retries message {message}"),
        Step::GiveUp => format!("sees a database error and gives up on message {message}"),
        Step::Quit => format!("exits without finishing message {message}"),
    }
}

fn describe_injection(injection: Injection, worker: usize, message: usize) -> String {
    match injection {
        Injection::Disconnect => format!("Worker {worker} loses its link to the broker."),
        Injection::Crash => format!("Worker {worker} crashes, and a new process takes its place."),
        Injection::Overlap => {
            format!("The broker gives up on worker {worker}, which is still alive.")
        }
        Injection::DatabaseDisconnect => format!("Worker {worker} loses its link to the database."),
        Injection::CommitUnheard => {
            format!("Worker {worker} commits message {message}, but the database's reply is lost.")
        }
        Injection::CallUnheard => format!(
            "Worker {worker} makes the call for message {message}, but the reply is lost, so it \
             cannot tell that the call went through."
        ),
        Injection::Terminate => format!("Worker {worker} gets SIGTERM."),
    }
}
