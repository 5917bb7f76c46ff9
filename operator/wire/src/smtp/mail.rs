//! Decodes a mail, so that a message's values can be found in it.

use mail_parser::{MessageParser, PartType};

use crate::{Event, Outbound};

/// The parser's result is dropped by recursion, so parts must not nest without bound.
const MAX_PARTS: usize = 128;
const PART_MARK: &[u8] = b"content-type";

pub(crate) fn sent(recipients: Vec<String>, data: Vec<u8>) -> Event {
    let parser = MessageParser::default();
    let marks = data.windows(PART_MARK.len());
    let marks = marks.filter(|word| word.eq_ignore_ascii_case(PART_MARK));
    let is_plain = marks.count() <= MAX_PARTS;
    let mail = match is_plain {
        true => parser.parse(&data),
        false => parser.parse_headers(&data),
    };
    let subject = mail.as_ref().and_then(|mail| mail.subject());
    let subject = subject.unwrap_or_default().to_owned();

    let fields = mail.iter().flat_map(|mail| mail.headers_raw());
    let headers = fields
        .map(|(name, value)| (name.to_ascii_lowercase(), value.trim().into()))
        .filter(|(name, _)| name != "subject")
        .collect();

    let mut parts = Vec::new();
    let mut pending = Vec::from_iter(mail.as_ref().filter(|_| is_plain));
    if pending.is_empty() {
        parts.push(data.clone());
    }
    while let Some(mail) = pending.pop() {
        for part in &mail.parts {
            match &part.body {
                PartType::Message(inner) => pending.push(inner),
                PartType::Multipart(_) => {}
                _ => parts.push(part.contents().to_vec()),
            }
        }
    }
    Event::Outbound(Outbound::Mail {
        recipients,
        subject,
        headers,
        parts,
    })
}
