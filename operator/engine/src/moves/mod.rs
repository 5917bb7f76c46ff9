//! A scenario as data: the moves that play it. Nothing here does I/O, or names a broker.

mod stories;

use std::time::Duration;

use collider_api::{Fault, FaultKind, Reason, Toxic};
use collider_history::{Finding, Prelude, Scenario, Side, Trigger};
use collider_judge::plain_fault;

use crate::link::Link;
use crate::waits::OUTAGE;
pub use stories::reference;

/// One end of a learned step.
pub type Trap = (String, Side);

/// One thing that the interpreter does. The subject is the scenario's first message, and the
/// victim is the process that was caught last.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Waits until every replica is ready for a message.
    AwaitReady,
    /// Gives every replica these toxics.
    AddToxics(Vec<Toxic>),
    /// Makes the messages, and prepares for them.
    Compose(Workload),
    /// Opens the history's part, and sets a trap for the subject's first attempt.
    Start(Option<Trap>),
    /// Publishes the scenario's message at this place, or a copy of it.
    Send(usize),
    /// Removes the toxics early if they keep the subject from its trap.
    OutwaitToxics,
    /// Waits for the trap to spring. If it does not, play goes on at [`Move::Aftermath`], and that
    /// leaves the scenario undecided unless it is only a repeat.
    Catch { trap: Trap, occasion: Occasion },
    /// The same, stopping whichever process has the subject after this long.
    CatchAfter { time: Duration, occasion: Occasion },
    /// Lets a consumer's subscriptions have their deliveries as they come.
    SuspendTurns,
    /// Gives the subject's ack time to overtake what is held.
    Linger,

    /// A fault begins. Where a join disturbs the others, no replica starts until [`Move::Heal`].
    Begin,
    /// Cuts the victim off from the broker, unknown to it. `withhold` keeps redeliveries back.
    Isolate { fault: FaultKind, withhold: bool },
    /// Kills the victim, and keeps redeliveries back.
    Crash,
    /// Sends the victim SIGTERM, lets it go on, and ends it once it has exited or done its work.
    Terminate,
    /// Resets the victim's database connection, and follows its next attempt with this trap.
    /// With `bar` it gets no new connection until the link is opened.
    CutDatabase { bar: bool, trap: Option<Trap> },
    /// The same for every replica, whose links stay closed. No replica starts meanwhile.
    LoseDatabase,
    /// Undoes that.
    RegainDatabase,
    /// Publishes the subject this many more times.
    Duplicate(u32),
    /// Restarts the broker, and waits until it answers.
    RestartBroker,
    /// Makes the victim's link refuse connections.
    Close(Link),
    /// Undoes [`Move::Close`].
    Open(Link),
    /// Has the broker take back what the victim has not answered.
    GiveUp,
    /// Waits until another replica has done with the redelivery, or can get no further.
    AwaitRival,
    /// Lets the victim's attempt run to its end.
    FinishAttempt,
    /// Lets redeliveries go, and follows the next attempt with this trap.
    Rearm(Option<Trap>),
    /// Waits until the fault has lasted this long.
    Outlast(Duration),
    /// Ends the victim's isolation, once that cannot disturb a redelivery.
    Rejoin,
    /// The fault is over, and vacant replicas are filled.
    Heal,

    /// No fault follows.
    Aftermath,
    /// Removes the toxics, once the messages are settled or the toxics' time is up.
    RemoveToxics,
    /// Waits until the messages are settled and every replica is ready.
    Recover,
    /// Counts the messages' effects.
    Count,
    /// Waits until the message at this place is settled, with no fault in its way.
    AwaitSettled(usize),
    /// The same of one that is out of turn, which may also come back, or wait for its turn.
    AwaitAnswer(usize),
    /// Gives the work that follows an ack its time.
    Rest,
    /// Keeps deliveries back, or lets them go.
    Withhold(bool),
    /// Records a fault that lies in the order of the messages.
    Disorder(FaultKind),
    /// Publishes the second message, and lets the victim go on once that is done or blocked.
    Race,
    /// Waits for the state that is due, and counts all messages' effects.
    Compare,
}

/// The messages of a scenario.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// This many, each in a story of its own.
    Strangers(usize),
    /// A message and its sequel, in different lanes if they can be and are to be `apart`.
    Pair { apart: bool },
}

/// Which attempt a trap is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    First,
    /// A later one, for the same fault at the same point.
    Again,
    /// Whatever follows a fault, for another.
    Recovery,
}

