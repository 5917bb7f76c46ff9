//! Finds the ids of the engine's messages in a text, in one pass however many messages there are.

use std::collections::HashMap;
use std::ops::Range;

use collider_api::placeholders::MessageValues;
use collider_history::MessageId;

/// Every id begins with this many hexadecimal digits.
const START: usize = 8;

#[derive(Default)]
pub struct Ids(HashMap<[u8; START], Vec<Id>>);

/// The value of one placeholder in one message.
pub struct Id {
    pub message: MessageId,
    /// What the messages of its story have in common.
    pub story: String,
    /// Whether they share this value too.
    pub is_entity: bool,
    /// What stands in its place.
    pub placeholder: String,
    digits: Vec<u8>,
}

impl Ids {
    /// `placeholder` is one that the message holds, such as `$(UUID)`.
    pub fn add(
        &mut self,
        message: MessageId,
        values: &MessageValues,
        (value, placeholder): (&str, &str),
    ) {
        let digits = Vec::from_iter(value.bytes().filter(u8::is_ascii_hexdigit));
        let is_entity = placeholder.starts_with("$(ENTITY");
        let placeholder = match values.seq {
            seq @ 2.. if !is_entity => placeholder.replace(')', &format!(":{seq})")),
            _ => placeholder.to_owned(),
        };
        if let Some(&start) = digits.first_chunk() {
            self.0.entry(start).or_default().push(Id {
                message,
                story: values.entity.clone(),
                is_entity,
                placeholder,
                digits,
            });
        }
    }

    /// Each id in a text, with its place. A UUID may be in capitals, and have any dashes or none.
    pub fn find<'a>(&'a self, text: &str) -> Vec<(Range<usize>, &'a Id)> {
        let (bytes, mut found, mut run) = (text.as_bytes(), Vec::new(), 0);
        for (end, byte) in bytes.iter().enumerate() {
            run = if byte.is_ascii_hexdigit() { run + 1 } else { 0 };
            let Some(start) = bytes[..=end].last_chunk::<START>().filter(|_| run >= START) else {
                continue;
            };
            let at = end + 1 - START;
            let start = start.map(|one| one.to_ascii_lowercase());
            for id in self.0.get(&start).into_iter().flatten() {
                found.extend(length(&bytes[at..], &id.digits).map(|length| (at..at + length, id)));
            }
        }
        found
    }
}

/// How many of these bytes spell the digits, if they do.
fn length(bytes: &[u8], digits: &[u8]) -> Option<usize> {
    digits.iter().try_fold(0, |at, digit| {
        let at = at + usize::from(matches!(bytes.get(at)?, b'-' | b'_'));
        bytes.get(at)?.eq_ignore_ascii_case(digit).then_some(at + 1)
    })
}
