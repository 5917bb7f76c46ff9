//! A scenario as data: the moves that play it. Nothing here does I/O, or names a broker.

mod stories;

use std::time::Duration;

use collider_api::{Fault, FaultKind, Reason, Toxic};
use collider_history::{Chapter, Finding, Injection, Scenario, Trigger, Workload};

use crate::link::Link;
use crate::relay::{Trap, Withheld};
use crate::waits::OUTAGE;
pub use stories::reference;

/// One thing that the interpreter does. The subject is the scenario's first message, and the
/// victim is the process that was caught last.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Waits until every replica is ready for a message.
    AwaitReady,
    /// Replaces every process with one that finds no position where the subject will go.
    ForgetPosition,
    /// Gives every replica these toxics.
    AddToxics(Vec<Toxic>),
    /// Makes the messages, and prepares for them.
    Compose(Set),
    /// Opens the history's part, and sets a trap for the subject's first attempt.
    Start(Option<Trap>),
    /// Moves that trap to the message that the consumer comes to after this many others.
    SkipTurns(u32),
    /// Publishes the scenario's message at this place, or a copy of it.
    Send(usize),
    /// Publishes the message at this place with a body that cannot be read, and waits for an answer to it.
    SendUnreadable(usize),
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
    Isolate {
        fault: FaultKind,
        withheld: Withheld,
    },
    /// Kills the victim, and keeps redeliveries back.
    Crash(FaultKind),
    /// Sends the victim SIGTERM, lets it go on, and ends it once it has exited or done its work.
    Terminate,
    /// Resets the victim's database connection, and follows its next attempt with this trap.
    /// With `bar` it gets no new connection until the link is opened.
    CutDatabase { bar: bool, trap: Option<Trap> },
    /// Answers the held step with the error of this name, and follows the next attempt with this trap.
    Fail { error: String, trap: Option<Trap> },
    /// Kills the child process that takes the held step, and follows the next attempt with this trap.
    KillChild(Option<Trap>),
    /// Has the broker take the subject back in the way of this name, and keeps redeliveries back.
    Revoke(String),
    /// Waits until the victim has been told of that.
    AwaitRevoked,
    /// Keeps the step held until all else has come to rest, and for at least this long.
    Delay(Duration),
    /// Keeps the step held until the victim gives it up, or is found stuck.
    Hang,
    /// Resets the database connections of every replica, whose links stay closed. No replica starts meanwhile.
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
    /// Waits until another process has been handed the subject, or reads on from beyond it.
    AwaitReader,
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
    Withhold(Withheld),
    /// Gives the messages that have not been published again the time to overtake those that have.
    AwaitOriginals,
    /// Records a fault that lies in the messages themselves.
    Disorder(FaultKind),
    /// Publishes the second message, and lets the victim go on once that is done or blocked.
    Race,
    /// Waits for the state that is due, and counts all messages' effects.
    Compare,
}

/// The messages to make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    /// This many, each in a story of its own. If they are `apart`, they take the lanes in turn.
    Strangers { count: usize, apart: bool },
    /// This many of one story. If they are `apart`, the second takes the other lane if it can.
    Story { count: usize, apart: bool },
}

impl Set {
    /// This many strangers in one lane.
    pub const fn strangers(count: usize) -> Self {
        Self::Strangers {
            count,
            apart: false,
        }
    }

