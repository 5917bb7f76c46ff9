//! The model as the runner plays it. A schedule only takes steps away from the system: every run
//! here is, up to the names of workers and copies, a run there.

use crate::action::{Action, Injection, Step};
use crate::config::{Config, FaultBudget};
use crate::scenario::{AckStage, Position, Scenario, StoreStage};
use crate::state::{Attempt, Lease, State, Store};
use crate::system::System;
use crate::vocabulary::{Fault, Mode};
use stateright::Model;

pub(crate) struct Schedule {
    system: System,
    pub hits: Vec<(Fault, Position)>,
}

/// What the relay does to one attempt, from the hit until that attempt ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Grip {
    /// It drops the ack, even on a broker that would take it late.
    drops_ack: bool,
    /// It has the commit, and passes it on even if the worker exits.
    has_commit: bool,
    /// It holds the attempt until the other workers are through with the message.
    holds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub state: State,
    /// How many hits are behind it.
    pub played: usize,
    /// One for each worker.
    grips: Vec<Grip>,
    /// The last step completed an undisturbed attempt, which now stands at Done/Done.
    just_completed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    Step(Action),
    /// The next hit, and the worker whose attempt stood at its position.
    Hit(Action, Option<usize>),
    /// The next hit changes nothing for the message: it is harmless, or finds a worker without it.
    Miss,
}

/// More workers than this add states, but no further count.
fn useful_workers(scenario: &Scenario) -> u8 {
    let has = |fault| scenario.hits.iter().any(|hit| hit.0 == fault);
    match scenario.mode {
        // A restart brings back every copy that is in hand, and there each worker counts.
        _ if has(Fault::DuplicatePublish) && has(Fault::BrokerRestart) => u8::MAX,
        // Each hit adds at most one attempt, and all of them can pass the check together.
        Mode::CheckThenStore => u8::try_from(scenario.hits.len() + 1).unwrap_or(u8::MAX),
        // The total does not depend on how commits interleave. One worker is held, one goes on.
        _ => 2,
    }
}

impl Schedule {
    pub fn new(scenario: &Scenario) -> Self {
        let workers = scenario.workers.clamp(1, useful_workers(scenario));
        Self::with_workers(scenario, workers)
    }

    pub fn with_workers(scenario: &Scenario, workers: u8) -> Self {
        let hits = scenario.hits.iter().map(|&(fault, position)| match fault {
            // A lone worker takes its own redelivery, after its first attempt.
            Fault::Overlap if workers == 1 => (Fault::Disconnect, position),
            _ => (fault, position),
        });
        Self {
            system: System {
                config: Config::new(scenario.broker, scenario.mode, 1, workers),
                budget: FaultBudget::new(scenario.hits.len(), Fault::ALL.to_vec()),
            },
            hits: hits.collect(),
        }
    }

    /// Whether `attempt` is at `position`, where an `unheard` commit counts as made. An attempt that
    /// is already struck is at none.
    fn stands_at(&self, attempt: Attempt, unheard: bool, position: Position) -> bool {
        let stored = attempt.store == Store::Done || unheard;
        let store = match position.store {
            StoreStage::Early => !stored,
            StoreStage::Held => !stored && self.system.config.mode.may_commit(attempt),
            StoreStage::Done => stored,
            StoreStage::Unknown => true,
        };
        let ack = match position.ack {
            AckStage::Pending => !attempt.acked,
            AckStage::Done => attempt.acked,
            AckStage::Unknown => true,
        };
        store && ack && attempt.lease == Lease::Live && !attempt.stopping && !attempt.db_down
    }

    /// The ways to play the next hit with one of the system's `enabled` steps.
    fn hits(&self, run: &Run, enabled: &[Action], moves: &mut Vec<Move>) {
        let Some(&(fault, position)) = self.hits.get(run.played) else {
            return;
        };
        let at_the_end = matches!(position.store, StoreStage::Done | StoreStage::Unknown)
            && position.ack != AckStage::Pending;
        let anywhere = position == Position::UNKNOWN;
        let completed = at_the_end && run.just_completed;
        let on_a_worker = !matches!(fault, Fault::DuplicatePublish | Fault::BrokerRestart);
        let harmless = fault.may_change_nothing()
            && (run.state.attempts()).any(|a| self.stands_at(a, false, position));
        if anywhere || (completed && on_a_worker) || harmless {
            moves.push(Move::Miss);
        }
        // A commit that is never answered may yet be made, which the position cannot show.
        let in_doubt = fault == Fault::Hang && position.store == StoreStage::Held;
        let strikes =
            |action: &&Action| fault.strikes_as(**action, &self.system.config, &run.state);
        for &action in enabled.iter().filter(strikes) {
            let unheard =
                matches!(action, Action::Strike(_, Injection::CommitUnheard)) && !in_doubt;
            if anywhere || (completed && !on_a_worker) {
                moves.push(Move::Hit(action, None));
            }
            for (index, worker) in run.state.workers.iter().enumerate() {
                let elsewhere = matches!(action, Action::Strike(other, _) if other != index);
                let there = (worker.attempt).is_some_and(|a| self.stands_at(a, unheard, position));
                if there && !elsewhere && !anywhere {
                    moves.push(Move::Hit(action, Some(index)));
                }
            }
        }
    }
}

