//! Tells the engine's messages from each other and from the consumer's own traffic, with no
//! header added for the purpose.

use collider_api::placeholders::MessageValues;
use collider_history::MessageId;
use collider_wire::Content;
use memchr::memmem;

use crate::broker::Outgoing;

/// What gives one message away, also after a consumer has wrapped or re-encoded it.
pub struct MessageMatcher {
    message: MessageId,
    values: MessageValues,
    /// The values of the placeholders that are unique to it, with their names.
    marks: Vec<(String, &'static str)>,
    /// The same of those that it shares with the rest of its story.
    entity: Vec<(String, &'static str)>,
    /// Its whole body, if it is sent with no such value in it.
    body: Option<Vec<u8>>,
    /// Some of the body's words.
    words: Vec<Vec<u8>>,
}

impl MessageMatcher {
    pub fn of(message: MessageId, values: &MessageValues, outgoing: &Outgoing) -> Self {
        let fields = outgoing
            .headers
            .values()
            .chain(outgoing.properties.values());
        let texts = fields.chain(&outgoing.key).map(String::as_bytes);
        let parts = Vec::from_iter(texts.chain([&outgoing.body[..]]));
        // An encoded body does not spell its numbers out.
        let is_sent = |mark: &String| parts.iter().any(|part| contains(part, mark.as_bytes()));
        let present = |all: [(String, &'static str); 2]| {
            let is_held =
                |mark: &String| is_sent(mark) || contains(&outgoing.source, mark.as_bytes());
            Vec::from_iter(all.into_iter().filter(|(mark, _)| is_held(mark)))
        };
        let marks = present([
            (values.uuid.clone(), "$(UUID)"),
            (values.id.to_string(), "$(ID)"),
        ]);
        let entity = present([
            (values.entity.clone(), "$(ENTITY)"),
            (values.entity_id.to_string(), "$(ENTITY_ID)"),
        ]);
        let words = outgoing.body.split(|byte| !byte.is_ascii_alphanumeric());
        let words = words.filter(|word| word.len() > 2).take(32);
        Self {
            message,
            values: values.clone(),
            body: (!marks.iter().any(|(mark, _)| is_sent(mark))).then(|| outgoing.body.clone()),
            marks,
            entity,
            words: words.map(<[u8]>::to_vec).collect(),
        }
    }

    pub fn message(&self) -> MessageId {
        self.message
    }

    pub fn values(&self) -> &MessageValues {
        &self.values
    }

    pub fn matches(&self, content: &Content) -> bool {
        self.body.as_ref() == Some(&content.body) || holds_any(content, &self.marks)
    }

    /// The values of its placeholders that it holds, with their names.
    pub fn ids(&self) -> impl Iterator<Item = &(String, &'static str)> {
        self.marks.iter().chain(&self.entity)
    }

    /// Whether its deliveries would be taken for the other's.
    pub fn is_like(&self, other: &Self) -> bool {
        self.body.is_some() && self.body == other.body
    }

    /// Whether this is a copy of the message, and not merely news about it.
    pub fn is_carried_by(&self, content: &Content) -> bool {
        self.words.iter().all(|word| contains(&content.body, word))
    }

    /// The text as it would read for any message.
    pub fn mask(&self, text: &str) -> String {
        self.ids().fold(text.to_owned(), |text, (mark, name)| {
            text.replace(mark, name)
        })
    }
}

fn holds_any(content: &Content, marks: &[(String, &str)]) -> bool {
    let parts = [&content.body, &content.metadata];
    (marks.iter()).any(|(mark, _)| parts.iter().any(|part| contains(part, mark.as_bytes())))
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    memmem::find(haystack, needle).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "123e4567-e89b-42d3-a456-426614174000";

    fn matcher(body: &str) -> MessageMatcher {
        let values = MessageValues::new(UUID.into(), 1_234_567_890, Default::default());
        MessageMatcher::of(
            1,
            &values,
            &Outgoing {
                body: body.into(),
                ..Outgoing::default()
            },
        )
    }

    fn content(body: &str) -> Content {
        Content {
            body: body.into(),
            metadata: vec![],
        }
    }

    #[test]
    fn a_wrapped_copy_is_the_message_and_a_notice_only_names_it() {
        let ours = matcher(&format!(r#"{{"orderId": "{UUID}", "cents": 500}}"#));
        let wrapped = content(&format!(
            r#"{{"raw":"{{\"cents\":500,\"orderId\":\"{UUID}\"}}"}}"#
        ));
        let notice = content(&format!(r#"{{"orderId": "{UUID}", "status": "failed"}}"#));
        assert!(ours.matches(&wrapped) && ours.is_carried_by(&wrapped));
        assert!(ours.matches(&notice) && !ours.is_carried_by(&notice));
        assert!(!ours.matches(&content("1234567890")));
        assert_eq!(ours.mask(&format!("replies.{UUID}")), "replies.$(UUID)");
    }

    #[test]
    fn a_message_with_no_placeholder_is_known_by_its_body() {
        assert!(matcher("tick").matches(&content("tick")));
        assert!(!matcher("tick").matches(&content("ticker")));
    }
}
