//! The words on a diagram. They are short, since a lane is about 15 columns wide.

use collider_api::FaultKind;
use collider_history::{Answer, Fate};

/// What a consumer tells the broker.
pub fn answer_word(answer: Answer) -> &'static str {
    match answer {
        Answer::Ack => "ack",
        Answer::Extend => "in progress",
        Answer::Refuse(Fate::Read) => "nack",
        Answer::Refuse(Fate::Delayed) => "nack, delayed",
        Answer::Refuse(Fate::Parked) => "dead-letter",
        Answer::Refuse(Fate::Discarded) => "discard",
    }
}

/// What a fault does to `replica`. `called` is the stub or the companion of the step that is held.
pub fn fault_words(fault: FaultKind, replica: &str, called: Option<&str>) -> String {
    match fault {
        FaultKind::Disconnect => format!("{replica} loses its link to the broker"),
        FaultKind::Crash | FaultKind::FirstMessage => format!("{replica} dies"),
        FaultKind::Overlap => format!("the broker gives up on {replica}, which lives on"),
        FaultKind::DatabaseDisconnect => match called {
            Some(called) => format!("{replica} loses its link to {called}"),
            None => format!("{replica} loses its database connection"),
        },
        FaultKind::Terminate => format!("{replica} gets SIGTERM"),
        FaultKind::DuplicatePublish => "the producer sends the message again".to_owned(),
        FaultKind::BrokerRestart => "the broker restarts".to_owned(),
        FaultKind::DatabaseOutage => "every replica loses the database".to_owned(),
        FaultKind::ErrorReply => format!("{replica} gets a transient error"),
        FaultKind::Delay => format!("{replica} is kept waiting"),
        FaultKind::Revoke => format!("the broker takes the work back from {replica}"),
        FaultKind::KillChild => format!("a child process of {replica} dies"),
        FaultKind::Hang => format!("{replica} gets no answer"),
        FaultKind::Poison => "an unreadable message has come first".to_owned(),
        FaultKind::Replay => "the first message comes again".to_owned(),
        FaultKind::Race => format!("the next message comes while {replica} is held"),
        FaultKind::Reorder => "the earlier message comes last".to_owned(),
        FaultKind::Burst => "all that has waited comes at once".to_owned(),
    }
}

/// What follows the label of the `nth` sending of its kind.
pub fn repetition(nth: usize) -> String {
    let ending = match (nth % 10, nth % 100) {
        _ if nth == 1 => return String::new(),
        (_, 11..=13) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
        _ => "th",
    };
    format!(" ({nth}{ending})")
}

/// An SQLSTATE, by name if a collision is likely to raise it.
pub fn error_words(code: &str) -> String {
    match code {
        "23505" | "23000/1062" => "duplicate key".to_owned(),
        "40001" => "cannot serialize".to_owned(),
        "40P01" | "40001/1213" => "deadlock".to_owned(),
        _ => format!("error {code}"),
    }
}