impl Run {
    fn allows(&self, action: Action) -> bool {
        let Action::Work(worker, step) = action else {
            return action.fault().is_none();
        };
        let grip = self.grips[worker];
        let others_through =
            self.state.attempts().count() == 1 && self.state.log.iter().all(|copy| copy.settled);
        match step {
            _ if grip.holds && !others_through => false,
            Step::Ack => !grip.drops_ack,
            Step::Quit => !grip.has_commit,
            _ => true,
        }
    }

    fn grip(&mut self, worker: usize, fault: Fault, position: Position) {
        let cuts_link = matches!(fault, Fault::Disconnect | Fault::Overlap);
        self.grips[worker] = Grip {
            drops_ack: cuts_link,
            has_commit: position.store == StoreStage::Held
                && (cuts_link || fault == Fault::BrokerRestart),
            holds: fault == Fault::Overlap,
        };
    }

    /// Orders the copies as finished, in hand (by stage), waiting. That merges runs which differ
    /// only in which copy is which, and is valid while no copy is ever delivered twice.
    fn renumber_copies(&mut self) {
        let State { log, workers, .. } = &mut self.state;
        let mut in_hand: Vec<_> = workers.iter_mut().flat_map(|w| &mut w.attempt).collect();
        in_hand.sort_by_key(|attempt| (!attempt.acked, attempt.store));
        let settled = log.iter().filter(|copy| copy.settled).count();
        let finished = settled - in_hand.iter().filter(|attempt| attempt.acked).count();
        log.sort_by_key(|copy| !copy.settled);
        for (attempt, copy) in in_hand.into_iter().zip((0..=u8::MAX).skip(finished)) {
            attempt.copy = copy;
        }
    }

    /// Lets go of what is over, and sorts the workers, whose names do not bear on a count.
    fn normalize(&mut self) {
        for (worker, grip) in self.state.workers.iter().zip(&mut self.grips) {
            match worker.attempt {
                Some(attempt) => grip.has_commit &= attempt.store != Store::Done,
                None => *grip = Grip::default(),
            }
        }
        let workers = self.state.workers.iter().copied();
        let mut pairs: Vec<_> = workers.zip(self.grips.iter().copied()).collect();
        pairs.sort_unstable();
        (self.state.workers, self.grips) = pairs.into_iter().unzip();
    }
}

impl Model for Schedule {
    type State = Run;
    type Action = Move;

    fn init_states(&self) -> Vec<Run> {
        let start = |state: State| Run {
            grips: vec![Grip::default(); state.workers.len()],
            state,
            played: 0,
            just_completed: false,
        };
        self.system.init_states().into_iter().map(start).collect()
    }

    fn actions(&self, run: &Run, moves: &mut Vec<Move>) {
        let mut enabled = Vec::new();
        self.system.actions(&run.state, &mut enabled);
        let allowed = enabled.iter().copied().filter(|&step| run.allows(step));
        moves.extend(allowed.map(Move::Step));
        self.hits(run, &enabled, moves);
    }

    fn next_state(&self, last: &Run, next: Move) -> Option<Run> {
        let state = match next {
            Move::Step(step) | Move::Hit(step, _) => self.system.next_state(&last.state, step)?,
            Move::Miss => last.state.clone(),
        };
        let mut run = Run {
            state,
            played: last.played,
            grips: last.grips.clone(),
            just_completed: false,
        };
        match next {
            Move::Step(Action::Work(worker, Step::Store | Step::Ack)) => {
                run.just_completed = run.state.workers[worker].attempt.is_none()
                    && last.state.workers[worker].attempt?.lease == Lease::Live;
            }
            Move::Step(_) => {}
            Move::Hit(..) | Move::Miss => {
                // The runner holds one attempt at a time.
                run.grips.iter_mut().for_each(|grip| grip.holds = false);
                if let Move::Hit(_, Some(worker)) = next {
                    let (fault, position) = self.hits[run.played];
                    run.grip(worker, fault, position);
                }
                run.played += 1;
                // Hits are counted by `played`; a second count would only split equal states.
                run.state.faults = 0;
            }
        }
        if (self.hits.iter()).all(|hit| hit.0 == Fault::DuplicatePublish) {
            run.renumber_copies();
        }
        run.normalize();
        Some(run)
    }
}
