//! The moves of the scenarios that play several messages, and of their references.

use collider_api::FaultKind;
use collider_history::{Order, Prelude, Scenario};

use super::Move::*;
use super::{Move, Occasion, Trap, Workload};

const A: usize = 0;
const B: usize = 1;

pub(super) fn scenario(scenario: &Scenario, trap: Option<Trap>, replicas: u32) -> Vec<Move> {
    let disorder = Disorder(scenario.fault);
    let apart = Workload::Pair { apart: true };
    let (workload, core) = match (scenario.fault, trap.clone()) {
        (_, Some(trap)) => {
            let occasion = Occasion::First;
            let catch = Catch { trap, occasion };
            (apart, vec![Send(A), catch, Begin, SuspendTurns, Race])
        }
        (FaultKind::Reorder, _) => (
            apart,
            vec![Send(B), AwaitAnswer(B), Rest, disorder, Send(A)],
        ),
        (FaultKind::Burst, _) => (crowd(replicas), burst(scenario, replicas as usize)),
        _ => (
            Workload::Pair { apart: false },
            [in_order(), vec![disorder, Send(A)]].concat(),
        ),
    };
    framed(workload, trap, [core, vec![Heal]].concat())
}

/// The moves of a story with no fault.
pub fn reference(order: Order) -> Vec<Move> {
    let (workload, core) = match order {
        Order::InOrder => (Workload::Pair { apart: false }, in_order()),
        Order::Reversed => (
            Workload::Pair { apart: true },
            vec![Send(B), AwaitAnswer(B), Rest, Send(A)],
        ),
        Order::Singly => (Workload::Strangers(1), vec![Send(A), AwaitSettled(A)]),
    };
    framed(workload, None, core)
}

fn framed(workload: Workload, trap: Option<Trap>, core: Vec<Move>) -> Vec<Move> {
    let opening = vec![AwaitReady, Compose(workload), Start(trap)];
    [opening, core, vec![Aftermath, Recover, Rest, Compare]].concat()
}

fn in_order() -> Vec<Move> {
    let each = [A, B].map(|place| [Send(place), AwaitSettled(place), Rest]);
    each.concat()
}

/// Enough for each replica to have two besides the first, when the broker deals them out in turn.
fn crowd_size(replicas: usize) -> usize {
    1 + 2 * replicas.max(2)
}

fn crowd(replicas: u32) -> Workload {
    Workload::Strangers(crowd_size(replicas as usize))
}

/// The copy comes after one round of the replicas. So one of them gets both A and the copy, and the
/// copy is not alone in the reply to a fetch that was waiting.
fn burst(scenario: &Scenario, replicas: usize) -> Vec<Move> {
    let is_settled = scenario.prelude == Prelude::Settle;
    let mut waiting: Vec<_> = (usize::from(is_settled)..crowd_size(replicas)).collect();
    waiting.insert(replicas, A);
    let mut moves = Vec::new();
    if is_settled {
        moves.extend([Send(A), AwaitSettled(A), Rest]);
    }
    moves.extend([SuspendTurns, Withhold(true)]);
    moves.extend(waiting.into_iter().map(Send));
    moves.extend([Disorder(FaultKind::Burst), Withhold(false)]);
    moves
}