    /// A message and its sequel.
    pub const fn pair(apart: bool) -> Self {
        Self::Story { count: 2, apart }
    }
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

/// The moves of a scenario, or why it cannot be played.
pub fn moves(scenario: &Scenario, replicas: u32, chapter: Chapter) -> Result<Vec<Move>, Finding> {
    let (kind, entry) = (scenario.kind(), scenario.asked.clone().unwrap_or_default());
    if let Some(why) = scenario.why_missing() {
        let text = match kind.is_story() || entry.at.is_none() && entry.scenario.is_none() {
            true => why.to_owned(),
            false => format!("{why}; choose another point, or leave `at` out for every step"),
        };
        return Err(Finding::new(Reason::PointNotFound, text));
    }
    let trap = scenario.injections.first().and_then(trap_of);
    let replicas = replicas as usize;
    let opening = match scenario.workload {
        Workload::Pair | Workload::Burst { .. } => {
            return Ok(stories::scenario(scenario, trap, replicas));
        }
        Workload::Batch { member, ordered } => {
            stories::batch((member, ordered), trap, replicas, chapter)
        }
        Workload::Poisoned => return Ok(stories::poisoned()),
        // Enough for one to reach the held replica when the broker deals them out in turn.
        Workload::Crowd => opening(1 + replicas, trap, &entry),
        Workload::Single | Workload::Held => opening(1, trap, &entry),
    };
    let held = match scenario.workload {
        Workload::Held => vec![Move::Linger],
        Workload::Crowd => {
            let others = (1..=replicas).map(Move::Send);
            [Move::SuspendTurns]
                .into_iter()
                .chain(others)
                .chain([Move::Linger])
                .collect()
        }
        // A copy may be on another partition, where it can lag by any time.
        Workload::Batch { ordered: true, .. } => vec![Move::Withhold(Withheld::Copies)],
        _ => Vec::new(),
    };
    let fresh = Vec::from_iter((kind == FaultKind::FirstMessage).then_some(Move::ForgetPosition));
    let mut moves = [
        fresh,
        opening,
        strikes(scenario, &entry, held),
        vec![Move::Aftermath],
    ]
    .concat();
    if let Workload::Batch { ordered: true, .. } = scenario.workload {
        moves.extend([Move::AwaitOriginals, Move::Withhold(Withheld::Nothing)]);
    }
    moves.extend((!entry.toxics.is_empty()).then_some(Move::RemoveToxics));
    moves.extend(match scenario.workload.is_joint() {
        true => vec![Move::Recover, Move::Rest, Move::Count],
        false => vec![Move::Recover, Move::Count],
    });
    Ok(moves)
}

/// How many fresh messages a scenario takes.
pub fn message_count(scenario: &Scenario, replicas: u32, chapter: Chapter) -> usize {
    let moves = moves(scenario, replicas, chapter).unwrap_or_default();
    let counts = moves.into_iter().map(|one| match one {
        Move::Compose(Set::Strangers { count, .. } | Set::Story { count, .. }) => count,
        _ => 0,
    });
    counts.sum()
}

fn trap_of(injection: &Injection) -> Option<Trap> {
    injection.point().map(|(step, side)| (step.into(), side))
}

/// Makes this many messages, and publishes the first.
fn opening(count: usize, trap: Option<Trap>, entry: &Fault) -> Vec<Move> {
    let has_toxics = !entry.toxics.is_empty();
    let mut moves = vec![Move::AwaitReady, Move::Compose(Set::strangers(count))];
    moves.extend(has_toxics.then(|| Move::AddToxics(entry.toxics.clone())));
    moves.extend([Move::Start(trap.clone()), Move::Send(0)]);
    moves.extend((has_toxics && trap.is_some()).then_some(Move::OutwaitToxics));
    moves
}

/// Catches the consumer for each fault in turn, and strikes. The settings of `entry` are those of the
/// first, and `held` is what happens once it has been caught for that.
fn strikes(scenario: &Scenario, entry: &Fault, mut held: Vec<Move>) -> Vec<Move> {
    let plain = Fault::default();
    let mut hits = Vec::new();
    for (index, injection) in scenario.injections.iter().enumerate() {
        if index > 0 {
            hits.push((injection, &plain, Occasion::Recovery));
            continue;
        }
        hits.push((injection, entry, Occasion::First));
        // All copies of a message go out at the one point.
        let repeat = entry
            .repeat
            .filter(|_| injection.fault != FaultKind::DuplicatePublish);
        hits.extend((1..repeat.unwrap_or(1)).map(|_| (injection, entry, Occasion::Again)));
    }
    let mut moves = Vec::new();
    for (index, &(injection, settings, occasion)) in hits.iter().enumerate() {
        match (trap_of(injection), &injection.trigger) {
            (Some(trap), _) => moves.push(Move::Catch { trap, occasion }),
            (_, &Trigger::Clock { after_ms }) => {
                let time = Duration::from_millis(after_ms);
                moves.push(Move::CatchAfter { time, occasion });
            }
            _ => {}
        }
        moves.append(&mut held);
        let next = hits.get(index + 1).and_then(|hit| trap_of(hit.0));
        moves.extend(strike(injection, settings, next));
    }
    moves
}

/// Whether a fault of this kind costs its victim's life.
pub fn ends_process(kind: FaultKind) -> bool {
    matches!(
        kind,
        FaultKind::Crash | FaultKind::Terminate | FaultKind::FirstMessage
    )
}

/// One fault from its beginning to its end. `next` is the trap for the attempt after it.
fn strike(injection: &Injection, settings: &Fault, next: Option<Trap>) -> Vec<Move> {
    use Move::*;
    let given = settings.duration.as_ref().map(|duration| duration.get());
    let duration = given.unwrap_or_default();
    let isolate = |withheld| Isolate {
        fault: injection.fault,
        withheld,
    };
    let (rearm, outlast) = (Rearm(next.clone()), Outlast(duration));
    let cut_database = |bar| CutDatabase {
        bar,
        trap: next.clone(),
    };
    let core = match injection.fault {
        FaultKind::Disconnect => vec![
            isolate(Withheld::All),
            Close(Link::Broker),
            FinishAttempt,
            GiveUp,
            rearm,
            outlast,
            Rejoin,
            Open(Link::Broker),
        ],
        FaultKind::Crash => vec![Crash(injection.fault), rearm, outlast, Rejoin],
        FaultKind::FirstMessage => {
            vec![Crash(injection.fault), rearm, outlast, AwaitReader, Rejoin]
        }
        // The victim hears nothing of the cut, so it goes on as if it still had the message.
        FaultKind::Overlap => vec![
            isolate(Withheld::Nothing),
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
        FaultKind::Replay
        | FaultKind::Race
        | FaultKind::Reorder
        | FaultKind::Burst
        | FaultKind::Poison => Vec::new(),
        FaultKind::ErrorReply => vec![Fail {
            error: injection.variant.clone().unwrap_or_default(),
            trap: next.clone(),
        }],
        FaultKind::Delay => vec![Delay(duration)],
        FaultKind::Hang => vec![Hang, rearm],
        FaultKind::KillChild => vec![KillChild(next.clone())],
        FaultKind::Revoke => vec![
            Revoke(injection.variant.clone().unwrap_or_default()),
            FinishAttempt,
            outlast,
            rearm,
            AwaitRevoked,
        ],
        FaultKind::Terminate => vec![Terminate, rearm, outlast, Rejoin],
        FaultKind::DuplicatePublish => {
            vec![
                Duplicate(settings.repeat.unwrap_or(1)),
                rearm,
                outlast,
                Rejoin,
            ]
        }
        FaultKind::BrokerRestart => vec![
            isolate(Withheld::All),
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
