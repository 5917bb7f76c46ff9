//! The words on a diagram. They are short, since a lane is about 15 columns wide.

use collider_judge::{Answer, Fate};
use collider_resources::FaultKind;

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

/// What a fault does to `replica`.
pub fn blow(fault: FaultKind, replica: &str) -> String {
    match fault {
        FaultKind::Disconnect => format!("{replica} loses its link to the broker"),
        FaultKind::Crash => format!("{replica} dies"),
        FaultKind::Overlap => format!("the broker gives up on {replica}, which lives on"),
        FaultKind::DatabaseDisconnect => format!("{replica} loses its database connection"),
        FaultKind::Terminate => format!("{replica} gets SIGTERM"),
        FaultKind::DuplicatePublish => "the producer sends the message again".to_owned(),
        FaultKind::BrokerRestart => "the broker restarts".to_owned(),
    }
}

/// An SQLSTATE, by name if a collision is likely to raise it.
pub fn error_words(code: &str) -> String {
    match code {
        "23505" => "duplicate key".to_owned(),
        "40001" => "cannot serialize".to_owned(),
        "40P01" => "deadlock".to_owned(),
        _ => format!("error {code}"),
    }
}