/// The moves of a scenario that comes from `fault`, or why it cannot be played.
pub fn moves(scenario: &Scenario, fault: &Fault, replicas: u32) -> Result<Vec<Move>, Finding> {
    let (trap, time) = match &scenario.trigger {
        Trigger::Step { step, side } => (Some((step.clone(), *side)), Duration::ZERO),
        Trigger::Clock { after_ms } => (None, Duration::from_millis(*after_ms)),
        Trigger::Start => (None, Duration::ZERO),
        Trigger::Missing(why) if scenario.fault.is_story() => {
            return Err(Finding::new(Reason::PointNotFound, why));
        }
        Trigger::Missing(why) => {
            let text = format!("{why}; choose another point, or leave `at` out for every step");
            return Err(Finding::new(Reason::PointNotFound, text));
        }
    };
    if scenario.fault.is_story() {
        return Ok(stories::scenario(scenario, trap, replicas));
    }
    // Enough for one to reach the held replica when the broker deals them out in turn.
    let others = match scenario.prelude {
        Prelude::Crowd => replicas as usize,
        _ => 0,
    };
    let has_toxics = !fault.toxics.is_empty();
    let mut moves = vec![
        Move::AwaitReady,
        Move::Compose(Workload::Strangers(1 + others)),
    ];
    moves.extend(has_toxics.then(|| Move::AddToxics(fault.toxics.clone())));
    moves.extend([Move::Start(trap.clone()), Move::Send(0)]);
    moves.extend((has_toxics && trap.is_some()).then_some(Move::OutwaitToxics));
    let hits = match fault.kind {
        // All of its copies go out at the one point.
        FaultKind::DuplicatePublish => 1,
        _ => fault.repeat.unwrap_or(1),
    };
    let later = |index: usize| {
        (scenario.then.get(index)).map(|injection| (injection.step.clone(), injection.side))
    };
    for hit in 1..=hits {
        let occasion = match hit {
            1 => Occasion::First,
            _ => Occasion::Again,
        };
        moves.push(match trap.clone() {
            Some(trap) => Move::Catch { trap, occasion },
            None => Move::CatchAfter { time, occasion },
        });
        if hit == 1 && scenario.prelude != Prelude::None {
            moves.extend((others > 0).then_some(Move::SuspendTurns));
            moves.extend((1..=others).map(Move::Send).chain([Move::Linger]));
        }
        let next = if hit < hits { trap.clone() } else { later(0) };
        moves.extend(strike(fault, next));
    }
    for (index, injection) in scenario.then.iter().enumerate() {
        moves.push(Move::Catch {
            trap: (injection.step.clone(), injection.side),
            occasion: Occasion::Recovery,
        });
        moves.extend(strike(&plain_fault(injection.fault), later(index + 1)));
    }
    moves.push(Move::Aftermath);
    moves.extend(has_toxics.then_some(Move::RemoveToxics));
    moves.extend([Move::Recover, Move::Count]);
    Ok(moves)
}

/// Whether a fault of this kind costs its victim's life.
pub fn ends_process(kind: FaultKind) -> bool {
    matches!(kind, FaultKind::Crash | FaultKind::Terminate)
}

/// One fault from its beginning to its end. `next` is the trap for the attempt after it.
fn strike(fault: &Fault, next: Option<Trap>) -> Vec<Move> {
    use Move::*;
    let given = fault.duration.as_ref().map(|duration| duration.get());
    let duration = given.unwrap_or_default();
    let isolate = |withhold| Isolate {
        fault: fault.kind,
        withhold,
    };
    let (rearm, outlast) = (Rearm(next.clone()), Outlast(duration));
    let cut_database = |bar| CutDatabase { bar, trap: next };
    let core = match fault.kind {
        FaultKind::Disconnect => vec![
            isolate(true),
            Close(Link::Broker),
            FinishAttempt,
            GiveUp,
            rearm,
            outlast,
            Rejoin,
            Open(Link::Broker),
        ],
        FaultKind::Crash => vec![Crash, rearm, outlast, Rejoin],
        // The victim hears nothing of the cut, so it goes on as if it still had the message.
        FaultKind::Overlap => vec![
            isolate(false),
            GiveUp,
            AwaitRival,
            outlast,
            FinishAttempt,
            rearm,
            Rejoin,
        ],
        // The link is not taken down: whether an immediate reconnection got in would be a race.
        FaultKind::DatabaseDisconnect if duration.is_zero() => vec![cut_database(false), Rejoin],
        FaultKind::DatabaseDisconnect => vec![
            cut_database(true),
            Close(Link::Database),
            outlast,
            Open(Link::Database),
            Rejoin,
        ],
        FaultKind::DatabaseOutage => {
            let time = given.unwrap_or(OUTAGE);
            vec![LoseDatabase, Outlast(time), rearm, RegainDatabase]
        }
        // These are no injection to one process.
        FaultKind::Replay | FaultKind::Race | FaultKind::Reorder | FaultKind::Burst => Vec::new(),
        FaultKind::Terminate => vec![Terminate, rearm, outlast, Rejoin],
        FaultKind::DuplicatePublish => {
            vec![Duplicate(fault.repeat.unwrap_or(1)), rearm, outlast, Rejoin]
        }
        FaultKind::BrokerRestart => vec![
            isolate(true),
            RestartBroker,
            FinishAttempt,
            GiveUp,
            rearm,
            outlast,
            Rejoin,
        ],
    };
    [vec![Begin], core, vec![Heal]].concat()
}
