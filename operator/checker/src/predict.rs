//! Predicts one message's executions under one fault schedule.

use crate::graph::Graph;
use crate::schedule::Schedule;
use crate::{Broker, Fault, Mode};
use std::collections::BTreeSet;

/// How far an attempt's store had got, as the wire showed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StoreStage {
    /// Delivered, and some step before the storing commit. A check may or may not have run.
    Early,
    /// The storing commit is issued but held back, so any check has run.
    Held,
    /// Committed. The reply may be the thing withheld.
    Done,
    /// Any of these.
    Unknown,
}

/// How far an attempt's ack had got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AckStage {
    /// The broker has no ack.
    Pending,
    /// The broker has it.
    Done,
    /// Either.
    Unknown,
}

/// Where an attempt stood when a fault struck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The store.
    pub store: StoreStage,
    /// The ack.
    pub ack: AckStage,
}

impl Position {
    /// Anywhere, which includes before the delivery, after the end, and missing the message.
    pub const UNKNOWN: Self = Self {
        store: StoreStage::Unknown,
        ack: AckStage::Unknown,
    };
}

/// A fault schedule for one message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scenario {
    /// Whose delivery rules apply.
    pub broker: Broker,
    /// The workers' program.
    pub mode: Mode,
    /// The number of replicas; 0 counts as 1.
    pub workers: u8,
    /// The faults in order, each on a later attempt. The search is sized for up to ten.
    pub hits: Vec<(Fault, Position)>,
}

/// The message's execution counts over all final states of the model, restricted to `scenario`.
///
/// A hit at a position that the mode never reaches is searched at [`Position::UNKNOWN`] instead,
/// so the result is never empty.
pub fn predict(scenario: &Scenario) -> BTreeSet<u32> {
    search(Schedule::new(scenario))
}

fn search(mut schedule: Schedule) -> BTreeSet<u32> {
    loop {
        let runs = Graph::explore(&schedule).states;
        let played = runs.iter().map(|run| run.played).max().unwrap_or(0);
        match schedule.hits.get_mut(played) {
            Some((_, position)) if *position != Position::UNKNOWN => *position = Position::UNKNOWN,
            _ => {
                let ends = (runs.iter()).filter(|r| r.played == played && r.state.all_finished());
                return ends.map(|run| run.state.executions[0]).collect();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workers_that_a_search_leaves_out_would_add_no_count() {
        use {AckStage as A, StoreStage as S};
        let stages = [S::Early, S::Held, S::Done, S::Unknown];
        let positions = stages.map(|s| [A::Pending, A::Done, A::Unknown].map(|a| (s, a)));
        for (broker, mode) in Broker::ALL
            .into_iter()
            .flat_map(|b| Mode::ALL.map(|m| (b, m)))
        {
            for fault in Fault::ALL {
                for &(store, ack) in positions.as_flattened() {
                    let scenario = Scenario {
                        broker,
                        mode,
                        workers: 4,
                        hits: vec![(fault, Position { store, ack }); 2],
                    };
                    let with_all = search(Schedule::with_workers(&scenario, 4));
                    assert_eq!(predict(&scenario), with_all, "{scenario:?}");
                }
            }
        }
    }
}
