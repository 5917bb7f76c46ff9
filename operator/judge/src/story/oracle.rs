//! How a story ends with no fault, and how a scenario's end differs from that.
//!
//! Each story is rehearsed twice, by different processes. What the two disagree on is an id, a
//! clock or a sequence value, and is not compared.

use std::collections::BTreeSet;

use collider_api::{FaultKind, Guarantee};

use super::state::{Aspect, Fact, Lens, State};
use super::telling::Telling;
use crate::counts::executions;
use crate::evidence::Evidence;
use crate::history::{Entry, Event, History, Rehearsal};
use crate::proof::events;

/// The rehearsal that shows how a scenario of this kind must end.
pub fn rehearsal_for(kind: FaultKind) -> Option<Rehearsal> {
    kind.is_story().then_some(match kind {
        FaultKind::Burst => Rehearsal::Singly,
        _ => Rehearsal::InOrder,
    })
}

/// Those in this order, each with all entries since its start, and whether it was settled.
pub(super) fn rehearsals(
    history: &History,
    wanted: Rehearsal,
) -> impl Iterator<Item = (&[Entry], bool)> {
    let all = history.entries.iter().enumerate();
    let starts =
        all.filter(move |(_, entry)| entry.event == Event::RehearsalStarted { order: wanted });
    starts.filter_map(|(start, _)| {
        let rest = &history.entries[start..];
        events(rest).find_map(|event| match event {
            Event::RehearsalEnded { settled } => Some((rest, *settled)),
            _ => None,
        })
    })
}

pub(super) struct Oracle<'a> {
    kind: FaultKind,
    lens: Lens<'a>,
    /// The two rehearsals.
    pub usual: [State; 2],
    /// What the first message alone does.
    pub opening: State,
    /// For a race, the story in the other order, if the consumer can finish that.
    reversed: Option<State>,
    /// The numbers that only repeat an offset or an id.
    echoes: BTreeSet<Aspect>,
}

pub(super) struct Difference {
    pub aspect: Aspect,
    pub expected: Fact,
    pub seen: Fact,
    /// Whether it counts against the consumer, and is not only a warning.
    pub decides: bool,
}

impl Difference {
    /// How much there is of what is due, if that is a number.
    pub fn share(&self) -> Option<f64> {
        let expected = self.expected.amount.filter(|amount| *amount != 0.0)?;
        Some(executions(self.seen.amount.unwrap_or(0.0), expected))
    }
}

impl<'a> Oracle<'a> {
    pub fn of(evidence: &Evidence<'a>) -> Option<Self> {
        let (history, kind) = (evidence.history, evidence.scenario.fault);
        let settled =
            |order| rehearsals(history, order).filter_map(|(rest, is)| is.then_some(rest));
        let mut both = settled(rehearsal_for(kind)?);
        let both = [both.next()?, both.next()?];
        let tellings = both.map(Telling::of);
        let [one, other] = tellings.each_ref().map(|telling| {
            let handed_on = telling.lives.iter().filter(|life| life.is_handed_on);
            handed_on.map(|life| life.table).collect::<BTreeSet<_>>()
        });
        let lens = Lens {
            setup: &history.setup,
            kept: &one & &other,
            is_crowd: kind == FaultKind::Burst,
        };
        let mut publishes = events(both[1])
            .enumerate()
            .filter(|(_, e)| matches!(e, Event::Published { .. }));
        let opening = Telling::of(&both[1][..publishes.nth(1)?.0]);
        let reversed = settled(Rehearsal::Reversed)
            .next()
            .filter(|_| kind == FaultKind::Race);
        let usual = tellings.each_ref().map(|telling| lens.read(telling));
        Some(Self {
            kind,
            opening: lens.read(&opening),
            reversed: reversed.map(|rest| lens.read(&Telling::of(rest))),
            echoes: &echoes(&tellings[0], &usual[0], &usual[1])
                & &echoes(&tellings[1], &usual[1], &usual[0]),
            usual,
            lens,
        })
    }

    /// The state that a scenario has left by now.
    pub fn read(&self, evidence: &Evidence) -> State {
        let history = evidence.history;
        self.lens.read(&Telling::of(
            &history.entries[history.index_of(evidence.entries)..],
        ))
    }

    /// From the order that it is nearest to.
    pub fn differences(&self, seen: &State) -> Vec<Difference> {
        let each = [&self.usual[1]].into_iter().chain(&self.reversed);
        let weight = |all: &Vec<Difference>| {
            all.iter().any(|one| one.decides) as usize * 2 + usize::from(!all.is_empty())
        };
        (each
            .map(|expected| self.against(expected, seen))
            .min_by_key(weight))
        .unwrap_or_default()
    }

    /// Whether both rehearsals agree on the amount, and on the values.
    pub fn steadiness(&self, aspect: &Aspect) -> (bool, bool) {
        match self.usual.each_ref().map(|state| state.get(aspect)) {
            [Some(one), Some(other)] => (
                one.amount.is_some() && is_same(one, other) && !self.echoes.contains(aspect),
                // In a burst, any message may be the last to write to a row that they share.
                one.values.len() > usize::from(self.lens.is_crowd) && one.values == other.values,
            ),
            [None, None] => (
                matches!(aspect, Aspect::Rows { .. } | Aspect::Sent(_)),
                false,
            ),
            _ => (false, false),
        }
    }

