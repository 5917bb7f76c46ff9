//! The transition system: which steps are enabled, and what each one does.

use crate::action::{Action, Injection, Step};
use crate::call::CallOrder;
use crate::config::{Config, FaultBudget};
use crate::state::{Attempt, Entry, Lease, State, Store, Worker};
use crate::vocabulary::Mode;
use crate::{properties, pulse};
use stateright::{Model, Property};

/// A broker, a database and some workers, under a bounded number of faults.
#[derive(Clone, Debug)]
pub(crate) struct System {
    pub config: Config,
    pub budget: FaultBudget,
}

/// Each mode's program is where it starts, and the order of its store and its ack.
impl Mode {
    fn first_stage(self) -> Store {
        match self {
            Self::PulseCoupled => Store::Waiting,
            Self::CheckThenStore => Store::Unchecked,
            Self::Idempotent | Self::AtLeastOnce | Self::AsyncAck | Self::AtMostOnce => Store::Due,
        }
    }

    fn calls_database(self, attempt: Attempt) -> bool {
        matches!(attempt.store, Store::Unchecked | Store::Due)
            && (attempt.acked || self != Self::AtMostOnce)
    }

    fn is_at_commit(self, attempt: Attempt) -> bool {
        self.calls_database(attempt) && attempt.store == Store::Due && !attempt.db_down
    }

    pub(crate) fn may_commit(self, attempt: Attempt) -> bool {
        self.is_at_commit(attempt) && !attempt.owes_call
    }

    fn is_at_call(self, attempt: Attempt) -> bool {
        attempt.owes_call && (attempt.store == Store::Done || self.is_at_commit(attempt))
    }

    /// Whether the guard would refuse this attempt's commit.
    fn refuses(self, state: &State, attempt: Attempt) -> bool {
        self == Self::Idempotent && state.is_executed(state.message_of(attempt))
    }

    /// A call that comes before the commit is behind the same guard.
    fn may_call(self, state: &State, attempt: Attempt) -> bool {
        self.is_at_call(attempt) && (attempt.store == Store::Done || !self.refuses(state, attempt))
    }

    pub(crate) fn may_ack(self, attempt: Attempt) -> bool {
        !attempt.acked
            && (attempt.has_done_its_work() || matches!(self, Self::AsyncAck | Self::AtMostOnce))
    }
}

impl System {
    fn steps(&self, state: &State, worker: usize, attempt: Attempt) -> impl Iterator<Item = Step> {
        let Config { broker, mode, .. } = self.config;
        let live = attempt.lease == Lease::Live;
        let fails = mode.calls_database(attempt) && attempt.db_down;
        let counts = live || broker.takes_late_ack(state, worker, attempt);
        let checks = attempt.store == Store::Unchecked && !attempt.db_down;
        let calls = mode.may_call(state, attempt);
        enabled([
            (Step::Check, checks),
            (Step::Call, calls),
            (Step::SkipCall, mode.is_at_call(attempt) && !calls),
            (Step::Store, mode.may_commit(attempt)),
            (Step::Ack, mode.may_ack(attempt) && counts),
            (Step::LostAck, mode.may_ack(attempt) && !live),
            (Step::Retry, fails),
            (Step::GiveUp, fails),
            (Step::Quit, attempt.stopping || !live),
        ])
    }

    fn injections(&self, state: &State, attempt: Attempt) -> impl Iterator<Item = Injection> {
        let Config { mode, workers, .. } = self.config;
        let can_lapse = attempt.lease != Lease::Lapsed && workers > 1;
        enabled([
            (Injection::Crash, true),
            (Injection::Disconnect, attempt.lease == Lease::Live),
            (Injection::Overlap, can_lapse),
            (Injection::DatabaseDisconnect, true),
            (Injection::CommitUnheard, mode.may_commit(attempt)),
            (Injection::CallUnheard, mode.may_call(state, attempt)),
            (Injection::Terminate, true),
        ])
    }

    fn faults(&self, state: &State) -> Vec<Action> {
        let mut faults = Vec::new();
        for (index, worker) in state.workers.iter().enumerate() {
            if let Some(attempt) = worker.attempt {
                let injections = self.injections(state, attempt);
                faults.extend(injections.map(|injection| Action::Strike(index, injection)));
            }
        }
        faults
            .extend((0..self.config.messages).map(|message| Action::DuplicatePublish { message }));
        faults.push(Action::BrokerRestart { forgets: None });
        if self.config.broker.forgets_acks() {
            let settled = (0..state.log.len()).filter(|&copy| state.log[copy].settled);
            faults.extend((settled.map(Some)).map(|forgets| Action::BrokerRestart { forgets }));
        }
        faults.retain(|&action| {
            (self.budget.kinds.iter()).any(|kind| kind.strikes_as(action, &self.config, state))
        });
        faults
    }

