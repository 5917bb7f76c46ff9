//! The moves of the scenarios that play several messages, and of their references.

use collider_api::FaultKind;
use collider_history::{Chapter, Member, Order, Scenario, Workload};

use super::Move::*;
use super::{Move, Occasion, Set};
use crate::relay::{Trap, Withheld};

const A: usize = 0;
const B: usize = 1;

/// Those of a pair or a burst.
pub(super) fn scenario(scenario: &Scenario, trap: Option<Trap>, replicas: usize) -> Vec<Move> {
    let disorder = Disorder(scenario.kind());
    let (set, core) = match (scenario.workload, trap.clone()) {
        (Workload::Burst { settled }, _) => (
            Set::strangers(crowd_size(replicas)),
            burst(settled, replicas),
        ),
        (_, Some(trap)) => {
            let occasion = Occasion::First;
            let catch = Catch { trap, occasion };
            (
                Set::pair(true),
                vec![Send(A), catch, Begin, SuspendTurns, Race],
            )
        }
        _ if scenario.kind() == FaultKind::Reorder => (
            Set::pair(true),
            vec![Send(B), AwaitAnswer(B), Rest, disorder, Send(A)],
        ),
        _ => (
            Set::pair(false),
            [in_order(2), vec![disorder, Send(A)]].concat(),
        ),
    };
    framed(set, trap, [core, vec![Heal]].concat())
}

/// Has all messages of a batch waiting before any is delivered. Each replica's poll that is under way
/// takes one alone, which leaves three.
pub(super) fn batch(
    (member, ordered): (Member, bool),
    trap: Option<Trap>,
    replicas: usize,
    chapter: Chapter,
) -> Vec<Move> {
    let count = if ordered {
        chapter.series()
    } else {
        replicas + 3
    };
    let set = match ordered {
        true => Set::Story {
            count,
            apart: false,
        },
        false => Set::Strangers { count, apart: true },
    };
    let turns = match member {
        Member::First => 0,
        Member::Middle => count - 2,
        Member::Last => count - 1,
    };
    let mut moves = vec![
        AwaitReady,
        Compose(set),
        Start(trap),
        SkipTurns(turns as u32),
    ];
    moves.extend([SuspendTurns, Withhold(Withheld::All)]);
    moves.extend((0..count).map(Send).chain([Withhold(Withheld::Nothing)]));
    moves
}

/// The good message is the subject, and comes down the same lane.
pub(super) fn poisoned() -> Vec<Move> {
    let opening = [AwaitReady, Compose(Set::strangers(2)), Start(None)];
    let core = [
        SendUnreadable(B),
        Disorder(FaultKind::Poison),
        Send(A),
        Heal,
    ];
    [&opening[..], &core, &[Aftermath, Recover, Count]].concat()
}

/// The moves of a story with no fault.
pub fn reference(order: Order, chapter: Chapter) -> Vec<Move> {
    let (set, core) = match order {
        Order::InOrder => (Set::pair(false), in_order(2)),
        Order::Reversed => (
            Set::pair(true),
            vec![Send(B), AwaitAnswer(B), Rest, Send(A)],
        ),
        Order::Singly => (Set::strangers(1), vec![Send(A), AwaitSettled(A)]),
        Order::Series => {
            let count = chapter.series();
            (
                Set::Story {
                    count,
                    apart: false,
                },
                in_order(count),
            )
        }
    };
    framed(set, None, core)
}

fn framed(set: Set, trap: Option<Trap>, core: Vec<Move>) -> Vec<Move> {
    let opening = vec![AwaitReady, Compose(set), Start(trap)];
    [opening, core, vec![Aftermath, Recover, Rest, Compare]].concat()
}

fn in_order(count: usize) -> Vec<Move> {
    let each = (0..count).flat_map(|place| [Send(place), AwaitSettled(place), Rest]);
    each.collect()
}

/// Enough for each replica to have two besides the first, when the broker deals them out in turn.
fn crowd_size(replicas: usize) -> usize {
    1 + 2 * replicas.max(2)
}

/// The copy comes after one round of the replicas. So one of them gets both A and the copy, and the
/// copy is not alone in the reply to a fetch that was waiting.
fn burst(is_settled: bool, replicas: usize) -> Vec<Move> {
    let mut waiting: Vec<_> = (usize::from(is_settled)..crowd_size(replicas)).collect();
    waiting.insert(replicas, A);
    let mut moves = Vec::new();
    if is_settled {
        moves.extend([Send(A), AwaitSettled(A), Rest]);
    }
    moves.extend([SuspendTurns, Withhold(Withheld::All)]);
    moves.extend(waiting.into_iter().map(Send));
    moves.extend([Disorder(FaultKind::Burst), Withhold(Withheld::Nothing)]);
    moves
}