    fn against(&self, expected: &State, seen: &State) -> Vec<Difference> {
        let aspects: BTreeSet<_> = expected.keys().chain(seen.keys()).collect();
        let each = aspects.into_iter().filter_map(|aspect| {
            let [expected, seen] =
                [expected, seen].map(|state| state.get(aspect).cloned().unwrap_or_default());
            let (by_amount, by_values) = self.steadiness(aspect);
            let agrees = (by_amount && is_same(&expected, &seen))
                || (by_values && expected.values == seen.values);
            let mut difference = Difference {
                aspect: aspect.clone(),
                expected,
                seen,
                decides: false,
            };
            if !by_amount {
                (difference.expected.amount, difference.seen.amount) = (None, None);
            }
            let differs = (by_amount || by_values) && !agrees && !self.is_guaranteed(&difference);
            differs.then(|| Difference {
                decides: self.decides(&difference),
                ..difference
            })
        });
        each.collect()
    }

    fn is_guaranteed(&self, difference: &Difference) -> bool {
        matches!(
            (self.guarantee(&difference.aspect), difference.share()),
            (Some(Guarantee::AtLeastOnce), Some(1.0..))
                | (Some(Guarantee::AtMostOnce), Some(0.0..1.0))
        )
    }

    pub fn guarantee(&self, aspect: &Aspect) -> Option<Guarantee> {
        match aspect {
            Aspect::Declared { index, .. } => self.lens.setup.effects.get(*index)?.guarantee,
            _ => None,
        }
    }

    fn decides(&self, difference: &Difference) -> bool {
        let (setup, share) = (self.lens.setup, difference.share());
        let is_short = share.is_some_and(|share| share < 1.0);
        // What happens once for each batch happens once for each message in a rehearsal.
        let may_count_batches = self.kind == FaultKind::Burst && is_short;
        match &difference.aspect {
            Aspect::Declared { .. } => true,
            _ if !setup.effects.is_empty() => false,
            Aspect::Rows { place: None, .. } if may_count_batches => false,
            // A row that should be gone is an outbox's, unless it was another message's to delete.
            Aspect::Rows { table, .. } => {
                share.is_some() || self.lens.kept.contains(table.as_str())
            }
            Aspect::Kept { .. } if self.kind == FaultKind::Burst => {
                let each = self
                    .opening
                    .get(&difference.aspect)
                    .and_then(|fact| fact.amount);
                !(may_count_batches && each == Some(1.0))
            }
            // Which message's id a row holds may only say which was seen last.
            Aspect::Kept { .. } => ![&difference.expected, &difference.seen]
                .into_iter()
                .all(Fact::holds_ids),
            Aspect::Noted { .. } => self.follows_order(&difference.aspect),
            // Only a key can make up for an attempt that was overlapped, or had to be retried.
            Aspect::Sent(channel) => {
                !setup.is_opaque(channel)
                    && (is_short || (share.is_some() && self.kind == FaultKind::Replay))
            }
        }
    }

    /// Whether the messages swap their values when they swap places, as with a running balance.
    fn follows_order(&self, aspect: &Aspect) -> bool {
        let values = |state: &State| {
            state
                .get(aspect)
                .map(|fact| fact.values.clone())
                .unwrap_or_default()
        };
        let bare = |all: &[(Option<usize>, String)]| {
            BTreeSet::from_iter(all.iter().map(|one| one.1.clone()))
        };
        self.reversed.as_ref().is_some_and(|reversed| {
            let [one, other] = [&self.usual[1], reversed].map(values);
            one != other && bare(&one) == bare(&other)
        })
    }
}

fn is_same(one: &Fact, other: &Fact) -> bool {
    let [one, other] = [one, other].map(|fact| fact.amount.unwrap_or(0.0));
    one == other || executions(one, other) == 1.0
}

/// The columns that end as an offset of the story, or as an id of one of its rows.
fn echoes(telling: &Telling, state: &State, other: &State) -> BTreeSet<Aspect> {
    let offsets = telling
        .positions
        .iter()
        .flat_map(|at| [*at, at + 1])
        .map(|at| at.to_string());
    let unsteady = state.iter().filter(|(aspect, fact)| {
        matches!(aspect, Aspect::Noted { .. }) && other.get(aspect) != Some(fact)
    });
    let ids = unsteady.flat_map(|(_, fact)| fact.values.iter().map(|one| one.1.clone()));
    let known: BTreeSet<_> = offsets.chain(ids).collect();
    let echoing = state.iter().filter(|(aspect, fact)| {
        other
            .get(aspect)
            .is_some_and(|twin| twin.values != fact.values)
            && fact.values.iter().all(|one| known.contains(&one.1))
    });
    echoing.map(|(aspect, _)| aspect.clone()).collect()
}
