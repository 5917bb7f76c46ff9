//! Predicts one message's executions under one fault schedule.

use crate::graph::Graph;
use crate::scenario::{Position, Scenario};
use crate::schedule::Schedule;
use std::collections::BTreeSet;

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
    use crate::scenario::{AckStage, StoreStage};
    use crate::vocabulary::{Broker, Fault, Mode};

    #[test]
    fn the_workers_that_a_search_leaves_out_would_add_no_count() {
        use {AckStage as A, StoreStage as S};
        let stages = [S::Early, S::Held, S::Done, S::Unknown];
        let positions = stages.map(|s| [A::Pending, A::Done, A::Unknown].map(|a| (s, a)));
        for (broker, mode) in Broker::ALL
            .into_iter()
            .flat_map(|b| Mode::ALL.map(|m| (b, m)))
        {
            // Of the other faults, only `Revoke` can put a second worker to work beside the first.
            for fault in Fault::BASIC.into_iter().chain([Fault::Revoke]) {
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
