//! A model's whole state graph, for what stateright does not give: cycles, and shortest traces
//! (it keeps the last violation that it meets, not the first).

use stateright::Model;
use std::collections::HashMap;
use std::hash::Hash;

/// States are numbered breadth first, so a lower number never has a longer trace.
pub(crate) struct Graph<M: Model> {
    pub states: Vec<M::State>,
    /// The step that first reached each state, and where from.
    parents: Vec<Option<(usize, M::Action)>>,
    /// The steps that leave each state. One that changes nothing is no step.
    edges: Vec<Vec<(M::Action, usize)>>,
}

/// A step from one numbered state to another.
pub(crate) type Edge<A> = (usize, A, usize);

/// A fair run that never comes to rest in the goal.
pub(crate) struct Lasso<A> {
    /// A state outside the goal.
    pub state: usize,
    /// The way back to it; empty if the run stops there.
    pub cycle: Vec<Edge<A>>,
}

impl<M: Model> Graph<M>
where
    M::State: Clone + Eq + Hash,
    M::Action: Copy,
{
    pub fn explore(model: &M) -> Self {
        let mut states = model.init_states();
        let mut numbers: HashMap<M::State, usize> = states.iter().cloned().zip(0..).collect();
        let mut parents = vec![None; states.len()];
        let mut edges = Vec::new();
        let mut actions = Vec::new();
        while edges.len() < states.len() {
            let from = edges.len();
            let mut out = Vec::new();
            model.actions(&states[from], &mut actions);
            for action in actions.drain(..) {
                let Some(next) = model.next_state(&states[from], action) else {
                    continue;
                };
                let to = *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    parents.push(Some((from, action)));
                    states.len() - 1
                });
                if to != from {
                    out.push((action, to));
                }
            }
            edges.push(out);
        }
        Self {
            states,
            parents,
            edges,
        }
    }

    /// A shortest run from an initial state.
    pub fn trace(&self, mut to: usize) -> Vec<Edge<M::Action>> {
        let mut trace = Vec::new();
        while let Some((from, action)) = self.parents[to] {
            trace.push((from, action, to));
            to = from;
        }
        trace.reverse();
        trace
    }

    /// Refutes "eventually always `goal`" under weak fairness of the `is_progress` steps taken
    /// together, provided that the other steps form no cycle of their own.
    pub fn refute(
        &self,
        goal: impl Fn(&M::State) -> bool,
        is_progress: impl Fn(M::Action) -> bool,
    ) -> Option<Lasso<M::Action>> {
        let endless = self.can_run_forever();
        let mut outside = (0..self.states.len()).filter(|&state| !goal(&self.states[state]));
        outside.find_map(|state| {
            let cycle = if !self.edges[state].iter().any(|&(step, _)| is_progress(step)) {
                Vec::new()
            } else if endless[state] {
                self.cycle_through(state)?
            } else {
                return None;
            };
            Some(Lasso { state, cycle })
        })
    }

    /// Peels off states whose every step leads to a peeled state. The rest can reach a cycle.
    fn can_run_forever(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.states.len()];
        for (from, out) in self.edges.iter().enumerate() {
            for &(_, to) in out {
                sources[to].push(from);
            }
        }
        let mut open: Vec<usize> = self.edges.iter().map(Vec::len).collect();
        let mut peeled: Vec<usize> = (0..open.len()).filter(|&s| open[s] == 0).collect();
        while let Some(state) = peeled.pop() {
            for &source in &sources[state] {
                open[source] -= 1;
                if open[source] == 0 {
                    peeled.push(source);
                }
            }
        }
        open.into_iter().map(|steps| steps > 0).collect()
    }

    fn cycle_through(&self, start: usize) -> Option<Vec<Edge<M::Action>>> {
        let mut reached_by = HashMap::new();
        let mut queue = std::collections::VecDeque::from([start]);
        while !reached_by.contains_key(&start) {
            let from = queue.pop_front()?;
            for &(action, to) in &self.edges[from] {
                reached_by.entry(to).or_insert_with(|| {
                    queue.push_back(to);
                    (from, action, to)
                });
            }
        }
        let last = reached_by.get(&start).copied();
        let earlier =
            |&(from, ..): &Edge<_>| reached_by.get(&from).copied().filter(|_| from != start);
        let mut cycle: Vec<_> = std::iter::successors(last, earlier).collect();
        cycle.reverse();
        Some(cycle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A graph given by its edges. An action is the state that it leads to.
    struct Edges(&'static [(u8, u8)]);

    impl Model for Edges {
        type State = u8;
        type Action = u8;

        fn init_states(&self) -> Vec<u8> {
            vec![0]
        }

        fn actions(&self, state: &u8, actions: &mut Vec<u8>) {
            actions.extend(self.0.iter().filter(|e| e.0 == *state).map(|e| e.1));
        }

        fn next_state(&self, _: &u8, action: u8) -> Option<u8> {
            Some(action)
        }
    }

    /// The goal is 9 and above, and a step to 10 is a fault.
    fn refute(edges: &'static [(u8, u8)]) -> Option<(u8, Vec<u8>)> {
        let graph = Graph::explore(&Edges(edges));
        let lasso = graph.refute(|&state| state >= 9, |to| to != 10)?;
        let cycle = lasso.cycle.iter().map(|edge| edge.1).collect();
        Some((graph.states[lasso.state], cycle))
    }

    #[test]
    fn joins_stuttering_and_cycles_inside_the_goal_refute_nothing() {
        assert_eq!(refute(&[(0, 1), (0, 2), (1, 2), (2, 2), (2, 9)]), None);
        assert_eq!(refute(&[(0, 9), (9, 11), (11, 9)]), None);
    }

    #[test]
    fn a_cycle_refutes_even_if_it_has_an_exit_or_passes_the_goal() {
        let with_exit = refute(&[(0, 1), (1, 2), (2, 1), (2, 9)]);
        assert_eq!(with_exit, Some((1, vec![2, 1])));
        assert_eq!(refute(&[(0, 9), (9, 0)]), Some((0, vec![9, 0])));
    }

    #[test]
    fn a_dead_end_refutes_even_if_a_fault_would_lead_out() {
        assert_eq!(refute(&[(0, 1), (0, 9), (1, 10)]), Some((1, vec![])));
    }
}