    fn work(&self, state: &mut State, index: usize, step: Step) -> Option<()> {
        let mut attempt = state.workers[index].attempt?;
        match step {
            Step::Check if state.is_executed(state.message_of(attempt)) => {
                attempt.store = Store::Done;
                attempt.owes_call = false;
            }
            Step::Check => attempt.store = Store::Due,
            Step::Call => {
                self.config.call?.arrive(state, state.message_of(attempt));
                attempt.owes_call = false;
            }
            Step::SkipCall => attempt.owes_call = false,
            Step::Store => {
                attempt.owes_call = self.config.calls(CallOrder::AfterCommit)
                    && !self.config.mode.refuses(state, attempt);
                self.commit(state, attempt);
                attempt.store = Store::Done;
            }
            Step::Ack => {
                state.log[usize::from(attempt.copy)].settled = true;
                attempt.acked = true;
            }
            Step::LostAck => attempt.acked = true,
            Step::Retry => {
                attempt.store = self.config.mode.first_stage();
                attempt.db_down = false;
                attempt.owes_call = self.config.calls(CallOrder::BeforeCommit);
            }
            Step::GiveUp | Step::Quit => {}
        }
        let over = attempt.has_done_its_work() && attempt.acked;
        let worker = &mut state.workers[index];
        if step == Step::Quit || (over && attempt.stopping) {
            self.replace(worker);
        } else if step == Step::GiveUp || (over && attempt.lease != Lease::Live) {
            release(worker);
        } else {
            worker.attempt = (!over).then_some(attempt);
        }
        Some(())
    }

    fn strike(&self, state: &mut State, index: usize, injection: Injection) -> Option<()> {
        let mut attempt = state.workers[index].attempt?;
        match injection {
            Injection::Crash => {
                self.replace(&mut state.workers[index]);
                return Some(());
            }
            Injection::Disconnect => attempt.lease = Lease::Cut,
            Injection::Overlap => {
                attempt.lease = Lease::Lapsed;
                state.workers[index].owns = [false; 2];
            }
            Injection::DatabaseDisconnect => attempt.db_down = attempt.store != Store::Done,
            Injection::CommitUnheard => {
                self.commit(state, attempt);
                attempt.db_down = true;
            }
            Injection::CallUnheard => self.config.call?.arrive(state, state.message_of(attempt)),
            Injection::Terminate => attempt.stopping = true,
        }
        state.workers[index].attempt = Some(attempt);
        Some(())
    }

    fn commit(&self, state: &mut State, attempt: Attempt) {
        let message = state.message_of(attempt);
        if !self.config.mode.refuses(state, attempt) {
            state.executions[message] += 1;
        }
    }

    /// A new process takes the worker's place.
    fn replace(&self, worker: &mut Worker) {
        release(worker);
        if self.config.mode == Mode::PulseCoupled {
            worker.phase = pulse::NEWCOMER;
        }
    }
}

/// The worker lets go of its delivery and its partitions.
fn release(worker: &mut Worker) {
    worker.attempt = None;
    worker.owns = [false; 2];
}

fn enabled<T, const N: usize>(guarded: [(T, bool); N]) -> impl Iterator<Item = T> {
    (guarded.into_iter()).filter_map(|(choice, guard)| guard.then_some(choice))
}

fn fire(state: &mut State) {
    pulse::advance(&mut state.workers);
    let fired = state.workers.iter_mut().filter(|worker| worker.phase == 0);
    for attempt in fired.filter_map(|worker| worker.attempt.as_mut()) {
        if attempt.store == Store::Waiting {
            attempt.store = Store::Due;
        }
    }
}

fn restart_broker(state: &mut State, forgets: Option<usize>) {
    if let Some(copy) = forgets {
        state.log[copy].settled = false;
    }
    for attempt in state.workers.iter_mut().filter_map(|w| w.attempt.as_mut()) {
        attempt.lease = Lease::Lapsed;
    }
}

fn published(message: u8) -> Entry {
    Entry {
        message,
        settled: false,
    }
}

impl Model for System {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        let worker = |index| Worker {
            attempt: None,
            owns: [false; 2],
            phase: match self.config.mode {
                Mode::PulseCoupled => pulse::initial_phase(index),
                _ => 0,
            },
        };
        vec![State {
            log: (0..self.config.messages).map(published).collect(),
            workers: (0..self.config.workers).map(worker).collect(),
            executions: vec![0; self.config.messages.into()],
            calls: vec![0; self.config.call.map_or(0, |_| self.config.messages.into())],
            faults: 0,
        }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        for (worker, Worker { attempt, .. }) in state.workers.iter().enumerate() {
            if let Some(attempt) = *attempt {
                let steps = self.steps(state, worker, attempt);
                actions.extend(steps.map(|step| Action::Work(worker, step)));
            } else {
                let copies = (0..=u8::MAX).take(state.log.len());
                let offered =
                    copies.filter(|&c| self.config.broker.offers(state, worker, c.into()));
                actions.extend(offered.map(|copy| Action::Deliver { worker, copy }));
            }
        }
        if self.config.mode == Mode::PulseCoupled {
            actions.push(Action::Pulse);
        }
        if state.faults < self.budget.count {
            actions.extend(self.faults(state));
        }
    }

    fn next_state(&self, last: &State, action: Action) -> Option<State> {
        let mut state = last.clone();
        state.faults += usize::from(action.fault().is_some());
        match action {
            Action::Deliver { worker, copy } => {
                self.config.broker.assign(&mut state, worker, copy.into());
                state.workers[worker].attempt = Some(Attempt {
                    copy,
                    store: self.config.mode.first_stage(),
                    acked: false,
                    lease: Lease::Live,
                    stopping: false,
                    db_down: false,
                    owes_call: self.config.calls(CallOrder::BeforeCommit),
                });
            }
            Action::Pulse => fire(&mut state),
            Action::Work(worker, step) => self.work(&mut state, worker, step)?,
            Action::Strike(worker, injection) => self.strike(&mut state, worker, injection)?,
            Action::DuplicatePublish { message } => state.log.push(published(message)),
            Action::BrokerRestart { forgets } => restart_broker(&mut state, forgets),
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        properties::for_stateright(&self.config)
    }
}
