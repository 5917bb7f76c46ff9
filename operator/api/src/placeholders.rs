//! `$(NAME)` in messages, queries and files.
//!
//! Only `$(UPPER_CASE)` is expanded, `$$(` gives a literal `$(`, and any other `$` is left alone.

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{BrokerKind, ExperimentSpec, Message};

/// The placeholders of `message` and `effects`.
pub const MESSAGE_NAMES: [&str; 7] = ["UUID", "ID", "NOW", "NOW_MS", "ENTITY", "ENTITY_ID", "SEQ"];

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

/// The URL of the queue that the first message goes to, on SQS.
pub const QUEUE_URL: &str = "QUEUE_URL";

/// `consumer.port`, for webhooks.
pub const PORT: &str = "PORT";

/// The path of the authority's certificate.
pub const CA_FILE: &str = "CA_FILE";

/// What the AWS SDKs read. On SQS each is set, to these values or else to the broker's URL.
pub const AWS_VARIABLES: [(&str, Option<&str>); 8] = [
    ("AWS_ENDPOINT_URL", None),
    ("AWS_ENDPOINT_URL_SQS", None),
    ("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", Some("false")),
    ("AWS_REGION", Some(AWS_REGION)),
    ("AWS_DEFAULT_REGION", Some(AWS_REGION)),
    ("AWS_ACCESS_KEY_ID", Some("collider")),
    ("AWS_SECRET_ACCESS_KEY", Some("collider")),
    ("AWS_EC2_METADATA_DISABLED", Some("true")),
];

/// The region of the sandbox's SQS.
pub const AWS_REGION: &str = "us-east-1";

/// Its account.
pub const AWS_ACCOUNT: &str = "000000000000";

/// [`ADDRESS_NAMES`], and those that only this spec has.
pub fn address_names(spec: &ExperimentSpec) -> Vec<&'static str> {
    let mut names = Vec::from(ADDRESS_NAMES);
    if !spec.broker.kind.is_dialled() {
        names.retain(|name| !name.starts_with("BROKER_"));
        names.push(PORT);
    }
    if spec.broker.kind == BrokerKind::Sqs {
        names.push(QUEUE_URL);
        names.extend(AWS_VARIABLES.map(|(name, _)| name));
    }
    names.push(CA_FILE);
    names
}

const NIL_UUID: &[u8] = b"00000000-0000-0000-0000-000000000000";

/// What the placeholders of one message stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageValues {
    /// `$(UUID)`, with hyphens.
    pub uuid: String,
    /// `$(ID)`.
    pub id: u32,
    /// `$(NOW)` and `$(NOW_MS)`.
    pub now: jiff::Timestamp,
    /// `$(ENTITY)`, which the messages of one story share.
    pub entity: String,
    /// `$(ENTITY_ID)`, likewise.
    pub entity_id: u32,
    /// `$(SEQ)`: its place in the story, from 1.
    pub seq: u32,
}

impl MessageValues {
    /// The values of a message that stands alone.
    pub fn new(uuid: String, id: u32, now: jiff::Timestamp) -> Self {
        Self {
            entity: uuid.clone(),
            entity_id: id,
            seq: 1,
            uuid,
            id,
            now,
        }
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

enum Piece<'a> {
    Text(&'a str),
    Name(&'a str),
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
}

fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once("$(") {
        rest = after;
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Text(before), Piece::Text("$(")]);
            continue;
        }
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, tail) = after.split_at(end.unwrap_or(after.len()));
        pieces.push(Piece::Text(before));
        match tail.strip_prefix(')') {
            Some(tail) if is_name(name) => {
                pieces.push(Piece::Name(name));
                rest = tail;
            }
            _ => pieces.push(Piece::Text("$(")),
        }
    }
    pieces.push(Piece::Text(rest));
    pieces
}

/// The names of the placeholders in `text`.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Name(name) => Some(name),
        Piece::Text(_) => None,
    })
}

