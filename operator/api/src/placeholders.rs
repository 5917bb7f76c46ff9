//! `$(NAME)` in messages, queries and files.
//!
//! Only `$(UPPER_CASE)` is expanded, `$$(` gives a literal `$(`, and any other `$` is left alone.

use collider_resources::placeholders as current;

use crate::{bridge::thaw, spec::Message};

/// The placeholders of `message` and `effects`.
pub const MESSAGE_NAMES: [&str; 4] = ["UUID", "ID", "NOW", "NOW_MS"];

/// The placeholders of the consumer's environment, arguments and files.
pub const ADDRESS_NAMES: [&str; 11] = [
    "BROKER_URL",
    "BROKER_HOST",
    "BROKER_PORT",
    "BROKER_USER",
    "BROKER_PASSWORD",
    "DATABASE_URL",
    "DATABASE_HOST",
    "DATABASE_PORT",
    "DATABASE_NAME",
    "DATABASE_USER",
    "DATABASE_PASSWORD",
];

/// What the placeholders of one message stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageValues {
    /// `$(UUID)`, with hyphens.
    pub uuid: String,
    /// `$(ID)`.
    pub id: u32,
    /// `$(NOW)` and `$(NOW_MS)`.
    pub now: jiff::Timestamp,
}

impl MessageValues {
    fn current(&self) -> current::MessageValues {
        current::MessageValues::new(self.uuid.clone(), self.id, self.now)
    }
}

/// Why a text cannot be expanded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The name is not a placeholder here.
    #[error(
        "$({name}) is not a placeholder: use one of {known}, or write $$({name}) for the text itself"
    )]
    Unknown {
        /// The name that was written.
        name: String,
        /// The names that may be written.
        known: String,
    },
    /// `bodyBase64` cannot be decoded.
    #[error("not valid base64: {0}")]
    Base64(String),
}

fn frozen(error: current::Error) -> Error {
    match error {
        current::Error::Unknown { name, known, .. } => Error::Unknown { name, known },
        current::Error::Base64(why) => Error::Base64(why),
        #[allow(unreachable_patterns, reason = "the current enum may grow")]
        newer => Error::Base64(newer.to_string()),
    }
}

/// Expands `text` with these names and values.
pub fn expand_with(text: &str, values: &[(&str, String)]) -> Result<String, Error> {
    current::expand_with(text, values).map_err(frozen)
}

/// Expands a text of `message` or `effects`.
pub fn expand(text: &str, values: &MessageValues) -> Result<String, Error> {
    current::expand(text, &values.current()).map_err(frozen)
}

/// The bytes of one message's body.
pub fn expand_body(message: &Message, values: &MessageValues) -> Result<Vec<u8>, Error> {
    let message = thaw(message).map_err(Error::Base64)?;
    current::expand_body(&message, &values.current()).map_err(frozen)
}

/// Whether `text` tells one message from another: it holds `$(UUID)` or `$(ID)`.
pub fn identifies(text: &str) -> bool {
    current::identifies(text)
}
