//! One state of the broker, the database and the workers.

/// How far an attempt is on its way to the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Store {
    /// It waits for its worker's next pulse.
    Waiting,
    /// It has yet to look for an earlier result.
    Unchecked,
    /// Its commit comes next.
    Due,
    /// It has committed, or found that it need not.
    Done,
}

/// What the broker thinks of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lease {
    /// The delivery is this worker's, and its ack will count.
    Live,
    /// The link is down, and the broker gives the delivery up once the attempt ends.
    Cut,
    /// The broker has given the delivery up, so another worker can get it.
    Lapsed,
}

/// One worker's handling of one delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Attempt {
    /// An index into [`State::log`].
    pub copy: u8,
    pub store: Store,
    /// The worker has sent its ack, whatever became of it.
    pub acked: bool,
    pub lease: Lease,
    /// The worker has had SIGTERM.
    pub stopping: bool,
    /// The worker's next database call fails.
    pub db_down: bool,
    /// It has yet to make its outside call, or to hear that the call went through.
    pub owes_call: bool,
}

impl Attempt {
    /// Nothing is left to do but the ack.
    pub fn has_done_its_work(self) -> bool {
        self.store == Store::Done && !self.owes_call
    }
}

/// One consumer process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Worker {
    pub attempt: Option<Attempt>,
    /// Whether it owns each Kafka partition; never on other brokers.
    pub owns: [bool; 2],
    /// Its oscillator; always 0 outside `PulseCoupled`.
    pub phase: u8,
}

/// One published copy of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    /// An index into [`State::executions`].
    pub message: u8,
    /// The broker has an ack for it.
    pub settled: bool,
}

/// Corresponds one to one with a state of `tla/Collider.tla`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub log: Vec<Entry>,
    pub workers: Vec<Worker>,
    /// How often each message's effect is in the database.
    pub executions: Vec<u32>,
    /// How often the far side has carried out each message's call. Empty in a model with no call.
    pub calls: Vec<u32>,
    /// How many faults have struck.
    pub faults: usize,
}

impl State {
    pub fn attempts(&self) -> impl Iterator<Item = Attempt> {
        self.workers.iter().filter_map(|worker| worker.attempt)
    }

    pub fn message_of(&self, attempt: Attempt) -> usize {
        usize::from(self.log[usize::from(attempt.copy)].message)
    }

    pub fn is_executed(&self, message: usize) -> bool {
        self.executions[message] > 0
    }

    pub fn is_called(&self, message: usize) -> bool {
        self.calls[message] > 0
    }

    /// The broker could deliver this copy: it has no ack and waits for none.
    pub fn is_available(&self, copy: usize) -> bool {
        let leased = |a: Attempt| usize::from(a.copy) == copy && a.lease != Lease::Lapsed;
        !self.log[copy].settled && !self.attempts().any(leased)
    }

    /// Nothing more will happen to this message, unless a fault strikes.
    pub fn is_finished(&self, message: usize) -> bool {
        let open = |entry: &Entry| usize::from(entry.message) == message && !entry.settled;
        !self.log.iter().any(open) && self.attempts().all(|a| self.message_of(a) != message)
    }

    pub fn all_finished(&self) -> bool {
        (0..self.executions.len()).all(|message| self.is_finished(message))
    }
}