/// Expands `text` with these names and values.
pub fn expand_with(text: &str, values: &[(&str, String)]) -> Result<String, Error> {
    let unknown = |name: &str| Error::Unknown {
        name: name.to_owned(),
        known: Vec::from_iter(values.iter().map(|(name, _)| *name)).join(", "),
    };
    let expand = |piece| match piece {
        Piece::Text(text) => Ok(text),
        Piece::Name(name) => match values.iter().find(|(known, _)| *known == name) {
            Some((_, value)) => Ok(value.as_str()),
            None => Err(unknown(name)),
        },
    };
    pieces(text).into_iter().map(expand).collect()
}

/// Expands a text of `message` or `effects`.
pub fn expand(text: &str, values: &MessageValues) -> Result<String, Error> {
    let [uuid, id, now, now_ms, entity, entity_id, seq] = MESSAGE_NAMES;
    let values = [
        (uuid, values.uuid.clone()),
        (id, values.id.to_string()),
        (now, format!("{:.3}", values.now)),
        (now_ms, values.now.as_millisecond().to_string()),
        (entity, values.entity.clone()),
        (entity_id, values.entity_id.to_string()),
        (seq, values.seq.to_string()),
    ];
    expand_with(text, &values)
}

pub(crate) fn decode(encoded: &str) -> Result<Vec<u8>, Error> {
    // The `base64` command wraps its output.
    let compact: String = encoded.split_ascii_whitespace().collect();
    STANDARD
        .decode(compact)
        .map_err(|error| Error::Base64(error.to_string()))
}

/// The bytes of one message's body.
pub fn expand_body(message: &Message, values: &MessageValues) -> Result<Vec<u8>, Error> {
    let Some(encoded) = &message.body_base64 else {
        return expand(message.body.as_deref().unwrap_or_default(), values).map(String::into_bytes);
    };
    let template = decode(encoded)?;
    let mut body = Vec::with_capacity(template.len());
    let mut rest = template.as_slice();
    while let Some((first, tail)) = rest.split_first() {
        if let Some(tail) = rest.strip_prefix(NIL_UUID) {
            body.extend_from_slice(values.uuid.as_bytes());
            rest = tail;
        } else {
            body.push(*first);
            rest = tail;
        }
    }
    Ok(body)
}

/// Whether `text` tells one message from another: it holds `$(UUID)` or `$(ID)`.
pub fn identifies(text: &str) -> bool {
    names(text).any(|name| matches!(name, "UUID" | "ID"))
}

/// Whether `text` tells one story from another: it holds `$(ENTITY)` or `$(ENTITY_ID)`.
pub fn names_entity(text: &str) -> bool {
    names(text).any(|name| matches!(name, "ENTITY" | "ENTITY_ID"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "123e4567-e89b-42d3-a456-426614174000";

    fn values() -> MessageValues {
        let now = "2026-01-02T03:04:05.678Z".parse().unwrap();
        MessageValues::new(UUID.into(), 7, now)
    }

    #[test]
    fn expands_upper_case_names_and_leaves_other_dollars_alone() {
        for (text, expected) in [
            ("$(ID)/$(UUID)", format!("7/{UUID}").as_str()),
            ("$(NOW) $(NOW_MS)", "2026-01-02T03:04:05.678Z 1767323045678"),
            (
                "$$(ID) $$ $1 $(date) $( $(ID",
                "$(ID) $$ $1 $(date) $( $(ID",
            ),
            ("$($(ID))é$", "$(7)é$"),
        ] {
            assert_eq!(expand(text, &values()).unwrap(), expected);
        }
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        let error = expand("$(UUDI)", &values()).unwrap_err().to_string();
        assert!(
            error.contains("$(UUDI)") && error.contains("UUID, ID"),
            "{error}"
        );
    }

    #[test]
    fn a_binary_body_gets_the_uuid_in_place_of_the_nil_one() {
        let encoded = STANDARD.encode([b"\x0a\x24", NIL_UUID, b"\xff"].concat());
        let message = Message {
            body_base64: Some(encoded + "\n"),
            ..Message::default()
        };
        let expected = [b"\x0a\x24", UUID.as_bytes(), b"\xff"].concat();
        assert_eq!(expand_body(&message, &values()).unwrap(), expected);
    }

    #[test]
    fn only_a_real_uuid_or_id_identifies() {
        assert!(identifies("x = $(ID)") && identifies("'$(UUID)'"));
        assert!(!identifies("$$(UUID) $(NOW)"));
    }
}
